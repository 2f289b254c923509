package neuraleditor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// NewTrainable makes a Trainable of a network.
func NewTrainable[Example any](network Network[Example]) Trainable {
	return trainable[Example]{network}
}

type trainable[Example any] struct{ Network[Example] }

func (p trainable[Example]) TrainingSet(pairs []Pair, skip func(error)) neural.TrainingSet {
	type prepared struct {
		example Example
		size    neural.Size
		err     error
	}
	var encoded []Example
	var sizes []neural.Size
	for ready := range parallel.Map(slices.Values(pairs), 0, func(pair Pair) (ready prepared) {
		ready.example, ready.size, ready.err = p.Example(pair)
		return ready
	}) {
		if ready.err != nil {
			skip(ready.err)
			continue
		}
		encoded, sizes = append(encoded, ready.example), append(sizes, ready.size)
	}
	return neural.TrainingSet{Sizes: sizes, Loss: func(examples []int, shape neural.BatchShape) neural.Program {
		chosen := make([]Example, len(examples))
		for i, example := range examples {
			chosen[i] = encoded[example]
		}
		return p.Loss(chosen, shape)
	}}
}

// Training says what to learn from, and how.
type Training struct {
	Pairs []schema.Pair
	// Valid decides when to stop. Without it a tenth of Pairs does.
	Valid []schema.Pair
	Settings
	neural.Schedule
}

// The schedule that is followed unless told otherwise.
const (
	DefaultEpochs = 40
	CPUBatch      = 16
	// GPUBatch is larger because a GPU takes little longer over a large batch than over a small one.
	GPUBatch = 64
)

// Training returns the default training, without pairs. Its Batch is 0, which leaves that to the device.
func (a *Architecture) Training() Training {
	return Training{
		Settings: a.Defaults, Schedule: neural.Schedule{
			Epochs: DefaultEpochs, Rate: a.Rate, Seed: 1, Log: func(string) {},
		},
	}
}

// Report tells how training went.
type Report struct {
	// Pairs and ValidPairs count those that were used, and Unusable the others by reason.
	Pairs      int          `json:"pairs"`
	ValidPairs int          `json:"valid_pairs"`
	Unusable   schema.Tally `json:"unusable"`
	neural.Result
}

// Read returns the trees of the pairs that parse.
func Read(ctx context.Context, pairs []schema.Pair) []Pair {
	read := slices.Collect(parallel.Map(slices.Values(pairs), 0, func(pair schema.Pair) Pair {
		if ctx.Err() != nil {
			return Pair{}
		}
		fixed, errFixed := syntax.Parse(pair.Fixed)
		vulnerable, errVulnerable := syntax.Parse(pair.Vulnerable)
		if errFixed != nil || errVulnerable != nil {
			return Pair{}
		}
		return Pair{tree.Of(fixed), tree.Of(vulnerable)}
	}))
	return slices.DeleteFunc(read, func(pair Pair) bool { return pair.Fixed == nil })
}

// fewestHeldOut is the fewest pairs that are worth setting aside for validation.
const fewestHeldOut = 5

// Train learns a model.
func (a *Architecture) Train(ctx context.Context, t Training) (*Model, Report, error) {
	report := Report{Unusable: schema.Tally{}}
	if len(t.Valid) == 0 {
		fixes := fixgroup.Of(t.Pairs)
		t.Pairs, t.Valid = fixgroup.HoldOut(t.Pairs, func(i int) fixgroup.ID { return fixes[i] },
			func(part []schema.Pair) bool { return len(part) >= fewestHeldOut })
	}
	t.Log(fmt.Sprintf("reading %d pairs, and %d for validation", len(t.Pairs), len(t.Valid)))
	pairs, held := Read(ctx, t.Pairs), Read(ctx, t.Valid)
	stored := parameters{Version: networkVersion, Config: Config{Settings: t.Settings}}
	stored.Types, stored.Words = a.Vocabularies(pairs)
	network := a.New(stored.Config)
	set := func(pairs []Pair, given int, prefix string) neural.TrainingSet {
		skip := func(reason error) { report.Unusable[prefix+reason.Error()]++ }
		for range given - len(pairs) {
			skip(errUnparsed)
		}
		examples := network.TrainingSet(pairs, skip)
		for i, size := range examples.Sizes {
			examples.Sizes[i].Cost = costOf(size, t.Width)
		}
		return examples
	}
	train, valid := set(pairs, len(t.Pairs), ""), set(held, len(t.Valid), "validation: ")
	report.Pairs, report.ValidPairs = len(train.Sizes), len(valid.Sizes)
	switch {
	case ctx.Err() != nil:
		return nil, report, ctx.Err()
	case report.Pairs == 0:
		return nil, report, errors.New("this editor can learn from none of the pairs")
	case report.ValidPairs == 0:
		return nil, report, errors.New("this editor can be validated on none of the pairs")
	}
	t.Identity = xxhash.Sum64String(fmt.Sprint(a.Kind, t.Settings, len(pairs)))
	for _, pair := range slices.Concat(pairs, held) {
		t.Identity = syntax.Mix(syntax.Mix(t.Identity, pair.Fixed.Hash()), pair.Vulnerable.Hash())
	}
	device, err := neural.Fastest()
	if err != nil {
		return nil, report, err
	}
	if t.Batch == 0 {
		t.Batch = CPUBatch
		if device.GPU() {
			t.Batch = GPUBatch
		}
	}
	if stored.Weights, report.Result, err = neural.Train(ctx, device, train, valid, t.Schedule); err != nil {
		return nil, report, err
	}
	info := modelfile.Info{Kind: a.Kind, Pairs: report.Pairs}
	for _, pair := range t.Pairs {
		info.Seen = append(info.Seen, modelfile.HashOf(syntax.Tokenize(pair.Fixed)),
			modelfile.HashOf(syntax.Tokenize(pair.Vulnerable)))
	}
	slices.Sort(info.Seen)
	model, err := a.newModel(info, stored)
	return model, report, err
}
