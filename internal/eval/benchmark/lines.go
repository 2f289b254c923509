package benchmark

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

func lineCount(text string) int { return 1 + strings.Count(text, "\n") }

func unindented(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// alignLines gives each line of a variant its line in the original, whatever their indentation.
// edited are the variant's lines that are new, or that follow a removal.
func alignLines(original, variant string) (counterparts, edited []int) {
	before, after, next := unindented(original), unindented(variant), 1
	keepThrough := func(last int) {
		for ; next <= last; next++ {
			counterparts = append(counterparts, next)
		}
	}
	for _, change := range lcs.DiffLines(before, after) {
		keepThrough(change.Start)
		removed, added := change.End-change.Start, change.ReplEnd-change.ReplStart
		for i := range max(added, 1) {
			edited = append(edited, min(change.ReplStart+1+i, len(after)))
		}
		for i := range added {
			counterparts = append(counterparts, min(next+min(i, max(removed-1, 0)), len(before)))
		}
		next += removed
	}
	keepThrough(len(before))
	return counterparts, edited
}
