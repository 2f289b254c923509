package main

import (
	"log"
	"math/rand/v2"
	"path/filepath"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// About so many functions of a project are tried, and of a longer function's edits as many as one of so many tokens
// has.
const functionsTried, tokensTried = 600, 400

// fitProspects learns from the analysis's own answers which edits are worth judging.
func fitProspects(projects []string) (prospect, failureProspect linear.Table) {
	const penalty = 2
	options, chance := defaultOptions(), rand.New(rand.NewPCG(1, 1))
	var samples, failures []linear.Row
	for _, root := range projects {
		p, functions := functionsOf(root)
		chance.Shuffle(len(functions), func(i, j int) { functions[i], functions[j] = functions[j], functions[i] })
		// A far larger project, such as Linux, counts for more.
		for _, f := range functions[:min(len(functions), max(functionsTried, len(functions)/30))] {
			tokens := syntax.Tokenize(f.Text)
			host, err := analysis.Analyse(tokens, f.place)
			if err != nil {
				continue
			}
			file, _ := p.Index.File(f.place.File)
			parse := sync.OnceValues(func() (*syntax.Function, error) {
				return syntax.ParseBuilt(f.Text, tokens, p.Index.From(file).Holds)
			})
			for _, t := range options.Request.Trials(options.Editor, choose.Function{Host: host, Parse: parse},
				func() bool { return chance.IntN(len(tokens)) < tokensTried }) {
				samples = append(samples, linear.Row{Features: t.Features, Positive: t.IsSample && !t.IsFailure})
				failures = append(failures, linear.Row{Features: t.Features, Positive: t.IsFailure})
			}
			host.Close()
		}
	}
	log.Printf("%d edits were judged", len(samples))
	return pruned(linear.FitTable(samples, penalty)), pruned(linear.FitTable(failures, penalty))
}

func defaultOptions() generate.Options {
	settings := generate.Settings{PerFunction: 1, MinEvidence: "flow", Mix: choose.MixReal}
	options, err := settings.Load("", 0)
	check(err)
	return options
}

type function struct {
	syntax.Definition
	place analysis.Place
}

// functionsOf surveys a folder, and lists the functions that generate would edit.
func functionsOf(root string) (p *analysis.Project, functions []function) {
	p, paths := openProject(root)
	for _, path := range paths {
		file, _ := p.Index.File(path)
		if filepath.Ext(path) != ".c" || p.Index.IsTest(file) {
			continue
		}
		for _, d := range syntax.Split(p.Index.Text(file)).Functions {
			if place, runs := placeOf(p, path, d); runs {
				functions = append(functions, function{d, place})
			}
		}
	}
	return p, functions
}
