package clone

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// ExactIndex finds every near copy of a function in a fixed collection, by prefix and position filtering (Xiao et al.'s
// PPJoin). Unlike Index it misses none, however much boilerplate the functions share; the price is time that grows with
// the number of functions that are almost near copies. It is safe for concurrent use.
type ExactIndex struct {
	functions []*Profile
	views     [views]prefixIndex
}

// prefixIndex holds the rarest n-grams of each function. With all n-grams in one order, two near copies have one in
// common among the first few of each.
type prefixIndex struct {
	// counts says how often the n-grams that end in some bits occur. It gives the order.
	counts   []uint16
	postings []posting
}

// posting is an n-gram of a function. If it is the first that a copy shares, the copy has at most largest n-grams.
type posting struct {
	gram              uint32
	function, largest int32
}

// NewExactIndex numbers the functions from 0.
func NewExactIndex(functions []*Profile) *ExactIndex {
	x := &ExactIndex{functions: functions}
	for view := range views {
		x.views[view].build(functions, view)
	}
	return x
}

func (x *prefixIndex) build(functions []*Profile, view int) {
	const mostBits = 26
	total := 0
	for _, f := range functions {
		total += len(f.grams[view])
	}
	x.counts = make([]uint16, 1<<min(bits.Len(uint(total))+1, mostBits))
	for _, f := range functions {
		for _, gram := range f.grams[view] {
			if count := x.count(gram); *count < math.MaxUint16 {
				*count++
			}
		}
	}
	for i, f := range functions {
		for gram, largest := range x.prefix(f.grams[view]) {
			x.postings = append(x.postings, posting{gram, int32(i), int32(largest)})
		}
	}
	slices.SortFunc(x.postings, func(a, b posting) int {
		if a.gram != b.gram {
			return cmp.Compare(a.gram, b.gram)
		}
		return cmp.Or(cmp.Compare(b.largest, a.largest), cmp.Compare(a.function, b.function))
	})
}

func (x *prefixIndex) count(gram uint32) *uint16 { return &x.counts[gram&uint32(len(x.counts)-1)] }

// prefix yields, rarest first, each n-gram that can be the first that a set shares with an indexed near copy, and the
// largest size that the copy can then have.
func (x *prefixIndex) prefix(grams set) iter.Seq2[uint32, int] {
	return func(yield func(uint32, int) bool) {
		const rounding = 1e-6
		size := float64(len(grams))
		smallest := Threshold*size - rounding
		ordered := make([]uint64, 0, len(grams))
		for _, gram := range grams {
			if count := *x.count(gram); count > 0 {
				ordered = append(ordered, uint64(count)<<32|uint64(gram))
			}
		}
		if float64(len(ordered)) < smallest {
			return
		}
		slices.Sort(ordered)
		for i, key := range ordered {
			// Sets of sizes a and b are near if they share Threshold/(1+Threshold) of a+b.
			largest := float64(len(ordered)-i)*(1+Threshold)/Threshold - size + rounding
			if largest < smallest || !yield(uint32(key), int(largest)) {
				return
			}
		}
	}
}

// Copies yields the number of each near copy of a function, perhaps twice. Those that skip names, if it is not nil,
// are not compared.
func (x *ExactIndex) Copies(function *Profile, skip func(number int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for view := range views {
			index, grams, tried := &x.views[view], function.grams[view], map[int32]bool{}
			for gram, largest := range index.prefix(grams) {
				first, _ := slices.BinarySearchFunc(index.postings, gram, func(p posting, gram uint32) int {
					return cmp.Compare(p.gram, gram)
				})
				for _, p := range index.postings[first:] {
					if p.gram != gram || int(p.largest) < len(grams) {
						break
					}
					other := x.functions[p.function].grams[view]
					if len(other) > largest || skip != nil && skip(int(p.function)) || tried[p.function] {
						continue
					}
					tried[p.function] = true
					if grams.overlaps(other) && !yield(int(p.function)) {
						return
					}
				}
			}
		}
	}
}

// Contains reports whether the collection has a near copy of a function.
func (x *ExactIndex) Contains(function *Profile) bool {
	for range x.Copies(function, nil) {
		return true
	}
	return false
}
