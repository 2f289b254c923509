package neural

import (
	"math/rand/v2"
	"slices"
)

// Size is the padded size of an example. Only examples of one size share a batch.
type Size struct {
	Length, Steps int
	// Places is how many places of a batch the example takes, so that batches cost much the same.
	Places int
}

// Course is a set of examples.
type Course struct {
	Sizes []Size
	// Loss gives the losses of some examples, which are all of one size. Each loss has a value for each
	// example. Training lowers their sum; the first, the negated log-likelihood, is what is measured.
	Loss func(examples []int, size Size) Program
}

// batch is a list of examples. Those past count are repeats, which fill it up and count for nothing.
type batch struct {
	examples []int
	count    int
}

// batches deals the examples out in order, to batches with so many places.
func (c Course) batches(places int) []batch { return c.deal(places, func([]int) {}) }

// shuffledBatches deals them out by chance.
func (c Course) shuffledBatches(places int, random *rand.Rand) []batch {
	all := c.deal(places, func(examples []int) { shuffle(examples, random) })
	shuffle(all, random)
	return all
}

func shuffle[T any](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func (c Course) deal(places int, mix func([]int)) []batch {
	var sizes []Size
	buckets := map[Size][]int{}
	for example, size := range c.Sizes {
		if buckets[size] == nil {
			sizes = append(sizes, size)
		}
		buckets[size] = append(buckets[size], example)
	}
	var all []batch
	for _, size := range sizes {
		bucket := buckets[size]
		mix(bucket)
		// A bucket's batches are equally long, so that one graph serves them all.
		length := ceilDiv(len(bucket), ceilDiv(len(bucket), max(1, places/max(1, size.Places))))
		for examples := range slices.Chunk(bucket, length) {
			all = append(all, batch{slices.Concat(examples, bucket[:length-len(examples)]), len(examples)})
		}
	}
	return all
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// objective gives every example the same share, whatever the length of its batch.
func (c Course) objective(b batch, share float32) objective {
	o := objective{Program: c.Loss(b.examples, c.Sizes[b.examples[0]])}
	o.shares = o.Feed.Floats(len(b.examples))
	for i := range b.count {
		o.shares.Data[i] = share
	}
	return o
}
