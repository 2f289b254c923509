package ir

import "slices"

// Deciders counts the ordinary branches that decide whether a call of the function gets to some code. Error branches
// and the tests of loops do not count.
//
//	if (!item)
//		return -1;
//	if (verbose) // the only one
//		puts(item->name);
func (f *Function) Deciders(at Span) (count int) {
	meets := func(own Span) bool { return own.First < at.End && at.First < own.End }
	leads := make([]bool, len(f.Blocks))
	for _, number := range slices.Backward(f.Order) {
		b := &f.Blocks[number]
		if meets(b.Span) || slices.ContainsFunc(f.Instrs(b), func(i Instr) bool { return meets(i.Span) }) {
			leads[number] = true
			continue
		}
		passes := false
		b.eachSucc(func(next *int32) {
			to := &f.Blocks[*next]
			isOn := to.Rank > b.Rank && leads[*next]
			leads[number], passes = leads[number] || isOn, passes || !isOn && to.Rejection == Span{}
		})
		if role := f.Guards[b.Guard].Role; leads[number] && passes && role != Repeat && role != Check {
			count++
		}
	}
	return count
}
