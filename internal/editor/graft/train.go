package graft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/boost"
	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/modelfile"
	"github.com/flawgraft/flawgraft/internal/parallel"
)

// Training says what to learn from.
type Training struct {
	Pairs []dataset.Pair
	// Valid, if given, chooses the number of trees and calibrates the score. Otherwise a tenth of Pairs does.
	Valid []dataset.Pair
	// Trees is the most trees to grow; 0 for DefaultTrees.
	Trees int
	Seed  uint64
	// Log, if set, is told of progress.
	Log func(line string)
}

// DefaultTrees is the most trees that are grown unless told otherwise.
const DefaultTrees = 400

// Report tells how training went.
type Report struct {
	Pairs int `json:"pairs"`
	// Unparsed counts the pairs of which a side does not parse.
	Unparsed int `json:"unparsed"`
	// Exact and Partial count the pairs whose fix, or else a part of it, one proposed edit undoes.
	Exact     int `json:"exact"`
	Partial   int `json:"partial"`
	Templates int `json:"templates"`
	Trees     int `json:"trees"`
	// ValidFirst is the share of the validation pairs that the first choice undoes.
	ValidPairs int     `json:"valid_pairs"`
	ValidFirst float64 `json:"valid_first"`
}

// ErrNothingToLearn is returned when no edit that graft can make undoes any of the fixes.
var ErrNothingToLearn = errors.New("no proposed edit undoes any of these fixes, or a part of one, so there is nothing to learn")

// Train learns templates and a ranker from pairs. The same input and seed give the same model.
func Train(ctx context.Context, t Training) (*Model, Report, error) {
	if t.Log == nil {
		t.Log = func(string) {}
	}
	t.Log(fmt.Sprintf("learning templates from %d pairs", len(t.Pairs)))
	pairs, held := gather(ctx, t.Pairs, read), gather(ctx, t.Valid, read)
	report := Report{Pairs: len(t.Pairs), Unparsed: len(t.Pairs) - len(pairs)}
	info := modelfile.Info{Kind: Kind, Pairs: len(pairs)}
	for _, pair := range pairs {
		info.Seen = append(info.Seen, pair.seen[:]...)
	}
	m, err := newModel(info, parameters{Templates: learnTemplates(pairs)})
	if err != nil {
		return nil, report, err
	}
	if len(held) == 0 {
		pairs, held = holdOut(pairs)
	}
	t.Log(fmt.Sprintf("listing edits with %d templates", len(m.Templates)))
	lessons, valid := m.lessons(ctx, pairs, false), m.lessons(ctx, held, true)
	for _, l := range lessons {
		report.Exact += int(flag(l.exact))
	}
	report.Partial, report.Templates, report.ValidPairs = len(lessons)-report.Exact, len(m.Templates), len(held)
	if len(lessons) == 0 {
		return nil, report, cmp.Or(ctx.Err(), ErrNothingToLearn)
	}
	m.fit(ctx, t, lessons, valid, &report)
	return m, report, ctx.Err()
}

func (m *Model) fit(ctx context.Context, t Training, lessons, valid []lesson, report *Report) {
	t.Log(fmt.Sprintf("weighing words and shapes in %d functions", len(lessons)))
	// The last fold leaves nothing out.
	weights := slices.Collect(parallel.Map(slices.Values([]int{0, 1, 2, 3, folds}), 0, func(fold int) linear {
		return fitLinear(ctx, lessons, fold, t.Seed)
	}))
	m.Weights = weights[folds].quantised()
	const floor = 0.02
	train := newRanking(lessons, floor, func(l *lesson) linear { return weights[l.fold] })
	check := newRanking(valid, 0, func(*lesson) linear { return weights[folds] })
	m.Forest = grow(ctx, t, train, check)
	m.Scale = check.calibrate()
	_, first := check.quality()
	report.Trees, report.ValidFirst = len(m.Forest), first*float64(len(valid))/float64(report.ValidPairs)
}

// holdOut sets a tenth of the fixes aside. Too few pairs to spare any are their own validation data.
func holdOut(pairs []reading) (train, valid []reading) {
	for _, pair := range pairs {
		if csyntax.HashText(fixOf(pair.Pair))/folds%10 == 0 {
			valid = append(valid, pair)
		} else {
			train = append(train, pair)
		}
	}
	if len(valid) < 20 || len(train) < len(valid) {
		return pairs, pairs
	}
	return train, valid
}

// gather runs work on every input, on all cores, and returns the results that are not nil, in order.
func gather[In, Out any](ctx context.Context, inputs []In, work func(*In) *Out) []Out {
	var results []Out
	for result := range parallel.Map(slices.Values(inputs), 0, func(input In) *Out {
		if ctx.Err() != nil {
			return nil
		}
		return work(&input)
	}) {
		if result != nil {
			results = append(results, *result)
		}
	}
	return results
}

func (m *Model) lessons(ctx context.Context, pairs []reading, whole bool) []lesson {
	return gather(ctx, pairs, func(pair *reading) *lesson { return m.lessonOf(pair, whole) })
}

// patience is the number of trees that may pass without a better validation loss.
const patience = 60

// grow returns the forest with the least validation loss, and leaves check scored by it.
func grow(ctx context.Context, t Training, train, check *ranking) boost.Forest {
	shape := boost.Shape{Leaves: 48, Rate: 0.07, Ridge: 10, MinWeight: 3, FeatureShare: 0.5}
	random := rand.New(rand.NewPCG(t.Seed, 2))
	gradients := make([]boost.Gradient, len(train.scores))
	var forest boost.Forest
	bestLoss, first := check.quality()
	t.Log(fmt.Sprintf("linear stage: validation loss %.4f, first choice %.1f%%", bestLoss, 100*first))
	best, bestScores := 0, slices.Clone(check.scores)
	for len(forest) < cmp.Or(t.Trees, DefaultTrees) && len(forest) < best+patience && ctx.Err() == nil {
		train.gradients(gradients)
		tree := boost.Grow(&train.table, gradients, shape, random)
		forest = append(forest, tree)
		train.add(&tree)
		check.add(&tree)
		loss, first := check.quality()
		if loss < bestLoss {
			best, bestLoss = len(forest), loss
			copy(bestScores, check.scores)
		}
		if len(forest)%50 == 0 {
			t.Log(fmt.Sprintf("tree %d: validation loss %.4f, first choice %.1f%%", len(forest), loss, 100*first))
		}
	}
	check.scores = bestScores
	return forest[:best]
}
