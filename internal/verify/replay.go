package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// Replay repeats the proof of the sample with an id. It needs only the folder and one of the projects, and changes
// neither.
func Replay(ctx context.Context, folder, id string, projects []string, o *prove.Options) (*prove.Replayed, error) {
	record, err := findProven(folder, id)
	if err != nil {
		return nil, err
	}
	resolved, err := srctree.Resolve(folder)
	if err != nil {
		return nil, err
	}
	var project *srctree.Snapshot
	var site srctree.Site
	var firstFault error
	for _, o.Project = range srctree.Likeliest(projects, record.Project) {
		if project, err = takeProject(o.Project, resolved); err == nil {
			site, err = srctree.NewLocator(project).Locate(record)
		}
		if firstFault = cmp.Or(firstFault, err); err == nil {
			break
		}
	}
	if site.Sample == nil {
		return nil, firstFault
	}
	temporary, err := temporaryOutside(project)
	if err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp(temporary, "flawgraft-replay-")
	if err != nil {
		return nil, err
	}
	replayed, err := prove.Replay(ctx, &prove.Job{Options: o, Source: project, Work: work, Sites: []srctree.Site{site}})
	return replayed, cmp.Or(err, srctree.Remove(work))
}

func findProven(folder, id string) (*dataset.Record, error) {
	samples, err := readLines(folder)
	if err != nil {
		return nil, err
	}
	for _, record := range samples.records {
		switch finding := record.Evidence.Finding; {
		case record.err != nil || record.ID != id:
		case finding == nil:
			return nil, fmt.Errorf("%s has no proof: it is %s", id, cmp.Or(record.Evidence.Outcome, "not yet verified"))
		case finding.Proof == nil:
			return nil, fmt.Errorf("%s was confirmed by a release that kept no proof; generate and verify it again", id)
		default:
			return record.Record, nil
		}
	}
	return nil, fmt.Errorf("%s has no sample with the id %q", samples.path(), id)
}
