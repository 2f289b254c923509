package study

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// The names of the sets.
const (
	julietAtRandom = "juliet"
	julietByFamily = "juliet-family"
	realPairs      = "real"
)

// set is a dataset in three parts. It is read when an experiment first needs it.
type set struct {
	name, source string
	// method divides the source. Without one, the source is a folder of the parts.
	method             split.Method
	train, valid, test []schema.Pair
	patterns           func() evaluate.Patterns
	vocabulary         func() int
	reading            sync.Once
	err                error
}

func (o *Options) findSources() (err error) {
	if o.Juliet != "" {
		_, err = os.Stat(o.Juliet)
	}
	if o.Pairs != "" && err == nil {
		_, err = runner.PartsIn(o.Pairs)
	}
	return err
}

func (o *Options) sets() (sets []*set) {
	if o.Juliet != "" {
		sets = []*set{
			{name: julietAtRandom, source: o.Juliet, method: split.ByRandom}, {
				name: julietByFamily, source: o.Juliet, method: split.ByGroup,
			},
		}
	}
	if o.Pairs != "" {
		sets = append(sets, &set{name: realPairs, source: o.Pairs})
	}
	return sets
}

// checkSource keeps the results for one dataset from being taken for another's.
func (o *Options) checkSource(s *set) error {
	source, err := filepath.Abs(s.source)
	if err != nil {
		return err
	}
	begun, err := output.Once(o.Path("results", s.name, "source.json"), func() (string, error) { return source, nil })
	if err == nil && begun != source {
		return fmt.Errorf("%s holds results for %s; choose another folder", o.Folder, begun)
	}
	return err
}

// divide splits a source as the paper does: 80 to 10 to 10, with all near copies kept.
func (o *Options) divide(ctx context.Context, s *set, path string) error {
	o.Log(fmt.Sprintf("%s: splitting %s", s.name, s.source))
	folder, err := output.CreateFolder(path, output.Options{})
	if err != nil {
		return err
	}
	defer folder.Abort()
	options := split.Options{
		Method: s.method, Ratio: split.Ratio{0.8, 0.1, 0.1}, Seed: o.Seed, KeepNearCopies: true, EditSample: 500,
	}
	if _, err := split.Run(ctx, o.NewLoader(), []string{s.source}, folder, options); err != nil {
		return err
	}
	return folder.Commit()
}

func (o *Options) load(ctx context.Context, s *set) error {
	s.reading.Do(func() { s.err = o.read(ctx, s) })
	return s.err
}

func (o *Options) read(ctx context.Context, s *set) (err error) {
	folder := s.source
	if s.method != "" {
		folder = o.Path("data", s.name)
		if !runner.Exists(folder) {
			if err := o.divide(ctx, s, folder); err != nil {
				return err
			}
		}
	}
	parts, err := runner.PartsIn(folder)
	if err != nil {
		return err
	}
	paths := []string{parts.Train, parts.Valid, parts.Test}
	loader := o.NewLoader()
	// Someone else's split is checked for leaks. The random one leaks by design.
	var exclusions *dataset.Exclusions
	if s.method == "" {
		if exclusions, err = loader.LoadExclusions(paths[1:]); err != nil {
			return err
		}
	}
	// Validation after each epoch should not take longer than the epoch.
	maxValid := 0
	if o.MaxTrain > 0 {
		maxValid = max(o.MaxTrain/10, 20)
	}
	for i, part := range []*[]schema.Pair{&s.train, &s.valid, &s.test} {
		var pairs []schema.Pair
		if i == 0 {
			pairs, err = loader.TrainingPairs(ctx, paths[:1], exclusions)
		} else {
			pairs, err = loader.Pairs(ctx, paths[i:i+1])
		}
		if err != nil {
			return err
		}
		*part = sample(pairs, [...]int{o.MaxTrain, maxValid, o.MaxTest}[i], o.Seed)
		o.Log(fmt.Sprintf("%s: using %d of the %d pairs in %s", s.name, len(*part), len(pairs), paths[i]))
		o.LogSkipped(s.name, loader.Skipped)
	}
	s.patterns = sync.OnceValue(func() evaluate.Patterns { return evaluate.PatternsOf(s.train) })
	s.vocabulary = sync.OnceValue(func() int { return vocabularyOf(slices.Concat(s.train, s.test)) })
	return nil
}

func sample(pairs []schema.Pair, most int, seed uint64) []schema.Pair {
	if most == 0 || len(pairs) <= most {
		return pairs
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	return slices.Clone(pairs[:most])
}
