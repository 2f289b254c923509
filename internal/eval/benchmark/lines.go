package benchmark

import (
	"slices"
	"sort"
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

// TreeLines translates between the lines of one flawed tree and those of the original.
type TreeLines struct {
	// byFile has the tree's items in the order of their lines.
	byFile map[string][]*Item
}

// NewTreeLines takes all the items of a tree.
func NewTreeLines(items []*Item) *TreeLines {
	t := &TreeLines{byFile: map[string][]*Item{}}
	for _, item := range items {
		t.byFile[item.File] = append(t.byFile[item.File], item)
	}
	for _, items := range t.byFile {
		slices.SortFunc(items, func(a, b *Item) int { return a.Flawed.FirstLine - b.Flawed.FirstLine })
	}
	return t
}

// last returns the last item whose function starts at or before a place, or nil.
func (t *TreeLines) last(p Place, version func(*Item) *Version) *Item {
	items := t.byFile[p.File]
	after := sort.Search(len(items), func(i int) bool { return version(items[i]).FirstLine > p.Line })
	if after == 0 {
		return nil
	}
	return items[after-1]
}

// ToOriginal gives the line of the original that corresponds to a place in the tree.
func (t *TreeLines) ToOriginal(p Place) int {
	item := t.last(p, func(item *Item) *Version { return &item.Flawed })
	switch {
	case item == nil:
		return p.Line
	case item.Flawed.Holds(p.Line):
		return item.Original.FirstLine - 1 + item.Counterparts[p.Line-item.Flawed.FirstLine]
	}
	return p.Line + item.Original.LastLine - item.Flawed.LastLine
}

// FromOriginal gives the line of the tree that corresponds to a place in the original.
func (t *TreeLines) FromOriginal(p Place) int {
	item := t.last(p, func(item *Item) *Version { return &item.Original })
	switch {
	case item == nil:
		return p.Line
	case item.Original.Holds(p.Line):
		kept, _ := slices.BinarySearch(item.Counterparts, p.Line-item.Original.FirstLine+1)
		return min(item.Flawed.FirstLine+kept, item.Flawed.LastLine)
	}
	return p.Line + item.Flawed.LastLine - item.Original.LastLine
}
