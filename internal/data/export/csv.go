package export

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// table writes CSV in which no cell runs as a formula. Each row ends with its record's provenance.
type table struct {
	writer *csv.Writer
	rows   int
}

func newTable(file *output.File, columns ...string) table {
	t := table{writer: csv.NewWriter(file)}
	// A failed write fails every later one too.
	_ = t.writer.Write(append(columns, "CWE ID", "CVE ID", "project", "commit_id", "date", "file_name", "func_name",
		"family"))
	return t
}

func (t *table) add(r *dataset.Record, cells ...string) error {
	cells = append(cells, strings.Join(r.CWE, ","), r.CVE, r.Project, r.Commit, r.Date, r.File, r.Function, r.Family)
	for i, cell := range cells {
		cells[i] = dataset.GuardCell(dataset.ValidText(cell))
	}
	t.rows++
	return t.writer.Write(cells)
}

func (t *table) finish() (string, error) {
	t.writer.Flush()
	return "", t.writer.Error()
}

func target(label schema.Label) string { return strconv.Itoa(*label.Target()) }

type bigVulSink struct{ table }

func newBigVulSink(file *output.File) sink {
	return &bigVulSink{newTable(file, "func_before", "func_after", "vul", "lang", "id")}
}

func (s *bigVulSink) write(r *dataset.Record) error {
	switch {
	case r.IsPair():
		return s.add(r, r.Vulnerable, r.Fixed, "1", "C", r.ID)
	case r.Label == schema.LabelVulnerable:
		return s.add(r, r.Func, "", "1", "C", r.ID)
	}
	return s.add(r, r.Func, r.Func, "0", "C", r.ID)
}

type lineVulSink struct {
	table
	mostFlawLines int
}

func newLineVulSink(file *output.File) sink {
	return &lineVulSink{table: newTable(file, "processed_func", "target", "flaw_line", "flaw_line_index", "index",
		"origin", "pair_id")}
}

func (s *lineVulSink) write(r *dataset.Record) error {
	pairID := ""
	if r.IsPair() {
		pairID = r.ID
	}
	for _, function := range r.Sides() {
		var texts, positions []string
		if function.Label == schema.LabelVulnerable {
			lines := strings.Split(function.Code, "\n")
			for _, line := range slices.Compact(slices.Sorted(slices.Values(r.FlawLines))) {
				if 1 <= line && line <= len(lines) {
					texts, positions = append(texts, strings.TrimSuffix(lines[line-1], "\r")),
						append(positions, strconv.Itoa(line-1))
				}
			}
			s.mostFlawLines = max(s.mostFlawLines, len(texts))
		}
		// A tab that starts a cell would need a guard, which LineVul would take for code.
		flawed := strings.TrimLeft(strings.Join(texts, dataset.FlawLineSeparator), " \t")
		if err := s.add(r, function.Code, target(function.Label), flawed, strings.Join(positions, ","),
			strconv.Itoa(s.rows), r.ID, pairID); err != nil {
			return err
		}
	}
	return nil
}

func (s *lineVulSink) finish() (warning string, err error) {
	_, err = s.table.finish()
	if s.mostFlawLines == 1 {
		warning = "no row has two flawed lines, so pandas takes flaw_line_index for numbers and LineVul's " +
			"line-level scoring skips every row; read that column with dtype=str"
	}
	return warning, err
}
