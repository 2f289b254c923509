package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// contender is a row of the tables.
type contender struct {
	name, kind string
	// A variation is one of section 6.3's, and has a table of its own.
	variation, naive bool
	// treatment applies to all its pairs.
	treatment perturb.Treatment
}

const (
	graph2edit = "graph2edit"
	hoppity    = "hoppity"
	sequencer  = "sequencer"
)

var contenders = []contender{
	{name: graph2edit, kind: graph2edit},
	{name: hoppity, kind: hoppity},
	{name: sequencer, kind: sequencer},
	{name: graft.Kind, kind: graft.Kind},
	{name: "hoppity-naive", kind: hoppity, variation: true, naive: true},
	{name: "hoppity-cut", kind: hoppity, variation: true, treatment: perturb.CutContext},
}

// Editors lists the editors and their variations.
func Editors() []string {
	var names []string
	for _, c := range contenders {
		names = append(names, c.name)
	}
	return names
}

// training is what is known of a model.
type training struct {
	// Given counts the pairs, some of which the editor may not have been able to use.
	Given int `json:"pairs_given"`
	editors.Report
}

// measurement is a model's figures on the test pairs under one treatment.
type measurement struct {
	evaluate.Report
	evaluate.Breakdown
	Accuracy  evaluate.Share `json:"accuracy"`
	Untreated int            `json:"untreated"`
	Seconds   float64        `json:"seconds"`
	// Vocabulary counts the distinct tokens of the set's training and test pairs.
	Vocabulary int `json:"vocabulary,omitempty"`
}

// result is all that one editor did on one set.
type result struct {
	contender
	set string
	training
	// measurements begins with the pairs as they are.
	measurements []measurement
}

// trial is one editor on one set.
type trial struct {
	set *set
	contender
}

// gpuJobs keeps a GPU busy, at about 5 GB of its memory and as much of the host's for each.
const gpuJobs = 4

func (o *Options) carryOut(ctx context.Context, trials []trial) ([]result, error) {
	results, tasks := make([]result, len(trials)), make([]runner.Task, len(trials))
	for i, t := range trials {
		tasks[i] = runner.Task{Name: t.name + " on " + t.set.name, Do: func() (err error) {
			results[i], err = o.experiment(ctx, t.set, t.contender)
			return err
		}}
	}
	return results, o.Run(ctx, gpuJobs, slices.Values(tasks))
}

func (o *Options) experiment(ctx context.Context, s *set, c contender) (r result, err error) {
	r = result{contender: c, set: s.name}
	log := func(line string) { o.Log(fmt.Sprintf("%s, %s: %s", s.name, c.name, line)) }
	model := o.Path("models", s.name+"-"+c.name+".model")
	if r.training, err = output.Once(o.Path("results", s.name, c.name+"-training.json"), func() (training, error) {
		return o.train(ctx, s, c, model, log)
	}); err != nil {
		return r, err
	}
	if err := os.Remove(checkpointOf(model)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	treatments := []perturb.Treatment{c.treatment}
	if s.name == julietAtRandom && !c.variation {
		treatments = append(treatments, perturb.Rename, perturb.Restructure)
	}
	for _, treatment := range treatments {
		name := cmp.Or(string(treatment), "original")
		m, err := output.Once(o.Path("results", s.name, c.name+"-"+name+".json"), func() (measurement, error) {
			log("testing on the pairs: " + name)
			return o.measure(ctx, s, model, treatment)
		})
		if err != nil {
			return r, err
		}
		r.measurements = append(r.measurements, m)
	}
	return r, nil
}

func checkpointOf(model string) string { return model + ".checkpoint" }

func (o *Options) train(ctx context.Context, s *set, c contender, path string, log func(string)) (training, error) {
	if err := o.load(ctx, s); err != nil {
		return training{}, err
	}
	t := editors.Defaults(c.kind)
	if s.name == realPairs {
		t = editors.ForRealFixes(c.kind)
	}
	t.Pairs, _ = c.treatment.Pairs(s.train, o.Seed)
	t.Valid, _ = c.treatment.Pairs(s.valid, o.Seed)
	t.Seed, t.Log = o.Seed, log
	if c.kind != graft.Kind {
		t.NaiveDiffer, t.MaxTime, t.Checkpoint = c.naive, o.MaxTime, checkpointOf(path)
		t.Epochs, t.Width, t.Batch = cmp.Or(o.Epochs, t.Epochs), cmp.Or(o.Width, t.Width), cmp.Or(o.Batch, t.Batch)
	}
	report, err := editors.TrainInto(ctx, path, c.kind, t)
	return training{len(t.Pairs), report}, err
}

func (o *Options) measure(ctx context.Context, s *set, model string, treatment perturb.Treatment) (m measurement,
	err error) {
	if err := o.load(ctx, s); err != nil {
		return m, err
	}
	e, err := registry.Open(model)
	if err != nil {
		return m, err
	}
	pairs, untreated := treatment.Pairs(s.test, o.Seed)
	began := time.Now()
	outcomes, err := evaluate.Editor(ctx, e, pairs)
	seconds := time.Since(began).Seconds()
	return measurement{
		evaluate.Summarise(outcomes, true), evaluate.BreakDown(outcomes, s.patterns()), evaluate.Accuracy(outcomes),
		untreated, seconds, s.vocabulary(),
	}, err
}
