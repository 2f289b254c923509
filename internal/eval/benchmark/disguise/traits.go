package disguise

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

// The traits: what can be counted of a version without looking for a flaw.
const (
	tokenCount = iota
	byteCount
	lineCount
	// The source's tokens that it lacks, those that it has beyond them, and both together, whatever the names.
	lost
	gained
	distance
	// The distance when new names count too, in tokens and in their bytes.
	namedDistance
	byteDistance
	// The rewrites in it, and those of them that only add idle code.
	edits
	pads
	traitCount
)

type traits [traitCount]int

// clearGaps are the differences between two sides that another way of counting the trait is unlikely to reverse.
var clearGaps = [traitCount]float64{
	tokenCount: 3, byteCount: 12, lineCount: 1, lost: 2, gained: 2, distance: 4, namedDistance: 4, byteDistance: 12,
	edits: 1, pads: 1,
}

func (t traits) plus(other traits, times int) traits {
	for i := range t {
		t[i] += times * other[i]
	}
	return t
}

func unedited(code string) (words []perturb.Word) {
	for i, t := range syntax.Tokenize(code) {
		words = append(words, perturb.Word{Token: t, Renamed: t.Text, From: i})
	}
	return words
}

// spell writes words with no more layout than directives need.
func spell(words []perturb.Word) string {
	var text strings.Builder
	for i, word := range words {
		switch previous := words[max(i-1, 0)]; {
		case word.StartsDirective, previous.InDirective && !word.InDirective, previous.IsOpenLiteral():
			text.WriteByte('\n')
		case !word.InDirective || previous.End() != int(word.Start):
			text.WriteByte(' ')
		}
		text.WriteString(word.Renamed)
	}
	return text.String()
}

// measure lays words out, and compares them with the tokens that they came from.
func measure(source []syntax.Token, words []perturb.Word) (t traits, code string) {
	code = codeview.Uniform(spell(words))
	t[tokenCount], t[byteCount], t[lineCount] = len(words), len(code), strings.Count(code, "\n")
	before, after := make([]string, len(source)), make([]string, len(words))
	for i, token := range source {
		before[i] = token.Text
	}
	for i, word := range words {
		after[i] = word.Text
	}
	kept := 0
	keepUpTo := func(end int) {
		for _, word := range words[kept:end] {
			if word.Renamed != word.Text {
				t[namedDistance] += 2
				t[byteDistance] += len(word.Text) + len(word.Renamed)
			}
		}
	}
	for _, change := range lcs.DiffLines(before, after) {
		keepUpTo(change.ReplStart)
		kept = change.ReplEnd
		t[lost] += change.End - change.Start
		t[gained] += change.ReplEnd - change.ReplStart
		for _, text := range before[change.Start:change.End] {
			t[byteDistance] += len(text)
		}
		for _, word := range words[change.ReplStart:change.ReplEnd] {
			t[byteDistance] += len(word.Renamed)
		}
	}
	keepUpTo(len(words))
	t[distance] = t[lost] + t[gained]
	t[namedDistance] += t[distance]
	return t, code
}

// effectOf is what one rewrite adds to the traits. Its span is laid out as the inside of a block.
func effectOf(e *perturb.Editable, rewrite perturb.Rewrite) traits {
	inBlock := func(chosen ...perturb.Rewrite) traits {
		opening := unedited("{")
		source := append([]syntax.Token{opening[0].Token}, e.TokensOf(rewrite.At)...)
		t, _ := measure(source, append(opening, e.Words(rewrite.At, chosen)...))
		return t
	}
	effect := inBlock(rewrite).plus(inBlock(), -1)
	effect[edits] = 1
	if rewrite.Pads {
		effect[pads] = 1
	}
	return effect
}
