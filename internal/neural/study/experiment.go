package study

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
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

// realTuning holds the settings that did best on the validation part of real pairs. The defaults suit Juliet:
// real fixes are fewer and less alike, so a network overfits sooner, and it never gets a long edit right.
var realTuning = map[string]func(*neuraleditor.Training){
	graph2edit: func(t *neuraleditor.Training) { t.Rate, t.Dropout, t.MaxEdits, t.Batch = 0.001, 0.3, 8, 32 },
	hoppity:    func(t *neuraleditor.Training) { t.Rate, t.Dropout, t.MaxEdits, t.Width = 0.002, 0.2, 8, 64 },
	sequencer:  func(t *neuraleditor.Training) { t.Dropout, t.Batch = 0.3, 128 },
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
	Given  int                  `json:"pairs_given"`
	Graft  *graft.Report        `json:"graft,omitempty"`
	Neural *neuraleditor.Report `json:"neural,omitempty"`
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

// jobs looks for a GPU only if the number is left to the device, since that starts its driver.
func (o *Options) jobs() int {
	if o.Jobs > 0 {
		return o.Jobs
	}
	if device, err := neural.Fastest(); err == nil && device.GPU() {
		return gpuJobs
	}
	return 1
}

// carryOut runs trials side by side. One that fails does not stop the others, whose results are kept.
func (o *Options) carryOut(ctx context.Context, trials []trial) (results []result, err error) {
	type outcome struct {
		result
		err error
	}
	for done := range parallel.Map(slices.Values(trials), o.jobs(), func(t trial) (done outcome) {
		done.result, done.err = o.experiment(ctx, t.set, t.contender)
		return done
	}) {
		results = append(results, done.result)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if done.err != nil {
			err = errors.Join(err, fmt.Errorf("%s on %s: %w", done.name, done.set, done.err))
		}
	}
	return results, err
}

func (o *Options) experiment(ctx context.Context, s *set, c contender) (r result, err error) {
	r = result{contender: c, set: s.name}
	log := func(line string) { o.Log(fmt.Sprintf("%s, %s: %s", s.name, c.name, line)) }
	model := o.path("models", s.name+"-"+c.name+".model")
	if r.training, err = output.Once(o.path("results", s.name, c.name+"-training.json"), func() (training, error) {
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
		m, err := output.Once(o.path("results", s.name, c.name+"-"+name+".json"), func() (measurement, error) {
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
	pairs, _ := c.treatment.Pairs(s.train, o.Seed)
	valid, _ := c.treatment.Pairs(s.valid, o.Seed)
	known := training{Given: len(pairs)}
	var write func(io.Writer) error
	if a := editors.Neural(c.kind); a != nil {
		t := a.Training()
		if s.name == realPairs {
			realTuning[c.kind](&t)
		}
		t.Pairs, t.Valid, t.NaiveDiffer, t.Log = pairs, valid, c.naive, log
		t.Seed, t.MaxTime, t.Checkpoint = o.Seed, o.MaxTime, checkpointOf(path)
		t.Epochs, t.Width, t.Batch = cmp.Or(o.Epochs, t.Epochs), cmp.Or(o.Width, t.Width), cmp.Or(o.Batch, t.Batch)
		model, report, err := a.Train(ctx, t)
		if err != nil {
			return known, err
		}
		write, known.Neural = model.Write, &report
	} else {
		model, report, err := graft.Train(ctx, graft.Training{Pairs: pairs, Valid: valid, Seed: o.Seed, Log: log})
		if err != nil {
			return known, err
		}
		write, known.Graft = model.Write, &report
	}
	var stored bytes.Buffer
	if err := write(&stored); err != nil {
		return known, err
	}
	return known, output.Replace(path, stored.Bytes())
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
