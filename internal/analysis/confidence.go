package analysis

import (
	_ "embed" // the weights
	"sync"

	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

//go:embed confidence.txt
var confidenceText string

var confidenceTable = sync.OnceValue(func() linear.Table {
	table, err := linear.ParseTable(confidenceText)
	if err != nil {
		panic(err)
	}
	return table
})

// Features returns what the confidence of a finding with some traits is estimated from: each trait, alone and together
// with the rule.
func Features(rule string, traits []string) []linear.Feature {
	features := append(make([]linear.Feature, 0, 2*len(traits)+1), linear.Feature{Name: rule + "/", Value: 1})
	for _, trait := range traits {
		features = append(features, linear.Feature{Name: trait, Value: 1},
			linear.Feature{Name: rule + "/" + trait, Value: 1})
	}
	return features
}
