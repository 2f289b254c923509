package syntax

import (
	"slices"
	"strings"
)

// Reformat writes tokens with one space between them, and a line for each statement and directive.
// Comments go, and so does the end of the function before, which some datasets keep in one class only.
func Reformat(tokens []Token) (string, []Token) {
	tokens = WithoutEarlierEnd(tokens)
	var out strings.Builder
	placed := slices.Clone(tokens)
	parentheses := 0
	verbatim := false // in these directives a space changes the meaning
	for i, t := range tokens {
		if t.StartsDirective {
			verbatim = i+1 < len(tokens) && (tokens[i+1].Text == "define" || tokens[i+1].Text == "include")
		}
		if i > 0 {
			switch previous := tokens[i-1]; {
			case t.StartsDirective, previous.InDirective && !t.InDirective, previous.IsOpenLiteral():
				out.WriteByte('\n')
			case t.InDirective && verbatim && previous.End() == int(t.Start):
			case !t.InDirective && parentheses == 0 && t.Text != ";" &&
				(previous.Text == ";" || previous.Text == "{" || previous.Text == "}"):
				out.WriteByte('\n')
			default:
				out.WriteByte(' ')
			}
		}
		switch {
		case t.InDirective:
		case t.Text == "(":
			parentheses++
		case t.Text == ")":
			parentheses = max(parentheses-1, 0)
		case t.Text == "{":
			parentheses = 0
		}
		placed[i].Start = int32(out.Len())
		out.WriteString(t.Text)
	}
	return out.String(), placed
}

// WithoutEarlierEnd drops the end of the function before, which some datasets keep.
func WithoutEarlierEnd(tokens []Token) []Token {
	for len(tokens) > 1 && tokens[0].IsOneOf("}", ";") {
		tokens = tokens[1:]
	}
	return tokens
}

// IsOpenLiteral reports whether only the end of its line closed a literal, as after an apostrophe in "#if 0" prose.
func (t Token) IsOpenLiteral() bool {
	if t.Kind != TokenString && t.Kind != TokenChar {
		return false
	} else if last := len(t.Text) - 1; last > 0 && t.Text[last] == t.Text[0] && t.Text[last-1] != '\\' {
		return false // as nearly all are, which saves the lexer
	}
	return len(Tokenize(t.Text+" ;")) == 1
}
