package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/neural/study"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
)

func init() { commands = append(commands, newStudyCommand) }

type studyFlags struct {
	datasetFlags
	options study.Options
	json    bool
}

func newStudyCommand() *cobra.Command {
	var f studyFlags
	cmd := &cobra.Command{
		Use:   "study -o DIR [--juliet DATASET] [--pairs DIR]",
		Short: "Repeat the experiments of Nong et al. on the neural editors and graft",
		Long: `Train and measure the editors as Nong et al. did (ESEC/FSE 2022, RQ1 and RQ2), and write each table
as JSON and Markdown with their figure beside ours.

--juliet gives Tables 1 to 4 and a split by family; --pairs gives Tables 5 to 7. At full size this
takes days on a few cores: --max-train, --max-test and --max-time make it smaller. After an
interruption the same command goes on from where it was, and editors or a dataset may be added.

The subcommands measure what samples do for detectors.`,
		Example: `  flawgraft study --juliet juliet-c-1.3.tar.xz --pairs pairs -o study
  flawgraft study --pairs pairs --editors graft,hoppity --max-train 2000 --max-time 20m -o small`,
		Args: cobra.NoArgs,
		RunE: f.withLoader(f.check, f.run),
	}
	flags, o := cmd.Flags(), &f.options
	flags.StringVarP(&o.Folder, "output", "o", "", "`DIR` for the splits, models, tables and report")
	flags.StringVar(&o.Juliet, "juliet", "", "Juliet, or pairs made from it: a `DATASET` to be split")
	flags.StringVar(&o.Pairs, "pairs", "", "`DIR` with real pairs as train, valid and test, such as split writes")
	flags.StringArrayVar(&o.Reviews, "review", nil,
		"take success rates and realism from the labels in this `DIR` (see review); may be repeated")
	flags.StringSliceVar(&o.Editors, "editors", study.Editors(), "the rows of the tables")
	flags.IntVar(&o.MaxTrain, "max-train", 0, "train on a random sample of `N` pairs (default: all)")
	flags.IntVar(&o.MaxTest, "max-test", 0, "test on a random sample of `N` pairs (default: all)")
	flags.DurationVar(&o.MaxTime, "max-time", 0, "train each neural model for at most this `TIME`, such as 1h")
	flags.IntVar(&o.Epochs, "epochs", 0, "as for train, for the neural editors")
	flags.IntVar(&o.Width, "width", 0, "as for train")
	flags.IntVar(&o.Batch, "batch", 0, "as for train")
	flags.IntVar(&o.Jobs, "jobs", 0, "run `N` experiments at once (default 1, on a GPU 4)")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed for all that is left to chance")
	flags.BoolVar(&f.json, "json", false, "print the tables as JSON")
	f.register(cmd)
	registerShard(cmd)
	_ = cmd.MarkFlagRequired("output")
	cmd.MarkFlagsOneRequired("juliet", "pairs")
	cmd.AddCommand(newDetectorStudyCommand(), newTransferCommand())
	return cmd
}

// connect gives a study its log and its loaders. Several datasets are read at once, each by a loader of its own.
func (f *datasetFlags) connect(cmd *cobra.Command, loader *dataset.Loader, r *runner.Runner) {
	loader.Progress = nil
	r.Log, r.NewLoader = newLog(cmd), func() *dataset.Loader {
		own := *loader
		own.Screen = label.Screen(label.Keep(strings.ToLower(f.labels)), own.Warnings)
		return &own
	}
}

func (f *studyFlags) check() error {
	o := &f.options
	switch err := chooseEach("editors", o.Editors, study.Editors()); {
	case err != nil:
		return err
	case len(o.Editors) == 0 || o.Folder == "" || o.Juliet+o.Pairs == "":
		return errors.New("a study needs an editor, a dataset and a folder")
	case min(o.MaxTrain, o.MaxTest, o.Epochs, o.Width, o.Batch, o.Jobs) < 0 || o.MaxTime < 0:
		return errors.New("sizes and limits cannot be negative")
	case o.Width%8 != 0:
		return errors.New("--width must be a multiple of 8")
	}
	return nil
}

func (f *studyFlags) run(cmd *cobra.Command, loader *dataset.Loader, _ []string) (err error) {
	f.connect(cmd, loader, &f.options.Runner)
	if f.options.Shard, err = shardOf(cmd); err != nil {
		return err
	}
	report, err := study.Run(cmd.Context(), f.options)
	if err != nil {
		return err
	}
	err = finishStudy(cmd, f.options.Shard, f.options.Runner, f.options.Juliet, f.options.Pairs)
	if err != nil || f.options.Shard.IsPart() {
		return err
	}
	return printStudy(report, f.json)(cmd.OutOrStdout())
}
