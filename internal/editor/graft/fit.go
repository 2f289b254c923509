package graft

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/flawgraft/flawgraft/internal/boost"
	"github.com/flawgraft/flawgraft/internal/parallel"
)

func softmax(scores, probabilities []float32) {
	top := slices.Max(scores)
	var all float32
	for i, score := range scores {
		probabilities[i] = float32(math.Exp(float64(max(score-top, -30))))
		all += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= all
	}
}

// softmaxGradient replaces scores by the derivative, by each, of the loss for not choosing a correct row.
// It also returns each row's probability in probabilities.
func softmaxGradient(scores, probabilities []float32, correct []int32) {
	softmax(scores, probabilities)
	copy(scores, probabilities)
	var right float32
	for _, i := range correct {
		right += probabilities[i]
	}
	for _, i := range correct {
		scores[i] -= probabilities[i] / right
	}
}

// folds is the number of linear models that each leave out a share of the lessons. The trees learn from
// sums that were made without the lesson at hand, so that they trust them only as far as is due.
const folds = 4

// linear holds one weight for each slot of cues.
type linear []float32

func (w linear) sums(cues []cue) (sums [cueGroups]float32) {
	for _, c := range cues {
		sums[c.group()] += w[c.slot()]
	}
	return sums
}

// fitLinear runs AdaGrad over the lessons that are not in the given fold.
func fitLinear(ctx context.Context, lessons []lesson, fold int, seed uint64) linear {
	const epochs, rate, damping = 2, 0.08, 1
	weights, squares := make(linear, 1<<cueBits), make([]float32, 1<<cueBits)
	pending := make([]float32, 1<<cueBits)
	random := rand.New(rand.NewPCG(seed, 1))
	var scores, probabilities []float32
	var touched []int
	for range epochs {
		for _, at := range random.Perm(len(lessons)) {
			l := &lessons[at]
			if l.fold == fold || ctx.Err() != nil {
				continue
			}
			scores, probabilities, touched = scores[:0], slices.Grow(probabilities[:0], len(l.rows))[:len(l.rows)], touched[:0]
			for i := range l.rows {
				sums := weights.sums(l.cuesOf(i))
				scores = append(scores, sums[0]+sums[1]+sums[2]+sums[3])
			}
			softmaxGradient(scores, probabilities, l.correct)
			for i, gradient := range scores {
				if max(gradient, -gradient) < 1e-4 {
					continue
				}
				for _, c := range l.cuesOf(i) {
					if pending[c.slot()] == 0 {
						touched = append(touched, c.slot())
					}
					pending[c.slot()] += gradient * l.weight
				}
			}
			for _, slot := range touched {
				gradient := pending[slot]
				pending[slot], squares[slot] = 0, squares[slot]+gradient*gradient
				weights[slot] -= rate * gradient / float32(math.Sqrt(float64(squares[slot]+damping)))
			}
		}
	}
	return weights
}

// quantised stores weights as bytes, and rounds w to what they then are.
func (w linear) quantised() []byte {
	stored := make([]byte, len(w))
	for i, weight := range w {
		steps := int8(max(min(math.Round(float64(weight)/weightStep), 127), -127))
		stored[i], w[i] = byte(steps), float32(steps)*weightStep
	}
	return stored
}

// ranking is lessons as the trees see them: one table, and each row's score so far.
type ranking struct {
	table  boost.Table
	scores []float32
	lists  []list
}

// list is the rows [first, end) of one lesson.
type list struct {
	*lesson
	first, end int
	correct    []int32
}

// newRanking lays lessons out for the trees. A wrong row to which the linear stage gives a probability
// below floor is kept only by chance, and then scored up to stand for those that were dropped.
func newRanking(lessons []lesson, floor float32, weightsFor func(*lesson) linear) *ranking {
	r := &ranking{table: boost.Table{Width: columns}}
	random := rand.New(rand.NewPCG(1, 3))
	for at := range lessons {
		l := &lessons[at]
		totals, probabilities := make([]float32, len(l.rows)), make([]float32, len(l.rows))
		for i := range l.rows {
			totals[i] = l.rows[i].setSums(weightsFor(l).sums(l.cuesOf(i)))
		}
		softmax(totals, probabilities)
		kept := list{lesson: l, first: len(r.scores)}
		for i, total := range totals {
			if slices.Contains(l.correct, int32(i)) {
				kept.correct = append(kept.correct, int32(len(r.scores)-kept.first))
			} else if probabilities[i] < floor {
				chance := probabilities[i] / floor
				if random.Float32() >= chance {
					continue
				}
				total -= float32(math.Log(float64(chance)))
			}
			r.table.Cells, r.scores = append(r.table.Cells, l.rows[i][:]...), append(r.scores, total)
		}
		kept.end = len(r.scores)
		r.lists = append(r.lists, kept)
	}
	return r
}

// eachList runs work on every list, on all cores.
func (r *ranking) eachList(work func(list)) {
	for range parallel.Map(slices.Chunk(r.lists, 512), 0, func(lists []list) bool {
		for _, l := range lists {
			work(l)
		}
		return true
	}) {
		continue
	}
}

func (r *ranking) add(tree *boost.Tree) {
	r.eachList(func(l list) {
		for i := l.first; i < l.end; i++ {
			r.scores[i] += tree.Predict(r.table.Row(i))
		}
	})
}

func (r *ranking) gradients(into []boost.Gradient) {
	r.eachList(func(l list) {
		first, probabilities := slices.Clone(r.scores[l.first:l.end]), make([]float32, l.end-l.first)
		softmaxGradient(first, probabilities, l.correct)
		for i, p := range probabilities {
			into[l.first+i] = boost.Gradient{First: first[i] * l.weight, Second: p * (1 - p) * l.weight}
		}
	})
}

// quality returns the mean loss of the lessons that have a correct row, and the share of all in which one comes first.
func (r *ranking) quality() (loss, first float64) {
	counted := 0
	for _, l := range r.lists {
		if len(l.correct) == 0 {
			continue
		}
		scores, probabilities := slices.Clone(r.scores[l.first:l.end]), make([]float32, l.end-l.first)
		if slices.Index(scores, slices.Max(scores)) == int(l.correct[0]) {
			first++
		}
		softmaxGradient(scores, probabilities, l.correct)
		loss, counted = loss-math.Log(float64(probabilities[l.correct[0]])), counted+1
	}
	return loss / float64(max(counted, 1)), first / float64(max(len(r.lists), 1))
}

// calibrate fits the logistic curve by Newton's method, to each function's best few edits: those are the ones that get used.
func (r *ranking) calibrate() calibration {
	const best, ridge = 3, 0.1
	type point struct {
		x       [3]float64
		outcome float64
	}
	var points []point
	for _, l := range r.lists {
		scores := r.scores[l.first:l.end]
		floor := slices.Sorted(slices.Values(scores))[max(len(scores)-best, 0)]
		for i, score := range scores {
			if score >= floor {
				outcome := float64(flag(l.exact && slices.Contains(l.correct, int32(i))))
				points = append(points, point{[3]float64{float64(score), math.Log(float64(l.tokens)), 1}, outcome})
			}
		}
	}
	prior := [3]float64{1, -1, 0}
	weights := [3]float64{0.1, 0, -2}
	for range 50 {
		gradient, hessian := mat.NewVecDense(3, nil), mat.NewDense(3, 3, nil)
		for i := range weights {
			gradient.SetVec(i, ridge*(weights[i]-prior[i]))
			hessian.Set(i, i, ridge)
		}
		for _, p := range points {
			x := mat.NewVecDense(3, p.x[:])
			predicted := 1 / (1 + math.Exp(-(weights[0]*p.x[0] + weights[1]*p.x[1] + weights[2])))
			gradient.AddScaledVec(gradient, predicted-p.outcome, x)
			hessian.RankOne(hessian, predicted*(1-predicted), x, x)
		}
		var step mat.VecDense
		if step.SolveVec(hessian, gradient) != nil {
			break
		}
		for i := range weights {
			weights[i] -= step.AtVec(i) / max(1, step.Norm(2))
		}
	}
	// The order of a function's edits must survive even a meaningless fit.
	return calibration{Score: max(weights[0], 0.01), Size: weights[1], Bias: weights[2]}
}
