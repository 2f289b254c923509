package detector

import (
	"context"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// AlsoInValidation is why a training function is dropped that has the tokens of a validation function. Near copies
// stay, since those functions only choose an epoch and a threshold.
const AlsoInValidation = "also in the validation functions"

// Data names the datasets of a training.
type Data struct {
	// Loader counts what is left out of Inputs.
	Loader *dataset.Loader
	Inputs []string
	// Valid may be empty. OnValid is told what was skipped of it.
	Valid      string
	OnValid    func(skipped schema.Tally)
	Exclusions *dataset.Exclusions
}

// Load reads the training and the validation functions.
func (d Data) Load(ctx context.Context) (train, valid []Function, err error) {
	held := map[uint64]bool{}
	if d.Valid != "" {
		if valid, err = Load(ctx, d.Loader, []string{d.Valid}, d.Exclusions); err != nil {
			return nil, nil, err
		}
		d.OnValid(d.Loader.Skipped)
		for _, f := range valid {
			held[f.Hash] = true
		}
	}
	train, err = Load(ctx, d.Loader, d.Inputs, d.Exclusions)
	return slices.DeleteFunc(train, func(f Function) bool {
		if held[f.Hash] {
			d.Loader.Skipped[AlsoInValidation]++
		}
		return held[f.Hash]
	}), valid, err
}
