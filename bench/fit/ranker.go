package main

import (
	"log"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// fitRanker learns which of a fixed function's flawed edits is the fix undone.
func fitRanker(fixes []dataset.Record) linear.Table {
	const penalty, edits = 3, 3
	settings := generate.Settings{PerFunction: edits, MinEvidence: "flow"}
	options, err := settings.Load("", 0)
	check(err)
	var rows []linear.Row
	exact := 0
	for _, fix := range fixes {
		tree, err := syntax.ParseTokens(fix.Fixed, syntax.Tokenize(fix.Fixed))
		if err != nil {
			continue
		}
		host, err := analysis.Analyse(tree.Tokens, analysis.Place{})
		if err != nil {
			continue
		}
		choices, _ := options.Request.Flawed(options.Editor, choose.Function{
			Host: host, Parse: func() (*syntax.Function, error) { return tree, nil },
		})
		flawed := syntax.Tokenize(fix.Vulnerable)
		for _, c := range choices {
			isExact := slices.EqualFunc(c.Script.Tokens(nil, tree.Tokens), flawed, func(a, b syntax.Token) bool {
				return a.Text == b.Text
			})
			if rows = append(rows, linear.Row{Features: choose.Features(c), Positive: isExact}); isExact {
				exact++
			}
		}
		host.Close()
	}
	log.Printf("%d fixes, %d flawed edits, %d of them exact", len(fixes), len(rows), exact)
	return pruned(linear.FitTable(rows, penalty))
}
