package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
	"github.com/flawgraft/flawgraft/internal/run/shell"
)

// isOneLine reports whether a dataset holds the function as one line, too long to read as it is.
func isOneLine(s *schema.Sample) bool {
	const readableBytes = 160
	return len(s.Fixed) > readableBytes && !strings.Contains(strings.TrimSpace(s.Fixed), "\n")
}

// DiffOf shows a sample's two sides.
func DiffOf(s *schema.Sample) codeview.Diff {
	d := codeview.Diff{
		Before: s.Fixed, After: s.Vulnerable, Titles: [2]string{"Original", "Variant"}, FirstLine: s.Line,
		FlawLines: s.FlawLines,
	}
	if s.Edit.Kind == givenEdit {
		d.Titles = [2]string{"Given as fixed", "Given as vulnerable"}
	}
	if isOneLine(s) {
		d.Before, d.After, d.FlawLines = pretty.Uniform(s.Fixed), pretty.Uniform(s.Vulnerable), nil
	}
	return d
}

// Evidence shows where a sample is from, what its label is, and why.
type Evidence struct {
	*schema.Sample
	// Folder and Project go into the command that replays a proof. Each is a placeholder if it is empty.
	Folder, Project string
	// Live makes the steps of the trace buttons, for a page whose script follows them.
	Live bool
}

// Node is the evidence, for a document that has Style.
func (v Evidence) Node() g.Node {
	e := &v.Evidence
	return h.Header(h.Class("evidence"),
		h.H3(h.Code(text(cmp.Or(v.Function, v.ID))),
			h.Span(h.Class("place"), text(strings.TrimSpace(v.Sample.Project+"  "+place(v.File, v.Line))))),
		v.chips(),
		h.Div(h.Class("grounds"),
			h.Div(
				g.If(e.Why != "", h.P(h.Class("why"), prose(e.Why))),
				g.If(!e.Level.AtLeast(schema.LevelFlow),
					h.P(h.Class("caveat"), text("No flaw was shown. That does not mean that there is none."))),
				g.If(len(e.Assumes) > 0, h.Ul(h.Class("assumes"), g.Map(e.Assumes, func(belief string) g.Node {
					return h.Li(h.B(text("Assumes: ")), prose(belief))
				}))),
				g.If(e.Detail != "" && e.Finding == nil, h.Pre(h.Class("finding"), text(e.Detail))),
				g.Iff(e.Finding != nil, v.proof),
			),
			g.Iff(len(e.Trace) > 0, v.trace),
		),
	)
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprint(file, ":", line)
}

func (v Evidence) chips() g.Node {
	chip := func(class, words, meaning string) g.Node {
		return h.Span(h.Class(strings.TrimSpace("chip "+class)), g.If(meaning != "", h.Title(meaning)), text(words))
	}
	e, level := &v.Evidence, ""
	if e.Level == schema.LevelSanitizer {
		level = "proved"
	}
	return h.Div(h.Class("chips"),
		g.Map(v.CWE, func(name string) g.Node { return chip("weakness", Weakness(name), "") }),
		g.If(len(e.PublishedCWE) > 0,
			chip("", "published as "+strings.Join(e.PublishedCWE, ", "), "The weakness that the pair came with")),
		chip(level, LevelName(e.Level), "The level of evidence"),
		g.If(e.Outcome != "" && e.Outcome != schema.OutcomeConfirmed,
			chip("", OutcomeName(e.Outcome), "What verify made of it")),
		g.If(e.Finding != nil && e.Finding.Latent,
			chip("", "the project's tests miss it", "Unaided, they are clean on the variant")),
		g.If(e.Harmless, chip("", "no effect in a test", "The lost guard would have fired, and nothing followed")),
		g.If(e.Trigger != "", chip("", "trigger: "+TriggerName(e.Trigger), "What it takes to reach the fault")),
		g.If(e.Confidence > 0, chip("", fmt.Sprintf("confidence %.2f", e.Confidence),
			"The estimated probability that the label is true")),
		g.If(v.Edit.Kind != "", chip("", EditName(v.Edit.Kind), "The kind of edit")),
		g.If(v.Score > 0, chip("", fmt.Sprintf("score %.3f", v.Score),
			"The model's estimate that the edit undoes a real fix exactly")),
	)
}

// prose sets what a sentence has between backticks as code.
func prose(sentence string) (nodes g.Group) {
	for i, part := range strings.Split(sentence, "`") {
		if i%2 == 1 {
			nodes = append(nodes, h.Code(text(part)))
		} else {
			nodes = append(nodes, text(part))
		}
	}
	return nodes
}

// trace lists the steps to the fault. A live step has its number, and its line too if the diff shows that.
func (v Evidence) trace() g.Node {
	var steps g.Group
	for i, step := range v.Evidence.Trace {
		where := step.Function + " " + place(step.File, step.Line)
		if v.holds(step) {
			where = fmt.Sprint("line ", step.Line)
		}
		words := g.Group{h.Span(h.Class("place"), text(strings.TrimSpace(where))), text(" "), prose(step.Note)}
		if v.Live {
			words = g.Group{h.Button(h.Type("button"), h.Data("step", strconv.Itoa(i)),
				g.If(v.holds(step), h.Data("line", strconv.Itoa(step.Line))), words)}
		}
		steps = append(steps, h.Li(words))
	}
	return h.Div(h.Class("trace"), h.B(text("Path to the fault")), h.Ol(steps))
}

// holds reports whether a step is on a line of the variant, as DiffOf numbers them.
func (v Evidence) holds(step schema.Step) bool {
	line := step.Line - max(v.Line, 1)
	return step.Function == v.Function && (step.File == v.File || step.File == "") && !isOneLine(v.Sample) &&
		0 <= line && line <= strings.Count(v.Vulnerable, "\n")
}

func (v Evidence) proof() g.Node {
	f := v.Evidence.Finding
	replay := fmt.Sprintf("flawgraft replay %s %s --project %s", shell.Quote(cmp.Or(v.Folder, "DIR")),
		shell.Quote(v.ID), shell.Quote(cmp.Or(v.Project, "SRC")))
	source := f.Sanitizer + " sanitizer"
	if f.Sanitizer == "watchdog" {
		source = f.Sanitizer
	}
	return g.Group{
		h.Pre(h.Class("finding"), h.TabIndex("0"), h.Title("Click to see all of it"),
			h.B(text(strings.TrimSpace(source+": "+f.Kind+" "+f.Access))), text(findingDetails(f))),
		h.P(h.Class("replay"), text("To see it again: "), h.Code(text(replay))),
	}
}

// findingDetails has, each on a new line, how the report was drawn and what it says.
func findingDetails(f *schema.Finding) string {
	var details strings.Builder
	if f.Test != "" {
		details.WriteString("\nunder " + f.Test)
	}
	proof := cmp.Or(f.Proof, new(schema.Proof))
	if call := proof.FailedCall; call != nil {
		fmt.Fprintf(&details, "\nwith call %d of %s made to fail", call.Nth, call.Function)
	}
	if input := proof.Input; input != nil {
		fmt.Fprintf(&details, "\nwith the stored input %s (%s)", input.Path, Counted(len(input.Data), "byte"))
	}
	if d := proof.Driver; d != nil {
		fmt.Fprintf(&details, "\npassed in call %d of %s", d.Nth, d.Function)
	}
	if proof.Report != "" {
		return details.String() + "\n" + strings.TrimSpace(proof.Report)
	}
	for i, frame := range f.Frames {
		fmt.Fprintf(&details, "\n  #%d %s  %s", i, frame.Function, place(frame.File, frame.Line))
	}
	return details.String()
}

// example is a sample, with the lines around its edit.
type example struct{ *schema.Sample }

func (e example) node() g.Node {
	return h.Div(h.Class("example"), Evidence{Sample: e.Sample}.Node(), DiffOf(e.Sample).Excerpt())
}
