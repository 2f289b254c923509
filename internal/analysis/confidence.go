package analysis

import (
	_ "embed" // the weights
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// bench/fit makes the tables.
var (
	//go:embed confidence.txt
	confidenceText string
	//go:embed ordinary.txt
	ordinaryText string
	//go:embed direction.txt
	directionText string

	// confidenceTable tells true findings from false ones, as judges and sanitizers do.
	confidenceTable = linear.LazyTable(confidenceText)
	// ordinaryTable tells the true findings that valid data soon hits from those that take unusual data.
	ordinaryTable = linear.LazyTable(ordinaryText)
	// directionTable tells findings on real fixes undone from those on the fixes themselves.
	directionTable = linear.LazyTable(directionText)
)

// alone is the trait of a function that comes without a project, or in one too small to show how it is used.
const alone = "alone"

// estimate sets a finding's confidence, and its trigger if the bad case is likely one of ordinary use.
//
//	n = min(left, sizeof chunk); // without the min, any long file overflows
func (f *Finding) estimate() {
	features := f.Features()
	f.Confidence = confidenceTable().Probability(features)
	if f.MayBeOrdinary() && ordinaryTable().LogOdds(features) > 0 {
		f.Trigger = schema.TriggerOrdinary
	}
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
	const least = 0.7
	return f.IsEvident || directionTable().Probability(f.Features()) >= least
}

// The values of a trait together with something else, and of what sets a whole kind of finding apart. The larger a
// value is, the sooner a fit trusts its feature.
const crossed, broad = 0.6, 3

// Features returns what the tables know of a finding: each trait by itself, and with the rule.
func (f *Finding) Features() []linear.Feature {
	features := append(make([]linear.Feature, 0, 2*len(f.Traits)+1), linear.Feature{Name: f.Rule + "/", Value: broad})
	isAlone := slices.Contains(f.Traits, alone)
	add := func(name string, value float64) {
		features = append(features, linear.Feature{Name: name, Value: value})
	}
	for _, trait := range f.Traits {
		switch {
		case trait == alone:
			add(trait, broad)
			add(f.Rule+"/"+trait, broad)
		case strings.HasPrefix(trait, absint.Doubt):
			add(trait, broad)
		case isAlone: // what a trait says in a project mostly has to do with the callers
			add(alone+"/"+trait, 1)
			add(alone+"/"+f.Rule+"/"+trait, crossed)
		default:
			add(trait, 1)
			add(f.Rule+"/"+trait, crossed)
		}
	}
	return features
}
