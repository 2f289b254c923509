package report

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// Change is a plot of one edit: the lines around it, under a heading and some remarks.
type Change struct {
	Function, Place string
	Tags, Remarks   []string
	Diff            codeview.Diff
}

func (c Change) node() g.Node {
	return h.Div(h.Class("example"),
		h.Header(h.Class("evidence"),
			h.H3(h.Code(text(c.Function)), h.Span(h.Class("place"), text(c.Place))),
			h.Div(h.Class("chips"), g.Map(c.Tags, func(tag string) g.Node {
				return h.Span(h.Class("chip"), text(tag))
			})),
			g.Map(c.Remarks, func(remark string) g.Node { return h.P(h.Class("why"), prose(remark)) }),
		),
		c.Diff.Excerpt(),
	)
}
