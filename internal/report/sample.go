package report

import (
	"cmp"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// Weakness is a CWE's number with its name.
func Weakness(name string) string { return strings.TrimSpace(name + " " + cwe.Title(name)) }

// DiffOf shows a sample's two sides.
func DiffOf(s *schema.Sample) codeview.Diff {
	d := codeview.Diff{
		Before: s.Fixed, After: s.Vulnerable, Titles: [2]string{"Original", "Variant"}, FirstLine: s.Line,
		FlawLines: s.FlawLines,
	}
	// Some datasets hold each function as one line.
	if len(s.Fixed) > 160 && !strings.Contains(strings.TrimSpace(s.Fixed), "\n") {
		d.Before, d.After, d.FlawLines = codeview.Uniform(s.Fixed), codeview.Uniform(s.Vulnerable), nil
	}
	return d
}

// Evidence shows where a sample is from, what its label is, and why.
func Evidence(s *schema.Sample) g.Node {
	chip := func(class, words string) g.Node {
		return g.If(words != "", h.Span(h.Class(strings.TrimSpace("chip "+class)), text(words)))
	}
	place := s.File
	if s.Line > 0 {
		place += fmt.Sprint(":", s.Line)
	}
	e, level := s.Evidence, ""
	if e.Level == schema.LevelSanitizer {
		level = "proved"
	}
	return h.Header(h.Class("evidence"),
		h.H3(h.Code(text(cmp.Or(s.Function, s.ID))),
			h.Span(h.Class("place"), text(strings.TrimSpace(s.Project+"  "+place)))),
		h.Div(h.Class("chips"),
			g.Map(s.CWE, func(name string) g.Node { return chip("weakness", Weakness(name)) }),
			chip(level, "evidence: "+string(cmp.Or(e.Level, schema.LevelNone))),
			g.If(e.Outcome != "" && e.Outcome != schema.OutcomeConfirmed, chip("", "tests: "+string(e.Outcome))),
			chip("", s.Edit.Kind), chip("", fmt.Sprintf("score %.3f", s.Score)),
		),
		h.P(h.Class("why"), prose(e.Why)),
		g.If(e.Detail != "" && e.Finding == nil, h.Pre(h.Class("finding"), text(e.Detail))),
		g.Iff(e.Finding != nil, func() g.Node { return h.Pre(h.Class("finding"), finding(e.Finding)) }),
	)
}

// prose sets what a reason has between backticks as code.
func prose(reason string) (nodes g.Group) {
	for i, part := range strings.Split(reason, "`") {
		if i%2 == 1 {
			nodes = append(nodes, h.Code(text(part)))
		} else {
			nodes = append(nodes, text(part))
		}
	}
	return nodes
}

func finding(f *schema.Finding) g.Node {
	var stack strings.Builder
	for i, frame := range f.Frames {
		fmt.Fprintf(&stack, "\n  #%d %s", i, frame.Function)
		if frame.File != "" {
			fmt.Fprintf(&stack, "  %s:%d", frame.File, frame.Line)
		}
	}
	return g.Group{
		h.B(text(strings.TrimSpace(f.Sanitizer + " sanitizer: " + f.Kind + " " + f.Access))), text(stack.String()),
	}
}

// example is a sample, with the lines around its edit.
type example struct{ *schema.Sample }

func (e example) node() g.Node {
	return h.Div(h.Class("example"), Evidence(e.Sample), DiffOf(e.Sample).Excerpt())
}
