package generate

import (
	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/mutate/decoy"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// addDecoys gives each of a function's samples, which are the batch's last, a decoy if there is one.
func (b *Batch) addDecoys(f *syntax.Function, host *analysis.Host, choices []choose.Choice) {
	var facts decoy.Facts
	if host != nil {
		facts = decoy.Facts{IsMacro: host.IsMacro, MayNotReturn: host.MayNotReturn, Redundant: host.RedundantGuards()}
	}
	finder, samples := decoy.NewFinder(f, facts), b.Samples[len(b.Samples)-len(choices):]
	for _, p := range choices {
		finder.Avoid(p.Script)
	}
	var decoys []schema.Decoy
	for i, p := range choices {
		found, ok := finder.Like(p.Kind, p.Script)
		if !ok {
			break
		}
		s, variant := &samples[i], edit.Apply(f, found.Script)
		d := schema.Decoy{
			Origin: s.Origin, Sample: s.ID, Edit: editOf(found.Kind, variant),
			Harmless: schema.Harmless{Rule: found.Rule, Why: found.Why},
		}
		d.Function = schema.Function{
			ID: schema.DecoyID(s.ID), Source: s.Source, Project: s.Project, Commit: s.Commit, File: s.File,
			Function: s.Function, Family: s.Family,
			Func: variant.Text, Target: schema.LabelNormal.Target(),
		}
		decoys = append(decoys, d)
	}
	b.Decoys = append(b.Decoys, decoys...)
}
