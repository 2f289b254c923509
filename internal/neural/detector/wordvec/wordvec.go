// Package wordvec learns a vector for each common token, by word2vec's continuous bag of words.
package wordvec

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

// Width is the length of a vector.
const Width = 100

const (
	maxWords = 1 << 15
	// These are gensim's defaults.
	window, negatives   = 5, 5
	firstRate, lastRate = 0.025, 0.0001
	commonShare         = 1e-3
	// Training reads so many tokens, in at least one pass and at most maxPasses.
	budget, maxPasses = 20_000_000, 100
	// Step is what one unit of a stored value stands for.
	Step = 1.0 / 24
)

// Vectors are as a model file holds them. They are centred and scaled so that a token of the training
// text has values of mean 0 and mean square 1.
type Vectors struct {
	// Words are the tokens' hashes.
	Words []uint32
	// Values has Width signed bytes for each word.
	Values []byte
}

// Valid reports whether the words and the values fit each other.
func (v Vectors) Valid() bool { return len(v.Values) == Width*len(v.Words) }

// Rows numbers the words from 1.
func (v Vectors) Rows() map[uint32]int32 {
	rows := make(map[uint32]int32, len(v.Words))
	for i, word := range v.Words {
		rows[word] = int32(i + 1)
	}
	return rows
}

// Table returns a row of zeros, for every other token, and then each word's vector.
func (v Vectors) Table() []float32 {
	table := make([]float32, Width+len(v.Values))
	for i, value := range v.Values {
		table[Width+i] = float32(int8(value)) * Step
	}
	return table
}

// Train learns vectors for the tokens that at least two of the functions have. The same functions and seed
// give the same vectors.
func Train(ctx context.Context, functions []*statement.Graph, seed uint64) (Vectors, error) {
	v := Vectors{Words: commonWords(functions)}
	rows, counts, total := v.Rows(), make([]float64, len(v.Words)), 0
	texts := make([][]int32, len(functions))
	for i, f := range functions {
		for _, word := range f.Words {
			if row := rows[word]; row > 0 {
				texts[i], total = append(texts[i], row-1), total+1
				counts[row-1]++
			}
		}
	}
	if total == 0 {
		return Vectors{}, nil
	}
	l := newLearner(counts, float64(total), seed)
	passes := min(max(budget/total, 1), maxPasses)
	for pass := range passes {
		for done, i := range l.random.Perm(len(texts)) {
			if ctx.Err() != nil {
				return v, ctx.Err()
			}
			share := (float32(pass) + float32(done)/float32(len(texts))) / float32(passes)
			l.read(texts[i], firstRate+(lastRate-firstRate)*share)
		}
	}
	v.Values = standardised(l.in, counts, float64(total))
	return v, nil
}

func commonWords(functions []*statement.Graph) []uint32 {
	holders := map[uint32]int{}
	for _, f := range functions {
		for _, word := range f.Bag {
			holders[word]++
		}
	}
	maps.DeleteFunc(holders, func(_ uint32, count int) bool { return count < 2 })
	words := slices.SortedFunc(maps.Keys(holders), func(a, b uint32) int {
		return cmp.Or(holders[b]-holders[a], cmp.Compare(a, b))
	})
	return words[:min(len(words), maxWords)]
}

type learner struct {
	in, out []float32
	// keep is each word's chance of being read, which is less for the commonest.
	keep []float32
	// noise lists each word about as often as the 3/4 power of its count.
	noise  []int32
	random *rand.Rand
	kept   []int32
}

func newLearner(counts []float64, total float64, seed uint64) *learner {
	l := &learner{
		in: make([]float32, len(counts)*Width), out: make([]float32, len(counts)*Width),
		random: rand.New(rand.NewPCG(seed, 3)),
	}
	for i := range l.in {
		l.in[i] = (2*l.random.Float32() - 1) / Width
	}
	for word, count := range counts {
		ratio := commonShare * total / max(count, 1)
		l.keep = append(l.keep, float32(math.Sqrt(ratio)+ratio))
		for range int(math.Pow(count, 0.75)) {
			l.noise = append(l.noise, int32(word))
		}
	}
	return l
}

// read learns to tell each word of a text from noise by the mean of the words around it.
func (l *learner) read(text []int32, rate float32) {
	var blas gonum.Implementation
	row := func(table []float32, word int32) []float32 { return table[word*Width:][:Width] }
	l.kept = l.kept[:0]
	for _, word := range text {
		if l.random.Float32() < l.keep[word] {
			l.kept = append(l.kept, word)
		}
	}
	if len(l.kept) < 2 {
		return
	}
	sum, correction := make([]float32, Width), make([]float32, Width)
	for at, word := range l.kept {
		reach := 1 + l.random.IntN(window)
		first, end := max(at-reach, 0), min(at+reach+1, len(l.kept))
		clear(sum)
		clear(correction)
		for i := first; i < end; i++ {
			if i != at {
				blas.Saxpy(Width, 1/float32(end-first-1), row(l.in, l.kept[i]), 1, sum, 1)
			}
		}
		for draw := range 1 + negatives {
			target, truth := word, float32(1)
			if draw > 0 {
				target, truth = l.noise[l.random.IntN(len(l.noise))], 0
				if target == word {
					continue
				}
			}
			out := row(l.out, target)
			step := rate * (truth - float32(1/(1+math.Exp(-float64(blas.Sdot(Width, sum, 1, out, 1))))))
			blas.Saxpy(Width, step, out, 1, correction, 1)
			blas.Saxpy(Width, step, sum, 1, out, 1)
		}
		for i := first; i < end; i++ {
			if i != at {
				blas.Saxpy(Width, 1, correction, 1, row(l.in, l.kept[i]), 1)
			}
		}
	}
}

// standardised makes the size of the vectors independent of how much text there was.
func standardised(vectors []float32, counts []float64, total float64) []byte {
	var mean [Width]float64
	for i, value := range vectors {
		mean[i%Width] += float64(value) * counts[i/Width] / total
	}
	square := 1e-12
	for i, value := range vectors {
		apart := float64(value) - mean[i%Width]
		square += apart * apart * counts[i/Width] / total / Width
	}
	values := make([]byte, len(vectors))
	for i, value := range vectors {
		values[i] = byte(int8(min(max(math.Round((float64(value)-mean[i%Width])/math.Sqrt(square)/Step), -127), 127)))
	}
	return values
}
