package transfer

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Report is the outcome of a study.
type Report struct {
	Design Design `json:"design"`
	// Pairs and Fixes count what was tested on.
	Pairs int   `json:"tested_pairs"`
	Fixes int   `json:"tested_fixes"`
	Arms  []Arm `json:"arms"`
	// Unfinished counts the results that are still missing.
	Unfinished int `json:"unfinished"`
}

// Arm has the figures of one arm, as fractions and as means over its seeds.
type Arm struct {
	Name string `json:"name"`
	// Pairs counts those of its first stage.
	Pairs     int            `json:"pairs"`
	FineTuned bool           `json:"then_real"`
	Seeds     int            `json:"seeds"`
	MRR       stats.Estimate `json:"mrr"`
	Top1      float64        `json:"top_1"`
	Top5      float64        `json:"top_5"`
	// Share is how far it gets from chance to real fixes. The gains are in MRR.
	Share         *stats.Estimate `json:"share_of_the_way,omitempty"`
	OverReal      *stats.Estimate `json:"gain_over_real,omitempty"`
	OverDeletions *stats.Estimate `json:"gain_over_deletions,omitempty"`
}

// readResults returns the results that are stored, by arm, and counts those that are not.
func (s *study) readResults() (results map[arm][]result, missing int, err error) {
	results = map[arm][]result{}
	for _, first := range s.firstStages() {
		for _, a := range s.stagesOf(first) {
			for seed := 1; seed <= s.Seeds; seed++ {
				path := s.resultPath(a, seed)
				r, err := output.Once(path, func() (result, error) { return result{}, fs.ErrNotExist })
				switch {
				case errors.Is(err, fs.ErrNotExist):
					missing++
				case err != nil:
					return nil, 0, err
				case len(r.Ranks) != len(s.tested.flaws):
					return nil, 0, fmt.Errorf("%s is of other pairs; remove it to have it made again", path)
				default:
					results[a] = append(results[a], r)
				}
			}
		}
	}
	return results, missing, nil
}

func (s *study) writeReport() (*Report, error) {
	results, missing, err := s.readResults()
	if err != nil {
		return nil, err
	}
	fixes := s.tested.fixes
	r := &Report{
		Design: s.Design, Pairs: len(fixes), Fixes: len(slices.Compact(slices.Sorted(slices.Values(fixes)))),
		Unfinished: missing,
	}
	figures, chance := s.tested.chance()
	r.Arms = []Arm{{Name: "chance", MRR: estimate(fixes, term{1, chance}), Top1: figures.Top1, Top5: figures.Top5}}
	for _, fineTuned := range []bool{false, true} {
		for _, first := range s.firstStages() {
			if a := (arm{first.source, first.size, fineTuned}); len(results[a]) > 0 && len(results[first]) > 0 {
				row := measure(a, results, fixes, chance)
				row.Pairs = results[first][0].Examples
				r.Arms = append(r.Arms, row)
			}
		}
	}
	page := r.page()
	return r, errors.Join(output.ReplaceJSON(s.Path("report.json"), r),
		output.Replace(s.Path("report.md"), []byte(page.Markdown())), output.Replace(s.Path(report.File), page.HTML()))
}

func measure(a arm, results map[arm][]result, fixes []fixgroup.ID, chance scores) Arm {
	var ranks []int
	for _, r := range results[a] {
		ranks = append(ranks, r.Ranks...)
	}
	own, onReal, figures := scoresOf(results[a]), scoresOf(results[arm{}]), figuresOf(ranks...)
	row := Arm{
		Name: a.name(), FineTuned: a.fineTuned, Seeds: len(own), MRR: estimate(fixes, term{1, own}),
		Top1: figures.Top1, Top5: figures.Top5,
	}
	if a.source == nil {
		return row
	}
	if a.fineTuned {
		row.OverReal = gain(fixes, own, onReal)
	} else {
		row.Share = shareOfTheWay(fixes, own, chance, onReal)
	}
	if a.source.deletions != nil {
		row.OverDeletions = gain(fixes, own, scoresOf(results[arm{a.source.deletions, a.size, a.fineTuned}]))
	}
	return row
}

func optional(e *stats.Estimate, format string) report.Cell {
	if e == nil {
		return report.Cell{}
	}
	cell := report.Cellf(format, 100*e.Value)
	cell.Aside = fmt.Sprintf(format+" to "+format, 100*e.Low, 100*e.High)
	return cell
}

func (r *Report) page() report.Page {
	table := report.NewTable("Trained on", "Pairs", "Seeds", "MRR", "Top 1", "Top 5", "Share of the way",
		"Over real fixes", "Over deletions")
	curve := report.Intervals{Title: "MRR by the number of pairs"}
	for _, a := range r.Arms {
		table.Add(a.Name, report.Count(a.Pairs), report.Count(a.Seeds), optional(&a.MRR, "%.1f"),
			report.Cellf("%.1f", 100*a.Top1), report.Cellf("%.1f", 100*a.Top5), optional(a.Share, "%.0f%%"),
			optional(a.OverReal, "%+.1f"), optional(a.OverDeletions, "%+.1f"))
		point := report.Interval{Name: a.Name + ": " + report.Thousands(a.Pairs), Estimate: a.MRR}
		if a.FineTuned {
			point.Series = 1
		}
		curve.Rows = append(curve.Rows, point)
	}
	summary := []string{
		fmt.Sprintf("A network of %d layers, %d wide, ranks the lines of %d vulnerable functions from %d real fixes "+
			"(the %s part). MRR is the mean reciprocal rank, in percent, of the first statement that the fix touches. "+
			"The share of the way runs from chance to real fixes.",
			r.Design.Network.Layers, r.Design.Network.Width, r.Pairs, r.Fixes, r.Design.TestOn),
		"Intervals are 95%, over seeds and fixes. With one seed they allow for the fixes alone.",
	}
	if r.Unfinished > 0 {
		summary = append(summary, fmt.Sprintf("%d results are missing; the same command adds them.", r.Unfinished))
	}
	return report.Page{
		Title: "Do the samples teach a detector to find real flaws?", Summary: summary,
		Sections: []report.Section{{Title: "Transfer to real fixes", Table: table, Plots: []report.Plot{curve}}},
	}
}

// Markdown returns the table, with what it means.
func (r *Report) Markdown() string { return r.page().Markdown() }
