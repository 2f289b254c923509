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

// withinRecord is for a read that only gets to a neighbouring field.
//
//	for (i = 0; i <= 10; i++)
//		sum += record->labels[i];
const withinRecord = absint.Doubt + "within-record"

// onlyUnsigned is for a number that was natural only as a test of its upper limit was unsigned. Nobody meant that.
//
//	if (end - start >= sizeof key)
const onlyUnsigned = absint.Doubt + "only-unsigned"

// signedByte is for a character as an index, which has often been sorted as ASCII before.
const signedByte = absint.Doubt + "signed-byte"

func weaknessOf(a *absint.Access) int {
	if a.IsWrite {
		return 787
	}
	return 125
}

func finding(r *absint.Run, a *absint.Access, rule string, warrant *absint.Warrant) absint.Finding {
	f := absint.Finding{
		Rule: rule, CWE: []int{weaknessOf(a)}, At: a.Span, Via: a.Via, Warrant: warrant, IsGuessed: a.IsGuessed,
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

func reportOverrun(r *absint.Run, a *absint.Access, o overrun, warrant *absint.Warrant) {
	f, basis := finding(r, a, "upper-bound", warrant), declared
	if warrant != nil && !o.isCertain {
		basis = warrant.Basis
	}
	f.Subject, f.Bad, f.Traits = r.Sub(o.end, o.limit), absint.Positive, append(f.Traits, "limit:"+basis)
	f.Traits = append(f.Traits, limitTraits(r, a, o.limit)...)
	f.Words = overrunWords(*a, o, warrant, basis)
	weakness := weaknessOf(a)
	isGuarded := warrant != nil && warrant.Support.IsGuarded()
	switch {
	case a.IsUnbounded && o.most == 1, o.most == 1 && !isGuarded && a.IsWrite && hasLength(r, o.limit):
		f.Rule, f.CWE = "terminator", []int{193, weakness}
	case a.IsUnbounded:
		f.Rule, f.CWE = "unbounded-call", []int{120, weakness}
	case o.end.Form == a.Base && o.limit.Form != a.Base && basis != declared:
		f.Rule = "short-input"
	case o.most <= max(a.Element, 1) && (isGuarded || o.end.Form != a.Base) &&
		(warrant == nil || warrant.Base == a.Base):
		f.Rule, f.CWE = "off-by-one", []int{193, weakness}
		if !a.IsWrite && a.Element == 1 && basis != declared {
			f.Traits = append(f.Traits, "may-be-terminator")
		}
	case o.isCertain && !isGuarded,
		r.Symbol(a.Base).Kind == absint.Allocation && (!isGuarded || warrant.Base != a.Base):
		f.Rule, f.CWE, f.Warrant = "wrong-size", []int{weakness, 131}, nil
	}
	f.Traits = append(f.Traits, "excess:"+absint.Magnitude(o.most/max(a.Element, 1)))
	if isGuarded {
		f.Traits = append(f.Traits, "slack:"+absint.Magnitude(warrant.Slack/max(a.Element, 1)))
	}
	f.Add("copy", a.IsCopy)
	f.Add(withinRecord, !a.IsWrite && o.most <= max(a.Element, 1) && r.Symbol(a.Base).Flags.Has(absint.Followed))
	if most, hasText := r.WithLongestTexts(f.Subject); hasText && most <= 0 {
		f.Traits = append(f.Traits, "text-fits")
	} else if hasText {
		f.Traits = append(f.Traits, "text-overflows", "text-overflows:"+absint.Magnitude(most))
	}
	if room := r.Sub(o.limit, absint.Value{Form: a.Base}); room.IsConstant() {
		f.Traits = append(f.Traits, "room:"+absint.Magnitude(room.K/max(a.Element, 1)))
	}
	if o.isCertain {
		f.Traits = append(f.Traits, "certain")
	} else if !isGuarded && !r.Flags(f.Subject).Has(absint.Varies) &&
		(f.Rule == "upper-bound" || f.Rule == "unbounded-call" || a.IsCopy && !a.Size.IsConstant()) {
		f.Trigger = schema.TriggerInput
	}
	f.IsGuessed, f.IsAssumed = f.IsGuessed || basis == guessed, basis != declared && basis != guessed
	r.Report(f)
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
func reportWrap(r *absint.Run, a *absint.Access, warrant *absint.Warrant, wraps *absint.Arithmetic) {
	if warrant == nil || warrant.IsWeak {
		return
	}
	f := finding(r, a, "overflow", warrant)
	f.CWE, f.Subject, f.Trigger = []int{190, weaknessOf(a)}, wraps.Result, schema.TriggerInput
	f.Bad, f.Traits = wraps.Overflows(), append(f.Traits, "wraps-in-guard", fmt.Sprint("bits:", wraps.Type.Bits))
	f.Words = wrapWords(*a, wraps.Span)
	r.Report(f)
}

func reportUnderrun(r *absint.Run, a *absint.Access, offset absint.Value, warrant *absint.Warrant) {
	f := finding(r, a, "lower-bound", warrant)
	f.Subject, f.Bad, f.Words = offset, absint.Negative, underrunWords(*a)
	f.Add(withinRecord, !a.IsWrite && r.Symbol(a.Base).Kind == absint.Member && r.Symbol(a.Base).Index > 0)
	if r.Symbol(a.Base).Flags.Has(absint.HasExtent) {
		f.Traits = append(f.Traits, "limit:"+declared)
	}
	f.Add("string", a.IsString || a.IsPrefix)
	f.Add(onlyUnsigned, warrant != nil && r.Original.IsUnsignedTest(warrant.Support))
	if warrant != nil && !warrant.Support.IsGuarded() && isSignedByteOffset(r, a, offset) {
		f.Trigger, f.Traits = schema.TriggerInput, append(f.Traits, signedByte)
	}
	r.Report(f)
}

func reportNegativeSize(r *absint.Run, a *absint.Access, warrant *absint.Warrant) {
	weakness := weaknessOf(a)
	f := finding(r, a, "lower-bound", warrant)
	f.Subject, f.Bad, f.Traits = a.Size, absint.Negative, append(f.Traits, "size")
	f.Words = negativeSizeWords(*a)
	f.Add(onlyUnsigned, r.Original.IsUnsignedTest(warrant.Support))
	switch {
	case !warrant.Support.IsGuarded():
		f.Rule, f.CWE, f.Trigger = "conversion", []int{681, weakness}, schema.TriggerInput
	case a.Size.K < 0 || len(r.Terms(a.Size.Form)) > 1:
		f.Rule, f.CWE = "underflow", []int{191, weakness}
	}
	r.Report(f)
}
