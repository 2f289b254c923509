package augmentation

import (
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Markdown returns a table for each setting.
func (r *Report) Markdown() string {
	var text strings.Builder
	d := r.Design
	fmt.Fprintf(&text, `# Do added samples make a detector better?

Figures are in percent, as means over seeds. A 95%% interval allows for the seeds and for resampling the test
set; with one seed it is far too narrow. A gain is the change from the baseline, in points. F1 and the pairs'
outcomes are at 0.5, as in Nong et al. (ESEC/FSE 2022); tuned F1 and MCC are at the threshold that is best on the
validation functions. An arm in bold gains at least twice what oversampling and synthetic samples do, with an
interval above theirs and above 0.

Each graph network got %d updates of %d functions at the rate %g.`, d.Updates, d.Batch, d.Rate)
	if d != (Design{detector.PublishedUpdates, detector.PublishedBatch, detector.PublishedRate, d.Seed}) {
		text.WriteString(" **That is not the paper's schedule.**")
	}
	text.WriteString("\n")
	for _, s := range r.Settings {
		s.write(&text)
	}
	if len(r.Settings) == 0 {
		text.WriteString("\nNothing has been trained yet.\n")
	}
	return text.String()
}

func percent(share float64) string { return fmt.Sprintf("%.1f", 100*share) }

func interval(e stats.Estimate) string {
	return fmt.Sprintf("%.1f (%.1f to %.1f)", 100*e.Value, 100*e.Low, 100*e.High)
}

func gain(e stats.Estimate) string {
	if e == (stats.Estimate{}) {
		return ""
	}
	return fmt.Sprintf("%+.1f (%+.1f to %+.1f)", 100*e.Value, 100*e.Low, 100*e.High)
}

func outcomes(p *detection.PairOutcomes, ordered string) []string {
	return []string{
		percent(p.BothRight), percent(p.BothVulnerable), percent(p.BothBenign), percent(p.Reversed), ordered,
	}
}

func (s Setting) write(text *strings.Builder) {
	fmt.Fprintf(text, "\n## %s, trained on %s and tested on %s\n\n", s.Detector, s.Train, s.Test)
	fmt.Fprintf(text,
		"%d training functions (%d vulnerable; %d records left out). %d test functions (%d vulnerable; %d unread).\n\n",
		s.Trained.Functions, s.Trained.Vulnerable, s.LeftOut, s.Tested.Functions, s.Tested.Vulnerable, s.Tested.Unread)
	text.WriteString(s.table().Markdown())
}

func (s Setting) table() *report.Table {
	// A test of pairs alone has their outcomes in place of the figures at a threshold.
	asPairs := s.Arms[0].Pairs != nil && 2*s.Arms[0].Pairs.Count == s.Tested.Functions
	further := []string{"F1", "Gain", "Paper's F1", "Tuned F1", "MCC", "VD-S"}
	if asPairs {
		further = []string{"P-C", "P-V", "P-B", "P-R", "Ordered"}
	}
	columns := append([]string{"Arm", "Seeds", "Vulnerable + normal added", "PR-AUC", "Gain"}, further...)
	table := report.NewTable(columns...)
	add := func(name report.Cell, figures ...string) {
		cells := []report.Cell{name}
		for _, figure := range figures {
			cells = append(cells, report.Cell{Text: figure})
		}
		table.AddCells(cells...)
	}
	for _, a := range s.Arms {
		name := report.Cell{Text: a.Name}
		if a.MeetsAim {
			name.Emphasis = report.Bold
		}
		add(name, a.figures(asPairs)...)
	}
	for _, b := range s.Baselines {
		figures := []string{"", "", percent(b.PRAUC), ""}
		if asPairs {
			figures = append(figures, outcomes(b.Pairs, percent(b.Pairs.Ordered))...)
		} else {
			figures = append(figures, "", "", "", percent(b.F1), percent(b.MCC), percent(b.VDS))
		}
		add(report.Cell{Text: b.Name, Emphasis: report.Italic}, figures...)
	}
	return table
}

func (a Arm) figures(asPairs bool) []string {
	seeds, paper := fmt.Sprint(a.Seeds), ""
	if a.Collapsed > 0 {
		seeds += fmt.Sprintf(" (%d collapsed)", a.Collapsed)
	}
	if a.PaperF1 > 0 {
		paper = percent(a.PaperF1)
	}
	added := fmt.Sprintf("%d + %d", a.Added.Samples, a.Added.Normal())
	figures := []string{seeds, added, interval(a.PRAUC), gain(a.Gain)}
	if asPairs {
		return append(figures, outcomes(a.Pairs, interval(*a.Ordered))...)
	}
	return append(figures, interval(a.F1), gain(a.F1Gain), paper, percent(a.TunedF1), percent(a.MCC), percent(a.VDS))
}
