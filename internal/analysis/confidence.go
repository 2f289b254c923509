package analysis

import (
	_ "embed" // the weights
	"slices"

	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// bench/fit makes both tables.
var (
	//go:embed confidence.txt
	confidenceText string
	//go:embed direction.txt
	directionText string

	// confidenceTable tells true findings from false ones, as judges who read the whole project do.
	confidenceTable = linear.LazyTable(confidenceText)
	// directionTable tells findings on real fixes undone from those on the fixes themselves.
	directionTable = linear.LazyTable(directionText)
)

// leastDirection is the least probability that an edit takes safety away, for its finding to be plausible.
const leastDirection = 0.7

// mostIfConditional caps the confidence in code under an unknown #if, which may never be built.
// It is chosen, not fitted.
const mostIfConditional = 0.75

func (f *Finding) estimate() {
	features := f.Features()
	direction := directionTable().Probability(features)
	f.Confidence, f.IsPlausible = min(confidenceTable().Probability(features), direction), direction >= leastDirection
	f.IsPlausible = f.IsPlausible || f.IsEvident
	if slices.Contains(f.Traits, conditionalCode) || slices.Contains(f.Traits, underDirective) {
		f.Confidence = min(f.Confidence, mostIfConditional)
	}
}

// Features returns what a finding's confidence is estimated from: each trait, by itself and together with the rule.
func (f *Finding) Features() []linear.Feature {
	features := append(make([]linear.Feature, 0, 2*len(f.Traits)+1), linear.Feature{Name: f.Rule + "/", Value: 1})
	for _, trait := range f.Traits {
		features = append(features, linear.Feature{Name: trait, Value: 1},
			linear.Feature{Name: f.Rule + "/" + trait, Value: 1})
	}
	return features
}
