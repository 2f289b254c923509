package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Audit says of each proven sample whether its proof can be published without showing a fault of the original, be it
// only a leak. Those that may are run. A folder, if one is named, keeps the results for the next time.
func Audit(ctx context.Context, project *srctree.Snapshot, sites []srctree.Site, folder string,
	o *prove.Options) ([]bool, error) {
	clean, byBuild := make([]bool, len(sites)), map[string][]int{}
	for i, site := range sites {
		if p := site.Evidence.Finding.Proof; prove.MayShowFault(p) {
			build := fmt.Sprintf("%q", []any{p.Compiler, p.Flags, p.Build, p.Prepare})
			byBuild[build] = append(byBuild[build], i)
		} else {
			clean[i] = true
		}
	}
	for _, build := range slices.Sorted(maps.Keys(byBuild)) {
		job := &prove.Job{Options: o, Source: project}
		var proofs []*schema.Proof
		for _, i := range byBuild[build] {
			job.Sites, proofs = append(job.Sites, sites[i]), append(proofs, sites[i].Evidence.Finding.Proof)
		}
		results, err := remembered(folder, proofs, func() ([]bool, error) {
			o.Project = project.Root
			o.Progress.Stage(fmt.Sprintf("running %d proofs on the original of %s", len(proofs),
				filepath.Base(o.Project)))
			return inTemporary(job, func() ([]bool, error) { return prove.Audit(ctx, job) })
		})
		if err != nil {
			return nil, err
		}
		for k, isClean := range results[:min(len(results), len(proofs))] {
			clean[byBuild[build][k]] = isClean
		}
	}
	return clean, nil
}

func remembered(folder string, proofs []*schema.Proof, run func() ([]bool, error)) ([]bool, error) {
	if folder == "" {
		return run()
	}
	key, err := json.Marshal(proofs)
	if err := cmp.Or(err, os.MkdirAll(folder, 0o777)); err != nil {
		return nil, err
	}
	return output.Once(filepath.Join(folder, digestOf(key)+".json"), run)
}
