package main

import (
	"bufio"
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
	"github.com/flawgraft/flawgraft/internal/neural/detector/detect"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

func init() { commands = append(commands, newDetectCommand) }

type detectFlags struct {
	datasetFlags
	model string
	sarif bool
}

func newDetectCommand() *cobra.Command {
	var f detectFlags
	cmd := &cobra.Command{
		Use:   "detect INPUT... --model FILE",
		Short: "Score each function of C files, folders or datasets with a trained detector",
		Long: `Score each function of C files, the .c files under folders, or datasets with a detector from train.

It prints one JSON line a function: id (the record's, or file:line), function, probability, and
prediction, which is 1 at or above the threshold that training chose. Both sides of a pair get a line.
A function that cannot be read at all gets the probability 0 and "unread": true.

A model from train lines adds lines, best first, and their line_probabilities. They are lines of the file
for a C file, and else of the function. Its answer is "none" where the prediction is 0.`,
		Example: `  flawgraft detect src --model devign.model
  flawgraft detect test.jsonl --model reveal.model > predictions.jsonl
  flawgraft detect src --model lines.model --sarif > findings.sarif`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.model, "model", "", "detector `FILE` from train")
	cmd.Flags().BoolVar(&f.sarif, "sarif", false, "print SARIF, with a result for each function called vulnerable")
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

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
	sources, log := functionSources{loader: loader, skipped: schema.Tally{}}, detect.NewLog(model.Info().Version())
	census, err := detect.Run(cmd.Context(), model, sources.records(cmd, inputs), func(answers []detect.Answer) error {
		if f.sarif {
			log.Add(answers)
			return nil
		}
		return printAnswers(cmd.OutOrStdout(), answers)
	})
	if err != nil {
		return err
	}
	printCounts(cmd.ErrOrStderr(), "Skipped", sources.skipped)
	if census.Functions == 0 {
		return errors.New("no function could be read")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%d functions scored\n", census.Functions)
	printReadings(cmd.ErrOrStderr(), census)
	if f.sarif {
		return printJSON(cmd.OutOrStdout(), log)
	}
	return nil
}

func printAnswers(to io.Writer, answers []detect.Answer) error {
	out := bufio.NewWriter(to)
	encoder := schema.NewEncoder(out)
	for i := range answers {
		if err := encoder.Encode(&answers[i]); err != nil {
			return err
		}
	}
	return out.Flush()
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
