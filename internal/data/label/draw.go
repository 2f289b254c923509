package label

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Draw is a random sample of a folder's samples, by bottom-k hash sampling. A sample's hash depends on its key and the
// seed alone, so a draw keeps its members when it is made larger, or when other samples leave the folder.
type Draw struct {
	Seed uint64 `json:"seed"`
	Size int    `json:"size"`
}

// Pick draws up to Size of the numbers below n, in a random order.
func (d Draw) Pick(n int, key func(int) Key) []int {
	type hashed struct {
		hash uint64
		at   int
	}
	size := min(d.Size, n)
	order := func(a, b hashed) int { return cmp.Or(cmp.Compare(a.hash, b.hash), a.at-b.at) }
	var lowest []hashed
	cut := func() {
		slices.SortFunc(lowest, order)
		lowest = lowest[:size]
	}
	salt, full := syntax.Mix(syntax.Mix(1, d.Seed), 1), false
	for i := range n {
		next := hashed{syntax.Mix(syntax.Mix(uint64(key(i)), salt), salt), i}
		if full && order(next, lowest[size-1]) > 0 {
			continue
		}
		lowest = append(lowest, next)
		if len(lowest) == 2*size {
			cut()
			full = true
		}
	}
	cut()
	drawn := make([]int, size)
	for i := range drawn {
		drawn[i] = lowest[i].at
	}
	return drawn
}

// Items is Pick with only the first of the samples that have the same code, since they are labelled once.
func (d Draw) Items(n int, key func(int) Key) []int {
	// Equal keys have equal hashes, so they are neighbours.
	return slices.CompactFunc(d.Pick(n, key), func(a, b int) bool { return key(a) == key(b) })
}

// Shuffle returns all the numbers below n, in the order of a draw.
func Shuffle(n int, seed uint64, key func(int) Key) []int { return Draw{seed, n}.Pick(n, key) }

// Draws lists the random samples that have verdicts, the one last worked on first. Draws of one seed contain
// each other, so each seed comes once, with its latest size.
func (s *Set) Draws() []Draw {
	latest := map[uint64]Label{}
	for l := range s.Given(TaskVerdict) {
		if l.Draw.Size > 0 && l.Order > latest[l.Draw.Seed].Order {
			latest[l.Draw.Seed] = l
		}
	}
	var draws []Draw
	for _, l := range slices.SortedFunc(maps.Values(latest), func(a, b Label) int { return b.Order - a.Order }) {
		draws = append(draws, l.Draw)
	}
	return draws
}

// Widen returns the draw of d's seed that figures are of, so that work on a part of a study does not hide the rest.
// It is the largest under which a verdict was given outside d, or else d. n and key are as for Pick.
func (s *Set) Widen(d Draw, n int, key func(int) Key) Draw {
	inside := map[Key]bool{}
	for _, at := range d.Pick(n, key) {
		inside[key(at)] = true
	}
	for l := range s.Given(TaskVerdict) {
		if l.Draw.Seed == d.Seed && !inside[l.Item] {
			d.Size = max(d.Size, l.Draw.Size)
		}
	}
	return d
}
