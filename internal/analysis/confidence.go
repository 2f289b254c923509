package analysis

import (
	_ "embed" // the weights
	"strings"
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

// Features returns what a finding's confidence is estimated from: each trait, by itself and together with the rule.
// Without a project the traits mean something else, so they have weights of their own.
func (f *Finding) Features() []linear.Feature {
	scope := ""
	if f.IsAlone {
		scope = "alone/"
	}
	features := make([]linear.Feature, 0, 2*len(f.Traits)+3)
	add := func(name string) { features = append(features, linear.Feature{Name: name, Value: 1}) }
	add(scope + "*/")
	add(scope + f.Rule + "/")
	for _, trait := range f.Traits {
		add(scope + "*/" + trait)
		add(scope + f.Rule + "/" + trait)
		if strings.HasPrefix(trait, editPrefix) {
			add(trait)
		}
	}
	return features
}
