package main

import (
	"log"
	"maps"
	"math"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

const confidencePenalty = 5

func fitConfidence(sources string) linear.Table {
	var rows []linear.Row
	var projects []string
	var open *analysis.Project
	gone, name := map[string]int{}, ""
	for _, v := range readVerdicts() {
		if v.Project != name {
			open, name = openProject(filepath.Join(sources, v.Project)), v.Project
		}
		if f := v.finding(open); f == nil || f.Rule != v.Rule && v.Verdict == "other" {
			gone[v.Verdict]++
		} else {
			rows = append(rows, linear.Row{Features: f.Features(), Positive: v.Verdict == "yes"})
			projects = append(projects, v.Project)
		}
	}
	log.Printf("%d judged edits have a finding; these no longer have: %v", len(rows), gone)
	crossValidate(rows, projects)
	return pruned(linear.FitTable(rows, confidencePenalty))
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
	return pruned(linear.FitTable(rows, confidencePenalty))
}

func pruned(table linear.Table) linear.Table {
	const least = 0.05
	maps.DeleteFunc(table, func(_ string, weight float64) bool { return math.Abs(weight) < least })
	return table
}

// crossValidate prints how many findings pass some thresholds, and how many of those are true, in projects that the
// table was not fitted on.
func crossValidate(rows []linear.Row, projects []string) {
	const folds = 6
	foldOf := map[string]int{}
	for _, name := range projects {
		if _, isDealt := foldOf[name]; !isDealt {
			foldOf[name] = len(foldOf) % folds
		}
	}
	confidences := make([]float64, len(rows))
	for fold := range folds {
		var others []linear.Row
		for i, row := range rows {
			if foldOf[projects[i]] != fold {
				others = append(others, row)
			}
		}
		table := linear.FitTable(others, confidencePenalty)
		for i, row := range rows {
			if foldOf[projects[i]] == fold {
				confidences[i] = table.Probability(row.Features)
			}
		}
	}
	for _, least := range [...]float64{0, 0.7, 0.75, 0.8, 0.85, 0.9} {
		passed, right := 0, 0
		for i, row := range rows {
			if confidences[i] >= least {
				passed++
				if row.Positive {
					right++
				}
			}
		}
		log.Printf("confidence from %.2f: %d of %d true (%.1f%%)", least, right, passed,
			100*float64(right)/float64(passed))
	}
}
