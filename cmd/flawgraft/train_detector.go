package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

const trainDetectorHelp = `The detectors devign and reveal learn from labelled functions, or from both sides of pairs. They take
--batch, --rate, --updates, --max-time and --checkpoint. The validation functions decide when to stop, and
the threshold.`

// detectorSchedule returns the schedule that the flags ask of a detector.
func (f *trainFlags) detectorSchedule(cmd *cobra.Command, kind string) (s neural.Schedule, err error) {
	var t neuraleditor.Training
	neuralFlags(&t).VisitAll(func(flag *pflag.Flag) {
		switch given := cmd.Flags().Lookup(flag.Name); {
		case !given.Changed:
		case !slices.Contains([]string{"batch", "rate", "max-time", "checkpoint"}, flag.Name):
			err = fmt.Errorf("--%s does not apply to %s", flag.Name, kind)
		default:
			err = errors.Join(err, flag.Value.Set(given.Value.String()))
		}
	})
	s = t.Schedule
	s.Seed, s.Epochs, s.MaxUpdates, s.Log = f.seed, f.epochs, f.updates, newLog(cmd)
	if s.Checkpoint == "" && !output.IsStdout(f.output) {
		s.Checkpoint = f.output + ".checkpoint"
	}
	switch changed := cmd.Flags().Changed; {
	case changed("treat"):
		return s, fmt.Errorf("--treat does not apply to %s", kind)
	case changed("batch") && s.Batch < 1, changed("rate") && !(s.Rate > 0), changed("updates") && s.MaxUpdates < 1,
		s.MaxTime < 0:
		return s, errors.New("--batch, --rate, --updates and --max-time must be positive")
	case s.Checkpoint == f.output:
		return s, errors.New("the checkpoint and the model must be two files")
	}
	return s, err
}

// detectorReport is what train prints for a detector.
type detectorReport struct {
	detector.Report
	Skipped schema.Tally `json:"skipped"`
}

func (f *trainFlags) loadFunctions(cmd *cobra.Command, loader *dataset.Loader, inputs []string,
	t *detector.Training) error {
	exclusions, err := loader.LoadExclusions(f.exclude)
	if err != nil {
		return err
	}
	printWarnings(cmd, exclusions.Warnings())
	held := map[uint64]bool{}
	if f.valid != "" {
		if t.Valid, err = detector.Load(cmd.Context(), loader, []string{f.valid}, exclusions); err != nil {
			return err
		}
		printCounts(cmd.ErrOrStderr(), "Skipped in "+f.valid, loader.Skipped)
		for _, function := range t.Valid {
			held[function.Hash] = true
		}
	}
	if t.Functions, err = detector.Load(cmd.Context(), loader, inputs, exclusions); err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
		return err
	}
	t.Functions = slices.DeleteFunc(t.Functions, func(function detector.Function) bool {
		if held[function.Hash] {
			loader.Skipped["also in the validation functions"]++
		}
		return held[function.Hash]
	})
	return nil
}

func (f *trainFlags) trainDetector(cmd *cobra.Command, a *detector.Architecture, inputs []string) (err error) {
	var t detector.Training
	if t.Schedule, err = f.detectorSchedule(cmd, a.Kind); err != nil {
		return usageError{err}
	}
	loader, release, err := f.loader(cmd)
	if err != nil {
		return err
	}
	defer release()
	file, err := output.CreateFile(f.output, output.Options{
		Force: f.force, Inputs: dataset.WithTables(slices.Concat(inputs, f.heldOut(true))),
	})
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := f.loadFunctions(cmd, loader, inputs, &t); err != nil {
		return err
	}
	model, report, err := a.Train(cmd.Context(), t)
	if err != nil {
		printCounts(cmd.ErrOrStderr(), "Skipped", loader.Skipped)
		return err
	}
	if err := (trainingData{file: file}).store(model.Write); err != nil {
		return err
	}
	if err := os.Remove(t.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	printWarnings(cmd, model.Warnings())
	out := reportStream(cmd, output.IsStdout(f.output))
	if f.json {
		return printJSON(out, detectorReport{report, loader.Skipped})
	}
	first, v := report.Stages[0], report.Figures
	fmt.Fprintf(out, "Trained %s, with %d parameters, for %.3g epochs at %.0f functions a second on %s\n", a.Kind,
		report.Parameters, first.Epochs, first.PerSecond, first.Device)
	fmt.Fprintf(out, "Stopped because %s\n", first.Stopped)
	fmt.Fprintf(out, "On %d validation functions: PR-AUC %.3f, and F1 %.3f at the threshold %.3g\n",
		report.Valid.Functions, v.PRAUC, v.F1, model.Threshold)
	fmt.Fprintf(out, "%d training functions, of which %d are vulnerable\n", report.Train.Functions,
		report.Train.Vulnerable)
	printReadings(out, report.Train)
	printCounts(out, "Skipped", loader.Skipped)
	return nil
}
