package main

import (
	"context"
	"log"
	"maps"
	"math"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/generate/spot"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// The policy.
const (
	// leastCore is the core's share of all samples. It has 56% of real fixes, and projects differ by several points.
	leastCore = 0.58
	// leastKept is the share that stays of any kind.
	leastKept = 0.02
	// large is the number of samples from which a project would drown the others out. It only limits the families.
	large = 4000
)

// allowances says how many times as common as in real fixes a family may be, beside the core families. The less that
// its samples teach a detector about real fixes, the lower that is. These are the families that a checker of their own
// makes, so that a function need not be searched for them.
var allowances = map[cwe.Family]float64{
	cwe.FamilyUninit: 4.5, choose.DataRace: 3, cwe.FamilyTermination: 3, cwe.FamilyNull: 2, cwe.FamilyLeak: 0.5,
	cwe.FamilyLock: 0.5,
}

var (
	// mostFailures is the share of real fixes that need a failed call. The core and the other families each get half.
	mostFailures = cwe.RealTriggers.Of(string(schema.TriggerFailure))
	// mostOrdinary is a little above the share of real fixes, since judges find that some of these need unusual data.
	mostOrdinary = 1.2 * (cwe.RealTriggers.Of(string(schema.TriggerOrdinary)) +
		cwe.RealTriggers.Of(string(schema.TriggerAlways)))
)

type kind struct {
	family  cwe.Family
	trigger schema.Trigger
	// lift is rounded, so that flaws can be counted.
	lift float64
}

// tally counts flaws.
type tally map[kind]float64

// kept counts those of some kinds that pass the bars.
func (t tally) kept(bars linear.Table, is func(kind) bool) (kept float64) {
	for k, count := range t {
		if is(k) {
			kept += count * choose.BarIn(bars, k.family, k.trigger).Share(k.lift)
		}
	}
	return kept
}

func isAny(kind) bool        { return true }
func isOrdinary(k kind) bool { return k.trigger == schema.TriggerOrdinary }
func isCore(k kind) bool     { return cwe.IsCore(k.family) }

func hasTrigger(trigger schema.Trigger, ofCore bool) func(kind) bool {
	return func(k kind) bool { return k.trigger == trigger && isCore(k) == ofCore }
}

func (t tally) share(bars linear.Table, is func(kind) bool) float64 {
	return t.kept(bars, is) / t.kept(bars, isAny)
}

// fitMix returns a bar for each kind that the projects give far more often than real fixes have it.
func fitMix(projects []string, fixes []dataset.Record) linear.Table {
	fixed := tally{}
	for _, fix := range fixes {
		if len(fix.CWE) > 0 {
			fixed[kind{family: choose.FamilyOf(cwe.Number(fix.CWE[0]))}]++
		}
	}
	groups := []tally{{}}
	for _, root := range projects {
		own := flawsOf(root)
		size := own.kept(nil, isAny)
		log.Printf("%s: %.0f flaws", root, size)
		if size >= large {
			groups = append(groups, own)
			continue
		}
		for k, count := range own {
			groups[0][k] += count
		}
	}
	return barsFor(fixed, groups)
}

// flawsOf counts the flaws that a project would give if nothing were thinned.
func flawsOf(root string) tally {
	const steps = 20
	options, flaws := defaultOptions(), tally{}
	options.IsUnthinned = true
	whole := func(b *generate.Batch) *generate.Batch { return b }
	for b := range generate.Run(context.Background(), generate.NewPlan([]string{root}), options, whole) {
		for i, f := range b.Findings {
			lift := spot.Of(syntax.Tokenize(b.Samples[i].Vulnerable), syntax.Tokenize(b.Samples[i].Fixed)).Lift()
			flaws[kind{choose.FamilyOf(f.CWE[0]), f.Trigger, math.Round(lift*steps) / steps}]++
		}
	}
	return flaws
}

// barsFor raises the bar of every kind that is too common, a step at a time, until none is. The first group decides the
// bars of the triggers, and each group limits the families.
func barsFor(fixed tally, groups []tally) linear.Table {
	const step = 0.02
	bars := linear.Table{}
	for isRaised := true; isRaised; {
		isRaised = false
		before := maps.Clone(bars)
		raise := func(name string, group tally, is func(kind) bool, isTooCommon bool) {
			if isTooCommon && group.kept(before, is) > leastKept*group.kept(nil, is) {
				bars[name], isRaised = before[name]+step, true
			}
		}
		raiseTrigger := func(trigger schema.Trigger, ofCore, isTooCommon bool) {
			raise(choose.TriggerKind(trigger, ofCore), groups[0], hasTrigger(trigger, ofCore), isTooCommon)
		}
		// The commonest kinds go first, since the other shares depend on them.
		for _, ofCore := range [...]bool{false, true} {
			failures := groups[0].share(before, hasTrigger(schema.TriggerFailure, ofCore))
			raiseTrigger(schema.TriggerFailure, ofCore, failures > mostFailures/2)
		}
		if isRaised {
			continue
		}
		for family, allowance := range allowances {
			isOwn := func(k kind) bool { return k.family == family }
			most := allowance * fixed.kept(nil, isOwn) / fixed.kept(nil, isCore)
			for _, group := range groups {
				raise(string(family), group, isOwn, group.kept(before, isOwn) > most*group.kept(before, isCore))
			}
		}
		if isRaised {
			continue
		}
		raiseTrigger(schema.TriggerOrdinary, true, groups[0].share(before, isOrdinary) > mostOrdinary)
		raiseTrigger(schema.TriggerState, false, groups[0].share(before, isCore) < leastCore)
	}
	return bars
}
