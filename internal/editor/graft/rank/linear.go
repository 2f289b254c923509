package rank

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
)

// Folds is the number of linear models that each leave out a share of the groups. The trees learn from
// sums that were made without the group at hand, so that they trust them only as far as is due.
const Folds = 3

// linear holds, for each slot of sparse features, the weight in each of those models, and last in the one that leaves
// nothing out.
type linear [][Folds + 1]float32

// linearBias is the score of an edit of which nothing is known.
const linearBias = -4

func (w linear) sums(v *feature.Vector, fold int) (sums [feature.Groups]float32) {
	for _, s := range v.Sparse {
		sums[s.Group()] += w[s.Slot(v.Type)][fold]
	}
	return sums
}

// fitLinear runs AdaGrad for all the models at once, as fetching a slot costs more than using it.
func fitLinear(ctx context.Context, groups []Group, seed uint64) linear {
	const damping, floor = 0.3, 0.01
	// Real fixes are soon overfitted, and stock ones need more.
	epochs, rate := 2, float32(0.04)
	if slices.ContainsFunc(groups, func(g Group) bool { return len(g.Parts) > 0 }) {
		epochs, rate = 5, 0.08
	}
	weights, squares := make(linear, 1<<feature.SparseBits), make(linear, 1<<feature.SparseBits)
	random := rand.New(rand.NewPCG(seed, 1))
	var scores [Folds + 1][]float32
	var probabilities []float32
	for range epochs {
		for _, at := range random.Perm(len(groups)) {
			g := &groups[at]
			if ctx.Err() != nil {
				return weights
			}
			for i := range g.Edits {
				var sums [Folds + 1]float32
				for _, s := range g.Edits[i].Sparse {
					for fold, weight := range &weights[s.Slot(g.Edits[i].Type)] {
						sums[fold] += weight
					}
				}
				for fold, sum := range sums {
					scores[fold] = append(scores[fold][:i], sum+linearBias+g.Offsets[i])
				}
			}
			probabilities = slices.Grow(probabilities[:0], len(g.Edits))[:len(g.Edits)]
			for _, own := range scores {
				softmaxGradient(own, probabilities, g.Correct)
			}
			clear(scores[g.Fold])
			for i := range g.Edits {
				scale := g.Weight * importance(scores[Folds][i], floor, random)
				if scale == 0 {
					continue
				}
				for _, s := range g.Edits[i].Sparse {
					slot := s.Slot(g.Edits[i].Type)
					for fold := range scores {
						gradient := scores[fold][i] * scale
						squares[slot][fold] += gradient * gradient
						weights[slot][fold] -= rate * gradient / float32(math.Sqrt(float64(squares[slot][fold]+
							damping)))
					}
				}
			}
		}
	}
	weights.fitParts(groups, seed)
	return weights
}

// partType is the type of edit under which the weights for being a part of a fix are kept.
const partType feature.Sparse = 0x2b5a7

func partOdds(v *feature.Vector, weight func(slot int) float32) float32 {
	const bias = -2
	sum := float32(bias)
	for _, s := range v.Sparse {
		sum += weight(s.Slot(partType))
	}
	return sum
}

// fitParts trains the last model to tell whether a stock pattern undoes a part of a fix, whatever else the fix does.
func (w linear) fitParts(groups []Group, seed uint64) {
	const epochs, rate, damping = 4, 0.1, 0.5
	random, squares := rand.New(rand.NewPCG(seed, 5)), make([]float32, len(w))
	for range epochs {
		for _, at := range random.Perm(len(groups)) {
			for _, p := range groups[at].Parts {
				v := &groups[at].Edits[p.Edit]
				odds := partOdds(v, func(slot int) float32 { return w[slot][Folds] })
				gradient := 1 / (1 + float32(math.Exp(float64(-odds))))
				if p.Right {
					gradient--
				}
				for _, s := range v.Sparse {
					slot := s.Slot(partType)
					squares[slot] += gradient * gradient
					w[slot][Folds] -= rate * gradient / float32(math.Sqrt(float64(squares[slot]+damping)))
				}
			}
		}
	}
}

// quantise returns a weight as a signed number of steps.
func quantise(weight float32) byte {
	return byte(int8(max(min(math.Round(float64(weight)/weightStep), math.MaxInt8), -math.MaxInt8)))
}

// quantised stores the last model's weights as bytes, and rounds them to what they then are.
func (w linear) quantised() []byte {
	stored := make([]byte, len(w))
	for i := range w {
		stored[i] = quantise(w[i][Folds])
		w[i][Folds] = float32(int8(stored[i])) * weightStep
	}
	return stored
}
