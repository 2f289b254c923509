package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

func init() { commands = append(commands, newDetectCommand) }

type detectFlags struct {
	datasetFlags
	model string
}

func newDetectCommand() *cobra.Command {
	var f detectFlags
	cmd := &cobra.Command{
		Use:   "detect INPUT... --model FILE",
		Short: "Score each function of C files, folders or datasets with a trained detector",
		Long: `Score each function of C files, the .c files under folders, or datasets with a detector from train.

It prints one JSON line a function: id (the record's, or file:line), function, probability, and
prediction, which is 1 at or above the threshold that training chose. Both sides of a pair get a line.
A function that cannot be read at all gets the probability 0 and "unread": true.`,
		Example: `  flawgraft detect src --model devign.model
  flawgraft detect test.jsonl --model reveal.model > predictions.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.model, "model", "", "detector `FILE` from train")
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

// detectionRecord is one line of detect's output.
type detectionRecord struct {
	ID          string  `json:"id"`
	Function    string  `json:"function"`
	Probability float64 `json:"probability"`
	Prediction  int     `json:"prediction"`
	Unread      bool    `json:"unread,omitempty"`
}

// detectChunk is how many functions are held at a time.
const detectChunk = 8192

func (f *detectFlags) run(cmd *cobra.Command, inputs []string) error {
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	model, err := kinds.Open(f.model)
	if err != nil {
		return err
	}
	printWarnings(cmd, model.Warnings())
	var (
		census detector.Census
		chunk  []detector.Function
		lines  []detectionRecord
	)
	flush := func() error {
		probabilities, err := model.Probabilities(cmd.Context(), chunk)
		out := bufio.NewWriter(cmd.OutOrStdout())
		encoder := schema.NewEncoder(out)
		for i, probability := range probabilities {
			lines[i].Probability = probability
			if probability >= model.Threshold {
				lines[i].Prediction = 1
			}
			err = cmp.Or(err, encoder.Encode(&lines[i]))
		}
		census.Add(chunk...)
		chunk, lines = chunk[:0], lines[:0]
		return cmp.Or(err, out.Flush())
	}
	type named struct {
		functions []detector.Function
		name      string
	}
	sources := functionSources{loader: loader, skipped: schema.Tally{}}
	for r := range parallel.Map(sources.records(cmd, inputs), 0, func(r *dataset.Record) named {
		functions, _ := detector.FunctionsOf(r, nil) // fails only on what is excluded
		if r.Function == "" {
			r.Function = dataset.FunctionName(r.Texts()[0])
		}
		return named{functions, r.Function}
	}) {
		for _, function := range r.functions {
			chunk, lines = append(chunk, function), append(lines, detectionRecord{
				ID: function.ID, Function: r.name, Unread: function.Reading == statement.Unread,
			})
		}
		if len(chunk) >= detectChunk {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := cmp.Or(cmd.Context().Err(), flush()); err != nil {
		return err
	}
	printCounts(cmd.ErrOrStderr(), "Skipped", sources.skipped)
	if census.Functions == 0 {
		return errors.New("no function could be read")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%d functions scored\n", census.Functions)
	printReadings(cmd.ErrOrStderr(), census)
	return nil
}

// functionSources reads C files and datasets as one, and counts what it leaves out.
type functionSources struct {
	loader  *dataset.Loader
	skipped schema.Tally
}

func (s *functionSources) records(cmd *cobra.Command, inputs []string) iter.Seq[*dataset.Record] {
	s.loader.AnyCode = true
	return func(yield func(*dataset.Record) bool) {
		for _, input := range inputs {
			read := s.definitions
			if _, err := os.Stat(filepath.Join(input, schema.SamplesFile)); err == nil || dataset.IsDataset(input) {
				read = s.dataset
			}
			if !read(cmd, input, yield) {
				return
			}
		}
	}
}

func (s *functionSources) dataset(cmd *cobra.Command, input string, yield func(*dataset.Record) bool) bool {
	for record := range s.loader.Records(cmd.Context(), []string{input}) {
		if !yield(record) {
			return false
		}
	}
	s.skipped.Add(s.loader.Skipped)
	printWarnings(cmd, s.loader.Failed)
	if len(s.loader.Failed) > 0 {
		s.skipped["input that could not be read to its end"]++
	}
	return true
}

func (s *functionSources) definitions(cmd *cobra.Command, input string, yield func(*dataset.Record) bool) bool {
	for record, skip := range generate.NewPlan([]string{input}).Definitions() {
		if skip == nil && (cmd.Context().Err() != nil || !yield(record)) {
			return false
		} else if skip == nil {
			continue
		}
		s.skipped[skip.Cause]++
		if skip.IsFault && s.skipped[skip.Cause] <= maxWarnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "skipped", printable(skip.String()))
		}
	}
	return true
}

// printReadings says how many functions did not simply parse.
func printReadings(out io.Writer, c detector.Census) {
	counts := schema.Tally{}
	for reading, count := range c.Readings {
		if reading != string(statement.Whole) {
			counts[reading] = count
		}
	}
	if c.Cut > 0 {
		counts[fmt.Sprintf("read to the first %d statements", statement.MaxNodes)] = c.Cut
	}
	printCounts(out, "Among them", counts)
}
