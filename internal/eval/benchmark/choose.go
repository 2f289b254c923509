package benchmark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// The reasons for which a sample of the project is left out.
var (
	errRepeated  = errors.New("same variant as an earlier sample")
	errFlawLines = errors.New("its flaw_lines are not lines of the variant")
)

// spot is a byte of a file, such as the first of a function.
type spot struct {
	file   *srctree.File
	offset int
}

// choose returns the samples to use, shuffled so that a tree's number says nothing of what is in it.
func (o *Options) choose(ctx context.Context, project *srctree.Snapshot, isLeftOut map[string]bool,
	loader *dataset.Loader) ([]srctree.Site, error) {
	var sites []srctree.Site
	locator, seen := srctree.NewLocator(project), map[string]bool{}
	for record := range loader.Records(ctx, []string{o.Samples}) {
		if o.Latent != nil && !record.Evidence.Finding.IsLatentAs(*o.Latent) {
			loader.Skipped["not as --latent asks"]++ // asked for, so no warning
			continue
		}
		site, err := locator.Locate(record)
		switch {
		case err != nil:
		case isLeftOut[site.In.Name]:
			err = errLeftOut
		case record.Evidence.Outcome == schema.OutcomeDoesNotCompile:
			err = dataset.ErrUncompilable
		case len(record.FlawLines) == 0 || slices.Min(record.FlawLines) < 1 ||
			slices.Max(record.FlawLines) > lineCount(record.Vulnerable):
			err = errFlawLines
		case seen[o.recordID(site, site.Vulnerable)] || site.Vulnerable == site.Fixed:
			err = errRepeated
		}
		if err != nil {
			loader.Skip(record, err)
			continue
		}
		seen[o.recordID(site, site.Vulnerable)], sites = true, append(sites, site)
	}
	if err := loader.Err(ctx); err != nil {
		return nil, err
	}
	// Of a function's samples, the best proven go first, and then the best ranked.
	strength := func(s srctree.Site) int { return slices.Index(schema.Levels, s.Evidence.Level) }
	slices.SortStableFunc(sites, func(a, b srctree.Site) int { return cmp.Or(strength(b)-strength(a), a.Rank-b.Rank) })
	taken := map[spot]int{}
	sites = slices.DeleteFunc(sites, func(site srctree.Site) bool {
		function := spot{site.In, site.Start}
		taken[function]++
		if o.PerFunction == 0 || taken[function] <= o.PerFunction {
			return false
		}
		loader.Skipped["beyond --per-function"]++ // asked for, so no warning
		return true
	})
	if len(sites) == 0 {
		return nil, fmt.Errorf("no sample of %s can be used with the project at %s", o.Samples, o.Project)
	}
	rand.New(rand.NewPCG(o.Seed, 0)).Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	return sites, nil
}
