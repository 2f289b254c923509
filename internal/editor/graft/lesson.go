package graft

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/modelfile"
)

// lesson is one fixed function with its candidate edits, of which some undo the fix or a part of it.
type lesson struct {
	rows []row
	// cues holds the cues of all the rows; those of row i end at cueEnds[i].
	cues    []cue
	cueEnds []int32
	// correct lists the rows to prefer. They undo the whole fix if exact, and else a part.
	correct []int32
	exact   bool
	weight  float32
	tokens  int
	// fold keeps the functions of one fix together when the linear stage is cross-fitted.
	fold int
}

func (l *lesson) cuesOf(i int) []cue {
	if i == 0 {
		return l.cues[:l.cueEnds[0]]
	}
	return l.cues[l.cueEnds[i-1]:l.cueEnds[i]]
}

// fixOf names the fix that a pair belongs to.
func fixOf(pair *dataset.Pair) string { return cmp.Or(pair.Commit, pair.CVE, pair.Family, pair.ID) }

// weightOf says how much a pair counts: less when its commit is less surely about security, or changes many functions.
func weightOf(pair *dataset.Pair) float32 {
	weight := float32(1)
	switch pair.Signal {
	case dataset.SignalFix:
		weight = 0.1
	case dataset.SignalSecurity:
		weight = 0.3
	case dataset.SignalReport, dataset.SignalListed:
		weight = 0.5
	default:
	}
	if pair.FunctionsInFix > 2 {
		weight *= 0.6
	}
	return weight
}

const (
	// maxRows bounds the wrong candidates that one function teaches.
	maxRows = 300
	// maxParts is the most operations in a fix whose parts are taught.
	maxParts = 7
	// partWeight is what undoing a part of a fix counts for, beside undoing all of it.
	partWeight = 0.4
)

// lessonOf returns what a pair teaches. With whole it keeps every candidate, even if none is correct;
// otherwise such a pair gives nil.
func (m *Model) lessonOf(pair *reading, whole bool) *lesson {
	fixed, err := csyntax.Parse(pair.Fixed)
	if err != nil || !whole && len(pair.parts) == 0 {
		return nil
	}
	candidates, s := m.candidates(fixed, editor.Request{})
	if len(candidates) == 0 {
		return nil
	}
	l := &lesson{weight: weightOf(pair.Pair), tokens: len(fixed.Tokens), fold: int(csyntax.HashText(fixOf(pair.Pair)) % folds)}
	wanted := []uint64{pair.truth}
	isWanted := func(c candidate) bool { return slices.Contains(wanted, c.variant) }
	if l.exact = slices.ContainsFunc(candidates, isWanted); !l.exact && !whole {
		wanted, l.weight = pair.parts, l.weight*partWeight
		if !slices.ContainsFunc(candidates, isWanted) {
			return nil
		}
	}
	// In a long function a draw of the wrong edits will do.
	random := rand.New(rand.NewPCG(pair.truth, 0))
	for i := range candidates {
		c := &candidates[i]
		if isWanted(*c) {
			l.correct = append(l.correct, int32(len(l.rows)))
		} else if !whole && random.IntN(len(candidates)) >= maxRows {
			continue
		}
		var r row
		s.describe(c, m.templateFixes[c.edit.Template], &r)
		l.rows, l.cues = append(l.rows, r), s.appendCues(l.cues, c, &r)
		l.cueEnds = append(l.cueEnds, int32(len(l.cues)))
	}
	l.rows, l.cues = slices.Clone(l.rows), slices.Clone(l.cues) // drops the spare capacity, of which there is much
	return l
}

// reading is what comparing the two sides of a pair tells.
type reading struct {
	*dataset.Pair
	// truth hashes the vulnerable function, and parts the variants that undo some of the fix.
	truth    uint64
	parts    []uint64
	seen     [2]uint64
	rewrites []rewrite
}

// read returns nil if a side does not parse.
func read(pair *dataset.Pair) *reading {
	fixed, err := csyntax.Parse(pair.Fixed)
	if err != nil {
		return nil
	}
	vulnerable, err := csyntax.Parse(pair.Vulnerable)
	if err != nil {
		return nil
	}
	hunks := edit.Hunks(fixed, vulnerable)
	r := &reading{
		Pair: pair, truth: edit.NewHasher(vulnerable.Tokens).Variant(nil), rewrites: rewritesOf(fixed, vulnerable, hunks),
		seen: [2]uint64{modelfile.HashOf(fixed.Tokens), modelfile.HashOf(vulnerable.Tokens)},
	}
	if len(hunks) > maxParts {
		return r
	}
	hasher := edit.NewHasher(fixed.Tokens)
	for chosen := 1; chosen < 1<<len(hunks); chosen++ {
		var part edit.Script
		for i, hunk := range hunks {
			if chosen&(1<<i) != 0 {
				part = append(part, hunk.Op)
			}
		}
		r.parts = append(r.parts, hasher.Variant(part))
	}
	return r
}
