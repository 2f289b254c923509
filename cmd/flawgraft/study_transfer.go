package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/neural/study/transfer"
)

type transferFlags struct {
	datasetFlags
	given              transfer.Options
	pairs              string
	quick, alone, json bool
}

// noControls is the value of --controls that leaves only chance.
const noControls = "none"

func newTransferCommand() *cobra.Command {
	var f transferFlags
	cmd := &cobra.Command{
		Use:   "transfer SAMPLES... --pairs DIR -o DIR",
		Short: "Measure how well samples teach a detector to find the lines of real fixes",
		Long: `Train two learners on samples alone, and on samples and then real fixes, and measure how well each
finds the first statement that an unseen real fix touches. SAMPLES is a folder that generate wrote, or any
dataset of pairs; each gets arms of its own, one for each of --sizes and --real-sizes.

The learners are these:
  shallow     one hidden layer over hashed features, which trains in seconds on a CPU
  lines       the line detector

The controls are chance, and these:
  real        from 10 pairs to all of the training part of --pairs, alone
  deletions   the samples' hosts, each without one random statement
  mined       as many pairs of --mined

No near copy of a validation or test function is trained on. The full line detector wants a GPU. --quick
takes a small one, at most 20,000 samples, one seed and the validation pairs: minutes on two cores.

Results are kept in DIR by the content of their inputs. So the same command goes on after an interruption,
and with new samples it trains only what is new.`,
		Example: `  flawgraft study transfer samples --pairs pairs --quick -o transfer-quick
  flawgraft study transfer samples --pairs pairs --quick --learners shallow --alone --controls real -o transfer-quick
  flawgraft study transfer samples --pairs pairs --mined mined.jsonl --sizes 10000,100000,1000000 -o transfer`,
		RunE: f.withLoader(f.check, f.run),
	}
	flags, o := cmd.Flags(), &f.given
	flags.StringVarP(&o.Folder, "output", "o", "", "`DIR` for the results and the report")
	flags.StringArrayVar(&o.Samples, "samples", nil, "`DIR` or dataset, in place of SAMPLES; may be repeated")
	flags.StringVar(&f.pairs, "pairs", "", "`DIR` with real pairs as train, valid and test, such as split writes")
	flags.StringArrayVar(&o.Mined, "mined", nil, "`DATASET` of mined pairs, for that control; may be repeated")
	flags.StringArrayVar(&o.Exclude, "exclude", nil, "as for train, keep this `DATASET` or list out of all training")
	flags.BoolVar(&f.quick, "quick", false, "a small study for the CPU, on the validation pairs")
	flags.BoolVar(&f.alone, "alone", false, "leave out the arms that go on to real fixes")
	flags.StringSliceVar(&o.Controls, "controls", transfer.Controls, "the controls to train, or "+noControls)
	flags.IntSliceVar(&o.Sizes, "sizes", nil,
		"the `NUMBERS` of samples on the curve (default 10000, 100000 and all; with --quick 5000 and 20000)")
	flags.IntSliceVar(&o.RealSizes, "real-sizes", nil,
		"the `NUMBERS` of real fixes that the arms go on to (default 100, 300, 1000 and all)")
	flags.StringSliceVar(&o.Learners, "learners", slices.Clone(transfer.Learners), "the learners to train")
	flags.IntVar(&o.Seeds, "seeds", 0, "trainings of each arm (default 3; with --quick 1)")
	flags.StringVar(&o.TestOn, "test-on", "", "the `PART` of --pairs to test on: test, or as with --quick valid")
	flags.IntVar(&o.Network.Width, "width", 0, "as for train lines (default 128; with --quick 32)")
	flags.IntVar(&o.Network.Layers, "layers", 0, "as for train lines (default 6; with --quick 2)")
	flags.IntVar(&o.PreTraining.Epochs, "epochs", 0, "the line detector's passes over the samples (default 2)")
	flags.IntVar(&o.Jobs, "jobs", 0, "trainings side by side (default: 1, on a GPU 12)")
	flags.DurationVar(&o.StartWithin, "max-time", 0, "start no training after this `TIME`, such as 8h")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed for all that is left to chance")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("alone", "real-sizes")
	_ = cmd.MarkFlagRequired("output")
	_ = cmd.MarkFlagRequired("pairs")
	return cmd
}

func (f *transferFlags) check() (err error) {
	o, usual := &f.given, transfer.Full()
	if f.quick {
		usual = transfer.Quick()
	}
	if min(o.Seeds, o.Jobs, o.PreTraining.Epochs) < 0 || o.StartWithin < 0 ||
		slices.ContainsFunc(slices.Concat(o.Sizes, o.RealSizes), func(size int) bool { return size < 1 }) {
		return errors.New("--sizes, --real-sizes, --seeds, --epochs, --jobs and --max-time must be positive")
	}
	if o.Sizes == nil {
		o.Sizes = usual.Sizes
	}
	if o.RealSizes == nil && !f.alone {
		o.RealSizes = transfer.RealSizes
	}
	d := usual.Design
	d.Network = lines.Sized(cmp.Or(o.Network.Width, d.Network.Width), cmp.Or(o.Network.Layers, d.Network.Layers))
	d.PreTraining.Epochs, d.Seed = cmp.Or(o.PreTraining.Epochs, d.PreTraining.Epochs), o.Seed
	d.TestOn, err = choose("test-on", cmp.Or(o.TestOn, d.TestOn), []string{transfer.OnValid, transfer.OnTest})
	o.Design, o.Seeds = d, cmp.Or(o.Seeds, usual.Seeds)
	return cmp.Or(err, d.Network.Check(), chooseEach("learners", o.Learners, transfer.Learners),
		chooseEach("controls", o.Controls, append(slices.Clip(transfer.Controls), noControls)))
}

func (f *transferFlags) run(cmd *cobra.Command, loader *dataset.Loader, samples []string) (err error) {
	o := f.given
	o.Samples = append(samples, o.Samples...)
	if len(o.Samples) == 0 {
		return usageError{errors.New("name the SAMPLES to study")}
	}
	if o.Pairs, err = runner.PartsIn(f.pairs); err != nil {
		return err
	}
	f.connect(cmd, loader, &o.Runner)
	o.Selection = string(loader.MinEvidence) + " " + f.labels
	report, err := transfer.Run(cmd.Context(), o)
	if err != nil {
		return err
	}
	return printStudy(report, f.json)(cmd.OutOrStdout())
}
