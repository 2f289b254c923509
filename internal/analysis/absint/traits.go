package absint

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

// Magnitude names the size of a number, as a trait does: 0, 1, 4, 16, 256, 65536 or huge, each for all up to it.
func Magnitude(n int64) string {
	for _, most := range [...]int64{0, 1, 4, 16, 256, 65536} {
		if n <= most {
			return fmt.Sprint(most)
		}
	}
	return "huge"
}

// appendPath adds the traits of the branches that a path has taken since the edit. Each may be one that no run takes.
func (r *Run) appendPath(traits []string) []string {
	branches, needsEqual := 0, false
	for d := r.State.trail; d != nil && d.isLater; d = d.earlier {
		c := r.guards[d.edge.Guard()].comparison
		branches++
		needsEqual = needsEqual || c.relation == ir.Equal && d.edge > 0 && c.y != Value{}
	}
	if traits = append(traits, fmt.Sprint("branches:", min(bits.Len(uint(branches)), 3))); needsEqual {
		traits = append(traits, "needs-equal")
	}
	if len(r.loops) > 0 {
		traits = append(traits, "in-loop")
	}
	return traits
}

// describeBranch says what kind of error branch a finding lies behind. Many are there only to be safe.
//
//	if (written != length) // it was measured just above
//		goto fail;
func (r *Run) describeBranch(f *Finding) {
	id := f.BadEdge.Guard()
	if id == 0 {
		return
	}
	guard, c := &r.Function.Guards[id], r.guards[id].comparison
	if end := max(guard.Exit.End, guard.End); int(end) <= len(r.Source.Tokens) {
		f.Branch = ir.Span{First: guard.First, End: end}
	}
	f.Traits = append(f.Traits, "branch-"+c.shape(r.Table, f.BadEdge > 0))
	f.Add("branch-complains", guard.Complains)
	f.Add("branch-on-pointer", r.Flags(c.tested()).Has(IsPointer))
	if kind := r.sourceKind(c.tested()); kind != "" {
		f.Traits = append(f.Traits, "branch-on:"+kind)
	}
	if tested := r.Symbol(c.tested().Form); tested.Kind == Result {
		f.Add("branch-on-library", model.Of(tested.Name) != nil)
		f.Add("branch-on-unknown", tested.Flags.Has(Guessed))
		f.Add("branch-on-printing", strings.Contains(tested.Name, "printf") || strings.Contains(tested.Name, "strl"))
	}
}

// shape names what a comparison keeps away, given whether it holds in the bad case.
func (c comparison) shape(t *Table, holds bool) string {
	limit, isAbove := c.y, !holds
	if c.x.IsConstant() {
		limit, isAbove = c.x, holds
	}
	switch {
	case c.relation != ir.Less:
		return "bad-if:equality"
	case t.Flags(Value{Form: t.Base(c.x)}).Has(IsPointer):
		return "bad-if:past-pointer"
	case !limit.IsConstant():
		return "bad-if:relation"
	case isAbove:
		return "bad-if:above-" + Magnitude(limit.K)
	}
	return "bad-if:below-" + Magnitude(limit.K)
}

func (k Kind) String() string {
	return [...]string{
		"sum", "parameter", "named", "global", "literal", "member", "loaded", "operation", "length", "local",
		"allocation", "result", "undefined", "phi", "step", "fresh",
	}[k]
}

// isCheckedElsewhere reports whether another error check of the original compares something that both a guard and a
// subject depend on.
func (r *Run) isCheckedElsewhere(id ir.GuardID, subject Value) bool {
	guards := r.Original.guards
	shared := (r.Mask(guards[id].x) | r.Mask(guards[id].y)) & r.Mask(subject)
	for other := range guards {
		g := &r.Original.Function.Guards[other]
		if g.Role == ir.Check && g.Exit != r.Original.Function.Guards[id].Exit &&
			(r.Mask(guards[other].x)|r.Mask(guards[other].y))&shared != 0 {
			return true
		}
	}
	return false
}

// IsInCondition reports whether some tokens lie in the condition of a branch.
func (r *Run) IsInCondition(at ir.Span) bool {
	return slices.ContainsFunc(r.Function.Guards, func(g ir.Guard) bool {
		return g.Role != ir.Callee && g.First <= at.First && at.End <= g.End
	})
}

// IsText reports whether the function measures a buffer as a string, or tests one of its bytes against zero.
func (r *Run) IsText(buffer Form) bool {
	return slices.ContainsFunc(r.symbols, func(s Symbol) bool { return s.Kind == Length && r.Base(s.A) == buffer }) ||
		slices.ContainsFunc(r.guards, func(g guardState) bool {
			own := r.Symbol(g.x.Form)
			return g.relation == ir.Equal && g.y == Value{} && own.Kind == Loaded && r.Base(own.A) == buffer
		})
}
