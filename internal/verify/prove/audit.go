package prove

import (
	"context"
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// unavoidable lists the kinds of report that say nothing of the original: a driver ends a run with memory in use.
func unavoidable(p *schema.Proof) []string {
	if p.Driver != nil {
		return []string{sanitizer.KindLeak}
	}
	return nil
}

// MayShowFault reports whether a proof brings something of its own to a run, and ignores a kind of report that the
// original drew in some run of that test.
func MayShowFault(p *schema.Proof) bool {
	return (p.Input != nil || p.FailedCall != nil || len(p.Files) > 0) &&
		slices.ContainsFunc(p.Ignores, func(kind string) bool { return !slices.Contains(unavoidable(p), kind) })
}

// Audit runs the proofs of a job's variants on the original alone, with no report ignored, and says which are clean.
// They must all have the first one's build.
func Audit(ctx context.Context, job *Job) (clean []bool, err error) {
	job.drives = slices.ContainsFunc(job.Sites, func(s srctree.Site) bool {
		return s.Evidence.Finding.Proof.Driver != nil
	})
	s, err := reopen(ctx, job)
	if err != nil {
		return nil, err
	}
	defer s.space.Close()
	built, err := s.buildFresh(ctx, nil)
	defer built.Remove()
	if _, failed := errors.AsType[*buildError](err); err != nil && !failed { // it may still have made the programs
		return nil, err
	}
	if _, err := (&replayer{session: s, mostCPU: quickTest}).prepare(ctx, built, s.trustedLimits()); err != nil {
		return nil, err
	}
	image, err := built.Freeze()
	if err != nil {
		return nil, err
	}
	in, err := s.space.NewTree(image)
	if err != nil {
		return nil, err
	}
	defer in.Remove()
	for _, site := range s.Sites {
		proof := site.Evidence.Finding.Proof
		t := &test{stimulus: s.stimulusOf(proof)}
		t.ignores = unavoidable(proof)
		r, err := t.runTidily(ctx, in, workspace.RunOptions{Limits: s.trustedLimits(), Record: true})
		if err != nil {
			return nil, err
		}
		clean = append(clean, len(r.Processes) > 0 && len(r.Reports) == 0 && r.Exceeded == nil)
	}
	return clean, nil
}
