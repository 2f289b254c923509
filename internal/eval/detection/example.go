// Package detection measures vulnerability detectors, ours or anyone's: the usual figures of a binary classifier,
// PrimeVul's VD-S and paired outcomes, the rank of the first flawed line, and the baselines that a detector has to
// beat. It knows functions only by their labels, lengths and bags of tokens, and it takes every label as true.
package detection

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Example is one labelled function.
type Example struct {
	ID    string
	Label schema.Label
	// Paired is set for the vulnerable side of a pair. The fixed side comes next.
	Paired bool
	// Group is shared by the functions of one fix, which no split may part.
	Group uint64
	// Length counts the function's tokens, and Bag has the hash of each distinct one. Only baselines read them.
	Length int
	Bag    []uint32
}

// Vulnerable is the function's label.
func (e Example) Vulnerable() bool { return e.Label == schema.LabelVulnerable }

// Labels says of each function whether it is vulnerable.
func Labels(functions []Example) []bool {
	labels := make([]bool, len(functions))
	for i, f := range functions {
		labels[i] = f.Vulnerable()
	}
	return labels
}

// HoldOut sets about a tenth of the groups aside. Too few functions to spare any are their own validation data.
func HoldOut[F any](functions []F, example func(F) Example) (train, valid []F) {
	hasBoth := func(part []F) bool {
		return slices.ContainsFunc(part, func(f F) bool { return example(f).Vulnerable() }) &&
			slices.ContainsFunc(part, func(f F) bool { return !example(f).Vulnerable() })
	}
	return fixgroup.HoldOut(functions, func(i int) fixgroup.ID { return example(functions[i]).Group }, hasBoth)
}
