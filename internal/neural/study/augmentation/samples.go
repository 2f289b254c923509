package augmentation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/neural/study/controls"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// sample is what an arm can draw.
type sample struct {
	augment.Variants[lazy]
	rank int
}

// pool is what some arms draw from. The spare samples give only normal functions.
type pool struct {
	drawn []sample
	spare []augment.Variants[lazy]
}

// makeSamples makes the files that the arms draw from, if they are missing. They are read when first needed.
func (s *setting) makeSamples(ctx context.Context) error {
	s.samples = map[Recipe]func() (pool, error){}
	for _, arm := range s.Arms {
		if s.samples[arm.pool()] != nil || arm.Source == baseline || arm.Source == normalOnly {
			continue
		}
		var err error
		switch arm.Source {
		case synthetic:
			err = s.makeSynthetic(ctx)
		case generated, groundTruth, allGenerated:
			err = s.makeGenerated(ctx)
		case grafted, deletion:
			err = s.makeGrafted(ctx)
		}
		if err != nil {
			return err
		}
		s.samples[arm.pool()] = sync.OnceValues(func() (pool, error) {
			samples, err := s.readSamples(ctx, arm.pool())
			if err == nil && len(samples.drawn) == 0 {
				err = fmt.Errorf("the arm %s has no samples to add", arm.Source)
			}
			return samples, err
		})
	}
	return nil
}

// largest is the size of the largest arm of any of some sources.
func (s *setting) largest(sources ...string) (size int) {
	for _, arm := range s.Arms {
		if slices.Contains(sources, arm.Source) {
			size = max(size, arm.Size)
		}
	}
	return size
}

func (s *setting) readSamples(ctx context.Context, arm Recipe) (samples pool, err error) {
	name := arm.Source
	if name == oversampling {
		for _, item := range itemsOf(s.base, true) {
			samples.drawn = append(samples.drawn, sample{Variants: augment.Variants[lazy]{Vulnerable: &item}})
		}
		return samples, nil
	}
	loader := s.NewLoader()
	source, err := s.open(ctx, loader, name)
	if err != nil {
		return samples, err
	}
	all := len(source.Records)
	request := augment.Request{
		Exclusions: s.exclusions, Known: s.supply.Known, Count: all, Spares: all, Mix: arm.Mix, Seed: s.Seed,
	}
	if arm.Even { // which is too costly to do for every seed, or for all of a large source
		random := rand.New(rand.NewPCG(s.Seed, 11))
		augment.Shuffle(source.Records, func(r *dataset.Record) int { return r.Rank }, random)
		request.Count = spare(s.largest(name))
	}
	deferred := func(v augment.Version) lazy {
		return sync.OnceValue(func() detector.Function {
			return detector.NewFunction("", statement.Tokenize(v.Code()), v.Label)
		})
	}
	chosen, others := source.Choose(ctx, request)
	for _, v := range chosen {
		samples.drawn = append(samples.drawn, sample{augment.Convert(v, deferred), v.Vulnerable.Value.Record.Rank})
	}
	for _, v := range others {
		samples.spare = append(samples.spare, augment.Convert(v, deferred))
	}
	s.log("%s: %d samples to draw from", name, len(samples.drawn))
	s.logSkipped(name, loader.Skipped)
	return samples, ctx.Err()
}

func (s *setting) open(ctx context.Context, loader *dataset.Loader, name string) (*augment.Source, error) {
	switch name {
	case synthetic:
		return augment.ReadSource(ctx, loader, s.path(syntheticFile))
	case generated, groundTruth, allGenerated:
		return s.openGenerated(ctx, loader, name)
	case grafted, deletion:
		source, err := augment.ReadSource(ctx, loader, s.path(grafted))
		if err != nil || name == grafted {
			return source, err
		}
		// The folder is in random order, and twice the largest arm is enough to draw from.
		hosts := source.Records[:min(len(source.Records), 2*s.largest(deletion))]
		mutants := parallel.Map(slices.Values(hosts), 0, func(r *dataset.Record) *dataset.Record {
			return controls.DeleteAtRandom(r, s.Seed)
		})
		return source.With(slices.Collect(mutants)), nil
	}
	return augment.ReadSource(ctx, loader, s.Samples[s.samplesNamed(name)])
}

// openGenerated gives the editor's first choices for fixed functions; those that are true, with their
// reason to be; or what was there before the real fix of those.
func (s *setting) openGenerated(ctx context.Context, loader *dataset.Loader, name string) (*augment.Source, error) {
	loader.MinEvidence, loader.Screen = schema.LevelNone, nil
	source, err := augment.ReadSource(ctx, loader, s.path(generated))
	if err != nil || name == allGenerated {
		return source, err
	}
	truths, err := s.NewLoader().Pairs(ctx, []string{s.path(heldFile)})
	if err != nil {
		return nil, err
	}
	truthOf := map[string]schema.Pair{}
	for _, pair := range truths {
		truthOf[pair.ID] = pair
	}
	reviewed, err := label.Read(s.path(generated))
	if err != nil {
		return nil, err
	}
	var kept []*dataset.Record
	for _, r := range source.Records {
		truth := truthOf[r.Origin]
		isTrue := r.Evidence.Level != schema.LevelNone ||
			syntax.SameTokens(syntax.Tokenize(r.Vulnerable), syntax.Tokenize(truth.Vulnerable))
		if verdict := reviewed.Verdict(label.KeyOf(r.Fixed, r.Vulnerable)); verdict == label.Vulnerable ||
			verdict == label.NotVulnerable {
			isTrue = verdict == label.Vulnerable
		}
		if isTrue && name == groundTruth {
			r.Pair = truth
		}
		if isTrue {
			kept = append(kept, r)
		}
	}
	return source.With(kept), nil
}
