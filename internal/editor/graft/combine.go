package graft

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// A combination is two or three of the best edits, made at once. Its odds are those of its best part, times a
// factor that depends on its traits.
type combination struct {
	parts   []*candidate
	logOdds float64
	traits  [combinationTraits]float64
}

// The traits of a combination.
const (
	traitAlways       = iota
	traitOthersOdds   // the log odds of the parts after the best
	traitOthersShare  // their log shares of all the odds in the function
	traitBestShare    // that of the best part
	traitThird        // there are three parts
	traitSameSort     // the parts are of one kind, at statements of one class
	traitSameShape    // they lose code of one shape
	traitSharedName   // they lose the same name
	traitSameSite     // they are in one statement
	traitDistance     // the log of the number of statements between them
	traitSurePatterns // how many of them are sure patterns
	traitOthersPart   // the log odds that those after the best are parts of the fix
	traitBestPart     // the same for the best
	traitOthersSure   // how many after the best are sure patterns
	combinationTraits
)

// Edits are combined as long as the product of their ranks is no more than one of these. Beyond the few, a
// combination scores less than each of its parts.
const (
	fewRanks  = 60
	manyRanks = 2500
)

func logTotalOdds(scored []candidate) float64 {
	total := 0.0
	for i := range scored {
		total += math.Exp(scored[i].score)
	}
	return math.Log(total)
}

// combinations lists the sets of edits that are worth trying, of those that score at least floor.
func (s *survey) combinations(candidates []candidate, maxRanks int, floor, logTotal float64) (all []combination) {
	var best []*candidate
	for i := range candidates {
		if candidates[i].score >= floor {
			best = append(best, &candidates[i])
		}
	}
	worth := func(c *candidate) float64 {
		if c.pattern.isSure() {
			return max(c.score, min(c.part, 0)-3)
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
	for _, x := range a.script {
		for _, y := range b.script {
			if x.At == y.At || x.At.First < y.At.End && y.At.First < x.At.End {
				return false
			}
		}
	}
	return true
}

func (s *survey) combine(logTotal float64, parts ...*candidate) combination {
	slices.SortStableFunc(parts, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	c, first := combination{parts: parts, logOdds: parts[0].score}, &parts[0].edit
	is := func(holds bool) float64 { return float64(flag(holds)) }
	t, others := &c.traits, float64(len(parts)-1)
	t[traitAlways], t[traitBestShare], t[traitThird] = 1, c.logOdds-logTotal, others-1
	for i, part := range parts {
		t[traitSurePatterns] += is(part.pattern.isSure())
		if i == 0 {
			t[traitBestPart] = part.part
			continue
		}
		e := &part.edit
		here, there := s.statements[first.Node.Statement().ID], s.statements[e.Node.Statement().ID]
		if part.pattern.isSure() {
			t[traitOthersPart] += part.part
			t[traitOthersSure]++
		} else {
			t[traitOthersOdds] += part.score
			t[traitOthersShare] += part.score - logTotal
		}
		t[traitSameSort] += is(first.Kind == e.Kind && here.class == there.class)
		t[traitSameShape] += is(s.shape(lostSpan(first)) == s.shape(lostSpan(e)))
		t[traitSharedName] += is(s.shared(lostSpan(first), e.Node) > 0)
		t[traitSameSite] += is(here.order == there.order)
		t[traitDistance] += math.Log1p(math.Abs(float64(here.order - there.order)))
	}
	return c
}

// joined makes one edit of a combination's parts, and reports whether it is new. What only the parts together
// leave unused is tidied too.
func (l *listing) joined(c *combination) (candidate, bool) {
	scripts := make([]edit.Script, 0, 3)
	tidied := true
	for _, part := range c.parts {
		scripts, tidied = append(scripts, part.script), tidied && part.pattern == nil && part.edit.Finish == edit.Tidied
	}
	script, clean := edit.Join(scripts...)
	whole := candidate{
		edit: edit.Edit{Kind: edit.Combined, Node: c.parts[0].edit.Node, Ops: script}, kind: edit.Combined,
	}
	if clean && tidied {
		script, clean = l.tidier.Tidy(&whole.edit)
	}
	if !clean {
		return whole, false
	}
	whole.script, whole.variant = script, l.hasher.Variant(script)
	_, known := l.places[whole.variant]
	return whole, !known
}

// weigh gives a combination its score.
func (c *combination) weigh(weights []float64, bounded bool) {
	c.logOdds += floats.Dot(c.traits[:], weights)
	if bounded {
		c.logOdds = min(c.logOdds, c.parts[len(c.parts)-1].score-step)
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
