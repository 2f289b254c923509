package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// DeadEdges returns the conditions of error branches that can never be taken, each with whether that rests on the
// project's facts. The interpreter is not sound, so this leaves out whatever rests on memory that it has followed, on
// arithmetic that could wrap, on an assertion or on a guess.
func (r *Run) DeadEdges(visit func(g *ir.Guard, isByFacts bool)) {
	if r.steps > budget {
		return
	}
	for _, at := range r.Function.Order {
		b := &r.Function.Blocks[at]
		guard := &r.guards[b.Guard]
		if b.Exit != ir.Branch || guard.isUnsure {
			continue
		}
		for side, to := range b.Succs {
			if r.Function.Blocks[to].Rejection != (ir.Span{}) && guard.isTaken[side] && !guard.isTaken[1-side] {
				visit(&r.Function.Guards[b.Guard], (r.Flags(guard.x) | r.Flags(guard.y)).Has(Narrowed))
			}
		}
	}
}

// judgeBranch notes whether what a branch shows can be trusted.
func (r *Run) judgeBranch(b *ir.Block, c comparison) {
	if guard := &r.guards[b.Guard]; r.Original == nil && !guard.isUnsure {
		guard.isUnsure = r.isUnsure || !r.isSolidComparison(b, c)
	}
}

func (r *Run) isSolidComparison(b *ir.Block, c comparison) bool {
	if c.isUnsigned && min(r.Symbol(c.x.Form).Lo+c.x.K, r.Symbol(c.y.Form).Lo+c.y.K) < 0 {
		return false // a negative number only stands for a large one
	}
	return r.Function.Guards[b.Guard].Role != ir.Assertion && r.isSolid(b.X, c.x) && r.isSolid(b.Y, c.y)
}

// prune notes why an edge cannot be taken.
func (r *Run) prune(b *ir.Block, s *State, c comparison) {
	if r.Original != nil || r.isUnsure {
		return
	}
	difference := s.Sub(c.x, c.y)
	_, above := s.Upper(difference)
	_, below := s.Lower(difference)
	_, apart := s.IsNonZero(difference)
	guard := &r.guards[b.Guard]
	// A test that comes after a use shows that the function's author was not sure of it.
	guard.isUnsure = guard.isUnsure || r.Flags(c.x).Has(IsPointer) && s.IsDereferenced(c.x.Form)
	for _, edge := range slices.Concat(above[:], below[:], apart[:]) {
		// What a guard said of memory may no longer hold.
		if id := edge.Guard(); id != 0 && (r.guards[id].isUnsure || b.X.Loads() || b.Y.Loads()) {
			guard.isUnsure = true
		}
	}
	r.isUnsure = guard.isUnsure
}

// isSolid reports whether the interpreter's bounds on an operand hold whatever pointers alias or numbers wrap.
func (r *Run) isSolid(e *ir.Expr, v Value) bool {
	for e.Op == ir.Convert && e.X.Type.Kind == e.Type.Kind && (e.Type.Kind != ctype.Int || e.Type.Holds(e.X.Type)) {
		e = e.X
	}
	own := r.Symbol(v.Form)
	switch {
	case e.Op == ir.Const:
		return e.IsExact
	case e.Op == ir.Load:
		// A field's range is not enough, since its writers are only known as far as types go.
		return own.Kind == Loaded && own.Flags.Has(Narrowed) && r.tableAt(r.Root(own.A)) != nil && v.K == 0
	case e.Op != ir.Var || r.Function.Variables[e.Value].InMemory || e.Type.Kind == ctype.Unknown:
		return false
	}
	return r.isSolidValue(v, maxNesting)
}

func (r *Run) isSolidValue(v Value, depth int) bool {
	own := r.Symbol(v.Form)
	switch {
	case v.Form == 0:
		return true
	case v.K != 0 || own.Flags.Has(Guessed|Untyped|IsUndefined|MayBeUnset):
		return false
	case own.Kind == Param:
		// Nothing but its own file can call a static function.
		return !own.Flags.Has(Narrowed) || r.Session.Index.Definition(r.ID).Flags.Has(project.Static)
	case own.Kind == Loaded:
		return !own.Flags.Has(Narrowed) || r.tableAt(r.Root(own.A)) != nil
	case own.Kind == Operation && own.Op == ir.And && own.B.IsConstant() && own.B.K >= 0:
		return true
	case own.Kind == Phi:
		isSolid := depth > 0
		r.eachLink(v.Form, func(l link) { isSolid = isSolid && (l.kind != copyOf || r.isSolidValue(l.to, depth-1)) })
		return isSolid
	}
	return own.Kind == Result || own.Kind == Allocation || own.Kind == Fresh || own.Kind == Local || own.Kind == Literal
}
