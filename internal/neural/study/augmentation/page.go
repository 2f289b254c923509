package augmentation

import (
	"fmt"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
)

// page plots the gains. The Markdown has the other figures.
func (r *Report) page() report.Page {
	p := report.Page{
		Title: "Do added samples make a detector better?",
		Subtitle: fmt.Sprintf("A gain is the change from the baseline, in points, as a mean over seeds. Its 95%% "+
			"interval allows for the seeds and for "+
			"resampling the test set; with one seed it is far too narrow. Each graph network got %d updates of %d "+
			"functions. report.md has all the figures.",
			r.Design.Updates, r.Design.Batch),
	}
	for _, s := range r.Settings {
		section := report.Section{Title: fmt.Sprintf("%s, trained on %s and tested on %s", s.Detector, s.Train, s.Test)}
		plots := []report.Intervals{{Title: "Gain in PR-AUC", Changes: true}, {Title: "Gain in F1", Changes: true}}
		for _, a := range s.Arms {
			name := a.Name
			if a.Collapsed > 0 {
				name += fmt.Sprintf(" (seeds: %d, collapsed: %d)", a.Seeds, a.Collapsed)
			} else if a.Name == baseline || a.Seeds != s.Arms[0].Seeds {
				name += fmt.Sprintf(" (seeds: %d)", a.Seeds)
			}
			if a.Name == baseline {
				section.Note = fmt.Sprintf("The %s has a PR-AUC of %s and an F1 of %s.", name, interval(a.PRAUC),
					interval(a.F1))
			} else if a.Gain != (stats.Estimate{}) || a.F1Gain != (stats.Estimate{}) {
				plots[0].Rows = append(plots[0].Rows, report.Interval{Name: name, Estimate: a.Gain})
				plots[1].Rows = append(plots[1].Rows, report.Interval{Name: name, Estimate: a.F1Gain, Series: 1})
			}
		}
		if len(plots[0].Rows) > 0 {
			section.Plots = []report.Plot{plots[0], plots[1]}
		}
		p.Sections = append(p.Sections, section)
	}
	return p
}
