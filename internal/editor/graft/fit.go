package graft

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// softmax also returns the log of the sum that it divides by.
func softmax(scores, probabilities []float32) (logTotal float32) {
	top := slices.Max(scores)
	var all float32
	for i, score := range scores {
		probabilities[i] = float32(math.Exp(float64(max(score-top, -30))))
		all += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= all
	}
	return top + float32(math.Log(float64(all)))
}

// balance is how hard the sum of a function's odds is pulled towards 1.
const balance = 0.1

// softmaxGradient replaces scores by the derivative, by each, of the loss for not choosing a correct row. It also
// returns each row's probability in probabilities.
//
// The loss grows too as the odds of a function's edits add up to more or less than 1. That makes scores comparable
// between functions, though each edit is scored alone.
func softmaxGradient(scores, probabilities []float32, correct []int32) {
	pull := 1 + balance*min(max(softmax(scores, probabilities), -2), 2)
	var right float32
	for _, i := range correct {
		right += probabilities[i]
	}
	for i, p := range probabilities {
		scores[i] = p * pull
	}
	for _, i := range correct {
		scores[i] -= probabilities[i] / right
	}
}

// lossOf returns the mean loss of lessons whose edits have these scores.
func lossOf(lessons []lesson, scores []float32) (loss float64) {
	for _, l := range lessons {
		probabilities := make([]float32, len(l.edits))
		softmax(scores[:len(l.edits)], probabilities)
		var right float32
		for _, i := range l.correct {
			right += probabilities[i]
		}
		loss, scores = loss-math.Log(float64(right)), scores[len(l.edits):]
	}
	return loss / float64(max(len(lessons), 1))
}

// folds is the number of linear models that each leave out a share of the lessons. The trees learn from
// sums that were made without the lesson at hand, so that they trust them only as far as is due.
const folds = 3

// linear holds, for each slot of cues, the weight in each of those models, and last in the one that leaves nothing out.
type linear [][folds + 1]float32

// linearBias is the score of an edit of which nothing is known.
const linearBias = -4

func (w linear) sums(d *description, fold int) (sums [cueGroups]float32) {
	for _, c := range d.cues {
		sums[c.group()] += w[c.slot(d.sort)][fold]
	}
	return sums
}

// fitLinear runs AdaGrad for all the models at once, as fetching a slot costs more than using it.
func fitLinear(ctx context.Context, lessons []lesson, seed uint64) linear {
	const damping = 0.3
	// Real fixes are soon overfitted, and stock ones need more.
	epochs, rate := 2, float32(0.04)
	if slices.ContainsFunc(lessons, func(l lesson) bool { return len(l.parts) > 0 }) {
		epochs, rate = 5, 0.08
	}
	weights, squares := make(linear, 1<<cueBits), make(linear, 1<<cueBits)
	random := rand.New(rand.NewPCG(seed, 1))
	var scores [folds + 1][]float32
	var probabilities []float32
	for range epochs {
		for _, at := range random.Perm(len(lessons)) {
			l := &lessons[at]
			if ctx.Err() != nil {
				return weights
			}
			for i := range l.edits {
				var sums [folds + 1]float32
				for _, c := range l.edits[i].cues {
					for fold, weight := range &weights[c.slot(l.edits[i].sort)] {
						sums[fold] += weight
					}
				}
				for fold, sum := range sums {
					scores[fold] = append(scores[fold][:i], sum+linearBias+l.offsets[i])
				}
			}
			probabilities = slices.Grow(probabilities[:0], len(l.edits))[:len(l.edits)]
			for _, own := range scores {
				softmaxGradient(own, probabilities, l.correct)
			}
			clear(scores[l.fold])
			for i := range l.edits {
				scale := l.weight * drawn(scores[folds][i], 0.01, random)
				if scale == 0 {
					continue
				}
				for _, c := range l.edits[i].cues {
					slot := c.slot(l.edits[i].sort)
					for fold := range scores {
						gradient := scores[fold][i] * scale
						squares[slot][fold] += gradient * gradient
						weights[slot][fold] -= rate * gradient / float32(math.Sqrt(float64(squares[slot][fold]+
							damping)))
					}
				}
			}
		}
	}
	weights.fitParts(lessons, seed)
	return weights
}

// partSort is the sort under which the weights for being a part of a fix are kept.
const partSort cue = 0x2b5a7

func partOdds(d *description, weight func(slot int) float32) float32 {
	sum := float32(-2)
	for _, c := range d.cues {
		sum += weight(c.slot(partSort))
	}
	return sum
}

// fitParts teaches the last model whether a sure pattern undoes a part of a fix, whatever else the fix does.
func (w linear) fitParts(lessons []lesson, seed uint64) {
	const epochs, rate, damping = 4, 0.1, 0.5
	random, squares := rand.New(rand.NewPCG(seed, 5)), make([]float32, len(w))
	for range epochs {
		for _, at := range random.Perm(len(lessons)) {
			for _, p := range lessons[at].parts {
				d := &lessons[at].edits[p.edit]
				odds := partOdds(d, func(slot int) float32 { return w[slot][folds] })
				gradient := 1/(1+float32(math.Exp(float64(-odds)))) - float32(flag(p.right))
				for _, c := range d.cues {
					slot := c.slot(partSort)
					squares[slot] += gradient * gradient
					w[slot][folds] -= rate * gradient / float32(math.Sqrt(float64(squares[slot]+damping)))
				}
			}
		}
	}
}

// drawn takes a gradient below the floor only by chance. It returns 0, or the factor that makes it stand for those not
// taken.
func drawn(gradient, floor float32, random *rand.Rand) float32 {
	switch size := max(gradient, -gradient); {
	case size >= floor:
		return 1
	case random.Float32()*floor < size:
		return floor / size
	}
	return 0
}

// quantised stores the last model's weights as bytes, and rounds them to what they then are.
func (w linear) quantised() []byte {
	stored := make([]byte, len(w))
	for i := range w {
		stored[i] = byte(int8(max(min(math.Round(float64(w[i][folds])/weightStep), 127), -127)))
		w[i][folds] = float32(int8(stored[i])) * weightStep
	}
	return stored
}
