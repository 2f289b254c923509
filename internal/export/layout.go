package export

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
)

// relayRecord gives a record's code the one layout, keeps its flawed lines and its edit true, and returns its new tokens.
func relayRecord(r *dataset.Record, tokens [][]csyntax.Token) [][]csyntax.Token {
	first := &r.Func
	if r.IsPair() {
		first = &r.Vulnerable
		r.Fixed, tokens[1] = relay(tokens[1])
	}
	oldLines := linesOf(*first, tokens[0])
	total := len(tokens[0])
	*first, tokens[0] = relay(tokens[0])
	oldLines = oldLines[total-len(tokens[0]):]
	var flawLines []int
	for i, line := range linesOf(*first, tokens[0]) {
		if slices.Contains(r.FlawLines, oldLines[i]) && tokens[0][i].Text != "}" {
			flawLines = append(flawLines, line)
		}
	}
	r.FlawLines = slices.Compact(flawLines)
	if r.IsSample() {
		r.Line, r.Offset, r.Edit.Ranges = 0, 0, []dataset.Range{replacement(r.Fixed, r.Vulnerable)}
	}
	return tokens
}

// relay writes tokens with one space between them, and a line for each statement and directive.
// Comments go, and so does the end of the function before, which some datasets keep in one class only.
func relay(tokens []csyntax.Token) (string, []csyntax.Token) {
	for len(tokens) > 1 && (tokens[0].Text == "}" || tokens[0].Text == ";") {
		tokens = tokens[1:]
	}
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
			case t.StartsDirective, previous.InDirective && !t.InDirective, isOpenLiteral(previous):
				out.WriteByte('\n')
			case t.InDirective && verbatim && previous.End() == int(t.Start):
			case !t.InDirective && parentheses == 0 && t.Text != ";" && (previous.Text == ";" || previous.Text == "{" || previous.Text == "}"):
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

// isOpenLiteral reports whether only the end of its line closed a literal, as after an apostrophe in "#if 0" prose.
func isOpenLiteral(t csyntax.Token) bool {
	if t.Kind != csyntax.TokenString && t.Kind != csyntax.TokenChar {
		return false
	}
	return len(csyntax.Tokenize(t.Text+" ;")) == 1
}

// replacement is the one range of whole lines that turns from into to.
func replacement(from, to string) dataset.Range {
	a, b := strings.SplitAfter(from, "\n"), strings.SplitAfter(to, "\n")
	edit := dataset.Range{End: len(from)}
	for ; len(a) > 0 && len(b) > 0 && a[0] == b[0]; a, b = a[1:], b[1:] {
		edit.Start += len(a[0])
	}
	for ; len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1]; a, b = a[:len(a)-1], b[:len(b)-1] {
		edit.End -= len(a[len(a)-1])
	}
	edit.Text = strings.Join(b, "")
	return edit
}
