package score

import (
	"maps"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
)

// The reasons for which a finding plays no part.
const (
	unusedElsewhere = "away from every flaw"
	unusedNoPlace   = "no file and line"
	unusedWithdrawn = "suppressed, or not a fault"
	unusedNoCWE     = "no CWE, so it matches no family"
)

// alarm is a finding at its place in a tree.
type alarm struct {
	benchmark.Place
	rule, message string
	cwe           []int
	// paths has the way there of each report of it. An analyser reports a shared callee once for each caller.
	paths [][]benchmark.Place
	// isNear is set once it has been seen at or near a flaw.
	isNear bool
}

type identity struct{ name, version, folder string }

// analyser holds the runs of one version of an analyser.
type analyser struct {
	identity
	// at has the alarms of each line, and through those whose paths have a step there.
	at, through map[treeLine][]*alarm
	// reported tells a repeat, as of a header's finding from each source that includes it.
	reported map[reportKey]*alarm
	coverage
	findings int
	unused   schema.Tally
}

type treeLine struct {
	tree string
	benchmark.Place
}

type reportKey struct {
	treeLine
	rule string
}

func newAnalyser(id identity, l layout) *analyser {
	return &analyser{
		identity: id, at: map[treeLine][]*alarm{}, through: map[treeLine][]*alarm{},
		reported: map[reportKey]*alarm{}, coverage: newCoverage(l), unused: schema.Tally{},
	}
}

func (a *analyser) add(s *Scorer, run *findings.Run, h home, log string) {
	a.cover(run, h, log)
	for _, f := range run.Findings {
		at := s.locate(f.File, h)
		switch {
		case f.Withdrawn:
			a.unused[unusedWithdrawn]++
		case f.File == "" || f.Line < 1:
			a.unused[unusedNoPlace]++
		case at.file == "":
			a.unused[unusedElsewhere]++
		default:
			if isRepeat := a.addAlarm(s, f, at, h); isRepeat {
				continue
			}
		}
		a.findings++
	}
}

func (a *analyser) addAlarm(s *Scorer, f findings.Finding, at treeFile, h home) (isRepeat bool) {
	key := reportKey{treeLine{at.tree, benchmark.Place{File: at.file, Line: f.Line}}, f.Rule}
	found, isRepeat := a.reported[key]
	if !isRepeat {
		found = &alarm{Place: key.Place, rule: f.Rule, message: f.Message}
		a.reported[key], a.at[key.treeLine] = found, append(a.at[key.treeLine], found)
	}
	for _, id := range s.weaknessOf(f) {
		if !slices.Contains(found.cwe, id) {
			found.cwe = append(found.cwe, id)
		}
	}
	var path []benchmark.Place
	for _, step := range f.Path {
		in := s.locate(step.File, home{at.tree, s.projectOf(at.file), h.overrules})
		if line := (treeLine{in.tree, benchmark.Place{File: in.file, Line: step.Line}}); in.tree == at.tree {
			path, a.through[line] = append(path, line.Place), append(a.through[line], found)
		}
	}
	found.paths = append(found.paths, path)
	return isRepeat
}

// weaknessOf prefers what the user gave for the rule, or for the rule that it is a part of.
func (r *Rules) weaknessOf(f findings.Finding) []int {
	for id := f.Rule; id != ""; id = id[:max(strings.LastIndex(id, "/"), 0)] {
		if given := r.RuleCWE[id]; given != nil {
			return given
		}
	}
	return f.CWE
}

func (a *analyser) judge(s *Scorer) (Result, []verdict) {
	comparisons := make([]comparison, len(s.key.Items))
	for i := range s.key.Items {
		comparisons[i] = a.compare(s, &s.key.Items[i])
	}
	award(comparisons, &s.Rules)
	r := Result{Tool: a.name, Version: a.version, Findings: a.findings, Unused: maps.Clone(a.unused), folder: a.folder}
	verdicts := make([]verdict, len(comparisons))
	for i, c := range comparisons {
		verdicts[i] = c.verdict(&s.Rules)
	}
	for _, found := range a.reported {
		if !found.isNear {
			r.Unused[unusedElsewhere]++
		} else if found.cwe == nil && !s.AnyCWE {
			r.Unused[unusedNoCWE]++
		}
	}
	a.explainGaps(s.key.Items, verdicts, &r)
	return r, verdicts
}

// fits reports whether a tool's weaknesses count for a flaw.
func (r *Rules) fits(weaknesses []int, item *benchmark.Item) bool {
	return r.AnyCWE || len(item.CWE) == 0 ||
		cwe.Matches(weaknesses, cwe.Numbers(slices.Concat(item.CWE, item.OtherCWE)))
}

func (found *alarm) cited() *Citation {
	return &Citation{Place: found.Place, Rule: found.rule, Message: found.message, CWE: weaknessNames(found.cwe)}
}
