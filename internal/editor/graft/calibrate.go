package graft

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
)

// calibration turns a ranking score into a probability: the logistic of Score*score + Size*ln(tokens) + Bias.
type calibration struct{ Score, Size, Bias float64 }

// probability stays short of 0 and 1, which no score deserves.
func (c calibration) probability(score float64, tokens int) float64 {
	return 1 / (1 + math.Exp(-min(max(c.Score*score+c.Size*math.Log(float64(tokens))+c.Bias, -100), 30)))
}

// choice is one observation of which option was right, if any.
type choice struct {
	// rest is the odds of everything but the options.
	rest    float64
	options []option
}

type option struct {
	logOdds  float64
	features []float64
	right    bool
}

// fitChoices finds the weights of features that, added to the options' log odds, explain the choices best. It keeps
// near the prior where they say little.
func fitChoices(choices []choice, prior []float64, ridge float64) []float64 {
	var odds []float64
	lossAt := func(weights, gradient []float64) (loss float64) {
		floats.SubTo(gradient, weights, prior)
		loss = ridge / 2 * floats.Dot(gradient, gradient)
		floats.Scale(ridge, gradient)
		for _, c := range choices {
			odds = odds[:0]
			for _, o := range c.options {
				odds = append(odds, math.Exp(min(o.logOdds+floats.Dot(o.features, weights), 200)))
			}
			total := c.rest + floats.Sum(odds)
			loss += math.Log(total)
			for i, o := range c.options {
				floats.AddScaled(gradient, odds[i]/total-indicator(o.right), o.features)
				if o.right {
					loss -= floats.Dot(o.features, weights)
				}
			}
		}
		return loss
	}
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(weights []float64) float64 { return lossAt(weights, make([]float64, len(weights))) },
		Grad: func(gradient, weights []float64) { lossAt(weights, gradient) },
	}, prior, &optimize.Settings{MajorIterations: 40}, &optimize.BFGS{})
	if result == nil { // a search that merely stalls still has its best point
		return prior
	}
	return result.X
}

// validation is how the ranker did on a validation pair.
type validation struct {
	// best has the first few single edits, each as a choice of its own.
	best []choice
	// together is the choice between the single edits and the combinations. It has no options if neither was right.
	together choice
}

// maxValidations bounds the validation pairs that are ranked in full.
const maxValidations = 1200

// calibrate fits the scale to each function's best few edits, which are the ones that get used, and then the
// weights of combinations. It returns the share of the pairs whose best single edit is right.
func (m *Model) calibrate(ctx context.Context, valid []pattern.Fix) (first float64) {
	var chosen []pattern.Fix
	for i := 0; i < len(valid); i += (len(valid)-1)/maxValidations + 1 {
		chosen = append(chosen, valid[i])
	}
	validations := gather(ctx, chosen, m.validate)
	var best, together []choice
	for _, t := range validations {
		best, first = append(best, t.best...), first+indicator(t.best[0].options[0].right)
	}
	const ridge, leastSlope = 0.1, 0.01
	weights := fitChoices(best, []float64{1, 0, -1}, ridge)
	// The order of a function's edits must survive even a meaningless fit.
	m.Scale = calibration{Score: max(weights[0], leastSlope), Size: weights[1], Bias: weights[2]}
	for _, t := range validations {
		if len(t.together.options) > 0 {
			together = append(together, t.together)
		}
	}
	// Without evidence, a combination is as likely as its parts would be together by chance, and then somewhat less.
	prior := make([]float64, combinationFeatures)
	prior[comboAlways], prior[comboOthersShare], prior[comboOthersPart] = -2, 1, 1
	m.Together = fitChoices(together, prior, 1)
	return first / float64(max(len(chosen), 1))
}

func (m *Model) validate(pair *pattern.Fix) *validation {
	const best = 3
	f, _ := syntax.Parse(pair.Fixed)
	l, s, _ := (&focused{Model: m}).ranked(f, editor.Request{})
	if l == nil {
		return nil
	}
	t := new(validation)
	slices.SortStableFunc(l.kept, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for i := range l.kept {
		c := &l.kept[i]
		t.together.rest += math.Exp(c.score)
		if i < best {
			t.best = append(t.best, choice{
				1, []option{{0, []float64{c.score, math.Log(float64(len(f.Tokens))), 1}, c.variant == pair.Truth}},
			})
		}
	}
	_, answered := l.places[pair.Truth]
	combinations := s.combinations(l.kept, 10*fewRanks, math.Inf(-1), logTotalOdds(l.kept))
	options := make([]option, len(combinations))
	for i := range combinations {
		c := &combinations[i]
		options[i] = option{c.logOdds, c.features[:], false}
		if !answered {
			whole, isNew := l.joined(c)
			answered = isNew && whole.variant == pair.Truth
			options[i].right = answered
		}
	}
	if answered {
		t.together.options = options
	}
	return t
}
