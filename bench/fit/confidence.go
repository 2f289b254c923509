package main

import (
	"cmp"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/ml/forest"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

const confidencePenalty, triggerPenalty, directionPenalty = 20, 6, 5

// byRun is a feature of the rows that a run has judged. Those are far more often true than a draw is, as a run mostly
// says nothing, so they get an intercept of their own, which is then dropped.
const byRun = "by-run"

var growth = forest.Settings{Trees: 80, Leaf: 8, Tried: 0.25}

// example is a finding with its class.
type example struct {
	*analysis.Finding
	isPositive, isByRun bool
	project             string
}

// corpus has the judged edits as examples of truth, of ordinary use, and of what could have been released.
type corpus struct{ truths, ordinary, latent []example }

func (c *corpus) add(v verdict, f *analysis.Finding) {
	// No more is kept, so that the project can be freed.
	f = &analysis.Finding{Finding: absint.Finding{Rule: f.Rule, CWE: f.CWE, Traits: f.Traits, Warrant: f.Warrant}}
	as := func(isPositive bool) example { return example{f, isPositive, v.Outcome != "", v.Project} }
	if c.truths = append(c.truths, as(v.Verdict == "yes")); v.Verdict != "yes" || v.Outcome != "" {
		return
	}
	if v.Trigger != "" && f.MayBeOrdinary() {
		c.ordinary = append(c.ordinary, as(v.Trigger == "ordinary" || v.Trigger == "always"))
	}
	if v.IsShipped != nil && f.MayBeLatent() {
		c.latent = append(c.latent, as(*v.IsShipped && v.Trigger != "always"))
	}
}

func readCorpus(sources string, outcomes []string) (c corpus) {
	verdicts := readVerdicts(outcomes)
	slices.SortStableFunc(verdicts, func(a, b verdict) int { return strings.Compare(a.Project, b.Project) })
	var open *analysis.Project
	gone, name := map[string]int{}, ""
	for _, v := range verdicts {
		if v.Project != name {
			open, _ = openProject(filepath.Join(sources, v.Project))
			name = v.Project
		}
		if f := v.finding(open); f == nil || f.Rule != v.Rule && v.Verdict == "other" {
			gone[v.Verdict]++
		} else {
			c.add(v, f)
		}
	}
	log.Printf("%d judged edits have a finding; these no longer have: %v", len(c.truths), gone)
	return c
}

// fitVerdicts writes the models of truth and of triggers to a folder.
func fitVerdicts(sources, folder string, outcomes []string) {
	c := readCorpus(sources, outcomes)
	crossValidate("true", c.truths, func(others []example) estimator {
		truth := fitTruth(others)
		return func(f *analysis.Finding) float64 { return truth.Of(f, f.Features()) }
	})
	truth := fitTruth(c.truths)
	trees, err := truth.Bytes()
	check(cmp.Or(err, os.WriteFile(filepath.Join(folder, "confidence.forest"), trees, 0o644)))
	write(folder, "confidence.txt", truth.Table)
	write(folder, "ordinary.txt", fitTrigger("ordinary", c.ordinary))
	write(folder, "latent.txt", fitTrigger("latent", c.latent))
}

func fitTrigger(what string, examples []example) linear.Table {
	crossValidate(what, examples, func(others []example) estimator {
		table := fitTable(others, triggerPenalty)
		return func(f *analysis.Finding) float64 { return table.Probability(f.Features()) }
	})
	return fitTable(examples, triggerPenalty)
}

func fitTruth(examples []example) analysis.Truth {
	sets := make([]forest.Example, len(examples))
	for i, e := range examples {
		if sets[i] = (forest.Example{Traits: e.AllTraits(), Positive: e.isPositive}); e.isByRun {
			sets[i].Traits = append(sets[i].Traits, byRun)
		}
	}
	return analysis.Truth{Table: fitTable(examples, confidencePenalty), Forest: forest.Fit(sets, growth)}
}

func fitTable(examples []example, penalty float64) linear.Table {
	rows := make([]linear.Row, len(examples))
	for i, e := range examples {
		if rows[i] = (linear.Row{Features: e.Features(), Positive: e.isPositive}); e.isByRun {
			rows[i].Features = append(rows[i].Features, linear.Feature{Name: byRun, Value: 3})
		}
	}
	table := pruned(linear.FitTable(rows, penalty))
	delete(table, byRun)
	return table
}

func fitDirection(fixes []dataset.Record) linear.Table {
	var rows []linear.Row
	for _, fix := range fixes {
		if f := judge(fix.Fixed, fix.Vulnerable, analysis.Place{}); f != nil {
			rows = append(rows, linear.Row{Features: f.DirectionFeatures(), Positive: true})
		}
		if f := judge(fix.Vulnerable, fix.Fixed, analysis.Place{}); f != nil {
			rows = append(rows, linear.Row{Features: f.DirectionFeatures()})
		}
	}
	return pruned(linear.FitTable(rows, directionPenalty))
}

// withoutRare takes out of some rows the features that few of them have.
func withoutRare(rows []linear.Row, least int) []linear.Row {
	counts := map[string]int{}
	for _, row := range rows {
		for _, f := range row.Features {
			counts[f.Name]++
		}
	}
	isRare := func(f linear.Feature) bool { return counts[f.Name] < least }
	for i := range rows {
		rows[i].Features = slices.DeleteFunc(rows[i].Features, isRare)
	}
	return rows
}

func pruned(table linear.Table) linear.Table {
	const least = 0.02
	maps.DeleteFunc(table, func(_ string, weight float64) bool { return math.Abs(weight) < least })
	return table
}

type estimator = func(*analysis.Finding) float64

// crossValidate prints a model's calibration on the judges' verdicts of projects that it was not fitted on.
func crossValidate(what string, examples []example, fit func([]example) estimator) {
	const folds, bins = 4, 20
	foldOf := map[string]int{}
	for _, e := range examples {
		if _, isDealt := foldOf[e.project]; !isDealt {
			foldOf[e.project] = len(foldOf) % folds
		}
	}
	var all, positive [bins]int
	for fold := range folds {
		estimate := fit(slices.DeleteFunc(slices.Clone(examples),
			func(e example) bool { return foldOf[e.project] == fold }))
		for _, e := range examples {
			if foldOf[e.project] != fold || e.isByRun {
				continue
			}
			bin := min(int(bins*estimate(e.Finding)), bins-1)
			if all[bin]++; e.isPositive {
				positive[bin]++
			}
		}
	}
	for bin, count := range all {
		if count > 0 {
			log.Printf("from %.2f: %d of %d %s (%.0f%%)", float64(bin)/bins, positive[bin], count, what,
				100*float64(positive[bin])/float64(count))
		}
	}
}
