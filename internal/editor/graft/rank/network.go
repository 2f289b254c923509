package rank

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// The network has one hidden layer of rectified units. Each sparse feature, and each value of each dense one, adds a
// vector to it. So it can learn what a word means for one type of edit in one kind of place, which neither the linear
// model nor the trees can. Half of the units speak for the edit, and half against.
const (
	hidden       = 64
	sparseSlots  = 1 << 16
	networkSlots = sparseSlots + feature.DenseCount*boost.Bins
	networkBias  = -5
	// outputScale, over the root of the number of units, is the weight of each in the score.
	outputScale = 2 * math.Sqrt2
)

func unitWeight(units int) float32 { return float32(outputScale / math.Sqrt(float64(units))) }

type vector [hidden]float32

func (v *vector) addScaled(scale float32, other *vector) {
	gonum.Implementation{}.Saxpy(hidden, scale, other[:], 1, v[:], 1)
}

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
		sum.addScaled(1, &n[slot])
	}
	for i := 0; i < hidden; i += 2 {
		score += max(sum[i], 0) - max(sum[i+1], 0)
	}
	return score*unitWeight(hidden) + networkBias
}

// dropout is the share of sparse features that a group is trained without. Words are soon overfitted.
const dropout = 0.5

// fitNetwork runs AdaGrad with dropout. It returns the mean of the weights after each of the later epochs.
func fitNetwork(ctx context.Context, groups, valid []Group, o Options) network {
	const epochs, averaged, initialSpread = 4, 2, 0.03
	random := rand.New(rand.NewPCG(o.Seed, 4))
	t := networkTraining{network: make(network, networkSlots), squares: make([]float32, networkSlots), random: random}
	// A sparse feature that training never saw must say nothing, so only the dense features break the symmetry.
	for slot := sparseSlots; slot < networkSlots; slot++ {
		for i := range t.network[slot] {
			t.network[slot][i] = initialSpread * float32(random.NormFloat64())
		}
	}
	mean := make(network, networkSlots)
	for epoch := range epochs {
		for _, at := range random.Perm(len(groups)) {
			if ctx.Err() != nil {
				return mean
			}
			t.learn(&groups[at])
		}
		for slot := 0; slot < networkSlots && epoch >= epochs-averaged; slot++ {
			share := float32(1) / averaged
			if slot < sparseSlots { // in use, an edit keeps all its features
				share *= 1 - dropout
			}
			mean[slot].addScaled(share, &t.network[slot])
		}
	}
	o.Log(fmt.Sprintf("network: validation loss %.4f", lossOf(valid, mean.scores(valid))))
	return mean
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

	// Room for one group. The slots of edit i end at ends[i+1].
	slots                 []int32
	ends                  []int
	sums                  []vector
	scores, probabilities []float32
}

func (t *networkTraining) learn(g *Group) {
	const floor = 0.03
	count := len(g.Edits)
	t.slots, t.ends, t.scores = t.slots[:0], append(t.ends[:0], 0), t.scores[:0]
	t.sums, t.probabilities = slices.Grow(t.sums[:0], count)[:count], slices.Grow(t.probabilities[:0], count)[:count]
	draw := t.random.Uint32() | 1
	for i := range g.Edits {
		t.addInputs(&g.Edits[i], draw)
		t.scores = append(t.scores, t.network.activate(t.slots[t.ends[i]:], &t.sums[i])+g.Offsets[i])
	}
	softmaxGradient(t.scores, t.probabilities, g.Correct)
	for i, gradient := range t.scores {
		gradient *= g.Weight * importance(gradient, floor, t.random)
		if gradient != 0 {
			t.descend(t.slots[t.ends[i]:t.ends[i+1]], &t.sums[i], gradient)
		}
	}
}

// addInputs appends the slots of an edit that dropout leaves. With one draw, all edits lose the same features.
func (t *networkTraining) addInputs(v *feature.Vector, draw uint32) {
	kept := len(t.slots)
	t.slots = inputsOf(v, t.slots)
	for _, slot := range t.slots[kept:] {
		t.slots[kept] = slot
		if slot >= sparseSlots || float32(uint32(slot)*draw)/math.MaxUint32 >= dropout {
			kept++
		}
	}
	t.slots, t.ends = t.slots[:kept], append(t.ends, kept)
}

// descend takes one step for the slots of an edit, whose hidden units had these sums.
func (t *networkTraining) descend(slots []int32, sums *vector, gradient float32) {
	const rate, damping = 0.04, 0.3
	var step vector
	var square float32
	for unit, sum := range sums {
		if sum > 0 {
			step[unit] = gradient * float32(1-unit%2*2)
			square += gradient * gradient / hidden
		}
	}
	for _, slot := range slots {
		t.squares[slot] += square
		t.network[slot].addScaled(-rate/float32(math.Sqrt(float64(t.squares[slot]+damping))), &step)
	}
}
