package codeview

import (
	"strings"
	"unicode"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// span is a token, or what lies between two. Its class, if any, is one of the style sheet's.
type span struct{ class, text string }

type line []span

func highlight(code string) []line {
	lines := []line{nil}
	add := func(class, text string) {
		for i, part := range strings.Split(text, "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			if part != "" {
				lines[len(lines)-1] = append(lines[len(lines)-1], span{class, part})
			}
		}
	}
	addGap := func(text string) {
		if strings.TrimSpace(text) == "" {
			add("", text)
		} else {
			add("comment", text)
		}
	}
	tokens, at := syntax.Tokenize(code), 0
	for i, t := range tokens {
		addGap(code[at:t.Start])
		add(classOf(t, i+1 < len(tokens) && tokens[i+1].Text == "("), t.Text)
		at = t.End()
	}
	addGap(code[at:])
	return lines
}

func classOf(t syntax.Token, isCalled bool) string {
	switch {
	case t.InDirective:
		return "directive"
	case t.Text == "->":
		return "arrow" // which a browser would break at its hyphen
	case t.Kind == syntax.TokenKeyword:
		return "keyword"
	case t.Kind == syntax.TokenString || t.Kind == syntax.TokenChar:
		return "string"
	case t.Kind == syntax.TokenName && isCalled:
		return "call"
	case t.Kind == syntax.TokenNumber || t.Kind == syntax.TokenName && syntax.IsUpper(t.Text):
		return "constant"
	}
	return ""
}

func textsOf(lines []line) []string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		var text strings.Builder
		for _, s := range l {
			text.WriteString(s.text)
		}
		texts[i] = text.String()
	}
	return texts
}

func (s span) isBlank() bool { return strings.TrimSpace(s.text) == "" }

// differenceFrom returns the range of spans between those that both lines start and end with. It is empty if the
// lines have too little in common for that to help.
func (l line) differenceFrom(other line) [2]int {
	same := func(a, b span) bool { return a.text == b.text || a.isBlank() && b.isBlank() }
	shorter, head, tail := min(len(l), len(other)), 0, 0
	for head < shorter && same(l[head], other[head]) {
		head++
	}
	for head+tail < shorter && same(l[len(l)-1-tail], other[len(other)-1-tail]) {
		tail++
	}
	const leastInCommon = 3 // spans
	if head+tail < leastInCommon {
		return [2]int{}
	}
	return [2]int{head, len(l) - tail}
}

func (l line) node(marked [2]int) g.Node {
	nodes := func(spans line) g.Node {
		return g.Map(spans, func(s span) g.Node {
			if s.class == "" {
				return g.Text(Visible(s.text))
			}
			return h.Span(h.Class(s.class), g.Text(Visible(s.text)))
		})
	}
	// The indent stands apart, so that a line that is too long goes on under its own start.
	var indent string
	if len(l) > 0 {
		rest := strings.TrimLeft(l[0].text, " \t")
		indent, l = l[0].text[:len(l[0].text)-len(rest)], append(line{{l[0].class, rest}}, l[1:]...)
	}
	return h.Div(h.Span(g.Text(indent)),
		h.Span(nodes(l[:marked[0]]), g.If(marked[0] < marked[1], h.Mark(nodes(l[marked[0]:marked[1]]))),
			nodes(l[marked[1]:])))
}

// Visible puts U+FFFD for each byte that is not UTF-8, and for each character that would act on the text around it.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' ||
			r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
