package detection

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

var (
	errUnknownID = errors.New("prediction whose id is no function's")
	errRepeatID  = errors.New("second prediction for one function")
)

// Predictions are an outside detector's answers, one for each function.
type Predictions struct {
	given []*dataset.Detection
	// Missing counts the functions without one.
	Missing int
}

// ReadPredictions matches a file's predictions to functions by their ids, and those that share an id in order.
// The loader counts what is of no use.
func ReadPredictions(path string, columns *dataset.ColumnMap, functions []Example,
	loader *dataset.Loader) (*Predictions, error) {
	waiting := map[string][]int{}
	for i, f := range functions {
		waiting[dataset.PlainID(f.ID)] = append(waiting[dataset.PlainID(f.ID)], i)
	}
	p := &Predictions{given: make([]*dataset.Detection, len(functions)), Missing: len(functions)}
	var firstFault error
	for d, err := range (dataset.Reader{Map: columns}).ReadDetections(path) {
		d.ID = dataset.PlainID(d.ID)
		places, known := waiting[d.ID]
		switch {
		case err != nil && !dataset.IsRecordError(err):
			return nil, err
		case err != nil:
			firstFault = cmp.Or(firstFault, err)
		case !known:
			err = fmt.Errorf("%w: %.40q", errUnknownID, d.ID)
		case len(places) == 0:
			err = fmt.Errorf("%w: %.40q", errRepeatID, d.ID)
		default:
			p.given[places[0]], waiting[d.ID] = &d, places[1:]
			p.Missing--
			continue
		}
		loader.Skip(&dataset.Record{At: d.At}, err)
	}
	if p.Missing == len(functions) {
		return nil, cmp.Or(firstFault,
			fmt.Errorf("%s: no prediction has the id of a function; the first function's id is %q", path,
				functions[0].ID))
	}
	return p, nil
}

// Narrow drops the functions that a partial run did not get to, and returns the places of the others. A file with
// nothing but flagged functions is no partial run: the rest count as called normal, with the lowest score.
func (p *Predictions) Narrow() (kept []int) {
	flagged := p.Own("").Vulnerable
	isPartial := false
	for i, d := range p.given {
		isPartial = isPartial || d != nil && !flagged[i]
	}
	var given []*dataset.Detection
	for i, d := range p.given {
		if d != nil || !isPartial {
			kept, given = append(kept, i), append(given, d)
		}
	}
	p.given = given
	return kept
}

// Scores has each function's probability, or else its label.
func (p *Predictions) Scores() []float64 {
	scores := make([]float64, len(p.given))
	for i, d := range p.given {
		switch {
		case d == nil:
			scores[i] = -math.MaxFloat64
		case d.Scored:
			scores[i] = d.Probability
		case d.Label == schema.LabelVulnerable:
			scores[i] = 1
		}
	}
	return scores
}

// Lines returns the lines that were named for the i-th function, the likeliest first.
func (p *Predictions) Lines(i int) []int {
	if p.given[i] == nil {
		return nil
	}
	return p.given[i].Lines
}

// Own returns the detector's own labels, and decides at 0.5 where it gave none.
func (p *Predictions) Own(name string) Answers {
	a := AnswersAt(name, p.Scores(), DefaultThreshold)
	for i, d := range p.given {
		if d != nil && d.Label != schema.LabelUnknown {
			a.Vulnerable[i], a.Threshold = d.Label == schema.LabelVulnerable, nil
		}
	}
	return a
}
