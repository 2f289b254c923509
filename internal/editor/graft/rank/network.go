package rank

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// The network has one hidden layer. Each sparse feature and each value of each dense feature adds a vector to it, so it
// can learn what a word means for one sort of edit in one sort of place, which neither the linear model nor the trees
// can.
const (
	hidden       = 32
	sparseSlots  = 1 << 16
	networkSlots = sparseSlots + feature.DenseCount*boost.Bins
	// dropout is the share of sparse features that a group is trained without.
	dropout = 0.4
)

type vector [hidden]float32

type network []vector

// inputsOf appends the slots that an edit adds. The first slot of the dense features serves as the bias.
func inputsOf(v *feature.Vector, slots []int32) []int32 {
	for _, s := range v.Sparse {
		if s.Group() != feature.PlaceGroup {
			slots = append(slots, int32(s%sparseSlots))
		}
	}
	slots = append(slots, sparseSlots)
	for index, value := range &v.Dense {
		if value != 0 && value != feature.Unknown && !feature.IsSum(index) {
			slots = append(slots, int32(sparseSlots+index*boost.Bins+int(value%boost.Bins)))
		}
	}
	return slots
}

func (n network) activate(slots []int32, sum *vector) (score float32) {
	*sum = vector{}
	for _, slot := range slots {
		v := &n[slot]
		for i := 0; i < hidden; i += 4 {
			sum[i], sum[i+1], sum[i+2], sum[i+3] = sum[i]+v[i], sum[i+1]+v[i+1], sum[i+2]+v[i+2], sum[i+3]+v[i+3]
		}
	}
	// Half of the units speak for the edit, and half against.
	for i := 0; i < hidden; i += 2 {
		score += max(sum[i], 0) - max(sum[i+1], 0)
	}
	return score*unitWeight + networkBias
}

const (
	unitWeight  = 0.5
	networkBias = -5
)

// fitNetwork runs AdaGrad with dropout, for as long as the validation loss falls.
func fitNetwork(ctx context.Context, groups, valid []Group, seed uint64) network {
	random := rand.New(rand.NewPCG(seed, 4))
	t := networkTraining{network: make(network, networkSlots), squares: make([]float32, networkSlots), random: random}
	// A sparse feature that training never saw must say nothing, so only the dense features break the symmetry.
	for slot := sparseSlots; slot < networkSlots; slot++ {
		for i := range t.network[slot] {
			t.network[slot][i] = 0.03 * float32(random.NormFloat64())
		}
	}
	const maxEpochs, tolerance = 6, 0.005
	best, bestLoss := t.network, math.Inf(1)
	for epoch := 0; epoch < maxEpochs && ctx.Err() == nil; epoch++ {
		for _, at := range random.Perm(len(groups)) {
			t.learn(&groups[at])
		}
		whole := t.network.withoutDropout()
		if loss := lossOf(valid, whole.scores(valid)); loss < bestLoss {
			best, bestLoss = whole, loss
		} else if loss > bestLoss+tolerance {
			break
		}
	}
	return best
}

// withoutDropout returns the network for edits that keep all their sparse features.
func (n network) withoutDropout() network {
	whole := slices.Clone(n)
	for slot := range whole[:sparseSlots] {
		for i := range whole[slot] {
			whole[slot][i] *= 1 - dropout
		}
	}
	return whole
}

func (n network) scores(groups []Group) (scores []float32) {
	var slots []int32
	var sum vector
	for _, g := range groups {
		for i := range g.Edits {
			slots = inputsOf(&g.Edits[i], slots[:0])
			scores = append(scores, n.activate(slots, &sum)+g.Offsets[i])
		}
	}
	return scores
}

type networkTraining struct {
	network network
	squares []float32
	random  *rand.Rand

	// Room for one group. The slots of row i end at ends[i+1].
	slots                 []int32
	ends                  []int
	sums                  []vector
	scores, probabilities []float32
}

func (t *networkTraining) learn(g *Group) {
	const rate, damping = 0.04, 0.3
	count := len(g.Edits)
	t.slots, t.ends, t.scores = t.slots[:0], append(t.ends[:0], 0), t.scores[:0]
	t.sums, t.probabilities = slices.Grow(t.sums[:0], count)[:count], slices.Grow(t.probabilities[:0], count)[:count]
	// All the rows of a group lose the same sparse features.
	draw := t.random.Uint32() | 1
	for i := range g.Edits {
		kept := len(t.slots)
		t.slots = inputsOf(&g.Edits[i], t.slots)
		for _, slot := range t.slots[kept:] {
			t.slots[kept] = slot
			if slot >= sparseSlots || float32(uint32(slot)*draw>>24) >= dropout*256 {
				kept++
			}
		}
		t.slots, t.ends = t.slots[:kept], append(t.ends, kept)
		t.scores = append(t.scores, t.network.activate(t.slots[t.ends[i]:], &t.sums[i])+g.Offsets[i])
	}
	softmaxGradient(t.scores, t.probabilities, g.Correct)
	for i, gradient := range t.scores {
		gradient *= importance(gradient, 0.03, t.random)
		if gradient == 0 {
			continue
		}
		var step vector
		var square float32
		for unit, sum := range t.sums[i] {
			if sum > 0 {
				step[unit] = gradient * g.Weight * float32(1-unit%2*2)
				square += step[unit] * step[unit] / hidden
			}
		}
		for _, slot := range t.slots[t.ends[i]:t.ends[i+1]] {
			t.squares[slot] += square
			v, scale := &t.network[slot], rate/float32(math.Sqrt(float64(t.squares[slot]+damping)))
			for i := 0; i < hidden; i += 4 {
				v[i], v[i+1], v[i+2], v[i+3] = v[i]-scale*step[i], v[i+1]-scale*step[i+1], v[i+2]-scale*step[i+2],
					v[i+3]-scale*step[i+3]
			}
		}
	}
}
