package bounds

import (
	"fmt"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// overrun is an access whose end can pass a limit, by most bytes at most.
type overrun struct {
	end, limit absint.Value
	most       int64
	isCertain  bool
}

func direction(a *absint.Access) (verb string, weakness int) {
	if a.IsWrite {
		return "writes", 787
	}
	return "reads", 125
}

func finding(r *absint.Run, a *absint.Access, rule string, proof *absint.Proof) absint.Finding {
	_, weakness := direction(a)
	f := absint.Finding{Rule: rule, CWE: []int{weakness}, At: a.Span, Via: a.Via, Proof: proof}
	if a.IsGuessed {
		f.Guesses = []string{r.Quote(a.Span) + " accesses its buffer as its name suggests."}
	}
	f.Traits = append(f.Traits, "buffer:"+r.Symbol(a.Base).Kind.String())
	f.Add("buffer-of-data", r.HoldsData(a.Base))
	f.Add("buffer-of-text", !a.IsWrite && a.Element == 1 && r.IsText(a.Base))
	f.Add("only-compared", !a.IsWrite && r.IsInCondition(a.Span))
	f.Add("of-elements", a.Element > 1)
	if a.IsWrite {
		f.Traits = append(f.Traits, "write")
	} else if a.Element == 1 && !a.IsCopy {
		f.Traits = append(f.Traits, "reads-byte") // a terminator may stop it first
	}
	return f
}

func reportOverrun(r *absint.Run, a *absint.Access, o overrun, proof *absint.Proof) {
	base := absint.Value{Form: a.Base}
	f, basis := finding(r, a, "upper-bound", proof), declared
	if proof != nil && !o.isCertain {
		basis = proof.Basis
	}
	f.Subject, f.Bad, f.Traits = r.Sub(o.end, o.limit), absint.Positive, append(f.Traits, "limit:"+basis)
	f.Traits = append(f.Traits, limitTraits(r, a, o.limit)...)
	verb, weakness := direction(a)
	code, buffer, extent := r.Quote(a.Span), r.Name(base), extentText(r, a, o.limit)
	f.Why = fmt.Sprintf("%s %s past the end of %s, %s: nothing keeps %s small enough.", code, verb, buffer, extent,
		r.Name(index(r, a, o.end)))
	isGuarded := proof != nil && proof.Support.IsGuarded()
	switch {
	case a.IsUnbounded && o.most == 1, o.most == 1 && !isGuarded && a.IsWrite && hasLength(r, o.limit):
		f.Rule, f.CWE = "terminator", []int{193, weakness}
		f.Why = fmt.Sprintf("%s writes a terminator one past the end of %s, %s.", code, buffer, extent)
	case a.IsUnbounded:
		f.Rule, f.CWE = "unbounded-call", []int{120, weakness}
		f.Why = fmt.Sprintf("%s copies a string of any length into %s, %s.", code, buffer, extent)
	case o.end.Form == a.Base && o.limit.Form != a.Base && basis != declared:
		f.Rule = "short-input"
		f.Why = fmt.Sprintf("%s %s up to byte %d of %s, %s, and that can be too short.", code, verb, o.end.K, buffer,
			extent)
	case o.most <= max(a.Element, 1) && (isGuarded || o.end.Form != a.Base) && (proof == nil || proof.Base == a.Base):
		f.Rule, f.CWE = "off-by-one", []int{193, weakness}
		f.Why = fmt.Sprintf("%s %s one past the end of %s, %s.", code, verb, buffer, extent)
		if !a.IsWrite && a.Element == 1 && basis != declared {
			f.Traits = append(f.Traits, "may-be-terminator")
		}
	case o.isCertain && !isGuarded, r.Symbol(a.Base).Kind == absint.Allocation && (!isGuarded || proof.Base != a.Base):
		f.Rule, f.CWE, f.Proof = "wrong-size", []int{weakness, 131}, nil
		f.Why = fmt.Sprintf("%s %s past the end of %s, %s.", code, verb, buffer, extent)
	}
	f.Traits = append(f.Traits, "excess:"+absint.Magnitude(o.most/max(a.Element, 1)))
	if isGuarded {
		f.Traits = append(f.Traits, "slack:"+absint.Magnitude(proof.Slack/max(a.Element, 1)))
	}
	if a.IsCopy {
		f.Traits = append(f.Traits, "copy")
	}
	if o.isCertain {
		f.Traits = append(f.Traits, "certain")
	} else if !isGuarded && !r.Flags(f.Subject).Has(absint.Varies) &&
		(f.Rule == "upper-bound" || f.Rule == "unbounded-call" || a.IsCopy && !a.Size.IsConstant()) {
		f.Trigger = schema.TriggerInput
	}
	belief := fmt.Sprintf("%s is a buffer %s", buffer, extent)
	switch basis {
	case declared:
	case guessed:
		f.Guesses = append(f.Guesses, belief+".")
	default:
		f.Assumes = append(f.Assumes, belief+", as the original's test suggests.")
	}
	r.Report(f)
}

// index returns what varies in an access: its size, or else its offset in elements.
func index(r *absint.Run, a *absint.Access, end absint.Value) absint.Value {
	if a.Address.Form == a.Base {
		return a.Size
	} else if !a.Size.IsConstant() {
		return r.Sub(end, absint.Value{Form: a.Base})
	}
	offset, _ := inElements(r, r.Sub(a.Address, absint.Value{Form: a.Base}), a.Element)
	return offset
}

// inElements divides a number of bytes by the size of an element, if every multiple in it allows that.
func inElements(r *absint.Run, bytes absint.Value, element int64) (elements absint.Value, divides bool) {
	if element <= 1 {
		return bytes, false
	}
	elements.K = bytes.K / element
	for _, term := range r.Terms(bytes.Form) {
		if term.Times%element != 0 {
			return bytes, false
		}
		elements = r.Combine(elements, term.Times/element, absint.Value{Form: term.Symbol})
	}
	return elements, true
}

func extentText(r *absint.Run, a *absint.Access, limit absint.Value) string {
	if r.Times(limit, a.Base) == 0 {
		return "which ends at " + r.Name(limit)
	}
	size, unit := r.Sub(limit, absint.Value{Form: a.Base}), "bytes"
	if elements, divides := inElements(r, size, a.Element); divides && (size.K%a.Element == 0 || !a.IsField) {
		size, unit = elements, "elements"
	} else if a.IsEstimate {
		unit = "elements"
	}
	return fmt.Sprintf("which has %s %s", r.Name(size), unit)
}

func hasLength(r *absint.Run, v absint.Value) bool {
	for _, term := range r.Terms(v.Form) {
		if kind := r.Symbol(term.Symbol).Kind; kind == absint.Length || kind == absint.Param && term.Times == 1 &&
			!r.Symbol(term.Symbol).Flags.Has(absint.IsPointer) {
			return true
		}
	}
	return false
}

// reportWrap reports an access whose only guard compares something that can wrap, where the original's cannot.
func reportWrap(r *absint.Run, a *absint.Access, proof *absint.Proof, wraps *absint.Arithmetic) {
	if proof == nil || proof.IsWeak {
		return
	}
	verb, weakness := direction(a)
	f := finding(r, a, "overflow", proof)
	f.CWE, f.Subject, f.Trigger = []int{190, weakness}, wraps.Result, schema.TriggerInput
	f.Bad, f.Traits = wraps.Overflows(), append(f.Traits, "wraps-in-guard", fmt.Sprint("bits:", wraps.Type.Bits))
	f.Steps = []absint.Note{{At: wraps.Span, Text: r.Quote(wraps.Span) + " wraps around to a small number."}}
	f.Why = fmt.Sprintf("%s can wrap around and pass the test, so that %s %s outside %s.", r.Quote(wraps.Span),
		r.Quote(a.Span), verb, r.Name(absint.Value{Form: a.Base}))
	r.Report(f)
}

func reportUnderrun(r *absint.Run, a *absint.Access, offset absint.Value, proof *absint.Proof) {
	verb, _ := direction(a)
	f := finding(r, a, "lower-bound", proof)
	elements, _ := inElements(r, offset, a.Element)
	f.Subject, f.Bad = offset, absint.Negative
	f.Why = fmt.Sprintf("%s can be negative, so that %s %s before the start of %s.", r.Name(elements), r.Quote(a.Span),
		verb,
		r.Name(absint.Value{Form: a.Base}))
	if offset.IsConstant() {
		f.Why = fmt.Sprintf("%s %s before the start of its buffer when the pointer is at that start.", r.Quote(a.Span),
			verb)
	}
	if r.Symbol(a.Base).Flags.Has(absint.HasExtent) {
		f.Traits = append(f.Traits, "limit:"+declared)
	}
	r.Report(f)
}

func reportNegativeSize(r *absint.Run, a *absint.Access, proof *absint.Proof) {
	verb, weakness := direction(a)
	f := finding(r, a, "lower-bound", proof)
	f.Subject, f.Bad, f.Traits = a.Size, absint.Negative, append(f.Traits, "size")
	f.Why = fmt.Sprintf("%s can be negative, so that %s takes it for a huge size and %s past the end of %s.",
		r.Name(a.Size), r.Quote(a.Span), verb, r.Name(absint.Value{Form: a.Base}))
	switch {
	case !proof.Support.IsGuarded():
		f.Rule, f.CWE, f.Trigger = "conversion", []int{681, weakness}, schema.TriggerInput
	case a.Size.K < 0 || len(r.Terms(a.Size.Form)) > 1:
		f.Rule, f.CWE = "underflow", []int{191, weakness}
	}
	r.Report(f)
}
