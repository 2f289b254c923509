package rank

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
)

const screenSlots = 1 << feature.ScreenBits

// screenSteps returns the sum of the screen's weights for an edit, in steps of weightStep.
func screenSteps(screen []byte, features *feature.Screen) (steps int) {
	for _, slot := range features {
		steps += int(int8(screen[slot]))
	}
	return steps
}

// fitScreen learns the screen's weights by AdaGrad.
func fitScreen(groups []Group, seed uint64) []byte {
	const epochs, rate, damping = 2, 0.08, 0.3
	weights, squares := make([]float32, screenSlots), make([]float32, screenSlots)
	random := rand.New(rand.NewPCG(seed, 6))
	var scores, probabilities []float32
	for range epochs {
		for _, at := range random.Perm(len(groups)) {
			g := &groups[at]
			scores = append(scores[:0], g.Offsets...)
			for i := range g.Edits {
				scores[i] += linearBias
				for _, slot := range g.Edits[i].Screen {
					scores[i] += weights[slot]
				}
			}
			probabilities = append(probabilities[:0], scores...)
			softmaxGradient(scores, probabilities, g.Correct)
			for i, gradient := range scores {
				gradient *= g.Weight
				for _, slot := range g.Edits[i].Screen {
					squares[slot] += gradient * gradient
					weights[slot] -= rate * gradient / float32(math.Sqrt(float64(squares[slot]+damping)))
				}
			}
		}
	}
	stored := make([]byte, screenSlots)
	for slot, weight := range weights {
		stored[slot] = quantise(weight)
	}
	return stored
}

// thin drops wrong edits that the screen finds unlikely, and lets those that stay stand for them. The later stages
// will seldom be asked about such edits.
func thin(groups []Group, screen []byte, seed uint64) {
	const floor = 0.01
	random := rand.New(rand.NewPCG(seed, 7))
	for at := range groups {
		g := &groups[at]
		if len(g.Parts) > 0 { // stock patterns are shortlisted whatever the screen says
			continue
		}
		probabilities := slices.Clone(g.Offsets)
		for i := range g.Edits {
			probabilities[i] += float32(screenSteps(screen, &g.Edits[i].Screen)) * weightStep
		}
		softmax(probabilities, probabilities)
		kept := Group{Exact: g.Exact, Weight: g.Weight, Fold: g.Fold}
		for i, probability := range probabilities {
			if slices.Contains(g.Correct, int32(i)) {
				kept.Correct = append(kept.Correct, int32(len(kept.Edits)))
			} else if importance(probability, floor, random) == 0 {
				continue
			}
			kept.Edits = append(kept.Edits, g.Edits[i])
			kept.Offsets = append(kept.Offsets, g.Offsets[i]+float32(math.Log(float64(max(floor/probability, 1)))))
		}
		*g = kept
	}
}
