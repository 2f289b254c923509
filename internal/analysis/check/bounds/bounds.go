// Package bounds checks that an access stays inside its buffer.
//
// An extent is known from a declaration or an allocation. Otherwise the original's own guards are beliefs about it:
// "if (k >= w) return; t[k]" suggests that w bounds t, and "if (len < 4) return; p[3]" that len measures p. A variant
// is flawed if it cannot show any of the original's limits, and has no other of its own.
package bounds

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "bounds",
	Rules: []string{
		"upper-bound", "lower-bound", "short-input", "off-by-one", "wrong-size", "terminator", "unbounded-call",
		"overflow", "underflow", "conversion",
	},
	Access: access, Store: store, Keep: keep, Call: call, Iteration: scan, Exit: exit,
}

var (
	belowEnd    = absint.NewProperty("below-end")
	aboveStart  = absint.NewProperty("above-start")
	naturalSize = absint.NewProperty("natural-size")
)

// Where a limit comes from.
const (
	declared = "declared" // a declaration or an allocation
	measured = "measured" // a length or an end that goes with the pointer
	compared = "compared" // another value that the index is compared with
	constant = "constant" // a number that it is compared with
	guessed  = "guessed"  // a length that goes with the pointer by its name
)

func access(r *absint.Run, a *absint.Access) {
	if a.Base == 0 || a.IsCall || a.IsHandle || r.Flags(a.Address).Has(absint.IsUndefined) {
		return
	}
	base := absint.Value{Form: a.Base}
	// The kernel refuses a size that is negative.
	if !a.IsPrefix && !a.IsString && !a.Size.IsConstant() && !a.IsSigned && (!a.IsTolerant || a.IsGuessed) {
		checkSize(r, a)
	}
	if a.Address.Form != a.Base || a.Address.K < 0 {
		checkStart(r, a, r.Sub(a.Address, base))
	}
	switch {
	case a.IsPrefix: // it stops at a terminator
	case a.IsString:
		useString(r, a.Place, base, a.Via, a.IsGuessed)
	default:
		checkEnd(r, a, r.Add(a.Address, a.Size))
	}
}

func checkEnd(r *absint.Run, a *absint.Access, end absint.Value) {
	o := absint.Obligation{Property: belowEnd, Site: a.Site, Subject: end.Form}
	buffer := *r.Symbol(a.Base)
	if buffer.Flags.Has(absint.HasExtent) && !a.IsEstimate {
		limit := r.Add(absint.Value{Form: a.Base}, buffer.B)
		if checkExtent(r, a, o, end, limit) || buffer.B.IsConstant() {
			return
		}
	}
	if end.Form == a.Base && !mayBeMeasured(r, a) {
		return
	}
	own := findLimits(r, a, end)
	if own.isOwnLength {
		return
	}
	if r.Original == nil {
		if len(own.Limits) > 0 {
			most, _ := r.State.Upper(r.Sub(end, own.Limits[0]))
			own.Base, own.IsWeak, own.Slack = a.Base, r.Wraps(own.Support) != nil, -most
			r.Holds(o, own.Warrant)
			r.Rely(a.Span, absint.OnSuccess)
		} else {
			r.Fails(o)
		}
		return
	}
	if warrant := r.Fails(o); warrant != nil && warrant.Base == a.Base && r.IsWorthReporting(a.Span) {
		compareLimits(r, a, end, warrant, own)
	}
}

// checkExtent reports whether a known extent has settled the matter.
func checkExtent(r *absint.Run, a *absint.Access, o absint.Obligation, end, limit absint.Value) bool {
	s := r.State
	over := r.Sub(end, limit)
	if extent := r.Symbol(a.Base).B; end.Form == a.Base && r.Symbol(extent.Form).Kind == absint.Named {
		return true // a constant of unknown value is taken to be large enough for a constant index
	}
	most, why := s.Upper(over)
	if most > 0 {
		known, _ := s.Upper(s.WithKnownCharacters(over))
		most = min(most, known)
	}
	if most <= 0 {
		wraps := r.Wraps(why)
		if r.Original == nil {
			relyOnExtent(r, a, over, most)
			if end.Form != a.Base || limit.Form != a.Base || a.IsCopy {
				r.Holds(o, absint.Warrant{
					Support: why, Limits: []absint.Value{limit}, Basis: declared, Base: a.Base, IsWeak: wraps != nil,
					Slack: -most,
				})
			}
		} else if wraps != nil {
			reportWrap(r, a, r.Original.WarrantOf(o), wraps)
		}
		return true
	}
	if least, _ := s.Lower(over); least > 0 {
		// A system call reads no more of an option than its type has.
		if r.Violated(o) && (!a.IsTolerant || a.IsWrite || a.IsSent || a.IsGuessed) {
			reportOverrun(r, a, overrun{end: end, limit: limit, most: most, isCertain: true}, r.Original.WarrantOf(o))
		}
		return true
	}
	if limit.Form != a.Base && r.Original == nil {
		return false
	}
	warrant := r.Fails(o)
	if warrant == nil || warrant.Basis != declared {
		return warrant == nil && limit.Form == a.Base
	}
	if r.IsWorthReporting(a.Span) && !isInDoubt(r, a, end) {
		reportOverrun(r, a, overrun{end: end, limit: limit, most: most}, warrant)
	}
	return true
}

// isInDoubt reports whether something that is not understood may bound an access, or the original overruns it anyway.
func isInDoubt(r *absint.Run, a *absint.Access, end absint.Value) bool {
	return r.State.Vetting(r.Sub(end, absint.Value{Form: a.Base})) != nil ||
		end.Form != a.Base && r.Original.HasFailed(absint.Obligation{Property: belowEnd, Subject: end.Form})
}

// relyOnExtent marks what makes an access fit: the size of its buffer, and the operations that keep its index small.
func relyOnExtent(r *absint.Run, a *absint.Access, over absint.Value, most int64) {
	buffer := r.Symbol(a.Base)
	if buffer.Kind == absint.Local && most > -max(a.Element, 1) && int(buffer.Index) < len(r.Function.Variables) {
		r.Rely(r.Function.Variables[buffer.Index].Span, absint.OnSuccess)
	} else if m := r.State.Mark(absint.Acquired, absint.Value{Form: a.Base}); m != nil {
		r.Rely(m.Span, absint.OnSuccess)
	}
	how := absint.OnSuccess
	for _, term := range r.Terms(over.Form) {
		if r.Symbol(term.Symbol).Kind == absint.Operation {
			how = absint.OnGuard
		}
	}
	if a.IsCopy || !over.IsConstant() || most == 0 {
		r.Rely(a.Span, how)
	}
}

func compareLimits(r *absint.Run, a *absint.Access, end absint.Value, warrant *absint.Warrant, own limits) {
	s := r.State
	worst := overrun{end: end, limit: warrant.Limits[0], most: absint.Infinity}
	for _, limit := range warrant.Limits {
		most, why := s.Upper(r.Sub(end, limit))
		if most <= 0 {
			if wraps := r.Wraps(why); wraps != nil {
				reportWrap(r, a, warrant, wraps)
			}
			return
		}
		if most < worst.most {
			worst.limit, worst.most = limit, most
		}
	}
	isWeaker := func(mine absint.Value) bool {
		return slices.Contains(warrant.Through, mine) ||
			slices.ContainsFunc(warrant.Limits, func(limit absint.Value) bool { return isLooser(r, a, mine, limit) })
	}
	if slices.ContainsFunc(own.Limits, func(mine absint.Value) bool {
		return !isWeaker(mine)
	}) || hasRoom(r, a, worst) || isVector(r, a) || isInDoubt(r, a, end) || endsItself(r, a, warrant) ||
		end.Form == a.Base && s.Vetting(absint.Value{Form: a.Base}) != nil {
		return
	}
	reportOverrun(r, a, worst, warrant)
}

// endsItself reports whether a text is read up to its terminator. A number that also ends the loop is then about the
// place that it goes to.
//
//	while (*from && n < 62)
//		word[n++] = *from++;
func endsItself(r *absint.Run, a *absint.Access, warrant *absint.Warrant) bool {
	return warrant.Basis == constant && !a.IsWrite && a.Element == 1 && r.IsText(a.Base)
}

// isLooser reports whether one limit is another with something added. Of two numbers, the larger may be the extent
// just as well, unless they differ by one element.
func isLooser(r *absint.Run, a *absint.Access, mine, limit absint.Value) bool {
	if limit.Form == a.Base {
		return mine.Form == a.Base && mine.K-limit.K == max(a.Element, 1)
	}
	return !slices.ContainsFunc(r.Terms(limit.Form), func(term absint.Term) bool {
		return term.Times > 0 && r.Times(mine, term.Symbol) < term.Times
	})
}
