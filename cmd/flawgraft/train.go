package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/editors/graph2edit"
	"github.com/flawgraft/flawgraft/internal/neural/editors/hoppity"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/sequencer"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { commands = append(commands, newTrainCommand) }

// trainFlags hold 0 where the default depends on the kind.
type trainFlags struct {
	datasetFlags
	output, valid, init string
	exclude             []string
	schedule            neural.Schedule
	settings            neuraleditor.Settings
	layers              int
	force, json         bool
	treatment           perturb.Treatment
}

const trainHelp = `Train an editor or a detector. KIND is one of:
  graft                            the default editor; learns from pairs of real fixes
  graph2edit, hoppity, sequencer   neural editors; learn from pairs
  devign, reveal                   detectors that classify functions; learn from labelled functions or pairs
  lines                            a detector that also ranks a function's lines; learns from samples or
                                   pairs, with their fixed sides and decoys as safe functions

Whatever shares a commit, a CVE or a near copy of a function with --exclude is dropped, and so are exact
copies of --valid. Graft drops near copies of --valid too, unless its pairs are synthetic (they have a
family). Without --repo, graft learns from each hunk of a patch as a fragment.

A network trains on a CUDA GPU if there is one. After an interruption the same command goes on from
where it was. The same inputs and seed give the same graft model; a network repeats to the last bit only
with GOMAXPROCS=1, and without --max-time.`

func newTrainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train KIND INPUT... -o FILE",
		Short: "Train an editor on pairs from real fixes, or a detector on labelled functions",
		Long:  trainHelp + "\n\n" + treatmentsHelp + "\n\n" + datasetsHelp,
		Example: `  flawgraft train graft train.jsonl --valid valid.jsonl -o my.model
  flawgraft train graft train.jsonl mined/*.jsonl.zst --valid valid.jsonl --exclude test.jsonl -o my.model
  flawgraft train graph2edit train.jsonl --valid valid.jsonl --max-time 1h -o graph2edit.model
  flawgraft train devign functions.jsonl --exclude test.jsonl -o devign.model
  flawgraft train lines samples --exclude test.jsonl -o samples.model
  flawgraft train lines train.jsonl --init samples.model --exclude test.jsonl -o lines.model`,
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
	registerTreatment(cmd, &f.treatment)
	f.registerSchedule(cmd)
	f.registerSettings(cmd)
	flags.BoolVar(&f.force, "force", false, "replace an existing file")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	_ = cmd.MarkFlagRequired("output")
	cmd.MarkFlagsMutuallyExclusive("init", "width")
	cmd.MarkFlagsMutuallyExclusive("init", "layers")
	return cmd
}

func (f *trainFlags) registerSchedule(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.schedule
	flags.IntVar(&s.Epochs, "epochs", 0, fmt.Sprintf(
		"most passes over the data (default %d; devign and reveal %d; lines %d; graft grows one tree in each of %d)",
		neuraleditor.DefaultEpochs, detector.DefaultEpochs, lines.DefaultEpochs, graft.DefaultTrees))
	flags.IntVar(&s.MaxUpdates, "updates", 0, "detectors: train for exactly `N` batches")
	flags.IntVar(&s.Batch, "batch", 0, "networks: most examples in a batch (default: by the kind, data and device)")
	flags.Float64Var(&s.Rate, "rate", 0, "networks: Adam's learning rate (default: the kind's own)")
	flags.DurationVar(&s.MaxTime, "max-time", 0,
		"networks: stop after this `TIME`, such as 45m, and keep the best model so far")
	flags.StringVar(&s.Checkpoint, "checkpoint", "",
		"networks: `FILE` that lets a stopped run go on (default: the output with .checkpoint added)")
	flags.Uint64Var(&s.Seed, "seed", 1, "seed for all that is left to chance")
}

func (f *trainFlags) registerSettings(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.settings
	flags.StringVar(&f.init, "init", "", "lines: go on training this `MODEL`")
	flags.IntVar(&f.layers, "layers", 0, fmt.Sprintf("lines: rounds of messages (default %d, on a GPU %d)",
		lines.Small.Layers, lines.Large.Layers))
	flags.IntVar(&s.Width, "width", 0, fmt.Sprintf(
		"neural editors, lines: width of embeddings and states (default 128; lines on the CPU %d)", lines.Small.Width))
	flags.Float64Var(&s.Dropout, "dropout", 0,
		"neural editors, lines: share of units to drop in training (default: the kind's own)")
	flags.IntVar(&s.Beam, "beam", 0, "neural editors: width of the beam search, and so the most variants (default 3)")
	flags.IntVar(&s.MaxEdits, "max-edits", 0, "graph2edit, hoppity: most actions in an edit (default 70, 40)")
	flags.BoolVar(&s.NaiveDiffer, "naive-differ", false, "hoppity: take gold scripts from pairing children by position")
	flags.BoolVar(&s.PlainAttention, "plain-attention", false, "sequencer: attend by content alone, as published")
}

// kindsOfFlags lists the kinds for each flag that not every kind has.
func kindsOfFlags() map[string][]string {
	treeEditors := []string{graph2edit.Architecture.Kind, hoppity.Architecture.Kind}
	neuralEditors := append(slices.Clip(treeEditors), sequencer.Architecture.Kind)
	networks, sized := slices.Concat(neuralEditors, kinds.All()), append(slices.Clip(neuralEditors), lines.Kind)
	return map[string][]string{
		"treat": editors.Kinds(), "updates": kinds.All(), "init": {lines.Kind}, "layers": {lines.Kind},
		"batch": networks, "rate": networks, "max-time": networks, "checkpoint": networks,
		"width": sized, "dropout": sized, "beam": neuralEditors, "max-edits": treeEditors,
		"naive-differ": {hoppity.Architecture.Kind}, "plain-attention": {sequencer.Architecture.Kind},
	}
}

func (f *trainFlags) check(cmd *cobra.Command, kind string) error {
	known, applies, changed := slices.Concat(editors.Kinds(), kinds.All()), kindsOfFlags(), cmd.Flags().Changed
	if !slices.Contains(known, kind) {
		return fmt.Errorf("KIND is one of %s, not %q", strings.Join(known, ", "), kind)
	}
	for _, flag := range slices.Sorted(maps.Keys(applies)) {
		if changed(flag) && !slices.Contains(applies[flag], kind) {
			return fmt.Errorf("--%s does not apply to %s", flag, kind)
		}
	}
	s := f.schedule
	switch {
	case changed("rate") && !(s.Rate > 0) || s.MaxTime < 0:
		return errors.New("--rate and --max-time must be positive")
	case s.Checkpoint == f.output:
		return errors.New("the checkpoint and the model must be two files")
	case kind == lines.Kind:
		sized := lines.Sized(cmp.Or(f.settings.Width, lines.Small.Width), cmp.Or(f.layers, lines.Small.Layers))
		return cmp.Or(sized.Check(), neural.CheckDropout(f.settings.Dropout))
	case editors.Neural(kind) != nil:
		return f.editorTraining(cmd, kind).Check()
	}
	return nil
}

// newLog returns a function that puts lines of progress on stderr, each with the time since the start.
func newLog(cmd *cobra.Command) func(string) {
	start := time.Now()
	return func(line string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%5s  %s\n", time.Since(start).Round(time.Second), printable(line))
	}
}

// trained is a model to store, and how to tell of its training.
type trained struct {
	model      editors.Model
	exclusions *dataset.Exclusions
	print      func(out io.Writer) error
}

func (f *trainFlags) run(cmd *cobra.Command, args []string) error {
	kind, inputs := args[0], args[1:]
	if err := f.check(cmd, kind); err != nil {
		return usageError{err}
	}
	f.schedule.Log = newLog(cmd)
	if f.schedule.Checkpoint == "" && kind != graft.Kind && !output.IsStdout(f.output) {
		f.schedule.Checkpoint = f.output + ".checkpoint"
	}
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	read := slices.DeleteFunc(slices.Concat(inputs, f.exclude, []string{f.valid, f.init}), func(path string) bool {
		return path == ""
	})
	file, err := output.CreateFile(f.output, output.Options{Force: f.force, Inputs: dataset.WithTables(read)})
	if err != nil {
		return err
	}
	defer file.Abort()
	train := f.trainEditor
	if slices.Contains(kinds.All(), kind) {
		train = f.trainDetector
	}
	result, err := train(cmd, kind, loader, inputs)
	if len(f.exclude) > 0 && result.exclusions != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), result.exclusions.Summary())
	}
	if err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
		return err
	}
	if err := result.model.Write(file); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	if err := os.Remove(f.schedule.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return result.print(reportStream(cmd, output.IsStdout(f.output)))
}
