package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Credit says who gave the panel's labels.
func (p *Panel) Credit() string {
	if p.LabelledBy == "models" {
		return "model-labelled"
	}
	return "labelled by people"
}

func shareCell(s evaluate.Share) report.Cell {
	if s.Of == 0 {
		return report.Cell{Text: "-"}
	}
	return report.Cell{
		Text:  fmt.Sprintf("%.1f%%", 100*s.Value),
		Aside: fmt.Sprintf("%d of %d; %.1f to %.1f", s.Count, s.Of, 100*s.Low, 100*s.High),
	}
}

func coefficient(value *float64) string {
	if value == nil {
		return "not defined"
	}
	return fmt.Sprintf("%.3f", *value)
}

// Page shows the figures.
func (f *Figures) Page() report.Page {
	page := report.Page{Title: "Review figures",
		Subtitle: fmt.Sprintf("A random sample of %s of the %s samples, drawn with seed %d. Intervals are 95%% "+
			"(Wilson).",
			report.Thousands(f.Drawn), report.Thousands(f.Samples), f.Draw.Seed)}
	if f.Truth != nil {
		page.Subtitle = fmt.Sprintf("%d variants that editors made of %d random functions, drawn with seed %d. "+
			"Intervals are 95%% (Wilson).", f.Drawn, f.Truth.Adds.Of, f.Draw.Seed)
	}
	for _, p := range f.Panels() {
		if p.Editors != nil {
			page.Sections = append(page.Sections, p.editorsSection(), p.changesSection(*f.Truth))
		} else if p.Success.Of > 0 {
			page.Tiles = append(page.Tiles, report.Tile{
				Value:   shareCell(p.Success).Text,
				Caption: "vulnerable, " + p.Credit() + " (" + shareCell(p.Success).Aside + ")",
			})
		}
		if p.Success.Of > 0 {
			page.Sections = append(page.Sections, p.ratersSection(f.Drawn))
		}
		if len(p.ByCWE) > 0 {
			page.Sections = append(page.Sections, p.weaknessSection())
		}
		if p.Realism != nil {
			page.Sections = append(page.Sections, p.RealismSection())
		}
	}
	if len(page.Sections) == 0 {
		page.Sections = []report.Section{{
			Title: "No labels yet", Note: "Only labels of the random sample count here, since a rater chose any other.",
		}}
	}
	if len(f.Pairings) > 0 {
		table := &report.Table{Columns: []string{"Raters", "Same verdict", "Cohen's kappa"}}
		for _, p := range f.Pairings {
			table.Add(p.Raters[0].String()+" and "+p.Raters[1].String(), shareCell(p.Same),
				report.Cell{Text: coefficient(p.Kappa)})
		}
		page.Sections = append(page.Sections, report.Section{
			Title: "Agreement between raters", Table: table, Half: true,
		})
	}
	return page
}

func (p *Panel) ratersSection(drawn int) report.Section {
	table := &report.Table{Columns: []string{"", "Vulnerable", "Not", "Unsure", "Domain-specific"}}
	rows := p.Raters
	note := fmt.Sprintf("%d of the %d samples have a verdict. An unsure one counts as not vulnerable.", p.Success.Of,
		drawn)
	if len(rows) > 1 {
		rows, note = append([]Group{{"majority", p.Verdicts}}, rows...),
			note+" Krippendorff's alpha is "+coefficient(p.Alpha)+"."
	}
	if p.Blind {
		note += " The raters saw only the code."
	} else {
		note += " Not all were given blind."
	}
	for _, g := range rows {
		table.Add(g.Name, shareCell(g.Success), report.Count(g.NotVulnerable), report.Count(g.Unsure),
			shareCell(g.Specific))
	}
	return report.Section{Title: "Verdicts, " + p.Credit(), Note: note, Table: table}
}

func (p *Panel) weaknessSection() report.Section {
	var plot report.Intervals
	for _, g := range p.ByCWE {
		plot.Rows = append(plot.Rows, report.Interval{
			Name: fmt.Sprintf("%s (%d)", report.Weakness(g.Name), g.Success.Of), Estimate: g.Success.Estimate,
		})
	}
	return report.Section{Title: "Vulnerable by weakness, " + p.Credit(), Plots: []report.Plot{plot}}
}

func (p *Panel) editorsSection() report.Section {
	table := &report.Table{Columns: []string{
		"", "Success", "Exact match", "Answered", "Success of answered", "Unsure", "Exact matches called vulnerable",
	}}
	var plot report.Intervals
	for i, e := range p.Editors {
		table.Add(e.Name, shareCell(e.Success), shareCell(e.Exact), shareCell(e.Answered), shareCell(e.Precision),
			report.Count(e.OnOthers.Unsure), shareCell(e.OnExact.Success))
		plot.Rows = append(plot.Rows, report.Interval{Name: e.Name, Estimate: e.Success.Estimate, Series: i})
	}
	return report.Section{
		Title: "Success rate, " + p.Credit(), Note: p.SuccessNote(), Table: table, Plots: []report.Plot{plot},
	}
}

// SuccessNote says what the editors' success rates mean, and what they lack.
func (p *Panel) SuccessNote() string {
	note := "A success is an exact match, or a variant labelled vulnerable. A function without an answer is a failure."
	if !p.Blind {
		note += " Not all labels were given blind."
	}
	for _, e := range p.Editors {
		if e.Pending > 0 {
			note += fmt.Sprintf(" Incomplete: %d variants of %s have no label yet, and count as failures.", e.Pending,
				e.Name)
		}
	}
	return note
}

func (p *Panel) changesSection(truth evaluate.Changes) report.Section {
	table := &report.Table{Columns: []string{"", "Edits", "Add only", "Delete only", "Replace"}}
	add := func(name string, c evaluate.Changes) {
		share := func(s evaluate.Share) report.Cell { return report.Cell{Text: shareCell(s).Text} }
		table.Add(name, report.Count(c.Adds.Of), share(c.Adds), share(c.Deletes), share(c.Replaces))
	}
	add("ground truth", truth)
	for _, e := range p.Editors {
		add(e.Name+": all", e.AllChanges)
		add(e.Name+": success, exact match", e.ExactChanges)
		add(e.Name+": success, no exact match", e.InexactChanges)
	}
	return report.Section{Title: "What edits do to lines, " + p.Credit(), Table: table, Half: true}
}

// RealismSection is the paper's Figure 7, with its tests. The panel must have rated realism.
func (p *Panel) RealismSection() report.Section {
	r := p.Realism
	plot := report.Columns{X: "flaws, in the order of their ratings", Y: "mean confidence",
		Series: []report.ColumnSeries{
			{Name: "real", Values: slices.Sorted(slices.Values(r.Real))}, {
				Name: "generated", Values: slices.Sorted(slices.Values(r.Generated)), Series: 1,
			},
		}}
	for i := range r.Real {
		plot.Groups = append(plot.Groups, strconv.Itoa(i+1))
	}
	mean := func(values []float64) report.Cell {
		sum := 0.0
		for _, value := range values {
			sum += value
		}
		return report.Cell{Text: fmt.Sprintf("%.2f", sum/float64(len(values)))}
	}
	table := &report.Table{Columns: []string{
		"Couples rated", "Real", "Generated", "Wilcoxon's p", "Cliff's delta", "Alpha",
	}}
	table.Add(fmt.Sprintf("%d of %d", len(r.Real), r.Couples), mean(r.Real), mean(r.Generated),
		report.Cell{Text: fmt.Sprintf("%.3g", r.Wilcoxon.P)}, report.Cell{Text: coefficient(&r.Delta)},
		report.Cell{Text: coefficient(r.Alpha)})
	note := "Confidence from 1 to 4 that a developer made the flaw, rated blind by " + strings.Join(r.Raters,
		", ") + ". Delta is above 0 if real flaws are rated higher."
	return report.Section{
		Title: "Realism, " + p.Credit(), Note: note, Table: table, Plots: []report.Plot{plot}, Half: true,
	}
}
