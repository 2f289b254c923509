package graft

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// reading is what comparing the two sides of a pair tells.
type reading struct {
	*schema.Pair
	fix fixgroup.ID
	// truth hashes the vulnerable function, and parts the variants that undo some of the fix.
	truth uint64
	parts map[uint64]bool
	// changed lists the places in the fixed function where the two differ.
	changed  []syntax.Span
	seen     [2]uint64
	rewrites []rewrite
	patterns []shownPattern
}

// shownPattern is a pattern that undoes a fix, or a part of it.
type shownPattern struct {
	id    uint64
	rules []edit.Rule
	whole bool
}

func (r *reading) shows(id uint64) bool {
	return slices.ContainsFunc(r.patterns, func(p shownPattern) bool { return p.id == id })
}

func (r *reading) isNear(span syntax.Span) bool {
	const margin = 2
	return slices.ContainsFunc(r.changed, func(at syntax.Span) bool {
		return at.First <= span.End+margin && span.First <= at.End+margin
	})
}

// Any set of a fix's operations is a part of it, if there are at most maxParts. With more, only each alone is.
const maxParts = 7

// read returns nil if a side does not parse.
func read(pair *schema.Pair) *reading {
	fixed, err := syntax.Parse(pair.Fixed)
	if err != nil {
		return nil
	}
	vulnerable, err := syntax.Parse(pair.Vulnerable)
	if err != nil {
		return nil
	}
	hunks := edit.Hunks(fixed, vulnerable)
	r := &reading{
		Pair: pair, truth: edit.NewHasher(vulnerable.Tokens).Variant(nil),
		rewrites: rewritesOf(fixed, vulnerable, hunks),
		seen:     [2]uint64{modelfile.HashOf(fixed.Tokens), modelfile.HashOf(vulnerable.Tokens)},
	}
	if len(hunks) > maxPatternOps {
		return r
	}
	for _, p := range edit.Patterns(fixed, vulnerable, hunks) {
		r.patterns = append(r.patterns, shownPattern{hashOfRules(p.Rules), p.Rules, p.Whole})
	}
	hasher := edit.NewHasher(fixed.Tokens)
	r.parts = map[uint64]bool{r.truth: true}
	for _, hunk := range hunks {
		r.changed = append(r.changed, hunk.Op.At)
		if len(hunks) <= 2*maxParts {
			r.parts[hasher.Variant(edit.Script{hunk.Op})] = true
		}
	}
	for chosen := 1; len(hunks) <= maxParts && chosen < 1<<len(hunks); chosen++ {
		var part edit.Script
		for i, hunk := range hunks {
			if chosen&(1<<i) != 0 {
				part = append(part, hunk.Op)
			}
		}
		r.parts[hasher.Variant(part)] = true
	}
	return r
}
