// Package leak checks that a function gives back what it owns.
//
// Ownership is a belief: what the original releases before an exit, it owned there. A variant leaks if it leaves in
// the same way without the release, and no such path of the original does.
package leak

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
)

// Checker is the family's checker.
var Checker = &absint.Checker{Family: "leak", Rules: []string{"leak"}, Release: release, Exit: exit}

func release(r *absint.Run, e *absint.Release) { r.RelyOnPath(e.Span) }

func isRelease(m absint.Mark) bool { return m.Kind == absint.Freed || m.Kind == absint.Dropped }

func exit(r *absint.Run, e *absint.Exit) {
	if r.Original == nil || r.Original.HasLostExits || r.Function.Name == "main" {
		return
	}
	var seen []absint.Value
	for i := range r.Original.Exits {
		other := &r.Original.Exits[i]
		for _, m := range other.State.Marks {
			if isRelease(m) && !m.Maybe && isAlike(e, other, m.Subject) && !slices.Contains(seen, m.Subject) {
				seen = append(seen, m.Subject)
				check(r, e, m)
			}
		}
	}
}

// isAlike reports whether two exits both fail or both succeed, after the same call was last given a value.
func isAlike(a, b *absint.Exit, v absint.Value) bool {
	lent := func(e *absint.Exit) uint32 {
		if m := e.State.Mark(absint.Acquired, v); m != nil {
			return m.Lent
		}
		return 0
	}
	return (a.State.Cause == absint.Ordinary) == (b.State.Cause == absint.Ordinary) && lent(a) == lent(b) ||
		a.State.Cause != absint.Ordinary && b.State.Cause != absint.Ordinary && lent(a) == 0
}

// isKept reports whether a path ends with a value that it has and has not released.
func isKept(r *absint.Run, e *absint.Exit, v absint.Value) bool {
	s := e.State
	if slices.ContainsFunc(s.Marks, func(m absint.Mark) bool { return isRelease(m) && m.Subject == v }) ||
		e.HasValue && e.Value == v {
		return false
	}
	if most, _ := s.Upper(v); most < 0 || most == 0 && r.Flags(v).Has(absint.IsPointer|absint.Untyped) {
		return false
	}
	return !r.Flags(v).Has(absint.Inner) || s.Mark(absint.Acquired, v) != nil || s.Mark(absint.Retained, v) != nil ||
		s.Holder(v) >= 0
}

func check(r *absint.Run, e *absint.Exit, released absint.Mark) {
	s, v := e.State, released.Subject
	own := *r.Symbol(v.Form)
	if !isKept(r, e, v) || own.Flags.Has(absint.Managed|absint.Joined) || hasCleanup(r, v) ||
		slices.ContainsFunc(r.Original.Exits, func(other absint.Exit) bool {
			return isAlike(e, &other, v) && isKept(r, &other, v)
		}) {
		return
	}
	f := absint.Finding{Rule: "leak", CWE: []int{401}, At: e.Span, Subject: v, IsGuessed: released.Guessed}
	// An edit that neither takes the release away nor adds a way past it has mostly just made two paths look alike.
	f.Add(absint.Doubt+"release-kept", r.KeepsInOrder(released.Span) && !slices.Contains(r.Source.Origins, -1))
	if released.IsHandle || released.Kind == absint.Dropped {
		f.CWE = []int{772}
	}
	acquired := s.Mark(absint.Acquired, v)
	if acquired == nil {
		acquired = s.Mark(absint.Retained, v)
	}
	switch {
	case acquired != nil && acquired.Maybe:
		return
	case acquired != nil:
		acquired = new(*acquired)
		if acquired.Escaped {
			f.Traits = append(f.Traits, "stored")
			f.IsAssumed = true
		}
	case !isAbandoned(r, e, v):
		return
	default:
		f.Traits = append(f.Traits, "not-acquired-here")
		f.IsAssumed = true
	}
	f.Words = words(released, acquired)
	r.Report(f)
}

// isAbandoned reports whether nothing else can still release a value that the function was handed or has found.
func isAbandoned(r *absint.Run, e *absint.Exit, v absint.Value) bool {
	s, own := e.State, r.Symbol(v.Form)
	place := v
	switch own.Kind {
	case absint.Loaded:
		place = own.A
		if _, isReplaced := s.Stored(place); isReplaced {
			return true
		}
	case absint.Member:
	default:
		return own.Kind != absint.Global
	}
	root := absint.Value{Form: r.Root(place)}
	return s.Mark(absint.Freed, root) != nil || r.Symbol(root.Form).Kind == absint.Local
}

func hasCleanup(r *absint.Run, v absint.Value) bool {
	number := r.State.Holder(v)
	for ; number >= 0; number-- {
		if r.Function.Variables[number].HasCleanup && r.State.Var(int32(number)) == v {
			return true
		}
	}
	return false
}
