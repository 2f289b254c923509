package ir

import "slices"

// Limit is a test of a loop's counter against something that the loop leaves alone, which the counter must pass
// between any two of its steps.
type Limit struct {
	// Block ends in the test, and Counter is a place in [Loop.Assigned].
	Block   int32
	Counter int
	// IsOnRight is set if the counter is the test's second operand.
	IsOnRight bool
	// PassesIfFalse is set if the counter goes on along the test's false edge.
	PassesIfFalse bool
	// IsBefore is set if the test comes before the step in an iteration, and IsAlways if no iteration skips it.
	IsBefore, IsAlways bool
}

// maxLimited is the most blocks of a loop in which tests other than the first are looked for.
const maxLimited = 64

func (f *Function) findLimits(loop *Loop) {
	var assigned uint64
	for _, d := range loop.Assigned {
		if d.Var >= 64 {
			return
		}
		assigned |= 1 << d.Var
	}
	head := loop.Blocks[0]
	for _, at := range loop.Blocks {
		b := &f.Blocks[at]
		if b.Exit != Branch || b.Relation == Unordered || b.X.Loads() || b.Y.Loads() ||
			len(loop.Blocks) > maxLimited && (at != head || len(loop.Exits) == 0 || loop.Exits[0] != head) {
			continue
		}
		counter := slices.IndexFunc(loop.Assigned, func(d Induction) bool {
			x, y := b.X.Reads()&assigned, b.Y.Reads()&assigned
			return d.IsUnitStep && x|y == 1<<d.Var && x != y
		})
		if counter < 0 {
			continue
		}
		limit := Limit{Block: at, Counter: counter, IsOnRight: b.Y.Reads()&assigned != 0}
		limit.PassesIfFalse = b.Relation == Equal || limit.IsOnRight
		passed := b.Succs[0]
		if limit.PassesIfFalse {
			passed = b.Succs[1]
		}
		step, cut := loop.Assigned[counter].block, [2]int32{at, passed}
		if b.Succs[0] == b.Succs[1] || !slices.Contains(loop.Blocks, passed) || f.leads(loop, step, step, cut) {
			continue
		}
		limit.IsBefore = step != head && !f.leads(loop, head, step, cut)
		limit.IsAlways = !f.leads(loop, head, head, cut)
		if limit.IsBefore || !f.leads(loop, step, head, cut) {
			loop.Limits = append(loop.Limits, limit)
		}
	}
}

// leads reports whether some way within a loop goes from one block to another, and not along an edge.
func (f *Function) leads(loop *Loop, from, to int32, cut [2]int32) bool {
	if len(loop.Blocks) > maxLimited {
		return false // the edge is then the only one from the head into the loop
	}
	var room [maxLimited]int32
	seen := append(room[:0], from)
	isFound := false
	for i := 0; i < len(seen) && !isFound; i++ {
		f.Blocks[seen[i]].eachSucc(func(next *int32) {
			if [2]int32{seen[i], *next} == cut {
				return
			}
			if isFound = isFound || *next == to; slices.Contains(loop.Blocks, *next) && !slices.Contains(seen, *next) {
				seen = append(seen, *next)
			}
		})
	}
	return isFound
}
