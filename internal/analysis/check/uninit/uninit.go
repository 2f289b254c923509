// Package uninit checks that what is read or sent out has been set.
//
// An unknown function is taken to set what it is given the address of, but only if the caller looks at its result.
package uninit

import (
	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "uninit", Rules: []string{"uninitialised", "disclosure", "error-check"},
	Use: use, Store: store, Call: call, Access: access, Exit: exit,
}

var (
	isSet     = absint.NewProperty("is-set")
	isHeeded  = absint.NewProperty("is-heeded")
	isCleared = absint.NewProperty("is-cleared")
)

func use(r *absint.Run, u *absint.Use) {
	for _, term := range r.Terms(u.Value.Form) {
		part := absint.Value{Form: term.Symbol}
		switch own := *r.Symbol(term.Symbol); {
		case own.Kind == absint.Operation:
			use(r, &absint.Use{Place: u.Place, Value: own.A, Usage: u.Usage})
			use(r, &absint.Use{Place: u.Place, Value: own.B, Usage: u.Usage})
		case own.Kind == absint.Undefined:
			// A field of unknown type may be an array, whose address is all that is used.
			if !own.Flags.Has(absint.Untyped) || u.Usage == absint.UsedAsValue {
				useUndefined(r, u, part, &own)
			}
		case own.Kind == absint.Loaded && own.Flags.Has(absint.MayBeUnset):
			useOutput(r, u, part, own.B)
		}
	}
}

func useUndefined(r *absint.Run, u *absint.Use, v absint.Value, own *absint.Symbol) {
	root := r.Root(own.A)
	if !r.Violated(absint.Obligation{Property: isSet, Site: u.Site, Subject: v.Form}) || r.Original.IsBlurred(v.Form) ||
		r.Original.IsBlurred(root) && root != 0 {
		return
	}
	f := absint.Finding{Rule: "uninitialised", CWE: []int{457}, At: u.Span, Words: unsetWords(v)}
	if r.Symbol(r.Base(own.A)).Kind == absint.Member || r.Symbol(root).Kind == absint.Allocation {
		f.CWE, f.Traits = []int{908}, []string{absint.Doubt + "member"} // a call that is not followed may set it
	} else if r.Symbol(root).Kind == absint.Local {
		f.Traits = []string{"addressed"}
	}
	f.IsEvident = r.WasCleared(root)
	r.Report(f)
}

// useOutput requires that the result of the call which was to set a value has been tested.
func useOutput(r *absint.Run, u *absint.Use, v, result absint.Value) {
	o := absint.Obligation{Property: isHeeded, Site: u.Site, Subject: v.Form}
	if why := r.State.Tested(result.Form); why.IsGuarded() && !isFailure(r, result, o) {
		lo, hi := r.State.Range(result)
		r.Holds(o, absint.Warrant{Support: why, Limits: []absint.Value{absint.Constant(lo), absint.Constant(hi)}})
		return
	}
	warrant := r.Fails(o)
	if warrant == nil || r.State.Vetting(result) != nil || r.LostGuard(warrant).Role == ir.Choice {
		return
	}
	source := r.Symbol(result.Form)
	f := absint.Finding{
		Rule: "error-check", CWE: []int{252, 457}, At: u.Span, Subject: result, Warrant: warrant,
		Words: outputWords(v),
	}
	if source.Flags.Has(absint.Guessed) {
		f.IsAssumed = true
		f.Traits = []string{"unknown-callee"}
	}
	r.Report(f)
}

// isFailure reports whether a variant has a result in a range that the original never goes on with.
func isFailure(r *absint.Run, result absint.Value, o absint.Obligation) bool {
	if r.Original == nil {
		return false
	}
	warrant := r.Original.WarrantOf(o)
	if warrant == nil || len(warrant.Limits) != 2 {
		return false
	}
	lo, hi := r.State.Range(result)
	return hi < warrant.Limits[0].K || lo > warrant.Limits[1].K
}

// store relies on a constant that is given to a variable as its default, and on the clearing of an object.
func store(r *absint.Run, s *absint.Store) {
	target := s.Instr.X
	switch {
	case r.Original != nil:
	case s.Instr.Op == ir.Clear:
		r.Rely(s.Span, absint.OnGuard)
	case !s.Value.IsConstant():
	case target.Op == ir.Load:
		if r.Symbol(r.Root(s.Address)).Flags.Has(absint.Unfilled) {
			r.Rely(s.Span, absint.OnSuccess)
		}
	case !r.Flags(r.State.Var(int32(target.Value))).Has(absint.IsUndefined) && !s.Instr.IsInitial:
	case r.Function.Variables[target.Value].InMemory || r.Function.IsReadAfter(s.Block, s.At):
		how := absint.OnSuccess
		// A pointer that is null until it is needed is most often read on an error path.
		if v := &r.Function.Variables[target.Value]; v.Type.Kind == ctype.Pointer && (v.Assignments > 0 || v.InMemory) {
			how = absint.OnGuard
		}
		r.Rely(s.Span, how)
	}
}

func call(r *absint.Run, c *absint.Call) {
	if r.Original != nil {
		return
	}
	if target, fills := c.Value(model.Written); fills && c.Model.Place(model.Fill) >= 0 &&
		r.Symbol(r.Root(target)).Flags.Has(absint.Unfilled) {
		r.Rely(c.Span, absint.OnSuccess)
	} else if c.Model.Result == model.Zeroed {
		r.Rely(c.Span, absint.OnSuccess)
	}
	for _, v := range c.Values {
		if c.IsSummarised && r.Symbol(v.Form).Flags.Has(absint.Unfilled) && r.State.IsUntouched(v) &&
			r.Function.Guards[c.Guard].Test != 0 && r.Symbol(v.Form).Kind == absint.Local {
			if _, isStored := r.State.Stored(v); !isStored {
				r.RelyOnGuard(c.Guard)
			}
		}
	}
}

// access requires that an object which leaves the program has been written whole.
func access(r *absint.Run, a *absint.Access) {
	if !a.IsSent || a.IsField {
		return
	}
	object := *r.Symbol(a.Base)
	if object.Kind != absint.Local && object.Kind != absint.Allocation ||
		r.Original != nil && !object.Flags.Has(absint.Unfilled) {
		return
	}
	o := absint.Obligation{Property: isCleared, Site: a.Site}
	if r.State.IsCleared(a.Base) {
		r.Holds(o, absint.Warrant{})
		return
	}
	if r.Fails(o) == nil || isFilled(r, a.Base, &object) {
		return
	}
	f := absint.Finding{
		Rule: "disclosure", CWE: []int{200, 908}, At: a.Span, Via: a.Via,
		Words: disclosureWords(*a),
	}
	if !r.State.IsOnlyStoredTo(a.Base) || !object.Flags.Has(absint.HasExtent) {
		f.IsAssumed = true
		f.Traits = []string{"unknown-layout"}
	}
	r.Report(f)
}

// isFilled reports whether stores to an object's fields cover all its bytes.
func isFilled(r *absint.Run, base absint.Form, object *absint.Symbol) bool {
	written := int64(0)
	r.State.EachStore(func(address, _ absint.Value) {
		if r.Root(address) == base {
			written += r.Symbol(r.Base(address)).B.K
		}
	})
	return object.Flags.Has(absint.HasExtent) && object.B.IsConstant() && written >= object.B.K
}

// exit requires that a new block which is handed on was cleared, if the original's was and its fields are tested.
func exit(r *absint.Run, e *absint.Exit) {
	for _, m := range e.State.Marks {
		block := r.Symbol(m.Subject.Form)
		if m.Kind != absint.Acquired || block.Kind != absint.Allocation || !block.B.IsConstant() ||
			!m.Escaped && e.Value != m.Subject ||
			e.State.Cause != absint.Ordinary {
			continue
		}
		o := absint.Obligation{Property: isCleared, Site: block.Site}
		if e.State.IsCleared(m.Subject.Form) {
			r.Holds(o, absint.Warrant{})
		} else if block.Flags.Has(absint.Unfilled) && r.Fails(o) != nil && e.State.IsOnlyStoredTo(m.Subject.Form) &&
			!isFilled(r, m.Subject.Form, block) {
			r.Report(absint.Finding{
				Rule: "uninitialised", CWE: []int{908, 665}, At: e.Span, Traits: []string{"handed-on"},
				Words: unclearedWords(m.Subject, m.Span), IsAssumed: true,
			})
		}
	}
}
