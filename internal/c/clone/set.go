package clone

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// set holds hashes of n-grams, sorted.
type set []uint32

// gramsOf returns the n-grams of words. Fewer than n words make one n-gram.
func gramsOf(words []uint32, n int) set {
	n = min(n, len(words))
	grams := make([]uint32, len(words)-n+1)
	for i := range grams {
		var hash uint64
		for _, word := range words[i : i+n] {
			hash = syntax.Mix(hash, uint64(word))
		}
		grams[i] = uint32(hash >> 32)
	}
	return Distinct(grams)
}

// Distinct returns each of the hashes once, sorted, and leaves them in any order.
// It is a radix sort, because comparing was most of the cost of a profile.
func Distinct(hashes []uint32) []uint32 {
	spare := make([]uint32, len(hashes))
	for shift := 0; shift < 32; shift += 8 {
		var starts [256]int32
		for _, hash := range hashes {
			starts[byte(hash>>shift)]++
		}
		var total int32
		for digit, count := range &starts {
			starts[digit], total = total, total+count
		}
		for _, hash := range hashes {
			digit := byte(hash >> shift)
			spare[starts[digit]] = hash
			starts[digit]++
		}
		hashes, spare = spare, hashes
	}
	return slices.Clone(slices.Compact(hashes))
}

// overlaps reports whether the Jaccard similarity of two sets reaches Threshold.
func (s set) overlaps(other set) bool {
	needed := int(math.Ceil(Threshold/(1+Threshold)*float64(len(s)+len(other)) - 1e-9))
	for needed > 0 && needed <= min(len(s), len(other)) {
		switch {
		case s[0] < other[0]:
			s = s[1:]
		case s[0] > other[0]:
			other = other[1:]
		default:
			s, other, needed = s[1:], other[1:], needed-1
		}
	}
	return needed <= 0
}

func (s set) without(other set) set {
	var rest set
	for _, gram := range s {
		for len(other) > 0 && other[0] < gram {
			other = other[1:]
		}
		if len(other) == 0 || other[0] != gram {
			rest = append(rest, gram)
		}
	}
	return rest
}
