// Package linear is logistic regression on hashed features, for baselines and probes.
//
// It is fitted by AdaGrad. Features are present or absent, and two that hash to one slot share a weight.
package linear

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Example is a set of features, each a hash, with its class.
type Example struct {
	Features []uint32
	Positive bool
	// Group keeps examples together in cross-validation.
	Group uint64
}

// Model has a weight for each of so many slots, a power of 2, that features are hashed to.
type Model struct {
	Weights []float32
	Bias    float32
}

const (
	slotBits = 18
	rate     = 0.3
	// Small sets get more passes, for about so many steps.
	leastPasses, mostPasses, steps = 3, 30, 50_000
)

// Valid reports whether a stored model can be used.
func (m Model) Valid() bool { return len(m.Weights) > 0 && len(m.Weights)&(len(m.Weights)-1) == 0 }

func (m Model) slot(feature uint32) uint32 { return slotOf(feature, len(m.Weights)) }

func slotOf(feature uint32, slots int) uint32 { return (feature ^ feature>>slotBits) & uint32(slots-1) }

// valueOf gives a set of features the length 1, so that its size alone does not decide.
func valueOf(features []uint32) float32 {
	return float32(1 / math.Sqrt(float64(max(len(features), 1))))
}

// Probability is the chance that an example with these features is positive.
func (m Model) Probability(features []uint32) float64 {
	var sum float32
	for _, feature := range features {
		sum += m.Weights[m.slot(feature)]
	}
	return 1 / (1 + math.Exp(-float64(m.Bias+sum*valueOf(features))))
}

// Fit learns by AdaGrad. The same examples and seed give the same model.
func Fit(examples []Example, seed uint64) Model { return fit(examples, 1<<slotBits, seed) }

func fit(examples []Example, slots int, seed uint64) Model {
	m, random := Model{Weights: make([]float32, slots)}, rand.New(rand.NewPCG(seed, 4))
	squares := make([]float32, len(m.Weights))
	var biasSquare float32
	// The floor under each sum of squares holds rare features back, as a penalty would.
	descend := func(weight, square *float32, gradient float32) {
		*square += gradient * gradient
		*weight -= rate * gradient / float32(math.Sqrt(float64(*square+0.02)))
	}
	for range min(max(steps/max(len(examples), 1), leastPasses), mostPasses) {
		for _, i := range random.Perm(len(examples)) {
			e := examples[i]
			miss := float32(m.Probability(e.Features))
			if e.Positive {
				miss--
			}
			descend(&m.Bias, &biasSquare, miss)
			miss *= valueOf(e.Features)
			for _, feature := range e.Features {
				descend(&m.Weights[m.slot(feature)], &squares[m.slot(feature)], miss)
			}
		}
	}
	return m
}

// Folds is the number of parts in a cross-validation.
const Folds = 5

// Fold is the part that a group belongs to.
func Fold(group uint64) int { return int(group * 0x9e3779b97f4a7c15 >> 32 % Folds) }

// CrossValidate gives each example its probability by a model that has not seen its group.
func CrossValidate(examples []Example, seed uint64) []float64 {
	probabilities := make([]float64, len(examples))
	examples, slots := packed(examples)
	others := make([]Example, 0, len(examples))
	for fold := range Folds {
		others = others[:0]
		for _, e := range examples {
			if Fold(e.Group) != fold {
				others = append(others, e)
			}
		}
		m := fit(others, slots, seed)
		for i, e := range examples {
			if Fold(e.Group) == fold {
				probabilities[i] = m.Probability(e.Features)
			}
		}
	}
	return probabilities
}

// packed numbers the slots that some examples use from 0. That changes no result, and a model of few features then
// needs little memory.
func packed(examples []Example) (_ []Example, slots int) {
	numbers := map[uint32]uint32{}
	examples = slices.Clone(examples)
	for i := range examples {
		features := slices.Clone(examples[i].Features)
		for at, feature := range features {
			slot := slotOf(feature, 1<<slotBits)
			number, isKnown := numbers[slot]
			if !isKnown {
				number = uint32(len(numbers))
				numbers[slot] = number
			}
			features[at] = number
		}
		examples[i].Features = features
	}
	return examples, min(1<<bits.Len(uint(len(numbers))), 1<<slotBits)
}
