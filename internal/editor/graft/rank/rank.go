// Package rank is graft's learning to rank: a listwise softmax loss over the edits of each function.
//
// It is a cascade. A linear screen over a few cheap features picks a shortlist. For those edits, a linear model of the
// sparse features is corrected by boosted trees, and averaged with a small network. Each edit is scored alone, so no
// stage sees what else was proposed.
package rank

import (
	"context"
	"fmt"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// Group is one fixed function with a sample of its edits, of which some undo the fix or a part of it.
type Group struct {
	Edits []feature.Vector
	// Offsets holds, for each edit, the log of the number of edits that it stands for. A correct one is always drawn,
	// but has the offset that it would have if it were wrong: else rare kinds of edit would seem better than they are.
	Offsets []float32
	// Correct lists the edits to prefer. They undo the whole fix if Exact, and else a part.
	Correct []int32
	Exact   bool
	Parts   []Part
	Weight  float32
	// Fold, below [Folds], keeps the functions of one fix together when the linear model is cross-fitted.
	Fold int
}

// Part says of a stock pattern's edit whether it undoes some of the fix.
type Part struct {
	Edit  int
	Right bool
}

// Parameters is what training learns.
type Parameters struct {
	// Screen and Linear have a weight for each slot, in steps of weightStep. Screen may be empty.
	Screen, Linear []byte
	Network        PackedNetwork
	Forest         boost.Forest
}

const weightStep = 1.0 / 64

// Valid reports whether stored parameters can be used.
func (p *Parameters) Valid() bool {
	return (len(p.Screen) == 0 || len(p.Screen) == screenSlots) && len(p.Linear) == 1<<feature.SparseBits &&
		p.Network.valid() && p.Forest.Valid(feature.DenseCount)
}

// Options steers training.
type Options struct {
	// Trees is the most trees to grow.
	Trees int
	Seed  uint64
	Log   func(line string)
}

// Fit trains every stage, and changes the groups as it does. The validation groups say when to stop.
func Fit(ctx context.Context, groups, valid []Group, o Options) (p Parameters) {
	o.Log(fmt.Sprintf("weighing words and shapes in %d functions", len(groups)))
	p.Screen = fitScreen(groups, o.Seed)
	thin(groups, p.Screen, o.Seed)
	if len(valid) == 0 {
		valid = groups
	}
	weights := fitLinear(ctx, groups, o.Seed)
	p.Linear = weights.quantised()
	p.Forest = grow(ctx, o, groups, valid, weights)
	o.Log("training the network")
	p.Network = fitNetwork(ctx, groups, valid, o).packed()
	return p
}

// Ranker gives edits their log odds. It is safe for concurrent use.
type Ranker struct {
	Parameters
	forest       *boost.Flat
	networkShare float32
}

// The network's share of a score. It has more where stock patterns lead, which the trees cannot tell apart.
const usualNetworkShare, stockNetworkShare = 0.4, 0.7

// New makes a ranker of valid parameters.
func New(p Parameters, hasStockPatterns bool) *Ranker {
	r := &Ranker{Parameters: p, forest: p.Forest.Flat(), networkShare: usualNetworkShare}
	if hasStockPatterns {
		r.networkShare = stockNetworkShare
	}
	return r
}

// ScreenScore is the screen's estimate of [Ranker.Score].
func (r *Ranker) ScreenScore(features *feature.Screen) float64 {
	return linearBias + float64(screenSteps(r.Screen, features))*weightStep
}

// Hopeless is the linear model's score below which the trees and the network are not asked.
const Hopeless = -8

// Score returns the log odds that an edit undoes the fix.
func (r *Ranker) Score(v *feature.Vector) float64 {
	var sums [feature.Groups]float32
	for _, s := range v.Sparse {
		sums[s.Group()] += r.weight(s.Slot(v.Type))
	}
	score := v.Dense.SetSums(sums) + linearBias
	if score < Hopeless {
		return float64(score)
	}
	var slots [usualInputs]int32
	return float64((1-r.networkShare)*(score+r.forest.Predict(v.Dense[:])) +
		r.networkShare*r.Network.score(inputsOf(v, slots[:0])))
}

// usualInputs is more than the network gets for nearly any edit.
const usualInputs = 320

// PartScore returns the log odds that a stock pattern's edit undoes a part of the fix.
func (r *Ranker) PartScore(v *feature.Vector) float64 { return float64(partOdds(v, r.weight)) }

func (r *Ranker) weight(slot int) float32 { return float32(int8(r.Linear[slot])) * weightStep }
