package absint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Wording is what a checker says of a finding, in clauses without a capital or a full stop.
type Wording struct {
	// Why explains the flaw by itself, from the variant alone.
	Why string
	// Operation is what is at risk, and Needs what must hold for it. Both must be true of the original too.
	Operation, Needs string
	// Ensured is why that holds in the original. Left empty, it is the warrant's guards, or else the lost statement.
	Ensured string
	// Cause is why it does not hold in the variant, and Harm what comes of that. Left empty, the cause is that no guard
	// ensures it.
	Cause, Harm string
	// IsDoubted is set if the same operation is not shown safe in the original either.
	IsDoubted bool
	// IsVague is set if the function does not show what the flaw is about. Nothing is then claimed of the original.
	IsVague bool
	// Assumes lists the beliefs that the finding rests on. Empty ones are left out.
	Assumes []string
	// Steps are the places that lead up to the flaw.
	Steps []Note
}

// Note is a remark on some of a variant's tokens.
type Note struct {
	At   ir.Span
	Text string
}

// Explanation is a finding in sentences.
type Explanation struct {
	Why     string
	Reason  schema.Reason
	Assumes []string
	// Steps ends with the fault.
	Steps []Note
}

// Writer words a finding. It quotes only code that the function has, and gives an empty string for what it cannot name.
type Writer struct {
	*Run
	Finding *Finding
	// Op refers to the finding's operation, and is never empty.
	Op string
	// isShared is set while only code that the original has too may be quoted.
	isShared bool
}

// Say is [fmt.Sprintf], but says nothing if one of its strings is empty. So [cmp.Or] picks, of several clauses, the
// first for which enough is known.
func Say(format string, parts ...any) string {
	if slices.Contains(parts, any("")) {
		return ""
	}
	return fmt.Sprintf(format, parts...)
}

// Sentence gives a clause its capital and its full stop.
func Sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}

// Explain words one of a variant's findings, once the run is over.
func (r *Run) Explain(f *Finding) Explanation {
	r.State, r.Checkers = f.state, nil
	both := &Writer{Run: r, Finding: f, isShared: true}
	both.Op = cmp.Or(If(both.isOpShared(), both.Code(f.At)), Say("the call of %s", both.Callee(f.At)), "the function")
	w := both.InVariant()
	shared, own := f.Words(both), f.Words(w)
	if rest, found := strings.CutPrefix(shared.Operation, both.Op); found {
		shared.Operation = cmp.Or(w.LocatedInBoth(f.At), both.Op) + rest
	}
	e := Explanation{Why: Sentence(own.Why), Reason: schema.Reason{
		Operation: Sentence(shared.Operation), Needs: Sentence(shared.Needs),
		Broken:  Sentence(cmp.Or(own.Cause, w.lack()) + ", so " + own.Harm),
		Doubted: own.IsDoubted || f.Warrant != nil && f.Warrant.IsWeak,
	}}
	if !e.Reason.Doubted && !own.IsVague && !shared.IsVague {
		e.Reason.Ensured = Sentence(cmp.Or(own.Ensured, w.guarantee()))
	}
	for _, belief := range own.Assumes {
		if belief != "" {
			e.Assumes = append(e.Assumes, Sentence(belief))
		}
	}
	for _, note := range append(w.trace(own.Steps), Note{f.At, own.Harm}) {
		e.Steps = append(e.Steps, Note{note.At, Sentence(note.Text)})
	}
	return e
}

// IsShared reports whether what is written must be true of the original too.
func (w *Writer) IsShared() bool { return w.isShared }

// MayDetail reports whether the operands of the finding's operation may be named. They may differ in the original.
func (w *Writer) MayDetail() bool { return !w.isShared || w.isOpShared() }

// isOpShared reports whether the original has the finding's operation as it is, or one of which that is a copy.
func (w *Writer) isOpShared() bool {
	at := w.Finding.At
	code := balanced(w.Source.Tokens, at)
	theirs := len(w.Original.placesOf(code))
	if origin, isKept := w.originOf(at); isKept {
		return syntax.SameTokens(code, balanced(w.Original.Source.Tokens, origin)) ||
			theirs > 0 && theirs >= len(w.placesOf(code))
	}
	return theirs > 0
}

// Doubts reports whether the original leaves a property in doubt at a site, for a subject that passes a test.
func (w *Writer) Doubts(property Property, site uint32, passes func(subject Form) bool) bool {
	return slices.ContainsFunc(w.Original.entries, func(e entry) bool {
		return e.failed && e.Property == property && e.Site == site && passes(e.Subject)
	})
}

// IsOfOriginal reports whether a phrase quotes code, all of which the original has.
func (w *Writer) IsOfOriginal(phrase string) bool {
	parts := strings.Split(phrase, "`")
	for i := 1; i < len(parts); i += 2 {
		if !occursIn(w.Original.Source.Tokens, syntax.Tokenize(parts[i])) {
			return false
		}
	}
	return len(parts) > 1
}

// InOriginal returns a writer that quotes the original. It has no path, and so cannot name values.
func (w *Writer) InOriginal() *Writer { return &Writer{Run: w.Original} }

// InVariant returns a writer that may quote what only the variant has.
func (w *Writer) InVariant() *Writer {
	own := &Writer{Run: w.Run, Finding: w.Finding}
	own.Op = cmp.Or(own.Code(w.Finding.At), "the function")
	return own
}

// ByName words a belief that rests on a name, if it holds.
func ByName(holds bool, clause string) string {
	if !holds {
		return ""
	}
	return Say("%s, as its name suggests", clause)
}

// If returns a clause if a condition holds.
func If(holds bool, clause string) string {
	if !holds {
		return ""
	}
	return clause
}

// RuledOut says why the callers never take the error branch of the guard whose loss a finding tells of. known is a run
// of the same original that started from the project's facts.
func (r *Run) RuledOut(f *Finding, known *Run) string {
	if f.Warrant == nil {
		return ""
	}
	c := known.guards[r.Original.testOf(r.lostEdge(f.Warrant.Support).Guard())].comparison
	var ranges []string
	for _, v := range [...]Value{c.x, c.y} {
		switch own := known.Symbol(v.Form); {
		case v.IsConstant():
		case own.Kind != Param || !own.Flags.Has(Narrowed):
			return ""
		case own.Flags.Has(IsPointer):
			ranges = append(ranges, "`"+own.Name+"` is not null")
		case own.Lo == own.Hi:
			ranges = append(ranges, fmt.Sprintf("`%s` is %d", own.Name, own.Lo))
		case own.Hi > largeLimit:
			ranges = append(ranges, fmt.Sprintf("`%s` is at least %d", own.Name, own.Lo))
		case own.Lo < -largeLimit:
			ranges = append(ranges, fmt.Sprintf("`%s` is at most %d", own.Name, own.Hi))
		default:
			ranges = append(ranges, fmt.Sprintf("`%s` is between %d and %d", own.Name, own.Lo, own.Hi))
		}
	}
	return Sentence(Say("the callers ensure that: the function is static, and in every call of it %s",
		strings.Join(ranges, " and ")))
}
