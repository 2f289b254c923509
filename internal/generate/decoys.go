package generate

import (
	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/mutate/decoy"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

func finderOf(f *syntax.Function, host *analysis.Host, redundant []syntax.Span) *decoy.Finder {
	if host == nil {
		return decoy.NewFinder(f, decoy.Facts{})
	}
	return decoy.NewFinder(f, decoy.Facts{IsMacro: host.IsMacro, MayNotReturn: host.MayNotReturn, Redundant: redundant})
}

// addDecoys gives each of a function's samples, which are the batch's last, a decoy if there is one.
func (b *Batch) addDecoys(f *syntax.Function, host *analysis.Host, choices []choose.Choice) {
	var redundant []syntax.Span
	if host != nil {
		redundant, _ = host.RedundantGuards()
	}
	finder, samples := finderOf(f, host, redundant), b.Samples[len(b.Samples)-len(choices):]
	for _, p := range choices {
		finder.Avoid(p.Script)
	}
	var decoys []schema.Decoy
	for i, p := range choices {
		found, ok := finder.Like(p.Kind, p.Script)
		if !ok {
			break
		}
		decoys = append(decoys, decoyOf(&samples[i], f, host, found))
		decoys[i].Sample = samples[i].ID
	}
	b.Decoys = append(b.Decoys, decoys...)
}

// addUnguarded gives a function that has no sample a decoy, if the project's facts show one of its guards redundant.
// blank has the id that the decoy's is made from.
func (b *Batch) addUnguarded(function choose.Function, blank schema.Sample) {
	_, redundant := function.Host.RedundantGuards()
	if len(redundant) == 0 {
		return
	}
	if f, err := function.Parse(); err == nil {
		if found, ok := finderOf(f, function.Host, redundant).Unguarded(); ok {
			b.Decoys = append(b.Decoys, decoyOf(&blank, f, function.Host, found))
		}
	}
}

func decoyOf(s *schema.Sample, f *syntax.Function, host *analysis.Host, found decoy.Decoy) schema.Decoy {
	variant := edit.Apply(f, found.Script)
	harmless := schema.Harmless{Rule: found.Rule, Why: found.Why}
	if found.Rule == decoy.RedundantGuard {
		harmless.Reason = host.ExplainRedundant(found.Script.Tokens(nil, f.Tokens))
	}
	return schema.Decoy{
		Origin: s.Origin, Edit: editOf(found.Kind, variant), Harmless: harmless,
		Function: schema.Function{
			ID: schema.DecoyID(s.ID), Source: sourceName, Project: s.Project, Commit: s.Commit, File: s.File,
			Function: s.Function, Family: s.Family, Func: variant.Text, Target: schema.LabelNormal.Target(),
		},
	}
}
