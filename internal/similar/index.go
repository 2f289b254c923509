package similar

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
)

// With 32 bands of 4 minimum hashes, two functions at the threshold share a band 99.98% of the time.
const (
	bands    = 32
	bandSize = 4
	bins     = bands * bandSize
	// maxBucket bounds the entries tried for one band, so that a flood of look-alikes costs linear time.
	maxBucket = 64
)

// sketch is a one-permutation MinHash of a set, a byte for each bin.
type sketch [bins]byte

func sketchOf(grams set) (s sketch) {
	var filled [bins]bool
	for _, gram := range grams {
		if bin := gram % bins; !filled[bin] {
			filled[bin], s[bin] = true, byte(gram/bins)
		}
	}
	// An empty bin borrows from a filled one, in an order that is the same for every set.
	for bin := range s {
		from := uint64(bin)
		for attempt := uint64(1); !filled[from]; attempt++ {
			from = csyntax.Mix(csyntax.Mix(attempt, 0), uint64(bin)) >> 32 % bins
		}
		s[bin] = s[from]
	}
	return s
}

// mayBeNear is false when the sketches agree in so few bins that comparing the sets is pointless.
func (s *sketch) mayBeNear(other *sketch) bool {
	const low7 = 0x7f7f7f7f7f7f7f7f
	differing := 0
	for i := 0; i < bins; i += 8 {
		x := binary.LittleEndian.Uint64(s[i:]) ^ binary.LittleEndian.Uint64(other[i:])
		differing += bits.OnesCount64((x&low7 + low7 | x) &^ low7)
	}
	return differing <= bins*55/100
}

func (s *sketch) band(i int) uint32 { return binary.LittleEndian.Uint32(s[i*bandSize:]) }

// Index finds the items that hold a near copy of a function. Without Add, it is safe for concurrent use.
type Index struct {
	items [][]*Profile
	// newest maps each band's value to its last entry, counted from 1.
	newest  [views][bands]map[uint32]int32
	entries []entry
}

type entry struct{ item, previous int32 }

// Add stores an item of one or more functions. Items are numbered from 0 in the order added.
func (x *Index) Add(functions ...*Profile) {
	item := int32(len(x.items))
	x.items = append(x.items, functions)
	for view := range views {
		for band := range bands {
			if x.newest[view][band] == nil {
				x.newest[view][band] = map[uint32]int32{}
			}
			newest := x.newest[view][band]
			for value := range bandValues(functions, view, band) {
				x.entries = append(x.entries, entry{item, newest[value]})
				newest[value] = int32(len(x.entries))
			}
		}
	}
}

// bandValues yields what the functions hold in one band. A pair's two sides mostly agree.
func bandValues(functions []*Profile, view, band int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, function := range functions {
			value := function.sketches[view].band(band)
			if (i == 0 || value != functions[i-1].sketches[view].band(band)) && !yield(value) {
				return
			}
		}
	}
}

// Candidates returns, in order, the items that may hold a near copy of one of the functions.
func (x *Index) Candidates(functions ...*Profile) []int32 {
	var found []int32
	for view := range views {
		for band := range bands {
			for value := range bandValues(functions, view, band) {
				at := x.newest[view][band][value]
				for tried := 0; at != 0 && tried < maxBucket; tried++ {
					found = append(found, x.entries[at-1].item)
					at = x.entries[at-1].previous
				}
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Holds reports whether an item has a near copy of one of the functions.
func (x *Index) Holds(item int32, functions ...*Profile) bool {
	return slices.ContainsFunc(x.items[item], func(held *Profile) bool {
		return slices.ContainsFunc(functions, func(function *Profile) bool { return Near(held, function) })
	})
}

// Contains reports whether any item has a near copy of one of the functions.
func (x *Index) Contains(functions ...*Profile) bool {
	return slices.ContainsFunc(x.Candidates(functions...), func(item int32) bool { return x.Holds(item, functions...) })
}
