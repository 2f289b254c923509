package graft

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/ml/boost"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// ranking is lessons as the trees see them: one table, and each row's score so far.
type ranking struct {
	table  boost.Table
	scores []float32
	lists  []list
}

// list is the rows [first, end) of one lesson.
type list struct {
	first, end int
	correct    []int32
	weight     float32
}

// newRanking lays lessons out for the trees. A wrong row to which the linear stage gives a probability
// below floor is kept only by chance, and then scored up to stand for those that were dropped.
func newRanking(lessons []lesson, floor float32, weights linear, foldOf func(*lesson) int) *ranking {
	r := &ranking{table: boost.Table{Width: columns}}
	random := rand.New(rand.NewPCG(1, 3))
	for at := range lessons {
		l := &lessons[at]
		totals, probabilities := make([]float32, len(l.edits)), make([]float32, len(l.edits))
		for i := range l.edits {
			totals[i] = l.edits[i].row.setSums(weights.sums(&l.edits[i], foldOf(l))) + linearBias + l.offsets[i]
		}
		softmax(totals, probabilities)
		kept := list{first: len(r.scores), weight: l.weight}
		for i, total := range totals {
			if slices.Contains(l.correct, int32(i)) {
				kept.correct = append(kept.correct, int32(len(r.scores)-kept.first))
			} else if drawn(probabilities[i], floor, random) == 0 {
				continue
			}
			total += float32(math.Log(float64(max(floor/probabilities[i], 1))))
			r.table.Cells, r.scores = append(r.table.Cells, l.edits[i].row[:]...), append(r.scores, total)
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
		for _, l := range lists {
			for i := l.first; tree != nil && i < l.end; i++ {
				r.scores[i] += tree.Predict(r.table.Row(i))
			}
			if gradients == nil {
				continue
			}
			first, probabilities = append(first[:0], r.scores[l.first:l.end]...),
				append(probabilities[:0], r.scores[l.first:l.end]...)
			softmaxGradient(first, probabilities, l.correct)
			for i, p := range probabilities {
				gradients[l.first+i] = boost.Gradient{
					First: first[i] * l.weight, Second: p * (1 - p + balance*p) * l.weight,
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
func grow(ctx context.Context, t Training, lessons, valid []lesson, weights linear) boost.Forest {
	train := newRanking(lessons, 0.08, weights, func(l *lesson) int { return l.fold })
	check := newRanking(valid, 0, weights, func(*lesson) int { return folds })
	shape := boost.Shape{Leaves: 48, Rate: 0.09, Ridge: 10, MinWeight: 3, FeatureShare: 0.35}
	random := rand.New(rand.NewPCG(t.Seed, 2))
	gradients := make([]boost.Gradient, len(train.scores))
	train.advance(nil, gradients)
	bestLoss := lossOf(valid, check.scores)
	t.Log(fmt.Sprintf("linear stage: validation loss %.4f", bestLoss))
	var forest boost.Forest
	best := 0
	for most := cmp.Or(t.Trees, DefaultTrees); len(forest) < min(most, best+patience) && ctx.Err() == nil; {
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
			t.Log(fmt.Sprintf("tree %d: validation loss %.4f", len(forest), loss))
		}
	}
	return forest[:best]
}
