// Package transfer measures how well samples teach a detector to find the lines of real fixes.
//
// The line detector is trained on samples alone, and on samples and then real fixes (pre-training and fine-tuning).
// The controls are chance, real fixes alone, as many mined pairs, and random deletions in the samples' hosts. Every
// schedule is fixed beforehand, so the tested pairs never choose an epoch. The result holds for this one detector.
package transfer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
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
	// FineTune adds, for each arm, training on the real fixes after it.
	FineTune bool
}

// arm is one row of the table.
type arm struct {
	// source is nil for real fixes alone.
	source    *source
	size      int
	fineTuned bool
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

// Run does the trainings that remain, seed by seed, and writes the report of all that are done.
func Run(ctx context.Context, o Options) (_ *Report, err error) {
	o.Data, err = shard.Digest(append([]string{o.Pairs.Train, o.Pairs.Valid, o.Pairs.Test}, o.Exclude...)...)
	if err != nil {
		return nil, err
	}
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
	for seed := 1; seed <= o.Seeds; seed++ {
		for _, a := range s.firstStages() {
			if slices.ContainsFunc(s.stagesOf(a), func(a arm) bool { return !runner.Exists(s.resultPath(a, seed)) }) {
				tasks = append(tasks, runner.Task{Name: a.name(), Do: func() error { return s.train(ctx, a, seed) }})
			}
		}
	}
	if err := o.Run(ctx, gpuJobs, slices.Values(tasks)); err != nil {
		return nil, err
	}
	return s.writeReport()
}

// firstStages lists the arms that start from random weights.
func (s *study) firstStages() (arms []arm) {
	if slices.Contains(s.Controls, Real) {
		arms = append(arms, arm{})
	}
	for _, source := range s.sources {
		for _, size := range source.sizes {
			arms = append(arms, arm{source: source, size: size})
		}
	}
	return arms
}

// stagesOf returns an arm, and the one that goes on from its weights if there is one.
func (s *study) stagesOf(first arm) []arm {
	if first.source == nil || !s.FineTune {
		return []arm{first}
	}
	return []arm{first, {first.source, first.size, true}}
}

func (a arm) name() string {
	switch {
	case a.source == nil:
		return "real fixes"
	case a.fineTuned:
		return a.source.name + ", then real fixes"
	}
	return a.source.name
}

func (s *study) resultPath(a arm, seed int) string {
	if a.source == nil {
		return s.Path("results", Real, "seed-"+strconv.Itoa(seed)+".json")
	}
	stage := "alone"
	if a.fineTuned {
		stage = "then-real"
	}
	return s.Path("results", a.source.key, fmt.Sprintf("%d-%s-seed-%d.json", a.size, stage, seed))
}

// examples returns what an arm learns from in its last stage, and how.
func (s *study) examples(a arm) ([]lines.Entry, Stage, error) {
	switch {
	case a.source == nil:
		entries, err := s.real()
		return entries, s.RealAlone, err
	case a.fineTuned:
		entries, err := s.real()
		return entries, s.FineTuning, err
	}
	entries, err := a.source.entries()
	return entries[:min(a.size, len(entries))], s.PreTraining, err
}

func (s *study) train(ctx context.Context, first arm, seed int) error {
	var network lines.Network
	var pairs int
	for _, a := range s.stagesOf(first) {
		entries, stage, err := s.examples(a)
		if err != nil {
			return err
		}
		recipe := stage.recipe(s.Network, len(entries))
		recipe.Seed, recipe.Init = syntax.Mix(s.Seed, uint64(seed)<<32), network.Weights
		r := result{Examples: len(entries)}
		pairs = cmp.Or(pairs, len(entries))
		network, r.Training, err = recipe.Fit(ctx, entries, nil)
		if err != nil {
			return err
		}
		r.Ranks, err = s.tested.ranks(ctx, network)
		if err != nil {
			return err
		}
		s.Logf("%s (%d pairs), seed %d: MRR %.1f, trained in %.0f s", a.name(), pairs, seed,
			100*figuresOf(r.Ranks...).MRR, r.Training.Seconds)
		if err := output.ReplaceJSON(s.resultPath(a, seed), r); err != nil {
			return err
		}
	}
	return nil
}
