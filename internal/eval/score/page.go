package score

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// WriteText shows the report on a terminal, which has had the warnings already.
func (r *Report) WriteText(out io.Writer) error { return r.page().WriteText(out) }

// WriteHTML writes the report as a page that stands alone: with the warnings, and the diffs of the missed flaws.
func (r *Report) WriteHTML(out io.Writer) error {
	page := r.page()
	var warnings []string
	for _, warning := range r.Warnings {
		warnings = append(warnings, "Warning: "+warning)
	}
	page.Summary = append(warnings, page.Summary...)
	if missed := r.missedSection(); len(missed.Plots) > 0 {
		page.Sections = append(page.Sections, missed)
	}
	_, err := out.Write(page.HTML())
	return err
}

func (r *Report) page() report.Page {
	b := r.Benchmark
	page := report.Page{
		Title: "Scores on the benchmark " + b.Name, Subtitle: fmt.Sprintf("Flaws: %d. Trees: %d.", b.Flaws, b.Trees),
	}
	if b.Project != "" {
		page.Subtitle = fmt.Sprintf("Project: %s. %s", b.Project, page.Subtitle)
	} else if b.Projects > 1 {
		page.Subtitle = fmt.Sprintf("Projects: %d. %s", b.Projects, page.Subtitle)
	}
	for _, t := range r.Tools {
		page.Summary = append(page.Summary, t.summary()...)
	}
	if len(r.Failed) > 0 {
		page.Summary = append(page.Summary, report.Counted(len(r.Failed), "input")+" could not be read.")
	}
	page.Sections = []report.Section{r.foundSection(), r.legend(), r.pairsSection(), r.linesSection()}
	if b.Projects > 1 {
		page.Sections = append(page.Sections, r.projectsSection())
	}
	for _, breakdown := range []struct {
		title, note string
		groups      func(Result) []Group
	}{
		{"family", "", func(t Result) []Group { return t.ByFamily }},
		{"weakness", "", func(t Result) []Group { return t.ByCWE }},
		{"evidence", evidenceNote, func(t Result) []Group { return t.ByLevel }},
		{"trigger", triggerNote, func(t Result) []Group { return t.ByTrigger }},
		{"whether the flaw is latent", latencyNote, func(t Result) []Group { return t.ByLatent }},
		{"whether the flaw crosses functions", reachNote, func(t Result) []Group { return t.ByReach }},
	} {
		sections := r.breakdownSections(breakdown.title, breakdown.groups)
		sections[len(sections)-1].Note = breakdown.note
		page.Sections = append(page.Sections, sections...)
	}
	for _, c := range r.Changes {
		page.Sections = append(page.Sections, c.section())
	}
	return page
}

// The notes on the breakdowns.
const (
	evidenceNote = "Sanitizer: a run proved the flaw. Flow: the analysis showed it. None: it was not shown."
	triggerNote  = "What it takes to hit the flaw: unusual input, a call's failure, a race, or any use (always)."
	latencyNote  = "Latent: proven, and the project's own tests run it and miss it. Untested: proven, but they were " +
		"not seen to run it. Unproven: no run has shown it."
	reachNote = "A flaw crosses functions if its fault lies outside the edited function."
)

func (r *Result) summary() []string {
	all, findings := r.All.ByFunction, report.Counted(r.Findings, "finding")
	lines := []string{fmt.Sprintf("%s: %s; by function it found %d of %d flaws, with %s", r.title, findings, all.Found,
		r.All.Items, report.Counted(all.FalseAlarms, "false alarm"))}
	add := func(format string, values ...any) { lines = append(lines, "  "+fmt.Sprintf(format, values...)) }
	if r.All.Items == 0 {
		lines[0] = fmt.Sprintf("%s: %s; no score, as no flaw has a whole answer", r.title, findings)
	}
	if r.Partial {
		add("Partial run: the figures are over %d of the %d flaws. Were the rest all missed, it found %s",
			r.All.Items, len(r.verdicts), report.Percent(float64(all.Found)/float64(len(r.verdicts))).Text)
	}
	if c := r.Records; r.Partial && c != nil {
		add("Of the records that it answered, it flagged %d of %d flawed and %d of %d safe", c.FlawedFlagged, c.Flawed,
			c.SafeFlagged, c.Safe)
	}
	if r.Version != "" {
		add("Version: %s", r.Version)
	}
	if c := r.Replies; c != nil {
		add("Replies: %d answered, %d refusals, %d errors, %d unreadable, %d missing", c.Answered, c.Refusals, c.Errors,
			c.Unreadable, c.Missing)
	}
	both := 0
	for _, v := range r.verdicts {
		if v.whyNot == whyBothFlagged {
			both++
		}
	}
	if both > 0 {
		add("Flagged, but not found, because the original is flagged too: %d", both)
	}
	for _, reason := range r.Unused.CommonestFirst() {
		add("Not used: %d  %s", r.Unused[reason], reason)
	}
	if len(r.NeverNamed) > 0 {
		add("No log names these files, so they were clean or never analysed: %s", list(r.NeverNamed, ", "))
	}
	return lines
}

var noFigure = report.Cell{Text: "-"}

// legend says what the rows and the marks of all the tables mean.
func (r *Report) legend() report.Section {
	chance, method := "", "by Wilson's method"
	if r.Baselines[0].isExpectation {
		chance = "chance tosses a coin for each, "
	}
	if r.Benchmark.Projects > 1 {
		method = "over projects, as the flaws of one are not independent"
	}
	notes := []string{
		"Below the tools are rules that look for no flaw, scored on all the function records: " + chance +
			"always-yes flags each, and length flags those longer than the median.",
		"A flaw is found only if its safe version is not flagged too, so always-yes finds none.",
		"A range beside a figure is its 95% interval, " + method + ", and a number in a column's heading counts " +
			"its flaws.",
	}
	if slices.ContainsFunc(r.Tools, func(t Result) bool { return t.Partial }) {
		notes = append(notes, "A row marked partial is over the flaws that the tool got to, so it is not to be set "+
			"beside a whole run. A dash stands where it got to none.")
	}
	return report.Section{Title: "Rows and marks", Note: strings.Join(notes, " ")}
}

// table has a row for each tool, and then one for each of some baselines.
func (r *Report) table(baselines []Result, columns []string, cells func(Result) []report.Cell) *report.Table {
	table := report.NewTable(append([]string{""}, columns...)...)
	for _, t := range r.Tools {
		name, figures := report.Cell{Text: t.title}, slices.Repeat([]report.Cell{noFigure}, len(columns))
		if t.Partial {
			name.Aside = fmt.Sprintf("partial: %d of %d", t.All.Items, len(t.verdicts))
		}
		if t.All.Items > 0 {
			figures = cells(t)
		}
		table.AddCells(append([]report.Cell{name}, figures...)...)
	}
	for _, b := range baselines {
		table.AddCells(append([]report.Cell{{Text: b.title, Emphasis: report.Italic}}, cells(b)...)...)
	}
	return table
}

// cell shows a share with its interval, which an expectation does not have.
func (r *Result) cell(share stats.Estimate) report.Cell {
	if r.isExpectation {
		return report.Percent(share.Value)
	}
	return report.Estimate(share)
}

func percents(shares ...float64) (cells []report.Cell) {
	for _, share := range shares {
		cells = append(cells, report.Percent(share))
	}
	return cells
}

func (r *Report) foundSection() report.Section {
	return report.Section{
		Title: "Flaws found",
		Note: fmt.Sprintf("By line: a finding is near the edit or the fault, or its own path passes the edit. By "+
			"function: anywhere in the edited function counts too. False alarms: the safe version is flagged there. "+
			"Line tolerance: %d.", r.Tolerance),
		Table: r.table(r.Baselines, []string{"by function", "false alarms", "by line"}, func(t Result) []report.Cell {
			return []report.Cell{
				t.cell(t.All.ByFunction.Recall), t.cell(t.All.ByFunction.FalseAlarmRate),
				t.cell(t.All.ByLine.Recall),
			}
		}),
	}
}

func (r *Report) pairsSection() report.Section {
	columns := []string{"P-C", "P-V", "P-B", "P-R", "ordered", "VD-S"}
	return report.Section{
		Title: "Pairs", Half: true,
		Note: "Each flaw is paired with its safe version. P-C: both right. P-V: both flagged. P-B: neither. " +
			"P-R: both wrong. Ordered: the flaw scores higher, with ties as half. VD-S: missed at 0.5% false alarms, " +
			"so lower is better.",
		Table: r.table(r.Baselines, columns, func(t Result) []report.Cell {
			p := t.Pairs
			return percents(p.BothRight, p.BothVulnerable, p.BothBenign, p.Reversed, p.Ordered, t.VDS)
		}),
	}
}

func (r *Report) linesSection() report.Section {
	table := r.table(r.Baselines, []string{"top-1", "top-5", "MRR", "precision"}, func(t Result) []report.Cell {
		return percents(t.Lines.Top1, t.Lines.Top5, t.Lines.MRR, t.Lines.Precision)
	})
	return report.Section{
		Title: "Lines", Half: true, Table: table,
		Note: "Top-1 and top-5: a flawed line is among the first so many that were named. MRR: the mean reciprocal " +
			"rank of the first. Precision: the share of the named lines that are flawed. No tolerance applies.",
	}
}

// cellOf is the share that a tool found in one of its groups.
func (r *Result) cellOf(groups []Group, name string) report.Cell {
	if at := slices.IndexFunc(groups, func(g Group) bool { return g.Name == name }); at >= 0 {
		return r.cell(groups[at].ByFunction.Recall)
	}
	return noFigure
}

// projectsSection has a row for each project, as they are many.
func (r *Report) projectsSection() report.Section {
	table := report.NewTable("", "flaws")
	for _, t := range r.Tools {
		table.Columns = append(table.Columns, t.title)
	}
	for _, project := range r.Baselines[0].ByProject {
		cells := []report.Cell{report.Count(project.Items)}
		for _, t := range r.Tools {
			cells = append(cells, t.cellOf(t.ByProject, project.Name))
		}
		table.Add(project.Name, cells...)
	}
	return report.Section{Title: "Found by function, by project", Table: table}
}

// groupsInTable keeps a table as narrow as a terminal.
const groupsInTable = 4

// breakdownSections has only length for a baseline, as the others score the same in every group.
func (r *Report) breakdownSections(title string, groupsOf func(Result) []Group) (sections []report.Section) {
	all, length := groupsOf(r.Baselines[0]), r.Baselines[len(r.Baselines)-1:]
	for first := 0; first < len(all); first += groupsInTable {
		end := min(first+groupsInTable, len(all))
		var columns []string
		for _, group := range all[first:end] {
			columns = append(columns, fmt.Sprintf("%s (%d)", group.Name, group.Items))
		}
		sections = append(sections, report.Section{
			Title: "Found by function, by " + title,
			Table: r.table(length, columns, func(t Result) (cells []report.Cell) {
				for _, group := range all[first:end] {
					cells = append(cells, t.cellOf(groupsOf(t), group.Name))
				}
				return cells
			}),
		})
	}
	return sections
}

func (c Change) section() report.Section {
	section := report.Section{
		Title: fmt.Sprintf("From %s to %s: %d gained, %d lost", c.Baseline, cmp.Or(c.Tool, "nothing"), len(c.Gained),
			len(c.Lost)),
	}
	if len(c.NewFalseAlarms) > 0 {
		section.Title += ", " + report.Counted(len(c.NewFalseAlarms), "new false alarm")
	}
	table := report.NewTable("", "sample", "weakness", "place", "")
	add := func(change string, f Flaw, why string) {
		table.Add(change, report.Cell{Text: f.Sample}, report.Cell{Text: strings.Join(f.CWE, ", ")},
			report.Cellf("%s/%s:%d", f.Tree, f.File, f.Line), report.Cell{Text: why})
		section.Table = table
	}
	for _, f := range c.Gained {
		add("gained", f, "")
	}
	for _, f := range c.Lost {
		add("lost", f.Flaw, f.WhyNot)
	}
	for _, f := range c.NewFalseAlarms {
		add("false alarm", f, "its safe version is flagged now")
	}
	return section
}

// mostDiffs keeps the page small enough for a browser.
const mostDiffs = 2000

func (r *Report) missedSection() report.Section {
	section, missed := report.Section{Title: "Missed flaws"}, 0
	for i := range r.items {
		item := &r.items[i]
		remarks, isMissed := []string{item.Why}, false
		for _, t := range r.Tools {
			isMissed = isMissed || t.verdicts[i].by == nil && !t.verdicts[i].isUnanswered
			remarks = append(remarks, t.title+": "+cmp.Or(t.verdicts[i].whyNot, "found"))
		}
		if !isMissed {
			continue
		}
		missed++
		if missed > mostDiffs {
			continue
		}
		section.Plots = append(section.Plots, report.Change{
			Function: item.Function, Place: fmt.Sprintf("%s/%s:%d", item.Tree, item.File, flawOf(item).Line),
			Tags: []string{report.Weakness(item.FirstCWE()), latencyOf(item), item.Sample}, Remarks: remarks,
			Diff: codeview.Diff{
				Before: item.Original.Code, After: item.Flawed.Code, Titles: [2]string{"Original", "Variant"},
				FirstLine: item.Original.FirstLine, FlawLines: item.FlawLines,
			},
		})
	}
	section.Note = fmt.Sprintf("%d of the %d flaws that some tool got to and missed, each with its weakness, "+
		"whether it is latent, its sample's id and each tool's reason. A minus marks a removed line, a plus an added "+
		"one, and ! the edit and the fault. Lines are numbered as in the original.", len(section.Plots), missed)
	return section
}
