package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
)

func (f *trainFlags) trainDetector(cmd *cobra.Command, kind string, loader *dataset.Loader,
	inputs []string) (result trained, err error) {
	data := detector.Data{
		Loader: loader, Inputs: inputs, Valid: f.valid,
		OnValid: func(skipped schema.Tally) { printCounts(cmd.ErrOrStderr(), "Skipped in "+f.valid, skipped) },
	}
	if data.Exclusions, err = loader.LoadExclusions(f.exclude); err != nil {
		return result, err
	}
	result.exclusions = data.Exclusions
	printWarnings(cmd, data.Exclusions.Warnings())
	train := f.trainClassifier
	if kind == lines.Kind {
		train = f.trainLines
	}
	model, report, err := train(cmd, kind, data)
	if err != nil {
		return result, err
	}
	printWarnings(cmd, model.Warnings())
	return trained{model, data.Exclusions, func(out io.Writer) error {
		return f.printDetector(out, report, model.Threshold, loader.Skipped)
	}}, nil
}

func (f *trainFlags) trainClassifier(cmd *cobra.Command, kind string,
	data detector.Data) (*detector.Model, detector.Report, error) {
	train, valid, err := data.Load(cmd.Context())
	if err != nil {
		return nil, detector.Report{}, err
	}
	t := detector.Training{Functions: train, Valid: valid, Schedule: f.schedule}
	return kinds.Named(kind).Train(cmd.Context(), t)
}

func (f *trainFlags) trainLines(cmd *cobra.Command, _ string,
	data detector.Data) (model *detector.Model, report detector.Report, err error) {
	t := lines.Training{Data: data, Recipe: lines.Recipe{Objective: lines.DefaultObjective, Schedule: f.schedule}}
	t.Width, t.Layers = f.settings.Width, f.layers
	if cmd.Flags().Changed("dropout") {
		t.Dropout = f.settings.Dropout
	}
	if f.init != "" {
		if t.From, err = kinds.Open(f.init); err != nil {
			return nil, report, fmt.Errorf("--init: %w", err)
		}
	}
	return lines.Train(cmd.Context(), t)
}

func (f *trainFlags) printDetector(out io.Writer, report detector.Report, threshold float64,
	skipped schema.Tally) error {
	if f.json {
		return printJSON(out, struct {
			detector.Report
			Skipped schema.Tally `json:"skipped"`
		}{report, skipped})
	}
	first, v := report.Stages[0], report.Figures
	fmt.Fprintf(out, "Trained %s, with %d parameters, for %.3g epochs at %.0f examples a second on %s\n", report.Kind,
		report.Parameters, first.Epochs, first.PerSecond, first.Device)
	fmt.Fprintf(out, "Stopped because %s\n", first.Stopped)
	fmt.Fprintf(out, "On %d validation functions: PR-AUC %.3f, and F1 %.3f at the threshold %.3g\n",
		report.Valid.Functions, v.PRAUC, v.F1, threshold)
	fmt.Fprintf(out, "%d training functions, of which %d are vulnerable\n", report.Train.Functions,
		report.Train.Vulnerable)
	printReadings(out, report.Train)
	printCounts(out, "Skipped", skipped)
	return nil
}
