package score

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// Page shows the report. Its text leaves out the missed flaws, which its HTML has with their diffs.
func (r *Report) Page() report.Page {
	page := report.Page{Title: "Scores on the benchmark"}
	for _, t := range r.Tools {
		page.Summary = append(page.Summary, t.summary()...)
	}
	if len(r.Failed) > 0 {
		page.Summary = append(page.Summary, fmt.Sprintf("%d inputs could not be read.", len(r.Failed)))
	}
	page.Sections = []report.Section{r.foundSection(), r.pairsSection(), r.linesSection()}
	for _, breakdown := range []struct {
		title  string
		groups func(Result) []Group
	}{
		{"weakness", func(t Result) []Group { return t.ByCWE }},
		{"evidence", func(t Result) []Group { return t.ByLevel }},
		{"trigger", func(t Result) []Group { return t.ByTrigger }},
		{"whether the flaw is latent", func(t Result) []Group { return t.ByLatent }},
		{"whether the flaw crosses functions", func(t Result) []Group { return t.ByReach }},
	} {
		page.Sections = append(page.Sections, r.breakdownSections(breakdown.title, breakdown.groups)...)
	}
	for _, c := range r.Changes {
		page.Sections = append(page.Sections, c.section())
	}
	if missed := r.missedSection(); len(missed.Plots) > 0 {
		page.Sections = append(page.Sections, missed)
	}
	return page
}

func (r *Result) summary() []string {
	all := r.All.ByFunction
	lines := []string{fmt.Sprintf("%s: %d findings; by function it found %d of %d flaws, with %d false alarms",
		r.title, r.Findings, all.Found, r.All.Items, all.FalseAlarms)}
	add := func(format string, values ...any) { lines = append(lines, "  "+fmt.Sprintf(format, values...)) }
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

// table has a row for each tool, and then one for each baseline.
func (r *Report) table(columns []string, cells func(Result) []report.Cell) *report.Table {
	table := report.NewTable(append([]string{""}, columns...)...)
	for _, t := range r.Tools {
		table.Add(t.title, cells(t)...)
	}
	for _, b := range r.Baselines {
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
		Note:  fmt.Sprintf("Line tolerance: %d. Intervals are 95%%, by Wilson's method.", r.Tolerance),
		Table: r.table([]string{"by function", "false alarms", "by line"}, func(t Result) []report.Cell {
			return []report.Cell{
				t.cell(t.All.ByFunction.Recall), t.cell(t.All.ByFunction.FalseAlarmRate),
				t.cell(t.All.ByLine.Recall),
			}
		}),
	}
}

func (r *Report) pairsSection() report.Section {
	return report.Section{
		Title: "Pairs", Half: true,
		Note: "P-C: both sides right. P-V: both flagged. P-B: neither. P-R: reversed. VD-S: missed at 0.5% false " +
			"alarms.",
		Table: r.table([]string{"P-C", "P-V", "P-B", "P-R", "ordered", "VD-S"}, func(t Result) []report.Cell {
			p := t.Pairs
			return percents(p.BothRight, p.BothVulnerable, p.BothBenign, p.Reversed, p.Ordered, t.VDS)
		}),
	}
}

func (r *Report) linesSection() report.Section {
	cells := func(l LineScore) []report.Cell { return percents(l.Top1, l.Top5, l.MRR, l.Precision) }
	table := r.table([]string{"top-1", "top-5", "MRR", "precision"}, func(t Result) []report.Cell {
		return cells(t.Lines)
	})
	if at := slices.IndexFunc(r.Tools, func(t Result) bool { return !t.isModel }); at >= 0 {
		name := report.Cell{Text: "chance in the trees", Emphasis: report.Italic}
		table.AddCells(append([]report.Cell{name}, cells(r.Tools[at].ChanceLines)...)...)
	}
	return report.Section{
		Title: "Lines", Half: true, Table: table,
		Note: "The rank of the first flawed line, and the share of the named lines that are flawed. No tolerance " +
			"applies.",
	}
}

// groupsInTable keeps a table as narrow as a terminal.
const groupsInTable = 4

func (r *Report) breakdownSections(title string, groupsOf func(Result) []Group) (sections []report.Section) {
	all := groupsOf(r.Tools[0])
	for first := 0; first < len(all); first += groupsInTable {
		end := min(first+groupsInTable, len(all))
		var columns []string
		for _, group := range all[first:end] {
			columns = append(columns, fmt.Sprintf("%s (%d)", group.Name, group.Items))
		}
		sections = append(sections, report.Section{
			Title: "Found by function, by " + title,
			Table: r.table(columns, func(t Result) (cells []report.Cell) {
				for _, group := range groupsOf(t)[first:end] {
					cells = append(cells, t.cell(group.ByFunction.Recall))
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
			isMissed = isMissed || t.verdicts[i].by == nil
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
	section.Note = fmt.Sprintf("%d of the %d flaws that some tool missed. Lines are numbered as in the original.",
		len(section.Plots), missed)
	return section
}
