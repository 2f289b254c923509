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
	Learner string `json:"learner"`
	Name    string `json:"name"`
	// Pairs counts those of its first stage.
	Pairs     int  `json:"pairs"`
	FineTuned bool `json:"then_real"`
	// RealPairs counts the real fixes that it learnt from, in either stage.
	RealPairs int            `json:"real_pairs"`
	Seeds     int            `json:"seeds"`
	MRR       stats.Estimate `json:"mrr"`
	Top1      float64        `json:"top_1"`
	Top5      float64        `json:"top_5"`
	// Share is how far it gets from chance to real fixes. The gains are in MRR, over arms with as many real fixes.
	Share         *stats.Estimate `json:"share_of_the_way,omitempty"`
	OverReal      *stats.Estimate `json:"gain_over_real,omitempty"`
	OverDeletions *stats.Estimate `json:"gain_over_deletions,omitempty"`
	// Worth is the number of real fixes that would teach as much as the first stage did.
	Worth *stats.Estimate `json:"worth_in_real_fixes,omitempty"`
}

// readResults returns the results that are stored, by arm, and counts those that are not.
func (s *study) readResults(learner string) (results map[arm][]result, missing int, err error) {
	results = map[arm][]result{}
	for _, first := range s.firstStages(learner) {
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
	fixes := s.tested.fixes
	r := &Report{Design: s.Design, Pairs: len(fixes), Fixes: len(slices.Compact(slices.Sorted(slices.Values(fixes))))}
	figures, chance := s.tested.chance()
	for _, learner := range s.Learners {
		results, missing, err := s.readResults(learner)
		if err != nil {
			return nil, err
		}
		r.Unfinished += missing
		r.Arms = append(r.Arms, Arm{
			Learner: learner, Name: "chance", MRR: estimate(fixes, term{1, chance}),
			Top1: figures.Top1, Top5: figures.Top5,
		})
		c := comparison{results, fixes, curve{{0, figures.MRR, chance}}}
		for _, realSize := range s.ofReal(append([]int{0}, s.RealSizes...)) {
			for _, first := range s.firstStages(learner) {
				a := first
				if first.source != nil {
					a.realSize = realSize
				} else if realSize > 0 {
					continue
				}
				if len(results[a]) == 0 || len(results[first]) == 0 {
					continue
				}
				row := c.measure(a, first)
				if a.source == nil {
					c.onReal = append(c.onReal, point{row.Pairs, row.MRR.Value, scoresOf(results[a])})
				}
				r.Arms = append(r.Arms, row)
			}
		}
	}
	page := r.page()
	return r, errors.Join(output.ReplaceJSON(s.Path("report.json"), r),
		output.Replace(s.Path("report.md"), []byte(page.Markdown())), output.Replace(s.Path(report.File), page.HTML()))
}

// comparison holds what one learner's arms are measured against.
type comparison struct {
	results map[arm][]result
	fixes   []fixgroup.ID
	onReal  curve
}

func (c comparison) measure(a, first arm) Arm {
	var ranks []int
	for _, r := range c.results[a] {
		ranks = append(ranks, r.Ranks...)
	}
	of := func(source *source, size, realSize int) scores {
		return scoresOf(c.results[arm{a.learner, source, size, realSize}])
	}
	own, figures := scoresOf(c.results[a]), figuresOf(ranks...)
	row := Arm{
		Learner: a.learner, Name: a.name(), Pairs: c.results[first][0].Examples, FineTuned: a.fineTuned(),
		Seeds: len(own), MRR: estimate(c.fixes, term{1, own}), Top1: figures.Top1, Top5: figures.Top5,
	}
	if a.realSize > 0 {
		row.RealPairs = c.results[a][0].Examples
	}
	if a.fineTuned() {
		row.OverReal = gain(c.fixes, own, of(nil, 0, a.realSize))
	} else if a.realSize < All {
		row.Share = shareOfTheWay(c.fixes, own, c.onReal[0].scores, of(nil, 0, All))
	}
	if a.source == nil {
		return row
	}
	if a.realSize < All {
		row.Worth = c.onReal.worth(c.fixes, own, row.RealPairs)
	}
	if a.source.deletions != nil {
		row.OverDeletions = gain(c.fixes, own, of(a.source.deletions, a.size, a.realSize))
	}
	return row
}

func optional(e *stats.Estimate, scale float64, format string) report.Cell {
	if e == nil {
		return report.Cell{}
	}
	cell := report.Cellf(format, scale*e.Value)
	cell.Aside = fmt.Sprintf(format+" to "+format, scale*e.Low, scale*e.High)
	return cell
}

func (r *Report) section(learner string) (s report.Section, found bool) {
	s.Title = "The shallow ranker"
	if learner != Shallow {
		size := r.Design.Network
		s.Title = fmt.Sprintf("The line detector, of %d layers and %d wide", size.Layers, size.Width)
	}
	s.Table = report.NewTable("Trained on", "Pairs", "Seeds", "MRR", "Top 1", "Top 5", "Share of the way",
		"Worth in real fixes", "Over real fixes", "Over deletions")
	plot := report.Intervals{Title: "MRR by the number of pairs"}
	for _, a := range r.Arms {
		if a.Learner != learner {
			continue
		}
		s.Table.Add(a.Name, report.Count(a.Pairs), report.Count(a.Seeds), optional(&a.MRR, 100, "%.1f"),
			report.Cellf("%.1f", 100*a.Top1), report.Cellf("%.1f", 100*a.Top5), optional(a.Share, 100, "%.0f%%"),
			optional(a.Worth, 1, "%.0f"), optional(a.OverReal, 100, "%+.1f"), optional(a.OverDeletions, 100, "%+.1f"))
		row := report.Interval{Name: a.Name + ": " + report.Thousands(a.Pairs), Estimate: a.MRR}
		if a.FineTuned {
			row.Series = 1
		}
		plot.Rows = append(plot.Rows, row)
	}
	s.Plots = []report.Plot{plot}
	return s, len(plot.Rows) > 0
}

func (r *Report) page() report.Page {
	page := report.Page{Title: "Do the samples teach a detector to find real flaws?", Summary: []string{
		fmt.Sprintf("Each learner ranks the lines of %d vulnerable functions from %d real fixes (the %s part). "+
			"MRR is the mean reciprocal rank, in percent, of the first statement that the fix touches. "+
			"The share of the way runs from chance to all real fixes; where learners differ, quote the lower. "+
			"The worth is how many more real fixes would teach as much, and is empty if all are too few.",
			r.Pairs, r.Fixes, r.Design.TestOn),
		"Intervals are 95%, over seeds and fixes. With one seed they allow for the tested fixes alone.",
	}}
	if r.Unfinished > 0 {
		page.Summary = append(page.Summary,
			fmt.Sprintf("%d results are missing; the same command adds them.", r.Unfinished))
	}
	for _, learner := range Learners {
		if section, found := r.section(learner); found {
			page.Sections = append(page.Sections, section)
		}
	}
	return page
}

// Markdown returns the tables, with what they mean.
func (r *Report) Markdown() string { return r.page().Markdown() }
