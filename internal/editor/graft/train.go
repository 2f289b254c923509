package graft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/boost"
	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/edit"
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
	report := Report{Pairs: len(t.Pairs)}
	t.Log(fmt.Sprintf("learning templates from %d pairs", len(t.Pairs)))
	info, templates := readPairs(ctx, t.Pairs, &report)
	m, err := newModel(info, parameters{Templates: templates})
	if err != nil {
		return nil, report, err
	}
	if len(t.Valid) == 0 {
		t.Pairs, t.Valid = holdOut(t.Pairs)
	}
	t.Log(fmt.Sprintf("listing edits with %d templates", len(templates)))
	lessons, valid := m.lessons(ctx, t.Pairs, false), m.lessons(ctx, t.Valid, true)
	for _, l := range lessons {
		report.Exact += int(flag(l.exact))
	}
	report.Partial, report.Templates, report.ValidPairs = len(lessons)-report.Exact, len(templates), len(t.Valid)
	if len(lessons) == 0 {
		return nil, report, cmp.Or(ctx.Err(), ErrNothingToLearn)
	}
	m.fit(ctx, t, lessons, valid, &report)
	return m, report, ctx.Err()
}

func (m *Model) fit(ctx context.Context, t Training, lessons, valid []*lesson, report *Report) {
	t.Log(fmt.Sprintf("weighing words and shapes in %d functions", len(lessons)))
	// The last fold leaves nothing out.
	weights := slices.Collect(parallel.Map(slices.Values([]int{0, 1, 2, 3, folds}), 0, func(fold int) linear {
		return fitLinear(ctx, lessons, fold, t.Seed)
	}))
	m.Weights = weights[folds].quantised()
	train := newRanking(lessons, 0.01, func(l *lesson) linear { return weights[l.fold] })
	check := newRanking(valid, 0, func(*lesson) linear { return weights[folds] })
	m.Forest = grow(ctx, t, train, check)
	m.Scale = check.calibrate()
	_, first := check.quality()
	report.Trees, report.ValidFirst = len(m.Forest), first*float64(len(valid))/float64(len(t.Valid))
}

// holdOut sets a tenth of the fixes aside. Too few pairs to spare any are their own validation data.
func holdOut(pairs []dataset.Pair) (train, valid []dataset.Pair) {
	for _, pair := range pairs {
		if csyntax.HashText(fixOf(&pair))/folds%10 == 0 {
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

// mapPairs yields work's result for each pair that parses, in order, and nil for any other.
func mapPairs[T any](ctx context.Context, pairs []dataset.Pair, work func(pair *dataset.Pair, fixed, vulnerable *csyntax.Function) *T) iter.Seq[*T] {
	return parallel.Map(slices.Values(pairs), 0, func(pair dataset.Pair) *T {
		if ctx.Err() != nil {
			return nil
		}
		fixed, err := csyntax.Parse(pair.Fixed)
		if err != nil {
			return nil
		}
		vulnerable, err := csyntax.Parse(pair.Vulnerable)
		if err != nil {
			return nil
		}
		return work(&pair, fixed, vulnerable)
	})
}

func readPairs(ctx context.Context, pairs []dataset.Pair, report *Report) (modelfile.Info, []storedTemplate) {
	type reading struct {
		fix      string
		hashes   [2]uint64
		rewrites []rewrite
	}
	info, counts := modelfile.Info{Kind: Kind, Pairs: len(pairs)}, templateCounts{}
	for r := range mapPairs(ctx, pairs, func(pair *dataset.Pair, fixed, vulnerable *csyntax.Function) *reading {
		return &reading{
			fix: fixOf(pair), hashes: [2]uint64{modelfile.HashOf(fixed.Tokens), modelfile.HashOf(vulnerable.Tokens)},
			rewrites: rewritesOf(fixed, vulnerable, edit.Hunks(fixed, vulnerable)),
		}
	}) {
		if r == nil {
			report.Unparsed++
			continue
		}
		info.Seen = append(info.Seen, r.hashes[:]...)
		counts.add(r.fix, r.rewrites)
	}
	return info, counts.templates()
}

func (m *Model) lessons(ctx context.Context, pairs []dataset.Pair, whole bool) []*lesson {
	lessons := slices.Collect(mapPairs(ctx, pairs, func(pair *dataset.Pair, fixed, vulnerable *csyntax.Function) *lesson {
		return m.lessonOf(pair, fixed, vulnerable, whole)
	}))
	return slices.DeleteFunc(lessons, func(l *lesson) bool { return l == nil })
}

// patience is the number of trees that may pass without a better validation loss.
const patience = 60

// grow returns the forest with the least validation loss, and leaves check scored by it.
func grow(ctx context.Context, t Training, train, check *ranking) boost.Forest {
	shape := boost.Shape{Leaves: 32, Rate: 0.06, Ridge: 10, MinWeight: 3, FeatureShare: 0.5}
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
