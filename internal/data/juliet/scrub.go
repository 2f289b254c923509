package juliet

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func hasLabel(name string) bool { return mentions(name, "good", "bad") }

// tells reports whether a name or a string uses Juliet's words for its labels and their parts.
func tells(text string) bool {
	return hasLabel(text) || mentions(text, "cwe", "flaw", "fix", "benign", "sink")
}

// neutralNames renames what tells in the two functions. Names that play one part on the two sides, as badLock
// and goodLock do, become one. The numbering follows from seed, so that no number is always the bad buffer.
func neutralNames(seed string, functions ...*function) map[string]string {
	unlabel := strings.NewReplacer("good", "", "bad", "")
	parts := map[string]string{}
	ambiguous := map[string]bool{}
	for _, f := range functions {
		players := map[string]string{}
		for _, t := range f.tokens {
			if t.Kind == syntax.TokenName && t.Text != f.Name && tells(t.Text) {
				part := unlabel.Replace(strings.ToLower(t.Text))
				ambiguous[part] = ambiguous[part] || players[part] != "" && players[part] != t.Text
				players[part], parts[t.Text] = t.Text, part
			}
		}
	}
	for name, part := range parts {
		if ambiguous[part] {
			parts[name] = name
		}
	}
	rank := func(part string) uint64 { return syntax.Mix(syntax.Mix(0, uint64(syntax.HashText(part+seed))), 0) }
	order := slices.Compact(slices.SortedFunc(maps.Values(parts), func(a, b string) int {
		return cmp.Compare(rank(a), rank(b))
	}))
	names := map[string]string{}
	for name, part := range parts {
		names[name] = "item" + strconv.Itoa(slices.Index(order, part)+1)
	}
	return names
}

// unstatic renames flags such as staticTrue, so that the word is nowhere.
var unstatic = strings.NewReplacer("static", "local", "STATIC", "LOCAL")

// scrub writes a function without comments, blank lines, telling names and strings, or the "static" that only
// good functions have. It also returns the line that followed the last FLAW comment.
func scrub(f *function, names map[string]string) (text string, flawLine int) {
	var out strings.Builder
	line, end := 1, 0
	for i, t := range f.tokens {
		gap := f.Text[end:t.Start]
		if t.Text == "static" { // it stays in the gap before the next token
			continue
		}
		end = t.End()
		switch lastBreak := strings.LastIndexByte(gap, '\n'); {
		case out.Len() == 0:
		case lastBreak >= 0:
			indented := gap[lastBreak+1:]
			out.WriteString("\n" + indented[:len(indented)-len(strings.TrimLeft(indented, " \t"))])
			line++
		case gap != "":
			out.WriteByte(' ')
		}
		if strings.Contains(gap, "FLAW") && t.Text != "}" {
			flawLine = line
		}
		switch {
		case t.Text == f.Name:
			out.WriteString(FunctionName)
		case t.Kind == syntax.TokenString:
			out.WriteString(scrubString(t.Text, f.tokens[max(i-2, 0)].Text))
		default:
			out.WriteString(cmp.Or(names[t.Text], unstatic.Replace(t.Text)))
		}
	}
	return out.String(), flawLine
}

// scrubString empties a printed message. A telling string that is data keeps its length and its conversions.
func scrubString(literal, callee string) string {
	start := strings.IndexByte(literal, '"') + 1
	if callee == "printLine" || callee == "printWLine" {
		return literal[:start] + `"`
	}
	if !tells(literal) {
		return literal
	}
	masked := []byte(literal)
	for i := start; i < len(masked); i++ {
		if masked[i] == '%' || masked[i] == '\\' {
			i++
		} else if unicode.IsLetter(rune(masked[i])) {
			masked[i] = 'x'
		}
	}
	return string(masked)
}
