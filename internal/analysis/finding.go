package analysis

import (
	"math"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Finding is a flaw that a variant has and its original has not.
type Finding struct {
	absint.Finding
	// Confidence is the estimated probability that the flaw is real.
	Confidence float64
	// IsPlausible is set if it is like the findings on real fixes undone, whatever the callers do.
	IsPlausible bool
	// IsAlone is set if no project shows how the function is used, so that any caller is taken as possible.
	IsAlone bool

	place Place
	// callees has the steps of the trace that lie in other functions.
	callees []schema.Step
}

// outranks reports whether a finding says more than one that came before it on some path.
func (f *Finding) outranks(earlier *Finding) bool {
	// Of findings that are about as sure, an access is the flaw and the arithmetic before it the cause.
	const margin = 0.05
	harm := func(f *Finding) int {
		return slices.IndexFunc([]int{125, 787}, func(id int) bool { return slices.Contains(f.CWE, id) })
	}
	if f.IsPlausible != earlier.IsPlausible {
		return f.IsPlausible
	} else if harm(f) != harm(earlier) && (f.Rule == earlier.Rule || min(harm(f), harm(earlier)) >= 0) {
		return harm(f) > harm(earlier)
	}
	return f.Confidence > earlier.Confidence+margin || f.Confidence > earlier.Confidence-margin &&
		harm(f) > harm(earlier)
}

func (h *Host) calleeSteps(via *absint.Via) (steps []schema.Step) {
	session := h.worker.Session
	for ; via != nil; via = via.Next {
		d := session.Index.Definition(via.Function)
		text := session.Text(d.File)
		start, end := min(int(d.Start+via.Start), len(text)), min(int(d.Start+via.End), len(text))
		step := schema.Step{
			File: session.Index.Path(d.File), Function: via.Name, Line: 1 + strings.Count(text[:start], "\n"),
			Note: "The fault is in " + absint.Code(text[start:end]) + ".",
		}
		if via.Next != nil {
			step.Note = absint.Code(text[start:end]) + " passes it on."
		}
		steps = append(steps, step)
	}
	return steps
}

// Label is a finding as a sample holds it.
type Label struct {
	CWE       []string
	FlawLines []int
	Evidence  schema.Evidence
}

// guessPrefix starts an assumption that rests on a name.
const guessPrefix = "Guessed from a name: "

// Label words a finding. variant is the text whose tokens were judged, and original the text that it replaces.
func (f *Finding) Label(original, variant string) Label {
	tokens := syntax.Tokenize(variant)
	lineOf := func(token int32) int {
		return 1 + strings.Count(variant[:tokens[min(int(token), len(tokens)-1)].Start], "\n")
	}
	const digits = 1000
	label := Label{FlawLines: []int{lineOf(f.At.First)}, Evidence: schema.Evidence{
		Level: schema.LevelFlow, Rule: f.Rule, Why: f.Why, Trigger: f.Trigger, Assumes: slices.Clone(f.Assumes),
		Confidence: math.Round(f.Confidence*digits) / digits,
	}}
	for _, id := range f.CWE {
		label.CWE = append(label.CWE, cwe.Name(id))
	}
	evidence, above := &label.Evidence, max(f.place.Line-1, 0)
	for _, guess := range f.Guesses {
		evidence.Assumes = append(evidence.Assumes, guessPrefix+guess)
	}
	last := absint.Note{At: f.At, Text: f.Why}
	if len(f.callees) > 0 {
		last.Text = "The call leads to the fault."
		evidence.Why += " The fault is in `" + f.callees[len(f.callees)-1].Function + "`."
	}
	for _, note := range append(slices.Clone(f.Steps), last) {
		evidence.Trace = append(evidence.Trace, schema.Step{
			File: f.place.File, Function: f.place.Name, Line: above + lineOf(note.At.First), Note: note.Text,
		})
	}
	for _, step := range f.callees {
		if step.File == f.place.File && step.Line > f.place.Line {
			step.Line += strings.Count(variant, "\n") - strings.Count(original, "\n")
		}
		evidence.Trace = append(evidence.Trace, step)
	}
	return label
}
