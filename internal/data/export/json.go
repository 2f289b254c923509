package export

import (
	"context"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// sinkFunc is a sink with nothing to finish.
type sinkFunc func(*job) error

func (f sinkFunc) write(j *job) error                  { return f(j) }
func (sinkFunc) finish(context.Context, *Report) error { return nil }

func newPairSink(file *output.File, _ *Options) (sink, error) {
	return sinkFunc(func(j *job) error { return j.record.Encode(file) }), nil
}

// functionSink writes what CodeXGLUE and PrimeVul read: a function a line.
type functionSink struct {
	file   *output.File
	paired bool
	// spool is nil if the functions have no numbers of their own, and so need not wait for theirs.
	spool   *spool
	line    []byte
	own     dataset.Columns
	numbers numbering
}

func newFunctionSink(paired bool) func(*output.File, *Options) (sink, error) {
	return func(file *output.File, o *Options) (sink, error) {
		if o.areGenerated {
			return &functionSink{file: file, paired: paired}, nil
		}
		rows, err := newSpool(file.Scratch())
		return &functionSink{file: file, paired: paired, spool: rows}, err
	}
}

func (s *functionSink) write(j *job) error {
	r := j.record
	for i, side := range r.Sides() {
		own := s.own[:0]
		own = append(own, dataset.IntColumn("idx", s.number(r, i)), dataset.TextColumn("func", side.Code))
		if side.Label != schema.LabelUnknown {
			own = append(own, dataset.LabelColumn("target", side.Label))
		}
		own = append(own, dataset.TextColumn("project", r.Project), dataset.TextColumn("commit_id", r.Commit),
			dataset.JSONColumn("cwe", append([]string{}, r.CWE...)), dataset.TextColumn("cve", r.CVE),
			dataset.TextColumn("date", r.Date), dataset.TextColumn("file_name", r.File))
		if s.paired {
			own = append(own, dataset.TextColumn("pair_id", r.ID))
		} else {
			own = append(own, r.OriginColumn())
		}
		s.own = r.SideRow(i, own...)
		if err := s.add(s.own); err != nil {
			return err
		}
	}
	return nil
}

func (s *functionSink) number(r *dataset.Record, side int) int {
	if s.spool == nil {
		return s.numbers.fresh()
	}
	return s.numbers.keep(r, side)
}

func (s *functionSink) add(row dataset.Columns) error {
	if s.spool != nil {
		return s.spool.add(row)
	}
	return s.writeRow(row)
}

func (s *functionSink) writeRow(row dataset.Columns) error {
	s.line = append(row.AppendJSON(s.line[:0]), '\n')
	_, err := s.file.Write(s.line)
	return err
}

func (s *functionSink) finish(_ context.Context, report *Report) error {
	if s.spool == nil {
		return nil
	}
	s.numbers.warn(report)
	return s.spool.each(func(row dataset.Columns) error {
		s.numbers.fillIn(&row[0])
		return s.writeRow(row)
	})
}
