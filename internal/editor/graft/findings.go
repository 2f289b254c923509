package graft

import (
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis/weakness"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/graft/enumerate"
	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// untrained has the standard templates and no ranker.
var untrained = sync.OnceValue(func() *Model {
	m, err := newModel(modelfile.Info{}, parameters{Templates: pattern.LearnTemplates(nil)})
	if err != nil {
		panic(err)
	}
	return m
})

// Findings returns the harm that the flow shows for variants of a function, by their [edit.Hasher.Variant].
// It lets another editor's output be labelled, whether or not that tidies up after its edit.
func Findings(f *syntax.Function) map[uint64]*weakness.Finding {
	findings, harmful := map[uint64]*weakness.Finding{}, untrained().harmfulEdits(f, editor.Request{Harmful: true})
	if len(harmful) == 0 {
		return findings
	}
	l := newListing(f)
	l.add(harmful)
	for _, c := range l.kept {
		findings[l.hasher.Variant(c.Edit.Script())] = c.finding
	}
	for _, c := range l.kept {
		findings[c.variant] = c.finding
	}
	return findings
}

// harmfulEdits returns the edits in which the rules find a harm that the request admits.
func (m *Model) harmfulEdits(f *syntax.Function, request editor.Request) (admitted []candidate) {
	judge := weakness.NewJudge(f)
	admit := func(e *edit.Edit, finding *weakness.Finding) {
		if request.Admits(finding) {
			admitted = append(admitted, candidate{Input: feature.Input{Edit: e.Clone()}, finding: finding})
		}
	}
	enumerate.General(f, m.templates, func(e *edit.Edit) { admit(e, judge.Harm(e)) })
	judge.Offers(admit)
	return admitted
}

// addFindings gives proposals that were chosen without the rules the harm that the rules find in them.
func addFindings(f *syntax.Function, proposals []editor.Proposal) {
	findings, hasher := Findings(f), edit.NewHasher(f.Tokens)
	for i := range proposals {
		proposals[i].Finding = findings[hasher.Variant(proposals[i].Script)]
	}
}
