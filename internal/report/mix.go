package report

import (
	"fmt"
	"math"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// mixSection sets the samples' families, triggers and edit sizes beside those of real fixes.
func (c *census) mixSection() Section {
	s := Section{
		Title: "Beside real fixes",
		Note: "Real fixes are public security fixes that change one function. Their families and triggers are " +
			"model-labelled, and each share of those is good to about 9 points either way.",
	}
	byFamily := schema.Tally{}
	for weakness, n := range c.byCWE {
		if weakness != noFlawShown {
			byFamily[string(cwe.FamilyOf(cwe.Number(weakness)))] += n
		}
	}
	for _, plot := range []mixPlot{
		mixPlotOf("Family of the flaw", byFamily, cwe.RealFamilies, familyName),
		mixPlotOf("Trigger", c.byTrigger, cwe.RealTriggers, func(t string) string {
			return TriggerName(schema.Trigger(t))
		}),
		mixPlotOf("Lines changed", c.bySize, cwe.RealSizes, func(size cwe.EditSize) string { return string(size) }),
	} {
		if plot.samples > 0 {
			s.Plots = append(s.Plots, plot)
		}
	}
	if len(c.byTrigger) == 0 {
		s.Note += " These samples record no triggers."
	}
	return s
}

// mixPlot has two bars for each kind: its share of the samples, and of real fixes.
type mixPlot struct {
	title          string
	samples, fixes int
	rows           []mixRow
}

type mixRow struct {
	name         string
	ours, theirs float64
}

func mixPlotOf[Kind ~string](title string, ours schema.Tally, fixes cwe.Mix[Kind], name func(Kind) string) mixPlot {
	plot := mixPlot{title: title, samples: ours.Total(), fixes: fixes.Fixes}
	for _, s := range fixes.Shares {
		share := float64(ours[string(s.Kind)]) / float64(max(plot.samples, 1))
		plot.rows = append(plot.rows, mixRow{name(s.Kind), share, s.Share})
	}
	return plot
}

func (p mixPlot) node() g.Node {
	most := math.SmallestNonzeroFloat64
	for _, row := range p.rows {
		most = max(most, row.ours, row.theirs)
	}
	bar := func(share float64, y string, series int) g.Node {
		return shape("rect", "class", seriesClass(series), "y", y, "height", "8", "width", percent(share/most))()
	}
	keys := g.Group{
		key("these samples ("+Thousands(p.samples)+")", seriesSamples),
		key("real fixes ("+Thousands(p.fixes)+")", seriesNeutral),
	}
	return figure(p.title, keys, h.Div(h.Class("rows mix"), g.Map(p.rows, func(row mixRow) g.Node {
		return plotRow(row.name, fmt.Sprintf("%.0f%% · real %.0f%%", 100*row.ours, 100*row.theirs),
			bar(row.ours, "1", seriesSamples), bar(row.theirs, "10", seriesNeutral))
	})))
}
