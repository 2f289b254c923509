// Package transfer measures how well samples teach a detector to find the lines of real fixes.
//
// Each learner is trained on samples alone, and on samples and then real fixes (pre-training and fine-tuning). The
// controls are chance, real fixes alone, as many mined pairs, and random deletions in the samples' hosts. Every
// schedule is fixed beforehand, so the tested pairs never choose an epoch. A learner that gets little from real fixes
// flatters the samples, which is why there are two. Both read the same features.
package transfer

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// The controls that can be left out.
const (
	Real      = "real"
	Deletions = "deletions"
	Mined     = "mined"
)

// Controls lists them.
var Controls = []string{Real, Deletions, Mined}

// The parts of the real pairs that can be tested on.
const (
	OnValid = "valid"
	OnTest  = "test"
)

// Options say what to study.
type Options struct {
	runner.Runner
	Design
	Pairs runner.Parts
	// Samples are folders or datasets, each with arms of its own. Mined are read as one.
	Samples, Mined []string
	// Selection stands for the options by which the loaders choose among samples.
	Selection string
	// Exclude is kept out of all training, as are the validation and test pairs.
	Exclude []string
	// Sizes are the points of the curve. One above the number of samples stands for all of them.
	Sizes    []int
	Seeds    int
	Controls []string
	// RealSizes are the numbers of real fixes that each arm goes on to. One above their number stands for all.
	RealSizes []int
	Learners  []string
}

// result is what one training gave.
type result struct {
	Examples int           `json:"examples"`
	Training neural.Result `json:"training"`
	// Ranks has the rank of each tested pair's flaw, or 0 for a miss.
	Ranks []int `json:"ranks"`
}

// study is a run with its data.
type study struct {
	*Options
	data
}

const (
	designFile = "transfer.json"
	// gpuJobs keeps a GPU busy while some trainings wait for the CPU.
	gpuJobs = 12
)

// Run does the trainings that remain, and writes the report of all that are done.
func Run(ctx context.Context, o Options) (_ *Report, err error) {
	o.Data, err = shard.Digest(append([]string{o.Pairs.Train, o.Pairs.Valid, o.Pairs.Test}, o.Exclude...)...)
	if err != nil {
		return nil, err
	}
	o.Learners = slices.DeleteFunc(slices.Clone(Learners), func(name string) bool {
		return !slices.Contains(o.Learners, name)
	})
	s := &study{Options: &o}
	defer s.close()
	if err := s.findSources(ctx); err != nil {
		return nil, err
	}
	if err := runner.Claim(o.Runner, designFile, o.Design); err != nil {
		return nil, err
	}
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	var tasks []runner.Task
	for _, learner := range o.Learners {
		for seed := 1; seed <= o.Seeds; seed++ {
			for _, a := range s.firstStages(learner) {
				isMissing := func(a arm) bool { return !runner.Exists(s.resultPath(a, seed)) }
				if slices.ContainsFunc(s.stagesOf(a), isMissing) {
					train := func() error { return s.train(ctx, a, seed) }
					tasks = append(tasks, runner.Task{Name: a.name(), Do: train})
				}
			}
		}
	}
	if err := o.Run(ctx, gpuJobs, slices.Values(tasks)); err != nil {
		return nil, err
	}
	return s.writeReport()
}

// lessonOf returns what an arm learns from in its last stage, and how. Each seed draws other real fixes, and the same
// for all its arms.
func (s *study) lessonOf(a arm, seed uint64) (lesson, error) {
	if a.realSize == 0 {
		entries, err := a.source.entries()
		return lesson{entries[:min(a.size, len(entries))], s.PreTraining, seed}, err
	}
	entries, err := s.real()
	l := lesson{entries, s.RealAlone, seed}
	if a.fineTuned() {
		l.stage = s.FineTuning
	}
	if a.realSize < len(entries) {
		l.entries, l.stage = nil, l.stage.onShare(float64(a.realSize)/float64(len(entries)))
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(entries))[:a.realSize] {
			l.entries = append(l.entries, entries[i])
		}
	}
	return l, err
}

// train does a first stage, and those of its second stages that have no result yet.
func (s *study) train(ctx context.Context, first arm, number int) error {
	seed := syntax.Mix(s.Seed, uint64(number)<<32)
	start, pairs := s.untrained(first.learner, seed), 0
	for _, a := range s.stagesOf(first) {
		path := s.resultPath(a, number)
		if a != first && runner.Exists(path) {
			continue
		}
		l, err := s.lessonOf(a, seed)
		if err != nil {
			return err
		}
		trained, training, err := start.learn(ctx, l)
		if err != nil {
			return err
		}
		if a == first {
			start, pairs = trained, len(l.entries)
		}
		ranks, err := s.tested.ranks(ctx, trained)
		if err != nil {
			return err
		}
		s.Logf("%s: %s (%d pairs), seed %d: MRR %.1f, trained in %.0f s", a.learner, a.name(), pairs, number,
			100*figuresOf(ranks...).MRR, training.Seconds)
		if err := output.ReplaceJSON(path, result{len(l.entries), training, ranks}); err != nil {
			return err
		}
	}
	return nil
}
