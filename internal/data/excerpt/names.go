package excerpt

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// name is one that some code uses, other than a field's.
type name struct {
	text  string
	isTag bool
}

func isField(tokens []syntax.Token, at int) bool { return at > 0 && tokens[at-1].IsOneOf(".", "->") }

// mentions has the names that some code spells, and what it has after a dot or an arrow.
type mentions struct{ names, fields map[string]bool }

func newMentions() mentions { return mentions{make(map[string]bool, usualNames), map[string]bool{}} }

const usualNames = 64

func (m mentions) add(tokens []syntax.Token) {
	for i := range tokens {
		if tokens[i].Kind == syntax.TokenName {
			m.names[tokens[i].Text] = true
		}
		if isField(tokens, i) {
			m.fields[tokens[i].Text] = true
		}
	}
}

// namesIn lists names in the order of their first use.
func namesIn(tokens []syntax.Token) (names []name) {
	seen := map[name]bool{}
	for i := range tokens {
		if tokens[i].Kind != syntax.TokenName || isField(tokens, i) {
			continue
		}
		if n := (name{tokens[i].Text, i > 0 && tokens[i-1].IsOneOf("struct", "union", "enum")}); !seen[n] {
			seen[n], names = true, append(names, n)
		}
	}
	return names
}

// freeNames are those that the versions of a function use, and that its original does not declare.
func freeNames(function string, original, flawed []syntax.Token) []name {
	names := namesIn(slices.Concat(original, flawed))
	if len(function) > syntax.MaxFunctionBytes {
		return names
	}
	f, err := syntax.ParseTokens(function, original)
	return slices.DeleteFunc(names, func(n name) bool { return err == nil && !n.isTag && f.Variable(n.text) != nil })
}

// expansionOf returns what a "#define" stands for, without its parameters.
func expansionOf(directive []syntax.Token) []syntax.Token {
	const nameAt = 2
	body := directive[min(nameAt+1, len(directive)):]
	if len(body) == 0 || body[0].Text != "(" || directive[nameAt].End() != int(body[0].Start) {
		return body
	}
	end := 1 + slices.IndexFunc(body, func(t syntax.Token) bool { return t.Text == ")" })
	return slices.DeleteFunc(slices.Clone(body[end:]), func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && slices.ContainsFunc(body[:end], func(p syntax.Token) bool {
			return p.Text == t.Text
		})
	})
}

// namesNearFlaw lists those that a sample's explanation quotes, that are on its flawed lines, or on a line that only
// one version has. After them come the names in the statements that set those.
func namesNearFlaw(s *schema.Sample, function []syntax.Token) []name {
	near := s.Evidence.Quotes()
	flawed, original := strings.Split(s.Vulnerable, "\n"), strings.Split(s.Fixed, "\n")
	for _, line := range s.FlawLines {
		if 1 <= line && line <= len(flawed) {
			near = append(near, flawed[line-1])
		}
	}
	surplus := map[string]int{}
	for _, line := range flawed {
		surplus[strings.TrimSpace(line)]++
	}
	for _, line := range original {
		surplus[strings.TrimSpace(line)]--
	}
	for _, line := range slices.Concat(original, flawed) {
		if surplus[strings.TrimSpace(line)] != 0 {
			near = append(near, line)
		}
	}
	tokens := syntax.Tokenize(strings.Join(near, "\n;"))
	return namesIn(slices.Concat(tokens, settersOf(tokens, function)))
}

// settersOf returns the statements of a function that assign a variable or field among some tokens, or pass on its
// address.
func settersOf(wanted, tokens []syntax.Token) (setters []syntax.Token) {
	first, isSetter := 0, false
	for i, t := range tokens {
		switch {
		case t.IsOneOf(";", "{", "}"):
			if isSetter {
				setters = append(setters, tokens[first:i+1]...)
			}
			first, isSetter = i+1, false
		case t.Kind == syntax.TokenName && i > 0 && i+1 < len(tokens) &&
			(tokens[i+1].Text == "=" || tokens[i-1].Text == "&" && tokens[i+1].IsOneOf(",", ")")):
			isSetter = isSetter || slices.ContainsFunc(wanted, func(w syntax.Token) bool { return w.Text == t.Text })
		}
	}
	return setters
}

var memoryWords = []string{"free", "alloc", "destroy", "release", "delete", "unref"}

// managesMemory guesses from a name. It only decides what is shown first.
func managesMemory(n name) bool {
	lower := strings.ToLower(n.text)
	return slices.ContainsFunc(memoryWords, func(word string) bool { return strings.Contains(lower, word) })
}
