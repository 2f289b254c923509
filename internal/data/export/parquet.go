package export

import (
	"github.com/parquet-go/parquet-go"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// parquetRow has the keys of a pair, a single function and a sample. What a record lacks is null.
type parquetRow struct {
	ID             string   `parquet:"id"`
	Vulnerable     string   `parquet:"vulnerable,optional"`
	Fixed          string   `parquet:"fixed,optional"`
	Func           string   `parquet:"func,optional"`
	Target         *int     `parquet:"target,optional"`
	FlawLines      []int    `parquet:"flaw_lines,list"`
	Source         string   `parquet:"source,optional"`
	Project        string   `parquet:"project,optional"`
	Commit         string   `parquet:"commit,optional"`
	CVE            string   `parquet:"cve,optional"`
	CWE            []string `parquet:"cwe,list"`
	CrashType      string   `parquet:"crash_type,optional"`
	Date           string   `parquet:"date,optional"`
	File           string   `parquet:"file,optional"`
	Function       string   `parquet:"function,optional"`
	FunctionsInFix int      `parquet:"functions_in_fix"`
	Signal         string   `parquet:"signal,optional"`
	Family         string   `parquet:"family,optional"`
	Origin         string   `parquet:"origin,optional"`
	Line           int      `parquet:"line,optional"`
	Offset         int      `parquet:"offset,optional"`
	Rank           int      `parquet:"rank,optional"`
	Score          *float64 `parquet:"score,optional"`
	Edit           string   `parquet:"edit,optional"`
	Evidence       string   `parquet:"evidence,optional"`
}

// rowGroupBytes bounds the code that waits in memory.
const rowGroupBytes = 32 << 20

type parquetSink struct {
	writer  *parquet.GenericWriter[parquetRow]
	waiting int
}

func newParquetSink(file *output.File) sink {
	// The least and greatest function of each page would only swell the footer.
	return &parquetSink{writer: parquet.NewGenericWriter[parquetRow](file, parquet.Compression(&parquet.Zstd),
		parquet.SkipPageBounds("vulnerable"), parquet.SkipPageBounds("fixed"), parquet.SkipPageBounds("func"))}
}

func (s *parquetSink) write(r *dataset.Record) error {
	row := parquetRow{
		ID: r.ID, Vulnerable: r.Vulnerable, Fixed: r.Fixed, Func: r.Func, Target: r.Label.Target(),
		FlawLines: r.FlawLines,
		Source:    r.Source, Project: r.Project, Commit: r.Commit, CVE: r.CVE, CWE: r.CWE, CrashType: r.CrashType,
		Date: r.Date,
		File: r.File, Function: r.Function, FunctionsInFix: r.FunctionsInFix, Signal: string(r.Signal),
		Family: r.Family,
	}
	if r.IsSample() {
		row.Origin, row.Line, row.Offset, row.Rank, row.Score = r.Origin, r.Line, r.Offset, r.Rank, &r.Score
		row.Edit, row.Evidence = asJSON(r.Edit), asJSON(r.Evidence)
	}
	for _, text := range []*string{
		&row.ID, &row.Vulnerable, &row.Fixed, &row.Func, &row.Source, &row.Project, &row.Commit, &row.CVE,
		&row.CrashType,
		&row.Date, &row.File, &row.Function, &row.Signal, &row.Family, &row.Origin,
	} {
		*text = dataset.ValidText(*text)
		s.waiting += len(*text)
	}
	if _, err := s.writer.Write([]parquetRow{row}); err != nil || s.waiting < rowGroupBytes {
		return err
	}
	s.waiting = 0
	return s.writer.Flush()
}

func (s *parquetSink) finish() (string, error) { return "", s.writer.Close() }
