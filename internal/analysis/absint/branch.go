package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// comparison is a branch's condition with its operands evaluated.
type comparison struct {
	x, y       Value
	relation   ir.Relation
	isUnsigned bool
}

// assume adds that a comparison holds or does not, and reports whether that can be.
func (s *State) assume(c comparison, holds bool, why Edge) bool {
	difference := s.Sub(c.x, c.y)
	switch {
	case c.relation == ir.Unordered:
		return true
	case c.relation == ir.Equal && holds:
		return s.assumeZero(difference, why)
	case c.relation == ir.Equal:
		return s.assumeNonZero(difference, why)
	}
	small, large, gap := c.x, c.y, int64(-1)
	if !holds {
		small, large, gap = c.y, c.x, 0
	}
	if c.isUnsigned {
		// A negative number stands for a very large one.
		if lo, hi := s.Range(large); hi < 0 {
			return true
		} else if lo < 0 && large.K == 0 && s.Symbol(large.Form).Kind != Sum {
			if most, _ := s.mostExcess(large, small); -most > gap {
				return s.assumeAtMost(large, -1, why)
			}
		}
		if lo, _ := s.Lower(small); lo < 0 && !s.assumeAtLeast(small, 0, why) {
			return false
		}
	}
	if holds {
		return s.assumeAtMost(difference, -1, why)
	}
	return s.assumeAtLeast(difference, 0, why)
}

func (r *Run) branch(b *ir.Block) {
	s := r.State
	c := comparison{r.eval(b.X), r.eval(b.Y), b.Relation, b.IsUnsigned}
	r.use(b.X.Place, c.x, UsedAsValue)
	r.use(b.Y.Place, c.y, UsedAsValue)
	if r.isDead {
		r.drop(s)
		return
	}
	if c.relation == ir.Equal && (b.X.Type.Kind == ctype.Pointer || b.Y.Type.Kind == ctype.Pointer) {
		c = r.pointerEquality(c)
	}
	guard := &r.guards[b.Guard]
	guard.comparison = c
	if c.relation == ir.Less {
		if r.wrapTest(b, c) {
			return
		}
		r.noteWrap(guard, c)
		r.notePairing(c)
	}
	s.tested = c.x
	if c.x.Form == 0 {
		s.tested = c.y
	}
	s.IsDoubtful = s.IsDoubtful || s.Flags(s.tested).Has(Joined)
	r.judgeBranch(b, c)
	other := r.fork(s)
	r.follow(b, s, c, true)
	r.follow(b, other, c, false)
}

// pointerEquality compares the base with null where an offset from it is, since adding to a pointer keeps it valid.
func (r *Run) pointerEquality(c comparison) comparison {
	if c.x.Form == 0 {
		c.x, c.y = c.y, c.x
	}
	if base := r.Base(c.x); base != 0 && c.y == (Value{}) {
		c.x = Value{Form: base}
	}
	return c
}

func (r *Run) follow(b *ir.Block, s *State, c comparison, holds bool) {
	edge, to := Edge(b.Guard), b.Succs[0]
	if !holds {
		edge, to = -edge, b.Succs[1]
	}
	if !s.assume(c, holds, edge) {
		r.prune(b, s, c)
		r.drop(s)
		return
	}
	s.roundDown()
	r.followRejection(b, s, edge, to)
	r.take(s, edge, to)
}

// followRejection takes a branch that is an error branch in the original for one in a variant too, since the edit may
// have taken away the jump that showed it.
func (r *Run) followRejection(b *ir.Block, s *State, edge Edge, to int32) {
	name := b.Site<<1 | uint32(min(max(edge, 0), 1))
	switch {
	case r.Original == nil:
		if r.Function.Blocks[to].Rejection != (ir.Span{}) && !slices.Contains(r.rejections, name) {
			r.rejections = append(r.rejections, name)
		}
	case s.Cause == Ordinary && s.Unheeded == Ordinary && slices.Contains(r.Original.rejections, name):
		s.Unheeded, s.CauseEdge = r.CauseOf(s.tested), edge
	}
}

func (r *Run) take(s *State, edge Edge, to int32) {
	guard := &r.guards[edge.Guard()]
	guard.isTaken[min(max(edge, 0), 1)] = true
	if r.isHost() {
		r.decisions = append(r.decisions, decision{s.trail, edge, s.Edited})
		s.trail = &r.decisions[len(r.decisions)-1]
	}
	rejection := r.Function.Blocks[to].Rejection
	if rejection != (ir.Span{}) {
		s.Rejection = rejection
		if s.Cause == Ordinary {
			s.Cause, s.CauseEdge = r.CauseOf(s.tested), edge
		}
	}
	r.State = s
	r.branched(Branch{Edge: edge, Tested: s.tested, Rejects: rejection != ir.Span{}, comparison: guard.comparison})
	r.flow(s, to)
}

// CauseOf says what it takes for a value to be a bad one.
func (t *Table) CauseOf(v Value) Cause {
	for _, term := range t.Terms(v.Form) {
		if t.symbols[term.Symbol].Flags.Has(Fallible) {
			return FailedCall
		}
	}
	return BadInput
}

// wrapTest follows "a + b < a", which asks whether the sum has wrapped. It reports whether the branch is one.
func (r *Run) wrapTest(b *ir.Block, c comparison) bool {
	if len(r.computed) == 0 || b.X.Type.Kind == ctype.Int && !b.IsUnsigned {
		return false
	}
	var sum *Arithmetic
	r.EachComputation(c.x, func(a *Arithmetic) {
		if a.Result == c.x && a.Op == ir.Add && a.Y.Form != 0 && (a.X == c.y || a.Y == c.y) {
			sum = a
		}
	})
	if sum == nil {
		return false
	}
	s := r.State
	_, limit := sum.Type.Range()
	if sum.Type.Kind != ctype.Int {
		_, limit = ctype.Int32.Range()
	}
	c = comparison{x: Constant(limit), y: c.x, relation: ir.Less}
	r.guards[b.Guard].comparison, s.tested = c, c.y
	other := r.fork(s)
	r.follow(b, s, c, true)
	r.follow(b, other, c, false)
	return true
}

// noteWrap records that a guard compares a sum or a product which can wrap, so that it shows less than it seems to.
func (r *Run) noteWrap(guard *guardState, c comparison) {
	for _, side := range [...]Value{c.x, c.y} {
		if own := r.Symbol(side.Form); side.Form == 0 || own.Kind != Sum && own.Op != ir.Mul {
			continue
		}
		r.EachComputation(side, func(a *Arithmetic) {
			if a.Op == ir.Convert || a.Type.Kind != ctype.Int || a.Op == ir.Add && (a.X.Form == 0 || a.Y.Form == 0) {
				return
			}
			if wraps, why := r.State.MayWrap(a); wraps {
				guard.wraps = new(*a)
			} else {
				guard.wrapSupport = guard.wrapSupport.Join(why)
			}
		})
	}
}

// notePairing records, from "buf + a < buf + len", that len is a length of buf.
func (r *Run) notePairing(c comparison) {
	if base := r.Base(c.x); base != 0 && base == r.Base(c.y) && r.Symbol(base).Flags.Has(IsPointer) {
		for _, term := range r.Terms(r.Sub(c.x, c.y).Form) {
			if !r.Symbol(term.Symbol).Flags.Has(Varies|FromBytes) && !r.IsPaired(base, term.Symbol) {
				r.pairs = append(r.pairs, [2]Form{base, term.Symbol})
			}
		}
	}
}

// IsPaired reports whether the function compares pointers into a buffer with the buffer plus a length.
func (r *Run) IsPaired(buffer, length Form) bool {
	for _, pair := range r.pairs {
		if pair == [2]Form{buffer, length} {
			return true
		}
	}
	return false
}

func (r *Run) dispatch(b *ir.Block) {
	s := r.State
	subject, edge := r.eval(b.X), Edge(b.Guard)
	r.use(b.X.Place, subject, UsedAsValue)
	s.tested = subject
	r.guards[b.Guard].comparison = comparison{relation: ir.Unordered}
	// Excluding many values one by one would not show anything.
	const mostExcluded = 8
	canDefault := !r.isDead
	for _, c := range b.Cases {
		if !canDefault {
			break
		}
		taken := r.fork(s)
		if c.Value == nil {
			r.take(taken, edge, c.To)
			continue
		}
		difference := s.Sub(subject, r.eval(c.Value))
		if taken.assumeZero(difference, edge) {
			r.take(taken, edge, c.To)
		} else {
			r.drop(taken)
		}
		if len(b.Cases) <= mostExcluded || difference.Form == 0 {
			canDefault = s.assumeNonZero(difference, -edge)
		}
	}
	if !canDefault {
		r.drop(s)
		return
	}
	s.IsDoubtful = s.IsDoubtful || !b.HasDefault
	r.take(s, -edge, b.Succs[0])
}
