package ir

import "slices"

// Shared is the start that a variant has in common with its original. Both number their variables, guards and blocks
// in the order of the text, and so alike up to the edit.
type Shared struct {
	variant, original *Function
	// Variables and guards count the first ones, which are the same in both.
	Variables, guards int
}

// SharedWith compares a variant with its original. [Function.MarkPathsTo] must have marked the paths to the edit.
func (f *Function) SharedWith(original *Function) Shared {
	isSame := func(a, b *Variable) bool { return a.Hash == b.Hash && a.Span == b.Span && a.InMemory == b.InMemory }
	return Shared{
		variant: f, original: original, Variables: CommonStart(f.Variables, original.Variables, isSame),
		guards: CommonStart(f.Guards, original.Guards, func(a, b *Guard) bool { return *a == *b }),
	}
}

// CommonStart counts the elements that two lists start alike with.
func CommonStart[T any](a, b []T, same func(x, y *T) bool) (common int) {
	for common < min(len(a), len(b)) && same(&a[common], &b[common]) {
		common++
	}
	return common
}

// Gates yields, in order, the blocks that every path to the edit enters, and by way of shared code alone. With each
// come the blocks of that code.
func (s Shared) Gates(yield func(gate int32, passed []int32) bool) {
	f := s.variant
	if f.IsEditedAtEntry || s.Variables < f.Params {
		return
	}
	// furthest is the greatest rank that the paths so far have come to.
	var furthest int32
	passed, isPassed := make([]int32, 0, len(f.Order)), make([]bool, len(f.Blocks))
	for _, at := range f.Order {
		b, first := &f.Blocks[at], len(passed)
		if !b.Leads || isPassed[at] {
			continue
		} else if b.Rank >= furthest && s.startsAlike(at) && !yield(at, passed) {
			return
		}
		if passed = append(passed, at); b.Loop != nil { // a loop is run as a whole
			passed = append(passed, b.Loop.Blocks[1:]...)
		}
		for _, own := range passed[first:] {
			if isPassed[own] = true; !s.isSame(own) {
				return
			}
		}
		for _, own := range passed[first:] {
			f.Blocks[own].eachSucc(func(next *int32) {
				if to := &f.Blocks[*next]; to.Leads && !isPassed[*next] {
					furthest = max(furthest, to.Rank)
				}
			})
		}
	}
}

// startsAlike reports whether the states in which the original enters a block have all that the variant needs there.
func (s Shared) startsAlike(at int32) bool {
	b, old := &s.variant.Blocks[at], s.original.Blocks
	return int(at) < len(old) && b.Rejection == old[at].Rejection && b.Live&^old[at].Live == 0
}

func (s Shared) isSame(at int32) bool {
	if int(at) >= len(s.original.Blocks) {
		return false
	}
	b, old := &s.variant.Blocks[at], &s.original.Blocks[at]
	return b.Place == old.Place && b.Rejection == old.Rejection && b.Exit == old.Exit && b.Succs == old.Succs &&
		int(b.Guard) < s.guards && slices.EqualFunc(b.Cases, old.Cases, func(x, y Case) bool { return x.To == y.To }) &&
		slices.EqualFunc(s.variant.Instrs(b), s.original.Instrs(old), func(x, y Instr) bool {
			return x.Place == y.Place && x.Op == y.Op && (x.Call == nil || int(x.Call.Guard) < s.guards) &&
				(x.X == nil || x.X.Op != Var || int(x.X.Value) < s.Variables)
		})
}
