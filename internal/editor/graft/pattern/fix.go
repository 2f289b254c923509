// Package pattern mines edits from fixes, by anti-unification: what both sides of a change share becomes a hole.
//
// A template rewrites one expression or statement, and a pattern may span statements and places. Both match tokens and
// syntax only, so code that does the same in another way does not fit. Each needs several fixes that show it, which
// keeps any one function's text out of a model.
package pattern

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

type node = syntax.Node

// Fix is what comparing the two sides of a pair tells.
type Fix struct {
	*schema.Pair
	// Group is the same for the pairs of one fix. The caller sets it.
	Group fixgroup.ID
	// Truth hashes the vulnerable function, and Parts the variants that undo some of the fix.
	Truth uint64
	Parts map[uint64]bool
	// changed lists the places in the fixed function where the two differ.
	changed []syntax.Span
	// Seen has the hashes by which a model knows the two sides again.
	Seen     [2]uint64
	rewrites []rewrite
	patterns []shownPattern
}

// shownPattern is a pattern that undoes a fix, or a part of it.
type shownPattern struct {
	ID    uint64
	rules []edit.Rule
	whole bool
}

// Shows reports whether a pattern undoes the fix or a part of it.
func (r *Fix) Shows(id uint64) bool {
	return slices.ContainsFunc(r.patterns, func(p shownPattern) bool { return p.ID == id })
}

// IsNear reports whether a span of the fixed function touches a change.
func (r *Fix) IsNear(span syntax.Span) bool {
	const margin = 2
	return slices.ContainsFunc(r.changed, func(at syntax.Span) bool {
		return at.First <= span.End+margin && span.First <= at.End+margin
	})
}

// Any set of a fix's operations is a part of it, if there are at most maxParts. With more, only each alone is.
const maxParts = 7

// Read compares the sides of a pair. It returns nil if a side does not parse.
func Read(pair *schema.Pair) *Fix {
	fixed, err := syntax.Parse(pair.Fixed)
	if err != nil {
		return nil
	}
	vulnerable, err := syntax.Parse(pair.Vulnerable)
	if err != nil {
		return nil
	}
	hunks := edit.Hunks(fixed, vulnerable)
	r := &Fix{
		Pair: pair, Truth: edit.NewHasher(vulnerable.Tokens).Variant(nil),
		rewrites: rewritesOf(fixed, vulnerable, hunks),
		Seen:     [2]uint64{modelfile.HashOf(fixed.Tokens), modelfile.HashOf(vulnerable.Tokens)},
	}
	if len(hunks) > maxPatternOps {
		return r
	}
	for _, p := range edit.Patterns(fixed, vulnerable, hunks) {
		r.patterns = append(r.patterns, shownPattern{hashOfRules(p.Rules), p.Rules, p.Whole})
	}
	hasher := edit.NewHasher(fixed.Tokens)
	r.Parts = map[uint64]bool{r.Truth: true}
	for _, hunk := range hunks {
		r.changed = append(r.changed, hunk.Op.At)
		if len(hunks) <= 2*maxParts {
			r.Parts[hasher.Variant(edit.Script{hunk.Op})] = true
		}
	}
	for chosen := 1; len(hunks) <= maxParts && chosen < 1<<len(hunks); chosen++ {
		var part edit.Script
		for i, hunk := range hunks {
			if chosen&(1<<i) != 0 {
				part = append(part, hunk.Op)
			}
		}
		r.Parts[hasher.Variant(part)] = true
	}
	return r
}

// IsLearntFrom reports whether a function that is being trained on should be ranked without a pattern. A function to
// come will not have added to any pattern's support, and may be the first of its family.
func (r *Fix) IsLearntFrom(p *Pattern) bool {
	const oneIn = 3
	return r.Shows(p.ID) && (p.spare == 0 || p.isNarrow && r.Truth>>40%oneIn == 0)
}
