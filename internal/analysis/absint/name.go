package absint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// maxQuote is the most bytes of code that a sentence quotes.
const maxQuote = 70

// Quote returns some of the function's code between backquotes.
func (r *Run) Quote(span ir.Span) string {
	tokens := r.Source.Tokens
	first, end := int(span.First), min(int(span.End), len(tokens))
	// A span that starts or ends inside brackets takes them in.
	depth, least := 0, 0
	for _, t := range tokens[first:end] {
		depth += syntax.BracketStep(t.Text)
		least = min(least, depth)
	}
	for ; least < 0 && first > 0 && tokens[first-1].Text == "("; least, depth = least+1, depth+1 {
		first--
	}
	for ; depth > 0 && end < len(tokens) && tokens[end].Text == ")"; depth-- {
		end++
	}
	var text strings.Builder
	for i := first; i < end && text.Len() <= maxQuote; i++ {
		if i > first && tokens[i-1].End() != int(tokens[i].Start) && !tokens[i].IsOneOf(")", ",", ";", "]") &&
			!tokens[i-1].IsOneOf("(", "[") {
			text.WriteByte(' ')
		}
		text.WriteString(tokens[i].Text)
	}
	return Code(strings.TrimSuffix(text.String(), ";"))
}

// Code puts code between backquotes, on one line and cut to length.
func Code(text string) string {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ")
	if len(text) > maxQuote {
		text = text[:maxQuote-len("...")] + "..."
	}
	return "`" + strings.ToValidUTF8(text, "") + "`"
}

// Name returns a value as C between backquotes: the variable that holds it, or else how it was made.
func (r *Run) Name(v Value) string { return Code(r.text(v, maxNameDepth)) }

const maxNameDepth = 5

func (r *Run) text(v Value, depth int) string {
	if kind := r.Symbol(v.Form).Kind; v.Form != 0 && (kind != Loaded && kind != Param || v.K != 0) {
		for number, own := range slices.Backward(r.State.vars) {
			if variable := &r.Function.Variables[number]; own == v && variable.Name != "" && !variable.InMemory {
				return variable.Name
			}
		}
	}
	var text strings.Builder
	terms := slices.Clone(r.Terms(v.Form))
	slices.SortStableFunc(terms, func(a, b Term) int { return int(min(max(b.Times, 0), 1) - min(max(a.Times, 0), 1)) })
	write := func(times int64, part string) {
		switch {
		case times < 0 && text.Len() > 0:
			text.WriteString(" - ")
		case times < 0:
			text.WriteString("-")
		case text.Len() > 0:
			text.WriteString(" + ")
		}
		if size := max(times, -times); part == "" || size != 1 {
			part = strings.TrimSuffix(strconv.FormatInt(size, 10)+" * "+part, " * ")
		}
		text.WriteString(part)
	}
	for _, term := range terms {
		write(term.Times, r.symbolText(term.Symbol, depth))
	}
	if v.K != 0 || v.Form == 0 {
		write(v.K, "")
	}
	return text.String()
}

func (r *Run) symbolText(form Form, depth int) string {
	s := *r.Symbol(form)
	if depth == 0 {
		return "..."
	}
	switch s.Kind {
	case Member:
		if parent := r.Symbol(s.A.Form); s.A.K == 0 &&
			(parent.Kind == Member || parent.Kind == Local || parent.Kind == Global) {
			return r.symbolText(s.A.Form, depth-1) + "." + s.Name
		} else if base := r.Base(s.A); s.A != (Value{Form: base}) && r.State.Holder(s.A) < 0 {
			return r.symbolText(base, depth-1) + "[...]." + s.Name
		}
		return r.text(s.A, depth-1) + "->" + s.Name
	case Loaded, Undefined, Fresh:
		base := r.Base(s.A)
		if kind := r.Symbol(base).Kind; base == 0 {
			break
		} else if s.A == (Value{Form: base}) && (kind == Member || kind == Local || kind == Global) {
			return r.symbolText(base, depth-1)
		} else if r.State.Holder(s.A) >= 0 {
			return "*" + r.text(s.A, depth-1)
		}
		return r.symbolText(base, depth-1) + "[...]"
	case Length:
		return "strlen(" + r.text(s.A, depth-1) + ")"
	case Literal:
		return `"` + s.Name + `"`
	default:
	}
	for number, own := range r.State.vars {
		if variable := &r.Function.Variables[number]; own == (Value{Form: form}) && variable.Name != "" &&
			s.Kind != Param {
			return variable.Name
		}
	}
	for _, c := range r.State.cells {
		if c.value == (Value{Form: form}) && r.Symbol(c.address.Form).Kind != Sum && s.Kind != Param &&
			r.Root(c.address) != form {
			return r.symbolText(c.address.Form, depth-1)
		}
	}
	switch {
	case s.Kind == Operation && s.Op == ir.Convert:
		return r.text(s.A, depth-1)
	case s.Kind == Operation && s.Op.Symbol() != "":
		return "(" + r.text(s.A, depth-1) + " " + s.Op.Symbol() + " " + r.text(s.B, depth-1) + ")"
	case s.Kind == Result || s.Kind == Allocation:
		return s.Name + "()"
	case s.Name == "":
		return "..."
	}
	return s.Name
}
