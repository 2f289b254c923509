// Package integer checks divisions, differences, narrowing conversions, shifts and the sizes of allocations.
//
// Most arithmetic could overflow for all that is known, so a sum or a product is checked only where it gives the size
// of an allocation, or where the original has a guard against just that.
package integer

import (
	"fmt"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "integer", Rules: []string{"zero-divisor", "overflow", "underflow", "conversion"},
	Arithmetic: arithmetic, Call: allocation, Keep: keep,
}

var (
	nonZero     = absint.NewProperty("non-zero")
	noBorrow    = absint.NewProperty("no-borrow")
	noCarry     = absint.NewProperty("no-carry")
	fits        = absint.NewProperty("fits")
	shortShift  = absint.NewProperty("short-shift")
	sizeIsTrue  = absint.NewProperty("size-is-true")
	keptNonZero = absint.NewProperty("kept-non-zero")
)

func arithmetic(r *absint.Run, a *absint.Arithmetic) {
	switch a.Op {
	case ir.Div, ir.Mod:
		division(r, a)
	case ir.Sub:
		difference(r, a)
	case ir.Convert:
		conversion(r, a)
	case ir.Shl, ir.Shr:
		shift(r, a)
	case ir.Add, ir.Mul:
		growth(r, a)
	default:
	}
}

// broken records whether an obligation holds, and returns the original's warrant if a variant has lost it.
func broken(r *absint.Run, property absint.Property, a *absint.Arithmetic, subject absint.Value, holds bool,
	why absint.Support) *absint.Warrant {
	o := absint.Obligation{Property: property, Site: a.Site, Subject: subject.Form}
	if holds {
		if why.IsGuarded() {
			r.Holds(o, absint.Warrant{Support: why})
		}
		return nil
	}
	if warrant := r.Fails(o); warrant != nil && r.State.Vetting(subject) == nil && r.IsWorthReporting(a.Span) {
		return warrant
	}
	return nil
}

func division(r *absint.Run, a *absint.Arithmetic) {
	if a.Y.IsConstant() && a.Y.K != 0 {
		return
	}
	isSet, why := r.State.IsNonZero(a.Y)
	warrant := broken(r, nonZero, a, a.Y, isSet, why)
	if warrant == nil {
		return
	}
	f := absint.Finding{
		Rule: "zero-divisor", CWE: []int{369}, At: a.Span, Via: a.Via, Subject: a.Y, Bad: absint.Zero, Warrant: warrant,
		Words: divisionWords(*a),
	}
	if a.Type.Kind != ctype.Int {
		f.IsAssumed, f.Traits = true, []string{"untyped"}
	}
	r.Report(f)
}

// keep requires that a field by which another function divides is not set to zero.
//
//	if (rate == 0)
//		return -1;
//	s->rate = rate; // duration() divides by it, and does not test it
func keep(r *absint.Run, e *absint.Store) {
	r.EachDemand(e, keptNonZero, func(d *facts.Demand, o absint.Obligation) {
		if !d.IsDivisor {
			return
		}
		if isSet, why := r.State.IsNonZero(e.Value); isSet {
			r.Holds(o, absint.Warrant{Support: why})
		} else if warrant := r.Fails(o); warrant != nil && warrant.Support.IsGuarded() {
			r.Report(absint.Finding{
				Rule: "zero-divisor", CWE: []int{369}, At: e.Span, Via: absint.ViaDemand(d), Subject: e.Value,
				Bad: absint.Zero, Warrant: warrant, Traits: []string{"kept"},
				Words: demandWords, IsAssumed: true,
			})
		}
	})
}

func difference(r *absint.Run, a *absint.Arithmetic) {
	isUntyped := a.Type.Kind != ctype.Int
	if a.Result.IsConstant() || !a.Type.Unsigned && !isUntyped || r.Flags(a.Result).Has(absint.IsPointer) {
		return
	}
	least, why := r.State.Lower(a.Result)
	warrant := broken(r, noBorrow, a, a.Result, least >= 0, why)
	if warrant == nil || isUntyped && r.LostGuard(warrant).Role != ir.Check {
		return
	}
	f := absint.Finding{
		Rule: "underflow", CWE: []int{191}, At: a.Span, Subject: a.Result, Bad: absint.Negative, Warrant: warrant,
		Words: differenceWords(*a),
	}
	if r.Function.HasInstr(a.Span, func(i *ir.Instr) bool { return i.Op == ir.Assign && i.Span == a.Span }) {
		f.Traits = append(f.Traits, "counts-down")
	}
	if a.Y.IsConstant() {
		f.Traits = append(f.Traits, "less-constant")
	}
	if isUntyped {
		f.IsAssumed, f.Traits = true, []string{"untyped"}
	}
	r.Report(f)
}

func conversion(r *absint.Run, a *absint.Arithmetic) {
	lo, hi := a.Type.Range()
	most, why := r.State.Upper(a.X)
	// Only a guard near the type's limit is about the conversion.
	if most <= hi/2 || r.Flags(a.X).Has(absint.Varies) && !r.Flags(a.X).Has(absint.FromBytes) {
		why = absint.Support{}
	}
	if warrant := broken(r, fits, a, a.X, most <= hi, why); warrant != nil {
		r.Report(absint.Finding{
			Rule: "conversion", CWE: []int{681}, At: a.Span, Subject: a.X, Bad: absint.From(hi + 1), Warrant: warrant,
			Words: truncationWords(*a, hi),
		})
	}
	if operand := a.Expr.X; lo == 0 && operand.Op == ir.Sub && !operand.Type.Unsigned {
		narrowed := *a
		narrowed.Result, narrowed.Y = a.X, absint.Value{}
		least, why := r.State.Lower(a.X)
		if warrant := broken(r, noBorrow, &narrowed, a.X, least >= 0, why); warrant != nil {
			r.Report(absint.Finding{
				Rule: "underflow", CWE: []int{191}, At: a.Span, Subject: a.X, Bad: absint.Negative, Warrant: warrant,
				Words: signWords,
			})
		}
	}
}

func shift(r *absint.Run, a *absint.Arithmetic) {
	if a.Y.IsConstant() {
		growth(r, a)
		return
	}
	width := int64(64)
	if a.Type.Kind == ctype.Int {
		width = int64(a.Type.Bits)
	}
	most, why := r.State.Upper(a.Y)
	if warrant := broken(r, shortShift, a, a.Y, most < width, why); warrant != nil {
		r.Report(absint.Finding{
			Rule: "overflow", CWE: []int{190}, At: a.Span, Subject: a.Y, Bad: absint.From(width), Warrant: warrant,
			Traits: []string{"shift"},
			Words:  shiftWords(*a, width),
		})
	}
}

// growth checks a sum or a product that the original keeps just inside its type.
func growth(r *absint.Run, a *absint.Arithmetic) {
	if a.Result.IsConstant() || a.Op == ir.Shr || r.Original == nil && !r.State.HasLimit {
		return
	}
	wraps, why := r.State.MayWrap(a)
	// Only a comparison with a large constant is about overflow. Any other bounds a result by chance.
	const nearLimit = 1 << 30
	if most, _ := r.State.Upper(a.Result); most < nearLimit || !wraps && !r.IsAboutLimit(why) {
		return
	}
	if warrant := broken(r, noCarry, a, a.Result, !wraps, why); warrant != nil {
		r.Report(absint.Finding{
			Rule: "overflow", CWE: []int{190}, At: a.Span, Subject: a.Result, Bad: a.Overflows(), Warrant: warrant,
			Traits: []string{fmt.Sprint("bits:", a.Type.Bits)},
			Words:  growthWords(a.Op),
		})
	}
}

// allocation requires that nothing wraps on the way to the size of a new block.
func allocation(r *absint.Run, c *absint.Call) {
	size, allocates := c.Value(model.Allocated)
	count, isCounted := c.Value(model.Count)
	if !allocates || size.IsConstant() && count.IsConstant() {
		return
	}
	var wrapped *absint.Arithmetic
	var why absint.Support
	for _, factor := range [...]absint.Value{size, count} {
		r.EachComputation(factor, func(a *absint.Arithmetic) {
			wraps, edges := r.State.MayWrap(a)
			if wraps && (isWorthWrapping(r, a) || r.Original != nil && isGuarded(r, c)) {
				wrapped = a
			} else if !wraps {
				why = why.Join(edges)
			}
			r.Rely(a.Span, absint.OnGuard)
		})
	}
	o := absint.Obligation{Property: sizeIsTrue, Site: c.Site}
	if wrapped == nil {
		r.Holds(o, absint.Warrant{Support: why})
		if isCounted {
			r.Rely(c.Span, absint.OnGuard)
		}
		return
	}
	warrant := r.Fails(o)
	if warrant == nil || r.State.Vetting(wrapped.Result) != nil {
		return
	}
	r.Report(absint.Finding{
		Rule: "overflow", CWE: []int{190}, At: c.Span, Subject: wrapped.Result, Bad: wrapped.Overflows(),
		Warrant: warrant, Trigger: schema.TriggerInput,
		Traits: []string{"allocation", fmt.Sprint("bits:", wrapped.Type.Bits)},
		Words:  allocationWords(wrapped.Span),
	})
}

// isGuarded reports whether a guard kept the size of the original's block from wrapping.
func isGuarded(r *absint.Run, c *absint.Call) bool {
	warrant := r.Original.WarrantOf(absint.Obligation{Property: sizeIsTrue, Site: c.Site})
	return warrant != nil && warrant.Support.IsGuarded()
}

// isWorthWrapping leaves out a 64-bit sum with a constant, unless the number comes from input: no object is that large.
func isWorthWrapping(r *absint.Run, a *absint.Arithmetic) bool {
	return a.Op != ir.Add || a.Type.Bits < 64 && a.Type.Kind == ctype.Int || !a.X.IsConstant() && !a.Y.IsConstant() ||
		r.Flags(a.Result).Has(absint.FromBytes)
}
