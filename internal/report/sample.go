package report

import (
	"cmp"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/codeview"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/weakness"
)

// Weakness is a CWE's number with its name.
func Weakness(cwe string) string { return strings.TrimSpace(cwe + " " + weakness.Title(cwe)) }

// DiffOf shows a sample's two sides.
func DiffOf(s *dataset.Sample) codeview.Diff {
	d := codeview.Diff{Before: s.Fixed, After: s.Vulnerable, Titles: [2]string{"Original", "Variant"}, FirstLine: s.Line, FlawLines: s.FlawLines}
	// Some datasets hold each function as one line.
	if len(s.Fixed) > 160 && !strings.Contains(strings.TrimSpace(s.Fixed), "\n") {
		d.Before, d.After, d.FlawLines = codeview.Uniform(s.Fixed), codeview.Uniform(s.Vulnerable), nil
	}
	return d
}

// Evidence shows where a sample is from, what its label is, and why.
func Evidence(s *dataset.Sample) g.Node {
	chip := func(class, words string) g.Node {
		return g.If(words != "", h.Span(h.Class(strings.TrimSpace("chip "+class)), text(words)))
	}
	place := s.File
	if s.Line > 0 {
		place += fmt.Sprint(":", s.Line)
	}
	e, level := s.Evidence, ""
	if e.Level == dataset.LevelSanitizer {
		level = "proved"
	}
	return h.Header(h.Class("evidence"),
		h.H3(h.Code(text(cmp.Or(s.Function, s.ID))), h.Span(h.Class("place"), text(strings.TrimSpace(s.Project+"  "+place)))),
		h.Div(h.Class("chips"),
			g.Map(s.CWE, func(cwe string) g.Node { return chip("weakness", Weakness(cwe)) }),
			chip(level, "evidence: "+string(cmp.Or(e.Level, dataset.LevelNone))),
			g.If(e.Outcome != "" && e.Outcome != dataset.OutcomeConfirmed, chip("", "tests: "+string(e.Outcome))),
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

func finding(f *dataset.Finding) g.Node {
	var stack strings.Builder
	for i, frame := range f.Frames {
		if fmt.Fprintf(&stack, "\n  #%d %s", i, frame.Function); frame.File != "" {
			fmt.Fprintf(&stack, "  %s:%d", frame.File, frame.Line)
		}
	}
	return g.Group{h.B(text(strings.TrimSpace(f.Sanitizer + " sanitizer: " + f.Kind + " " + f.Access))), text(stack.String())}
}

// example is a sample, with the lines around its edit.
type example struct{ *dataset.Sample }

func (e example) node() g.Node {
	return h.Div(h.Class("example"), Evidence(e.Sample), DiffOf(e.Sample).Excerpt())
}
