package export

import (
	"encoding/json"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// sinkFunc is a sink with nothing to finish.
type sinkFunc func(*dataset.Record) error

func (f sinkFunc) write(r *dataset.Record) error { return f(r) }
func (sinkFunc) finish() (string, error)         { return "", nil }

func newPairSink(file *output.File) sink {
	return sinkFunc(func(r *dataset.Record) error { return r.Encode(file) })
}

// functionLine has what CodeXGLUE and PrimeVul read. Both sides of a pair get the same provenance.
type functionLine struct {
	Idx     int      `json:"idx"`
	Func    string   `json:"func"`
	Target  *int     `json:"target,omitempty"`
	Project string   `json:"project"`
	Commit  string   `json:"commit_id"`
	CWE     []string `json:"cwe"`
	CVE     string   `json:"cve"`
	Date    string   `json:"date"`
	File    string   `json:"file_name"`
	Family  string   `json:"family,omitempty"`
	Origin  string   `json:"origin,omitempty"`
	PairID  string   `json:"pair_id,omitempty"`
}

func newFunctionSink(paired bool) func(*output.File) sink {
	return func(file *output.File) sink {
		encoder, idx := schema.NewEncoder(file), 0
		return sinkFunc(func(r *dataset.Record) error {
			line := functionLine{
				Project: r.Project, Commit: r.Commit, CWE: append([]string{}, r.CWE...), CVE: r.CVE, Date: r.Date,
				File: r.File, Family: r.Family,
			}
			if paired {
				line.PairID = r.ID
			} else {
				line.Origin = r.ID
			}
			for _, s := range r.Sides() {
				line.Idx, line.Func, line.Target = idx, s.Code, s.Label.Target()
				if err := encoder.Encode(&line); err != nil {
					return err
				}
				idx++
			}
			return nil
		})
	}
}

// asJSON is for values of our own types, which always encode.
func asJSON[T schema.Edit | schema.Evidence](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
