package study

import (
	"fmt"

	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Table is one table of the study.
type Table struct {
	// Name is that of its files.
	Name    string   `json:"name"`
	Title   string   `json:"title"`
	Note    string   `json:"note,omitempty"`
	Columns []string `json:"columns"`
	Rows    []Row    `json:"rows"`
	// binnedBy is what the columns are ranges of, if they are.
	binnedBy string
}

// Row holds an editor's figures, or those of the ground truth.
type Row struct {
	Name string `json:"name"`
	// Pairs counts those that the editor learnt from, of those that it was Given.
	Pairs  int     `json:"trained_on,omitempty"`
	Given  int     `json:"pairs_given,omitempty"`
	Epochs float64 `json:"epochs,omitempty"`
	Cells  []Cell  `json:"cells"`
}

// Cell is a share or a plain number, or neither if it does not apply.
type Cell struct {
	Share  *evaluate.Share `json:"share,omitempty"`
	Number *float64        `json:"number,omitempty"`
	// Paper is the share that Nong et al. report.
	Paper *float64 `json:"paper,omitempty"`
}

func (c Cell) String() string {
	var text string
	switch {
	case c.Share != nil:
		text = c.Share.String()
	case c.Number != nil:
		text = fmt.Sprintf("%.1f", *c.Number)
	}
	if c.Paper != nil {
		text += fmt.Sprintf(" (paper %.1f%%)", 100**c.Paper)
	}
	return text
}

func (r Row) size() string {
	switch {
	case r.Given == 0:
		return ""
	case r.Epochs == 0:
		return fmt.Sprintf("%d of %d pairs", r.Pairs, r.Given)
	}
	return fmt.Sprintf("%d of %d pairs, %.3g epochs", r.Pairs, r.Given, r.Epochs)
}

// Markdown returns the table under its title.
func (t Table) Markdown() string {
	table := report.NewTable(append([]string{"", "Trained on"}, t.Columns...)...)
	for _, row := range t.Rows {
		cells := []report.Cell{{Text: row.size()}}
		for _, cell := range row.Cells {
			cells = append(cells, report.Cell{Text: cell.String()})
		}
		table.Add(row.Name, cells...)
	}
	return report.Section{Title: t.Title, Note: t.Note, Table: table}.Markdown()
}

func (r *Report) isFullSize() bool {
	return r.Design == Design{Seed: r.Design.Seed, Batch: r.Design.Batch}
}

// Markdown returns all the tables.
func (r *Report) Markdown() string {
	text := "# Code editors, beside Nong et al. (ESEC/FSE 2022)\n\n" +
		"Each share is followed by the number of test pairs that it is of. The JSON tables add 95% intervals.\n"
	if !r.isFullSize() {
		text += "\n**This run was not made with the default, full-size design** (see `study.json`), so its figures " +
			"do not stand for the editors at their best.\n"
	}
	for _, table := range r.Tables {
		text += "\n" + table.Markdown()
	}
	return text
}
