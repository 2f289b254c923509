package absint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// This file words what an original has and its variant lacks.

// Test refers to a guard.
func (w *Writer) Test(g *ir.Guard) string {
	span := g.Span
	if span.First > 0 && w.Source.Tokens[span.First-1].Text == "!" {
		span.First--
	}
	isBare := w.Callee(span) == "" && !slices.ContainsFunc(balanced(w.Source.Tokens, span), func(t syntax.Token) bool {
		return t.IsOneOf("!", "==", "!=", "<", ">", "<=", ">=")
	})
	switch {
	case g.Role == ir.Callee, isWholeMacro(g), g.Role == ir.Clamp && g.Exit == (ir.Span{}) && w.Callee(span) != "" &&
		w.Source.Tokens[span.End].Text != "?": // a macro such as MIN
		return w.Code(span)
	case g.Role == ir.Repeat:
		return Say("the loop's test "+If(isBare, "of ")+"%s", w.Quote(span))
	case w.Quote(span) != "":
		return "the test " + If(isBare, "of ") + w.Quote(span) + w.after(span)
	}
	return Say("the test that calls %s", w.calleeIn(span))
}

// isWholeMacro reports whether one macro has written both a guard and its branch.
func isWholeMacro(g *ir.Guard) bool { return g.Exit.First < g.End && g.First < g.Exit.End }

// copiesOf counts the guards that are spelt as some code is.
func (r *Run) copiesOf(code []syntax.Token) (count int) {
	for _, g := range r.Function.Guards {
		if g.Role != ir.Callee && syntax.SameTokens(bare(balanced(r.Source.Tokens, g.Span)), bare(code)) {
			count++
		}
	}
	return count
}

func bare(code []syntax.Token) []syntax.Token {
	for len(code) > 2 && code[0].Text == "(" && code[len(code)-1].Text == ")" {
		code = code[1 : len(code)-1]
	}
	return code
}

// lacks reports whether the variant has a guard of the original's less often. The alignment alone does not tell, as it
// may match one operand of a condition with a part of the next.
func (w *Writer) lacks(g *ir.Guard) bool {
	code := balanced(w.Original.Source.Tokens, g.Span)
	return g.Role != ir.Callee && w.copiesOf(code) < w.Original.copiesOf(code)
}

func (w *Writer) isIntact(g *ir.Guard) bool {
	return (w.keeps(g.Span) || g.Role != ir.Callee && !w.lacks(g)) && w.keeps(g.Exit)
}

// Credited returns the original's guard that a finding with a warrant is for want of.
func (w *Writer) Credited() *ir.Guard {
	if w.Finding.Warrant == nil { // the guard is in a callee
		return w.Original.Guard(Support{})
	}
	lost, guards := w.LostGuard(w.Finding.Warrant), w.Original.Function.Guards
	condition := w.InOriginal().Statement(lost.Span)
	for i := 0; i < len(guards) && w.isIntact(lost); i++ {
		if g := &guards[i]; condition.Contains(g.Span) && w.lacks(g) {
			return g
		}
	}
	return lost
}

// guarantee says what meets the need in the original, or nothing if that cannot be told.
func (w *Writer) guarantee() string {
	warrant, original := w.Finding.Warrant, w.InOriginal()
	if mask := w.lostMask(); mask != "" {
		return mask + " ensures that"
	} else if warrant == nil {
		return w.byLostStatement()
	}
	lost := w.Credited()
	if w.isIntact(lost) && !w.lacks(lost) { // so it took something else too, or it has moved
		return cmp.Or(w.ByLostTest(), w.byLostStatement(), If(!w.KeepsInOrder(lost.Span), w.ensuredBy(lost)))
	}
	main, others := original.Test(lost), []string(nil)
	for _, edge := range warrant.Support {
		id := original.testOf(edge.Guard())
		g := &original.Function.Guards[id]
		if test := original.Test(g); original.guards[id].relation == ir.Less && test != main && test != "" &&
			g.Role != ir.Clamp && !slices.Contains(others, test) &&
			original.Statement(g.Span) != original.Statement(lost.Span) &&
			sharesName(balanced(original.Source.Tokens, g.Span), balanced(original.Source.Tokens, lost.Span)) {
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
	mask, original := Say("the %s %s", kind, Quoted(tokens[first:first+count])), w.InOriginal()
	return cmp.Or(Say("%s in %s", mask,
		original.Quote(original.Statement(ir.Span{First: int32(first), End: int32(first + count)}))), mask)
}

// leaves reports whether the statement that starts at a token is a jump, or a call that may not return.
func (r *Run) leaves(token int32) bool {
	first := r.Source.Tokens[token]
	return first.IsOneOf("return", "goto", "break", "continue") || r.MayNotReturn(first.Text) ||
		slices.ContainsFunc(r.Function.Guards, func(g ir.Guard) bool {
			return g.Exit.First == token && (g.Role == ir.Check || g.Role == ir.Leave) && !isWholeMacro(&g)
		})
}

// LostExit says when the original leaves its path with a statement that the variant lacks, if there is just one.
func (w *Writer) LostExit() string {
	var clauses []string
	for _, lost := range w.lostStatements() {
		if w.Original.leaves(lost.At.First) {
			clause := Say("%s leads away first", lost.Text)
			clauses = append(clauses, cmp.Or(Say("when %s, %s", w.InOriginal().Condition(lost.At), clause), clause))
		}
	}
	return only(clauses)
}

// byLostStatement credits the one statement that differs, if it is of a kind that can meet a need: a jump, the
// operation itself, a declaration, or an assignment to a variable or a field.
func (w *Writer) byLostStatement() string {
	all, tokens := w.lostStatements(), w.Original.Source.Tokens
	if len(all) != 1 {
		return ""
	}
	lost, at := all[0], w.Finding.At
	if lost.Text == "" {
		return Say("%s ensures that", w.changedCall())
	}
	if slices.ContainsFunc(w.Source.Origins[at.First:at.End], func(origin int32) bool {
		return lost.At.First <= origin && origin < lost.At.End
	}) {
		return Say("that holds in %s", lost.Text)
	} else if w.Original.leaves(lost.At.First) {
		return Say("the bad case never gets there: %s", w.LostExit())
	}
	for i := lost.At.First; i < lost.At.End; i++ {
		if w.Original.isDeclared(i) || tokens[i].Kind == syntax.TokenName && tokens[lost.At.First].Text != "*" &&
			tokens[i+1].IsOneOf("=", "+=", "-=", "&=", "%=", "++", "--") {
			return Say("%s ensures that", lost.Text)
		} else if tokens[i].IsOneOf("[", "(") {
			break
		}
	}
	return ""
}

// changedCall quotes the original's innermost call in whose arguments lies all that the variant lacks.
func (w *Writer) changedCall() string {
	original, lost := w.InOriginal(), ir.Span{}
	tokens := original.Source.Tokens
	for at := range int32(len(tokens)) {
		if !slices.Contains(w.Source.Origins, at) {
			lost = ir.Span{First: cmp.Or(lost.First, at), End: at + 1}
		}
	}
	lost = widen(tokens, lost)
	if lost.First < 2 || tokens[lost.First-1].Text != "(" || opensHeading(tokens, lost.First-1) {
		return ""
	}
	call := ir.Span{First: lost.First - 2, End: lost.End + 1}
	return If(original.Callee(call) != "", original.Quote(call))
}

// MovedAhead quotes the one statement with some quoted code that only the variant has before the finding's operation.
func (w *Writer) MovedAhead(quote string) string {
	var texts []string
	origins, at := w.Source.Origins, w.Finding.At.First
	for _, place := range w.placesOf(Unquoted(quote)) {
		if place.End <= at && origins[at] >= 0 && origins[place.First] > origins[at] {
			texts = append(texts, w.moved(w.Statement(place), w.Quote(w.Statement(place))))
		}
	}
	return only(slices.Compact(texts))
}

// moved refers to code that follows the finding's operation only in the original, so as not to mean a copy of it or an
// earlier pass, either of which may come first there too. It is empty if there are no such words.
func (w *Writer) moved(span ir.Span, code string) string {
	if code == "" {
		return ""
	} else if w.earlierCopy(span) != (ir.Span{}) {
		code = w.LocatedInBoth(span)
	}
	if at := w.Finding.At; code != "" && inOneLoop(w.Source.Tokens, span.First, at.End) {
		return Which("this pass's", code)
	}
	return code
}

// earlierCopy returns the last place before the finding's operation where the original spells some of the variant's
// code, or nothing.
func (w *Writer) earlierCopy(span ir.Span) (last ir.Span) {
	for _, place := range w.Original.placesOf(balanced(w.Source.Tokens, span)) {
		if place.End <= w.Source.Origins[w.Finding.At.First] {
			last = place
		}
	}
	return last
}

// inOneLoop reports whether the braces of a loop hold the tokens [first, end). A macro may head it.
func inOneLoop(tokens []syntax.Token, first, end int32) bool {
	body := int32(slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Text == "{" }))
	for at := first - 1; at > body; at-- {
		if tokens[at].Text == "}" {
			at = partner(tokens, at)
		} else if tokens[at].Text == "{" && partner(tokens, at) >= end {
			head := tokens[at-1]
			if head.Text == ")" {
				head = tokens[max(partner(tokens, at-1)-1, 0)]
			}
			if head.IsOneOf("do", "for", "while") || isCallee(head) {
				return true
			}
		}
	}
	return false
}

// renewal says how the original sets a pointer anew between a copy of its release and the finding's operation.
func (w *Writer) renewal(release ir.Span) string {
	original, copied := w.InOriginal(), w.earlierCopy(release)
	tokens := original.Source.Tokens
	for at := copied.End; at > 0 && at < w.Source.Origins[w.Finding.At.First]; at++ {
		if tokens[at].IsOneOf("return", "goto", "break", "continue", "else") && !endsBlock(tokens[copied.End:at]) &&
			governor(tokens, at).First < copied.End {
			break // the copy is on another path
		} else if tokens[at].Text != "=" {
			continue
		}
		assignment := widen(tokens, ir.Span{First: at, End: at + 1}, ",")
		if target := tokens[assignment.First:at]; occursIn(balanced(tokens, copied), target) &&
			!tokens[at+1].IsOneOf("NULL", "0") {
			return Say("%s gives %s a new value after %s", cmp.Or(original.Quote(assignment),
				Say("the assignment from %s", original.calleeIn(assignment))), Quoted(target),
				Which("an earlier", original.Code(copied)))
		}
	}
	return ""
}

// ByLostTest says that the original's test which the variant lacks or has changed meets the need, if there is just one
// and no assignment went with it.
func (w *Writer) ByLostTest() string {
	for at, t := range w.Original.Source.Tokens {
		if t.Text == "=" && !slices.Contains(w.Source.Origins, int32(at)) {
			return ""
		}
	}
	var clauses []string
	for i := range w.Original.Function.Guards {
		if g := &w.Original.Function.Guards[i]; g.Role != ir.Callee && !w.isIntact(g) {
			clauses = append(clauses, w.ensuredBy(g))
		}
	}
	return only(slices.Compact(clauses))
}

func (w *Writer) ensuredBy(g *ir.Guard) string {
	original := w.InOriginal()
	tokens := original.Source.Tokens
	if choice := widen(tokens, balancedSpan(tokens, g.Span), ",", "="); g.Role == ir.Clamp && g.Exit == (ir.Span{}) &&
		hasToken(balanced(tokens, choice), "?") && tokens[choice.First].Text != "return" &&
		original.Quote(choice) != "" {
		return "the choice " + original.Quote(choice) + " ensures that"
	}
	clause := Say("%s ensures that", original.Test(g))
	return cmp.Or(Say("%s, %s", clause, w.wayOut(g)), clause)
}

func only(texts []string) string {
	if len(texts) != 1 {
		return ""
	}
	return texts[0]
}

// wayOut says how a guard of the original keeps the bad case from the operation.
func (w *Writer) wayOut(g *ir.Guard) string {
	origin := w.Source.Origins[w.Finding.At.First]
	original := w.InOriginal()
	if condition := original.Statement(g.Span); g.End <= origin && origin < condition.End && g.Role != ir.Clamp {
		return "as it comes first in the same condition"
	} else if g.Exit == (ir.Span{}) || origin < g.Exit.End || isWholeMacro(g) {
		return ""
	}
	switch jump := original.Source.Tokens[g.Exit.First:]; {
	case g.Role == ir.Clamp:
		return Say("together with %s", original.Quote(original.Statement(g.Exit)))
	case jump[0].Text == "return":
		return "by returning early"
	case jump[0].Text == "goto":
		return Say("by jumping to %s", Quoted(jump[1:2]))
	case jump[0].Text == "break":
		return "by breaking out first"
	case jump[0].Text == "continue":
		return "by skipping to the next pass"
	}
	return Say("by leaving through %s", original.calleeIn(g.Exit))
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
	add := func(first, end int32, isPlain bool) {
		if at := (ir.Span{First: first, End: end}); slices.Contains(isKept[first:end], false) {
			lost = append(lost, Note{at, If(isPlain, w.InOriginal().Code(at))})
		}
	}
	for first, end := int32(0), int32(0); int(end) < len(tokens); end++ {
		switch t := tokens[end]; {
		case t.InDirective, t.Text == "else", endsLabel(tokens, end): // a label goes with its last goto
		case t.Text == "(" && opensHeading(tokens, end):
			end = partner(tokens, end)
			add(first, end, false)
		case t.IsOneOf(";", "{", "}"):
			add(first, end, t.Text == ";")
		default:
			continue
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
		if name == "" || hasToken(w.Original.Source.Tokens[lost.At.First:lost.At.End], name) {
			texts = append(texts, lost.Text)
		}
	}
	return only(texts)
}

// LostAssignment says how the original sets one of some variables or fields with an assignment that the variant lacks.
func (w *Writer) LostAssignment(names ...string) string {
	original := w.InOriginal()
	tokens, use := original.Source.Tokens, w.Source.Origins[w.Finding.At.First]
	for at := int32(0); int(at)+1 < len(tokens); at++ {
		if !slices.Contains(names, tokens[at].Text) || tokens[at+1].Text != "=" ||
			slices.Contains(w.Source.Origins, at+1) {
			continue
		}
		span := widen(tokens, ir.Span{First: at, End: at + 1}, ",")
		if original.isDeclared(at) {
			return "its declaration sets it" +
				Say(", with %s", If(span.End > at+2, original.Quote(ir.Span{First: at, End: span.End})))
		}
		code := cmp.Or(original.Quote(span), Say("the assignment from %s", original.calleeIn(span)))
		if test := governor(tokens, at); at < use && labelAbove(tokens, use) < at && !endsBlock(tokens[at:use]) &&
			(test.End == 0 || tokens[test.End+1].Text == "{") {
			return Say("%s sets it first", code)
		}
		return Say("every such path sets it, one of them with %s", code)
	}
	return ""
}

// endsBlock reports whether some code leaves the block in which it starts.
func endsBlock(code []syntax.Token) bool {
	depth := 0
	return slices.ContainsFunc(code, func(t syntax.Token) bool {
		if t.IsOneOf("{", "}") {
			depth += syntax.BracketStep(t.Text)
		}
		return depth < 0 || depth == 0 && t.IsOneOf("else", "case")
	})
}

// Apart says what keeps some of the variant's code from coming before the finding's operation in the original. does
// says what that code does.
func (w *Writer) Apart(earlier ir.Span, does string) string {
	original, later := w.InOriginal(), w.Source.Origins[w.Finding.At.First]
	at, isKept := w.originOf(earlier)
	if !isKept || later < 0 || !syntax.SameTokens(balanced(original.Source.Tokens, at),
		balanced(w.Source.Tokens, earlier)) {
		return ""
	}
	code := w.Code(earlier)
	if later < at.First && earlier.First < w.Finding.At.First {
		clause := Say("on the path that gets there, %s comes only afterwards", w.moved(earlier, If(code != w.Op, code)))
		return cmp.Or(Say("%s, and %s", w.renewal(earlier), clause), clause)
	}
	happens, follows := Say("%s %s", w.Other(earlier), does), ""
	for _, lost := range w.lostStatements() {
		if lost.At.First < at.End || lost.Text == "" ||
			slices.ContainsFunc(original.Source.Tokens[at.End:lost.At.First], func(t syntax.Token) bool {
				return t.IsOneOf("{", "}")
			}) {
			continue
		}
		// The release may have a test of its own, within the branch that matters.
		condition := original.Condition(lost.At)
		when := cmp.Or(Say("%s when %s", happens, If(condition == original.Condition(at), condition)),
			Say("%s in the branch where %s", happens, condition), happens)
		if original.leaves(lost.At.First) {
			return Say("%s, but %s then leads away", when, lost.Text)
		} else if code := balanced(original.Source.Tokens, lost.At); hasToken(code, "=") &&
			sharesName(code, balanced(original.Source.Tokens, at)) {
			follows = cmp.Or(follows, Say("%s, but %s then replaces the old value", when, lost.Text))
		}
	}
	return cmp.Or(follows, w.ByLostTest())
}

// Other refers to code that runs before the finding's operation, and may be spelt as that is.
func (w *Writer) Other(earlier ir.Span) string {
	switch code := w.Code(earlier); {
	case code != w.Op:
		return code
	case earlier == w.Finding.At:
		return code + " in an earlier pass"
	case earlier.First < w.Finding.At.First:
		return Which("an earlier", code)
	default:
		return Which("another", code)
	}
}

// lack says that the variant does not meet the need, and names what is left of the guard that did.
func (w *Writer) lack() string {
	nothing := "nothing ensures that" + If(!w.isOpShared(), Say(" in %s", w.Code(w.Finding.At)))
	if w.Finding.Warrant == nil {
		return nothing
	}
	lost := w.Credited()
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
		if g.Role == ir.Callee || g.First >= w.Finding.At.First || 2*kept <= max(lost.End-lost.First, g.End-g.First) {
			continue
		}
		switch {
		case !w.keeps(lost.Span):
			return cmp.Or(Say("%s is not enough to ensure that", w.Test(g)), nothing)
		case lost.Role == ir.Clamp:
			return cmp.Or(Say("%s and its branch are not enough to ensure that", w.Test(g)), nothing)
		}
		return cmp.Or(Say("the code can go on whatever %s finds", w.Test(g)), nothing)
	}
	return nothing
}
