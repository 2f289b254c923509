package clone

import (
	"iter"
	"math/bits"
)

// ExactIndex finds every near copy of a function in a fixed collection, by prefix and position filtering (Xiao et al.'s
// PPJoin) and bitmap filters. Unlike Index it misses none, however much boilerplate the functions share; the price is
// that a function that is mostly boilerplate is compared, a few machine words each, with all others that are.
// It is safe for concurrent use.
type ExactIndex struct {
	functions []*Profile
	views     [views]prefixIndex
	parities  [views][]parity
}

// NewExactIndex numbers the functions from 0.
func NewExactIndex(functions []*Profile) *ExactIndex {
	x := &ExactIndex{functions: functions}
	for view := range views {
		sets := make([]set, len(functions))
		for i, f := range functions {
			sets[i] = f.grams[view]
			x.parities[view] = append(x.parities[view], parityOf(sets[i], parityWords(sets[i])))
		}
		x.views[view] = newPrefixIndex(sets)
	}
	return x
}

// Copies yields the number of each near copy of a function, perhaps twice. Those that skip names, if it is not nil,
// are not compared.
func (x *ExactIndex) Copies(function *Profile, skip func(number int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for view := range views {
			grams, tried := function.grams[view], map[int32]bool{}
			var byWidth [bits.UintSize]parity
			for number := range x.views[view].candidates(grams) {
				theirs, theirParity := x.functions[number].grams[view], x.parities[view][number]
				own := &byWidth[bits.Len(uint(len(theirParity)))]
				if *own == nil {
					*own = parityOf(grams, len(theirParity))
				}
				if own.distance(theirParity) > allowance(len(grams)+len(theirs)) || tried[number] ||
					skip != nil && skip(int(number)) {
					continue
				}
				tried[number] = true
				if grams.overlaps(theirs) && !yield(int(number)) {
					return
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

// allowance is, rounded up, the most n-grams in which near copies differ, given the sum of their sizes.
func allowance(sizes int) int { return 1 + int((1-Threshold)/(1+Threshold)*float64(sizes)) }

// parity has a bit for each class of n-grams, which is set if a set has an odd number of them. Two sets differ in at
// least as many n-grams as their parities do in bits, which rules most candidates out at little cost.
// Its length is a power of two.
type parity []uint64

// parityWords gives four to eight bits to each n-gram, so that few differences cancel out, however long the function.
func parityWords(grams set) int {
	const gramsPerWord = 16
	return 1 << bits.Len(uint(len(grams)/gramsPerWord))
}

func parityOf(grams set, words int) parity {
	p := make(parity, words)
	for _, gram := range grams {
		p.flip(gram)
	}
	return p
}

func (p parity) flip(gram uint32) { p[gram/64&uint32(len(p)-1)] ^= 1 << (gram % 64) }

func (p parity) distance(other parity) (differing int) {
	for i := range p {
		differing += bits.OnesCount64(p[i] ^ other[i])
	}
	return differing
}
