package detector

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector/wordvec"
)

// networkVersion must grow whenever stored weights would come to mean something else.
const networkVersion = 1

// parameters is what a model file holds.
type parameters struct {
	Version int
	Vectors wordvec.Vectors
	Stages  Stages
	// Threshold has the best F1 on the validation functions.
	Threshold float64
	// Collapsed is the class that training collapsed to, if it did.
	Collapsed string
	Baselines detection.Baselines
}

// Model is a trained detector, with its threshold and with baselines that were trained on the same data.
type Model struct {
	*Network
	parameters
	info modelfile.Info
}

// Info describes the model.
func (m *Model) Info() *modelfile.Info { return &m.info }

// Write stores the model.
func (m *Model) Write(w io.Writer) error { return modelfile.Write(w, m.info, &m.parameters) }

// Warnings says if training collapsed.
func (m *Model) Warnings() []string {
	if m.Collapsed == "" {
		return nil
	}
	return []string{"training collapsed to one class: the detector calls nearly every validation function " +
		m.Collapsed + ", at 0.5 or at its threshold; train for longer, or on more functions"}
}

// Load reads the model in an opened file.
func (a *Architecture) Load(file *modelfile.File) (*Model, error) {
	p, err := modelfile.Parameters[parameters](file)
	switch {
	case err != nil:
		return nil, err
	case p.Version > networkVersion:
		return nil, fmt.Errorf("the network has version %d, and this flawgraft knows version %d; upgrade flawgraft",
			p.Version, networkVersion)
	case len(p.Stages) != a.Stages || !p.Vectors.Valid() || !p.Baselines.Tokens.Valid():
		return nil, modelfile.ErrDamaged
	}
	device, err := neural.Fastest()
	return &Model{&Network{a, NewEncoder(device, p.Vectors), p.Stages}, *p, file.Info}, err
}

// The published schedule. Its decay is for a loss that is summed over the batch.
const (
	PublishedBatch   = 128
	PublishedRate    = 1e-4
	PublishedUpdates = 1000
	decay            = 1e-3 / PublishedBatch
)

// The defaults.
const (
	DefaultEpochs = 20
	DefaultRate   = 3e-4
	// A small set gets smaller batches, so that an epoch has about so many updates.
	leastBatch, updatesInEpoch = 16, 64
)

// Complete fills in what a schedule for so many functions leaves open.
func Complete(s neural.Schedule, functions int) neural.Schedule {
	s.Batch = cmp.Or(s.Batch, min(max(functions/updatesInEpoch, leastBatch), PublishedBatch))
	s.Epochs, s.Rate, s.Decay = cmp.Or(s.Epochs, s.MaxUpdates, DefaultEpochs), cmp.Or(s.Rate, DefaultRate), decay
	return s
}

// Training says what to learn from, and how.
type Training struct {
	Functions []Function
	// Valid decides when to stop, and the threshold. Without it a tenth of Functions does.
	Valid []Function
	neural.Schedule
}

// Report tells how training went.
type Report struct {
	Kind  string `json:"kind"`
	Train Census `json:"train"`
	Valid Census `json:"valid"`
	Words int    `json:"words"`
	// Parameters counts the weights of all stages. The token vectors are not among them.
	Parameters int             `json:"parameters"`
	Stages     []neural.Result `json:"stages"`
	// Figures are those of the validation functions, which also chose the threshold.
	Figures   detection.Figures `json:"validation"`
	Collapsed bool              `json:"collapsed"`
}

// NeedBoth fails unless there are readable functions of both classes.
func NeedBoth(which string, functions []Function) error {
	if c := Count(readable(functions)); !c.HasBoth() {
		return fmt.Errorf("%d of the %d %s functions are vulnerable: with only one class a detector would "+
			"collapse to it", c.Vulnerable, c.Functions, which)
	}
	return nil
}

// Train learns token vectors, the network, its threshold and the baselines.
func (a *Architecture) Train(ctx context.Context, t Training) (*Model, Report, error) {
	if len(t.Valid) == 0 {
		t.Functions, t.Valid = HoldOut(t.Functions)
	}
	report := Report{Kind: a.Kind, Train: Count(t.Functions), Valid: Count(t.Valid)}
	device, err := neural.Fastest()
	if err = cmp.Or(err, NeedBoth("training", t.Functions), NeedBoth("validation", t.Valid)); err != nil {
		return nil, report, err
	}
	t.Log(fmt.Sprintf("learning token vectors from %d functions; %d more are for validation", len(t.Functions),
		len(t.Valid)))
	m := &Model{
		parameters: parameters{Version: networkVersion}, info: modelfile.Info{Kind: a.Kind, Pairs: len(t.Functions)},
	}
	if m.Vectors, err = wordvec.Train(ctx, Graphs(t.Functions), t.Seed); err != nil {
		return nil, report, err
	}
	t.Identity = xxhash.Sum64String(a.Kind)
	for _, f := range slices.Concat(t.Functions, t.Valid) {
		t.Identity = syntax.Mix(t.Identity, f.Hash+uint64(f.Label))
	}
	if m.Network, report.Stages, err = a.Learn(ctx, Lesson{
		NewEncoder(device, m.Vectors), t.Functions, t.Valid, Complete(t.Schedule, len(t.Functions)),
	}); err != nil {
		return nil, report, err
	}
	probabilities, err := m.Probabilities(ctx, t.Valid)
	if err != nil {
		return nil, report, err
	}
	valid := Examples(t.Valid)
	m.Stages, m.Threshold = m.stages, detection.Threshold(valid, probabilities)
	m.Baselines = detection.FitBaselines(Examples(t.Functions), valid, t.Seed)
	m.Collapsed = detection.Collapse(valid, probabilities, m.Threshold)
	for _, f := range t.Functions {
		m.info.Seen = append(m.info.Seen, f.Renamed)
	}
	for _, stage := range report.Stages {
		report.Parameters += stage.Weights
	}
	report.Words, report.Collapsed = len(m.Vectors.Words), m.Collapsed != ""
	report.Figures = detection.Measure(valid, detection.AnswersAt(a.Kind, probabilities, m.Threshold))
	return m, report, nil
}

// Seen counts the functions that the model was trained on, also under other names.
func (m *Model) Seen(functions []Function) (count int) {
	for _, f := range functions {
		if _, found := slices.BinarySearch(m.info.Seen, f.Renamed); found {
			count++
		}
	}
	return count
}
