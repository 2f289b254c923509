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
	// These are a Calibration's.
	Threshold float64
	Collapsed string
	Baselines detection.Baselines
}

// Calibration is what a detector's training leaves beside its weights.
type Calibration struct {
	// Threshold has the best F1 on the validation functions.
	Threshold float64
	// Collapsed is the class that training collapsed to, if it did.
	Collapsed string
	// Baselines were trained on the same data.
	Baselines detection.Baselines
}

// Calibrate chooses the threshold from a detector's probabilities for the validation functions.
func Calibrate(valid []detection.Example, probabilities []float64, baselines detection.Baselines) Calibration {
	threshold := detection.Threshold(valid, probabilities)
	return Calibration{threshold, detection.Collapse(valid, probabilities, threshold), baselines}
}

// Model is a trained detector of any kind.
type Model struct {
	Detector
	Calibration
	info  modelfile.Info
	write func(io.Writer) error
}

// NewModel returns a model whose file holds some parameters.
func NewModel[Parameters any](d Detector, c Calibration, info modelfile.Info, stored *Parameters) *Model {
	slices.Sort(info.Seen)
	return &Model{d, c, info, func(w io.Writer) error { return modelfile.Write(w, info, stored) }}
}

// Info describes the model.
func (m *Model) Info() *modelfile.Info { return &m.info }

// Write stores the model.
func (m *Model) Write(w io.Writer) error { return m.write(w) }

// Detect gives each function its probability, and its lines if the detector ranks them.
func (m *Model) Detect(ctx context.Context, functions []Function) ([]Detection, error) {
	if locator, ok := m.Detector.(Locator); ok {
		return locator.Detect(ctx, functions)
	}
	probabilities, err := m.Probabilities(ctx, functions)
	detections := make([]Detection, len(probabilities))
	for i, probability := range probabilities {
		detections[i].Probability = probability
	}
	return detections, err
}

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
		return nil, neural.NewerVersion(p.Version, networkVersion)
	case len(p.Stages) != a.Stages || !p.Vectors.Valid() || !p.Baselines.Tokens.Valid():
		return nil, modelfile.ErrDamaged
	}
	device, err := neural.Fastest()
	network := &Network{a, NewEncoder(device, p.Vectors), p.Stages}
	return NewModel(network, Calibration{p.Threshold, p.Collapsed, p.Baselines}, file.Info, p), err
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
	Words int    `json:"words,omitempty"`
	// Parameters counts the weights of all stages. The token vectors are not among them.
	Parameters int             `json:"parameters"`
	Stages     []neural.Result `json:"stages"`
	// Figures are those of the validation functions, which also chose the threshold.
	Figures   detection.Figures `json:"validation"`
	Collapsed bool              `json:"collapsed"`
}

// NeedBoth fails unless there are readable functions of both classes.
func NeedBoth(which string, functions []Function) error {
	return Count(readable(functions)).NeedBoth(which)
}

// NeedBoth fails unless there are functions of both classes.
func (c Census) NeedBoth(which string) error {
	if !c.HasBoth() {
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
	err = cmp.Or(err, NeedBoth("training", t.Functions), NeedBoth("validation", t.Valid))
	if err != nil {
		return nil, report, err
	}
	t.Log(fmt.Sprintf("learning token vectors from %d functions; %d more are for validation", len(t.Functions),
		len(t.Valid)))
	vectors, err := wordvec.Train(ctx, Graphs(t.Functions), t.Seed)
	if err != nil {
		return nil, report, err
	}
	t.Identity = xxhash.Sum64String(a.Kind)
	for _, f := range slices.Concat(t.Functions, t.Valid) {
		t.Identity = syntax.Mix(t.Identity, f.Hash+uint64(f.Label))
	}
	task := Task{NewEncoder(device, vectors), t.Functions, t.Valid, Complete(t.Schedule, len(t.Functions))}
	network, stages, err := a.Learn(ctx, task)
	if err != nil {
		return nil, report, err
	}
	probabilities, err := network.Probabilities(ctx, t.Valid)
	if err != nil {
		return nil, report, err
	}
	valid := Examples(t.Valid)
	c := Calibrate(valid, probabilities, detection.FitBaselines(Examples(t.Functions), valid, t.Seed))
	info := modelfile.Info{Kind: a.Kind, Pairs: len(t.Functions)}
	for _, f := range t.Functions {
		info.Seen = append(info.Seen, f.Renamed)
	}
	report.Words = len(vectors.Words)
	report.Finish(stages, valid, probabilities, c)
	stored := &parameters{networkVersion, vectors, network.stages, c.Threshold, c.Collapsed, c.Baselines}
	return NewModel(network, c, info, stored), report, nil
}

// Finish records how the stages went, and the figures of the validation functions.
func (r *Report) Finish(stages []neural.Result, valid []detection.Example, probabilities []float64, c Calibration) {
	r.Stages, r.Collapsed = stages, c.Collapsed != ""
	for _, stage := range stages {
		r.Parameters += stage.Weights
	}
	r.Figures = detection.Measure(valid, detection.AnswersAt(r.Kind, probabilities, c.Threshold))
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
