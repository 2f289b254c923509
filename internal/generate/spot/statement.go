package spot

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// statement is a simple statement, a label, or the heading of a compound one.
type statement struct {
	syntax.Span
	shape string
	// depth counts the braces around it.
	depth int
}

// The shapes that are not named by a keyword.
const declaration, assignment, call, label, other = "declaration", "assignment", "call", "label", "other"

// appendStatements splits the body of a function. It needs no tree, so that a variant need not be parsed.
func appendStatements(statements []statement, tokens []syntax.Token) []statement {
	depth, body := 0, slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Text == "{" })
	for at := body; 0 <= at && at < len(tokens); at++ {
		switch t := &tokens[at]; {
		case t.InDirective:
		case t.Text == "{":
			depth++
		case t.Text == "}":
			depth--
		case !t.IsOneOf(";", "else", "do"):
			end := endOf(tokens, at)
			statements = append(statements, statement{syntax.Span{First: at, End: end}, shapeOf(tokens[at:end]), depth})
			at = end - 1
		}
	}
	return statements
}

// endOf returns the end of the statement that starts at a token.
func endOf(tokens []syntax.Token, first int) int {
	isHeading, isCase := tokens[first].IsOneOf("if", "for", "while", "switch"), tokens[first].Text == "case"
	nesting := 0
	for at := first; at < len(tokens); at++ {
		t := &tokens[at]
		if t.Kind != syntax.TokenPunct || t.InDirective {
			continue
		}
		if nesting == 0 && (t.Text == "}" || t.Text == "{" && tokens[at-1].Text != "=") {
			return at // it is a macro that opens a block, or brings its own semicolon
		}
		nesting += syntax.BracketStep(t.Text)
		if nesting <= 0 && (t.Text == ";" || t.Text == ")" && isHeading || t.Text == ":" && (isCase || at == first+1)) {
			return at + 1
		}
	}
	return len(tokens)
}

func shapeOf(own []syntax.Token) string {
	first := own[0]
	switch {
	case own[len(own)-1].Text == ":":
		return label
	case first.IsOneOf("if", "for", "while", "switch", "return", "goto", "break", "continue"):
		return first.Text
	case len(own) > 2 && first.IsWord() && (own[1].IsWord() || own[1].Text == "*"):
		return declaration
	case assignedIn(own) != nil:
		return assignment
	case len(own) > 2 && own[1].Text == "(":
		return call
	}
	return other
}

// assignedIn returns the last name before a statement's first assignment, or nil if it has none outside brackets.
func assignedIn(own []syntax.Token) (name *syntax.Token) {
	nesting := 0
	for i := range own {
		t := &own[i]
		switch nesting += syntax.BracketStep(t.Text); {
		case nesting > 0:
		case t.Kind == syntax.TokenName:
			name = t
		case t.IsOneOf("=", "+=", "-=", "|=", "&=", "*=", "/="):
			return name
		}
	}
	return nil
}

// firstTouched returns the place of the statement in which a flawed function first differs from its fixed one, or
// before which it lacks something. It is past the last if the difference lies outside the body.
func firstTouched(statements []statement, flawed, fixed []syntax.Token) int {
	isBrace := func(t *syntax.Token) bool { return t.Text == "{" || t.Text == "}" }
	at, partner := 0, 0
	for at < len(flawed) && partner < len(fixed) {
		switch {
		case isBrace(&flawed[at]):
			at++
		case isBrace(&fixed[partner]):
			partner++
		case flawed[at].Hash == fixed[partner].Hash:
			at, partner = at+1, partner+1
		default:
			partner = len(fixed)
		}
	}
	if len(statements) == 0 || at < statements[0].First {
		return len(statements)
	}
	place, _ := slices.BinarySearchFunc(statements, at+1, func(s statement, end int) int { return s.End - end })
	return place
}
