package absint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Test refers to a guard.
func (w *Writer) Test(g *ir.Guard) string {
	span := g.Span
	if span.First > 0 && w.Source.Tokens[span.First-1].Text == "!" {
		span.First--
	}
	switch code := balanced(w.Source.Tokens, span); {
	case g.Role == ir.Callee:
		return w.Code(span)
	case w.Callee(span) == "" && !slices.ContainsFunc(code, func(t syntax.Token) bool {
		return t.IsOneOf("!", "==", "!=", "<", ">", "<=", ">=")
	}):
		return Say("the test of %s", w.Quote(span))
	case g.Role == ir.Repeat:
		return Say("the loop's condition %s", w.Quote(span))
	}
	return cmp.Or(Say("the test %s", w.Quote(span)), Say("the test of %s", w.Callee(g.Span)))
}

// guarantee says what meets the need in the original.
func (w *Writer) guarantee() string {
	warrant, original := w.Finding.Warrant, w.InOriginal()
	if mask := w.lostMask(); mask != "" {
		return mask + " ensures that"
	} else if warrant == nil {
		return Say("%s ensures that", w.Lost())
	}
	lost := w.LostGuard(warrant)
	main, others := original.Test(lost), []string(nil)
	if w.isIntact(lost) { // so it took something else too
		return cmp.Or(w.ByLostTest(), Say("%s ensures that", w.Lost()), w.ensuredBy(lost))
	}
	for _, edge := range warrant.Support {
		id := original.testOf(edge.Guard())
		test := original.Test(&original.Function.Guards[id])
		if original.guards[id].relation == ir.Less && test != main && test != "" && !slices.Contains(others, test) {
			others = append(others, test)
		}
	}
	return cmp.Or(Say("%s ensures that, together with %s", main, strings.Join(others, " and ")), w.ensuredBy(lost))
}

// lostMask refers to a mask or a modulus, if that is all that the variant lacks.
func (w *Writer) lostMask() string {
	origins, tokens := w.Source.Origins, w.Original.Source.Tokens
	first, count := 0, len(tokens)-len(origins)
	for first < len(origins) && int(origins[first]) == first {
		first++
	}
	if count <= 0 || first == len(origins) || int(origins[first]) != first+count ||
		slices.Contains(origins, -1) {
		return ""
	}
	kind := map[string]string{"&": "mask", "%": "modulus"}[tokens[first].Text]
	return Say("the %s %s", kind, Quoted(tokens[first:first+count]))
}

// LosesExit reports whether the variant lacks a statement that leaves its path.
func (w *Writer) LosesExit() bool {
	return slices.ContainsFunc(w.lostStatements(), func(lost Note) bool { return w.Original.leaves(lost.At.First) })
}

// leaves reports whether the statement that starts at a token is a jump, or a call that may not return.
func (r *Run) leaves(token int32) bool {
	first := r.Source.Tokens[token]
	return first.IsOneOf("return", "goto", "break", "continue") || r.MayNotReturn(first.Text)
}

func (w *Writer) isIntact(g *ir.Guard) bool { return w.keeps(g.Span) && w.keeps(g.Exit) }

// ByLostTest says that the original's test which the variant lacks or has changed meets the need, if there is just one
// and no assignment went with it.
func (w *Writer) ByLostTest() string {
	var clauses []string
	for i := range w.Original.Function.Guards {
		if g := &w.Original.Function.Guards[i]; g.Role != ir.Callee && !w.isIntact(g) {
			clauses = append(clauses, w.ensuredBy(g))
		}
	}
	for at, t := range w.Original.Source.Tokens {
		if t.Text == "=" && !slices.Contains(w.Source.Origins, int32(at)) {
			return ""
		}
	}
	return only(clauses)
}

func (w *Writer) ensuredBy(g *ir.Guard) string {
	clause := cmp.Or(w.InOriginal().Test(g), "an earlier test") + " ensures that"
	return cmp.Or(Say("%s, by %s", clause, w.wayOut(g)), clause)
}

func only(texts []string) string {
	if len(texts) != 1 {
		return ""
	}
	return texts[0]
}

// wayOut says how a guard of the original keeps the bad case from the operation.
func (w *Writer) wayOut(g *ir.Guard) string {
	if g.Exit == (ir.Span{}) || w.Source.Origins[w.Finding.At.First] < g.Exit.End {
		return ""
	}
	switch jump := w.Original.Source.Tokens[g.Exit.First:]; jump[0].Text {
	case "return":
		return "returning early"
	case "goto":
		return Say("jumping to %s", Quoted(jump[1:2]))
	case "break":
		return "breaking out first"
	case "continue":
		return "skipping to the next pass"
	}
	return If(g.Aborts, "ending the program")
}

// lostStatements lists the original's statements that the variant lacks or has changed. One that is not plain, such as
// a branch, has no text.
func (w *Writer) lostStatements() (lost []Note) {
	tokens := w.Original.Source.Tokens
	isKept := make([]bool, len(tokens))
	for _, origin := range w.Source.Origins {
		if origin >= 0 {
			isKept[origin] = true
		}
	}
	for first, end := 0, 0; end < len(tokens); end++ {
		if !tokens[end].IsOneOf(";", "{", "}") {
			continue
		}
		if end-first > 1 && tokens[first+1].Text == ":" { // a label goes with its last goto
			first += 2
		}
		if at := (ir.Span{First: int32(first), End: int32(end)}); slices.Contains(isKept[first:end], false) {
			isPlain := !tokens[first].IsOneOf("if", "else", "for", "while", "do", "case", "switch") &&
				tokens[end].Text == ";"
			lost = append(lost, Note{at, If(isPlain, w.InOriginal().Code(at))})
		}
		first = end + 1
	}
	return lost
}

// Lost quotes the original's statement that the variant lacks or has changed, if there is just one.
func (w *Writer) Lost() string { return w.LostWith("") }

// LostWith is [Writer.Lost] among the statements that have a name.
func (w *Writer) LostWith(name string) string {
	var texts []string
	for _, lost := range w.lostStatements() {
		if name == "" || slices.ContainsFunc(w.Original.Source.Tokens[lost.At.First:lost.At.End],
			func(t syntax.Token) bool { return t.Text == name }) {
			texts = append(texts, lost.Text)
		}
	}
	return only(texts)
}

// Apart says what keeps some of the variant's code from coming before the finding's operation in the original. does
// says what that code does.
func (w *Writer) Apart(earlier ir.Span, does string) string {
	original, first, later := w.InOriginal(), w.Source.Origins[earlier.First], w.Source.Origins[w.Finding.At.First]
	if first < 0 || later < 0 || !occursIn(original.Source.Tokens, balanced(w.Source.Tokens, earlier)) {
		return ""
	}
	code, at := w.Code(earlier), ir.Span{First: first, End: first + earlier.End - earlier.First}
	if later < first && earlier.First < w.Finding.At.First {
		return Say("on the path that gets there, %s comes only afterwards", code)
	}
	happens, follows := If(code == w.Op, "an earlier ")+Say("%s %s", code, does), ""
	for _, lost := range w.lostStatements() {
		if lost.At.First < at.End || lost.Text == "" ||
			slices.ContainsFunc(original.Source.Tokens[at.End:lost.At.First], func(t syntax.Token) bool {
				return t.IsOneOf("{", "}")
			}) {
			continue
		}
		// The release may have a test of its own, within the branch that matters.
		when := cmp.Or(Say("%s when %s", happens, original.Condition(lost.At)), happens)
		if original.leaves(lost.At.First) {
			return Say("%s, but %s then leads away", when, lost.Text)
		}
		follows = cmp.Or(follows, Say("%s, but %s follows", when, lost.Text))
	}
	return cmp.Or(follows, w.ByLostTest())
}

// lack says that the variant does not meet the need, and names what is left of the guard that did.
func (w *Writer) lack() string {
	const nothing = "nothing ensures that"
	if w.Finding.Warrant == nil {
		return nothing
	}
	lost := w.LostGuard(w.Finding.Warrant)
	if w.isIntact(lost) {
		return nothing
	}
	for i := range w.Function.Guards {
		g, kept := &w.Function.Guards[i], int32(0)
		for _, origin := range w.Source.Origins[g.First:g.End] {
			if lost.First <= origin && origin < lost.End {
				kept++
			}
		}
		if g.Role != ir.Callee && g.First < w.Finding.At.First && 2*kept > max(lost.End-lost.First, g.End-g.First) {
			if w.keeps(lost.Span) {
				return cmp.Or(Say("the code goes on whatever %s finds", w.Test(g)), nothing)
			}
			return cmp.Or(Say("%s is not enough to ensure that", w.Test(g)), nothing)
		}
	}
	return nothing
}
