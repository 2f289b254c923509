package augmentation

import (
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// Markdown returns a table for each setting.
func (r *Report) Markdown() string {
	var text strings.Builder
	d := r.Design
	fmt.Fprintf(&text, `# Do added samples make a detector better?

Figures are in percent, as means over seeds. A 95%% interval allows for the seeds and for resampling the test set; with one
seed it is far too narrow. A gain is the change from the baseline, in points. F1 and the pairs' outcomes are at 0.5, as in
Nong et al. (ESEC/FSE 2022); tuned F1 and MCC are at the threshold that is best on the validation functions. An arm in bold
gains at least twice what oversampling and synthetic samples do, with an interval above theirs and above 0.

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
	row := func(cells ...string) { fmt.Fprintf(text, "| %s |\n", strings.Join(cells, " | ")) }
	columns := []string{
		"Arm", "Seeds", "Vulnerable + normal added", "PR-AUC", "Gain", "F1", "Gain", "Paper's F1", "Tuned F1", "MCC",
		"VD-S",
	}
	asPairs := s.Arms[0].Pairs != nil && 2*s.Arms[0].Pairs.Count == s.Tested.Functions
	if asPairs {
		columns = append(columns[:5], "P-C", "P-V", "P-B", "P-R", "Ordered")
	}
	row(columns...)
	text.WriteString("| --- |" + strings.Repeat(" ---: |", len(columns)-1) + "\n")
	for _, a := range s.Arms {
		cells := []string{
			a.Name, fmt.Sprint(a.Seeds), fmt.Sprintf("%d + %d", a.Added.Samples, a.Added.Normal()), interval(a.PRAUC),
			gain(a.Gain),
		}
		if a.MeetsAim {
			cells[0] = "**" + a.Name + "**"
		}
		if a.Collapsed > 0 {
			cells[1] += fmt.Sprintf(" (%d collapsed)", a.Collapsed)
		}
		paper := ""
		if a.PaperF1 > 0 {
			paper = percent(a.PaperF1)
		}
		if asPairs {
			row(append(cells, outcomes(a.Pairs, interval(*a.Ordered))...)...)
		} else {
			row(append(cells, interval(a.F1), gain(a.F1Gain), paper, percent(a.TunedF1), percent(a.MCC),
				percent(a.VDS))...)
		}
	}
	for _, b := range s.Baselines {
		if cells := []string{"*" + b.Name + "*", "", "", percent(b.PRAUC), ""}; asPairs {
			row(append(cells, outcomes(b.Pairs, percent(b.Pairs.Ordered))...)...)
		} else {
			row(append(cells, "", "", "", percent(b.F1), percent(b.MCC), percent(b.VDS))...)
		}
	}
}
