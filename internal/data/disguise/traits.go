package disguise

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// counted are the tokens that a lost check most often takes with it, and that a rewrite can bring. They differ in
// their first byte or their length. With "return" among them, a final "return;" would mark the flawed side.
var counted = [...]string{";", "{", "(", "if", "!", "<", ">", "<=", ">=", "||", "&&"}

// The traits: what can be counted of a version without looking for a flaw.
const (
	tokenCount = iota
	byteCount
	lineCount
	// The choices of style in it.
	edits
	firstCounted
	// The source's tokens that it lacks, those that it has beyond them, and both together, whatever the names.
	lost = iota + len(counted) - 1
	gained
	distance
	// The distance when new names count too, in tokens and in their bytes.
	namedDistance
	byteDistance
	traitCount
)

type traits [traitCount]int32

// clearGaps are the differences between two sides that another way of counting the trait is unlikely to reverse.
var clearGaps = orOne(traits{
	tokenCount: 2, byteCount: 8, lost: 2, gained: 2, distance: 4, namedDistance: 4, byteDistance: 12,
})

// weights put length first, and then statements and blocks, where not all traits can be evened out.
var weights = orOne(traits{tokenCount: 8, byteCount: 8, lineCount: 4, firstCounted: 2, firstCounted + 1: 2})

func orOne(t traits) traits {
	for i := range t {
		t[i] = max(t[i], 1)
	}
	return t
}

func (t *traits) add(other *traits, times int32) {
	for i := range t {
		t[i] += times * other[i]
	}
}

// count measures a text that has been laid out.
func (t *traits) count(text Text) {
	for i := range text.Tokens {
		t[traitOf(text.Tokens[i].Text)]++
	}
	t[tokenCount], t[byteCount] = int32(len(text.Tokens)), int32(len(text.Code))
	t[lineCount] = int32(strings.Count(text.Code, "\n"))
}

// traitByStart has the trait and the last byte of each token in counted, by its length less 1 and its first byte.
var traitByStart = func() (table [3][256]struct{ trait, last uint8 }) {
	for i, word := range counted {
		entry := &table[len(word)-1][word[0]]
		entry.trait, entry.last = uint8(firstCounted+i), word[len(word)-1]
	}
	return table
}()

// traitOf is tokenCount for a token that is not in counted. It takes no branch, as none could be predicted.
func traitOf(word string) uint8 {
	entry := traitByStart[min(len(word), len(traitByStart))-1][word[0]]
	if entry.last != word[len(word)-1] {
		entry.trait = tokenCount
	}
	return entry.trait
}

// expect adds what a token is likely to bring once it is laid out, with the space or the line that goes with it.
func (t *traits) expect(word string, times int32) {
	const usualIndent = 8
	size := int32(len(word))
	switch word {
	case ";", "}", "if", "for", "while":
		t[lineCount] += times
		size += 1 + usualIndent
	case "(", ")", "[", "]", "->", ".", "!", "*", "++", "--":
	case "{", ",", "return":
		size++
	default:
		if word[0] < 'A' && (word[0] < '0' || word[0] > '9') || word[0] == '|' || word == "else" {
			size += 2
		}
	}
	t[tokenCount], t[byteCount] = t[tokenCount]+times, t[byteCount]+times*size
	if own := traitOf(word); own != tokenCount {
		t[own] += times
	}
}

// addEffect adds what a rewrite of a function is expected to do.
func (t *traits) addEffect(r *perturb.Rewrite, function []syntax.Token) {
	for word, sign := range r.Changes(function) {
		t.expect(word, int32(sign))
		if sign > 0 {
			t[gained]++
		} else {
			t[lost]++
		}
		t[distance]++
		t[namedDistance]++
		t[byteDistance] += int32(len(word))
	}
}

// differing returns two versions without the tokens that both start and end with, and how many they start with.
func differing(a, b []syntax.Token) (_, _ []syntax.Token, first int) {
	for first < min(len(a), len(b)) && a[first].Hash == b[first].Hash {
		first++
	}
	for a, b = a[first:], b[first:]; len(a) > 0 && len(b) > 0 && a[len(a)-1].Hash == b[len(b)-1].Hash; {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b, first
}

func expectedGap(flawed, safe []syntax.Token) (gap traits) {
	flawed, safe, _ = differing(flawed, safe)
	for side, tokens := range [...][]syntax.Token{flawed, safe} {
		for i := range tokens {
			gap.expect(tokens[i].Text, signs[side])
		}
	}
	return gap
}

// distances compares tokens with those that they came from. named has them with their new names.
func distances(source, tokens, named []syntax.Token) (t traits) {
	kept := 0
	keepUpTo := func(end int) {
		for i := kept; i < end; i++ {
			if named[i].Hash != tokens[i].Hash {
				t[namedDistance] += 2
				t[byteDistance] += int32(len(tokens[i].Text) + len(named[i].Text))
			}
		}
	}
	change := func(trait int, changed []syntax.Token) {
		t[trait] += int32(len(changed))
		for i := range changed {
			t[byteDistance] += int32(len(changed[i].Text))
		}
	}
	before, after, first := differing(source, tokens)
	for _, d := range lcs.DiffLines(wordsOf(before), wordsOf(after)) {
		keepUpTo(first + d.ReplStart)
		kept = first + d.ReplEnd
		change(lost, before[d.Start:d.End])
		change(gained, named[first+d.ReplStart:kept])
	}
	keepUpTo(len(tokens))
	t[distance] = t[lost] + t[gained]
	t[namedDistance] += t[distance]
	return t
}

func wordsOf(tokens []syntax.Token) []string {
	words := make([]string, len(tokens))
	for i := range tokens {
		words[i] = tokens[i].Text
	}
	return words
}
