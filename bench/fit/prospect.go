package main

import (
	"log"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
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
		// A far larger project, such as Linux, counts for more.
		count := func(all int) int { return max(functionsTried, all/30) }
		eachHost(root, count, chance, func(tokens []syntax.Token, f choose.Function) {
			for _, t := range options.Request.Trials(options.Editor, f,
				func() bool { return chance.IntN(len(tokens)) < tokensTried }) {
				samples = append(samples, linear.Row{Features: t.Features, Positive: t.IsSample && !t.IsFailure})
				failures = append(failures, linear.Row{Features: t.Features, Positive: t.IsFailure})
			}
		})
	}
	log.Printf("%d edits were judged", len(samples))
	return pruned(linear.FitTable(samples, penalty)), pruned(linear.FitTable(failures, penalty))
}

// fitGlance learns which functions give a default sample, from a part of each project.
func fitGlance(projects []string) linear.Table {
	const penalty, part, leastRows = 10, 6, 60
	options, chance := defaultOptions(), rand.New(rand.NewPCG(1, 1))
	var rows []linear.Row
	for _, root := range projects {
		count := func(all int) int { return max(functionsTried, all/part) }
		eachHost(root, count, chance, func(tokens []syntax.Token, f choose.Function) {
			f.Draw = choose.DrawOf(tokens)
			choices, _ := options.Request.Choose(options.Editor, f)
			rows = append(rows, linear.Row{Features: choose.AppendGlance(nil, tokens), Positive: len(choices) > 0})
		})
	}
	return pruned(linear.FitTable(withoutRare(rows, leastRows), penalty))
}

// eachHost analyses some random functions of a project.
func eachHost(root string, count func(all int) int, chance *rand.Rand, visit func([]syntax.Token, choose.Function)) {
	p, functions := functionsOf(root)
	chance.Shuffle(len(functions), func(i, j int) { functions[i], functions[j] = functions[j], functions[i] })
	functions = functions[:min(len(functions), count(len(functions)))]
	slices.SortStableFunc(functions, func(a, b function) int { return strings.Compare(a.place.File, b.place.File) })
	for _, f := range functions {
		tokens := syntax.Tokenize(f.Text)
		host, err := analysis.Analyse(tokens, f.place)
		if err != nil {
			continue
		}
		file, _ := p.Index.File(f.place.File)
		visit(tokens, choose.Function{Host: host, Parse: sync.OnceValues(func() (*syntax.Function, error) {
			return syntax.ParseBuilt(f.Text, tokens, p.Index.From(file).Holds)
		})})
		host.Close()
	}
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
