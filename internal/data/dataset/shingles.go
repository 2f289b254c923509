package dataset

import (
	"iter"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// shingles is a hash sample of the runs of tokens in some functions. A hunk is too short to be a near copy of the
// function that it was cut from, but its runs are among these.
type shingles map[uint64]struct{}

// shinglesIn yields a quarter of the runs of a text, chosen by their hashes. Braces do not count, as some datasets add
// them.
func shinglesIn(text string) iter.Seq[uint64] {
	const length, oneIn = 16, 4
	return func(yield func(uint64) bool) {
		var window uint64
		count := 0
		for _, t := range syntax.Tokenize(text) {
			if t.Text == "{" || t.Text == "}" {
				continue
			}
			// The shift pushes out whatever came more than length tokens ago.
			window, count = window<<(64/length)+syntax.Mix(1, uint64(t.Hash)), count+1
			hash := syntax.Mix(2, window)
			if count >= length && hash>>32%oneIn == 0 && !yield(hash) {
				return
			}
		}
	}
}

func (p shingles) add(texts ...string) {
	for _, text := range texts {
		for hash := range shinglesIn(text) {
			p[hash] = struct{}{}
		}
	}
}

// holdHalfOf reports whether at least half of one of the texts is among the shingles.
func (p shingles) holdHalfOf(texts ...string) bool {
	for _, text := range texts {
		held, all := 0, 0
		for hash := range shinglesIn(text) {
			if _, ok := p[hash]; ok {
				held++
			}
			all++
		}
		if held > 0 && 2*held >= all {
			return true
		}
	}
	return false
}
