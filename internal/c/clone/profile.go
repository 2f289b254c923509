// Package clone finds copies of functions: exact, renamed, and near.
//
// Two functions are near copies when they share 70% of their token n-grams (Jaccard), either as spelt or
// with every name replaced by how it is first used, which renaming does not change.
package clone

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Threshold is the share of n-grams that near copies have in common.
const Threshold = 0.7

// The two views of a function.
const (
	spelt = iota
	nameless
	views
)

// gramLength is longer without names, because shapes alone repeat more by chance.
var gramLength = [views]int{spelt: 4, nameless: 5}

// Profile is what comparing needs to know of a function.
type Profile struct {
	grams    [views]set
	sketches [views]sketch
}

// NewProfile summarises a function's tokens.
func NewProfile(tokens []syntax.Token) *Profile {
	p := new(Profile)
	words := make([]uint32, len(tokens))
	for i := range tokens {
		words[i] = tokens[i].Hash
	}
	p.grams[spelt] = gramsOf(words, gramLength[spelt])
	firstUses := make(map[uint32]uint32, len(tokens)/8)
	for i := range tokens {
		if tokens[i].Kind == syntax.TokenName {
			use, seen := firstUses[tokens[i].Hash]
			if !seen {
				use = surroundings(tokens, i)
				firstUses[tokens[i].Hash] = use
			}
			words[i] = use
		}
	}
	p.grams[nameless] = gramsOf(words, gramLength[nameless])
	for view := range views {
		p.sketches[view] = sketchOf(p.grams[view])
	}
	return p
}

// ProfileOf summarises a function's text.
func ProfileOf(text string) *Profile { return NewProfile(syntax.Tokenize(text)) }

// surroundings hashes the two tokens on each side of a name, with all names alike.
func surroundings(tokens []syntax.Token, at int) uint32 {
	hash := uint64(1)
	for _, t := range tokens[max(at-2, 0):min(at+3, len(tokens))] {
		if t.Kind == syntax.TokenName {
			t.Hash = 0
		}
		hash = syntax.Mix(hash, uint64(t.Hash))
	}
	return uint32(hash >> 32)
}

// RenamedHash is equal for token sequences that differ only by a one-to-one change of names.
// Several sequences share one renaming. The value is stable across runs and machines.
func RenamedHash(sequences ...[]syntax.Token) uint64 {
	numbers := make(map[uint32]uint64, 64)
	var hash uint64
	for _, tokens := range sequences {
		hash = syntax.Mix(hash, uint64(len(tokens)))
		for i := range tokens {
			word := uint64(tokens[i].Hash)
			if tokens[i].Kind == syntax.TokenName {
				if word = numbers[tokens[i].Hash]; word == 0 {
					word = 1<<32 + uint64(len(numbers))
					numbers[tokens[i].Hash] = word
				}
			}
			hash = syntax.Mix(hash, word)
		}
	}
	return hash
}

// Near reports whether two functions are near copies.
func Near(a, b *Profile) bool { return a.nearIn(spelt, b) || a.nearIn(nameless, b) }

func (p *Profile) nearIn(view int, other *Profile) bool {
	return p.sketches[view].mayBeNear(&other.sketches[view]) && p.grams[view].overlaps(other.grams[view])
}

// Overlap is the Jaccard similarity of two functions' spelt n-grams.
func Overlap(a, b *Profile) float64 {
	total := len(a.grams[spelt]) + len(b.grams[spelt])
	apart := len(a.grams[spelt].without(b.grams[spelt])) + len(b.grams[spelt].without(a.grams[spelt]))
	return float64(total-apart) / float64(max(total+apart, 1))
}

// Change is a function before and after an edit.
type Change struct{ Before, After *Profile }

// SameChange reports whether a and b are near copies on both sides and make much the same edit.
// Two different edits of one function are not the same change.
func SameChange(a, b Change) bool {
	// Names tell apart edits that have one shape, so they count wherever they are comparable.
	view := nameless
	if a.Before.nearIn(spelt, b.Before) {
		view = spelt
	}
	if !a.Before.nearIn(view, b.Before) || !a.After.nearIn(view, b.After) {
		return false
	}
	ours, theirs := a.difference(view), b.difference(view)
	return len(ours) > 0 && ours.overlaps(theirs)
}

// difference holds the n-grams that the edit removes and, complemented, those that it adds.
func (c Change) difference(view int) set {
	before, after := c.Before.grams[view], c.After.grams[view]
	changed := before.without(after)
	for _, gram := range after.without(before) {
		changed = append(changed, ^gram)
	}
	slices.Sort(changed)
	return changed
}
