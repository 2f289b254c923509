// Package fuzz makes inputs for a coverage-guided search, in the manner of AFL.
//
// It is not libFuzzer because the search is for inputs that fire chosen guards, on a build that holds every variant,
// and because time moves between many targets by the second. It is meant for breadth: it solves no comparison, and
// relies on seeds and a dictionary.
package fuzz

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Input is some bytes, with the file that they began as, if any.
type Input struct {
	Data []byte
	From string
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
	waiting, kept []Input
	// covered has a bit for each order of magnitude in which an edge has been counted.
	covered []byte
	made    int
}

// NewCorpus starts with the tiny inputs, which no mutation of a seed is sure to reach, and then with the seeds.
func NewCorpus(seeds []Input, shape Shape, words *Dictionary, randomSeed uint64) *Corpus {
	c := &Corpus{shape: shape, mutator: mutator{rand.New(rand.NewPCG(randomSeed, 0)), words.Words}}
	for _, tiny := range []string{"", "\x00", "a", "\xff\xff"} {
		c.waiting = append(c.waiting, Input{Data: []byte(tiny)})
	}
	seeds = slices.SortedStableFunc(slices.Values(seeds), func(a, b Input) int { return len(a.Data) - len(b.Data) })
	c.waiting = append(c.waiting, seeds...)
	return c
}

// Size counts the inputs that were kept.
func (c *Corpus) Size() int { return len(c.kept) }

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
		next = c.choose()
		other := c.choose()
		if other.From != next.From && other.From != "" { // an input has one origin
			other = next
		}
		next.Data = c.mutator.mutate(next.Data, other.Data)
	}
	next.Data = next.Data[:min(len(next.Data), c.shape.Longest)]
	if c.shape.IsText && bytes.IndexByte(next.Data, 0) >= 0 {
		next.Data = bytes.ReplaceAll(next.Data, []byte{0}, nil)
	}
	return next
}

// choose favours the inputs that are new, and those that are short.
func (c *Corpus) choose() Input {
	a, b := pick(&c.mutator, c.kept), c.kept[len(c.kept)-c.mutator.small(len(c.kept))]
	if isShorter := len(a.Data) < len(b.Data); isShorter == (c.mutator.IntN(4) > 0) {
		return a
	}
	return b
}

// Novelty is what a run has covered that none before it had.
type Novelty uint8

// The novelties.
const (
	Nothing Novelty = iota
	NewCount
	NewEdge
)

// Weigh keeps an input if its run has covered something new. counts has one for each edge.
func (c *Corpus) Weigh(input Input, counts []byte) (novelty Novelty) {
	const word = 8
	if c.covered == nil {
		c.covered = make([]byte, len(counts))
	}
	for start := 0; start+word <= len(counts); start += word {
		if binary.NativeEndian.Uint64(counts[start:]) == 0 {
			continue
		}
		for i, count := range counts[start : start+word] {
			magnitude := byte(1) << bits.Len8(count) >> 1
			if count >= 1<<7 {
				magnitude = 1 << 7
			}
			switch covered := &c.covered[start+i]; {
			case magnitude&^*covered == 0:
			case *covered == 0:
				*covered, novelty = magnitude, NewEdge
			default:
				*covered, novelty = *covered|magnitude, max(novelty, NewCount)
			}
		}
	}
	if novelty != Nothing {
		c.Keep(input)
	}
	return novelty
}

// Keep adds an input, whatever it has covered.
func (c *Corpus) Keep(input Input) { c.kept = append(c.kept, input) }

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
