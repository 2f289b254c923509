// Package editor defines what every editor offers: ranked variants of a function.
package editor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/weakness"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Editor proposes edits that make a function vulnerable. It is safe for concurrent use.
type Editor interface {
	// Propose returns the edits that a request admits, best first. No two give the same tokens.
	Propose(f *syntax.Function, request Request) []Proposal
	// Info describes the model behind the editor.
	Info() *modelfile.Info
}

// Request narrows the edits that are wanted.
type Request struct {
	// Limit is the most edits to return; 0 for all.
	Limit int
	// Harmful admits only edits whose harm the flow shows.
	Harmful bool
	// CWE, if not empty, admits only edits that cause one of these weaknesses.
	CWE []int
	// Filter, if set, admits only the edits that it accepts. It is asked once about each edit at a single place, before
	// the edit is tidied, and the edit is valid only during the call. Editors that write whole functions ignore it.
	Filter func(*edit.Edit) bool
}

// NewRequest makes a request from what a user writes: a level of evidence, and weaknesses such as "CWE-476" or "476".
func NewRequest(limit int, minEvidence string, weaknesses []string) (Request, error) {
	r := Request{Limit: limit, Harmful: strings.EqualFold(minEvidence, "flow")}
	if limit < 1 {
		return r, errors.New("the number of samples for a function must be at least 1")
	}
	if !r.Harmful && !strings.EqualFold(minEvidence, "none") {
		return r, fmt.Errorf("the least evidence is none or flow, not %q", minEvidence)
	}
	for _, name := range weaknesses {
		id := cwe.Number(name)
		if cwe.Titles[id] == "" {
			return r, fmt.Errorf("no rule shows the weakness %q; these can be chosen: %v", name,
				slices.Sorted(maps.Keys(cwe.Titles)))
		}
		r.CWE = append(r.CWE, id)
	}
	return r, nil
}

// NeedsHarm reports whether an edit without a finding is never admitted.
func (r Request) NeedsHarm() bool { return r.Harmful || len(r.CWE) > 0 }

// Admits reports whether an edit with this finding, which may be nil, is wanted.
func (r Request) Admits(finding *weakness.Finding) bool {
	if finding == nil {
		return !r.NeedsHarm()
	}
	return len(r.CWE) == 0 || slices.ContainsFunc(finding.CWE, func(id int) bool { return slices.Contains(r.CWE, id) })
}

// When harmful edits compete for a place, the score is evened out by scorePower, and then weighted. Undoing a real fix
// takes more than a deletion two times in three, but most harm that the flow can show is a deletion's.
const (
	scorePower      = 0.3
	replacingWeight = 4
)

// worth is what a harmful edit counts for against the others of its function.
func (p Proposal) worth() float64 {
	worth := math.Pow(p.Score, scorePower) * p.Finding.Weight()
	if p.Kind == edit.Rewrite.String() || p.Kind == edit.SwapStatements.String() {
		worth *= replacingWeight
	}
	// Rounding hides the last bits, in which processors differ.
	return float64(float32(worth))
}

// Choose cuts admitted proposals down to the limit, and sorts them by score.
func (r Request) Choose(proposals []Proposal) []Proposal {
	sortBy := func(worth func(Proposal) float64) {
		slices.SortStableFunc(proposals, func(a, b Proposal) int { return cmp.Compare(worth(b), worth(a)) })
	}
	if r.Limit > 0 && len(proposals) > r.Limit {
		sortBy(func(p Proposal) float64 {
			if r.NeedsHarm() {
				return p.worth()
			}
			return p.Score
		})
		proposals = proposals[:r.Limit]
	}
	sortBy(func(p Proposal) float64 { return p.Score })
	return proposals
}

// Proposal is one edit of a function.
type Proposal struct {
	Kind   string
	Script edit.Script
	// Edit is what Script means, before tidying. It is nil for an editor that writes whole functions.
	Edit *edit.Edit
	// Score is the probability that the edit undoes a real fix. It depends on the function alone.
	Score float64
	// Finding is the harm that the flow shows, or nil.
	Finding *weakness.Finding
}
