// Package detect runs a trained detector over a stream of records, and writes its answers as JSON Lines or SARIF.
package detect

import (
	"cmp"
	"context"
	"iter"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Answer is what a detector says of one function.
type Answer struct {
	ID          string  `json:"id"`
	Function    string  `json:"function"`
	Probability float64 `json:"probability"`
	Prediction  int     `json:"prediction"`
	// Lines come best first. They are those of the file for a function of a C file, and else of the function.
	Lines             []int     `json:"lines,omitempty"`
	LineProbabilities []float32 `json:"line_probabilities,omitempty"`
	Unread            bool      `json:"unread,omitempty"`
	// file is empty unless the function is from a C file, where it starts on firstLine.
	file      string
	firstLine int
}

// inMemory is how many functions are held at a time.
const inMemory = 8192

// read is a function with as much of its answer as is known without the detector.
type read struct {
	function detector.Function
	answer   Answer
}

func readRecord(r *dataset.Record) (all []read) {
	functions, _ := detector.FunctionsOf(r, nil) // fails only on what is excluded
	if r.Function == "" {
		r.Function = dataset.FunctionName(r.Texts()[0])
	}
	for _, f := range functions {
		a := Answer{ID: f.ID, Function: r.Function, Unread: f.Reading == statement.Unread, firstLine: 1}
		if !r.IsPair() && r.Line > 0 {
			a.file, a.firstLine = r.File, r.Line
		}
		all = append(all, read{f, a})
	}
	return all
}

// Run hands over the answers for the records' functions in order, some thousands at a time, and counts the functions.
func Run(ctx context.Context, model *detector.Model, records iter.Seq[*dataset.Record],
	emit func([]Answer) error) (census detector.Census, err error) {
	var functions []detector.Function
	var answers []Answer
	flush := func() error {
		detections, err := model.Detect(ctx, functions)
		if err != nil {
			return err
		}
		for i, d := range detections {
			answers[i].fill(d, model.Threshold)
		}
		census.Add(functions...)
		err = emit(answers)
		functions, answers = nil, nil
		return err
	}
	for sides := range parallel.Map(records, 0, readRecord) {
		for _, side := range sides {
			functions, answers = append(functions, side.function), append(answers, side.answer)
		}
		if len(functions) >= inMemory {
			if err := flush(); err != nil {
				return census, err
			}
		}
	}
	err = cmp.Or(ctx.Err(), flush())
	return census, err
}

func (a *Answer) fill(d detector.Detection, threshold float64) {
	a.Probability = d.Probability
	if d.Probability >= threshold {
		a.Prediction = 1
	}
	for i, line := range d.Lines {
		a.Lines = append(a.Lines, a.firstLine+line-1)
		a.LineProbabilities = append(a.LineProbabilities, float32(d.LineProbabilities[i]))
	}
}
