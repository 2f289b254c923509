package main

import (
	"log"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

const confidencePenalty, ordinaryPenalty, directionPenalty = 35, 10, 5

// byRun is a feature of the rows that a run has judged. Those are far more often true than a draw is, as a run mostly
// says nothing, so they get an intercept of their own, which is then dropped.
const byRun = "by-run"

// example is a row with the project that it is from.
type example struct {
	linear.Row
	project string
}

// fitVerdicts returns the tables of truth and of ordinary use.
func fitVerdicts(sources string, outcomes []string) (confidence, ordinary linear.Table) {
	var truths, uses []example
	var open *analysis.Project
	gone, name := map[string]int{}, ""
	for _, v := range readVerdicts(outcomes) {
		if v.Project != name {
			open, _ = openProject(filepath.Join(sources, v.Project))
			name = v.Project
		}
		f := v.finding(open)
		if f == nil || f.Rule != v.Rule && v.Verdict == "other" {
			gone[v.Verdict]++
			continue
		}
		truth := example{linear.Row{Features: f.Features(), Positive: v.Verdict == "yes"}, v.Project}
		if v.Outcome != "" {
			truth.Features = append(truth.Features, linear.Feature{Name: byRun, Value: 3})
		} else if truth.Positive && v.Trigger != "" && f.MayBeOrdinary() {
			use := truth
			use.Positive = v.Trigger == "ordinary" || v.Trigger == "always"
			uses = append(uses, use)
		}
		truths = append(truths, truth)
	}
	log.Printf("%d judged edits have a finding; these no longer have: %v", len(truths), gone)
	crossValidate("true", truths, confidencePenalty)
	crossValidate("ordinary", uses, ordinaryPenalty)
	confidence = fit(truths, confidencePenalty)
	delete(confidence, byRun)
	return confidence, fit(uses, ordinaryPenalty)
}

func fit(examples []example, penalty float64) linear.Table {
	rows := make([]linear.Row, len(examples))
	for i, e := range examples {
		rows[i] = e.Row
	}
	return pruned(linear.FitTable(rows, penalty))
}

func fitDirection(fixes []dataset.Record) linear.Table {
	var rows []linear.Row
	for _, fix := range fixes {
		if f := judge(fix.Fixed, fix.Vulnerable, analysis.Place{}); f != nil {
			rows = append(rows, linear.Row{Features: f.Features(), Positive: true})
		}
		if f := judge(fix.Vulnerable, fix.Fixed, analysis.Place{}); f != nil {
			rows = append(rows, linear.Row{Features: f.Features()})
		}
	}
	return pruned(linear.FitTable(rows, directionPenalty))
}

func pruned(table linear.Table) linear.Table {
	const least = 0.03
	maps.DeleteFunc(table, func(_ string, weight float64) bool { return math.Abs(weight) < least })
	return table
}

// crossValidate prints a table's calibration on projects that it was not fitted on.
func crossValidate(what string, examples []example, penalty float64) {
	const folds, bins = 4, 10
	foldOf := map[string]int{}
	for _, e := range examples {
		if _, isDealt := foldOf[e.project]; !isDealt {
			foldOf[e.project] = len(foldOf) % folds
		}
	}
	var all, positive [bins]int
	for fold := range folds {
		table := fit(slices.DeleteFunc(slices.Clone(examples),
			func(e example) bool { return foldOf[e.project] == fold }), penalty)
		for _, e := range examples {
			if bin := min(int(bins*table.Probability(e.Features)), bins-1); foldOf[e.project] == fold {
				if all[bin]++; e.Positive {
					positive[bin]++
				}
			}
		}
	}
	for bin, count := range all {
		if count > 0 {
			log.Printf("from %.1f: %d of %d %s (%.0f%%)", float64(bin)/bins, positive[bin], count, what,
				100*float64(positive[bin])/float64(count))
		}
	}
}
