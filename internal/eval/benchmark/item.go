package benchmark

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// FirstCWE is the weakness that the flaw is counted under.
func (item *Item) FirstCWE() string {
	if len(item.CWE) == 0 {
		return "none"
	}
	return item.CWE[0]
}

// newItem describes a sample whose function starts at a line of the original, and shift lines further down in its tree.
func newItem(site srctree.Site, tree string, firstLine, shift int) Item {
	version := func(code string, first int) Version {
		return Version{Code: code, FirstLine: first, LastLine: first + lineCount(code) - 1}
	}
	item := Item{
		Sample: site.ID, CWE: site.CWE, Level: site.Evidence.Level, Trigger: site.Evidence.Trigger,
		Why: site.Evidence.Why, Tree: tree, File: site.In.Name, Function: site.Function,
		Flawed: version(site.Vulnerable, firstLine+shift), Original: version(site.Fixed, firstLine),
		CrossesFunctions: crossesFunctions(site.Sample), NotBuilt: site.Evidence.Outcome == schema.OutcomeNotBuilt,
	}
	var edited []int
	item.Counterparts, edited = alignLines(site.Fixed, site.Vulnerable)
	lines := slices.Concat(site.FlawLines, edited)
	if finding := site.Evidence.Finding; finding != nil {
		item.Latent, item.OtherCWE = finding.Latent, slices.Clone(finding.PredictedCWE)
		if finding.ReportedCWE != "" {
			item.OtherCWE = append(item.OtherCWE, finding.ReportedCWE)
		}
		if finding.Line > 0 && finding.Line <= item.Flawed.Lines() {
			lines = append(lines, finding.Line)
		}
	}
	item.FlawLines = slices.Compact(slices.Sorted(slices.Values(lines)))
	return item
}

// pathOf lists the steps of a sample's trace and the frames of its stack that lie in the project.
func pathOf(s *schema.Sample) (path []schema.Frame) {
	for _, step := range s.Evidence.Trace {
		path = append(path, schema.Frame{Function: step.Function, File: step.File, Line: step.Line})
	}
	if finding := s.Evidence.Finding; finding != nil {
		if finding.Fault != nil {
			path = append(path, *finding.Fault)
		}
		path = append(path, finding.Frames...)
	}
	return slices.DeleteFunc(path, func(f schema.Frame) bool { return f.File == "" || f.Line < 1 })
}

// crossesFunctions reports whether the trace leaves the edited function, or the report lies outside it. The callers
// on a stack do not count.
func crossesFunctions(s *schema.Sample) *bool {
	path, steps := pathOf(s), len(s.Evidence.Trace)
	if len(path) == 0 {
		return nil
	}
	return new(slices.ContainsFunc(path[:min(steps+1, len(path))], func(f schema.Frame) bool {
		return f.Function != s.Function
	}))
}

// placePath gives an item the path of its sample, whose lines are those of the project with that one variant in it.
func (w *writer) placePath(item *Item, site srctree.Site, tree *TreeLines) {
	for _, frame := range pathOf(site.Sample) {
		place := Place{File: item.File, Line: frame.Line}
		if frame.File != site.File {
			place.File = w.files.Resolve(frame.File)
		}
		inFunction := frame.Line - item.Original.FirstLine
		switch {
		case place.File == "":
			continue
		case place.File != item.File || inFunction < 0:
			place.Line = tree.FromOriginal(place)
		case inFunction < item.Flawed.Lines():
			place.Line = item.Flawed.FirstLine + inFunction
		default:
			place.Line -= item.Flawed.Lines() - item.Original.Lines()
			place.Line = tree.FromOriginal(place)
		}
		if !slices.Contains(item.Path, place) {
			item.Path = append(item.Path, place)
		}
	}
}
