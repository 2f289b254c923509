package main

import (
	"math"
	"math/rand/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/generate/spot"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// fitSpots learns to tell the statement that a real fix touches first from random ones of its function.
func fitSpots(fixes []dataset.Record) linear.Table {
	const penalty, rivals, leastFixes = 30, 4, 20
	var rows []linear.Row
	chance := rand.New(rand.NewPCG(1, 1))
	for _, fix := range fixes {
		f := spot.Of(syntax.Tokenize(fix.Vulnerable), syntax.Tokenize(fix.Fixed))
		if f.Touched == f.Len() {
			continue
		}
		rows = append(rows, linear.Row{Features: f.Features(f.Touched), Positive: true})
		for range rivals {
			rows = append(rows, linear.Row{Features: f.Features(chance.IntN(f.Len()))})
		}
	}
	table := pruned(linear.FitTable(withoutRare(rows, leastFixes*(1+rivals)), penalty))
	table[linear.Intercept] += math.Log(rivals) // so that the odds are against one random statement
	return table
}
