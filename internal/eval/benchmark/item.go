package benchmark

import (
	"path"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// FirstCWE is the weakness that the flaw is counted under.
func (item *Item) FirstCWE() string { return firstOf(item.CWE) }

func firstOf(weaknesses []string) string {
	if len(weaknesses) == 0 {
		return "none"
	}
	return weaknesses[0]
}

// moveInto places an item in its project's folder of the trees.
func (item *Item) moveInto(project string) {
	item.Project, item.File = project, path.Join(project, item.File)
	for _, places := range [][]Place{item.Path, item.Faults} {
		for i := range places {
			places[i].File = path.Join(project, places[i].File)
		}
	}
}

// Holds reports whether a place of the item's tree is in its function.
func (item *Item) Holds(p Place) bool { return p.File == item.File && item.Flawed.Holds(p.Line) }

// newItem describes a sample whose function starts at a line of the original, and shift lines further down in its tree.
func newItem(site srctree.Site, tree string, firstLine, shift int) Item {
	version := func(code string, first int) Version {
		return Version{Code: code, FirstLine: first, LastLine: first + lineCount(code) - 1}
	}
	item := Item{
		Sample: site.ID, CWE: site.CWE, Level: site.Evidence.Level, Trigger: site.Evidence.Trigger,
		Why: site.Evidence.Why, Tree: tree, File: site.In.Name, Function: site.Function,
		Flawed: version(site.Vulnerable, firstLine+shift), Original: version(site.Fixed, firstLine),
		NotBuilt: site.Evidence.Outcome == schema.OutcomeNotBuilt,
	}
	var edited []int
	item.Counterparts, edited = alignLines(site.Fixed, site.Vulnerable)
	lines := slices.Concat(site.FlawLines, edited)
	if finding := site.Evidence.Finding; finding != nil {
		item.Latent, item.Untested = finding.Latent, finding.Untested
		item.OtherCWE = slices.Clone(finding.PredictedCWE)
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

// placePath gives an item the path and the faults of its sample. The callers on a stack do not make it cross functions.
func (w *writer) placePath(item *Item, site srctree.Site, tree *TreeLines) {
	add := func(places *[]Place, frame schema.Frame) {
		if place := w.placeOf(frame, item, site, tree); place.File != "" && !slices.Contains(*places, place) {
			*places = append(*places, place)
		}
	}
	// The name alone does not tell, as a macro may make it.
	isOutside := func(frame schema.Frame) bool {
		return frame.Function != site.Function && !item.Holds(w.placeOf(frame, item, site, tree))
	}
	for _, frame := range site.Evidence.Path() {
		add(&item.Path, frame)
	}
	trace, stack := site.Evidence.TraceFrames(), site.Evidence.Stack()
	if len(trace)+len(stack) == 0 {
		return
	}
	for _, fault := range site.Evidence.Faults() {
		if isOutside(fault) {
			add(&item.Faults, fault)
		}
	}
	item.CrossesFunctions = new(slices.ContainsFunc(trace, isOutside) || len(stack) > 0 && isOutside(stack[0]))
}

// placeOf finds in a tree a frame whose line is that of the project with the one variant in it.
func (w *writer) placeOf(frame schema.Frame, item *Item, site srctree.Site, tree *TreeLines) Place {
	place := Place{File: item.File, Line: frame.Line}
	if frame.File != site.File {
		place.File = w.files.Resolve(frame.File)
	}
	switch inFunction := frame.Line - item.Original.FirstLine; {
	case place.File != item.File || inFunction < 0:
		place.Line = tree.FromOriginal(place)
	case inFunction < item.Flawed.Lines():
		place.Line = item.Flawed.FirstLine + inFunction
	default:
		place.Line -= item.Flawed.Lines() - item.Original.Lines()
		place.Line = tree.FromOriginal(place)
	}
	return place
}
