package augment

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// The reasons for which a sample is not added.
var (
	errNotVulnerable = errors.New("not a sample, a pair or a vulnerable function")
	errExcluded      = errors.New("excluded, or a near copy of what is")
	errKnown         = errors.New("already in the training set, or among the samples")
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
	s := &Source{decoys: map[string]string{}, loader: loader}
	if decoys, found := schema.DecoysIn(path); found {
		for record, err := range dataset.Read(decoys) {
			if err != nil {
				return nil, err
			}
			s.decoys[record.ID] = record.Func
		}
	}
	for record := range loader.Records(ctx, []string{path}) {
		switch {
		case record.IsPair() || record.Label == schema.LabelVulnerable:
			s.Records = append(s.Records, record)
		case record.IsDecoy(): // as in a part that split wrote
			s.decoys[schema.DecoyID(record.SampleID)] = record.Func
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

// Version is one version of a sample's function.
type Version struct {
	Record *dataset.Record
	Code   string
	Tokens []syntax.Token
	Label  schema.Label
}

// Usable yields, in order, the variants of each record that is sound, is not excluded, and adds something to a
// training set with the known functions. The loader counts the others. convert runs on all cores.
func Usable[T any](s *Source, exclusions *dataset.Exclusions, known map[uint64]bool,
	convert func(Version) T) iter.Seq2[*dataset.Record, Variants[T]] {
	type result struct {
		record *dataset.Record
		Variants[T]
		err error
	}
	read := func(r *dataset.Record) result {
		tokens, err := r.Tokens()
		if err != nil {
			return result{record: r, err: err}
		}
		texts := r.Texts()
		if decoy := s.decoys[schema.DecoyID(r.ID)]; decoy != "" && r.IsPair() {
			texts, tokens = append(texts, decoy), append(tokens, syntax.Tokenize(decoy))
		}
		if exclusions.ExcludesRecord(r) || slices.ContainsFunc(tokens, exclusions.ExcludesTokens) {
			return result{record: r, err: errExcluded}
		}
		var items [3]*Item[T]
		for i, label := range []schema.Label{
			schema.LabelVulnerable, schema.LabelNormal, schema.LabelNormal,
		}[:len(texts)] {
			items[i] = &Item[T]{convert(Version{r, texts[i], tokens[i], label}), syntax.Fingerprint(tokens[i])}
		}
		return result{record: r, Variants: Variants[T]{items[0], items[1], items[2]}}
	}
	return func(yield func(*dataset.Record, Variants[T]) bool) {
		seen := map[uint64]bool{}
		for r := range parallel.Map(slices.Values(s.Records), 0, read) {
			if r.err == nil {
				if _, isKnown := known[r.Vulnerable.Hash]; isKnown || seen[r.Vulnerable.Hash] {
					r.err = errKnown
				} else if r.Twin != nil && known[r.Twin.Hash] {
					r.err = errFlawedHost
				}
			}
			if r.err != nil {
				s.loader.Skipped[dataset.ReasonOf(r.err)]++
				continue
			}
			seen[r.Vulnerable.Hash] = true
			if !yield(r.record, r.Variants) {
				return
			}
		}
	}
}
