package absint

import "github.com/flawgraft/flawgraft/internal/analysis/ir"

// boundCounters adds what a loop's tests say of its counters at the start of any later iteration. That still bounds
// a counter once the loop has ended.
//
//	while ((c = getc(file)) != EOF)
//		if (n < 63)
//			line[n++] = c;
//	line[n] = 0; // n <= 63
func (r *Run) boundCounters(s, entry *State, loop *ir.Loop) {
	for _, limit := range loop.Limits {
		b, d := &r.Function.Blocks[limit.Block], &loop.Assigned[limit.Counter]
		isEquality, tested := b.Relation == ir.Equal, int64(0)
		if limit.IsBefore {
			tested = -d.Stride
		}
		excess := r.excessAt(s, limit, d, tested)
		if slope := s.Sub(r.excessAt(s, limit, d, tested+d.Stride), excess); !slope.IsConstant() || slope.K <= 0 ||
			isEquality && slope.K > 1 {
			continue
		}
		// An iteration that skips the test leaves the counter as it was, and a test for equality lets one by that
		// starts past its limit.
		if !limit.IsAlways || isEquality {
			if most, _ := entry.Upper(r.excessAt(entry, limit, d, tested)); most > 0 {
				continue
			}
		}
		edge := Edge(b.Guard)
		if limit.PassesIfFalse {
			edge = -edge
		}
		s.record(excess, 0, edge)
	}
}

// excessAt returns by how much a counter, if it were moved, would be beyond the last value that a limit lets by.
func (r *Run) excessAt(s *State, limit ir.Limit, d *ir.Induction, moved int64) Value {
	b, checkers, now := &r.Function.Blocks[limit.Block], r.Checkers, s.vars[d.Var]
	r.State, r.Checkers, s.vars[d.Var] = s, nil, now.Plus(moved)
	counter, end := r.eval(b.X), r.eval(b.Y)
	if r.Checkers, s.vars[d.Var] = checkers, now; limit.IsOnRight {
		counter, end = end, counter
	}
	if b.Relation == ir.Equal || !limit.IsOnRight {
		counter = counter.Plus(1)
	}
	return s.Sub(counter, end)
}
