package analysis

import (
	"cmp"
	_ "embed" // the weights
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/forest"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// bench/fit makes the tables.
var (
	//go:embed confidence.txt
	confidenceText string
	//go:embed confidence.forest
	confidenceTrees []byte
	//go:embed ordinary.txt
	ordinaryText string
	//go:embed latent.txt
	latentText string
	//go:embed direction.txt
	directionText string

	confidenceTable, confidenceForest = linear.LazyTable(confidenceText), forest.Lazy(confidenceTrees)
	// ordinaryTable tells the true findings that valid data soon hits from those that take unusual data.
	ordinaryTable = linear.LazyTable(ordinaryText)
	// latentTable tells the true findings that a project could have released from those that any use shows.
	latentTable = linear.LazyTable(latentText)
	// directionTable tells findings on real fixes undone from those on the fixes themselves.
	directionTable = linear.LazyTable(directionText)
)

// Truth tells true findings from false ones, as judges and sanitizers do. Its two parts err on different findings.
type Truth struct {
	linear.Table
	*forest.Forest
}

// Of returns the probability that a finding with some features is true. The forest has mostly seen projects, where
// callers often rule a flaw out, so it is not asked about a function that any caller may call.
func (t Truth) Of(f *Finding, features []linear.Feature) float64 {
	if slices.Contains(f.Traits, alone) {
		return t.Table.Probability(features)
	}
	return (t.Table.Probability(features) + t.Forest.Probability(f.AllTraits())) / 2
}

// AllTraits returns what the forest knows of a finding.
func (f *Finding) AllTraits() []string {
	return append(slices.Clip(f.Traits), f.Rule+"/", "family:"+string(cwe.FamilyOf(f.CWE[0])))
}

// alone is the trait of a function that comes without a project, or in one too small to show how it is used.
const alone = "alone"

// leastLatent is the chance of going unnoticed from which a flaw of ordinary use is no trivial one.
const leastLatent = 0.5

// estimate sets a finding's confidence, and its trigger if the bad case is likely one of ordinary use.
//
//	n = min(left, sizeof chunk); // without the min, any long file overflows
//	copy = malloc(strlen(s) + 1); // without the 1 most lengths still fit, as blocks are rounded up
func (f *Finding) estimate() {
	features := f.Features()
	f.Confidence = Truth{confidenceTable(), confidenceForest()}.Of(f, features)
	if f.MayBeOrdinary() && ordinaryTable().LogOdds(features) > 0 {
		f.Trigger = schema.TriggerOrdinary
	}
	if f.MayBeLatent() && (f.Trigger == schema.TriggerOrdinary || f.Trigger == schema.TriggerAlways) {
		if f.Trigger = schema.TriggerAlways; latentTable().Probability(features) >= leastLatent {
			f.Trigger = schema.TriggerOrdinary
		}
	}
}

// MayBeLatent reports whether a finding is of a kind that often does no visible harm, in a project that shows its use.
func (f *Finding) MayBeLatent() bool {
	return cwe.IsCore(cwe.FamilyOf(f.CWE[0])) && !slices.Contains(f.Traits, alone)
}

// MayBeOrdinary reports whether the interpreter has taken the bad case of a lost guard for an unusual value, which it
// may not be. Without a project nothing shows what is usual.
func (f *Finding) MayBeOrdinary() bool {
	has := func(trait string) bool { return slices.Contains(f.Traits, trait) }
	return f.Warrant != nil && !has(alone) &&
		(has(triggerTrait(schema.TriggerInput)) || has(triggerTrait(schema.TriggerState)))
}

func triggerTrait(t schema.Trigger) string { return "trigger:" + string(t) }

// IsPlausible reports whether a finding is like those on real fixes undone, and not like those on the fixes themselves.
func (f *Finding) IsPlausible() bool {
	const least = 0.75
	return f.IsEvident || directionTable().Probability(f.DirectionFeatures()) >= least
}

// The values of a trait together with something else, of what sets a whole kind of finding apart, and of the many that
// say much the same of what reaches it. The larger a value is, the sooner a fit trusts its feature.
const crossed, broad, overlapping = 0.6, 3, 0.35

// Features returns what the tables know of a finding: each trait by itself, and with the rule.
func (f *Finding) Features() []linear.Feature { return f.features(overlapping) }

// DirectionFeatures is [Finding.Features] for the test of direction, to which it matters much what reaches a finding,
// and which side is the longer.
func (f *Finding) DirectionFeatures() []linear.Feature {
	const ofSign, ofSize = 2, 1.5
	sign := cmp.Compare(f.growth, 0)
	return append(f.features(1), linear.Feature{Name: fmt.Sprint("grows:", sign), Value: ofSign},
		linear.Feature{Name: fmt.Sprint("growth:", sign*bits.Len(uint(sign*f.growth))), Value: ofSize})
}

func (f *Finding) features(ofReach float64) []linear.Feature {
	features := append(make([]linear.Feature, 0, 2*len(f.Traits)+1), linear.Feature{Name: f.Rule + "/", Value: broad})
	isAlone := slices.Contains(f.Traits, alone)
	add := func(name string, value float64) {
		features = append(features, linear.Feature{Name: name, Value: value})
	}
	for _, trait := range f.Traits {
		value := 1.0
		if strings.HasPrefix(trait, "edge:") || strings.HasPrefix(trait, "fault:") {
			value = ofReach
		}
		switch {
		case trait == alone:
			add(trait, broad)
			add(f.Rule+"/"+trait, broad)
		case strings.HasPrefix(trait, absint.Doubt):
			add(trait, broad)
		case isAlone: // what a trait says in a project mostly has to do with the callers
			add(alone+"/"+trait, value)
			add(alone+"/"+f.Rule+"/"+trait, crossed*value)
		default:
			add(trait, value)
			add(f.Rule+"/"+trait, crossed*value)
		}
	}
	return features
}
