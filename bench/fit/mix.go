package main

import (
	"context"
	"log"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// A kind is thinned to at most so many times as common as it is in real fixes, beside the core families.
const allowance = 1.5

// thinnable has those that a checker of their own makes, so that a function need not be searched for them.
var thinnable = []cwe.Family{cwe.FamilyNull, cwe.FamilyLeak, cwe.FamilyUninit, cwe.FamilyLock, cwe.FamilyTermination}

// tally counts flaws by family.
type tally map[cwe.Family]float64

func (t tally) besideCore(family cwe.Family) float64 {
	var all float64
	for own, count := range t {
		if choose.IsCore(own) {
			all += count
		}
	}
	return t[family] / all
}

// fitMix returns the share to keep of each kind that the projects give far more often than real fixes have it.
func fitMix(projects []string, fixes []dataset.Record) linear.Table {
	fixed := tally{}
	for _, fix := range fixes {
		if len(fix.CWE) > 0 {
			fixed[cwe.FamilyOf(cwe.Number(fix.CWE[0]))]++
		}
	}
	settings := generate.Settings{PerFunction: 1, MinEvidence: "flow", Mix: choose.MixReal}
	options, err := settings.Load("", 0)
	check(err)
	options.IsUnthinned = true
	ours, failures := tally{}, tally{}
	findingsOf := func(b *generate.Batch) []*analysis.Finding { return b.Findings }
	for findings := range generate.Run(context.Background(), generate.NewPlan(projects), options, findingsOf) {
		for _, f := range findings {
			if ours[cwe.FamilyOf(f.CWE[0])]++; f.Trigger == schema.TriggerFailure {
				failures[cwe.FamilyOf(f.CWE[0])]++
			}
		}
	}
	log.Printf("real fixes: %v\nsamples: %v\nwith a failed call: %v", fixed, ours, failures)
	return keptShares(fixed, ours, failures)
}

// mostFailures is the share of samples that may need a failed call: twice that of real fixes.
var mostFailures = 2 * cwe.RealTriggers.Of(string(schema.TriggerFailure))

// keptShares thins the failed calls first, since they are what makes most families too common. Those of the core go
// last, and a few of the others always stay.
func keptShares(fixed, ours, failures tally) linear.Table {
	const least = 5
	for cut := 0; ; cut++ {
		table := linear.Table{
			choose.FailureKind(cwe.FamilyNull):   float64(max(100-cut, least)) / 100,
			choose.FailureKind(cwe.FamilyBounds): float64(min(200-least-cut, 100)) / 100,
		}
		left, failing := tally{}, tally{}
		for family := range ours {
			failing[family] = table[choose.FailureKind(family)] * failures[family]
			left[family] = ours[family] - failures[family] + failing[family]
		}
		var all, allFailing float64
		for family := range ours {
			kept, most := 1.0, allowance*fixed.besideCore(family)
			if slices.Contains(thinnable, family) && left.besideCore(family) > most {
				kept = most / left.besideCore(family)
				table[string(family)] = kept
			}
			all, allFailing = all+kept*left[family], allFailing+kept*failing[family]
		}
		if allFailing <= mostFailures*all {
			return table
		}
	}
}
