package review

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/label"
)

// lots draws up to size of the numbers below n, in a random order. A number's lot depends on its key and the seed
// alone, so a draw keeps its members when it is made larger, or when other samples leave the folder.
func lots(n, size int, seed uint64, key func(int) label.Key) []int {
	type lot struct {
		value uint64
		at    int
	}
	size = min(size, n)
	order := func(a, b lot) int { return cmp.Or(cmp.Compare(a.value, b.value), a.at-b.at) }
	var lowest []lot
	cut := func() {
		slices.SortFunc(lowest, order)
		lowest = lowest[:size]
	}
	salt, full := syntax.Mix(syntax.Mix(1, seed), 1), false
	for i := range n {
		if next := (lot{syntax.Mix(syntax.Mix(uint64(key(i)), salt), salt), i}); !full ||
			order(next, lowest[size-1]) < 0 {
			if lowest = append(lowest, next); len(lowest) == 2*size {
				cut()
				full = true
			}
		}
	}
	cut()
	drawn := make([]int, size)
	for i := range drawn {
		drawn[i] = lowest[i].at
	}
	return drawn
}
