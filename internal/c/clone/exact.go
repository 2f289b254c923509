package clone

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// ExactIndex finds every near copy of a function in a fixed collection, by prefix and position filtering (Xiao et al.'s
// PPJoin) and a bitmap filter. Unlike Index it misses none, however much boilerplate the functions share; the price is
// time that grows with the number of functions that are almost near copies. It is safe for concurrent use.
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
	// parities and sizes are those of each function's set.
	parities []parity
	sizes    []int32
}

// parity has a bit for each class of n-grams, which is set if a set has an odd number of them. Two sets differ in at
// least as many n-grams as their parities do in bits, which rules most candidates out at little cost.
type parity [16]uint64

func parityOf(grams set) (p parity) {
	for _, gram := range grams {
		p[gram/64%uint32(len(p))] ^= 1 << (gram % 64)
	}
	return p
}

// allowsNear takes the sum of the two sets' sizes.
func (p *parity) allowsNear(other *parity, sizes int) bool {
	differing := 0
	for i := range p {
		differing += bits.OnesCount64(p[i] ^ other[i])
	}
	return differing <= 1+int((1-Threshold)/(1+Threshold)*float64(sizes))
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
		x.parities = append(x.parities, parityOf(f.grams[view]))
		x.sizes = append(x.sizes, int32(len(f.grams[view])))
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
			own := parityOf(grams)
			for number, size := range index.candidates(grams) {
				if !own.allowsNear(&index.parities[number], len(grams)+int(size)) || tried[number] ||
					skip != nil && skip(int(number)) {
					continue
				}
				tried[number] = true
				if grams.overlaps(x.functions[number].grams[view]) && !yield(int(number)) {
					return
				}
			}
		}
	}
}

// candidates yields the number and the size of each set that may be near one, some of them often.
func (x *prefixIndex) candidates(grams set) iter.Seq2[int32, int32] {
	return func(yield func(int32, int32) bool) {
		// Amid boilerplate the same sets come up for each n-gram, and it is cheaper to try every set once.
		const scanFromOneIn = 4
		budget := len(x.sizes) / scanFromOneIn
		for gram, largest := range x.prefix(grams) {
			first, _ := slices.BinarySearchFunc(x.postings, gram, func(p posting, gram uint32) int {
				return cmp.Compare(p.gram, gram)
			})
			for _, p := range x.postings[first:] {
				if p.gram != gram || int(p.largest) < len(grams) {
					break
				}
				budget--
				if budget < 0 {
					x.all(yield)
					return
				}
				if size := x.sizes[p.function]; int(size) <= largest && !yield(p.function, size) {
					return
				}
			}
		}
	}
}

func (x *prefixIndex) all(yield func(number, size int32) bool) {
	for number, size := range x.sizes {
		if !yield(int32(number), size) {
			return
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
