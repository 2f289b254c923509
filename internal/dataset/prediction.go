package dataset

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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
func ReadPredictions(path string) iter.Seq2[Prediction, error] {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, SamplesFile)
	}
	return func(yield func(Prediction, error) bool) {
		for r, err := range tableRows(path) {
			var p Prediction
			if err == nil {
				if p, err = r.prediction(); err != nil {
					err = &RecordError{r.at, err}
				}
			}
			if !yield(p, err) {
				return
			}
		}
	}
}

func (r *row) prediction() (Prediction, error) {
	p := Prediction{Origin: r.text(fieldOrigin), Rank: firstNumber(r.text(fieldRank)), Vulnerable: r.cells[fieldVulnerable]}
	if p.Origin == "" || !r.present[fieldVulnerable] {
		return p, errNoPrediction
	}
	score, err := strconv.ParseFloat(strings.Replace(cmp.Or(r.text(fieldScore), "0"), ",", ".", 1), 64)
	if p.Score = score; err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
		return p, because(ErrValue, "score %.40q", r.text(fieldScore))
	}
	return p, nil
}
