package export

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The reasons for which a sound record is not selected.
var (
	errUnproven   = errors.New("not confirmed by verify, so neither latent nor caught by the tests")
	errUntested   = errors.New("neither latent nor caught: the project's tests were not seen to run it")
	errNotLatent  = errors.New("not latent: the project's tests catch it")
	errLatent     = errors.New("latent: the project's tests miss it")
	errOverQuota  = errors.New("beyond --per-cwe")
	errSampleGone = errors.New("decoy of a sample that is not written")
)

// checkLatent gives the reason why a record's proof is not as wanted.
func checkLatent(r *dataset.Record, wanted bool) error {
	switch finding := r.Evidence.Finding; {
	case r.IsDecoy(): // it goes with its sample
		return nil
	case finding == nil || r.Evidence.Level != schema.LevelSanitizer:
		return errUnproven
	case finding.IsLatentAs(wanted):
		return nil
	case finding.Untested:
		return errUntested
	case wanted:
		return errNotLatent
	}
	return errLatent
}

// candidate is a record that may be drawn.
type candidate struct {
	number, rank int
	lot          uint64
}

// drawPerCWE returns the numbers of the jobs to write: of each first CWE at most so many, by chance but with every
// function's best edit before any second best, and as large a share of the normal functions, to keep the class ratio.
func drawPerCWE(jobs iter.Seq[*job], most int, seed uint64) map[int]bool {
	byCWE := map[string][]candidate{}
	var others []candidate
	for j := range jobs {
		r := j.record
		if j.err != nil || r.IsDecoy() {
			continue
		}
		c := candidate{j.number, r.Rank, syntax.Mix(syntax.Mix(seed, 1), uint64(j.number))}
		if r.IsPair() || r.Label == schema.LabelVulnerable {
			byCWE[cmp.Or(r.CWE...)] = append(byCWE[cmp.Or(r.CWE...)], c)
		} else {
			others = append(others, c)
		}
	}
	drawn := map[int]bool{}
	draw := func(from []candidate, count int) {
		slices.SortFunc(from, func(a, b candidate) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.lot, b.lot)) })
		for _, c := range from[:min(count, len(from))] {
			drawn[c.number] = true
		}
	}
	vulnerable := 0
	for _, candidates := range byCWE {
		draw(candidates, most)
		vulnerable += len(candidates)
	}
	draw(others, (len(others)*len(drawn)+vulnerable/2)/max(vulnerable, 1))
	return drawn
}

// isByChoice reports whether a record is left out because the user asked for that, which needs no warning.
func isByChoice(reason error) bool {
	return slices.Contains([]error{
		errUnproven, errNotLatent, errLatent, errOverQuota, errSampleGone, errDecoyInPair, errDoubted, errNoCause,
		errNotShown,
	}, reason)
}
