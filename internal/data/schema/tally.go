package schema

import (
	"cmp"
	"maps"
	"slices"
)

// Tally counts what was left out, by reason.
type Tally map[string]int

// Add counts in another tally.
func (t Tally) Add(more Tally) {
	for name, n := range more {
		t[name] += n
	}
}

// CommonestFirst lists the reasons.
func (t Tally) CommonestFirst() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[b]-t[a], cmp.Compare(a, b)) })
}

// Total is the sum over all reasons.
func (t Tally) Total() (total int) {
	for _, n := range t {
		total += n
	}
	return total
}
