// Package report shows figures: as one HTML file that needs nothing else, or as text.
//
// A page is a function of what it is given. It holds no time and no path, so the same data gives the same bytes.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// File is the name of the report in an output folder.
const File = "report.html"

// Style is the style sheet of reports, on which the review page builds.
//
//go:embed report.css
var Style string

// Page is a report.
type Page struct {
	Title, Subtitle string
	Tiles           []Tile
	Sections        []Section
}

// Tile is one headline figure.
type Tile struct{ Value, Caption string }

// Section is a titled part of a page.
type Section struct {
	Title, Note string
	// Half lets it stand beside another.
	Half bool
	// Table may be nil. It is all that the page's text has of the section.
	Table *Table
	Plots []Plot
}

// Plot is anything that is drawn.
type Plot interface{ node() g.Node }

// Table has a name in its first column and figures in the others.
type Table struct {
	Columns []string
	Rows    [][]Cell
}

// Cell is a figure, and in smaller type what goes with it.
type Cell struct{ Text, Aside string }

// Add appends a row.
func (t *Table) Add(name string, cells ...Cell) {
	t.Rows = append(t.Rows, append([]Cell{{Text: name}}, cells...))
}

// Count is a cell with a whole number.
func Count(n int) Cell { return Cell{Text: Thousands(n)} }

// Thousands writes a count with commas.
func Thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// text is the only way in which words get into a page.
func text(words string) g.Node { return g.Text(codeview.Visible(words)) }

// signature tells our reports from a file of the user's that has the same name.
var signature = h.Meta(h.Name("generator"), h.Content("flawgraft"))

// HTML is the whole file.
func (p Page) HTML() []byte {
	return Render(h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")), h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"),
				h.Content("default-src 'none'; style-src 'unsafe-inline'")),
			signature, h.TitleEl(text(p.Title)), h.StyleEl(g.Raw(Style)),
		),
		h.Body(p.Body()),
	)))
}

// Render returns the HTML of a node.
func Render(node g.Node) []byte {
	var out bytes.Buffer
	_ = node.Render(&out) // a buffer takes all that it is given
	return out.Bytes()
}

// Body is the page's content, for a document that has Style.
func (p Page) Body() g.Node {
	return h.Article(h.Class("report"),
		h.H1(text(p.Title)), h.P(h.Class("subtitle"), text(p.Subtitle)),
		h.Div(h.Class("tiles"), g.Map(p.Tiles, func(t Tile) g.Node {
			return h.Div(h.Strong(text(t.Value)), h.Span(text(t.Caption)))
		})),
		h.Div(h.Class("sections"), g.Map(p.Sections, Section.node)),
	)
}

func (s Section) node() g.Node {
	return h.Section(g.If(s.Half, h.Class("half")),
		h.H2(text(s.Title)), g.If(s.Note != "", h.P(h.Class("note"), text(s.Note))),
		g.If(len(s.Plots) > 0, h.Div(h.Class("plots"), g.Map(s.Plots, Plot.node))),
		g.Iff(s.Table != nil, func() g.Node { return s.Table.node() }),
	)
}

func (t *Table) node() g.Node {
	cell := func(c Cell) g.Node { return h.Td(text(c.Text), g.If(c.Aside != "", h.Small(text(c.Aside)))) }
	return h.Div(h.Class("scroll"), h.Table(h.Class("figures"),
		h.THead(h.Tr(g.Map(t.Columns, func(name string) g.Node { return h.Th(text(name)) }))),
		h.TBody(g.Map(t.Rows, func(row []Cell) g.Node { return h.Tr(g.Map(row, cell)) })),
	))
}

// WriteText writes the page without its tiles and plots, for a terminal.
func (p Page) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, codeview.Visible(p.Title+"\n"+p.Subtitle))
	for _, s := range p.Sections {
		if s.Table == nil && len(s.Plots) > 0 {
			continue
		}
		lines := []string{"", s.Title}
		if s.Table != nil {
			lines = append(lines, "  "+strings.Join(s.Table.Columns, "\t"))
			for _, row := range s.Table.Rows {
				cells := make([]string, len(row))
				for i, c := range row {
					cells[i] = c.Text
					if c.Aside != "" {
						cells[i] += " (" + c.Aside + ")"
					}
				}
				lines = append(lines, "  "+strings.Join(cells, "\t"))
			}
		}
		if s.Note != "" {
			lines = append(lines, s.Note)
		}
		fmt.Fprintln(w, codeview.Visible(strings.Join(lines, "\n")))
	}
	return w.Flush()
}
