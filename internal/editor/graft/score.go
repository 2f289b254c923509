package graft

import "slices"

// untrainedPenalty lowers the log odds of an operator that the model was not trained with. Its features say nothing,
// and any one such edit is seldom right.
const untrainedPenalty = 2

// hopeless is the linear stage's score below which the other models are not asked.
const hopeless = -8

func (d *describer) scoreAll(candidates []candidate) {
	var slots []int32
	networkShare := float32(0.4)
	if len(d.surePatterns) > 0 { // the trees cannot tell one pattern from another
		networkShare = 0.7
	}
	for i := range candidates {
		description := d.describeEdit(&candidates[i])
		var sums [cueGroups]float32
		for _, c := range description.cues {
			sums[c.group()] += float32(int8(d.Weights[c.slot(description.sort)])) * weightStep
		}
		if candidates[i].pattern.isSure() {
			candidates[i].part = float64(partOdds(description, func(slot int) float32 {
				return float32(int8(d.Weights[slot])) * weightStep
			}))
		}
		score := description.row.setSums(sums)
		switch {
		case score+linearBias < hopeless:
			score += linearBias
		default:
			slots = description.inputs(slots[:0])
			score = (1-networkShare)*(score+linearBias+d.forest.Predict(description.row[:])) +
				networkShare*d.Vectors.score(slots)
		}
		if name := candidates[i].edit.Operator; name != "" && !slices.Contains(d.Operators, name) {
			score -= untrainedPenalty
		}
		candidates[i].score = float64(score)
	}
}

// setSums puts the linear stage's sums in a row, and returns their total, which the trees correct.
func (r *row) setSums(sums [cueGroups]float32) float32 {
	var total float32
	for group, column := range [cueGroups]int{
		colCueSums, colCueSums + 1, colCueSums + 2, colCueSums + 3, colUseSum, colPatternSum,
	} {
		r[column] = small(int(sums[group]*8 + 40))
		total += sums[group]
	}
	r[colCueTotal] = small(int(total*5 + 56))
	return total
}
