package disguise

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/pretty"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// The traits: what can be counted of a version without looking for a flaw.
const (
	tokenCount = iota
	byteCount
	lineCount
	statementCount
	blockCount
	bracketCount
	// The source's tokens that it lacks, those that it has beyond them, and both together, whatever the names.
	lost
	gained
	distance
	// The distance when new names count too, in tokens and in their bytes.
	namedDistance
	byteDistance
	// The choices of style in it, and then the uses of each style, so that none becomes a mark of one side.
	edits
	firstStyle
	traitCount = firstStyle + int(perturb.StyleCount)
)

type traits [traitCount]int

// clearGaps are the differences between two sides that another way of counting the trait is unlikely to reverse.
var clearGaps = [firstStyle]float64{
	tokenCount: 2, byteCount: 8, lineCount: 1, statementCount: 1, blockCount: 1, bracketCount: 1,
	lost: 2, gained: 2, distance: 4, namedDistance: 4, byteDistance: 12, edits: 1,
}

// weights put length first, where not all traits can be evened out.
var weights = [firstStyle]float64{
	tokenCount: 8, byteCount: 8, lineCount: 4, statementCount: 2, blockCount: 2, bracketCount: 1,
	lost: 1, gained: 1, distance: 1, namedDistance: 1, byteDistance: 1, edits: 1,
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
	code = pretty.Uniform(spell(words))
	t[tokenCount], t[byteCount], t[lineCount] = len(words), len(code), strings.Count(code, "\n")
	before, after := make([]string, len(source)), make([]string, len(words))
	for i, token := range source {
		before[i] = token.Text
	}
	for i, word := range words {
		switch after[i] = word.Text; word.Text {
		case ";":
			t[statementCount]++
		case "{":
			t[blockCount]++
		case "(":
			t[bracketCount]++
		}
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

// effectOf is what some rewrites add to the traits. The first few are measured, each in its own span laid out as the
// inside of a block, and stand for the rest.
func effectOf(e *perturb.Editable, rewrites []perturb.Rewrite) (effect traits) {
	const mostMeasured = 3
	opening, measured := unedited("{"), min(len(rewrites), mostMeasured)
	for _, rewrite := range rewrites[:measured] {
		source := append([]syntax.Token{opening[0].Token}, e.TokensOf(rewrite.At)...)
		inBlock := func(chosen ...perturb.Rewrite) traits {
			t, _ := measure(source, slices.Concat(opening, e.Words(rewrite.At, chosen)))
			return t
		}
		effect = effect.plus(inBlock(rewrite), 1).plus(inBlock(), -1)
	}
	for t := range effect {
		effect[t] = effect[t] * len(rewrites) / measured
	}
	return effect
}
