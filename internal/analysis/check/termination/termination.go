// Package termination checks that each iteration of a loop makes progress, and that recursion has a limit.
package termination

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "termination", Rules: []string{"progress", "depth"}, Iteration: iteration, Call: call,
}

var (
	changes  = absint.NewProperty("changes")
	advances = absint.NewProperty("advances")
	givesUp  = absint.NewProperty("gives-up")
	bounded  = absint.NewProperty("bounded")
)

// exits is what the ways out of a loop depend on.
type exits struct {
	variables uint64
	// readsMemory is set if one loads, and isExternal if one tests what a call has given.
	readsMemory, isExternal bool
}

func exitsOf(r *absint.Run, loop *ir.Loop) (e exits) {
	for _, at := range loop.Exits {
		b := &r.Function.Blocks[at]
		e.variables |= b.X.Reads() | b.Y.Reads()
		e.readsMemory = e.readsMemory || loads(r, b.X) || loads(r, b.Y)
	}
	for _, d := range loop.Assigned {
		e.isExternal = e.isExternal || d.Direction == 0 && e.reads(d)
	}
	return e
}

func (e exits) reads(d ir.Induction) bool { return d.Var >= 64 || e.variables&(1<<d.Var) != 0 }

func loads(r *absint.Run, e *ir.Expr) bool {
	return e != nil &&
		(e.Op == ir.Load || e.Op == ir.Unknown || e.Op == ir.Var && r.Function.Variables[e.Value].InMemory ||
			loads(r, e.X) || loads(r, e.Y))
}

func iteration(r *absint.Run, i *absint.Iteration) {
	s, e := r.State, exitsOf(r, i.Loop)
	hasCounter := false
	for _, d := range i.Assigned {
		if d.Direction == 0 || !e.reads(d) {
			continue
		}
		hasCounter = true
		step := r.Scale(r.Sub(s.Var(d.Var), i.Head.Var(d.Var)), d.Direction)
		if least, why := s.Lower(step); least > 0 {
			holds(r, i, d, step, why)
			return
		}
	}
	switch {
	case len(i.Exits) == 0:
	case !e.isExternal && isUnchanged(r, i, e):
		if r.Violated(absint.Obligation{Property: changes}) {
			r.Report(absint.Finding{
				Rule: "progress", CWE: []int{835}, At: i.Span, Traits: []string{"certain"},
				Words: stuckWords,
			})
		}
	case hasCounter:
		checkStep(r, i, e)
	case r.Fails(absint.Obligation{Property: givesUp, Site: i.Site}) != nil && !slices.ContainsFunc(i.Assigned,
		func(d ir.Induction) bool { return d.Direction != 0 && !isOnlyCounted(r, i.Loop, d) }):
		r.Report(absint.Finding{
			Rule: "progress", CWE: []int{835}, At: i.Span, Trigger: schema.TriggerFailure, Traits: []string{"retries"},
			Words: retryWords, IsAssumed: true,
		})
	}
}

func holds(r *absint.Run, i *absint.Iteration, d ir.Induction, step absint.Value, why absint.Support) {
	switch {
	case r.Original != nil:
	case !step.IsConstant():
		r.Holds(absint.Obligation{Property: advances, Site: i.Site}, absint.Warrant{Support: why})
	case len(i.Exits) > 1 && isOnlyCounted(r, i.Loop, d) && exitsOf(r, i.Loop).isExternal && step.K == 1:
		r.Holds(absint.Obligation{Property: givesUp, Site: i.Site}, absint.Warrant{})
		for _, at := range i.Exits {
			if b := &r.Function.Blocks[at]; (b.X.Reads()|b.Y.Reads())&(1<<d.Var) != 0 {
				r.RelyOnGuard(b.Guard)
			}
		}
	default:
		r.Rely(d.Span, absint.OnSuccess)
	}
}

func isUnchanged(r *absint.Run, i *absint.Iteration, e exits) bool {
	return (!e.readsMemory || r.State.Effects == i.Head.Effects) &&
		!slices.ContainsFunc(i.Assigned, func(d ir.Induction) bool {
			return e.reads(d) && r.State.Var(d.Var) != i.Head.Var(d.Var)
		})
}

// checkStep handles a loop whose counters move by amounts that can be zero.
func checkStep(r *absint.Run, i *absint.Iteration, e exits) {
	warrant := r.Fails(absint.Obligation{Property: advances, Site: i.Site})
	if warrant == nil || !warrant.Support.IsGuarded() {
		return
	}
	for _, d := range i.Assigned {
		step := r.Scale(r.Sub(r.State.Var(d.Var), i.Head.Var(d.Var)), d.Direction)
		if d.Direction == 0 || !e.reads(d) || step.IsConstant() || r.State.Vetting(step) != nil {
			continue
		}
		f := absint.Finding{
			Rule: "progress", CWE: []int{835}, At: d.Span, Subject: step, Warrant: warrant,
			Words: stepWords,
		}
		if r.Flags(step).Has(absint.FromBytes) {
			f.Trigger = schema.TriggerInput
		}
		r.Report(f)
		return
	}
}

// isOnlyCounted reports whether a loop does nothing with a variable but count and test it.
func isOnlyCounted(r *absint.Run, loop *ir.Loop, d ir.Induction) bool {
	for _, at := range loop.Blocks {
		b := &r.Function.Blocks[at]
		if (b.X.Reads()|b.Y.Reads())&(1<<d.Var) != 0 && (loads(r, b.X) || loads(r, b.Y)) {
			return false
		}
		for _, instr := range r.Function.Instrs(b) {
			reads, kills := r.Function.Effect(&instr)
			if reads&^kills&(1<<d.Var) != 0 {
				return false
			}
		}
	}
	return true
}

// call requires that a number which grows with each call of the function by itself has a limit.
func call(r *absint.Run, c *absint.Call) {
	if c.Name != r.Function.Name || c.Target != nil {
		return
	}
	o, isCounted := absint.Obligation{Property: bounded, Site: c.Site}, false
	for place, v := range c.Values {
		own := r.Symbol(v.Form)
		if own.Kind != absint.Param || int(own.Index) != place || v.K == 0 || own.Flags.Has(absint.IsPointer) {
			continue
		}
		isCounted = true
		if why := r.State.Tested(v.Form); why.IsGuarded() {
			r.Holds(o, absint.Warrant{Support: why})
			return
		}
	}
	if warrant := r.Fails(o); warrant != nil && (isCounted || r.Function.IsEditedAtEntry) &&
		r.LostGuard(warrant).Role != ir.Choice {
		r.Report(absint.Finding{
			Rule: "depth", CWE: []int{674}, At: c.Span, Warrant: warrant,
			Words: depthWords,
		})
	}
}
