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
	// Places is how many places of a batch the example takes, at least 1, so that a batch fits in memory.
	Places int
	// Load counts its rows in each of the arrays into which a batch packs its examples end to end.
	Load []int
}

// Room is the shape of a batch: what its arrays must be made for, whatever it holds.
type Room struct {
	Length, Steps int
	// Count is the most examples, and Load the rows of each packed array.
	Count int
	Load  []int
}

// Course is a set of examples.
type Course struct {
	Sizes []Size
	// Loss gives the losses of some examples. Each has room.Count values, of which those past the examples
	// are ignored but must be finite. Training lowers their sum; the first, the negated log-likelihood, is
	// what is measured. Loss is called from several goroutines.
	Loss func(examples []int, room Room) Program
}

// Batch is some examples that fit a room.
type Batch struct {
	Examples []int
	Room     Room
}

// Batches deals examples out in order, to batches with so many places. Their rooms are few, since a graph is built for
// each.
func Batches(sizes []Size, places int) []Batch { return deal(sizes, places, func([]int) {}) }

func oneForEachRoom(sizes []Size, places int) []Batch {
	return slices.CompactFunc(Batches(sizes, places), func(a, b Batch) bool {
		return a.Room.Length == b.Room.Length && a.Room.Steps == b.Room.Steps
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
		room := roomFor(sizes, bucket, places)
		for mix(bucket); len(bucket) > 0; {
			b := Batch{Room: room}
			b.Examples, bucket = room.fill(sizes, bucket)
			all = append(all, b)
		}
	}
	return all
}

// roomFor sizes each array for the load that five batches in six stay under, and for the largest example.
func roomFor(sizes []Size, bucket []int, places int) Room {
	first, taken, examples := sizes[bucket[0]], 0, float64(len(bucket))
	for _, example := range bucket {
		taken += max(sizes[example].Places, 1)
	}
	room := Room{Length: first.Length, Steps: first.Steps, Count: ceilDiv(len(bucket), ceilDiv(taken, places))}
	for array := range first.Load {
		var total, squares, largest float64
		for _, example := range bucket {
			load := float64(sizes[example].Load[array])
			total, squares, largest = total+load, squares+load*load, max(largest, load)
		}
		mean, count := total/examples, float64(room.Count)
		usual := count*mean + math.Sqrt(count*max(squares/examples-mean*mean, 0))
		room.Load = append(room.Load, roundUp(int(math.Ceil(max(largest, min(usual, total)))), 8))
	}
	return room
}

// fill takes the first examples of a queue that fit. Those that it passes over stay at the front.
func (r Room) fill(sizes []Size, queue []int) (taken, rest []int) {
	free := slices.Clone(r.Load)
	var passed []int
	for _, example := range queue {
		if len(taken) == r.Count || len(passed) > 4*r.Count {
			break
		}
		load := sizes[example].Load
		if !slices.EqualFunc(load, free, func(need, left int) bool { return need <= left }) {
			passed = append(passed, example)
			continue
		}
		for array := range free {
			free[array] -= load[array]
		}
		taken = append(taken, example)
	}
	rest = queue[len(taken):]
	copy(rest, passed)
	return taken, rest
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// objective gives every example the same share, however full its batch is.
func (c Course) objective(b Batch, share float32) objective {
	o := objective{Program: c.Loss(b.Examples, b.Room), examples: len(b.Examples)}
	o.shares = o.Feed.Floats(b.Room.Count)
	for i := range b.Examples {
		o.shares.Data[i] = share
	}
	return o
}
