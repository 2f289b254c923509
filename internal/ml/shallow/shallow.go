// Package shallow learns which statement of a function to rank first, with one hidden layer over hashed features.
//
// A statement is scored from its own features and those of the statement before it. The loss is a sampled
// softmax over the function, and is minimised by AdaGrad with one accumulator a feature. Nothing else of the function
// is seen, so what matters about distant statements has to be in the features.
package shallow

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// Function has the hashed features of each statement, in source order.
type Function [][]uint16

// Example is a function with the place of the statement that should come first.
type Example struct {
	Function
	Target int
}

// These were chosen by training on real fixes and scoring others, without any sample.
const (
	width = 16
	// A feature has one row for the statement that is scored, and another for the one before.
	slots = 1 << 16
	// rivals is the most statements that a step compares the target with.
	rivals             = 32
	rate, firstWeights = 0.007, 0.005
)

type vector [width]float32

// Ranker is the network. Half of its hidden units speak for a statement and half against, so only the embeddings
// are learnt.
type Ranker struct{ rows []vector }

// New returns a ranker with small random weights.
func New(seed uint64) Ranker {
	r, random := Ranker{make([]vector, 2*slots)}, rand.New(rand.NewPCG(seed, 0))
	for i := range r.rows {
		for unit := range width {
			r.rows[i][unit] = firstWeights * (2*random.Float32() - 1)
		}
	}
	return r
}

// appendRows adds the rows that a statement reads.
func (f Function) appendRows(rows []int32, statement int) []int32 {
	for _, feature := range f[statement] {
		rows = append(rows, int32(feature))
	}
	if statement > 0 {
		for _, feature := range f[statement-1] {
			rows = append(rows, slots+int32(feature))
		}
	}
	return rows
}

// forward returns the score of the sum of some rows, and its gradient with respect to each of them.
func (r Ranker) forward(rows []int32) (score float64, slope vector) {
	var sum vector
	for _, row := range rows {
		for unit, weight := range &r.rows[row] {
			sum[unit] += weight
		}
	}
	for unit, input := range sum {
		if input > 0 {
			slope[unit] = float32(1 - unit%2*2)
			score += float64(slope[unit] * input)
		}
	}
	return score, slope
}

// softmax turns scores into probabilities, in place.
func softmax(scores []float64) []float64 {
	if len(scores) == 0 {
		return nil
	}
	most, total := slices.Max(scores), 0.0
	for i, score := range scores {
		scores[i] = math.Exp(score - most)
		total += scores[i]
	}
	for i := range scores {
		scores[i] /= total
	}
	return scores
}

// Probabilities gives each statement its chance of being the one.
func (r Ranker) Probabilities(f Function) []float64 {
	var rows []int32
	scores := make([]float64, len(f))
	for statement := range f {
		rows = f.appendRows(rows[:0], statement)
		scores[statement], _ = r.forward(rows)
	}
	return softmax(scores)
}

// Epochs is the number of passes over so many examples: 2, and up to 5 for a small set.
func Epochs(examples int) int {
	return int(math.Round(min(max(2*math.Pow(8000/float64(examples), 0.3), 2), 5)))
}

// Fit returns a copy of the ranker that has also learnt from so many examples, which need not be in memory. The same
// seed gives the same ranker.
func (r Ranker) Fit(ctx context.Context, count int, example func(i int) (Example, error), seed uint64) (Ranker, error) {
	t := training{
		Ranker: Ranker{slices.Clone(r.rows)}, squares: make([]float32, len(r.rows)),
		random: rand.New(rand.NewPCG(seed, 1)),
	}
	for range Epochs(count) {
		for _, i := range t.random.Perm(count) {
			e, err := example(i)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return r, err
			}
			t.step(e)
		}
	}
	return t.Ranker, nil
}

type training struct {
	Ranker
	squares []float32
	random  *rand.Rand
	// read has the rows of each statement of a step, the target's first.
	read [1 + rivals][]int32
}

func (t *training) step(e Example) {
	statements := t.random.Perm(len(e.Function))
	at := slices.Index(statements, e.Target)
	statements[0], statements[at] = statements[at], statements[0]
	statements = statements[:min(len(statements), len(t.read))]
	scores, slopes := make([]float64, len(statements)), make([]vector, len(statements))
	for i, statement := range statements {
		t.read[i] = e.appendRows(t.read[i][:0], statement)
		scores[i], slopes[i] = t.forward(t.read[i])
	}
	misses := softmax(scores)
	misses[0]--
	for i := range misses {
		miss := float32(misses[i])
		for _, row := range t.read[i] {
			t.squares[row] += miss * miss
			size := rate * miss / float32(math.Sqrt(float64(1+t.squares[row])))
			weights := &t.rows[row]
			for unit, slope := range &slopes[i] {
				weights[unit] -= size * slope
			}
		}
	}
}
