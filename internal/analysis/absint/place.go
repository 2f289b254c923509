package absint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// This file says where some code stands, to a reader who has no line numbers.

// partner returns the bracket that matches one, or else the function's first or last token.
func partner(tokens []syntax.Token, at int32) int32 {
	step := syntax.BracketStep(tokens[at].Text)
	for depth := step; depth != 0 && at > 0 && int(at) < len(tokens)-1; depth += syntax.BracketStep(tokens[at].Text) {
		at += int32(step)
	}
	return at
}

func opensHeading(tokens []syntax.Token, open int32) bool {
	return open > 0 && tokens[open-1].IsOneOf("if", "while", "for", "switch")
}

func endsLabel(tokens []syntax.Token, at int32) bool {
	return at > 1 && tokens[at].Text == ":" &&
		(tokens[at-2].IsOneOf(";", "{", "}", ":", "case") || tokens[at-2].InDirective)
}

// widen takes in what stands beside some code, within its brackets and its statement, up to any of some tokens.
func widen(tokens []syntax.Token, span ir.Span, stops ...string) ir.Span {
	isStop := func(t syntax.Token) bool {
		return t.InDirective || t.IsOneOf(";", "{", "}", "else", "do") || t.IsOneOf(stops...)
	}
	for span.First > 0 {
		at := span.First - 1
		if isStop(tokens[at]) || tokens[at].IsOneOf("(", "[") || endsLabel(tokens, at) {
			break
		} else if tokens[at].IsOneOf(")", "]") {
			at = partner(tokens, at)
			// A macro may head a loop.
			if opensHeading(tokens, at) || at > 0 && isCallee(tokens[at-1]) && tokens[span.First].IsWord() {
				break
			}
		}
		span.First = at
	}
	for ; int(span.End) < len(tokens) && !isStop(tokens[span.End]) && !tokens[span.End].IsOneOf(")", "]"); span.End++ {
		if tokens[span.End].IsOneOf("(", "[") {
			span.End = partner(tokens, span.End)
		}
	}
	return span
}

// surroundings lists ever larger pieces around some code. The last is its plain statement or its condition.
func surroundings(tokens []syntax.Token, span ir.Span) (pieces []ir.Span) {
	for span = balancedSpan(tokens, span); ; span = (ir.Span{First: span.First - 1, End: span.End + 1}) {
		pieces = append(pieces, widen(tokens, span, "&&", "||", "?", ":", ","))
		span = widen(tokens, span)
		if span.First == 0 || int(span.End) == len(tokens) || !tokens[span.First-1].IsOneOf("(", "[") ||
			opensHeading(tokens, span.First-1) {
			return append(pieces, span)
		}
	}
}

func statementOf(tokens []syntax.Token, span ir.Span) ir.Span {
	pieces := surroundings(tokens, span)
	return pieces[len(pieces)-1]
}

// Statement returns the plain statement or the condition that some code is a part of.
func (w *Writer) Statement(part ir.Span) ir.Span { return statementOf(w.Source.Tokens, part) }

// isDeclared reports whether a token is the name of a variable in its declaration.
func (r *Run) isDeclared(at int32) bool {
	name := r.Source.Tokens[at].Text
	return slices.ContainsFunc(r.Function.Variables, func(v ir.Variable) bool {
		return v.Name == name && v.Span.First <= at && at < v.Span.End &&
			!hasToken(r.Source.Tokens[v.Span.First:at], name)
	})
}

// placesOf lists where the function has an expression. A declaration may look like one, and is left out.
func (r *Run) placesOf(code []syntax.Token) (places []ir.Span) {
	tokens := r.Source.Tokens
	name := max(slices.IndexFunc(code, func(t syntax.Token) bool { return t.Kind == syntax.TokenName }), 0)
	for _, at := range syntax.Occurrences(tokens, code) {
		if at.First > 0 && !tokens[at.First-1].IsOneOf("->", ".") && !r.isDeclared(int32(at.First+name)) {
			places = append(places, ir.Span{First: int32(at.First), End: int32(at.End)})
		}
	}
	return places
}

func (r *Run) isUnique(span ir.Span) bool {
	return len(r.placesOf(balanced(r.Source.Tokens, span))) <= 1
}

// labelAbove returns the last label that stands before a token and that a goto can name, or 0.
func labelAbove(tokens []syntax.Token, at int32) int32 {
	for ; at > 1; at-- {
		if endsLabel(tokens, at) && tokens[at-2].Text != "case" && tokens[at-1].Kind == syntax.TokenName {
			return at - 1
		}
	}
	return 0
}

var ordinals = strings.Fields("first second third fourth fifth sixth seventh eighth ninth tenth")

// references lists the phrases that refer to some code and to no other of its kind, the plainest first.
func (w *Writer) references(at ir.Span) []string {
	tokens, code := w.Source.Tokens, w.Code(at)
	if code == "" {
		return nil
	}
	own := balancedSpan(tokens, at)
	if w.Quote(at) == "" {
		own.End = own.First + 1 // it goes by its callee
	}
	places := w.placesOf(tokens[own.First:own.End])
	rank, counted := slices.Index(places, own), ""
	if len(places) > 1 && rank >= 0 && rank < len(ordinals) {
		counted = Which("the "+ordinals[rank], code)
	}
	// A reader may count the declaration of a pointer.
	phrases := []string{If(len(places) <= 1, code), If(rank == 0 && tokens[own.First].Text != "*", counted)}
	for _, piece := range surroundings(tokens, at) {
		isMore := piece.End != own.End || piece.First != own.First && tokens[piece.First].Text != "(" // than a cast
		phrases = append(phrases, Say("%s in %s", code, If(isMore && w.isUnique(piece), w.Quote(piece))))
	}
	if label := labelAbove(tokens, own.First); label > 0 && !slices.ContainsFunc(places, func(other ir.Span) bool {
		return other != own && labelAbove(tokens, other.First) == label
	}) {
		phrases = append(phrases, Say("%s under the label %s", code, w.Ident(tokens[label].Text)))
	}
	phrases = append(phrases, If(rank == 0, counted),
		If(len(places) > 1 && rank == len(places)-1, Which("the last", code)))
	if test := governor(tokens, own.First); test.End > 0 && !slices.ContainsFunc(places, func(other ir.Span) bool {
		return other != own && (test.End < other.First && other.First < branchEnd(tokens, test) ||
			syntax.SameTokens(balanced(tokens, governor(tokens, other.First)), balanced(tokens, test)))
	}) {
		phrases = append(phrases, Say("%s under the test %s", code, w.Quote(test)))
	}
	return slices.DeleteFunc(append(phrases, counted), func(phrase string) bool { return phrase == "" })
}

// Located is [Writer.Code], and tells the code from others that are spelt alike if it can.
func (w *Writer) Located(at ir.Span) string { return cmp.Or(append(w.references(at), w.Code(at))...) }

// Precedes reports whether the next code that is spelt as some is, after that, is the finding's operation.
func (w *Writer) Precedes(at ir.Span) bool {
	tokens := w.Source.Tokens
	places := w.placesOf(balanced(tokens, at))
	rank := slices.Index(places, balancedSpan(tokens, w.Finding.At))
	return rank > 0 && places[rank-1] == balancedSpan(tokens, at)
}

// LocatedInBoth is [Writer.Located] in words that hold of the original too. It is empty if there are none.
func (w *Writer) LocatedInBoth(at ir.Span) string {
	origin, isKept := w.originOf(at)
	if !isKept {
		return ""
	}
	theirs := w.InOriginal().references(origin)
	both := slices.DeleteFunc(w.references(at), func(own string) bool { return !slices.Contains(theirs, own) })
	return cmp.Or(both...)
}

// originOf returns where some of a variant's code begins and ends in the original, and whether it does both there.
func (w *Writer) originOf(at ir.Span) (origin ir.Span, isKept bool) {
	if at = balancedSpan(w.Source.Tokens, at); at.End <= at.First {
		return origin, false
	}
	origin = ir.Span{First: w.Source.Origins[at.First], End: w.Source.Origins[at.End-1] + 1}
	return origin, origin.First >= 0 && origin.First < origin.End
}

// governor returns the condition of the "if" that a token stands right under, or nothing.
func governor(tokens []syntax.Token, at int32) ir.Span {
	brace := at
	for depth := 0; brace > 0 && depth >= 0; {
		if brace--; tokens[brace].IsOneOf("{", "}") {
			depth -= syntax.BracketStep(tokens[brace].Text)
		}
	}
	if labelAbove(tokens, at) > brace { // a jump may lead past the test
		brace = 0
	}
	for _, end := range [...]int32{at, brace} {
		first := end
		for first > 0 && !tokens[first-1].IsOneOf(";", "{", "}") && !tokens[first-1].InDirective &&
			!endsLabel(tokens, first-1) {
			first--
		}
		if tokens[first].Text == "else" {
			if first++; tokens[first].Text != "if" {
				break
			}
		}
		if tokens[first].Text == "if" && first+1 < end && partner(tokens, first+1) < end {
			return ir.Span{First: first + 2, End: partner(tokens, first+1)}
		}
	}
	return ir.Span{}
}

// branchEnd returns the end of the block that follows a condition, or the condition's own if there is none.
func branchEnd(tokens []syntax.Token, condition ir.Span) int32 {
	if next := condition.End + 1; int(next) < len(tokens) && tokens[next].Text == "{" {
		return partner(tokens, next)
	}
	return condition.End
}

// Condition says on what some code is reached, if it stands right under an "if". A condition that is too long to quote
// goes by a part of it.
func (w *Writer) Condition(at ir.Span) string {
	condition := governor(w.Source.Tokens, at.First)
	// In "if (p) free(p);" the test says little of when that happens.
	if test := balanced(w.Source.Tokens, condition); condition.End+1 == at.First && w.Callee(at) != "" &&
		occursIn(balanced(w.Source.Tokens, at), withoutNullTest(test)) {
		condition = governor(w.Source.Tokens, condition.First-int32(len([]string{"if", "("})))
	}
	if condition.End <= condition.First {
		return ""
	} else if quote := w.Quote(condition); quote != "" {
		return quote + " is true" + w.after(condition)
	}
	start := widen(w.Source.Tokens, ir.Span{First: condition.First, End: condition.First}, "&&", "||")
	return cmp.Or(Say("the condition that begins with %s is true", w.Quote(start)),
		Say("the condition that calls %s is true", w.calleeIn(condition)))
}

func withoutNullTest(test []syntax.Token) []syntax.Token {
	if end := len(test) - 2; end > 0 && test[end].Text == "!=" && test[end+1].IsOneOf("NULL", "0") {
		return test[:end]
	}
	return test
}

// calleeIn names the first function that some code calls.
func (w *Writer) calleeIn(span ir.Span) string {
	for at, tokens := span.First, w.Source.Tokens; at+1 < span.End; at++ {
		if isCallee(tokens[at]) && tokens[at+1].Text == "(" {
			return w.Ident(tokens[at].Text)
		}
	}
	return ""
}

// after tells a part of an "if"'s condition that the function repeats by the call whose result it tests.
func (w *Writer) after(test ir.Span) string {
	tokens, condition := w.Source.Tokens, w.Statement(test)
	end := condition.First - int32(len([]string{";", "if", "("}))
	if end < 1 || tokens[end].Text != ";" || tokens[end+1].Text != "if" || w.isUnique(test) {
		return ""
	}
	before := widen(tokens, ir.Span{First: end, End: end})
	call := w.calleeIn(before)
	if len(w.placesOf(Unquoted(call))) > 1 {
		call = cmp.Or(w.Quote(before), call)
	}
	return Say(" after %s", If(call != "" && sharesName(balanced(tokens, before), balanced(tokens, test)), call))
}

func sharesName(a, b []syntax.Token) bool {
	return slices.ContainsFunc(a, func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && !syntax.IsUpper(t.Text) && hasToken(b, t.Text)
	})
}

func hasToken(code []syntax.Token, text string) bool {
	return slices.ContainsFunc(code, func(t syntax.Token) bool { return t.Text == text })
}

// Mentions reports whether what a phrase quotes has a piece of quoted code.
func Mentions(phrase, quote string) bool {
	code := func(text string) []syntax.Token { return syntax.Tokenize(strings.ReplaceAll(text, "`", " ")) }
	return occursIn(code(phrase), code(quote))
}
