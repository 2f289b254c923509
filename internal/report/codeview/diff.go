// Package codeview shows C to people: in one uniform layout, and as a highlighted diff of its lines. Both work on
// tokens and parse nothing, so they take any text, and can misjudge a macro or a cast.
package codeview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// Diff is a function before and after an edit.
type Diff struct {
	Before, After string
	// Titles head the two sides.
	Titles [2]string
	// FirstLine is the number that the first line has in its file; 0 for 1.
	FirstLine int
	// FlawLines count from 1 in After.
	FlawLines []int
}

// row pairs a line of Before with one of After. An index of -1 is no line.
type row struct {
	before, after int
	changed       bool
}

func rowsOf(before, after []string) []row {
	var rows []row
	b, a := 0, 0
	for _, change := range append(lcs.DiffLines(before, after), lcs.Diff{Start: len(before)}) {
		for ; b < change.Start; b, a = b+1, a+1 {
			rows = append(rows, row{b, a, false})
		}
		for b < change.End || a < change.ReplEnd {
			r := row{-1, -1, true}
			if b < change.End {
				r.before, b = b, b+1
			}
			if a < change.ReplEnd {
				r.after, a = a, a+1
			}
			rows = append(rows, r)
		}
	}
	return rows
}

func unix(code string) string { return strings.TrimRight(strings.ReplaceAll(code, "\r\n", "\n"), "\n") }

// Line is a line of a unified diff.
type Line struct {
	// Mark is ' ', '-' or '+'.
	Mark byte
	Text string
	// Number is its place in the file, or 0 if it was added.
	Number int
	IsFlaw bool
}

// Lines is the whole function, with what each change removes before what it adds.
func (d Diff) Lines() []Line {
	before, after := strings.Split(unix(d.Before), "\n"), strings.Split(unix(d.After), "\n")
	var lines, added []Line
	for _, r := range rowsOf(before, after) {
		number, isFlaw := max(d.FirstLine, 1)+r.before, slices.Contains(d.FlawLines, r.after+1)
		if !r.changed {
			lines, added = append(append(lines, added...), Line{' ', before[r.before], number, isFlaw}), nil
			continue
		}
		if r.before >= 0 {
			lines = append(lines, Line{'-', before[r.before], number, false})
		}
		if r.after >= 0 {
			added = append(added, Line{'+', after[r.after], 0, isFlaw})
		}
	}
	return append(lines, added...)
}

// Text is the whole function, each line after its mark.
func (d Diff) Text() string {
	var text strings.Builder
	for _, l := range d.Lines() {
		fmt.Fprintf(&text, "%c %s\n", l.Mark, l.Text)
	}
	return text.String()
}

// Whole is a table of both sides. The lines of a long function that are far from the edit and the flaw are folded.
func (d Diff) Whole() g.Node {
	const context = 16
	return d.table(context, true)
}

// Excerpt is a table of the lines around the edit and the flaw.
func (d Diff) Excerpt() g.Node {
	const context = 3
	return d.table(context, false)
}

// table gives each run of changed rows a body of its own, within which a narrow page puts the old lines first.
func (d Diff) table(context int, keepFolded bool) g.Node {
	before, after := highlight(unix(d.Before)), highlight(unix(d.After))
	rows := rowsOf(textsOf(before), textsOf(after))
	shown := make([]bool, len(rows))
	for i, r := range rows {
		if i == 0 || r.changed || slices.Contains(d.FlawLines, r.after+1) {
			for near := max(i-context, 0); near < min(i+context+1, len(rows)); near++ {
				shown[near] = true
			}
		}
	}
	parts := g.Group{
		h.ColGroup(h.Col(h.Class("number")), h.Col(), h.Col(h.Class("number")), h.Col()),
		h.THead(h.Tr(h.Th(h.ColSpan("2"), g.Text(d.Titles[0])), h.Th(h.ColSpan("2"), g.Text(d.Titles[1])))),
	}
	for first, end := 0, 0; first < len(rows); first = end {
		for end < len(rows) && shown[end] == shown[first] && rows[end].changed == rows[first].changed {
			end++
		}
		lines := func() g.Node { return g.Map(rows[first:end], func(r row) g.Node { return d.row(r, before, after) }) }
		count := g.Textf("%d unchanged lines", end-first)
		switch {
		case shown[first] || end-first <= context:
			parts = append(parts, h.TBody(g.If(rows[first].changed, h.Class("change")), lines()))
		case keepFolded:
			parts = append(parts,
				h.TBody(h.Class("fold"), h.Tr(h.Td(h.ColSpan("4"), h.Button(h.Type("button"), count)))),
				h.TBody(g.Attr("hidden"), lines()))
		default:
			parts = append(parts, h.TBody(h.Class("fold"), h.Tr(h.Td(h.ColSpan("4"), count))))
		}
	}
	return h.Div(h.Class("sides"), h.Table(h.Class("diff"), parts))
}

func (d Diff) row(r row, before, after []line) g.Node {
	side := func(lines []line, at int, other []line, otherAt int, class string) g.Node {
		if at < 0 {
			return g.Group{h.Td(h.Class("n gap")), h.Td(h.Class("gap"))}
		}
		var marked [2]int
		if r.changed && otherAt >= 0 {
			marked = lines[at].differenceFrom(other[otherAt])
		}
		return g.Group{
			h.Td(h.Class(strings.TrimSpace("n "+class)), g.Text(strconv.Itoa(max(d.FirstLine, 1)+at))),
			h.Td(g.If(class != "", h.Class(class)), lines[at].node(marked)),
		}
	}
	var left, right string
	if r.changed {
		left, right = "removed", "added"
	}
	if slices.Contains(d.FlawLines, r.after+1) {
		right = strings.TrimSpace(right + " flaw")
	}
	return h.Tr(g.If(r.after >= 0, h.Data("line", strconv.Itoa(max(d.FirstLine, 1)+r.after))),
		side(before, r.before, after, r.after, left), side(after, r.after, before, r.before, right))
}
