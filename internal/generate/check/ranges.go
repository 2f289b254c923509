package check

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// rangesOf returns the replacements that turn one text into another: a diff of lines, with each hunk narrowed to the
// words and operators that differ.
func rangesOf(from, to string) []schema.Range {
	before, after := slices.Collect(strings.Lines(from)), slices.Collect(strings.Lines(to))
	starts := make([]int, len(before)+1)
	for i, line := range before {
		starts[i+1] = starts[i] + len(line)
	}
	ranges := []schema.Range{}
	for _, hunk := range lcs.DiffLines(before, after) {
		start, end := starts[hunk.Start], starts[hunk.End]
		old, text := from[start:end], strings.Join(after[hunk.ReplStart:hunk.ReplEnd], "")
		head, tail := commonEnds(old, text)
		ranges = append(ranges, schema.Range{Start: start + head, End: end - tail, Text: text[head : len(text)-tail]})
	}
	return ranges
}

// commonEnds returns how many bytes two texts share at their start and at their end, without cutting a token.
func commonEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for cutsToken(a, head) || cutsToken(b, head) {
		head--
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for cutsToken(a, len(a)-tail) || cutsToken(b, len(b)-tail) {
		tail--
	}
	return head, tail
}

func cutsToken(text string, at int) bool {
	if at == 0 || at == len(text) {
		return false
	}
	return isWord(text[at-1]) && isWord(text[at]) || isOperator(text[at-1]) && isOperator(text[at])
}

func isWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= utf8.RuneSelf
}

func isOperator(c byte) bool { return strings.IndexByte("<>=!&|+-*/%^", c) >= 0 }

// firstEditedLine is the line of the vulnerable side, from 1, on which it first differs in more than layout.
func (code sides) firstEditedLine(vulnerable string) int {
	if len(code.vulnerable) == 0 {
		return 1
	}
	same := 0
	for same < min(len(code.fixed), len(code.vulnerable)-1) && code.fixed[same].Text == code.vulnerable[same].Text {
		same++
	}
	return 1 + strings.Count(vulnerable[:code.vulnerable[same].Start], "\n")
}
