package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor/graft"
	"github.com/flawgraft/flawgraft/internal/neural/editors"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
)

// editorTraining returns the kind's defaults with what the flags change.
func (f *trainFlags) editorTraining(cmd *cobra.Command, kind string) editors.Training {
	usual, t := editors.Defaults(kind), editors.Training{Settings: f.settings, Schedule: f.schedule}
	t.Epochs, t.Rate = cmp.Or(t.Epochs, usual.Epochs), cmp.Or(t.Rate, usual.Rate)
	t.Width, t.Beam = cmp.Or(t.Width, usual.Width), cmp.Or(t.Beam, usual.Beam)
	t.MaxEdits = cmp.Or(t.MaxEdits, usual.MaxEdits)
	if !cmd.Flags().Changed("dropout") {
		t.Dropout = usual.Dropout
	}
	return t
}

func (f *trainFlags) trainEditor(cmd *cobra.Command, kind string, loader *dataset.Loader,
	inputs []string) (result trained, err error) {
	t := f.editorTraining(cmd, kind)
	data := editors.Data{
		Inputs: inputs, Valid: f.valid, Exclude: f.exclude,
		OnValid: func(skipped schema.Tally) { printCounts(cmd.ErrOrStderr(), "Skipped in "+f.valid, skipped) },
		OnExclusions: func(e *dataset.Exclusions) {
			result.exclusions = e
			printWarnings(cmd, e.Warnings())
		},
	}
	if t.Pairs, t.Valid, err = data.Load(cmd.Context(), kind, loader); err != nil {
		return result, err
	}
	t.Pairs, t.Valid = f.treat(cmd, t.Pairs), f.treat(cmd, t.Valid)
	model, report, err := editors.Train(cmd.Context(), kind, t)
	if err != nil && report.Neural != nil {
		printCounts(cmd.ErrOrStderr(), "Unusable", report.Neural.Unusable)
	}
	return trained{model, result.exclusions, func(out io.Writer) error {
		if report.Neural != nil {
			return f.printNeuralEditor(out, *report.Neural, loader.Skipped)
		}
		return f.printGraft(out, *report.Graft, loader.Skipped)
	}}, err
}

func (f *trainFlags) treat(cmd *cobra.Command, pairs []schema.Pair) []schema.Pair {
	pairs, untreated := f.treatment.Pairs(pairs, f.schedule.Seed)
	if untreated > 0 {
		warning := fmt.Sprintf("%d of %d pairs could not be treated, and are used as they are", untreated, len(pairs))
		printWarnings(cmd, []string{warning})
	}
	return pairs
}

func (f *trainFlags) printGraft(out io.Writer, report graft.Report, skipped schema.Tally) error {
	if f.json {
		return printJSON(out, struct {
			graft.Report
			Skipped schema.Tally `json:"skipped"`
		}{report, skipped})
	}
	fmt.Fprintf(out, "Trained on %d pairs: one edit undoes %d of the fixes and a part of %d more; %d do not parse\n",
		report.Pairs, report.Exact, report.Partial, report.Unparsed)
	fmt.Fprintf(out, "%d templates, %d patterns, %d trees; first choice right for %.1f%% of %d validation pairs\n",
		report.Templates, report.Patterns, report.Trees, 100*report.ValidFirst, report.ValidPairs)
	printCounts(out, "Skipped", skipped)
	return nil
}

func (f *trainFlags) printNeuralEditor(out io.Writer, report neuraleditor.Report, skipped schema.Tally) error {
	if f.json {
		return printJSON(out, struct {
			neuraleditor.Report
			Skipped schema.Tally `json:"skipped"`
		}{report, skipped})
	}
	fmt.Fprintf(out, "Trained on %d pairs for %.3g epochs, at %.3g pairs a second on %s\n", report.Pairs, report.Epochs,
		report.PerSecond, report.Device)
	fmt.Fprintf(out, "Stopped because %s; the loss is %.3f on %d validation pairs\n", report.Stopped, report.ValidLoss,
		report.ValidPairs)
	printCounts(out, "Unusable", report.Unusable)
	printCounts(out, "Skipped", skipped)
	return nil
}
