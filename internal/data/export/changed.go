package export

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// listing is the lines of a function that hold tokens, without their layout, and their numbers from 1.
type listing struct {
	code    []string
	numbers []int
	// texts are the same lines as they are spelt, from the first token to the last.
	texts []string
}

func listingOf(text string) (l listing) {
	tokens := syntax.Tokenize(text)
	lines := perturb.LinesOf(text, tokens)
	var line []byte
	first := 0
	for i := range tokens {
		line = append(append(line, tokens[i].Text...), ' ')
		if i+1 == len(tokens) || lines[i+1] != lines[i] {
			l.code, l.numbers, line = append(l.code, string(line)), append(l.numbers, lines[i]), line[:0]
			l.texts, first = append(l.texts, text[tokens[first].Start:tokens[i].End()]), i+1
		}
	}
	return l
}

func isStatement(line string) bool { return strings.Trim(line, "{} ") != "" }

// without returns the lines that another version lacks or has rewritten.
func (l listing) without(other listing) (lines []int) {
	for _, diff := range lcs.DiffLines(l.code, other.code) {
		for i := diff.Start; i < diff.End; i++ {
			if isStatement(l.code[i]) {
				lines = append(lines, l.numbers[i])
			}
		}
	}
	return lines
}

// quote cites those of some lines that name something, without the braces around them.
func (l listing) quote(lines []int) (quotes []string) {
	isName := func(t syntax.Token) bool { return t.Kind == syntax.TokenName }
	for _, line := range lines {
		at, found := slices.BinarySearch(l.numbers, line)
		if found && !strings.Contains(l.texts[at], "`") && slices.ContainsFunc(syntax.Tokenize(l.texts[at]), isName) {
			quotes = append(quotes, "`"+bare(l.texts[at])+"`")
		}
	}
	return quotes
}

func bare(line string) string { return strings.Trim(line, "{}; \t") }

// has reports whether a quote is of one of the lines.
func (l listing) has(quote string) bool {
	return slices.ContainsFunc(l.texts, func(line string) bool { return bare(line) == strings.Trim(quote, "`") })
}

// changedLines returns the lines of the vulnerable version that the fix removes or rewrites. Of a fix that
// only adds, it returns the statement after each addition, which is what a new check protects.
func changedLines(before, after listing) []int {
	if removed := before.without(after); len(removed) > 0 {
		return removed
	}
	var following []int
	for _, diff := range lcs.DiffLines(before.code, after.code) {
		next := slices.IndexFunc(before.code[diff.End:], isStatement)
		following = append(following, before.numbers[min(diff.End+max(next, 0), len(before.numbers)-1)])
	}
	return slices.Compact(following)
}
