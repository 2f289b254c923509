package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/output"
)

func init() { commands = append(commands, newTrainCommand) }

type trainFlags struct {
	datasetFlags
	output, valid string
	exclude       []string
	epochs        int
	seed          uint64
	force, json   bool
}

func newTrainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train KIND INPUT... -o FILE",
		Short: "Train an editor on pairs from real fixes",
		Long: `Train an editor on pairs from real fixes. KIND is graft.

Repeated pairs are dropped, and so is any pair that shares a commit, a CVE or a near copy of a
function with --valid or --exclude. Without --repo, each hunk of a patch is learnt from as a fragment.
The same inputs and seed give the same file.

` + datasetsHelp,
		Example: `  flawgraft train graft train.jsonl --valid valid.jsonl -o my.model
  flawgraft train graft train.jsonl mined/*.jsonl.zst --valid valid.jsonl --exclude test.jsonl -o my.model`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] != graft.Kind {
				return usageError{fmt.Errorf("KIND is %s, not %q", graft.Kind, args[0])}
			}
			if f.epochs < 1 {
				return usageError{errors.New("--epochs must be at least 1")}
			}
			return f.run(cmd, args[1:])
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "`FILE` for the model")
	flags.StringVar(&f.valid, "valid", "", "`DATASET` that decides when to stop and calibrates the score (default: a tenth of the input)")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "keep out this `DATASET` and near copies of it, or the ids in this list; may be repeated")
	flags.IntVar(&f.epochs, "epochs", graft.DefaultTrees, "most passes over the data; graft grows one tree in each")
	flags.Uint64Var(&f.seed, "seed", 1, "seed for all that is left to chance")
	flags.BoolVar(&f.force, "force", false, "replace an existing file")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

// trainReport is what train prints.
type trainReport struct {
	graft.Report
	Skipped dataset.Tally `json:"skipped"`
}

func (f *trainFlags) run(cmd *cobra.Command, inputs []string) error {
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	held := f.exclude
	if f.valid != "" {
		held = append(slices.Clip(held), f.valid)
	}
	file, err := output.CreateFile(f.output, output.Options{Force: f.force, Inputs: dataset.WithTables(slices.Concat(inputs, held))})
	if err != nil {
		return err
	}
	defer file.Abort()
	exclusions, err := loader.LoadExclusions(held)
	if err != nil {
		return err
	}
	printWarnings(cmd, exclusions.Warnings())

	start := time.Now()
	training := graft.Training{Trees: f.epochs, Seed: f.seed, Log: func(line string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%5s  %s\n", time.Since(start).Round(time.Second), line)
	}}
	if f.valid != "" {
		if training.Valid, err = loader.Pairs(cmd.Context(), []string{f.valid}); err != nil {
			return err
		}
		printCounts(cmd.ErrOrStderr(), "Skipped in "+f.valid, loader.Skipped)
	}
	loader.Fragments = true
	if training.Pairs, err = loader.TrainingPairs(cmd.Context(), inputs, exclusions); err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
		return err
	}
	model, report, err := graft.Train(cmd.Context(), training)
	if err != nil {
		return err
	}
	if err := model.Write(file); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	out := reportStream(cmd, output.IsStdout(f.output))
	if f.json {
		return printJSON(out, trainReport{report, loader.Skipped})
	}
	fmt.Fprintf(out, "Trained on %d pairs: one edit undoes %d of the fixes and a part of %d more; %d do not parse\n",
		report.Pairs, report.Exact, report.Partial, report.Unparsed)
	fmt.Fprintf(out, "%d templates, %d trees; first choice right for %.1f%% of %d validation pairs\n",
		report.Templates, report.Trees, 100*report.ValidFirst, report.ValidPairs)
	printCounts(out, "Skipped", loader.Skipped)
	return nil
}
