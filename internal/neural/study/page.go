package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/report"
)

const pageFile = report.File

// What pairs are binned by.
const (
	programLength    = "tokens in the vulnerable function"
	editLength       = "actions in the edit"
	patternFrequency = "training pairs with the same pattern"
)

// page is the report with its plots.
func (r *Report) page(results []result, reviews []reviewed) report.Page {
	p := report.Page{
		Title: "Code editors, beside Nong et al. (ESEC/FSE 2022)",
		Subtitle: "Under each share is the number of pairs that it is of. In a plot, a line is a 95% interval and a " +
			"ring is the paper's figure.",
	}
	if !r.isFullSize() {
		p.Subtitle += " This run was not made with the default, full-size design (see study.json), so its figures " +
			"do not stand for the editors at their best."
	}
	for _, t := range r.Tables {
		p.Sections = append(p.Sections, t.section())
	}
	p.Sections = append(p.Sections, datasetsSection(results), precisionSection(results))
	for _, rated := range reviews {
		if rated.Realism != nil {
			section := rated.RealismSection()
			section.Title = "Figure 7. " + section.Title
			section.Note += " The paper's six participants gave p = 0.624 and an effect size of 0.042."
			p.Sections = append(p.Sections, section)
		}
	}
	p.Sections = slices.DeleteFunc(p.Sections, func(s report.Section) bool {
		return s.Table == nil && len(s.Plots) == 0
	})
	return p
}

func (t Table) section() report.Section {
	s := report.Section{Title: t.Title, Note: t.Note, Table: &report.Table{Columns: append([]string{""}, t.Columns...)}}
	for _, row := range t.Rows {
		cells := []report.Cell{{Text: row.Name, Aside: row.size()}}
		for _, c := range row.Cells {
			cells = append(cells, c.cell())
		}
		s.Table.Rows = append(s.Table.Rows, cells)
	}
	// Table 6 reads better without a plot.
	intervals := t.intervals()
	if t.binnedBy != "" {
		s.Plots = []report.Plot{t.bins()}
	} else if len(intervals.Rows) > 0 && len(t.Columns) <= 4 {
		s.Plots = []report.Plot{intervals}
	}
	return s
}

// intervals plots the first column, and any other that the paper has.
func (t Table) intervals() (plot report.Intervals) {
	for i, column := range t.Columns {
		if i > 0 && !slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[i].Paper != nil }) {
			continue
		}
		for _, row := range t.Rows {
			if c := row.Cells[i]; c.Share != nil && c.Share.Of > 0 {
				plot.Rows = append(plot.Rows, report.Interval{
					Name: column + ": " + row.Name, Estimate: c.Share.Estimate, Paper: c.Paper,
					Series: seriesOf(row.Name),
				})
			}
		}
	}
	return plot
}

func (t Table) bins() report.Columns {
	plot := report.Columns{X: t.binnedBy, Y: "exact matches", Groups: t.Columns, Shares: true}
	for _, row := range t.Rows {
		series := report.ColumnSeries{Name: row.Name, Series: seriesOf(row.Name)}
		for _, c := range row.Cells {
			series.Values = append(series.Values, c.Share.Value)
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// seriesOf gives each editor one colour throughout, and whatever else the last.
func seriesOf(name string) int {
	if at := slices.Index(Editors(), name); at >= 0 {
		return at
	}
	return len(contenders) - 1
}

func (c Cell) cell() report.Cell {
	cell := report.Cell{Text: Cell{Number: c.Number}.String()}
	if s := c.Share; s != nil {
		cell = report.Cell{Text: "-", Aside: "of " + report.Thousands(s.Of)}
		if s.Of > 0 {
			cell.Text = fmt.Sprintf("%.1f%%", 100*s.Value)
		}
	}
	if c.Paper != nil {
		cell.Aside += fmt.Sprintf("; paper %.1f%%", 100**c.Paper)
	}
	return cell
}

var setTitles = map[string]string{julietAtRandom: "Juliet", realPairs: "Real fixes"}

// vocabularyOf counts distinct tokens.
func vocabularyOf(pairs []schema.Pair) int {
	seen := map[string]bool{}
	for i := range pairs {
		for _, token := range slices.Concat(syntax.Tokenize(pairs[i].Fixed), syntax.Tokenize(pairs[i].Vulnerable)) {
			seen[token.Text] = true
		}
	}
	return len(seen)
}

// datasetsSection is the paper's Figure 5. Any editor's bins show how a set's test pairs are spread.
func datasetsSection(results []result) report.Section {
	s := report.Section{
		Title: "Figure 5. Synthetic and real pairs", Note: "All but the vocabulary are of the test pairs.",
	}
	vocabulary := report.Bars{Title: "Vocabulary: distinct tokens in the training and test pairs"}
	spreads := [...]report.Columns{
		{Title: "Program length", X: programLength},
		{Title: "Edit length", X: editLength},
		{Title: "Pattern frequency", X: patternFrequency},
	}
	for colour, set := range []string{julietAtRandom, realPairs} {
		var m measurement
		words := 0
		for _, r := range results {
			if r.set == set && !r.variation {
				m, words = r.measurements[0], cmp.Or(words, r.measurements[0].Vocabulary)
			}
		}
		if words > 0 {
			vocabulary.Rows = append(vocabulary.Rows, report.Bar{
				Name: setTitles[set], Text: report.Thousands(words), Value: float64(words), Series: colour,
			})
		}
		for i, bins := range [...][]evaluate.Bin{m.ByProgramLength, m.ByEditLength, m.ByPatternFrequency} {
			if len(bins) == 0 {
				continue
			}
			plot, series := &spreads[i], report.ColumnSeries{Name: setTitles[set], Series: colour}
			plot.Groups, plot.Y, plot.Shares = nil, "of the pairs", true
			for _, bin := range bins {
				plot.Groups, series.Values = append(plot.Groups, bin.Range),
					append(series.Values, float64(bin.Of)/float64(m.Pairs))
			}
			plot.Series = append(plot.Series, series)
		}
	}
	for _, plot := range spreads {
		if len(plot.Series) > 0 {
			s.Plots = append(s.Plots, plot)
		}
	}
	if len(vocabulary.Rows) > 0 {
		s.Plots = append(s.Plots, vocabulary)
	}
	return s
}

func precisionSection(results []result) report.Section {
	s := report.Section{
		Title: "Precision against coverage",
		Note:  "Exact matches among the first choices, if an editor answers only where it is surest.",
	}
	for _, set := range []string{julietAtRandom, realPairs} {
		plot := report.Curves{Title: setTitles[set], X: "test pairs answered", Y: "exact matches"}
		for _, r := range results {
			if r.set != set || r.variation {
				continue
			}
			curve, m := report.Curve{Name: r.name, Series: seriesOf(r.name)}, r.measurements[0]
			for _, t := range m.Thresholds {
				tip := fmt.Sprintf("%s, score %.3g or more: %s", r.name, t.Score, t.Precision)
				curve.Points = append(curve.Points, report.Point{
					X: float64(t.Answered) / float64(m.Pairs), Y: t.Precision, Tip: tip,
				})
			}
			plot.Series = append(plot.Series, curve)
		}
		if len(plot.Series) > 0 {
			s.Plots = append(s.Plots, plot)
		}
	}
	return s
}
