package augment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// The reasons for which a sample is not added.
var (
	errNotVulnerable = errors.New("not a sample, a pair or a vulnerable function")
	errExcluded      = errors.New("excluded, or a near copy of what is")
	errKnown         = errors.New("already in the training set, or among the samples")
	errSingle        = errors.New("a single function, and the base holds only pairs")
	errFlawedHost    = errors.New("its function is labelled vulnerable in the training set")
)

// Source is a folder of samples and their decoys, or any dataset of pairs or vulnerable functions.
type Source struct {
	Records []*dataset.Record
	decoys  map[string]string
	loader  *dataset.Loader
}

// ReadSource reads all of a source, without looking into its code.
func ReadSource(ctx context.Context, loader *dataset.Loader, path string) (*Source, error) {
	decoys, err := dataset.DecoysOf(path)
	if err != nil {
		return nil, err
	}
	s := &Source{decoys: decoys, loader: loader}
	for record := range loader.Records(ctx, []string{path}) {
		switch {
		case record.IsPair() || record.Label == schema.LabelVulnerable:
			s.Records = append(s.Records, record)
		case record.IsDecoy(): // as in a part that split wrote
			s.decoys[record.SampleID] = record.Func
		default:
			loader.Skip(record, errNotVulnerable)
		}
	}
	if err := loader.Err(ctx); err != nil || len(s.Records) > 0 {
		return s, err
	}
	return nil, fmt.Errorf("%s: no usable samples", path)
}

// With returns a source of other records.
func (s *Source) With(records []*dataset.Record) *Source {
	return &Source{records, s.decoys, s.loader}
}

// Shuffle puts items in the order in which they are added: by chance, but every function's best edit before any second
// best.
func Shuffle[T any](items []T, rank func(T) int, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	slices.SortStableFunc(items, func(a, b T) int { return rank(a) - rank(b) })
}

// Version is one version of a record's function.
type Version struct {
	Record *dataset.Record
	Label  schema.Label
	// Code may put off costly work until it is called, and is safe for concurrent use.
	Code func() string
	// traits is set if they were taken while its tokens were at hand.
	traits *shortcut.Traits
}

func versionOf(r *dataset.Record, code string, label schema.Label) Version {
	return Version{Record: r, Label: label, Code: func() string { return code }}
}

// Request says which samples a training set can take.
type Request struct {
	Exclusions *dataset.Exclusions
	// Known is as in [Supply].
	Known map[uint64]bool
	// Count is the most samples to choose. Spares is how many more are enough for their normal versions.
	Count, Spares int
	// OnlyPairs is for a set of pairs. Real fixes add the very tokens that samples lose, so those are not limited.
	OnlyPairs bool
	Mix
	Seed uint64
}

// candidate is a record that has been read.
type candidate struct {
	Variants[Version]
	// pair is set if it waits to be evened out.
	pair *disguise.Pair
	// tokens are those of its versions, which the pair needs.
	tokens [][]syntax.Token
	err    error
}

func (s *Source) read(r *dataset.Record, q Request, mayBeChosen bool) (c candidate) {
	tokens, err := r.Tokens()
	if err != nil {
		return candidate{err: err}
	}
	texts := r.Texts()
	if decoy := s.decoys[r.ID]; decoy != "" && r.IsPair() {
		texts, tokens = append(texts, decoy), append(tokens, syntax.TokenizeSpare(decoy))
	}
	c.tokens = tokens
	for i, item := range []**Item[Version]{&c.Vulnerable, &c.Twin, &c.Decoy}[:len(texts)] {
		*item = &Item[Version]{versionOf(r, texts[i], schema.LabelNormal), syntax.Fingerprint(tokens[i])}
	}
	c.Vulnerable.Value.Label = schema.LabelVulnerable
	switch _, isKnown := q.Known[c.Vulnerable.Hash]; {
	case q.Exclusions.ExcludesRecord(r) || slices.ContainsFunc(tokens, q.Exclusions.ExcludesTokens):
		c.err = errExcluded
	case isKnown:
		c.err = errKnown
	case c.Twin != nil && q.Known[c.Twin.Hash]:
		c.err = errFlawedHost
	case c.Twin == nil && q.OnlyPairs:
		c.err = errSingle
	}
	// Real fixes stay as they were written. A known sample is evened out too: if an earlier run with this seed added
	// it, those after it then come out as they did, and are known as well.
	if q.Even && q.Twins && r.IsSample() && r.Edit.Kind != schema.EditGiven &&
		(c.err == nil || errors.Is(c.err, errKnown)) {
		c.Variants = loosened(c.Variants, q.Seed)
		in := disguise.Input{
			Original: disguise.Text{Code: r.Fixed, Tokens: tokens[1]},
			Flawed:   disguise.Text{Code: r.Vulnerable, Tokens: tokens[0]}, Seed: q.Seed,
		}
		if q.Decoys && c.Decoy != nil && !q.Known[c.Decoy.Hash] {
			in.Decoy = disguise.Text{Code: texts[2], Tokens: tokens[2]}
		}
		if mayBeChosen {
			c.pair = disguise.Prepare(in)
		}
	}
	return c
}

// Choose goes through the records in order, and takes those that are sound, are not excluded, and add something to
// the training set. The loader counts the others. Spare ones are for their normal versions alone.
func (s *Source) Choose(ctx context.Context, q Request) (chosen, spare []Variants[Version]) {
	var isFull atomic.Bool
	seen, evener := map[uint64]bool{}, newEvener(!q.OnlyPairs)
	for c := range parallel.Map(slices.Values(s.Records), 0, func(r *dataset.Record) candidate {
		return s.read(r, q, !isFull.Load())
	}) {
		if c.err == nil {
			if seen[c.Vulnerable.Hash] {
				c.err, c.pair = errKnown, nil
			}
			seen[c.Vulnerable.Hash] = true
		}
		if c.pair != nil && !isFull.Load() {
			c.err = cmp.Or(c.err, evener.even(&c.Variants, c.pair))
			if _, isKnown := q.Known[c.Vulnerable.Hash]; isKnown {
				c.err = cmp.Or(c.err, errKnown)
			}
		}
		if syntax.Recycle(c.tokens...); c.pair != nil {
			c.pair.Release()
		}
		switch {
		case c.err == nil && !isFull.Load():
			chosen = append(chosen, c.Variants)
			isFull.Store(len(chosen) == q.Count)
		case c.err == nil, errors.Is(c.err, errTelling):
			spare = append(spare, c.Variants)
		}
		if c.err != nil {
			s.loader.Skipped[dataset.ReasonOf(c.err)]++
		}
		if isFull.Load() && len(spare) >= q.Spares || ctx.Err() != nil {
			break
		}
	}
	return chosen, spare
}
