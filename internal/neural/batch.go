package neural

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Size says how much room an example takes.
type Size struct {
	// Length and Steps are padded. Only examples that agree in both share a batch.
	Length, Steps int
	// Places is how many places of a batch the example takes, at least 1.
	Places int
	// Cost is its share of the memory that one batch may take. However many places a batch has, the costs in it add
	// up to at most 1, unless it is a single example.
	Cost float64
	// Load counts its rows in each of the arrays into which a batch packs its examples end to end.
	Load []int
}

// BatchShape is what the arrays of a batch must be made for, whatever it holds.
type BatchShape struct {
	Length, Steps int
	// Count is the most examples, and Load the rows of each packed array.
	Count int
	Load  []int
}

// TrainingSet is a set of examples.
type TrainingSet struct {
	Sizes []Size
	// Loss gives the losses of some examples. Each has shape.Count values, of which those past the examples
	// are ignored but must be finite. Training lowers their sum; the first, the negated log-likelihood, is
	// what is measured. Loss is called from several goroutines.
	Loss func(examples []int, shape BatchShape) Program
}

// Batch is some examples that fit a shape.
type Batch struct {
	Examples []int
	Shape    BatchShape
}

// Batches deals examples out in order, to batches with so many places. Their shapes are few, since a graph is built for
// each.
func Batches(sizes []Size, places int) []Batch { return deal(sizes, places, func([]int) {}) }

func oneForEachShape(sizes []Size, places int) []Batch {
	return slices.CompactFunc(Batches(sizes, places), func(a, b Batch) bool {
		return a.Shape.Length == b.Shape.Length && a.Shape.Steps == b.Shape.Steps
	})
}

func shuffledBatches(sizes []Size, places int, random *rand.Rand) []Batch {
	all := deal(sizes, places, func(examples []int) { shuffle(examples, random) })
	shuffle(all, random)
	return all
}

func shuffle[T any](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func deal(sizes []Size, places int, mix func([]int)) []Batch {
	var keys [][2]int
	buckets := map[[2]int][]int{}
	for example, size := range sizes {
		key := [2]int{size.Length, size.Steps}
		if buckets[key] == nil {
			keys = append(keys, key)
		}
		buckets[key] = append(buckets[key], example)
	}
	var all []Batch
	for _, key := range keys {
		bucket := buckets[key]
		shape := shapeFor(sizes, bucket, places)
		for mix(bucket); len(bucket) > 0; {
			b := Batch{Shape: shape}
			b.Examples, bucket = shape.fill(sizes, bucket)
			all = append(all, b)
		}
	}
	return all
}

// shapeFor sizes each array for the load that five batches in six stay under, and for the largest example.
func shapeFor(sizes []Size, bucket []int, places int) BatchShape {
	first, taken, examples := sizes[bucket[0]], 0, float64(len(bucket))
	var cost float64
	for _, example := range bucket {
		taken, cost = taken+max(sizes[example].Places, 1), cost+sizes[example].Cost
	}
	shape := BatchShape{Length: first.Length, Steps: first.Steps, Count: ceilDiv(len(bucket), ceilDiv(taken, places))}
	if cost > 0 {
		shape.Count = max(min(shape.Count, int(examples/cost)), 1)
	}
	for array := range first.Load {
		var total, squares, largest float64
		for _, example := range bucket {
			load := float64(sizes[example].Load[array])
			total, squares, largest = total+load, squares+load*load, max(largest, load)
		}
		mean, count := total/examples, float64(shape.Count)
		usual := count*mean + math.Sqrt(count*max(squares/examples-mean*mean, 0))
		shape.Load = append(shape.Load, roundUp(int(math.Ceil(max(largest, min(usual, total)))), 8))
	}
	return shape
}

// fill takes the first examples of a queue that fit. Those that it passes over stay at the front.
func (r BatchShape) fill(sizes []Size, queue []int) (taken, rest []int) {
	free := slices.Clone(r.Load)
	var passed []int
	var cost float64
	for _, example := range queue {
		if len(taken) == r.Count || len(passed) > 4*r.Count {
			break
		}
		load := sizes[example].Load
		fits := slices.EqualFunc(load, free, func(need, left int) bool { return need <= left })
		if !fits || len(taken) > 0 && cost+sizes[example].Cost > 1 {
			passed = append(passed, example)
			continue
		}
		for array := range free {
			free[array] -= load[array]
		}
		taken, cost = append(taken, example), cost+sizes[example].Cost
	}
	rest = queue[len(taken):]
	copy(rest, passed)
	return taken, rest
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// objective gives every example the same share, however full its batch is.
func (c TrainingSet) objective(b Batch, share float32) objective {
	o := objective{Program: c.Loss(b.Examples, b.Shape), examples: len(b.Examples)}
	o.shares = o.Feed.Floats(b.Shape.Count)
	for i := range b.Examples {
		o.shares.Data[i] = share
	}
	return o
}
