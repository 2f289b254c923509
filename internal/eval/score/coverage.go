package score

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
)

// coverage is what an analyser's logs show of where it has been. Few logs list the files that were clean.
type coverage struct {
	layout
	// ran has the parts with a log, and listed those with a log that says which files it is of.
	ran, listed map[part]bool
	// seen has each file that a log of its tree names, and under no tree each that any log names.
	seen map[treeFile]bool
	// failures has the first error for a file, and under its project for a part.
	failures map[treeFile]string
}

// part is one project of a tree. Without a project, it is the whole tree.
type part struct{ tree, project string }

func newCoverage(l layout) coverage {
	return coverage{
		layout: l, ran: map[part]bool{}, listed: map[part]bool{}, seen: map[treeFile]bool{},
		failures: map[treeFile]string{},
	}
}

func (c coverage) partOf(at treeFile) part { return part{at.tree, c.projectOf(at.file)} }

func (c coverage) hasRun(at treeFile) bool { return c.ran[c.partOf(at)] || c.ran[part{tree: at.tree}] }

func (c coverage) cover(run *findings.Run, h home, log string) {
	l := c.layout
	// A log of one project says nothing of the others, whatever else it names.
	partOf := func(at treeFile) part { return part{at.tree, cmp.Or(l.projectOf(at.file), h.project)} }
	see := func(at treeFile) {
		c.ran[partOf(at)], c.seen[at], c.seen[treeFile{file: at.file}] = true, true, true
	}
	c.ran[part{h.tree, h.project}] = true
	own := treeFile{h.tree, l.fileNamedBy(log)}
	if strings.EqualFold(path.Base(own.file), run.Tool+".c") {
		own.file = "" // the log is named after the tool
	}
	if own.file != "" {
		see(own)
		c.listed[partOf(own)] = true
	}
	for _, name := range run.Targets {
		at := l.locate(name, h)
		see(at)
		c.listed[partOf(at)] = true
		if len(run.Targets) == 1 {
			own = at
		}
	}
	for _, name := range run.Mentioned {
		see(l.locate(name, h))
	}
	for _, f := range run.Findings {
		see(l.locate(f.File, h))
		for _, step := range f.Path {
			see(l.locate(step.File, h))
		}
	}
	for _, failure := range run.Failures {
		at := own
		if failure.File != "" {
			at = l.locate(failure.File, h)
		}
		message := strings.TrimPrefix(at.file+": ", ": ") + failure.Message
		// An error in a header ends the run on a source that includes it. Unless the log tells which, that may be any.
		if !strings.EqualFold(path.Ext(at.file), ".c") {
			at.file = own.file
		}
		at.file, c.ran[partOf(at)] = cmp.Or(at.file, h.project), true
		c.failures[at] = cmp.Or(c.failures[at], fmt.Sprintf("%s: %s", log, message))
	}
}

// gap says why a file of a tree is known not to have been analysed, or is empty.
func (c coverage) gap(at treeFile) string {
	failure := c.failures[at]
	if failure == "" && !c.seen[at] {
		failure = cmp.Or(c.failures[treeFile{at.tree, c.projectOf(at.file)}], c.failures[treeFile{tree: at.tree}])
	}
	switch {
	case !c.hasRun(at):
		return "there is no log for its tree"
	case failure != "":
		return "the run failed: " + failure
	// A header is analysed with the sources that include it.
	case c.listed[c.partOf(at)] && !c.seen[at] && !strings.HasSuffix(at.file, ".h"):
		return "its file was not analysed"
	}
	return ""
}

// explainGaps gives the better reason for a miss in a file that was not analysed, and names such files and runs.
func (c coverage) explainGaps(items []benchmark.Item, verdicts []verdict, r *Result) {
	skipped, unseen := map[string]bool{}, map[string]bool{}
	check := func(at treeFile) string {
		gap := c.gap(at)
		switch {
		case !c.hasRun(at):
			skipped[path.Join(at.tree, c.projectOf(at.file))] = true
		case gap != "":
			skipped[at.tree+"/"+at.file] = true
		}
		return gap
	}
	// To count only what was found in a file on which the run then failed would flatter the tool.
	hasFind := map[treeFile]bool{}
	for i, item := range items {
		at := treeFile{item.Tree, item.File}
		hasFind[at] = hasFind[at] || verdicts[i].by != nil
	}
	for i, item := range items {
		if check(treeFile{benchmark.OriginalTree, item.File}) != "" {
			r.WithoutOriginal++
		}
		if verdicts[i].by != nil {
			continue
		}
		at := treeFile{item.Tree, item.File}
		if gap := check(at); gap != "" {
			verdicts[i].whyNot, verdicts[i].isUnanswered = gap, !hasFind[at]
		} else if !c.seen[treeFile{file: item.File}] {
			verdicts[i].whyNot += ", and no log names its file"
			unseen[item.File] = true
		}
		if item.NotBuilt {
			verdicts[i].whyNot += "; the project's build leaves its code out"
		}
	}
	r.NotAnalysed, r.NeverNamed = slices.Sorted(maps.Keys(skipped)), slices.Sorted(maps.Keys(unseen))
	r.FailedRuns = slices.Sorted(maps.Values(c.failures))
}
