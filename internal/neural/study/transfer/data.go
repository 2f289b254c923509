package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
	"github.com/flawgraft/flawgraft/internal/neural/study/controls"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// data is what a study reads. The training data is read when a training first needs it.
type data struct {
	tested     testSet
	sources    []*source
	exclusions func() (*dataset.Exclusions, error)
	real       func() ([]lines.Entry, error)
	// realPairs counts the training part before exclusions.
	realPairs int

	mutex  sync.Mutex
	spools []*lines.Spool
}

// source is the pairs that some arms draw from.
type source struct {
	name string
	// key names its results. It changes with its content, so that new samples under an old name are trained anew.
	key   string
	paths []string
	// control is empty for the user's samples, and deletions is then their control, if that is asked for.
	control   string
	deletions *source
	sizes     []int
	// entries come in a random order that does not depend on the sizes, so each arm's include those of the smaller.
	entries func() ([]lines.Entry, error)
}

func (s *study) findSources(ctx context.Context) error {
	add := func(name, control string, paths ...string) error {
		digest, err := shard.Digest(paths...)
		key := fmt.Sprintf("%s-%08x", name, uint32(xxhash.Sum64String(digest+s.Selection)))
		if err == nil && slices.ContainsFunc(s.sources, func(other *source) bool { return other.name == name }) {
			err = fmt.Errorf("%s: two inputs would both be called %q; rename one", paths[0], name)
		}
		s.sources = append(s.sources, &source{name: name, key: key, paths: paths, control: control})
		return cmp.Or(err, ctx.Err())
	}
	for _, path := range s.Samples {
		if err := add(runner.NameOf(path), "", path); err != nil {
			return err
		}
		if samples := s.sources[len(s.sources)-1]; slices.Contains(s.Controls, Deletions) {
			samples.deletions = &source{
				name: "random deletions in " + samples.name, key: samples.key + "-" + Deletions, paths: samples.paths,
				control: Deletions,
			}
			s.sources = append(s.sources, samples.deletions)
		}
	}
	if len(s.Mined) > 0 && slices.Contains(s.Controls, Mined) {
		return add(Mined, Mined, s.Mined...)
	}
	return nil
}

func (s *study) open(ctx context.Context) error {
	if err := s.readTested(ctx); err != nil {
		return err
	}
	s.exclusions = sync.OnceValues(func() (*dataset.Exclusions, error) {
		return s.NewLoader().LoadExclusions(append([]string{s.Pairs.Valid, s.Pairs.Test}, s.Exclude...))
	})
	s.real = sync.OnceValues(func() ([]lines.Entry, error) {
		loader := s.NewLoader()
		paths := []string{s.Pairs.Train}
		return s.encode(ctx, Real, loader, paths, pairsOf(ctx, loader, paths))
	})
	var err error
	s.realPairs, err = output.Once(s.Path("results", Real, "pairs.json"), func() (int, error) {
		all, err := s.draws(ctx, &source{paths: []string{s.Pairs.Train}})
		return len(all), err
	})
	if err != nil {
		return err
	}
	var sampleSizes []int
	for _, source := range s.sources {
		draws := sync.OnceValues(func() ([]uint64, error) { return s.draws(ctx, source) })
		count, err := output.Once(s.Path("results", strings.TrimSuffix(source.key, "-"+Deletions), "pairs.json"),
			func() (int, error) {
				all, err := draws()
				return len(all), err
			})
		if err != nil {
			return err
		}
		sizes := s.Sizes
		if source.control == Mined {
			sizes = sampleSizes
		}
		for _, size := range sizes {
			source.sizes = append(source.sizes, min(size, count))
		}
		source.sizes = slices.Compact(slices.Sorted(slices.Values(source.sizes)))
		sampleSizes = append(sampleSizes, source.sizes...)
		source.entries = sync.OnceValues(func() ([]lines.Entry, error) {
			return s.readSource(ctx, source, count, draws)
		})
	}
	return nil
}

func (s *study) close() {
	for _, spool := range s.spools {
		spool.Close()
	}
}

func pairsOf(ctx context.Context, loader *dataset.Loader, paths []string) iter.Seq[*dataset.Record] {
	return func(yield func(*dataset.Record) bool) {
		for r := range loader.Records(ctx, paths) {
			if !r.IsPair() {
				loader.Skipped["a single function, not a pair"]++
			} else if !yield(r) {
				return
			}
		}
	}
}

// drawOf is a pair's place in the random order.
func drawOf(r *dataset.Record) uint64 { return xxhash.Sum64String(r.ID + r.Fixed) }

// draws returns the places of all the pairs of a source, in order.
func (s *study) draws(ctx context.Context, source *source) ([]uint64, error) {
	loader := s.NewLoader()
	var draws []uint64
	for r := range pairsOf(ctx, loader, source.paths) {
		draws = append(draws, drawOf(r))
	}
	slices.Sort(draws)
	return draws, s.needPairs(ctx, loader, source.paths, len(draws))
}

func (s *study) needPairs(ctx context.Context, loader *dataset.Loader, paths []string, count int) error {
	if err := loader.Err(ctx); err != nil {
		return err
	}
	if len(loader.Failed) > 0 {
		return errors.New(loader.Failed[0])
	}
	if count == 0 {
		s.LogSkipped(paths[0], loader.Skipped)
		return fmt.Errorf("%s: no usable pairs of a vulnerable and a fixed function", strings.Join(paths, ", "))
	}
	return nil
}

// readSource encodes only as many pairs as the largest arm needs, and a quarter more for those that prove unusable.
func (s *study) readSource(ctx context.Context, source *source, count int,
	draws func() ([]uint64, error)) ([]lines.Entry, error) {
	last := ^uint64(0)
	if needed := slices.Max(source.sizes) * 5 / 4; needed < count {
		all, err := draws()
		if err != nil {
			return nil, err
		}
		last = all[needed]
	}
	loader := s.NewLoader()
	var drawn iter.Seq[*dataset.Record] = func(yield func(*dataset.Record) bool) {
		for r := range pairsOf(ctx, loader, source.paths) {
			if drawOf(r) <= last && !yield(r) {
				return
			}
		}
	}
	if source.control == Deletions {
		loader.Warnings = io.Discard // a host without a statement to lose is no fault of its record
		drawn = parallel.Map(drawn, 0, func(r *dataset.Record) *dataset.Record {
			return controls.DeleteAtRandom(r, s.Seed)
		})
	}
	return s.encode(ctx, source.name, loader, source.paths, drawn)
}

// encode returns the usable records in the order of their draws.
func (s *study) encode(ctx context.Context, name string, loader *dataset.Loader, paths []string,
	records iter.Seq[*dataset.Record]) ([]lines.Entry, error) {
	exclusions, err := s.exclusions()
	if err != nil {
		return nil, err
	}
	spool, err := lines.NewSpool()
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	s.spools = append(s.spools, spool)
	s.mutex.Unlock()
	type drawn struct {
		draw  uint64
		place int
	}
	var order []drawn
	keep := func(r *dataset.Record, _ []detector.Function) bool {
		order = append(order, drawn{drawOf(r), len(order)})
		return true
	}
	stored, err := spool.Add(ctx, records, lines.Source{Loader: loader, Exclusions: exclusions, Keep: keep})
	if err := cmp.Or(err, s.needPairs(ctx, loader, paths, len(stored))); err != nil {
		return nil, err
	}
	s.Logf("%s: read %d pairs", name, len(stored))
	s.LogSkipped(name, loader.Skipped)
	slices.SortStableFunc(order, func(a, b drawn) int { return cmp.Compare(a.draw, b.draw) })
	entries := make([]lines.Entry, len(order))
	for i, d := range order {
		entries[i] = stored[d.place]
	}
	return entries, nil
}

// testSet is the real fixes whose lines are to be found.
type testSet struct {
	inputs []lines.Input
	flaws  []detector.Flaw
	fixes  []fixgroup.ID
}

func (s *study) readTested(ctx context.Context) error {
	loader, path := s.NewLoader(), s.Pairs.Test
	if s.TestOn == OnValid {
		path = s.Pairs.Valid
	}
	pairs, err := loader.Pairs(ctx, []string{path})
	if err != nil {
		return err
	}
	type read struct {
		input lines.Input
		flaw  detector.Flaw
	}
	all := slices.Collect(parallel.Map(slices.Values(pairs), 0, func(p schema.Pair) read {
		return read{lines.Read(p.Vulnerable), detector.FlawOf(p.Vulnerable, p.Fixed, nil)}
	}))
	t := &s.tested
	for i, fix := range fixgroup.Of(pairs) {
		if len(all[i].flaw.Lines) == 0 {
			loader.Skipped["the fix changes no token"]++
			continue
		}
		t.inputs, t.flaws, t.fixes = append(t.inputs, all[i].input), append(t.flaws, all[i].flaw), append(t.fixes, fix)
	}
	s.LogSkipped(path, loader.Skipped)
	return s.needPairs(ctx, loader, []string{path}, len(t.flaws))
}

func (t testSet) ranks(ctx context.Context, trained learner) ([]int, error) {
	detections, err := trained.Rank(ctx, t.inputs)
	ranks := make([]int, len(detections))
	for i, d := range detections {
		ranks[i] = detection.FirstHit(d.Lines, t.flaws[i].Lines)
	}
	return ranks, err
}
