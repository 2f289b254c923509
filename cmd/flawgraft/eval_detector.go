package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/kinds"
	"github.com/flawgraft/flawgraft/internal/report"
)

const evalDetectorHelp = `A detector is measured on labelled functions, or on both sides of pairs: precision, recall,
F1, MCC, PR-AUC, VD-S, and on pairs PrimeVul's four outcomes. Beside it stand the constant classifier, length
alone and a linear model over tokens. A model brings these and its threshold from training.

A detector that ranks lines also gets top-1, top-5 and MRR. The right lines of a vulnerable function are
its flaw_lines, and those of the first statement that its fix touches.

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
	detection.Report
	// Lines is nil unless the detector ranks lines.
	Lines *detector.LineFigures `json:"lines,omitempty"`
	// Missing counts the functions without a prediction.
	Missing int `json:"missing"`
	// Partial is set if the figures leave them out.
	Partial bool         `json:"partial,omitempty"`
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
		is = dataset.Reader{Map: &f.columns}.HoldsDetections(f.predictions, input)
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

func (f *evalFlags) evalDetector(cmd *cobra.Command, loader *dataset.Loader, model *detector.Model,
	inputs []string) error {
	evaluation := detection.Evaluation{Seed: f.seed, ValidName: f.valid}
	if cmd.Flags().Changed("threshold") {
		evaluation.Threshold = &f.threshold
	}
	if len(f.trained) > 0 {
		train, err := loadBothClasses(cmd, loader, "the training functions", f.trained...)
		if err != nil {
			return err
		}
		evaluation.Train = detector.Examples(train)
	}
	if f.valid != "" {
		valid, err := loadBothClasses(cmd, loader, f.valid, f.valid)
		if err != nil {
			return err
		}
		answers, err := f.answersOf(cmd.Context(), model, f.validPredictions, valid, loader)
		if err != nil {
			return err
		}
		if !detector.Count(answers.functions).HasBoth() {
			return fmt.Errorf("%s: it answers for functions of one class only", f.validPredictions)
		}
		evaluation.Valid, evaluation.ValidScores = detector.Examples(answers.functions), answers.Scores
	}
	tested, err := detector.Load(cmd.Context(), loader, inputs, nil)
	if err != nil {
		return err
	}
	answers, err := f.answersOf(cmd.Context(), model, f.predictions, tested, loader)
	if err != nil {
		return err
	}
	r := detectorEvalReport{Detector: f.predictions, Partial: len(answers.functions) < len(tested)}
	tested, r.Census = answers.functions, detector.Count(answers.functions)
	if model != nil {
		printWarnings(cmd, model.Warnings())
		r.Detector, r.Seen, evaluation.Fitted = model.Info().Version(), new(model.Seen(tested)), &model.Baselines
	}
	if err := f.columns.CheckUsed(); err != nil {
		return err
	}
	r.Report = evaluation.Run(detector.Examples(tested), answers.Answers)
	r.Lines = detector.MeasureLines(tested, answers.lines)
	r.Missing, r.Skipped = answers.missing, loader.Skipped
	printWarnings(cmd, r.Warnings())
	if f.json {
		return printJSON(cmd.OutOrStdout(), r)
	}
	return r.print(cmd.OutOrStdout())
}

func loadBothClasses(cmd *cobra.Command, loader *dataset.Loader, name string,
	paths ...string) ([]detector.Function, error) {
	functions, err := detector.Load(cmd.Context(), loader, paths, nil)
	printCounts(cmd.ErrOrStderr(), "Skipped in "+name, loader.Skipped)
	if err == nil && !detector.Count(functions).HasBoth() {
		err = fmt.Errorf("%s: the functions are all of one class", paths[0])
	}
	return functions, err
}

// rankedAnswers are a detector's answers, with the lines that it named for each function.
type rankedAnswers struct {
	detection.Answers
	// functions are those that it got to.
	functions []detector.Function
	lines     [][]int
	missing   int
}

// answersOf returns the model's answers, or without a model those in the file of predictions.
func (f *evalFlags) answersOf(ctx context.Context, model *detector.Model, predictions string,
	functions []detector.Function, loader *dataset.Loader) (a rankedAnswers, err error) {
	if model != nil {
		detections, err := model.Detect(ctx, functions)
		var probabilities []float64
		for _, d := range detections {
			probabilities, a.lines = append(probabilities, d.Probability), append(a.lines, d.Lines)
		}
		a.Answers, a.functions = detection.AnswersAt(model.Info().Kind, probabilities, model.Threshold), functions
		return a, err
	}
	p, err := detection.ReadPredictions(predictions, &f.columns, detector.Examples(functions), loader)
	if err != nil {
		return a, err
	}
	kept := p.Narrow()
	for i, at := range kept {
		function := functions[at]
		function.Paired = function.Paired && i+1 < len(kept) && kept[i+1] == at+1
		a.functions, a.lines = append(a.functions, function), append(a.lines, p.Lines(i))
	}
	a.Answers, a.missing = p.Own("predictions"), p.Missing
	return a, nil
}

func (r *detectorEvalReport) tables() []*report.Table {
	add := func(t *report.Table, name string, shares ...float64) {
		var cells []report.Cell
		for _, share := range shares {
			cells = append(cells, report.Cellf("%.1f", 100*share))
		}
		t.Add(name, cells...)
	}
	all := append([]detection.Figures{r.Figures}, r.Baselines...)
	classes := report.NewTable("", "precision", "recall", "F1", "MCC", "PR-AUC", "ROC-AUC", "VD-S")
	for _, f := range all {
		add(classes, f.Name, f.Precision, f.Recall, f.F1, f.MCC, f.PRAUC, f.AUC, f.VDS)
	}
	tables := []*report.Table{classes}
	if r.Pairs != nil {
		pairs := report.NewTable(fmt.Sprintf("%d pairs", r.Pairs.Count), "P-C", "P-V", "P-B", "P-R", "ordered")
		for _, f := range all {
			p := f.Pairs
			add(pairs, f.Name, p.BothRight, p.BothVulnerable, p.BothBenign, p.Reversed, p.Ordered)
		}
		tables = append(tables, pairs)
	}
	if l := r.Lines; l != nil {
		lines := report.NewTable(fmt.Sprintf("lines of %d flaws", l.Functions), "top-1", "top-5", "MRR")
		add(lines, r.Name, l.Top1, l.Top5, l.MRR)
		add(lines, "chance", l.Chance.Top1, l.Chance.Top5, l.Chance.MRR)
		tables = append(tables, lines)
	}
	return tables
}

func (r *detectorEvalReport) print(out io.Writer) error {
	fmt.Fprintf(out, "%s on %d functions, of which %d are vulnerable; figures in percent\n", r.Detector, r.Functions,
		r.Vulnerable)
	for _, table := range r.tables() {
		fmt.Fprint(out, "\n", table.Text())
	}
	fmt.Fprint(out, "\nThreshold: ")
	if r.Threshold != nil {
		fmt.Fprintf(out, "%.3g, from ", *r.Threshold)
	}
	fmt.Fprintf(out, "%s\nBaselines: from %s\n", r.ThresholdFrom, r.BaselinesFrom)
	if r.Partial {
		fmt.Fprintf(out, "Partial run: the figures leave out %d functions that have no prediction\n", r.Missing)
	} else if r.Missing > 0 {
		fmt.Fprintf(out, "Only flagged functions are listed, so the other %d count as called normal\n", r.Missing)
	}
	if r.Seen != nil {
		fmt.Fprintf(out, "Seen in training: %d of the %d functions\n", *r.Seen, r.Functions)
	}
	printReadings(out, r.Census)
	printCounts(out, "Skipped", r.Skipped)
	return nil
}
