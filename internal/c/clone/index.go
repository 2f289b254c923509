package clone

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// With 32 bands of 4 minimum hashes, two functions at the threshold share a band 99.98% of the time.
const (
	bands    = 32
	bandSize = 4
	bins     = bands * bandSize
	// A value that more than crowd items share comes from boilerplate, and only its newest few are tried.
	// Copies share rarer values too, and a flood of look-alikes then costs linear time.
	crowd, fewOfCrowd = 48, 2
	// A near copy has about eight bands in common. Of the items that have fewer than strongBands, few are tried.
	strongBands, maxWeak = 4, 32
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
			from = syntax.Mix(syntax.Mix(attempt, 0), uint64(bin)) >> 32 % bins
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
	return differing <= bins/2
}

func (s *sketch) band(i int) uint32 { return binary.LittleEndian.Uint32(s[i*bandSize:]) }

// Index finds the items that hold a near copy of a function. Without Add, it is safe for concurrent use.
type Index struct {
	items [][]*Profile
	// newest maps each band's value to its last entry, counted from 1.
	newest  [views][bands]map[uint32]int32
	entries []entry
}

// entry links the items that share a band's value. Count includes this one.
type entry struct{ item, previous, count int32 }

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
				added := entry{item, newest[value], 1}
				if added.previous != 0 {
					added.count += x.entries[added.previous-1].count
				}
				x.entries = append(x.entries, added)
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

// Candidates returns the items that may hold a near copy of one of the functions.
func (x *Index) Candidates(functions ...*Profile) []int32 {
	var found []int32
	for view := range views {
		for band := range bands {
			for value := range bandValues(functions, view, band) {
				at, tries := x.newest[view][band][value], crowd
				if at != 0 && x.entries[at-1].count > crowd {
					tries = fewOfCrowd
				}
				for ; at != 0 && tries > 0; tries-- {
					found = append(found, x.entries[at-1].item)
					at = x.entries[at-1].previous
				}
			}
		}
	}
	slices.Sort(found)
	var byBands [strongBands + 1][]int32
	for len(found) > 0 {
		shared := 1
		for shared < len(found) && found[shared] == found[0] {
			shared++
		}
		byBands[min(shared, strongBands)] = append(byBands[min(shared, strongBands)], found[0])
		found = found[shared:]
	}
	slices.Reverse(byBands[:])
	ranked := slices.Concat(byBands[:]...)
	return ranked[:min(len(ranked), len(byBands[0])+maxWeak)]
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
