// Package fuzz makes inputs for a coverage-guided search, in the manner of AFL.
//
// It is not libFuzzer because the search is for inputs that fire chosen guards, on a build that holds every variant,
// and because time moves between many targets by the second. It is meant for breadth: time goes to the edges that have
// had least of it, and a comparison is solved only if one of its operands is in the input as it stands.
package fuzz

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Input is some bytes, with the file that they began as, if any.
type Input struct {
	Data []byte
	From string
	// IsSeed is set while it is unchanged.
	IsSeed bool
}

// Trace is what a run has done.
type Trace struct {
	// Coverage has a count for each edge, and Blocks counts the basic blocks, which stands for the time.
	Coverage    []byte
	Blocks      int
	Comparisons []Comparison
}

// entry is an input that was kept.
type entry struct {
	Input
	cost  int
	hints []hint
}

// edge is what is known of one in the program's control flow.
type edge struct {
	// magnitudes has a bit for each order of magnitude in which it has been counted.
	magnitudes byte
	// spent is the cost of all the runs that took it.
	spent    int
	cheapest *entry
}

// Shape is what a target's inputs must be like.
type Shape struct {
	Longest int
	// IsText is set if they cannot hold a NUL byte.
	IsText bool
}

// Corpus has the inputs of one target that have each covered something new.
type Corpus struct {
	shape   Shape
	mutator mutator
	// waiting have yet to be run.
	waiting []Input
	kept    []*entry
	edges   []edge
	// covered lists the edges that some run has taken.
	covered []*edge
	// hintsTried counts by what a hint would put in the input, and for which comparison.
	hintsTried map[hintKey]int
	made       int
}

// NewCorpus starts with a few seeds, which show what any input does. The tiny inputs come next, as no mutation is sure
// to reach them, and then the other seeds.
func NewCorpus(seeds []Input, shape Shape, words *Dictionary, randomSeed uint64) *Corpus {
	c := &Corpus{shape: shape, mutator: mutator{rand.New(rand.NewPCG(randomSeed, 0)), words.Words}}
	c.hintsTried = map[hintKey]int{}
	seeds = slices.SortedStableFunc(slices.Values(seeds), func(a, b Input) int { return len(a.Data) - len(b.Data) })
	for _, seed := range seeds {
		seed.IsSeed = len(seed.Data) < shape.Longest
		c.waiting = append(c.waiting, seed)
	}
	const firstSeeds = 8
	for _, tiny := range []string{"\xff\xff", "a", "\x00", ""} {
		c.waiting = slices.Insert(c.waiting, min(firstSeeds, len(seeds)), Input{Data: []byte(tiny)})
	}
	return c
}

// Size counts the inputs that were kept.
func (c *Corpus) Size() int { return len(c.kept) }

// Reach counts the edges that they take.
func (c *Corpus) Reach() int { return len(c.covered) }

// Made counts the inputs that Next has returned.
func (c *Corpus) Made() int { return c.made }

// Next returns an input to run.
func (c *Corpus) Next() (next Input) {
	// Seeds take turns with mutants, as there may be more of them than there is time for.
	const seedsAtOnce = 24
	c.made++
	switch {
	case len(c.waiting) > 0 && (len(c.kept) < seedsAtOnce || c.mutator.IntN(2) == 0):
		next, c.waiting = c.waiting[0], c.waiting[1:]
	case len(c.kept) == 0:
		next.Data = c.mutator.mutate(nil, nil)
	default:
		next = c.mutant()
	}
	next.Data = next.Data[:min(len(next.Data), c.shape.Longest)]
	if c.shape.IsText && bytes.IndexByte(next.Data, 0) >= 0 {
		next.Data = bytes.ReplaceAll(next.Data, []byte{0}, nil)
	}
	return next
}

func (c *Corpus) mutant() Input {
	from, other := c.choose(), c.choose()
	if other.From != from.From && other.From != "" { // an input has one origin
		other = from
	}
	data, isHinted := c.followHint(from)
	if !isHinted || c.mutator.IntN(4) == 0 {
		data = c.mutator.mutate(data, other.Data)
	}
	return Input{Data: data, From: from.From}
}

// choose favours the cheapest input for an edge that has had little time, and else the inputs that are new.
func (c *Corpus) choose() *entry {
	const mostDraws = 32
	if len(c.covered) == 0 || c.mutator.IntN(8) == 0 {
		a, b := pick(&c.mutator, c.kept), c.kept[len(c.kept)-c.mutator.small(len(c.kept))]
		if a.cost < b.cost {
			return a
		}
		return b
	}
	rarest := pick(&c.mutator, c.covered)
	for range c.mutator.IntN(mostDraws) {
		if other := pick(&c.mutator, c.covered); other.spent < rarest.spent {
			rarest = other
		}
	}
	return rarest.cheapest
}

// Novelty is what a run has covered that none before it had.
type Novelty uint8

// The novelties.
const (
	Nothing Novelty = iota
	Cheaper
	NewCount
	NewEdge
)

// Weigh keeps an input if its run has covered something new, or an edge at far less cost.
func (c *Corpus) Weigh(input Input, t Trace) (novelty Novelty) {
	// What a run costs besides its blocks, and what a byte does, which thins out the mutations.
	const overhead, perByte = 2000, 16
	if c.edges == nil {
		c.edges = make([]edge, len(t.Coverage))
	}
	made := &entry{Input: input, cost: overhead + t.Blocks + perByte*len(input.Data)}
	for at, count := range nonZero(t.Coverage) {
		e, magnitude := &c.edges[at], byte(1)<<(bits.Len8(count)-1)
		switch {
		case e.cheapest == nil:
			novelty, e.cheapest, c.covered = NewEdge, made, append(c.covered, e)
		case made.cost < e.cheapest.cost*2/3:
			novelty, e.cheapest = max(novelty, Cheaper), made
		}
		if magnitude&^e.magnitudes != 0 {
			novelty = max(novelty, NewCount)
		}
		e.magnitudes, e.spent = e.magnitudes|magnitude, e.spent+made.cost
	}
	if novelty != Nothing {
		c.kept = append(c.kept, made)
	}
	return novelty
}

// nonZero skips a word at a time, as most counts are 0.
func nonZero(counts []byte) iter.Seq2[int, byte] {
	const word = 8
	return func(yield func(int, byte) bool) {
		for start := 0; start+word <= len(counts); start += word {
			if binary.NativeEndian.Uint64(counts[start:]) == 0 {
				continue
			}
			for i, count := range counts[start : start+word] {
				if count != 0 && !yield(start+i, count) {
					return
				}
			}
		}
	}
}

// Keep adds an input, whatever it has covered.
func (c *Corpus) Keep(input Input) { c.kept = append(c.kept, &entry{Input: input}) }

// Alike reports whether two runs took nearly the same edges.
func Alike(a, b []byte) bool {
	const tolerance = 10
	shared, apart := 0, 0
	for i := range a {
		if a[i] != 0 && b[i] != 0 {
			shared++
		} else if a[i] != 0 || b[i] != 0 {
			apart++
		}
	}
	return apart*tolerance <= shared
}

// Shorten takes parts out of an input by delta debugging, for as long as it still serves and within a number of tries.
func Shorten(data []byte, tries int, serves func([]byte) bool) []byte {
	for size := len(data) / 2; size > 0 && tries > 0; size /= 2 {
		for end := len(data); end >= size && tries > 0; end, tries = end-size, tries-1 {
			if shorter := slices.Concat(data[:end-size], data[end:]); serves(shorter) {
				data = shorter
			}
		}
	}
	return data
}
