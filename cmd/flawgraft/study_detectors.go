package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/study/augmentation"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
)

type detectorStudyFlags struct {
	datasetFlags
	options      augmentation.Options
	own          augmentation.Experiment
	paper, pairs string
	arms         []string
	json         bool
}

func newDetectorStudyCommand() *cobra.Command {
	var f detectorStudyFlags
	cmd := &cobra.Command{
		Use:   "detectors -o DIR [--train DATASET --test DATASET | --paper DIR]",
		Short: "Measure whether added samples make a detector better",
		Long: `Train detectors with and without added samples, and report each gain with its interval (RQ3 of Nong et
al.). The class ratio is kept. No test function, nor a near copy, is trained on or edited.

An arm is SOURCE[-N][+twins][+decoys][+uneven]. It adds N vulnerable functions (815 unless given) and as
many normal ones as keep the ratio: first their twins and decoys if asked, then those of --normal. Twins
are evened out as by augment, unless +uneven. SOURCE is:
  graft                  samples with flow evidence, made of --hosts
  the name of --samples  your own
  generated              the editor's first choices for real fixed functions, where they are true
  all-generated          the same, true or not
  ground-truth           the real vulnerable versions of "generated"
  synthetic              Juliet
  oversampling           repeats of the training set's vulnerable functions
  deletion               graft's hosts without one random statement
  normal                 the normal functions alone

After an interruption the same command goes on from where it was, and arms, detectors and seeds may be
added. With -o alone it writes the report of what DIR holds.`,
		Example: `  flawgraft study detectors --train train.jsonl --test test.jsonl --samples mine -o gains
  flawgraft study detectors --train train.jsonl --test test.jsonl --arms graft-5000+twins --detectors tokens -o quick
  flawgraft study detectors --paper detect --pairs pairs --juliet juliet-c-1.3.tar.xz -o rq3`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags, o := cmd.Flags(), &f.options
	flags.StringVarP(&o.Folder, "output", "o", "", "`DIR` for the samples, the results and the report")
	flags.StringVar(&f.own.Train, "train", "", "`DATASET` of labelled functions to add to")
	flags.StringArrayVar(&f.own.Tests, "test", nil,
		"`DATASET` of labelled functions or pairs to test on; may be repeated")
	flags.StringVar(&f.own.Valid, "valid", "", "`DATASET` that gives the thresholds (default: a tenth of --train)")
	flags.StringVar(&f.paper, "paper", "",
		"`DIR` with the datasets devign, reveal, xen and lin-others, for the paper's three settings")
	flags.StringVar(&f.pairs, "pairs", "",
		"`DIR` with real pairs as train, valid and test: the editors learn from the first, and the last is one "+
			"more test")
	flags.StringVar(&o.Juliet, "juliet", "", "Juliet, or pairs made from it: the `DATASET` of synthetic samples")
	flags.StringArrayVar(&o.Normal, "normal", nil,
		"`DATASET` whose normal functions keep the ratio (default: repeats); may be repeated")
	flags.StringArrayVar(&o.Hosts, "hosts", nil,
		"C files, a folder or a `DATASET` for graft to edit (default: the fixed functions of --pairs, or else "+
			"--train); may be repeated")
	flags.StringArrayVar(&o.Samples, "samples", nil,
		"`DIR` that generate wrote, or any dataset of pairs; may be repeated")
	flags.StringVar(&o.Editor, "editor", graft.Kind,
		"`KIND` of editor for the arms generated, all-generated and ground-truth")
	flags.StringSliceVar(&f.arms, "arms", nil,
		"the `ARMS` to set beside the baseline (default: all that the inputs allow)")
	flags.StringSliceVar(&o.Detectors, "detectors", kinds.Names(),
		"any of "+strings.Join(augmentation.Detectors(), ", ")+"; the last is a linear model that takes seconds")
	flags.IntVar(&o.Seeds, "seeds", 5, "trainings of each arm; 0 only makes the samples")
	flags.IntVar(&o.Updates, "updates", detector.PublishedUpdates, "batches that each graph network learns from")
	flags.IntVar(&o.Batch, "batch", detector.PublishedBatch, "functions in a batch")
	flags.Float64Var(&o.Rate, "rate", detector.PublishedRate, "Adam's learning rate")
	flags.IntVar(&o.Jobs, "jobs", 0, "trainings side by side (default: 1, on a GPU 12)")
	flags.DurationVar(&o.StartWithin, "max-time", 0, "start no training after this `TIME`, such as 8h")
	flags.Uint64Var(&o.Seed, "seed", 1, "seed for all that is left to chance")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.register(cmd)
	registerShard(cmd)
	_ = cmd.MarkFlagRequired("output")
	cmd.MarkFlagsRequiredTogether("train", "test")
	cmd.MarkFlagsMutuallyExclusive("paper", "train")
	cmd.MarkFlagsMutuallyExclusive("paper", "valid")
	return cmd
}

// findData turns the folders among the flags into experiments and pairs.
func (f *detectorStudyFlags) findData() (err error) {
	o := &f.options
	find := func(folder, name string) string {
		path, missing := dataset.FileNamed(folder, name)
		err = errors.Join(err, missing)
		return path
	}
	if f.pairs != "" {
		o.Pairs, err = runner.PartsIn(f.pairs)
	}
	if f.paper != "" {
		devign, reveal := find(f.paper, "devign"), find(f.paper, "reveal")
		o.Experiments = []augmentation.Experiment{
			{Train: devign, Tests: []string{reveal, find(f.paper, "xen")}}, {Train: reveal, Tests: []string{devign}},
		}
		if len(o.Normal) == 0 {
			o.Normal = []string{find(f.paper, "lin-others")}
		}
	} else if f.own.Train != "" {
		o.Experiments = []augmentation.Experiment{f.own}
	}
	return err
}

func (f *detectorStudyFlags) check() (err error) {
	o := &f.options
	if err := chooseEach("detectors", o.Detectors, augmentation.Detectors()); err != nil {
		return err
	}
	o.Editor, err = choose("editor", o.Editor, editors.Kinds())
	switch {
	case err != nil:
		return err
	case min(o.Updates, o.Batch) < 1 || !(o.Rate > 0):
		return errors.New("--updates, --batch and --rate must be positive")
	case min(o.Seeds, o.Jobs) < 0 || o.StartWithin < 0:
		return errors.New("--seeds, --jobs and --max-time cannot be negative")
	}
	return o.ChooseArms(f.arms)
}

func (f *detectorStudyFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.findData(); err != nil {
		return err
	}
	if err := f.check(); err != nil {
		return usageError{err}
	}
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	f.connect(cmd, loader, &f.options.Runner)
	if len(f.options.Experiments) > 0 {
		if isPart, err := f.runShard(cmd); err != nil || isPart {
			return err
		}
	}
	report, err := augmentation.WriteReport(f.options.Folder)
	if err != nil {
		return err
	}
	return printStudy(report, f.json)(cmd.OutOrStdout())
}
