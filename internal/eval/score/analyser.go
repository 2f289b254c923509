package score

import (
	"cmp"
	"fmt"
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
	path          []benchmark.Place
	// isNear is set once it has been seen at or near a flaw.
	isNear bool
}

type identity struct{ name, version, folder string }

// analyser holds the runs of one version of an analyser.
type analyser struct {
	identity
	alarms map[treeFile][]*alarm
	// reported tells a repeat, as of a header's finding from each source that includes it.
	reported map[reportKey]*alarm
	coverage
	findings int
	unused   schema.Tally
}

type reportKey struct {
	treeFile
	line int
	rule string
}

func newAnalyser(id identity) *analyser {
	return &analyser{
		identity: id, alarms: map[treeFile][]*alarm{}, reported: map[reportKey]*alarm{}, coverage: newCoverage(),
		unused: schema.Tally{},
	}
}

func (a *analyser) add(s *Scorer, run *findings.Run, h home, log string) {
	a.cover(s.layout, run, h, log)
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
	key := reportKey{at, f.Line, f.Rule}
	found, isRepeat := a.reported[key]
	if !isRepeat {
		found = &alarm{Place: benchmark.Place{File: at.file, Line: f.Line}, rule: f.Rule, message: f.Message}
		a.reported[key], a.alarms[at] = found, append(a.alarms[at], found)
	}
	for _, id := range s.weaknessOf(f) {
		if !slices.Contains(found.cwe, id) {
			found.cwe = append(found.cwe, id)
		}
	}
	for _, step := range f.Path {
		found.path = append(found.path, benchmark.Place{File: s.locate(step.File, h).file, Line: step.Line})
	}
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

// between returns the alarms of a file from one line to another. They must have been sorted.
func (a *analyser) between(at treeFile, first, last int) []*alarm {
	index := func(line int) int {
		i, _ := slices.BinarySearchFunc(a.alarms[at], line, func(found *alarm, line int) int {
			return found.Line - line
		})
		return i
	}
	return a.alarms[at][index(first):index(max(first, last+1))]
}

// scope lists the alarms in a function and around the places of a flaw's path.
func (a *analyser) scope(tree, file string, function benchmark.Version, path []benchmark.Place,
	tolerance int) []*alarm {
	alarms := slices.Clone(a.between(treeFile{tree, file}, function.FirstLine, function.LastLine))
	for _, p := range path {
		if p.File == file && function.Holds(p.Line) {
			continue
		}
		for _, found := range a.between(treeFile{tree, p.File}, p.Line-tolerance, p.Line+tolerance) {
			if !slices.Contains(alarms, found) {
				alarms = append(alarms, found)
			}
		}
	}
	for _, found := range alarms {
		found.isNear = true
	}
	return alarms
}

func (a *analyser) judge(s *Scorer) (Result, []verdict) {
	for _, alarms := range a.alarms {
		slices.SortFunc(alarms, func(x, y *alarm) int { return cmp.Or(x.Line-y.Line, cmp.Compare(x.rule, y.rule)) })
	}
	comparisons, bestClaim := make([]comparison, len(s.key.Items)), map[*alarm]int{}
	for i := range s.key.Items {
		comparisons[i] = a.compare(s, &s.key.Items[i])
		for _, found := range comparisons[i].flawed {
			if claim, claimed := bestClaim[found]; s.fits(found.cwe, comparisons[i].Item) &&
				(!claimed || comparisons[i].claim(found) < claim) {
				bestClaim[found] = comparisons[i].claim(found)
			}
		}
	}
	r := Result{Tool: a.name, Version: a.version, Findings: a.findings, Unused: maps.Clone(a.unused), folder: a.folder}
	verdicts := make([]verdict, len(comparisons))
	for i, c := range comparisons {
		verdicts[i] = c.verdict(&s.Rules, bestClaim)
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

// comparison is what an analyser said around one flaw, in its tree and in the original.
type comparison struct {
	*benchmark.Item
	lines            *benchmark.TreeLines
	flawed, original []*alarm
	// places are those where a finding is at the flaw, and counterparts the same in the original.
	places, counterparts []benchmark.Place
}

func (a *analyser) compare(s *Scorer, item *benchmark.Item) comparison {
	c := comparison{Item: item, lines: s.trees[item.Tree], places: slices.Clone(item.Path)}
	for _, line := range item.FlawLines {
		if p := (benchmark.Place{File: item.File, Line: item.Flawed.FirstLine - 1 + line}); !slices.Contains(c.places,
			p) {
			c.places = append(c.places, p)
		}
	}
	for _, p := range c.places {
		c.counterparts = append(c.counterparts, benchmark.Place{File: p.File, Line: c.lines.ToOriginal(p)})
	}
	c.flawed = a.scope(item.Tree, item.File, item.Flawed, c.places, s.Tolerance)
	c.original = a.scope(benchmark.OriginalTree, item.File, item.Original, c.counterparts, s.Tolerance)
	return c
}

func (c comparison) inFunction(p benchmark.Place) bool {
	return p.File == c.File && c.Flawed.Holds(p.Line)
}

// elsewhere is more lines than any file has.
const elsewhere = 1 << 24

func distance(from benchmark.Place, places []benchmark.Place) int {
	least := elsewhere
	for _, p := range places {
		if p.File == from.File {
			least = min(least, max(p.Line-from.Line, from.Line-p.Line))
		}
	}
	return least
}

// claim ranks the flaws of a tree whose paths pass one finding, as in a callee that they share. The least wins: the
// flaw whose function the finding or its own path is in, and then the nearest.
func (c comparison) claim(found *alarm) int {
	if c.inFunction(found.Place) || slices.ContainsFunc(found.path, c.inFunction) {
		return -1
	}
	return distance(found.Place, c.places)
}

// differences returns the variant's alarms that the original lacks, and counts the original's that are gone although
// their lines are not. A tool that only moves or renames an alarm has as many of one as of the other.
func (c comparison) differences() (fresh []*alarm, vanished int) {
	type ruleAt struct {
		benchmark.Place
		rule string
	}
	remains := map[ruleAt]bool{}
	for _, old := range c.original {
		remains[ruleAt{old.Place, old.rule}] = false
	}
	for _, found := range c.flawed {
		key := ruleAt{benchmark.Place{File: found.File, Line: c.lines.ToOriginal(found.Place)}, found.rule}
		if _, isOld := remains[key]; isOld {
			remains[key] = true
		} else {
			fresh = append(fresh, found)
		}
	}
	for _, old := range c.original {
		back := benchmark.Place{File: old.File, Line: c.lines.FromOriginal(old.Place)}
		if !remains[ruleAt{old.Place, old.rule}] && old.cwe != nil && c.lines.ToOriginal(back) == old.Line {
			vanished++
		}
	}
	return fresh, vanished
}

func (c comparison) verdict(r *Rules, bestClaim map[*alarm]int) verdict {
	counts := func(found *alarm) bool { return r.fits(found.cwe, c.Item) && c.claim(found) == bestClaim[found] }
	atFlaw := func(found *alarm) bool { return distance(found.Place, c.places) <= r.Tolerance }
	fresh, vanished := c.differences()
	if len(fresh) <= vanished {
		fresh = nil
	}
	v := verdict{candidates: c.Flawed.Lines()}
	var named []benchmark.Place
	for _, found := range c.flawed {
		if !counts(found) {
			continue
		}
		isFresh := slices.Contains(fresh, found)
		v.byFunction.note(true, isFresh)
		v.byLine.note(atFlaw(found), isFresh)
		if isFresh && (v.by == nil || distance(found.Place, c.places) < distance(v.by.Place, c.places)) {
			v.by = found.cited()
		}
		if isFresh && !slices.Contains(named, found.Place) {
			named = append(named, found.Place)
		}
	}
	for _, old := range c.original {
		if r.fits(old.cwe, c.Item) {
			v.byFunction.falseAlarm = 1
			if distance(old.Place, c.counterparts) <= r.Tolerance {
				v.byLine.falseAlarm = 1
			}
		}
	}
	v.named, v.isUnranked = len(named), true
	for _, p := range c.places {
		v.flawed++
		if slices.Contains(named, p) {
			v.hits++
		}
		if !c.inFunction(p) {
			v.candidates++
		}
	}
	cancelled := v.byFunction.flagged > v.byFunction.found
	v.answers = [2]answer{yesOrNo(v.byFunction.flagged > 0), yesOrNo(v.byFunction.falseAlarm > 0 || cancelled)}
	switch {
	case v.by != nil:
	case cancelled:
		v.whyNot = whyBothFlagged
	case slices.ContainsFunc(fresh, func(found *alarm) bool { return r.fits(found.cwe, c.Item) }):
		v.whyNot = "a finding on its path belongs to another flaw"
	case len(fresh) > 0:
		v.whyNot = fmt.Sprintf("%s: %s", whyOtherWeakness, fresh[0].cited())
	default:
		v.whyNot = "no finding at it"
	}
	return v
}

func (found *alarm) cited() *Citation {
	return &Citation{Place: found.Place, Rule: found.rule, Message: found.message, CWE: weaknessNames(found.cwe)}
}
