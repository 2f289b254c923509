package absint

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// maxDecisions is the most branches on a trace.
const maxDecisions = 4

// trace lists where the subject comes from, the checker's own notes, and the last branches after the edit.
func (w *Writer) trace(notes []Note) []Note {
	if len(notes) == 0 {
		notes = append(notes, w.source(w.Finding.Subject))
	}
	var branches []Note
	for d := w.State.trail; d != nil && len(branches) < maxDecisions; d = d.earlier {
		g := w.Function.Guards[d.edge.Guard()]
		if !d.isLater && d.edge != w.State.CauseEdge || g.Role == ir.Assertion ||
			slices.ContainsFunc(branches, func(n Note) bool { return n.At == g.Span }) {
			continue
		}
		if text := w.describe(d.edge); text != "" {
			branches = append(branches, Note{g.Span, text})
		}
	}
	slices.Reverse(branches)
	entry := w.entrance()
	notes = slices.DeleteFunc(append(notes, branches...), func(n Note) bool { return n.At == entry.At })
	slices.SortStableFunc(notes, func(a, b Note) int { return int(a.At.First - b.At.First) })
	return slices.DeleteFunc(slices.Insert(notes, 0, entry), func(n Note) bool { return n.Text == "" })
}

// describe says which way a branch went, in terms of its code. It is empty for a branch that a macro wrote.
func (w *Writer) describe(edge Edge) string {
	span := w.Function.Guards[edge.Guard()].Span
	holds, isComparison := edge < 0, false
	depth := 0
	for _, t := range balanced(w.Source.Tokens, span) {
		depth += syntax.BracketStep(t.Text)
		if depth == 0 && t.IsOneOf("==", "<", ">") {
			holds, isComparison = edge > 0, true
		} else if depth == 0 && t.IsOneOf("!=", "<=", ">=") {
			isComparison = true
		}
	}
	code, c := w.Quote(span), w.guards[edge.Guard()].comparison
	zero, callee := "zero", w.Callee(span)
	if w.Flags(c.x).Has(IsPointer) && callee == "" {
		zero = "null"
	}
	after := If(code != "", w.after(span))
	switch {
	case isComparison:
		return Say("%s is %t", code, holds) + after
	case c.relation != ir.Equal || c.y != (Value{}) || syntax.IsUpper(w.Source.Tokens[span.First].Text),
		callee != "" && w.Function.CallNamed(w.Source.Tokens[span.First].Text) == nil: // a macro may negate
		return ""
	case holds:
		return Say("%s is not %s", code, zero) + after
	}
	return Say("%s is %s", code, zero) + after
}

// Exit refers to the path by which the finding leaves the function.
func (w *Writer) Exit() string {
	at := w.Finding.At
	path := Say("the path to %s", If(w.Source.Tokens[at.First].Text == "return" && w.Op != "`return`",
		w.LocatedInBoth(at)))
	return cmp.Or(Say("the path on which %s", cmp.Or(w.Condition(at), w.Mishap())), path, "one path")
}

// Mishap says which test has led the finding's path into an error branch, if any has.
func (w *Writer) Mishap() string {
	if w.State.CauseEdge.Guard() == 0 {
		return ""
	}
	return w.describe(w.State.CauseEdge)
}

// source says where a value comes from, if that is one parameter or one call.
func (w *Writer) source(v Value) Note {
	terms := w.Terms(v.Form)
	if len(terms) != 1 {
		return Note{}
	}
	own := *w.Symbol(terms[0].Symbol)
	if own.Kind == Param && int(own.Index) < w.Function.Params {
		name, argument := w.Name(Value{Form: terms[0].Symbol}), w.Ident(own.Name)
		return Note{w.Function.Variables[own.Index].Span, cmp.Or(
			If(name != argument, Say("%s comes from the argument %s", name, argument)),
			Say("the caller passes %s", argument))}
	} else if call := w.CallOf(Value{Form: terms[0].Symbol}); call != nil {
		name, code := w.Name(Value{Form: terms[0].Symbol}), w.Code(call.Span)
		return Note{call.Span, If(name != code, Say("%s comes from %s", name, code))}
	}
	return Note{}
}

// CallOf returns the call whose result a value is, or nil if that is not certain.
func (w *Writer) CallOf(v Value) (call *ir.Call) {
	own, count := w.Symbol(v.Form), 0
	isAtSite := w.Function.HasInstr(ir.Span{End: int32(len(w.Source.Tokens))}, func(i *ir.Instr) bool {
		if i.Call != nil && i.Call.Name == own.Name {
			call, count = i.Call, count+1
			return i.Call.Site == own.Site
		}
		return false
	})
	if own.Kind != Result && own.Kind != Allocation || !isAtSite && count != 1 {
		return nil
	}
	return call
}

// ResultOf refers to the call that gives a value, if the code assigns that to a name or uses it where it stands.
func (w *Writer) ResultOf(v Value, name string) string {
	call := w.CallOf(v)
	if call == nil {
		return ""
	}
	statement := w.Statement(call.Span)
	before := w.Source.Tokens[min(statement.First, call.First):call.First]
	return If(name == "" || hasToken(before, "=") && hasToken(before, LastName(name)), w.Code(call.Span))
}

// entrance says where data from outside enters, if that is in the function itself.
func (w *Writer) entrance() Note {
	f := w.Finding
	if f.reach == nil || len(f.Trail) > 0 && f.Trail[0].Function != w.ID {
		return Note{}
	}
	source := w.Symbol(f.reach.Symbol)
	call := cmp.Or(w.CallOf(Value{Form: f.reach.Symbol}), w.Function.CallNamed(source.Name))
	if source.Kind == Param && int(source.Index) < w.Function.Params {
		format := "the caller chooses %s"
		if f.Cause == facts.Data {
			format = "%s brings data from outside"
		}
		return Note{w.Function.Variables[source.Index].Span, Say(format, w.Ident(source.Name))}
	} else if call != nil && f.reach.Flow.From.IsOrigin() {
		return Note{call.Span, Say("%s brings data from outside", w.Code(call.Span))}
	} else if at := w.tokenAt(f.Trail); at >= 0 {
		return Note{ir.Span{First: at, End: at + 1}, "data from outside enters here"}
	}
	return Note{}
}

// tokenAt returns the variant's token at which a trail starts in the function itself, or -1.
func (w *Writer) tokenAt(trail []facts.Step) int32 {
	return int32(slices.IndexFunc(w.Source.Origins, func(origin int32) bool {
		return len(trail) > 0 && origin >= 0 && w.Original.Source.Tokens[origin].Start >= trail[0].At
	}))
}
