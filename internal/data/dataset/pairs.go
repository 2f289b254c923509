package dataset

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// The reasons for which a record is no use to an editor.
var (
	errNotPair      = errors.New("a single function, not a pair")
	errHeldOut      = errors.New("excluded, or a near copy of what is")
	errRepeatedPair = errors.New("repeats an earlier pair")
)

// Pairs returns every pair of the inputs, whatever its code is like, C++ too. Having none is an error.
func (l *Loader) Pairs(ctx context.Context, paths []string) ([]schema.Pair, error) {
	defer func(was bool) { l.KeepCPlusPlus = was }(l.KeepCPlusPlus)
	l.KeepCPlusPlus = true
	var pairs []schema.Pair
	for record := range l.Records(ctx, paths) {
		if record.IsPair() {
			pairs = append(pairs, record.Pair)
		} else {
			l.Skip(record, errNotPair)
		}
	}
	return pairs, l.needPairs(ctx, paths, pairs)
}

// TrainingPairs returns the distinct, sound pairs of the inputs that are not excluded. Having none is an error.
func (l *Loader) TrainingPairs(ctx context.Context, paths []string, exclusions *Exclusions) ([]schema.Pair, error) {
	type checked struct {
		*Record
		hash uint64
		err  error
	}
	var pairs []schema.Pair
	seen := map[uint64]bool{}
	for c := range parallel.Map(l.Records(ctx, paths), 0, func(r *Record) checked {
		if !r.IsPair() {
			return checked{Record: r, err: errNotPair}
		}
		tokens, err := r.Check()
		defer syntax.Recycle(tokens...)
		switch {
		case err != nil:
			return checked{Record: r, err: err}
		case exclusions.ExcludesRecord(r) || exclusions.excludesFragment(&r.Pair) ||
			exclusions.ExcludesTokens(tokens[0]) || exclusions.ExcludesTokens(tokens[1]):
			return checked{Record: r, err: errHeldOut}
		}
		return checked{Record: r, hash: syntax.Mix(syntax.Fingerprint(tokens[0]), syntax.Fingerprint(tokens[1])<<1)}
	}) {
		if c.err == nil && seen[c.hash] {
			c.err = errRepeatedPair
		}
		if c.err != nil {
			l.Skip(c.Record, c.err)
			continue
		}
		pairs, seen[c.hash] = append(pairs, c.Pair), true
	}
	return pairs, l.needPairs(ctx, paths, pairs)
}

func (l *Loader) needPairs(ctx context.Context, paths []string, pairs []schema.Pair) error {
	if err := l.Err(ctx); err != nil || len(pairs) > 0 {
		return err
	}
	return fmt.Errorf("%s: no usable pairs of a vulnerable and a fixed function", strings.Join(paths, ", "))
}
