package graft

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// A combination is two or three of the best edits, made at once. Its odds are those of its best part, times a
// factor that depends on its features.
type combination struct {
	parts    []*candidate
	logOdds  float64
	features [combinationFeatures]float64
}

// The features of a combination.
const (
	comboAlways        = iota
	comboOthersOdds    // the log odds of the parts after the best
	comboOthersShare   // their log shares of all the odds in the function
	comboBestShare     // that of the best part
	comboThird         // there are three parts
	comboSameType      // the parts are of one kind, at statements of one class
	comboSameShape     // they lose code of one shape
	comboSharedName    // they lose the same name
	comboSameSite      // they are in one statement
	comboDistance      // the log of the number of statements between them
	comboStockPatterns // how many of them are stock patterns
	comboOthersPart    // the log odds that those after the best are parts of the fix
	comboBestPart      // the same for the best
	comboOthersStock   // how many after the best are stock patterns
	combinationFeatures
)

// Edits are combined as long as the product of their ranks is no more than one of these. Beyond the few, a
// combination scores less than each of its parts.
const (
	fewRanks  = 60
	manyRanks = 300
)

func logTotalOdds(scored []candidate) float64 {
	total := 0.0
	for i := range scored {
		total += math.Exp(scored[i].score)
	}
	return math.Log(total)
}

// combinations lists the sets of edits that are worth trying, of those that score at least floor.
func (s *scorer) combinations(candidates []candidate, maxRanks int, floor, logTotal float64) (all []combination) {
	var best []*candidate
	for i := range candidates {
		if candidates[i].score >= floor {
			best = append(best, &candidates[i])
		}
	}
	// A stock pattern is worth combining if it is likely to be a part of the fix.
	const partDiscount = 3
	worth := func(c *candidate) float64 {
		if c.Pattern.IsStock() {
			return max(c.score, min(c.part, 0)-partDiscount)
		}
		return c.score
	}
	slices.SortStableFunc(best, func(a, b *candidate) int { return cmp.Compare(worth(b), worth(a)) })
	for i := 1; i*(i+1) <= maxRanks; i++ {
		for j := i + 1; j <= min(len(best), maxRanks/i); j++ {
			first, second := best[i-1], best[j-1]
			if !areApart(first, second) {
				continue
			}
			all = append(all, s.combine(logTotal, first, second))
			for k := j + 1; k <= min(len(best), maxRanks/(3*i*j)); k++ {
				if third := best[k-1]; areApart(first, third) && areApart(second, third) {
					all = append(all, s.combine(logTotal, first, second, third))
				}
			}
		}
	}
	return all
}

// areApart reports whether two edits leave each other's code alone.
func areApart(a, b *candidate) bool {
	for _, x := range a.Script {
		for _, y := range b.Script {
			if x.At == y.At || x.At.First < y.At.End && y.At.First < x.At.End {
				return false
			}
		}
	}
	return true
}

func (s *scorer) combine(logTotal float64, parts ...*candidate) combination {
	slices.SortStableFunc(parts, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	c, first := combination{parts: parts, logOdds: parts[0].score}, &parts[0].Edit
	is := indicator
	t, others := &c.features, float64(len(parts)-1)
	t[comboAlways], t[comboBestShare], t[comboThird] = 1, c.logOdds-logTotal, others-1
	for i, part := range parts {
		t[comboStockPatterns] += is(part.Pattern.IsStock())
		if i == 0 {
			t[comboBestPart] = part.part
			continue
		}
		if part.Pattern.IsStock() {
			t[comboOthersPart] += part.part
			t[comboOthersStock]++
		} else {
			t[comboOthersOdds] += part.score
			t[comboOthersShare] += part.score - logTotal
		}
		likeness := s.features.Compare(first, &part.Edit)
		t[comboSameType] += is(likeness.SameType)
		t[comboSameShape] += is(likeness.SameShape)
		t[comboSharedName] += is(likeness.SharesName)
		t[comboSameSite] += is(likeness.Distance == 0)
		t[comboDistance] += math.Log1p(float64(likeness.Distance))
	}
	return c
}

// joined makes one edit of a combination's parts, and reports whether it is new. What only the parts together
// leave unused is tidied too.
func (l *listing) joined(c *combination) (candidate, bool) {
	scripts := make([]edit.Script, 0, 3)
	tidied := true
	for _, part := range c.parts {
		scripts, tidied = append(scripts, part.Script), tidied && part.Pattern == nil && part.Edit.Finish == edit.Tidied
	}
	script, clean := edit.Join(scripts...)
	whole := newCandidate(edit.Edit{Kind: edit.Combined, Node: c.parts[0].Edit.Node, Ops: script})
	whole.kind = edit.Combined
	if clean && tidied {
		script, clean = l.tidier.Tidy(&whole.Edit)
	}
	if !clean {
		return whole, false
	}
	whole.Script, whole.variant = script, l.hasher.Variant(script)
	_, known := l.places[whole.variant]
	return whole, !known
}

// weighedCombinations returns the combinations of some scored edits, each with its score.
func (s *scorer) weighedCombinations(scored []candidate, floor float64) []combination {
	total := logTotalOdds(scored)
	all := s.combinations(scored, fewRanks, math.Inf(-1), total)
	few := len(all)
	all = append(all, s.combinations(scored, manyRanks, floor, total)...)
	for i := range all {
		all[i].weigh(s.Together, i >= few)
	}
	return all
}

// weigh gives a combination its score.
func (c *combination) weigh(weights []float64, bounded bool) {
	c.logOdds += floats.Dot(c.features[:], weights)
	if bounded {
		c.logOdds = min(c.logOdds, c.parts[len(c.parts)-1].score-margin)
	}
}

// addCombinations adds those that score at least floor.
func (l *listing) addCombinations(all []combination, floor float64) {
	var order []*combination
	for i := range all {
		if all[i].logOdds >= floor {
			order = append(order, &all[i])
		}
	}
	slices.SortStableFunc(order, func(a, b *combination) int { return cmp.Compare(b.logOdds, a.logOdds) })
	l.kept = slices.Grow(l.kept, len(order))
	for _, c := range order {
		if whole, isNew := l.joined(c); isNew {
			whole.score, l.places[whole.variant] = c.logOdds, len(l.kept)
			l.kept = append(l.kept, whole)
		}
	}
}

// indicator is 1 for true and 0 for false.
func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
