package evaluate

import "github.com/flawgraft/flawgraft/internal/report"

// Tables shows the exact matches, and precision and recall at each threshold.
func (r Report) Tables() []*report.Table {
	matches := report.NewTable("", "pairs", "first choice", "first 5", "first 10", "proposed at all")
	add := func(name string, m Matches) {
		if m.Pairs > 0 {
			matches.Add(name, report.Count(m.Pairs), report.Estimate(m.Top1), report.Estimate(m.Top5),
				report.Estimate(m.Top10), report.Estimate(m.Proposed))
		}
	}
	add("all", r.Matches)
	add("one-function fixes", r.OneFunction)
	add("control: remove the first if", r.Control)
	thresholds := report.NewTable("threshold", "answered", "mean score", "precision", "recall", "F1")
	for _, t := range r.Thresholds {
		thresholds.AddCells(report.Cellf("%.4g", t.Score), report.Count(t.Answered), report.Cellf("%.3f", t.MeanScore),
			report.Estimate(t.Precision), report.Estimate(t.Recall), report.Estimate(t.F1))
	}
	return []*report.Table{matches, thresholds}
}

// Tables shows the first choice's accuracy in each bin, and what kinds of change the edits make.
func (b Breakdown) Tables() (tables []*report.Table) {
	addBins := func(title string, bins []Bin) {
		table := report.NewTable(title, "pairs", "first choice")
		for _, bin := range bins {
			if bin.Of > 0 {
				table.Add(bin.Range, report.Count(bin.Of), report.Estimate(bin.Estimate))
			}
		}
		if len(bins) > 0 {
			tables = append(tables, table)
		}
	}
	addBins("edit length", b.ByEditLength)
	addBins("pattern frequency", b.ByPatternFrequency)
	addBins("tokens", b.ByProgramLength)
	changes := report.NewTable("lines", "edits", "added only", "deleted only", "replaced")
	addChanges := func(name string, c Changes) {
		changes.Add(name, report.Count(c.Adds.Of), report.Percent(c.Adds.Value), report.Percent(c.Deletes.Value),
			report.Percent(c.Replaces.Value))
	}
	addChanges("ground truth", b.TrueChanges)
	addChanges("first choices", b.AnswerChanges)
	addChanges("exact matches", b.MatchChanges)
	return append(tables, changes)
}
