package augmentation

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flawgraft/flawgraft/internal/data/augment"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/wordvec"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// The names of the tests that no flag names.
const validation, pairsTest = "validation", "pairs"

// setting is an experiment whose data is read.
type setting struct {
	*Options
	Experiment
	facts facts
	base  []detector.Function
	// tested holds the functions of each of facts.Tests.
	tested [][]detector.Function
	// exclusions hold the test functions, and those for validation if they were given.
	exclusions *dataset.Exclusions
	supply     augment.Supply[lazy]
	samples    map[Recipe]func() (pool, error)
	encoder    *detector.Encoder
}

func (s *setting) path(names ...string) string {
	return filepath.Join(s.Folder, runner.NameOf(s.Train), filepath.Join(names...))
}

func (s *setting) log(format string, values ...any) {
	s.Log(runner.NameOf(s.Train) + ": " + fmt.Sprintf(format, values...))
}

func (s *setting) logSkipped(what string, skipped schema.Tally) {
	s.LogSkipped(runner.NameOf(s.Train)+": "+what, skipped)
}

func (o *Options) prepare(ctx context.Context, e Experiment, device *neural.Device) (*setting, error) {
	s := &setting{Options: o, Experiment: e}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	if err := s.makeSamples(ctx); err != nil {
		return nil, err
	}
	if slices.Equal(o.Detectors, []string{detection.NameTokens}) { // which reads no token vectors
		return s, nil
	}
	vectors, err := output.Once(s.path("vectors.json"), func() (wordvec.Vectors, error) { return s.learnVectors(ctx) })
	if err == nil && !vectors.Valid() {
		err = fmt.Errorf("%s is damaged; remove it to have it made again", s.path("vectors.json"))
	}
	if err == nil {
		s.encoder = detector.NewEncoder(device, vectors)
	}
	return s, err
}

func (s *setting) load(ctx context.Context) (err error) {
	paths, names := slices.Concat([]string{s.Valid}, s.Tests), []string{validation}
	for _, path := range s.Tests {
		names = append(names, runner.NameOf(path))
	}
	if s.Pairs.Test != "" {
		paths, names = append(paths, s.Pairs.Test), append(names, pairsTest)
	}
	s.tested = make([][]detector.Function, len(paths))
	var normal []detector.Function
	var group errgroup.Group
	read := func(into *[]detector.Function, exclusions *dataset.Exclusions, paths ...string) *dataset.Loader {
		loader := s.NewLoader()
		group.Go(func() (err error) {
			*into, err = detector.Load(ctx, loader, paths, exclusions)
			s.logSkipped(runner.NameOf(paths[0]), loader.Skipped)
			return err
		})
		return loader
	}
	for i, path := range paths {
		if path != "" {
			read(&s.tested[i], nil, path)
		}
	}
	held := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" })
	if s.exclusions, err = (dataset.Reader{AnyCode: true}).LoadExclusions(held); err != nil {
		return cmp.Or(group.Wait(), err)
	}
	trainLoader := read(&s.base, s.exclusions, s.Train)
	if len(s.Normal) > 0 {
		read(&normal, s.exclusions, s.Normal...)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.supply = augment.Supply[lazy]{Normal: itemsOf(normal, false), Known: map[uint64]bool{}}
	for _, f := range s.base {
		s.supply.Known[f.Hash] = s.supply.Known[f.Hash] || f.Vulnerable()
	}
	if s.Valid == "" {
		s.holdOut()
	}
	s.supply.Base = itemsOf(s.base, false)
	if err := cmp.Or(detector.NeedBoth("training", s.base), detector.NeedBoth(validation, s.tested[0])); err != nil {
		return err
	}
	s.log("%d training functions, and %d for validation", len(s.base), len(s.tested[0]))
	return s.record(names, normal, trainLoader.Skipped)
}

// holdOut takes the validation functions from the training set. One too small to spare any is its own validation data.
func (s *setting) holdOut() {
	all := len(s.base)
	s.base, s.tested[0] = detector.HoldOut(s.base)
	if len(s.base) == all {
		return
	}
	// What is known as vulnerable is never added, nor is a variant of it.
	for _, f := range s.tested[0] {
		s.supply.Known[f.Hash] = true
	}
}

// learnVectors reads the training set and some of all that the arms add, so that every arm has the same vectors.
func (s *setting) learnVectors(ctx context.Context) (wordvec.Vectors, error) {
	const each = 3000
	s.log("learning token vectors")
	functions := slices.Clone(s.base)
	for _, item := range s.supply.Normal {
		functions = append(functions, item.Value())
	}
	read := []string{baseline, normalOnly, oversampling, deletion, generated, groundTruth} // their words are others'
	for _, arm := range s.Arms {
		if slices.Contains(read, arm.Source) {
			continue
		}
		read = append(read, arm.Source)
		pool, err := s.samples[arm.pool()]()
		if err != nil {
			return wordvec.Vectors{}, err
		}
		for i := 0; i < len(pool.drawn); i += 1 + len(pool.drawn)/each {
			functions = append(functions, pool.drawn[i].Vulnerable.Value())
		}
	}
	return wordvec.Train(ctx, detector.Graphs(functions), s.Seed)
}
