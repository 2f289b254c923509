package clone

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// prefixIndex proposes the sets that may be near another. With all n-grams in one order, rarest first, two near copies
// have one in common among the first few of each, their prefixes. If that n-gram is rare, postings leads from one set
// to the other. If it is common, they share no rare one, and commonplace lists them both.
type prefixIndex struct {
	// counts says how often the n-grams that end in some bits occur. Those that occur up to mostRare times are rare.
	counts   []uint16
	mostRare uint16
	// postings holds the rare n-grams of the prefixes.
	postings []posting
	// commonplace holds the sets with a common n-gram in their prefix, those with most slack first.
	commonplace []commonPart
}

// posting is an n-gram of a set. If it is the first that a copy shares, the copy has at most largest n-grams.
type posting struct {
	gram                  uint32
	number, size, largest int32
}

// commonPart summarises a set's common n-grams.
type commonPart struct {
	parity [4]uint64
	number int32
	// slack is the set's allowance less its rare n-grams. Near copies that share no rare n-gram differ in no more
	// common ones than their slacks add up to.
	slack int32
}

func newPrefixIndex(sets []set) prefixIndex {
	// An n-gram is common once its postings would cost more to follow than its share of a pass over commonplace.
	const mostBits, commonFromOneIn, alwaysRare = 26, 256, 16
	total := 0
	for _, grams := range sets {
		total += len(grams)
	}
	x := prefixIndex{
		counts:   make([]uint16, 1<<min(bits.Len(uint(total))+1, mostBits)),
		mostRare: uint16(min(max(len(sets)/commonFromOneIn, alwaysRare), math.MaxUint16-1)),
	}
	for _, grams := range sets {
		for _, gram := range grams {
			if count := x.count(gram); *count < math.MaxUint16 {
				*count++
			}
		}
	}
	for i, grams := range sets {
		rare, common := x.prefix(grams)
		for _, p := range rare {
			p.number = int32(i)
			x.postings = append(x.postings, p)
		}
		if common != nil {
			common.number = int32(i)
			x.commonplace = append(x.commonplace, *common)
		}
	}
	slices.SortFunc(x.postings, func(a, b posting) int {
		if a.gram != b.gram {
			return cmp.Compare(a.gram, b.gram)
		}
		return cmp.Or(cmp.Compare(b.largest, a.largest), cmp.Compare(a.number, b.number))
	})
	slices.SortFunc(x.commonplace, func(a, b commonPart) int {
		return cmp.Or(cmp.Compare(b.slack, a.slack), cmp.Compare(a.number, b.number))
	})
	return x
}

func (x *prefixIndex) count(gram uint32) *uint16 { return &x.counts[gram&uint32(len(x.counts)-1)] }

// prefix returns the rare n-grams that can be the first that a set shares with an indexed near copy and, if a common
// one can be too, the set's common part.
func (x *prefixIndex) prefix(grams set) ([]posting, *commonPart) {
	var part commonPart
	rare, common := make([]uint64, 0, len(grams)), 0
	for _, gram := range grams {
		switch count := *x.count(gram); {
		case count > x.mostRare:
			parity(part.parity[:]).flip(gram)
			common++
		case count > 0:
			rare = append(rare, uint64(count)<<32|uint64(gram))
		}
	}
	if _, possible := largestCopy(len(grams), len(rare)+common); !possible {
		return nil, nil
	}
	slices.Sort(rare)
	var prefix []posting
	for i, key := range rare {
		largest, possible := largestCopy(len(grams), len(rare)-i+common)
		if !possible {
			break
		}
		prefix = append(prefix, posting{gram: uint32(key), size: int32(len(grams)), largest: largest})
	}
	if _, possible := largestCopy(len(grams), common); !possible {
		return prefix, nil
	}
	part.slack = int32(allowance(len(grams)) - (len(grams) - common))
	return prefix, &part
}

// largestCopy is the largest size of a near copy that shares no more than so many of a set's n-grams.
func largestCopy(size, shared int) (largest int32, possible bool) {
	const rounding = 1e-6
	// Sets of sizes a and b are near if they share Threshold/(1+Threshold) of a+b.
	return int32(float64(shared)*(1+Threshold)/Threshold - float64(size) + rounding),
		float64(shared)+rounding >= Threshold*float64(size)
}

// candidates yields the number of each set that may be near one, some of them often.
func (x *prefixIndex) candidates(grams set) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		rare, common := x.prefix(grams)
		for _, own := range rare {
			first, _ := slices.BinarySearchFunc(x.postings, own.gram, func(p posting, gram uint32) int {
				return cmp.Compare(p.gram, gram)
			})
			for _, p := range x.postings[first:] {
				if p.gram != own.gram || p.largest < own.size {
					break
				}
				if p.size <= own.largest && !yield(p.number) {
					return
				}
			}
		}
		if common == nil {
			return
		}
		for i := range x.commonplace {
			other := &x.commonplace[i]
			slack := int(common.slack + other.slack)
			if slack < 0 || parity(common.parity[:]).distance(other.parity[:]) <= slack && !yield(other.number) {
				return
			}
		}
	}
}
