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
}

func listingOf(text string) (l listing) {
	tokens := syntax.Tokenize(text)
	lines := perturb.LinesOf(text, tokens)
	var line []byte
	for i := range tokens {
		line = append(append(line, tokens[i].Text...), ' ')
		if i+1 == len(tokens) || lines[i+1] != lines[i] {
			l.code, l.numbers, line = append(l.code, string(line)), append(l.numbers, lines[i]), line[:0]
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

// counterparts returns the numbers that some lines have in another version, for those that it has unchanged.
func (l listing) counterparts(lines []int, other listing) (found []int) {
	diffs := lcs.DiffLines(l.code, other.code)
	for _, line := range lines {
		at, isKept := slices.BinarySearch(l.numbers, line)
		shift := 0
		for _, diff := range diffs {
			if diff.End <= at {
				shift = diff.ReplEnd - diff.End
			}
			isKept = isKept && (at < diff.Start || diff.End <= at)
		}
		if isKept {
			found = append(found, other.numbers[at+shift])
		}
	}
	return found
}

// changedLines returns the lines of the vulnerable version that the fix removes or rewrites. Of a fix that
// only adds, it returns the statement after each addition, which is what a new check protects.
func changedLines(vulnerable, fixed string) []int {
	before, after := listingOf(vulnerable), listingOf(fixed)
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
