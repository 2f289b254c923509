package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
)

func init() { commands = append(commands, newEvalCommand) }

type evalFlags struct {
	datasetFlags
	detectorEvalFlags
	model, predictions string
	trained            []string
	treatment          perturb.Treatment
	seed               uint64
	json               bool
}

// evalReport is what eval prints.
type evalReport struct {
	// Editor is the model's version, or the file of predictions.
	Editor string `json:"editor"`
	evaluate.Report
	evaluate.Breakdown
	Treatment perturb.Treatment `json:"treatment,omitempty"`
	// Untreated counts the pairs that could not be treated, and were used as they are.
	Untreated int `json:"untreated,omitempty"`
	// Skipped counts the records, of either file, that could not be used.
	Skipped schema.Tally `json:"skipped"`
}

func newEvalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval INPUT [--model FILE | --predictions FILE]",
		Short: "Measure an editor or a detector, ours or anyone's",
		Long: `Measure an editor or a detector. The model, or the columns of the predictions, tell which it is.

An editor is given each pair's fixed function, and a variant is right if it has the tokens of the
vulnerable one. Intervals are 95% (Wilson).

--predictions scores any editor from a table (JSON Lines, CSV or Parquet) with the columns origin (the
pair's id), rank, score and vulnerable. A pair without a prediction counts as a miss.

` + treatmentsHelp + `
With the same --seed, convert --treat writes the same pairs for another editor to read.

` + evalDetectorHelp + "\n\n" + datasetsHelp,
		Example: `  flawgraft eval test.jsonl
  flawgraft eval test.jsonl --model my.model --json
  flawgraft eval test.jsonl --model my.model --treat rename --trained-on train.jsonl
  flawgraft eval test.jsonl --predictions theirs.jsonl
  flawgraft eval functions.jsonl --model devign.model
  flawgraft eval primevul_test.jsonl --predictions predictions.txt --trained-on primevul_train.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.datasetFlags.register(cmd)
	f.detectorEvalFlags.register(cmd)
	cmd.Flags().StringVar(&f.model, "model", "", "model `FILE` from train (default: the embedded one)")
	cmd.Flags().StringVar(&f.predictions, "predictions", "",
		"score the variants or detections in this `FILE` instead of a model")
	cmd.Flags().StringArrayVar(&f.trained, "trained-on", nil,
		"the training `DATASET`: an editor's, for accuracy by pattern, or a detector's, for the baselines; may be "+
			"repeated")
	registerTreatment(cmd, &f.treatment)
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "seed for --treat and for the baselines")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the figures as JSON")
	cmd.MarkFlagsMutuallyExclusive("model", "predictions")
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, inputs []string) error {
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	loader.Map = f.columns.WithoutAnswers()
	if model, is, err := f.forDetector(cmd, inputs[0]); err != nil {
		return err
	} else if is {
		return f.evalDetector(cmd, loader, model, inputs)
	}
	var patterns evaluate.Patterns
	if len(f.trained) > 0 {
		trained, err := loader.Pairs(cmd.Context(), f.trained)
		if err != nil {
			return err
		}
		printCounts(cmd.ErrOrStderr(), "Skipped in the training pairs", loader.Skipped)
		patterns = evaluate.PatternsOf(trained)
	}
	pairs, err := loader.Pairs(cmd.Context(), inputs)
	if err != nil {
		return err
	}
	report := evalReport{Editor: f.predictions, Skipped: loader.Skipped, Treatment: f.treatment}
	pairs, report.Untreated = f.treatment.Pairs(pairs, f.seed)
	var outcomes []evaluate.Outcome
	if f.predictions != "" {
		outcomes, err = evaluate.PredictionsIn(f.predictions, &f.columns, pairs, loader)
	} else {
		var e editor.Editor
		if e, err = registry.Open(f.model); err == nil {
			report.Editor = e.Info().Version()
			outcomes, err = evaluate.Editor(cmd.Context(), e, pairs)
		}
	}
	if err := cmp.Or(err, f.columns.CheckUsed()); err != nil {
		return err
	}
	report.Breakdown = evaluate.BreakDown(outcomes, patterns)
	report.Report = evaluate.Summarise(outcomes, f.predictions == "")
	if f.json {
		return printJSON(cmd.OutOrStdout(), report)
	}
	return report.print(cmd.OutOrStdout())
}

func (r evalReport) print(out io.Writer) error {
	fmt.Fprintf(out, "Exact matches of %s, with 95%% intervals\n", r.Editor)
	for _, table := range slices.Concat(r.Report.Tables(), r.Breakdown.Tables()) {
		fmt.Fprint(out, "\n", table.Text())
	}
	fmt.Fprintf(out, "\nBest F1: %s at threshold %.4g, chosen on these pairs\n", r.Best.F1, r.Best.Score)
	fmt.Fprintf(out, "No answer for %d pairs; %d fixed functions do not parse\n", r.Unanswered, r.Unparsed)
	fmt.Fprintf(out, "First choices that parse: %s\n", r.Parses)
	fmt.Fprintf(out, "First choice right where the edit has at most %d actions: %s\n", evaluate.PaperMaxEdits,
		r.ShortEdits)
	fmt.Fprintf(out, "Domain-specific by CWE: %s pairs, %s matches\n", r.TrueSpecific, r.MatchSpecific)
	if r.Treatment != "" {
		fmt.Fprintf(out, "Treatment: %s; %d pairs could not be treated and were used as they are\n", r.Treatment,
			r.Untreated)
	}
	if r.Seen != nil {
		fmt.Fprintf(out, "Seen in training: %d of the %d test functions\n", *r.Seen, r.Pairs)
	}
	printCounts(out, "Skipped", r.Skipped)
	return nil
}
