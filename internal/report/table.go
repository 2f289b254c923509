package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// Table has a name in its first column and figures in the others. It is written as text, as Markdown, or as HTML
// within a Page. Whatever a cell holds stays text in all three. A row may be shorter than Columns.
type Table struct {
	Columns []string
	Rows    [][]Cell
}

// NewTable returns a table without rows. The first column is that of the rows' names.
func NewTable(columns ...string) *Table { return &Table{Columns: columns} }

// Add appends a row.
func (t *Table) Add(name string, cells ...Cell) {
	t.AddCells(append([]Cell{{Text: name}}, cells...)...)
}

// AddCells appends a row whose name is its first cell.
func (t *Table) AddCells(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Cell is a figure, and what goes with it: in smaller type on a page, and in parentheses elsewhere.
type Cell struct {
	Text, Aside string
	Emphasis    Emphasis
}

// Emphasis sets a cell's text apart. Plain text does not show it.
type Emphasis uint8

// The emphases.
const (
	Plain Emphasis = iota
	Bold
	Italic
)

// Cellf is a cell with formatted text.
func Cellf(format string, values ...any) Cell { return Cell{Text: fmt.Sprintf(format, values...)} }

// Count is a cell with a whole number.
func Count(n int) Cell { return Cell{Text: Thousands(n)} }

// Percent is a cell with a share.
func Percent(share float64) Cell { return Cell{Text: percent(share)} }

// Estimate is a cell with a share and its interval.
func Estimate(e stats.Estimate) Cell {
	return Cell{Text: percent(e.Value), Aside: fmt.Sprintf("%.1f-%.1f", 100*e.Low, 100*e.High)}
}

// Thousands writes a count with commas.
func Thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// grid returns the heading and then each row, all of one length, with each cell as write gives it.
func (t *Table) grid(write func(Cell) string) [][]string {
	heading, width := make([]Cell, len(t.Columns)), len(t.Columns)
	for i, name := range t.Columns {
		heading[i].Text = name
	}
	for _, row := range t.Rows {
		width = max(width, len(row))
	}
	var lines [][]string
	for _, row := range append([][]Cell{heading}, t.Rows...) {
		line := make([]string, width)
		for i, cell := range row {
			line[i] = write(cell)
		}
		lines = append(lines, line)
	}
	return lines
}

var spaces = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine keeps words from breaking a row or steering a terminal.
func oneLine(words string) string { return codeview.Visible(spaces.Replace(words)) }

func withAside(text, aside string) string {
	if aside == "" {
		return text
	}
	return strings.TrimSpace(text + " (" + aside + ")")
}

// Text returns the table in aligned columns, for a terminal.
func (t *Table) Text() string {
	const gap = 3
	var aligned, trimmed strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, gap, ' ', 0)
	for _, line := range t.grid(func(c Cell) string { return oneLine(withAside(c.Text, c.Aside)) }) {
		fmt.Fprintln(w, strings.Join(line, "\t"))
	}
	_ = w.Flush() // a builder takes all that it is given
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "<", `\<`, "~", `\~`, "&", `\&`)

func markdown(words string) string { return markdownEscapes.Replace(oneLine(words)) }

func (c Cell) markdown() string {
	marks := [...]string{Bold: "**", Italic: "*"}[c.Emphasis]
	if c.Text == "" {
		marks = ""
	}
	return withAside(marks+markdown(c.Text)+marks, markdown(c.Aside))
}

// Markdown returns the table as GitHub's Markdown has it, with figures to the right.
func (t *Table) Markdown() string {
	var text strings.Builder
	for i, line := range t.grid(Cell.markdown) {
		text.WriteString("| " + strings.Join(line, " | ") + " |\n")
		if i == 0 {
			text.WriteString("| --- |" + strings.Repeat(" ---: |", max(len(line)-1, 0)) + "\n")
		}
	}
	return text.String()
}

func (c Cell) node() g.Node {
	words := text(c.Text)
	switch c.Emphasis {
	case Bold:
		words = h.Strong(words)
	case Italic:
		words = h.Em(words)
	}
	return h.Td(words, g.If(c.Aside != "", h.Small(text(c.Aside))))
}

func (t *Table) node() g.Node {
	return h.Div(h.Class("scroll"), h.Table(h.Class("figures"),
		h.THead(h.Tr(g.Map(t.Columns, func(name string) g.Node { return h.Th(text(name)) }))),
		h.TBody(g.Map(t.Rows, func(row []Cell) g.Node { return h.Tr(g.Map(row, Cell.node)) })),
	))
}
