package score

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
)

// Report is how every tool did.
type Report struct {
	Benchmark Benchmark `json:"benchmark"`
	Rules
	Tools []Result `json:"tools"`
	// Baselines are chance, if any tool is a model, and always-yes and length.
	Baselines []Result `json:"baselines"`
	// Changes is nil until Compare is called.
	Changes []Change `json:"changes,omitempty"`
	Failed  []string `json:"failed_inputs"`
	// Warnings say why a score is incomplete, or may be too high.
	Warnings []string `json:"warnings"`

	items []benchmark.Item
}

// Benchmark names what the tools were scored on.
type Benchmark struct {
	// Name is that of its folder.
	Name     string `json:"name"`
	Project  string `json:"project,omitempty"`
	Projects int    `json:"projects"`
	Flaws    int    `json:"flaws"`
	Trees    int    `json:"trees"`
}

// Run scores findings on the benchmark in o.Folder, and compares them with earlier ones if there are any. Earlier
// findings that cannot be read are an error, as they would hide a loss.
func Run(ctx context.Context, o Options, inputs, earlier []string) (*Report, error) {
	key, err := benchmark.ReadKey(o.Folder)
	if err != nil {
		return nil, err
	}
	score := func(subject string, inputs []string) (*Report, error) {
		scorer := NewScorer(key, o)
		scorer.subject = subject
		if err := scorer.Add(ctx, inputs...); err != nil {
			return nil, err
		}
		return scorer.Report()
	}
	report, err := score("", inputs)
	if err == nil {
		err = o.Columns.CheckUsed()
	}
	if err != nil || len(earlier) == 0 {
		return report, err
	}
	before, err := score("--baseline: ", earlier)
	if err == nil && len(before.Failed) > 0 {
		err = errors.New(before.Failed[0])
	}
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	report.Compare(before)
	report.Warnings = append(report.Warnings, before.Warnings...)
	return report, nil
}

// Report scores each tool, and warns of what it has left unanswered.
func (s *Scorer) Report() (*Report, error) {
	if len(s.tools) == 0 {
		return nil, errors.New("no findings could be read")
	}
	r := &Report{Rules: s.Rules, Baselines: s.baselines(), Failed: s.Failed, items: s.key.Items}
	folder, _ := filepath.Abs(s.Folder)
	r.Benchmark = Benchmark{
		filepath.Base(folder), s.key.Project, max(len(s.key.Projects), 1), len(s.key.Items), len(s.key.Trees),
	}
	uses := map[string]int{}
	for _, t := range s.tools {
		result, verdicts := t.judge(s)
		result.measure(s.key.Items, verdicts)
		r.Tools = append(r.Tools, result)
		uses[result.Tool]++
	}
	for i := range r.Tools {
		t := &r.Tools[i]
		t.title = t.Tool
		if which := t.Version + t.folder; uses[t.Tool] > 1 && which != "" {
			t.title += " (" + which + ")"
		}
		s.warnOf(t)
	}
	r.Warnings = append([]string{}, s.warned...)
	return r, nil
}

// mostNamed is how many names a warning lists. The JSON has them all.
const mostNamed = 10

func list(names []string, separator string) string {
	if len(names) <= mostNamed {
		return strings.Join(names, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], separator), len(names)-mostNamed)
}

func (s *Scorer) warnOf(r *Result) {
	if len(r.FailedRuns) > 0 {
		s.warn("%s: runs that failed: %s", r.title, list(r.FailedRuns, "; "))
	}
	if len(r.NotAnalysed) > 0 {
		s.warn("%s: never analysed: %s", r.title, list(r.NotAnalysed, ", "))
	}
	if r.Partial {
		s.warn("%s: the run is partial: its figures leave out %d of the %d flaws, which it did not get to", r.title,
			r.Unanswered, len(r.verdicts))
	}
	if r.Unlisted > 0 {
		s.warn("%s: it lists only flagged records, so the other %d count as called safe", r.title, r.Unlisted)
	}
	if r.WithoutOriginal > 0 {
		s.warn("%s: nothing shows that it saw the original of %d items; if it did not, its score is too high", r.title,
			r.WithoutOriginal)
	}
	if count := r.Unused[unusedNoCWE]; count > 0 {
		s.warn("%s: %d findings near flaws have no CWE and do not count; see --rule-cwe and --any-cwe", r.title, count)
	}
	if r.CollapsedTo != "" {
		s.warn("%s: %s", r.title, detection.CollapseWarning(r.CollapsedTo))
	}
}

// Flaw names a flaw and its place in its tree.
type Flaw struct {
	Sample   string   `json:"sample"`
	Project  string   `json:"project,omitempty"`
	CWE      []string `json:"cwe"`
	Tree     string   `json:"tree"`
	File     string   `json:"file"`
	Function string   `json:"function"`
	Line     int      `json:"line"`
}

func flawOf(item *benchmark.Item) Flaw {
	f := Flaw{item.Sample, item.Project, item.CWE, item.Tree, item.File, item.Function, item.Flawed.FirstLine}
	if len(item.FlawLines) > 0 {
		f.Line += item.FlawLines[0] - 1
	}
	return f
}

// flawRow is a line of what WriteFlaws writes.
type flawRow struct {
	Flaw
	Trigger          schema.Trigger `json:"trigger,omitempty"`
	Latent           bool           `json:"latent"`
	CrossesFunctions *bool          `json:"crosses_functions,omitempty"`
	// Found is set if any tool found it. If none did, WhyNot joins their reasons.
	Found   bool      `json:"found"`
	FoundBy []string  `json:"found_by"`
	WhyNot  string    `json:"why_not,omitempty"`
	Tools   []toolRow `json:"tools"`
}

type toolRow struct {
	Tool    string `json:"tool"`
	Version string `json:"version,omitempty"`
	Found   bool   `json:"found"`
	ByLine  bool   `json:"found_by_line"`
	// Unanswered is set if the flaw is left out of the tool's figures.
	Unanswered bool      `json:"unanswered,omitempty"`
	Finding    *Citation `json:"finding,omitempty"`
	WhyNot     string    `json:"why_not,omitempty"`
}

// WriteFlaws writes a line of JSON for each flaw: found or not, by what, and why not.
func (r *Report) WriteFlaws(out io.Writer) error {
	encoder := schema.NewEncoder(out)
	for i := range r.items {
		item := &r.items[i]
		row := flawRow{
			Flaw: flawOf(item), Trigger: item.Trigger, Latent: item.Latent, CrossesFunctions: item.CrossesFunctions,
			FoundBy: []string{},
		}
		var reasons []string
		for _, t := range r.Tools {
			v := t.verdicts[i]
			row.Tools = append(row.Tools, toolRow{
				t.Tool, t.Version, v.by != nil, v.byLine.found > 0, v.isUnanswered, v.by, v.whyNot,
			})
			if v.by != nil {
				row.Found, row.FoundBy = true, append(row.FoundBy, t.title)
			} else if !slices.Contains(reasons, v.whyNot) {
				reasons = append(reasons, v.whyNot)
			}
		}
		if !row.Found {
			row.WhyNot = strings.Join(reasons, "; ")
		}
		if err := encoder.Encode(row); err != nil {
			return err
		}
	}
	return nil
}

// Change is how a tool's flaws differ from those that it found in an earlier run.
type Change struct {
	// Tool is empty if the earlier tool is missing now.
	Tool     string     `json:"tool"`
	Baseline string     `json:"baseline"`
	Gained   []Flaw     `json:"gained"`
	Lost     []LostFlaw `json:"lost"`
	// NewFalseAlarms has the flaws whose safe version is flagged now, and was not.
	NewFalseAlarms []Flaw `json:"new_false_alarms"`
}

// LostFlaw is a flaw that is no longer found.
type LostFlaw struct {
	Flaw
	WhyNot string `json:"why_not"`
}

// Compare sets each tool of an earlier report against its successors: the tools of its name, whatever their
// versions, or else, where the names are those of files or have changed, the unmatched tools in their order.
func (r *Report) Compare(earlier *Report) {
	named := func(name string) func(Result) bool { return func(t Result) bool { return t.Tool == name } }
	unmatched := slices.DeleteFunc(slices.Clone(r.Tools), func(t Result) bool {
		return slices.ContainsFunc(earlier.Tools, named(t.Tool))
	})
	for _, old := range earlier.Tools {
		successors := slices.DeleteFunc(slices.Clone(r.Tools), func(t Result) bool { return t.Tool != old.Tool })
		// Where several versions ran both times, each is set against itself.
		if at := slices.IndexFunc(successors, func(t Result) bool { return t.title == old.title }); at >= 0 {
			successors = successors[at : at+1]
		}
		next := slices.IndexFunc(unmatched, func(t Result) bool { return t.isModel == old.isModel })
		if len(successors) == 0 && next >= 0 {
			successors = []Result{unmatched[next]}
			unmatched = slices.Delete(unmatched, next, next+1)
		}
		if len(successors) == 0 {
			successors = []Result{{verdicts: slices.Repeat([]verdict{{whyNot: "the tool has no findings now"}},
				len(r.items))}}
		}
		for _, now := range successors {
			r.Changes = append(r.Changes, r.changeBetween(old, now))
		}
	}
}

func (r *Report) changeBetween(old, now Result) Change {
	c := Change{
		Tool: now.versioned(), Baseline: old.versioned(), Gained: []Flaw{}, Lost: []LostFlaw{},
		NewFalseAlarms: []Flaw{},
	}
	for i, v := range now.verdicts {
		if before := old.verdicts[i]; v.byFunction.falseAlarm > before.byFunction.falseAlarm && !before.isUnanswered {
			c.NewFalseAlarms = append(c.NewFalseAlarms, flawOf(&r.items[i]))
		}
		switch was := old.verdicts[i].by != nil; {
		case v.by != nil && !was:
			c.Gained = append(c.Gained, flawOf(&r.items[i]))
		case v.by == nil && was:
			c.Lost = append(c.Lost, LostFlaw{flawOf(&r.items[i]), v.whyNot})
		}
	}
	return c
}

// versioned is the tool's title with its version.
func (r *Result) versioned() string {
	if r.Version == "" {
		return r.title
	}
	return r.Tool + " (" + r.Version + ")"
}

// Regressions counts the flaws that Compare found to be lost, and the false alarms that it found to be new.
func (r *Report) Regressions() (lost, falseAlarms int) {
	for _, c := range r.Changes {
		lost, falseAlarms = lost+len(c.Lost), falseAlarms+len(c.NewFalseAlarms)
	}
	return lost, falseAlarms
}
