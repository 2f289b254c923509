package score

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Result is how one tool did.
type Result struct {
	Tool string `json:"tool"`
	// Version is the analyser's, or the name under which a language model was served.
	Version string `json:"version,omitempty"`
	// Findings counts all that it reported, and Unused those that play no part, by reason.
	Findings int          `json:"findings"`
	Unused   schema.Tally `json:"unused"`
	// Replies is nil but for a batch.
	Replies *Replies `json:"replies,omitempty"`
	// Records is nil but for a model.
	Records *Records `json:"records,omitempty"`
	// Unanswered counts the items that it did not get to. If there are any the run is Partial, and its figures are
	// over the others.
	Unanswered int  `json:"unanswered"`
	Partial    bool `json:"partial"`
	// WithoutOriginal counts the items whose original it did not see.
	WithoutOriginal int `json:"without_original"`
	// Unlisted counts the records that a table of nothing but flagged ones lacks. They count as called safe.
	Unlisted int `json:"unlisted,omitempty"`
	// NotAnalysed names the trees and files with flaws that it did not analyse. NeverNamed has the files with missed
	// flaws that no log mentions, which may have been skipped or found clean.
	NotAnalysed []string `json:"not_analysed,omitempty"`
	NeverNamed  []string `json:"never_named,omitempty"`
	FailedRuns  []string `json:"failed_runs,omitempty"`
	// CollapsedTo is the class that a model gave to nearly every record, if it did.
	CollapsedTo string `json:"collapsed,omitempty"`

	// Pairs and VDS are PrimeVul's figures, as eval gives them.
	Pairs detection.PairOutcomes `json:"pairs"`
	VDS   float64                `json:"vd_s"`
	Lines LineScore              `json:"lines"`
	// ChanceLines is what a random order of all lines scores. Trees and records differ in their lines.
	ChanceLines LineScore `json:"lines_by_chance"`

	All Group `json:"all"`
	// ByProject is empty unless there are several.
	ByProject []Group `json:"by_project,omitempty"`
	ByFamily  []Group `json:"by_family"`
	ByCWE     []Group `json:"by_cwe"`
	ByLevel   []Group `json:"by_level"`
	ByTrigger []Group `json:"by_trigger"`
	ByLatent  []Group `json:"by_latent"`
	ByReach   []Group `json:"by_reach"`

	isModel, isExpectation bool
	folder                 string
	title                  string
	verdicts               []verdict
}

// LineScore says how well the lines that a tool names point at the flaws.
type LineScore struct {
	detection.LineFigures
	// Precision is the share of the named lines that are flawed, as a mean over the flaws for which any was named.
	Precision float64 `json:"precision"`
}

// Group is the score on some of the items.
type Group struct {
	Name       string `json:"name"`
	Items      int    `json:"items"`
	ByFunction Score  `json:"by_function"`
	ByLine     Score  `json:"by_line"`
}

// Score counts items. The shares come with 95% intervals: over projects if there are several, and else Wilson's.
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

// Citation is the finding that found a flaw. A model's has only weaknesses and lines of the record.
type Citation struct {
	benchmark.Place `json:"place,omitzero"`
	Rule            string   `json:"rule,omitempty"`
	Message         string   `json:"message,omitempty"`
	CWE             []string `json:"cwe,omitempty"`
	Lines           []int    `json:"lines,omitempty"`
}

func (c *Citation) String() string {
	return fmt.Sprintf("%s (%s) at %s:%d", c.Rule, cmp.Or(strings.Join(c.CWE, ", "), "no CWE"), c.File, c.Line)
}

func weaknessNames(ids []int) (names []string) {
	for _, id := range ids {
		names = append(names, cwe.Name(id))
	}
	return names
}

// The reasons for a miss that analysers and models share.
const (
	whyBothFlagged   = "the original is flagged too"
	whyOtherWeakness = "flagged as another weakness"
)

// verdict is how one tool did on one flaw.
type verdict struct {
	byFunction, byLine credit
	// by is nil for a miss, and then whyNot says why.
	by     *Citation
	whyNot string
	// isUnanswered leaves the flaw out of the figures.
	isUnanswered bool
	// answers are those for the flawed and the safe side.
	answers [2]answer
	// Of so many candidate lines, so many are flawed, so many were named, and so many are both.
	candidates, flawed, named, hits int
	// rank is that of the first hit, unless the named lines have no order.
	rank       int
	isUnranked bool
}

type answer struct {
	vulnerable bool
	score      float64
}

func yesOrNo(vulnerable bool) answer {
	if vulnerable {
		return answer{true, 1}
	}
	return answer{}
}

// credit is 0 or 1 in each part for one flaw, except that chance gets its expectation.
type credit struct{ flagged, found, falseAlarm float64 }

func (c *credit) note(isFlagged, isFresh bool) {
	if isFlagged {
		c.flagged = 1
	}
	if isFlagged && isFresh {
		c.found = 1
	}
}

// sum adds up the credit for some flaws of one project.
type sum struct {
	credit
	items float64
}

func (s sum) plus(more credit) sum {
	return sum{credit{s.flagged + more.flagged, s.found + more.found, s.falseAlarm + more.falseAlarm}, s.items + 1}
}

// pooled scores the flaws of all projects as one set.
func pooled(byProject map[string]sum) Score {
	var all credit
	var recall, falseAlarms, precision, jaccard []stats.Cluster
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		s := byProject[project]
		all = credit{all.flagged + s.flagged, all.found + s.found, all.falseAlarm + s.falseAlarm}
		recall = append(recall, stats.Cluster{Successes: s.found, Trials: s.items})
		falseAlarms = append(falseAlarms, stats.Cluster{Successes: s.falseAlarm, Trials: s.items})
		precision = append(precision, stats.Cluster{Successes: s.found, Trials: s.found + s.falseAlarm})
		jaccard = append(jaccard, stats.Cluster{Successes: s.found, Trials: s.items + s.falseAlarm})
	}
	whole := func(count float64) int { return int(math.Round(count)) }
	return Score{
		Flagged: whole(all.flagged), Found: whole(all.found), FalseAlarms: whole(all.falseAlarm),
		Recall: stats.Pooled(recall), FalseAlarmRate: stats.Pooled(falseAlarms), Precision: stats.Pooled(precision),
		F1: stats.F1Of(stats.Pooled(jaccard)),
	}
}

// groupBy sums up the verdicts under a name for each item.
func groupBy(items []benchmark.Item, verdicts []verdict, nameOf func(*benchmark.Item) string) (groups []Group) {
	members := map[string][]int{}
	for i := range verdicts {
		members[nameOf(&items[i])] = append(members[nameOf(&items[i])], i)
	}
	for _, name := range slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return cmp.Or(cwe.Number(a)-cwe.Number(b), cmp.Compare(a, b))
	}) {
		byFunction, byLine := map[string]sum{}, map[string]sum{}
		for _, i := range members[name] {
			project := items[i].Project
			byFunction[project] = byFunction[project].plus(verdicts[i].byFunction)
			byLine[project] = byLine[project].plus(verdicts[i].byLine)
		}
		groups = append(groups, Group{name, len(members[name]), pooled(byFunction), pooled(byLine)})
	}
	return groups
}

func familyOf(item *benchmark.Item) string { return string(cwe.FamilyOf(cwe.Number(item.FirstCWE()))) }

const unknown = "unknown"

func triggerOf(item *benchmark.Item) string { return cmp.Or(string(item.Trigger), unknown) }

func latencyOf(item *benchmark.Item) string {
	switch {
	case item.Latent:
		return "latent"
	case item.Untested:
		return "untested"
	case item.Level == schema.LevelSanitizer:
		return "caught by tests"
	}
	return "unproven"
}

func reachOf(item *benchmark.Item) string {
	switch {
	case item.CrossesFunctions == nil:
		return unknown
	case *item.CrossesFunctions:
		return "crosses functions"
	}
	return "one function"
}

// examplesOf has the flawed and then the safe record of each item.
func examplesOf(items []benchmark.Item) (examples []detection.Example) {
	for _, item := range items {
		examples = append(examples,
			detection.Example{Label: schema.LabelVulnerable, Paired: true, Length: item.Flawed.RecordTokens},
			detection.Example{Label: schema.LabelNormal, Length: item.Original.RecordTokens})
	}
	return examples
}

func answeredOf(all []benchmark.Item, of []verdict) (items []benchmark.Item, verdicts []verdict) {
	for i, v := range of {
		if !v.isUnanswered {
			items, verdicts = append(items, all[i]), append(verdicts, v)
		}
	}
	return items, verdicts
}

// measure completes a result from its verdicts.
func (r *Result) measure(items []benchmark.Item, verdicts []verdict) {
	r.verdicts, r.All.Name = verdicts, "all"
	items, verdicts = answeredOf(items, verdicts)
	r.Unanswered = len(r.verdicts) - len(verdicts)
	if r.Partial = r.Unanswered > 0; len(verdicts) == 0 {
		return
	}
	var answers detection.Answers
	for _, v := range verdicts {
		for _, a := range v.answers {
			answers.Scores, answers.Vulnerable = append(answers.Scores, a.score),
				append(answers.Vulnerable, a.vulnerable)
		}
	}
	figures := detection.Measure(examplesOf(items), answers)
	r.Pairs, r.VDS = *figures.Pairs, figures.VDS
	r.Lines = scoreLines(verdicts)
	r.ChanceLines = scoreLines(namingEveryLine(verdicts))
	by := func(nameOf func(*benchmark.Item) string) []Group { return groupBy(items, verdicts, nameOf) }
	r.All = by(func(*benchmark.Item) string { return "all" })[0]
	r.ByCWE, r.ByLevel = by((*benchmark.Item).FirstCWE), by(func(item *benchmark.Item) string {
		return string(item.Level)
	})
	r.ByTrigger, r.ByLatent, r.ByReach = by(triggerOf), by(latencyOf), by(reachOf)
	if r.ByFamily = by(familyOf); items[0].Project != "" {
		r.ByProject = by(func(item *benchmark.Item) string { return item.Project })
	}
}

func namingEveryLine(verdicts []verdict) []verdict {
	all := slices.Clone(verdicts)
	for i, v := range all {
		all[i].named, all[i].hits, all[i].isUnranked = v.candidates, v.flawed, true
	}
	return all
}

func scoreLines(verdicts []verdict) LineScore {
	var ranks detection.LineRanks
	var precisions []float64
	for _, v := range verdicts {
		if v.isUnranked {
			ranks.AddChance(v.named, v.hits)
		} else {
			ranks.Add(v.rank)
		}
		if v.named > 0 {
			precisions = append(precisions, float64(v.hits)/float64(v.named))
		}
	}
	score := LineScore{LineFigures: ranks.Figures()}
	if precisions != nil {
		score.Precision = stats.Mean(precisions)
	}
	return score
}
