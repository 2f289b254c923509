package neural

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"pgregory.net/rapid"
)

func device(t *testing.T) *Device {
	t.Helper()
	d, err := Nearest()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// labelling teaches each example's class from its number.
func labelling(classes []int) TrainingSet {
	return TrainingSet{Sizes: make([]Size, len(classes)), Loss: func(examples []int, shape BatchShape) Program {
		feed := &Feed{}
		numbers, gold := feed.Indices(shape.Count), feed.Floats(shape.Count, 2)
		for i, example := range examples {
			numbers.Data[i], gold.Row(i)[classes[example]] = int32(example%4), 1
		}
		return Program{"loss", feed, func(g *Graph) []*Node {
			scores := g.Dense("scores", g.Drop(0.2, g.Embed("numbers", numbers, 4, 8)), 2, Linear)
			return []*Node{NegLogLikelihoodAt(graph.Softmax(scores), g.In(gold))}
		}}
	}}
}

func schedule(t *testing.T) Schedule {
	return Schedule{
		Epochs: 3, Batch: 2, Rate: 0.01, Seed: 1, Checkpoint: filepath.Join(t.TempDir(), "run"), Log: func(string) {},
	}
}

var alternating = slices.Repeat([]int{0, 1}, 6)

// patience is a context that is cancelled once it has been asked so many times.
type patience struct {
	context.Context
	left int
}

func (p *patience) Err() error {
	p.left--
	if p.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestWithoutValidationTheLastWeightsAreKept(t *testing.T) {
	set, s := labelling(alternating), schedule(t)
	s.Epochs, s.MaxUpdates = 100, 9
	plain, r, err := Train(t.Context(), device(t), set, TrainingSet{}, s)
	if err != nil || r.Epochs != 1.5 {
		t.Fatalf("9 updates gave %+v, %v", r, err)
	}
	s.Decay = 10
	decayed, _, err := Train(t.Context(), device(t), set, TrainingSet{}, s)
	size := func(weights []Weight) (total float64) {
		for value := range slices.Chunk(weights[0].Values, 4) {
			total += math.Abs(float64(math.Float32frombits(binary.LittleEndian.Uint32(value))))
		}
		return total
	}
	if err != nil || size(decayed) > 0.8*size(plain) {
		t.Errorf("decay took the weights from %g to %g: %v", size(plain), size(decayed), err)
	}
}

func TestResumingChangesNothing(t *testing.T) {
	set, s := labelling(alternating), schedule(t)
	whole, _, err := Train(t.Context(), device(t), set, set, s)
	if err != nil {
		t.Fatal(err)
	}
	// The first stop falls in an epoch, and the second in its validation.
	for _, batches := range []int{3, 5} {
		if _, _, err := Train(&patience{t.Context(), batches}, device(t), set, set, s); !errors.Is(err,
			context.Canceled) {
			t.Fatalf("an interrupted run gave %v", err)
		}
	}
	var log []string
	s.Log = func(line string) { log = append(log, line) }
	resumed, _, err := Train(t.Context(), device(t), set, set, s)
	if err != nil || !strings.Contains(log[0], "after batch 6 of epoch 1") || !reflect.DeepEqual(resumed, whole) {
		t.Errorf("resuming began elsewhere, or gave other weights, or failed: %v, %q", err, log)
	}

	s.Seed++
	if _, _, err := Train(t.Context(), device(t), set, set, s); err == nil ||
		!strings.Contains(err.Error(), "other data or settings") {
		t.Errorf("another run's checkpoint gave %v", err)
	}
	if err := os.Truncate(s.Checkpoint, 100); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Train(t.Context(), device(t), set, set, s); err == nil ||
		!strings.Contains(err.Error(), "damaged") {
		t.Errorf("a truncated checkpoint gave %v", err)
	}
	s.Checkpoint = ""
	if other, _, err := Train(t.Context(), device(t), set, set, s); err != nil ||
		reflect.DeepEqual(other, whole) {
		t.Errorf("another seed gave the same weights, or failed: %v", err)
	}
}

func TestStopsEarlyWithTheBestWeights(t *testing.T) {
	set, s := labelling(alternating), schedule(t)
	s.Epochs = 1000
	if _, r, err := Train(t.Context(), device(t), set, set, s); err != nil ||
		!strings.Contains(r.Stopped, "solved") {
		t.Errorf("an easy task gave %+v, %v", r, err)
	}
	// Every epoch makes the loss on the opposite labels worse, so the first is the best.
	opposite := labelling(slices.Repeat([]int{1, 0}, 6))
	best, r, err := Train(t.Context(), device(t), set, opposite, s)
	if err != nil || !strings.Contains(r.Stopped, "stopped falling") {
		t.Fatalf("a hopeless task gave %+v, %v", r, err)
	}
	s.Epochs = 1
	if first, _, err := Train(t.Context(), device(t), set, opposite, s); err != nil ||
		!reflect.DeepEqual(best, first) {
		t.Errorf("the weights are not those of the first epoch: %v", err)
	}
}

func TestStoredWeightsMustFit(t *testing.T) {
	m, err := LoadMachine(device(t), []Weight{{"numbers", []int{4, 4}, make([]byte, 64)}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := m.Run(labelling(alternating).Loss([]int{0}, BatchShape{Count: 1})); !errors.Is(err, ErrWeights) {
		t.Errorf("a weight of another shape gave %v", err)
	}
	if _, err := LoadMachine(device(t), []Weight{{"numbers", []int{4, 8}, make([]byte, 64)}}); !errors.Is(err,
		ErrWeights) {
		t.Errorf("too few values gave %v", err)
	}
}

func TestBatchesCountEachExampleOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c TrainingSet
		for _, length := range rapid.SliceOfN(rapid.IntRange(1, 100), 1, 80).Draw(t, "lengths") {
			if Bucket(length) < length || CoarseBucket(length) < length {
				t.Fatalf("%d is rounded down", length)
			}
			c.Sizes = append(c.Sizes, Size{
				Length: CoarseBucket(length), Places: CoarseBucket(length) / 16, Load: []int{length, length % 7 * 20},
				Cost: float64(length%13) / 10,
			})
		}
		const places = 5
		uses := make([]int, len(c.Sizes))
		for _, b := range shuffledBatches(c.Sizes, places, rand.New(rand.NewPCG(1, 1))) {
			free, cost := slices.Clone(b.Shape.Load), 0.0
			for _, example := range b.Examples {
				size := c.Sizes[example]
				free[0], free[1] = free[0]-size.Load[0], free[1]-size.Load[1]
				uses[example]++
				cost += size.Cost
				if size.Length != b.Shape.Length || (b.Shape.Count-1)*max(size.Places, 1) >= places {
					t.Fatalf("the batch %v is too large or mixed", b)
				}
			}
			if cost > 1 && len(b.Examples) > 1 {
				t.Fatalf("the batch %v costs %g", b, cost)
			}
			if len(b.Examples) > b.Shape.Count || slices.Min(free) < 0 {
				t.Fatalf("the batch %v does not fit its shape", b)
			}
		}
		if slices.Min(uses) != 1 || slices.Max(uses) != 1 {
			t.Fatalf("uses: %v", uses)
		}
	})
}

func TestPaddingAndNeighboursDoNotReachASequence(t *testing.T) {
	m := NewMachine(device(t), 1)
	firstState := func(length int, sequences ...[]int32) []float32 {
		feed := &Feed{}
		s := feed.Sequences(len(sequences), length)
		for i, words := range sequences {
			s.Set(i, words)
		}
		results, err := m.Run(Program{"read", feed, func(g *Graph) []*Node {
			return []*Node{Join(g.BiLSTM("reader", g.Embed("words", s.Words, 5, 8), s, 8))}
		}})
		if err != nil {
			t.Fatal(err)
		}
		return results[0].Row(0)
	}
	alone := firstState(3, []int32{1, 2, 3})
	if padded := firstState(6, []int32{1, 2, 3}, []int32{4, 4, 4, 4, 4}); !slices.EqualFunc(alone, padded, near) {
		t.Errorf("alone %v, in a batch %v", alone, padded)
	}
	if slices.EqualFunc(alone, firstState(3, []int32{1, 2, 4}), near) {
		t.Error("the last word does not reach the first place")
	}
}

// gardenPath starts best with a, and ends best with b.
type gardenPath struct{}

func (gardenPath) Weigh(states []string) ([][]float32, error) {
	return WeighEach(states, func(s string) ([]float32, error) {
		return map[string][]float32{"": {0.6, 0.4, 0}, "a": {0.4, 0.3, 0.3}, "b": {0, 1, 0}}[s], nil
	})
}

func (gardenPath) Take(s string, choice int) (string, bool) {
	return s + "abc"[choice:choice+1], s != ""
}

func TestABeamFindsWhatGreedMisses(t *testing.T) {
	for width, want := range map[int][]string{1: {"aa"}, 2: {"bb", "aa"}, 9: {"bb", "aa", "ab", "ac"}} {
		paths, err := Search(gardenPath{}, "", width)
		if err != nil || !slices.EqualFunc(paths, want, func(p Path[string], s string) bool { return p.State == s }) {
			t.Errorf("width %d: %v, %v; want %v", width, paths, err, want)
		}
	}
}

// Several workers may be the first to use a weight. Run this with -race.
func TestLoadedMachineRunsConcurrently(t *testing.T) {
	set := labelling(alternating)
	weights, _, err := Train(t.Context(), device(t), set, set, schedule(t))
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		machine, err := LoadMachine(device(t), weights)
		if err != nil {
			t.Fatal(err)
		}
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() {
				if _, err := machine.Run(set.Loss([]int{0, 1}, BatchShape{Count: 2})); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
	}
}

func TestCostBoundsTheArraysOfABatch(t *testing.T) {
	sizes := slices.Repeat([]Size{{Cost: 0.25, Load: []int{1000}}}, 100)
	if shape := Batches(sizes, 64)[0].Shape; shape.Count != 4 || shape.Load[0] != 4000 {
		t.Errorf("the shape %v is not that of four examples", shape)
	}
}
