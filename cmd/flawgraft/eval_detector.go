package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
)

const evalDetectorHelp = `A detector is measured on labelled functions, or on both sides of pairs: precision, recall, F1, MCC,
PR-AUC, VD-S, and on pairs PrimeVul's four outcomes. Beside it stand the constant classifier, length alone
and a linear model over tokens. A model brings these and its threshold from training.

--predictions scores any detector from detect's lines, a table with id and probability, or PrimeVul's TSV.
Its own labels count where it gave any; else the threshold is 0.5, or the best on --valid. The baselines
learn from --trained-on, or else by cross-validation on INPUT.`

// detectorEvalFlags are the flags of eval that only a detector has.
type detectorEvalFlags struct {
	valid, validPredictions string
	threshold               float64
}

func (f *detectorEvalFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.valid, "valid", "", "detector: take the thresholds from this `DATASET`")
	flags.StringVar(&f.validPredictions, "valid-predictions", "",
		"detector: `FILE` with the predictions for --valid, beside --predictions")
	flags.Float64Var(&f.threshold, "threshold", 0, "detector: call a function vulnerable from this `PROBABILITY` on")
	cmd.MarkFlagsMutuallyExclusive("threshold", "valid")
}

// detectorEvalReport is what eval prints for a detector.
type detectorEvalReport struct {
	// Detector is the model's version, or the file of predictions.
	Detector string `json:"detector"`
	detector.Census
	detector.Figures
	// ThresholdFrom and BaselinesFrom say where they come from.
	ThresholdFrom string             `json:"threshold_from"`
	Baselines     []detector.Figures `json:"baselines"`
	BaselinesFrom string             `json:"baselines_from"`
	// Missing counts the functions without a prediction.
	Missing int          `json:"missing"`
	Seen    *int         `json:"seen_in_training,omitempty"`
	Skipped schema.Tally `json:"skipped"`
}

// forDetector reports whether the model or the predictions are a detector's, and opens the model.
func (f *evalFlags) forDetector(cmd *cobra.Command, input string) (model *detector.Model, is bool, err error) {
	if f.model != "" {
		model, err = kinds.Open(f.model)
		if is = !errors.Is(err, kinds.ErrNoDetector); !is {
			err = nil
		}
	} else if f.predictions != "" {
		is = dataset.HoldsDetections(f.predictions, input)
	}
	switch changed := cmd.Flags().Changed; {
	case err != nil:
	case !is && (changed("valid") || changed("valid-predictions") || changed("threshold")):
		err = usageError{errors.New("--valid, --valid-predictions and --threshold apply to a detector, not to an " +
			"editor")}
	case is && changed("treat"):
		err = usageError{errors.New("--treat applies to an editor; convert --treat writes treated pairs for a " +
			"detector")}
	case !(f.threshold >= 0 && f.threshold <= 1):
		err = usageError{errors.New("--threshold must be between 0 and 1")}
	case (f.validPredictions != "") != (f.valid != "" && f.predictions != ""):
		err = usageError{errors.New("--predictions with --valid needs --valid-predictions, and that needs both")}
	}
	return model, is, err
}

// detectorEval is the measuring of one detector, whose model is nil if it is an outside one.
type detectorEval struct {
	*evalFlags
	cmd                  *cobra.Command
	loader               *dataset.Loader
	model                *detector.Model
	train, valid, tested []detector.Function
	report               detectorEvalReport
}

func (f *evalFlags) evalDetector(cmd *cobra.Command, loader *dataset.Loader, model *detector.Model,
	inputs []string) (err error) {
	e := detectorEval{evalFlags: f, cmd: cmd, loader: loader, model: model}
	if len(f.trained) > 0 {
		if e.train, err = e.load("the training functions", f.trained...); err != nil {
			return err
		}
	}
	if f.valid != "" {
		if e.valid, err = e.load(f.valid, f.valid); err != nil {
			return err
		}
	}
	if e.tested, err = detector.Load(cmd.Context(), loader, inputs, nil); err != nil {
		return err
	}
	answers, err := e.answers()
	if err != nil {
		return err
	}
	r := &e.report
	r.Census, r.Figures = detector.Count(e.tested), detector.Measure(e.tested, answers)
	for _, baseline := range e.baselines() {
		r.Baselines = append(r.Baselines, detector.Measure(e.tested, baseline))
	}
	if !r.HasBoth() {
		printWarnings(cmd, []string{"the functions are all of one class, so most figures mean nothing"})
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), r)
	}
	return r.print(cmd.OutOrStdout())
}

func (e *detectorEval) load(name string, paths ...string) ([]detector.Function, error) {
	functions, err := detector.Load(e.cmd.Context(), e.loader, paths, nil)
	printCounts(e.cmd.ErrOrStderr(), "Skipped in "+name, e.loader.Skipped)
	if err == nil && !detector.Count(functions).HasBoth() {
		err = fmt.Errorf("%s: the functions are all of one class", paths[0])
	}
	return functions, err
}

// score returns the detector's own answers.
func (e *detectorEval) score(functions []detector.Function, predictions string) (a detector.Answers, missing int,
	err error) {
	if e.model != nil {
		probabilities, err := e.model.Probabilities(e.cmd.Context(), functions)
		return detector.AnswersAt(e.model.Info().Kind, probabilities, e.model.Threshold), 0, err
	}
	p, err := detector.ReadPredictions(predictions, functions, e.loader)
	if err != nil {
		return a, 0, err
	}
	return p.Own("predictions"), p.Missing, nil
}

func (e *detectorEval) answers() (a detector.Answers, err error) {
	r := &e.report
	if a, r.Missing, err = e.score(e.tested, e.predictions); err != nil {
		return a, err
	}
	switch r.Detector, r.Skipped = e.predictions, maps.Clone(e.loader.Skipped); {
	case e.model != nil:
		printWarnings(e.cmd, e.model.Warnings())
		r.Detector, r.Seen, r.ThresholdFrom = e.model.Info().Version(), new(e.model.Seen(e.tested)),
			"the model's validation data"
	case a.Threshold == nil:
		r.ThresholdFrom = "the predictions' own labels"
	default:
		r.ThresholdFrom = "the default, for want of --valid"
	}
	switch {
	case e.cmd.Flags().Changed("threshold"):
		a, r.ThresholdFrom = detector.AnswersAt(a.Name, a.Scores, e.threshold), "--threshold"
	case e.valid != nil:
		held, _, err := e.score(e.valid, e.validPredictions)
		if err != nil {
			return a, err
		}
		a, r.ThresholdFrom = detector.AnswersAt(a.Name, a.Scores, max(detector.Threshold(e.valid, held.Scores), 0)),
			e.evalFlags.valid
	}
	return a, nil
}

func (e *detectorEval) baselines() []detector.Answers {
	switch {
	case e.train != nil:
		e.report.BaselinesFrom = "--trained-on"
		if e.valid == nil {
			e.train, e.valid = detector.HoldOut(e.train)
		}
		return detector.FitBaselines(e.train, e.valid, e.seed).Answers(e.tested)
	case e.model == nil:
		e.report.BaselinesFrom = "cross-validation on these functions, which favours them"
		return detector.CrossValidatedBaselines(e.tested, e.seed)
	}
	e.report.BaselinesFrom = "the model's training data"
	if e.valid != nil {
		e.model.Baselines.Tune(e.valid)
	}
	return e.model.Baselines.Answers(e.tested)
}

func (r *detectorEvalReport) print(out io.Writer) error {
	fmt.Fprintf(out, "%s on %d functions, of which %d are vulnerable; figures in percent\n\n", r.Detector, r.Functions,
		r.Vulnerable)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(name string, shares ...float64) {
		for _, share := range shares {
			name += "\t" + strconv.FormatFloat(100*share, 'f', 1, 64)
		}
		fmt.Fprintln(table, name)
	}
	all := append([]detector.Figures{r.Figures}, r.Baselines...)
	fmt.Fprintln(table, "\tprecision\trecall\tF1\tMCC\tPR-AUC\tROC-AUC\tVD-S")
	for _, f := range all {
		row(f.Name, f.Precision, f.Recall, f.F1, f.MCC, f.PRAUC, f.AUC, f.VDS)
	}
	if r.Pairs != nil {
		fmt.Fprintf(table, "\n%d pairs\tP-C\tP-V\tP-B\tP-R\tordered\n", r.Pairs.Count)
		for _, f := range all {
			row(f.Name, f.Pairs.BothRight, f.Pairs.BothVulnerable, f.Pairs.BothBenign, f.Pairs.Reversed,
				f.Pairs.Ordered)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprint(out, "\nThreshold: ")
	if r.Threshold != nil {
		fmt.Fprintf(out, "%.3g, from ", *r.Threshold)
	}
	fmt.Fprintf(out, "%s\nBaselines: from %s\n", r.ThresholdFrom, r.BaselinesFrom)
	if r.Missing > 0 {
		fmt.Fprintf(out, "No prediction for %d functions, which count as called normal\n", r.Missing)
	}
	if r.Seen != nil {
		fmt.Fprintf(out, "Seen in training: %d of the %d functions\n", *r.Seen, r.Functions)
	}
	printReadings(out, r.Census)
	printCounts(out, "Skipped", r.Skipped)
	return nil
}
