package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural/editors/graph2edit"
	"github.com/flawgraft/flawgraft/internal/neural/editors/hoppity"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/sequencer"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// neuralFlags binds the flags of the neural editors to a training. Their defaults depend on the kind, so
// they are parsed twice: into a blank training, and then, those that were given, into the kind's own.
func neuralFlags(t *neuraleditor.Training) *pflag.FlagSet {
	flags := pflag.NewFlagSet("neural", pflag.ContinueOnError)
	flags.IntVar(&t.Width, "width", t.Width, "neural: width of embeddings and states (default 128)")
	flags.IntVar(&t.Batch, "batch", t.Batch,
		fmt.Sprintf("neural: most pairs in a batch; large ones count as several (default %d, on a GPU %d)",
			neuraleditor.CPUBatch, neuraleditor.GPUBatch))
	flags.Float64Var(&t.Rate, "rate", t.Rate, "neural: Adam's learning rate (default: the kind's own)")
	flags.Float64Var(&t.Dropout, "dropout", t.Dropout,
		"neural: share of units to drop in training (default: the kind's own)")
	flags.IntVar(&t.Beam, "beam", t.Beam,
		"neural: width of the model's beam search, and so its most variants (default 3)")
	flags.DurationVar(&t.MaxTime, "max-time", t.MaxTime,
		"neural: stop after this `TIME`, such as 45m, and keep the best model so far")
	flags.StringVar(&t.Checkpoint, "checkpoint", t.Checkpoint,
		"neural: `FILE` that lets a stopped run go on (default: the output with .checkpoint added)")
	flags.IntVar(&t.MaxEdits, "max-edits", t.MaxEdits, "graph2edit, hoppity: most actions in an edit (default 70, 40)")
	flags.BoolVar(&t.NaiveDiffer, "naive-differ", t.NaiveDiffer,
		"hoppity: take gold scripts from pairing children by position")
	flags.BoolVar(&t.PlainAttention, "plain-attention", t.PlainAttention,
		"sequencer: attend by content alone, as published")
	return flags
}

// kindsOfFlag lists the kinds for each flag that not every neural editor has.
var kindsOfFlag = map[string][]string{
	"max-edits":       {graph2edit.Architecture.Kind, hoppity.Architecture.Kind},
	"naive-differ":    {hoppity.Architecture.Kind},
	"plain-attention": {sequencer.Architecture.Kind},
}

// configure returns the training that the flags ask of a kind. For graft the architecture is nil.
func (f *trainFlags) configure(cmd *cobra.Command, kind string, a *neuraleditor.Architecture) (t neuraleditor.Training,
	err error) {
	if a != nil {
		t = a.Training()
	}
	neuralFlags(&t).VisitAll(func(flag *pflag.Flag) {
		switch given, kinds := cmd.Flags().Lookup(flag.Name), kindsOfFlag[flag.Name]; {
		case !given.Changed:
		case a == nil || kinds != nil && !slices.Contains(kinds, kind):
			err = fmt.Errorf("--%s does not apply to %s", flag.Name, kind)
		default:
			err = errors.Join(err, flag.Value.Set(given.Value.String()))
		}
	})
	if a == nil || err != nil {
		return t, err
	}
	t.Seed = f.seed
	if f.epochs > 0 {
		t.Epochs = f.epochs
	}
	if t.Checkpoint == "" && !output.IsStdout(f.output) {
		t.Checkpoint = f.output + ".checkpoint"
	}
	if positive := (t.Batch > 0 || !cmd.Flags().Changed("batch")) && t.Rate > 0 && t.MaxTime >= 0 &&
		(t.MaxEdits > 0 || a.Defaults.MaxEdits == 0); !positive {
		return t, errors.New("--batch, --rate, --max-time and --max-edits must be positive")
	}
	if t.Checkpoint == f.output {
		return t, errors.New("the checkpoint and the model must be two files")
	}
	return t, t.Check()
}

// neuralReport is what train prints for a neural editor.
type neuralReport struct {
	neuraleditor.Report
	Skipped schema.Tally `json:"skipped"`
}

// withoutCopies drops the pairs whose fixed function is one of the held pairs'.
func withoutCopies(pairs, held []schema.Pair, skipped schema.Tally) []schema.Pair {
	hashOf := func(pair schema.Pair) uint64 { return syntax.Fingerprint(syntax.Tokenize(pair.Fixed)) }
	isHeld := map[uint64]bool{}
	for _, pair := range held {
		isHeld[hashOf(pair)] = true
	}
	return slices.DeleteFunc(pairs, func(pair schema.Pair) bool {
		copied := isHeld[hashOf(pair)]
		if copied {
			skipped["also in the validation pairs"]++
		}
		return copied
	})
}

func (f *trainFlags) trainNeural(cmd *cobra.Command, a *neuraleditor.Architecture, t neuraleditor.Training,
	data trainingData) error {
	t.Pairs, t.Valid, t.Log = data.pairs, data.valid, newLog(cmd)
	model, report, err := a.Train(cmd.Context(), t)
	if err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", data.skipped)
		printCounts(cmd.ErrOrStderr(), "Unusable", report.Unusable)
		return err
	}
	if err := data.store(model.Write); err != nil {
		return err
	}
	if err := os.Remove(t.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	out := reportStream(cmd, output.IsStdout(f.output))
	if f.json {
		return printJSON(out, neuralReport{report, data.skipped})
	}
	fmt.Fprintf(out, "Trained on %d pairs for %.3g epochs, at %.3g pairs a second on %s\n", report.Pairs, report.Epochs,
		report.PerSecond, report.Device)
	fmt.Fprintf(out, "Stopped because %s; the loss is %.3f on %d validation pairs\n", report.Stopped, report.ValidLoss,
		report.ValidPairs)
	printCounts(out, "Unusable", report.Unusable)
	printCounts(out, "Skipped", data.skipped)
	return nil
}
