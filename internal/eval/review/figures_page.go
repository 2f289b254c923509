package review

import (
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Credit says who gave the panel's labels.
func (p *Panel) Credit() string { return report.Credit(p.LabelledBy == byModels) }

// RealismSection is the paper's Figure 7, with its tests. The panel must have rated realism.
func (p *Panel) RealismSection() report.Section {
	return report.RealismSection(p.Realism, p.LabelledBy == byModels)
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

// Page shows the figures.
func (f *Figures) Page() report.Page {
	page := report.Page{Title: "Review figures", Subtitle: f.subtitle()}
	for _, p := range f.Panels() {
		if p.Editors != nil {
			page.Sections = append(page.Sections, p.editorsSection(), p.changesSection(*f.Truth))
		} else if p.Success.Of > 0 {
			success := shareCell(p.Success)
			page.Tiles = append(page.Tiles, report.Tile{
				Value:   success.Text,
				Caption: fmt.Sprintf("vulnerable, %s (%s), by %s", p.Credit(), success.Aside, p.raters()),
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
		page.Sections = append(page.Sections, pairingsSection(f.Pairings))
	}
	for _, d := range f.OtherDraws {
		page.Summary = append(page.Summary, fmt.Sprintf("Another random sample has verdicts too: "+
			"`--seed %d --sample %d` shows its figures.", d.Seed, d.Size))
	}
	return page
}

// subtitle describes each study that has figures.
func (f *Figures) subtitle() string {
	var rated string
	hasVerdicts := false
	for _, p := range f.Panels() {
		hasVerdicts = hasVerdicts || p.Success.Of > 0
		if p.Realism != nil {
			r := p.Realism
			rated = fmt.Sprintf("The study of realism has %d generated flaws and %d real ones from %s, drawn with "+
				"seed %d; %s lists them.", r.Couples, r.Couples, r.Source, r.Seed, realism.File)
		}
	}
	if rated != "" && !hasVerdicts {
		return rated
	}
	return strings.TrimSpace(f.design() + " Intervals are 95% (Wilson). " + rated)
}

func (f *Figures) design() string {
	if f.Truth != nil {
		return fmt.Sprintf("%d variants that editors made of %d random functions, drawn with seed %d.", f.Drawn,
			f.Truth.Adds.Of, f.Draw.Seed)
	}
	size := min(f.Draw.Size, f.Samples)
	text := fmt.Sprintf("A random sample of %s of the %s, drawn with seed %d.", report.Thousands(size),
		report.Counted(f.Samples, "sample"), f.Draw.Seed)
	if f.Drawn < size {
		text += " Samples with the same code count once, which leaves " + report.Counted(f.Drawn, "item") + "."
	}
	return text
}

func (p *Panel) raters() string { return report.Counted(len(p.Raters), "rater") }

func (p *Panel) ratersSection(drawn int) report.Section {
	notes := []string{fmt.Sprintf("%d of the %d items have a verdict, from %s.", p.Success.Of, drawn, p.raters())}
	if p.Success.Of < drawn {
		notes = append(notes, "The review is not finished.")
	}
	rows := p.Raters
	if len(rows) > 1 {
		rows = append([]Group{{"majority", p.Verdicts}}, rows...)
		notes = append(notes, "A split vote counts as unsure, and an unsure verdict as not vulnerable.")
	} else {
		notes = append(notes, "An unsure verdict counts as not vulnerable.")
	}
	notes = append(notes, report.Independence(p.Conditions, len(p.Raters))...)
	if p.Blind {
		notes = append(notes, "The raters saw only the code.")
	} else {
		notes = append(notes, "Not all were given blind: for "+report.Counted(p.NotBlind, "verdict")+
			", the rater had been shown more than the code.")
	}
	table := report.NewTable("", "Vulnerable", "Not", "Unsure", "Domain-specific")
	for _, g := range rows {
		table.Add(g.Name, shareCell(g.Success), report.Count(g.NotVulnerable), report.Count(g.Unsure),
			shareCell(g.Specific))
	}
	return report.Section{Title: "Verdicts, " + p.Credit(), Note: strings.Join(notes, " "), Table: table}
}

func (p *Panel) weaknessSection() report.Section {
	var plot report.Intervals
	for _, g := range p.ByCWE {
		plot.Rows = append(plot.Rows, report.Interval{
			Name: fmt.Sprintf("%s (%d)", report.Weakness(g.Name), g.Success.Of), Estimate: g.Success.Estimate,
		})
	}
	return report.Section{
		Title: "Vulnerable by weakness, " + p.Credit(), Plots: []report.Plot{plot},
		Note: "After each weakness is the number of its items that have a verdict, from " + p.raters() + ".",
	}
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
	note += fmt.Sprintf(" Labels are on %s, from %s.", report.Counted(p.Success.Of, "variant"), p.raters())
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
