package benchmark

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Rules say when a finding counts.
type Rules struct {
	// Tolerance is how many lines from the flaw a finding may be.
	Tolerance int `json:"line_tolerance"`
	// Threshold is the least probability that is a finding.
	Threshold float64 `json:"threshold"`
	// AnyCWE lets a finding of any weakness count. RuleCWE gives the weaknesses of a tool's rules.
	AnyCWE  bool             `json:"any_cwe"`
	RuleCWE map[string][]int `json:"rule_cwe,omitempty"`
}

// Result is how one tool did.
type Result struct {
	Tool string `json:"tool"`
	// Findings counts all that it reported, and Unused those that play no part, by reason.
	Findings int            `json:"findings"`
	Unused   map[string]int `json:"unused"`
	// Unanswered counts the items that it is not known to have seen. They count as missed.
	Unanswered int `json:"unanswered"`
	// WithoutOriginal counts the items whose original it is not known to have seen.
	WithoutOriginal int     `json:"without_original"`
	All             Group   `json:"all"`
	ByCWE           []Group `json:"by_cwe"`
	ByLevel         []Group `json:"by_level"`
}

// Group is the score on some of the items.
type Group struct {
	Name       string `json:"name"`
	Items      int    `json:"items"`
	ByFunction Score  `json:"by_function"`
	ByLine     Score  `json:"by_line"`
}

// Score counts items. The shares come with 95% Wilson intervals.
type Score struct {
	// Flagged counts the variants with a matching finding, and Found those where the original lacks it.
	Flagged        int            `json:"flagged"`
	Found          int            `json:"found"`
	FalseAlarms    int            `json:"false_alarms"`
	Recall         stats.Estimate `json:"recall"`
	FalseAlarmRate stats.Estimate `json:"false_alarm_rate"`
	Precision      stats.Estimate `json:"precision"`
	F1             stats.Estimate `json:"f1"`
}

func (s *Score) add(more Score) {
	s.Flagged, s.Found, s.FalseAlarms = s.Flagged+more.Flagged, s.Found+more.Found, s.FalseAlarms+more.FalseAlarms
}

func (s *Score) estimate(items int) {
	s.Recall, s.FalseAlarmRate = stats.Wilson(s.Found, items), stats.Wilson(s.FalseAlarms, items)
	s.Precision, s.F1 = stats.Wilson(s.Found, s.Found+s.FalseAlarms), stats.F1(s.Found, s.FalseAlarms, items-s.Found)
}

// groups sums up items under names.
type groups map[string]Group

func (g groups) add(name string, byFunction, byLine Score) {
	group := g[name]
	group.Name, group.Items = name, group.Items+1
	group.ByFunction.add(byFunction)
	group.ByLine.add(byLine)
	group.ByFunction.estimate(group.Items)
	group.ByLine.estimate(group.Items)
	g[name] = group
}

func (g groups) sorted() []Group {
	return slices.SortedFunc(maps.Values(g), func(a, b Group) int {
		return cmp.Or(cwe.Number(a.Name)-cwe.Number(b.Name), cmp.Compare(a.Name, b.Name))
	})
}

// Results scores each tool, and warns of what it has left unanswered.
func (s *Scorer) Results() (results []Result) {
	for _, a := range s.tools {
		r := Result{Tool: a.tool, Findings: a.findings, Unused: a.unused}
		all, byCWE, byLevel := groups{}, groups{}, groups{}
		for i := range s.key.Items {
			item := &s.key.Items[i]
			if !a.covered[item.Tree] && !a.covered[item.Flawed.ID] {
				r.Unanswered++
			}
			if !a.covered[OriginalTree] && !a.covered[item.Original.ID] {
				r.WithoutOriginal++
			}
			byFunction, byLine := s.judge(item, a, false), s.judge(item, a, true)
			all.add("all", byFunction, byLine)
			byCWE.add(firstCWE(item.CWE), byFunction, byLine)
			byLevel.add(string(item.Level), byFunction, byLine)
		}
		r.All, r.ByCWE, r.ByLevel = all["all"], byCWE.sorted(), byLevel.sorted()
		if r.Unanswered > 0 {
			fmt.Fprintf(s.Warnings,
				"warning: %s: nothing shows that it saw %d of the %d variants; they count as missed\n", r.Tool,
				r.Unanswered, r.All.Items)
		}
		if r.WithoutOriginal > 0 {
			fmt.Fprintf(s.Warnings,
				"warning: %s: nothing shows that it saw the original of %d items; if it did not, its score is too "+
					"high\n", r.Tool, r.WithoutOriginal)
		}
		if count := a.unused[errNoCWE.Error()]; count > 0 {
			fmt.Fprintf(s.Warnings,
				"warning: %s: %d findings in the benchmark's functions have no CWE and do not count; see --rule-cwe "+
					"and --any-cwe\n", r.Tool, count)
		}
		results = append(results, r)
	}
	return results
}

// judge scores one item: each count is 0 or 1.
func (r *Rules) judge(item *Item, a *answers, byLine bool) (score Score) {
	weaknesses := cwe.Numbers(item.CWE)
	counterpart := func(line int) int {
		if line < 1 || line > len(item.Counterparts) {
			return 0
		}
		return item.Counterparts[line-1]
	}
	// place turns a flaw's line into that of the version at hand.
	fits := func(found alarm, place func(int) int) bool {
		atFlaw := found.line > 0 && slices.ContainsFunc(item.FlawLines, func(line int) bool {
			return max(place(line)-found.line, found.line-place(line)) <= r.Tolerance
		})
		return (atFlaw || !byLine) &&
			(r.AnyCWE || found.anyCWE || len(weaknesses) == 0 || cwe.Related(found.cwe, weaknesses))
	}
	before := a.alarms[item.Original.ID]
	for _, found := range a.alarms[item.Flawed.ID] {
		if !fits(found, func(line int) int { return line }) {
			continue
		}
		isOld := slices.ContainsFunc(before, func(old alarm) bool {
			sameKind := old.rule == found.rule && (old.cwe == nil || found.cwe == nil || old.anyCWE || found.anyCWE ||
				cwe.Related(old.cwe, found.cwe))
			return sameKind && (old.line == counterpart(found.line) || old.line == 0 || found.line == 0)
		})
		score.Flagged = 1
		if !isOld {
			score.Found = 1
		}
	}
	if slices.ContainsFunc(before, func(old alarm) bool { return fits(old, counterpart) }) {
		score.FalseAlarms = 1
	}
	return score
}
