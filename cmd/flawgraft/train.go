package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newTrainCommand) }

type trainFlags struct {
	datasetFlags
	output, valid string
	exclude       []string
	epochs        int
	updates       int
	seed          uint64
	force, json   bool
	treatment     perturb.Treatment
}

func newTrainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train KIND INPUT... -o FILE",
		Short: "Train an editor on pairs from real fixes, or a detector on labelled functions",
		Long: `Train an editor on pairs from real fixes. KIND is graft, or one of the neural editors
graph2edit, hoppity and sequencer. Or train a detector: devign or reveal.

Repeated pairs are dropped, and so is any pair that shares a commit, a CVE or a near copy of a
function with --exclude. Graft treats --valid likewise, unless its pairs are synthetic (they have a
family); then, like a neural editor, it drops only their exact copies.
Without --repo, graft learns from each hunk of a patch as a fragment. The same inputs and seed give
the same graft model. A network's sums are added in varying order on a GPU or on several cores, so
it repeats to the last bit only with GOMAXPROCS=1, and without --max-time.

A neural editor trains on a CUDA GPU if there is one, and stops by itself when the validation loss
no longer falls. After an interruption the same command goes on from where it was.

` + trainDetectorHelp + "\n\n" + treatmentsHelp + "\n\n" + datasetsHelp,
		Example: `  flawgraft train graft train.jsonl --valid valid.jsonl -o my.model
  flawgraft train graft train.jsonl mined/*.jsonl.zst --valid valid.jsonl --exclude test.jsonl -o my.model
  flawgraft train graph2edit train.jsonl --valid valid.jsonl --max-time 1h -o graph2edit.model
  flawgraft train devign functions.jsonl --exclude test.jsonl -o devign.model`,
		Args: cobra.MinimumNArgs(2),
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "`FILE` for the model")
	flags.StringVar(&f.valid, "valid", "",
		"`DATASET` that decides when to stop and calibrates the score (default: a tenth of the input)")
	flags.StringArrayVar(&f.exclude, "exclude", nil,
		"keep out this `DATASET` and near copies of it, or the ids in this list; may be repeated")
	flags.IntVar(&f.epochs, "epochs", 0,
		fmt.Sprintf("most passes over the data (default %d, for a detector %d; graft grows one tree in each of %d)",
			neuraleditor.DefaultEpochs, detector.DefaultEpochs, graft.DefaultTrees))
	flags.IntVar(&f.updates, "updates", 0, "detector: train for exactly `N` batches, whatever the validation loss")
	registerTreatment(cmd, &f.treatment)
	flags.AddFlagSet(neuralFlags(&neuraleditor.Training{}))
	flags.Uint64Var(&f.seed, "seed", 1, "seed for all that is left to chance")
	flags.BoolVar(&f.force, "force", false, "replace an existing file")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	_ = cmd.MarkFlagRequired("output")
	return cmd
}

// trainReport is what train prints.
type trainReport struct {
	graft.Report
	Skipped schema.Tally `json:"skipped"`
}

// trainingData is what every kind learns from, and where its model goes.
type trainingData struct {
	pairs, valid []schema.Pair
	skipped      schema.Tally
	file         *output.File
}

func (d trainingData) store(write func(io.Writer) error) error {
	if err := write(d.file); err != nil {
		return err
	}
	return d.file.Commit()
}

// newLog returns a function that puts lines of progress on stderr, each with the time since the start.
func newLog(cmd *cobra.Command) func(string) {
	start := time.Now()
	return func(line string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%5s  %s\n", time.Since(start).Round(time.Second), line)
	}
}

func (f *trainFlags) run(cmd *cobra.Command, args []string) error {
	kind, inputs := args[0], args[1:]
	if known := slices.Concat(editors.Kinds(), kinds.Names()); !slices.Contains(known, kind) {
		return usageError{fmt.Errorf("KIND is one of %s, not %q", strings.Join(known, ", "), kind)}
	}
	if cmd.Flags().Changed("epochs") && f.epochs < 1 {
		return usageError{errors.New("--epochs must be at least 1")}
	}
	if a := kinds.Named(kind); a != nil {
		return f.trainDetector(cmd, a, inputs)
	} else if cmd.Flags().Changed("updates") {
		return usageError{fmt.Errorf("--updates does not apply to %s", kind)}
	}
	architecture := editors.Neural(kind)
	training, err := f.configure(cmd, kind, architecture)
	if err != nil {
		return usageError{err}
	}
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	var data trainingData
	read := slices.Concat(inputs, f.heldOut(true))
	if data.file, err = output.CreateFile(f.output, output.Options{
		Force: f.force, Inputs: dataset.WithTables(read),
	}); err != nil {
		return err
	}
	defer data.file.Abort()
	if err := f.load(cmd, loader, inputs, architecture == nil, &data); err != nil {
		return err
	}
	if architecture != nil {
		return f.trainNeural(cmd, architecture, training, data)
	}
	return f.trainGraft(cmd, data)
}

func (f *trainFlags) heldOut(withValid bool) []string {
	if withValid && f.valid != "" {
		return append(slices.Clip(f.exclude), f.valid)
	}
	return f.exclude
}

// load reads the pairs. Graft calibrates its score on the validation pairs, so it must not see their near
// copies. To a neural editor they only say when to stop. Synthetic pairs are near copies by design, and their
// split has decided whether a family may be on both sides.
func (f *trainFlags) load(cmd *cobra.Command, loader *dataset.Loader, inputs []string, forGraft bool,
	data *trainingData) error {
	if f.valid != "" {
		var err error
		if data.valid, err = loader.Pairs(cmd.Context(), []string{f.valid}); err != nil {
			return err
		}
		printCounts(cmd.ErrOrStderr(), "Skipped in "+f.valid, loader.Skipped)
	}
	isSynthetic := len(data.valid) > 0 && !slices.ContainsFunc(data.valid, func(p schema.Pair) bool {
		return p.Family == ""
	})
	reader := loader.Reader
	reader.Fragments = forGraft
	exclusions, err := reader.LoadExclusions(f.heldOut(forGraft && !isSynthetic))
	if err != nil {
		return err
	}
	printWarnings(cmd, exclusions.Warnings())
	loader.Fragments = forGraft
	if data.pairs, err = loader.TrainingPairs(cmd.Context(), inputs, exclusions); err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
		return err
	}
	data.skipped = loader.Skipped
	data.pairs = withoutCopies(data.pairs, data.valid, data.skipped)
	for _, pairs := range []*[]schema.Pair{&data.pairs, &data.valid} {
		var untreated int
		if *pairs, untreated = f.treatment.Pairs(*pairs, f.seed); untreated > 0 {
			printWarnings(cmd,
				[]string{fmt.Sprintf("%d of %d pairs could not be treated, and are used as they are", untreated,
					len(*pairs))})
		}
	}
	return nil
}

func (f *trainFlags) trainGraft(cmd *cobra.Command, data trainingData) error {
	model, report, err := graft.Train(cmd.Context(), graft.Training{
		Pairs: data.pairs, Valid: data.valid, Trees: f.epochs, Seed: f.seed, Log: newLog(cmd),
	})
	if err != nil {
		return err
	}
	if err := data.store(model.Write); err != nil {
		return err
	}
	out := reportStream(cmd, output.IsStdout(f.output))
	if f.json {
		return printJSON(out, trainReport{report, data.skipped})
	}
	fmt.Fprintf(out, "Trained on %d pairs: one edit undoes %d of the fixes and a part of %d more; %d do not parse\n",
		report.Pairs, report.Exact, report.Partial, report.Unparsed)
	fmt.Fprintf(out, "%d templates, %d patterns, %d trees; first choice right for %.1f%% of %d validation pairs\n",
		report.Templates, report.Patterns, report.Trees, 100*report.ValidFirst, report.ValidPairs)
	printCounts(out, "Skipped", data.skipped)
	return nil
}
