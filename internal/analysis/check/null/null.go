// Package null checks that a pointer which is dereferenced is neither null nor one of Linux's error pointers.
//
// A test against null in the original is taken as its belief that the pointer can be null.
package null

import (
	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// Checker is the family's checker.
var Checker = &absint.Checker{Family: "null", Rules: []string{"null"}, Access: access}

var (
	notNull  = absint.NewProperty("not-null")
	notError = absint.NewProperty("not-error")
)

// firstPage is the bytes from address 0 that an offset from null lands in.
const firstPage = 1 << 12

func access(r *absint.Run, a *absint.Access) {
	pointer := absint.Value{Form: a.Base}
	switch {
	case a.IsTolerant || a.IsCopy && r.State.IsZero(a.Size):
	case a.Base == 0:
		if a.Address.IsConstant() && -firstPage < a.Address.K && a.Address.K < firstPage &&
			r.Violated(absint.Obligation{Property: notNull, Site: a.Site}) {
			r.Report(absint.Finding{
				Rule: "null", CWE: []int{476}, At: a.Span, Via: a.Via, Traits: []string{"certain"},
				Words: words(*a, "null"),
			})
		}
	case r.Symbol(a.Base).Lo < 1 && !r.Flags(pointer).Has(absint.IsUndefined):
		if r.State.IsDereferenced(a.Base) {
			return
		}
		isSet, why := r.State.IsNonZero(pointer)
		oblige(r, a, notNull, isSet, why)
		if lowest, why := r.State.Lower(pointer); lowest < 0 || r.IsSignTest(why) || r.Symbol(a.Base).Lo == -1 { // mmap
			oblige(r, a, notError, lowest >= 0, why)
		}
	}
}

func oblige(r *absint.Run, a *absint.Access, property absint.Property, holds bool, why absint.Support) {
	pointer := absint.Value{Form: a.Base}
	o := absint.Obligation{Property: property, Site: a.Site, Subject: a.Base}
	if holds {
		if why.IsGuarded() {
			// A pointer that the code merely does without is null in ordinary use.
			role := r.Guard(why).Role
			isRoutine := role != ir.Check && role != ir.Leave && !r.Flags(pointer).Has(absint.Fallible)
			r.Holds(o, absint.Warrant{Support: why, IsRoutine: isRoutine})
		}
		return
	}
	warrant := r.Fails(o)
	if warrant == nil || r.State.Vetting(pointer) != nil || !r.IsWorthReporting(a.Span) {
		return
	}
	// A pointer that is tested for errors is never null, unless its source is known to say otherwise.
	if lowest, why := r.State.Lower(pointer); lowest == 0 && r.IsSignTest(why) &&
		!r.Flags(pointer).Has(absint.Nullable) {
		return
	}
	bad := "null"
	if property == notError {
		bad = "an error pointer"
	}
	f := absint.Finding{
		Rule: "null", CWE: []int{476}, At: a.Span, Via: a.Via, Subject: pointer, Bad: absint.Zero, Warrant: warrant,
		Words: words(*a, bad),
	}
	describeSource(r, &f)
	r.Report(f)
}

func describeSource(r *absint.Run, f *absint.Finding) {
	source := r.Symbol(f.Subject.Form)
	f.IsAssumed = !source.Flags.Has(absint.Nullable)
	// A library tests its arguments to be kind. That is no flaw until some caller is seen to pass null.
	if known := r.Facts.Of(source.Source); source.Kind == absint.Param {
		f.NeedsNewCaller = known.Seen[facts.Literal].Hull(known.Seen[facts.Failure]).Meet(absint.Zero).IsEmpty()
		// The facts do not tell one call from another, so that caller has often ruled null out.
		f.Add(absint.Doubt+"argument", !f.NeedsNewCaller)
	}
	if source.Kind == absint.Loaded && r.Facts.Of(source.Source).Uses[facts.TestsZero] > 2 {
		f.Traits = append(f.Traits, "field-tested")
	}
}
