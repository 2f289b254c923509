package main

import (
	"context"
	"log"
	"maps"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// The policy.
const (
	// allowance is how many times as common as in real fixes a family may be, beside the core families. Null
	// dereferences teach least and get leanAllowance.
	allowance, leanAllowance = 2.5, 1.5
	// leastCore is the core's share of all samples. It has 56% of real fixes, and projects differ by several points.
	leastCore = 0.61
	// leastKept is the share that stays of any kind.
	leastKept = 0.02
	// large is the number of samples from which a project would drown the others out. It only limits the families.
	large = 4000
)

// The shares of samples that may need a failed call, and that ordinary use may hit, are those of real fixes.
var (
	mostFailures = cwe.RealTriggers.Of(string(schema.TriggerFailure))
	mostOrdinary = cwe.RealTriggers.Of(string(schema.TriggerOrdinary)) +
		cwe.RealTriggers.Of(string(schema.TriggerAlways))
)

// thinnable has the families that a checker of their own makes, so that a function need not be searched for them.
var thinnable = []cwe.Family{
	cwe.FamilyNull, cwe.FamilyLeak, cwe.FamilyUninit, cwe.FamilyLock, choose.DataRace, cwe.FamilyTermination,
}

type kind struct {
	family  cwe.Family
	trigger schema.Trigger
}

// tally counts flaws.
type tally map[kind]float64

// share returns that of some kinds among the flaws that a table keeps.
func (t tally) share(kept linear.Table, is func(kind) bool) float64 {
	var some, all float64
	for k, count := range t {
		count *= choose.KeptShare(kept, k.family, k.trigger)
		if all += count; is(k) {
			some += count
		}
	}
	return some / all
}

func isCore(k kind) bool { return cwe.IsCore(k.family) }

func (t tally) besideCore(kept linear.Table, family cwe.Family) float64 {
	return t.share(kept, func(k kind) bool { return k.family == family }) / t.share(kept, isCore)
}

// fitMix returns the share to keep of each kind that the projects give far more often than real fixes have it.
func fitMix(projects []string, fixes []dataset.Record) linear.Table {
	fixed := tally{}
	for _, fix := range fixes {
		if len(fix.CWE) > 0 {
			fixed[kind{family: choose.FamilyOf(cwe.Number(fix.CWE[0]))}]++
		}
	}
	options := defaultOptions()
	options.IsUnthinned = true
	findingsOf := func(b *generate.Batch) []*analysis.Finding { return b.Findings }
	groups := []tally{{}}
	for _, root := range projects {
		own, count := tally{}, 0
		plan := generate.NewPlan([]string{root})
		for findings := range generate.Run(context.Background(), plan, options, findingsOf) {
			for _, f := range findings {
				own[kind{choose.FamilyOf(f.CWE[0]), f.Trigger}]++
				count++
			}
		}
		if count >= large {
			groups = append(groups, own)
			continue
		}
		for k, count := range own {
			groups[0][k] += count
		}
	}
	log.Printf("real fixes: %v\nsamples: %v", fixed, groups)
	return keptShares(fixed, groups)
}

// keptShares thins what is least like real fixes first: outside the core, the flaws that need a failed call and then
// those with no source outside. The first group decides those shares, and each group limits the families.
func keptShares(fixed tally, groups []tally) linear.Table {
	const step = 0.01
	coreFailure := choose.TriggerKind(schema.TriggerFailure, true)
	state := choose.TriggerKind(schema.TriggerState, false)
	coreOrdinary := choose.TriggerKind(schema.TriggerOrdinary, true)
	triggers := linear.Table{
		choose.TriggerKind(schema.TriggerFailure, false): leastKept, coreFailure: 1, coreOrdinary: 1, state: 1,
	}
	for {
		kept := maps.Clone(triggers)
		for _, family := range thinnable {
			most := allowance * fixed.besideCore(nil, family)
			if family == cwe.FamilyNull {
				most *= leanAllowance / allowance
			}
			for _, group := range groups {
				if over := group.besideCore(kept, family) / most; over > 1 {
					kept[string(family)] = max(choose.KeptShare(kept, family, "")/over, leastKept)
				}
			}
		}
		isFailure := func(k kind) bool { return k.trigger == schema.TriggerFailure }
		isOrdinary := func(k kind) bool { return k.trigger == schema.TriggerOrdinary }
		switch {
		case groups[0].share(kept, isOrdinary) > mostOrdinary && triggers[coreOrdinary] > leastKept:
			triggers[coreOrdinary] -= step
		case groups[0].share(kept, isFailure) > mostFailures && triggers[coreFailure] > leastKept:
			triggers[coreFailure] -= step
		case groups[0].share(kept, isCore) < leastCore && triggers[state] > leastKept:
			triggers[state] -= step
		default:
			return kept
		}
	}
}
