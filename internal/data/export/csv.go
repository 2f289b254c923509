package export

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// csvTable writes CSV in which no cell runs as a formula.
type csvTable struct {
	file    *output.File
	spool   *spool
	header  header
	numbers numbering
	// own is the memory of the last row.
	own dataset.Columns
}

// lineVulIndex is the one column of CSV that numbers its rows.
const lineVulIndex = "index"

func newCSVTable(file *output.File) (csvTable, error) {
	rows, err := newSpool(file.Scratch())
	return csvTable{file: file, spool: rows}, err
}

func withProvenance(own dataset.Columns, r *dataset.Record) dataset.Columns {
	return append(own,
		dataset.TextColumn("CWE ID", strings.Join(r.CWE, ",")), dataset.TextColumn("CVE ID", r.CVE),
		dataset.TextColumn("project", r.Project), dataset.TextColumn("commit_id", r.Commit),
		dataset.TextColumn("date", r.Date), dataset.TextColumn("file_name", r.File),
		dataset.TextColumn("func_name", r.Function), dataset.TextColumn("family", r.Family),
	)
}

func (t *csvTable) add(row dataset.Columns) error {
	t.own = row
	t.header.note(row...)
	return t.spool.add(row)
}

func (t *csvTable) finish(_ context.Context, report *Report) error {
	var line []byte
	write := func(cells []string) error {
		line = dataset.AppendCSV(line[:0], ',', cells)
		_, err := t.file.Write(line)
		return err
	}
	if err := write(t.header.names); err != nil {
		return err
	}
	cells := make([]string, len(t.header.names))
	err := t.spool.each(func(row dataset.Columns) error {
		for i, c := range t.header.arrange(row) {
			if c.Name == lineVulIndex {
				t.numbers.fillIn(&c)
			}
			if cells[i] = c.Text; c.Kind == 'n' {
				cells[i] = ""
			}
		}
		return write(cells)
	})
	if err != nil {
		return err
	}
	t.numbers.warn(report)
	return nil
}

type bigVulSink struct{ csvTable }

func newBigVulSink(file *output.File, _ *Options) (sink, error) {
	table, err := newCSVTable(file)
	return &bigVulSink{table}, err
}

func (s *bigVulSink) write(j *job) error {
	r := j.record
	before, after, label := r.Func, "", r.Label
	switch {
	case r.IsPair():
		before, after, label = r.Vulnerable, r.Fixed, schema.LabelVulnerable
	case r.Label == schema.LabelNormal:
		after = r.Func
	}
	language := "C"
	if j.isCPlusPlus {
		language = "CPP"
	}
	return s.add(r.Row(withProvenance(append(s.own[:0],
		dataset.TextColumn("func_before", before), dataset.TextColumn("func_after", after),
		dataset.LabelColumn("vul", label), dataset.TextColumn("lang", language), dataset.TextColumn("id", r.ID),
	), r)...))
}

type lineVulSink struct {
	csvTable
	mostFlawLines int
}

func newLineVulSink(file *output.File, _ *Options) (sink, error) {
	table, err := newCSVTable(file)
	return &lineVulSink{csvTable: table}, err
}

func (s *lineVulSink) write(j *job) error {
	r, pairID := j.record, ""
	if r.IsPair() {
		pairID = r.ID
	}
	for i, side := range r.Sides() {
		var texts, positions []string
		if side.Label == schema.LabelVulnerable {
			texts, positions = flawedLines(side.Code, r.FlawLines)
			s.mostFlawLines = max(s.mostFlawLines, len(texts))
		}
		// A tab that starts a cell would need a guard, which LineVul would take for code.
		flawed := strings.TrimLeft(strings.Join(texts, dataset.FlawLineSeparator), " \t")
		own := s.own[:0]
		own = append(own,
			dataset.TextColumn("processed_func", side.Code), dataset.LabelColumn("target", side.Label),
			dataset.TextColumn("flaw_line", flawed),
			dataset.TextColumn("flaw_line_index", strings.Join(positions, ",")),
			dataset.IntColumn(lineVulIndex, s.numbers.keep(r, i)), r.OriginColumn(),
			dataset.TextColumn("pair_id", pairID),
		)
		if err := s.add(r.SideRow(i, withProvenance(own, r)...)); err != nil {
			return err
		}
	}
	return nil
}

// flawedLines returns the text of some lines, and their positions from 0.
func flawedLines(code string, numbers []int) (texts, positions []string) {
	lines := strings.Split(code, "\n")
	for _, line := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		if 1 <= line && line <= len(lines) {
			texts = append(texts, strings.TrimSuffix(lines[line-1], "\r"))
			positions = append(positions, strconv.Itoa(line-1))
		}
	}
	return texts, positions
}

func (s *lineVulSink) finish(ctx context.Context, report *Report) error {
	if s.mostFlawLines == 1 {
		report.Cautions = append(report.Cautions, "no row has two flawed lines, so pandas takes flaw_line_index for "+
			"numbers and LineVul's line-level scoring skips every row; read that column with dtype=str")
	}
	return s.csvTable.finish(ctx, report)
}
