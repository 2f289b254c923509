// Package report shows figures: as one HTML file that needs nothing else, as Markdown, or as text.
//
// A page is a function of what it is given. It holds no time and no path, so the same data gives the same bytes.
package report

import (
	"bytes"
	_ "embed"
	"io"
	"slices"
	"strings"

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
	// Summary is the paragraphs that the page opens with.
	Summary  []string
	Tiles    []Tile
	Sections []Section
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
		g.Map(p.Summary, func(paragraph string) g.Node { return h.P(h.Class("summary"), prose(paragraph)) }),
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

// written returns the sections that can do without their plots.
func (p Page) written() []Section {
	return slices.DeleteFunc(slices.Clone(p.Sections), func(s Section) bool {
		return s.Table == nil && len(s.Plots) > 0
	})
}

// WriteText writes the page without its tiles and plots, for a terminal.
func (p Page) WriteText(out io.Writer) error {
	var page strings.Builder
	line := func(words string) {
		if words != "" {
			page.WriteString(oneLine(words) + "\n")
		}
	}
	line(p.Title)
	line(p.Subtitle)
	for _, paragraph := range p.Summary {
		line(paragraph)
	}
	for _, s := range p.written() {
		page.WriteString("\n")
		line(s.Title)
		if s.Table != nil {
			for row := range strings.Lines(s.Table.Text()) {
				page.WriteString("  " + row)
			}
		}
		line(s.Note)
	}
	_, err := io.WriteString(out, page.String())
	return err
}

// Markdown returns the page without its tiles and plots.
func (p Page) Markdown() string {
	blocks := []string{"# " + markdown(p.Title) + "\n"}
	for _, paragraph := range append([]string{p.Subtitle}, p.Summary...) {
		if paragraph != "" {
			blocks = append(blocks, markdown(paragraph)+"\n")
		}
	}
	for _, s := range p.written() {
		blocks = append(blocks, s.Markdown())
	}
	return strings.Join(blocks, "\n")
}

// Markdown returns the section's title, table and note.
func (s Section) Markdown() string {
	section := "## " + markdown(s.Title) + "\n"
	if s.Table != nil {
		section += "\n" + s.Table.Markdown()
	}
	if s.Note != "" {
		section += "\n" + markdown(s.Note) + "\n"
	}
	return section
}
