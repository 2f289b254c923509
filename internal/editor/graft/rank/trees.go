package rank

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/ml/boost"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// ranking is groups as the trees see them: one table, and each row's score so far.
type ranking struct {
	table  boost.Table
	scores []float32
	lists  []list
}

// list is the rows [first, end) of one group.
type list struct {
	first, end int
	Correct    []int32
	Weight     float32
}

// newRanking lays groups out for the trees. A wrong row to which the linear model gives a probability
// below floor is kept only by chance, and then scored up to stand for those that were dropped.
func newRanking(groups []Group, floor float32, weights linear, foldOf func(*Group) int) *ranking {
	r := &ranking{table: boost.Table{Width: feature.DenseCount}}
	random := rand.New(rand.NewPCG(1, 3))
	for at := range groups {
		g := &groups[at]
		totals, probabilities := make([]float32, len(g.Edits)), make([]float32, len(g.Edits))
		for i := range g.Edits {
			totals[i] = g.Edits[i].Dense.SetSums(weights.sums(&g.Edits[i], foldOf(g))) + linearBias + g.Offsets[i]
		}
		softmax(totals, probabilities)
		kept := list{first: len(r.scores), Weight: g.Weight}
		for i, total := range totals {
			if slices.Contains(g.Correct, int32(i)) {
				kept.Correct = append(kept.Correct, int32(len(r.scores)-kept.first))
			} else if importance(probabilities[i], floor, random) == 0 {
				continue
			}
			total += float32(math.Log(float64(max(floor/probabilities[i], 1))))
			r.table.Cells, r.scores = append(r.table.Cells, g.Edits[i].Dense[:]...), append(r.scores, total)
		}
		kept.end = len(r.scores)
		r.lists = append(r.lists, kept)
	}
	return r
}

// advance adds a tree, if given, to the scores, and then fills in the gradients, if given. It runs on all cores.
func (r *ranking) advance(tree *boost.Tree, gradients []boost.Gradient) {
	for range parallel.Map(slices.Chunk(r.lists, 512), 0, func(lists []list) bool {
		var first, probabilities []float32
		for _, g := range lists {
			for i := g.first; tree != nil && i < g.end; i++ {
				r.scores[i] += tree.Predict(r.table.Row(i))
			}
			if gradients == nil {
				continue
			}
			first, probabilities = append(first[:0], r.scores[g.first:g.end]...),
				append(probabilities[:0], r.scores[g.first:g.end]...)
			softmaxGradient(first, probabilities, g.Correct)
			for i, p := range probabilities {
				gradients[g.first+i] = boost.Gradient{
					First: first[i] * g.Weight, Second: p * (1 - p + balance*p) * g.Weight,
				}
			}
		}
		return true
	}) {
		continue
	}
}

// The validation loss is looked at after every so many trees, and patience of them may pass without a better one.
const (
	treesPerCheck = 10
	patience      = 100
)

// grow returns the forest with the least validation loss.
func grow(ctx context.Context, o Options, groups, valid []Group, weights linear) boost.Forest {
	const floor = 0.08
	train := newRanking(groups, floor, weights, func(g *Group) int { return g.Fold })
	check := newRanking(valid, 0, weights, func(*Group) int { return Folds })
	shape := boost.Shape{Leaves: 48, Rate: 0.09, Ridge: 10, MinWeight: 3, FeatureShare: 0.35}
	random := rand.New(rand.NewPCG(o.Seed, 2))
	gradients := make([]boost.Gradient, len(train.scores))
	train.advance(nil, gradients)
	bestLoss := lossOf(valid, check.scores)
	o.Log(fmt.Sprintf("linear stage: validation loss %.4f", bestLoss))
	var forest boost.Forest
	best := 0
	for most := o.Trees; len(forest) < min(most, best+patience) && ctx.Err() == nil; {
		tree := boost.Grow(&train.table, gradients, shape, random)
		forest = append(forest, tree)
		train.advance(&tree, gradients)
		check.advance(&tree, nil)
		if len(forest)%treesPerCheck != 0 && len(forest) < most {
			continue
		}
		loss := lossOf(valid, check.scores)
		if loss < bestLoss {
			best, bestLoss = len(forest), loss
		}
		if len(forest)%50 == 0 {
			o.Log(fmt.Sprintf("tree %d: validation loss %.4f", len(forest), loss))
		}
	}
	return forest[:best]
}
