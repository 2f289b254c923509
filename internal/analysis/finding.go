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
	absint.Explanation
	// Confidence is the estimated probability that the flaw is real.
	Confidence float64

	place Place
	// growth is how many tokens longer the variant is than its original.
	growth int
	// entry and callees have the steps of the trace that lie in other functions, before this one and after it.
	entry, callees []schema.Step
}

// outranks reports whether a finding says more than one that came before it on some path.
func (f *Finding) outranks(earlier *Finding) bool {
	// Of findings that are about as sure, an access is the flaw and the arithmetic before it the cause.
	const margin = 0.05
	harm := func(f *Finding) int {
		return slices.IndexFunc([]int{125, 787}, func(id int) bool { return slices.Contains(f.CWE, id) })
	}
	// A write that only follows if a stray byte happens to match is less sure than the reading of that byte.
	if harm(f) > harm(earlier) && earlier.Rule == "lower-bound" && slices.Contains(earlier.Traits, "only-compared") &&
		earlier.Precedes(&f.Finding) {
		return false
	}
	if harm(f) != harm(earlier) && (f.Rule == earlier.Rule || min(harm(f), harm(earlier)) >= 0) {
		return harm(f) > harm(earlier)
	}
	return f.Confidence > earlier.Confidence+margin || f.Confidence > earlier.Confidence-margin &&
		harm(f) > harm(earlier)
}

// Label is a finding as a sample holds it.
type Label struct {
	CWE       []string
	FlawLines []int
	Evidence  schema.Evidence
}

// Label words a finding. variant is the text whose tokens were judged, and original the text that it replaces.
func (f *Finding) Label(original, variant string) Label {
	tokens := syntax.Tokenize(variant)
	lineOf := func(token int32) int {
		return 1 + strings.Count(variant[:tokens[min(int(token), len(tokens)-1)].Start], "\n")
	}
	const digits = 1000
	label := Label{FlawLines: []int{lineOf(f.At.First)}, Evidence: schema.Evidence{
		Level: schema.LevelFlow, Rule: f.Rule, Why: f.Why, Reason: f.Reason, Trigger: f.Trigger,
		Assumes: slices.Clone(f.Assumes), Confidence: math.Round(f.Confidence*digits) / digits,
	}}
	for _, id := range f.CWE {
		label.CWE = append(label.CWE, cwe.Name(id))
	}
	evidence, above := &label.Evidence, max(f.place.Line-1, 0)
	steps := slices.Clone(f.Steps)
	if last := len(f.callees) - 1; last >= 0 {
		// The harm is told where it happens.
		steps[len(steps)-1].Text = "This leads to the fault."
		if name := f.callees[last].Function; name != "" && !strings.Contains(f.Why, "`"+name+"(") &&
			!strings.Contains(f.Why, "`"+name+"`") {
			evidence.Why += " That happens in `" + name + "`."
		}
	}
	addElsewhere := func(steps []schema.Step) {
		for _, step := range steps {
			if step.File == f.place.File && step.Line > f.place.Line {
				step.Line += strings.Count(variant, "\n") - strings.Count(original, "\n")
			}
			evidence.Trace = append(evidence.Trace, step)
		}
	}
	addElsewhere(f.entry)
	for _, note := range steps {
		evidence.Trace = append(evidence.Trace, schema.Step{
			File: f.place.File, Function: f.place.Name, Line: above + lineOf(note.At.First), Note: note.Text,
		})
	}
	addElsewhere(f.callees)
	return label
}
