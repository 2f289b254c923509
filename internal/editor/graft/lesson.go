package graft

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/editor"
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
		weight = 0.3
	case dataset.SignalSecurity:
		weight = 0.5
	case dataset.SignalReport, dataset.SignalListed:
		weight = 0.7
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
)

// lessonOf returns what a pair teaches. With whole it keeps every candidate, even if none is correct;
// otherwise such a pair gives nil.
func (m *Model) lessonOf(pair *dataset.Pair, fixed, vulnerable *csyntax.Function, whole bool) *lesson {
	candidates, s := m.candidates(fixed, editor.Request{})
	if len(candidates) == 0 {
		return nil
	}
	truth := edit.NewHasher(vulnerable.Tokens).Variant(nil)
	l := &lesson{weight: weightOf(pair), tokens: len(fixed.Tokens), fold: int(csyntax.HashText(fixOf(pair)) % folds)}
	wanted := map[uint64]bool{truth: true}
	isWanted := func(c candidate) bool { return wanted[c.variant] }
	if l.exact = slices.ContainsFunc(candidates, isWanted); !l.exact && !whole {
		wanted, l.weight = partsOf(edit.Diff(fixed, vulnerable), s.hasher), l.weight*0.4
		if !slices.ContainsFunc(candidates, isWanted) {
			return nil
		}
	}
	// In a long function a draw of the wrong edits will do.
	random := rand.New(rand.NewPCG(truth, 0))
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

// partsOf hashes the variants that some of a script's operations give.
func partsOf(script edit.Script, hasher *edit.Hasher) map[uint64]bool {
	parts := map[uint64]bool{}
	if len(script) > maxParts {
		return parts
	}
	for chosen := 1; chosen < 1<<len(script); chosen++ {
		var part edit.Script
		for i, op := range script {
			if chosen&(1<<i) != 0 {
				part = append(part, op)
			}
		}
		parts[hasher.Variant(part)] = true
	}
	return parts
}
