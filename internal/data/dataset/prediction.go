package dataset

import (
	"errors"
	"iter"
	"os"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Prediction is one variant that some editor made of an input.
type Prediction struct {
	// Origin is the id of the input record.
	Origin string
	// Rank is 1 for the first choice, or 0 if it was not given.
	Rank       int
	Score      float64
	Vulnerable string
}

var errNoPrediction = errors.New(`a prediction needs "origin" and "vulnerable"`)

// ReadPredictions streams a table of predictions, or the samples in a folder that generate wrote.
// A *RecordError is one bad record; any other error ends the file.
func ReadPredictions(path string) iter.Seq2[Prediction, error] { return Reader{}.ReadPredictions(path) }

// ReadPredictions follows the reader's ColumnMap.
func (r Reader) ReadPredictions(path string) iter.Seq2[Prediction, error] {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, schema.SamplesFile)
	}
	return parsed(r.tableRows(path), (*row).prediction)
}

func (r *row) prediction() (p Prediction, err error) {
	p = Prediction{
		Origin: r.text(fieldOrigin), Rank: firstNumber(r.text(fieldRank)), Vulnerable: r.cells[fieldVulnerable],
	}
	if p.Origin == "" || !r.present[fieldVulnerable] {
		return p, lackOfColumns(errNoPrediction, r.columns, "vulnerable=output")
	}
	p.Score, err = r.score()
	return p, err
}
