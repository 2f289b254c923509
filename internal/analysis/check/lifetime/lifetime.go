// Package lifetime checks that nothing is used or freed after it is gone, and that no stale pointer is left behind.
package lifetime

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "lifetime", Rules: []string{"free-order", "double-free", "dangling-pointer", "reference", "stack-address"},
	Result: result, Access: access, Call: call, Release: release, Store: store, Exit: exit,
}

var (
	alive     = absint.NewProperty("alive")
	freedOnce = absint.NewProperty("freed-once")
	outlives  = absint.NewProperty("outlives")
)

// waited marks pending work that has been waited for.
var waited = absint.NewMarkKind()

func result(r *absint.Run, c *absint.CallResult) {
	if c.Model.Traits.Has(model.Waits) && len(c.Values) > 0 {
		r.SetMark(absint.Mark{Kind: waited, Subject: c.Values[0], Span: c.Span})
	}
}

// gone returns the mark of a value that has been freed or given back, or nil.
func gone(s *absint.State, v absint.Value) *absint.Mark {
	if m := s.Mark(absint.Freed, v); m != nil {
		return m
	}
	// A reference that was given back was the last only if this function took it.
	if m := s.Mark(absint.Dropped, v); m != nil && (!m.Guessed || s.Mark(absint.Acquired, v) != nil) &&
		s.Retention(v) == nil && s.Symbol(v.Form).Kind != absint.Member &&
		s.Symbol(v.Form).Kind != absint.Local && s.Symbol(v.Form).Kind != absint.Global {
		return m
	}
	return nil
}

func access(r *absint.Run, a *absint.Access) {
	if len(r.State.Marks) > 0 {
		use(r, a.Place, absint.Value{Form: a.Base}, a.Via, nil)
	}
}

func call(r *absint.Run, c *absint.Call) {
	if c.Model.Traits.Has(model.Waits) || c.Model.Role(0) == model.Retained {
		r.Rely(c.Span, absint.OnGuard)
	}
	if len(r.State.Marks) == 0 || c.IsSummarised {
		return
	}
	for place, v := range c.Values {
		if c.Model.Role(place) == model.Any && r.State.Mark(absint.Freed, absint.Value{Form: r.Root(v)}) != nil {
			use(r, c.Place, absint.Value{Form: r.Root(v)}, nil, []string{"handed-on"})
		}
	}
}

func use(r *absint.Run, at ir.Place, pointer absint.Value, via *absint.Via, traits []string) {
	m := gone(r.State, pointer)
	if m == nil || !r.Violated(absint.Obligation{Property: alive, Site: at.Site, Subject: pointer.Form}) || m.Maybe {
		return
	}
	f := after(m, at.Span, "free-order", 416)
	f.Via, f.Traits = via, append(f.Traits, traits...)
	f.Words = useWords(*m)
	r.Report(f)
}

// after starts a finding about what follows a release.
func after(m *absint.Mark, at ir.Span, rule string, weakness int) absint.Finding {
	f := absint.Finding{Rule: rule, CWE: []int{weakness}, At: at, Subject: m.Subject, IsGuessed: m.Guessed}
	if m.Kind == absint.Dropped {
		f.IsAssumed, f.Traits = true, []string{"counted"}
	}
	return f
}

func release(r *absint.Run, e *absint.Release) {
	pointer := e.Mark.Subject
	if pointer.IsConstant() {
		return
	}
	// Moving a release, or adding one, matters on the error paths around it.
	if r.Original == nil && r.State.Cause != absint.Ordinary {
		r.RelyOnPath(e.Span)
		r.Rely(e.Span, absint.OnlyIfKept)
	}
	m := gone(r.State, pointer)
	if m == nil || !r.Violated(absint.Obligation{
		Property: freedOnce, Site: e.Site, Subject: pointer.Form,
	}) || m.Maybe ||
		m.Guessed && r.Source.Tokens[m.Span.First].Text != r.Source.Tokens[e.Span.First].Text {
		return
	}
	f := after(m, e.Span, "double-free", 415)
	if m.IsHandle && !r.Flags(pointer).Has(absint.IsPointer|absint.Untyped) {
		if most, _ := r.State.Upper(pointer); most < 0 { // it was never open
			return
		}
		f.CWE = []int{1341} // a descriptor is no memory
	}
	f.Words = twiceWords(*m)
	r.Report(f)
}

// store relies on the nulling of a pointer that has been freed.
func store(r *absint.Run, s *absint.Store) {
	if r.Original != nil || s.Value != (absint.Value{}) || len(r.State.Marks) == 0 {
		return
	}
	for _, m := range r.State.Marks {
		isHeld := s.Instr.X.Op == ir.Var && r.State.Var(int32(s.Instr.X.Value)) == m.Subject ||
			s.Address.Form != 0 && holder(r, m.Subject) == s.Address
		if isHeld && (m.Kind == absint.Freed || m.Kind == absint.Dropped || m.Kind == absint.Acquired && m.Escaped) {
			r.Rely(s.Span, absint.OnGuard)
		}
	}
}

// holder returns the address at which a value is kept, or the zero Value.
func holder(r *absint.Run, v absint.Value) absint.Value { return holderIn(r.State, v) }

func holderIn(s *absint.State, v absint.Value) (address absint.Value) {
	if own := s.Symbol(v.Form); own.Kind == absint.Loaded && v.K == 0 {
		if _, isReplaced := s.Stored(own.A); !isReplaced && s.IsUntouched(own.A) {
			address = own.A
		}
	}
	s.EachStore(func(at, value absint.Value) {
		if value == v {
			address = at
		}
	})
	return address
}

// staleAt returns the address outside the function that still holds a freed pointer, or the zero Value.
func staleAt(s *absint.State, m *absint.Mark) absint.Value {
	address := holderIn(s, m.Subject)
	root := absint.Value{Form: s.Root(address)}
	if m.Kind != absint.Freed || m.Maybe || !s.Flags(m.Subject).Has(absint.IsPointer|absint.Untyped) ||
		root.Form == 0 || s.Symbol(root.Form).Kind == absint.Local ||
		gone(s, root) != nil || s.Flags(root).Has(absint.Inner) {
		return absint.Value{}
	}
	return address
}

func exit(r *absint.Run, e *absint.Exit) {
	if e.HasValue {
		checkResult(r, e)
	}
	// An error path that comes after a release must keep clear of the clean-up.
	if m := e.State.FirstMark(absint.Freed); m != nil && !m.Maybe && e.State.Cause != absint.Ordinary {
		r.Rely(e.State.Rejection, absint.OnGuard)
	}
	if r.Original == nil || r.Original.HasLostExits {
		return
	}
	for i := range e.State.Marks {
		checkStale(r, e, &e.State.Marks[i])
	}
	checkReferences(r, e)
}

func checkResult(r *absint.Run, e *absint.Exit) {
	root := r.Symbol(r.Root(e.Value))
	if m := e.State.Mark(absint.Freed, e.Value); m != nil && !m.IsHandle {
		use(r, e.Place, e.Value, nil, []string{"handed-on"})
	}
	switch {
	case root.Kind == absint.Global && r.Original == nil && int(root.Index) < len(r.Function.Variables) &&
		r.Function.Variables[root.Index].IsStatic:
		r.Rely(r.Function.Variables[root.Index].Span, absint.OnSuccess)
	case root.Kind == absint.Local && r.Violated(absint.Obligation{Property: outlives, Site: e.Site}):
		r.Report(absint.Finding{
			Rule: "stack-address", CWE: []int{562}, At: e.Span, Traits: []string{"certain"},
			Words: stackWords(root.Name),
		})
	}
}

func checkStale(r *absint.Run, e *absint.Exit, m *absint.Mark) {
	address := staleAt(e.State, m)
	if address.Form == 0 {
		return
	}
	isFreed := false
	for _, exit := range r.Original.Exits {
		for i := range exit.State.Marks {
			if own := &exit.State.Marks[i]; own.Kind == absint.Freed && own.Subject == m.Subject {
				isFreed = true
				if _, isReplaced := exit.State.Stored(address); holderIn(exit.State, own.Subject) == address ||
					!isReplaced && r.Symbol(m.Subject.Form).Kind == absint.Loaded {
					return
				}
			}
		}
	}
	if !isFreed {
		return // a new release is far more often the cure of a leak
	}
	f := after(m, e.Span, "dangling-pointer", 416)
	f.Words, f.IsAssumed = staleWords(*m, address), true
	uses := r.Facts.Of(r.PlaceAt(address)).Uses
	f.Add("in-output", r.PlaceAt(address) == 0) // callers seldom look at the output of a call that has failed
	if uses[facts.TestsZero] > 1 {
		f.Traits = append(f.Traits, "field-tested")
	}
	if uses[facts.Frees] > 1 {
		f.Traits = append(f.Traits, "field-freed-elsewhere")
	}
	r.Report(f)
}

// checkReferences looks for a reference that is kept or given back without having been taken, and for work that is
// not waited for, where every path of the original does both.
func checkReferences(r *absint.Run, e *absint.Exit) {
	var seen []absint.Value
	for _, exit := range r.Original.Exits {
		for _, m := range exit.State.Marks {
			if m.Kind != absint.Retained && m.Kind != waited || m.Maybe || slices.Contains(seen, m.Subject) {
				continue
			}
			seen = append(seen, m.Subject)
			if !lacks(e, m) || slices.ContainsFunc(r.Original.Exits, func(other absint.Exit) bool {
				return lacks(&other, m)
			}) {
				continue
			}
			f := absint.Finding{
				Rule: "reference", CWE: []int{416}, At: e.Span, Subject: m.Subject,
				Words: referenceWords(m),
			}
			if m.Kind == waited {
				f.Rule, f.Trigger, f.Traits = "dangling-pointer", schema.TriggerRace, []string{"pending-work"}
				f.Words = workWords(m)
			} else {
				f.IsGuessed = m.Guessed
			}
			r.Report(f)
		}
	}
}

// lacks reports whether a path ends without a mark that what it has done calls for.
func lacks(e *absint.Exit, m absint.Mark) bool {
	s := e.State
	if s.Mark(m.Kind, m.Subject) != nil || s.IsZero(m.Subject) {
		return false
	}
	if m.Kind == waited {
		return slices.ContainsFunc(s.Marks, func(own absint.Mark) bool {
			return (own.Kind == absint.Freed || own.Kind == absint.Dropped) && !own.Maybe
		})
	}
	isKept := e.HasValue && e.Value == m.Subject
	s.EachStore(func(address, value absint.Value) {
		isKept = isKept || value == m.Subject && s.Symbol(s.Root(address)).Kind != absint.Local
	})
	dropped := s.Mark(absint.Dropped, m.Subject)
	return isKept || dropped != nil && !dropped.Maybe
}
