package graft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/editor/graft/rank"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/operator"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Training says what to learn from.
type Training struct {
	Pairs []schema.Pair
	// Valid, if given, chooses the number of trees and calibrates the score. Otherwise a tenth of Pairs does.
	Valid []schema.Pair
	// Trees is the most trees to grow; 0 for DefaultTrees.
	Trees int
	Seed  uint64
	// Log, if set, is told of progress.
	Log func(line string)
}

// DefaultTrees is the most trees that are grown unless told otherwise.
const DefaultTrees = 500

// Report tells how training went.
type Report struct {
	Pairs int `json:"pairs"`
	// Unparsed counts the pairs of which a side does not parse.
	Unparsed int `json:"unparsed"`
	// Exact and Partial count the pairs whose fix, or else a part of it, one proposed edit undoes.
	Exact     int `json:"exact"`
	Partial   int `json:"partial"`
	Templates int `json:"templates"`
	Patterns  int `json:"patterns"`
	Trees     int `json:"trees"`
	// ValidFirst is the share of the validation pairs that the best single edit undoes.
	ValidPairs int     `json:"valid_pairs"`
	ValidFirst float64 `json:"valid_first"`
}

// ErrNothingToLearn is returned when no edit that graft can make undoes any of the fixes.
var ErrNothingToLearn = errors.New("no proposed edit undoes any of these fixes, or a part of one, so there is " +
	"nothing to learn")

// Train learns templates and a ranker from pairs. The same input and seed give the same model.
func Train(ctx context.Context, t Training) (*Model, Report, error) {
	if t.Log == nil {
		t.Log = func(string) {}
	}
	t.Log(fmt.Sprintf("learning templates from %d pairs", len(t.Pairs)))
	pairs, held := readAll(ctx, t.Pairs), readAll(ctx, t.Valid)
	report := Report{Pairs: len(t.Pairs), Unparsed: len(t.Pairs) - len(pairs)}
	info := modelfile.Info{Kind: Kind, Pairs: len(pairs)}
	for _, pair := range pairs {
		info.Seen = append(info.Seen, pair.Seen[:]...)
	}
	if len(held) == 0 {
		pairs, held = fixgroup.HoldOut(pairs, func(i int) fixgroup.ID { return pairs[i].Group },
			func(part []pattern.Fix) bool { return len(part) >= fewestHeldOut })
	}
	m, groups, err := prepare(ctx, t, info, pairs)
	if err != nil {
		return nil, report, err
	}
	for _, g := range groups {
		if g.Exact {
			report.Exact++
		}
	}
	report.Partial, report.Templates, report.Patterns = len(groups)-report.Exact, len(m.Templates), len(m.Patterns)
	m.setRanker(rank.Fit(ctx, groups, m.validationGroups(ctx, held), rank.Options{
		Trees: cmp.Or(t.Trees, DefaultTrees), Seed: t.Seed, Log: t.Log,
	}))
	t.Log("calibrating the score")
	report.Trees, report.ValidPairs, report.ValidFirst = len(m.Forest), len(held), m.calibrate(ctx, held)
	return m, report, ctx.Err()
}

// How many wrong edits are drawn for a group, and for one that only measures.
const (
	trainingNegatives   = 80
	validationNegatives = 400
)

// prepare returns a model that can list edits but not yet rank them, and the groups for its ranker.
func prepare(ctx context.Context, t Training, info modelfile.Info, pairs []pattern.Fix) (*Model, []rank.Group, error) {
	m, err := newModel(info, parameters{
		Edition: edition, Templates: pattern.LearnTemplates(pairs), Patterns: pattern.Learn(pairs),
		Operators: operator.Names(),
	})
	if err != nil {
		return nil, nil, err
	}
	t.Log(fmt.Sprintf("listing edits with %d templates and %d patterns", len(m.Templates), len(m.Patterns)))
	groups := gather(ctx, pairs, func(pair *pattern.Fix) *rank.Group {
		return m.groupOf(pair, trainingNegatives, pair.IsLearntFrom)
	})
	if len(groups) == 0 {
		return nil, nil, cmp.Or(ctx.Err(), ErrNothingToLearn)
	}
	return m, groups, nil
}

// validationGroups returns the groups of validation pairs that one edit undoes.
func (m *Model) validationGroups(ctx context.Context, pairs []pattern.Fix) []rank.Group {
	groups := gather(ctx, pairs, func(pair *pattern.Fix) *rank.Group {
		return m.groupOf(pair, validationNegatives, nil)
	})
	groups = slices.DeleteFunc(groups, func(g rank.Group) bool { return !g.Exact })
	for _, g := range groups {
		g.Offsets[g.Correct[0]] = 0 // which gives its true share of the odds
	}
	return groups
}

// fewestHeldOut is the fewest pairs that are worth setting aside for validation.
const fewestHeldOut = 20

// readAll reads the pairs that parse, and notes the fix that each is from.
func readAll(ctx context.Context, pairs []schema.Pair) []pattern.Fix {
	fixes := gather(ctx, pairs, pattern.Read)
	keys := make([]fixgroup.Keys, len(fixes))
	for i := range fixes {
		keys[i] = fixgroup.KeysOf(fixes[i].Pair)
	}
	for i, fix := range fixgroup.Join(keys) {
		fixes[i].Group = fix
	}
	return fixes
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
