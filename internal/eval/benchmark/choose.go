package benchmark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// The reasons for which a sample is left out.
var (
	errNoProject = errors.New("its project is not among those given")
	errRepeated  = errors.New("same variant as an earlier sample")
	errFlawLines = errors.New("its flaw_lines are not lines of the variant")
)

// spot is a byte of a file, such as the first of a function.
type spot struct {
	file   *srctree.File
	offset int
}

// choose returns the samples to use, shuffled so that a tree's number says nothing of what is in it.
func (o *Options) choose(ctx context.Context, loader *dataset.Loader) ([]hosted, error) {
	sites, err := o.usable(ctx, loader)
	if err != nil {
		return nil, err
	}
	if len(sites) == 0 {
		return nil, fmt.Errorf("no sample of %s can be used with the project at %s", o.Samples,
			strings.Join(o.Projects, ", "))
	}
	// Of a function's samples, those with the strongest evidence go first, and then the best ranked.
	strength := func(s hosted) int { return slices.Index(schema.Levels, s.Evidence.Level) }
	slices.SortStableFunc(sites, func(a, b hosted) int { return cmp.Or(strength(b)-strength(a), a.Rank-b.Rank) })
	sites = atMost(o.PerFunction, sites, loader.Skipped, "--per-function", func(s hosted) spot {
		return spot{s.In, s.Start}
	})
	rand.New(rand.NewPCG(o.Seed, 0)).Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	return atMost(o.PerCWE, sites, loader.Skipped, "--per-cwe", func(s hosted) string { return firstOf(s.CWE) }), nil
}

// atMost keeps the first so many samples of each kind, or all for 0. The user has asked for that, so it does not warn.
func atMost[Kind comparable](most int, sites []hosted, skipped schema.Tally, flag string,
	kindOf func(hosted) Kind) []hosted {
	taken := map[Kind]int{}
	return slices.DeleteFunc(sites, func(site hosted) bool {
		if taken[kindOf(site)]++; most == 0 || taken[kindOf(site)] <= most {
			return false
		}
		skipped["beyond "+flag]++
		return true
	})
}

// usable finds the samples in their projects.
func (o *Options) usable(ctx context.Context, loader *dataset.Loader) (sites []hosted, err error) {
	records := slices.Collect(loader.Records(ctx, []string{o.Samples}))
	if err := loader.Err(ctx); err != nil {
		return nil, err
	}
	projects, err := newProjects(o, records)
	if err != nil {
		return nil, err
	}
	type variant struct {
		spot
		code string
	}
	seen := map[variant]bool{}
	for _, record := range records {
		if o.Latent != nil && !record.Evidence.Finding.IsLatentAs(*o.Latent) {
			loader.Skipped["not as --latent asks"]++ // asked for, so no warning
			continue
		}
		site, whyNot, err := projects.locate(ctx, record)
		key := variant{spot{site.In, site.Start}, record.Vulnerable}
		switch {
		case err != nil:
			return nil, err
		case whyNot != nil:
		case site.host.screen.isLeftOut[site.In.Name]:
			whyNot = errLeftOut
		case record.Evidence.Outcome == schema.OutcomeDoesNotCompile:
			whyNot = dataset.ErrUncompilable
		case len(record.FlawLines) == 0 || slices.Min(record.FlawLines) < 1 ||
			slices.Max(record.FlawLines) > lineCount(record.Vulnerable):
			whyNot = errFlawLines
		case seen[key] || site.Vulnerable == site.Fixed:
			whyNot = errRepeated
		}
		if whyNot != nil {
			loader.Skip(record, whyNot)
			continue
		}
		seen[key], sites = true, append(sites, site)
	}
	return sites, nil
}
