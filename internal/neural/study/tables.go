package study

import (
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
)

const groundTruth = "ground truth"

// layout says how a table is made from results.
type layout struct {
	Table
	set string
	// shares returns an editor's row, and truth that of the ground truth, if the table has one.
	shares func(m []measurement) []evaluate.Share
	truth  func(m measurement) []evaluate.Share
	// bins, if set, gives both the columns and the shares.
	bins func(m measurement) []evaluate.Bin
	note func(m []measurement) string
	// paper holds the published percentages by row.
	paper map[string][]float64
}

const realNote = "The paper's own 7,789 pairs are not available, so the figures are on other pairs than its. " +
	"It kept only edits of at most 100 actions, and 41% of its edits only delete lines."

func changes(c evaluate.Changes) []evaluate.Share {
	return []evaluate.Share{c.Adds, c.Deletes, c.Replaces}
}

var layouts = []layout{{
	Table: Table{
		Name: "table1", Title: "Table 1: accuracy on Juliet, split at random",
		Columns: []string{"Original", "Renamed", "Restructured"},
	},
	set: julietAtRandom,
	shares: func(m []measurement) []evaluate.Share {
		return []evaluate.Share{m[0].Accuracy, m[1].Accuracy, m[2].Accuracy}
	},
	note: func(m []measurement) string {
		return fmt.Sprintf("%d pairs could not be renamed and %d not restructured; they were used as they are.",
			m[1].Untreated, m[2].Untreated)
	},
	paper: map[string][]float64{
		graph2edit: {79.40, 13.13, 40.71}, hoppity: {59.22, 48.65, 49.45}, sequencer: {72.28, 31.59, 2.42},
	},
}, {
	Table: Table{
		Name: "family", Title: "Accuracy on Juliet, split by family",
		Columns: []string{"Original", "Outputs that parse"},
		Note:    "No test pair has a sibling from its template among the training pairs. The paper did not try this.",
	},
	set:    julietByFamily,
	shares: func(m []measurement) []evaluate.Share { return []evaluate.Share{m[0].Accuracy, m[0].Parses} },
}, {
	Table: Table{
		Name: "table2", Title: "Table 2: accuracy on Juliet by the number of " + editLength, binnedBy: editLength,
	},
	set:  julietAtRandom,
	bins: func(m measurement) []evaluate.Bin { return m.ByEditLength },
	paper: map[string][]float64{
		graph2edit: {94.41, 76.89, 52.71, 3.51, 0}, hoppity: {77.72, 48.35, 28.08, 0, 0},
		sequencer: {86.43, 69.58, 45.32, 14.04, 0},
	},
}, {
	Table: Table{
		Name: "table3", Title: "Table 3: accuracy on Juliet by the number of " + patternFrequency,
		binnedBy: patternFrequency,
	},
	set:  julietAtRandom,
	bins: func(m measurement) []evaluate.Bin { return m.ByPatternFrequency },
	paper: map[string][]float64{
		graph2edit: {0, 29.31, 68.42, 67.74, 71.97, 96.60}, hoppity: {0, 7.92, 9.32, 24.63, 64.87, 86.05},
		sequencer: {0, 25.00, 31.36, 64.93, 70.26, 91.99},
	},
}, {
	Table: Table{
		Name: "table4", Title: "Table 4: accuracy on Juliet by the number of " + programLength, binnedBy: programLength,
	},
	set:  julietAtRandom,
	bins: func(m measurement) []evaluate.Bin { return m.ByProgramLength },
	paper: map[string][]float64{
		graph2edit: {84.44, 79.55, 46.84, 78.64, 73.12, 64.46}, hoppity: {55.96, 56.82, 70.18, 68.45, 58.06, 34.38},
		sequencer: {76.49, 76.62, 72.28, 71.84, 60.22, 46.88},
	},
}, {
	Table: Table{
		Name: "table5", Title: "Table 5: accuracy on real fixes", Columns: []string{
			"At most 100 actions", "All pairs", "Outputs that parse",
		}, Note: realNote,
	},
	set: realPairs,
	shares: func(m []measurement) []evaluate.Share {
		return []evaluate.Share{m[0].ShortEdits, m[0].Accuracy, m[0].Parses}
	},
	paper: map[string][]float64{graph2edit: {10.03}, hoppity: {1.41}, sequencer: {0}},
}, {
	Table: Table{Name: "table6", Title: "Table 6: what edits of real functions do to lines", Note: realNote,
		Columns: []string{
			"All: add only", "All: delete only", "All: replace", "Matches: add only", "Matches: delete only",
			"Matches: replace",
		}},
	set: realPairs,
	shares: func(m []measurement) []evaluate.Share {
		return slices.Concat(changes(m[0].AnswerChanges), changes(m[0].MatchChanges))
	},
	truth: func(m measurement) []evaluate.Share { return changes(m.TrueChanges) },
	paper: map[string][]float64{
		groundTruth: {1.07, 41.19, 57.74}, graph2edit: {0.13, 99.66, 0.21, 0, 100, 0},
		hoppity: {1.41, 14.88, 83.71, 3.03, 57.58, 39.39},
	},
}, {
	Table: Table{
		Name: "table7", Title: "Table 7: domain-specific weaknesses among the exact matches",
		Columns: []string{"Domain-specific"},
		Note: "Ours are told apart by CWE, among the pairs that have one. The paper's authors judged 200 samples " +
			"by hand.",
	},
	set:    realPairs,
	shares: func(m []measurement) []evaluate.Share { return []evaluate.Share{m[0].MatchSpecific} },
	truth:  func(m measurement) []evaluate.Share { return []evaluate.Share{m.TrueSpecific} },
	paper:  map[string][]float64{groundTruth: {47.5}, graph2edit: {43.5}, hoppity: {15}},
}}

// tablesOf returns the tables that the results give rows to.
func tablesOf(results []result) []Table {
	var tables []Table
	for _, l := range layouts {
		tables = append(tables, l.table(results))
	}
	tables = append(tables, variations(results), speed(results))
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

// add appends a row of shares, the first of which may have the paper's percentages beside them.
func (t *Table) add(row Row, shares []evaluate.Share, paper []float64) {
	row.Cells = make([]Cell, len(t.Columns))
	for i := range shares {
		row.Cells[i].Share = &shares[i]
	}
	for i, percent := range paper {
		row.Cells[i].Paper = new(percent / 100)
	}
	t.Rows = append(t.Rows, row)
}

func (l layout) table(results []result) Table {
	t := l.Table
	add := func(row Row, shares []evaluate.Share) { t.add(row, shares, l.paper[row.Name]) }
	for _, r := range results {
		if r.set != l.set || r.variation {
			continue
		}
		if l.truth != nil && len(t.Rows) == 0 {
			add(Row{Name: groundTruth}, l.truth(r.measurements[0]))
		}
		if l.note != nil {
			t.Note = l.note(r.measurements)
		}
		if l.bins == nil {
			add(r.row(r.name), l.shares(r.measurements))
			continue
		}
		var shares []evaluate.Share
		t.Columns = nil
		for _, bin := range l.bins(r.measurements[0]) {
			t.Columns, shares = append(t.Columns, bin.Range), append(shares, bin.Share)
		}
		add(r.row(r.name), shares)
	}
	return t
}

func (r result) row(name string, cells ...Cell) Row {
	row := Row{Name: name, Given: r.Given, Cells: cells}
	if r.Neural != nil {
		row.Pairs, row.Epochs = r.Neural.Pairs, r.Neural.Epochs
	} else if r.Graft != nil {
		row.Pairs = r.Graft.Pairs - r.Graft.Unparsed
	}
	return row
}

func variations(results []result) Table {
	t := Table{
		Name: "variations", Title: "Section 6.3: variations of Hoppity", Columns: []string{"Accuracy"},
		Note: "The cut uses the true edit to choose what stays, so it measures editing once the place is known.",
	}
	if !slices.ContainsFunc(results, func(r result) bool { return r.variation }) {
		return t
	}
	for _, r := range results {
		if r.kind == hoppity && r.set != julietByFamily {
			t.Rows = append(t.Rows, r.row(r.set+", "+r.name, Cell{Share: &r.measurements[0].Accuracy}))
		}
	}
	return t
}

func speed(results []result) Table {
	t := Table{
		Name: "speed", Title: "Speed", Columns: []string{
			"Pairs tested a second", "Pairs learnt a second", "Percent of training in kernels",
		},
	}
	for _, r := range results {
		m := r.measurements[0]
		cells := []Cell{{Number: new(float64(m.Pairs) / m.Seconds)}, {}, {}}
		if r.Neural != nil {
			cells[1].Number, cells[2].Number = &r.Neural.PerSecond, new(100*r.Neural.KernelShare)
			t.Note = "The neural editors were trained on " + r.Neural.Device + "."
		}
		t.Rows = append(t.Rows, r.row(r.set+", "+r.name, cells...))
	}
	return t
}
