package disguise

import (
	"strings"
	"sync"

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

func (t *traits) add(other *traits, times int) {
	for i := range t {
		t[i] += times * other[i]
	}
}

func unedited(code string) (words []perturb.Word) {
	for i, t := range syntax.Tokenize(code) {
		words = append(words, perturb.Word{Token: t, Renamed: t.Text, From: i})
	}
	return words
}

// gauge measures versions, and keeps its buffers from one to the next.
type gauge struct {
	words         []perturb.Word
	tokens        []syntax.Token
	before, after []string
}

var gauges = sync.Pool{New: func() any { return new(gauge) }}

// measure lays words out, and compares them with the tokens that they came from.
func measure(source []syntax.Token, words []perturb.Word) (t traits, code string) {
	g := gauges.Get().(*gauge)
	defer gauges.Put(g)
	g.tokens = g.tokens[:0]
	for i := range words {
		token := words[i].Token
		switch token.Text {
		case ";":
			t[statementCount]++
		case "{":
			t[blockCount]++
		case "(":
			t[bracketCount]++
		}
		token.Text = words[i].Renamed
		g.tokens = append(g.tokens, token)
	}
	code = pretty.Tokens(g.tokens)
	t[tokenCount], t[byteCount], t[lineCount] = len(words), len(code), strings.Count(code, "\n")
	kept := 0
	keepUpTo := func(end int) {
		for i := kept; i < end; i++ {
			if word := &words[i]; word.Renamed != word.Text {
				t[namedDistance] += 2
				t[byteDistance] += len(word.Text) + len(word.Renamed)
			}
		}
	}
	for _, change := range g.changes(source, words) {
		keepUpTo(change.ReplStart)
		kept = change.ReplEnd
		t[lost] += change.End - change.Start
		t[gained] += change.ReplEnd - change.ReplStart
		for _, token := range source[change.Start:change.End] {
			t[byteDistance] += len(token.Text)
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

// changes lists where words differ from their source. Most rewrites only add or only remove, which needs no search.
func (g *gauge) changes(source []syntax.Token, words []perturb.Word) []lcs.Diff {
	first, end, wordsEnd := 0, len(source), len(words)
	for first < min(end, wordsEnd) && source[first].Text == words[first].Text {
		first++
	}
	for first < min(end, wordsEnd) && source[end-1].Text == words[wordsEnd-1].Text {
		end, wordsEnd = end-1, wordsEnd-1
	}
	if first == min(end, wordsEnd) {
		return []lcs.Diff{{Start: first, End: end, ReplStart: first, ReplEnd: wordsEnd}}
	}
	g.before, g.after = g.before[:0], g.after[:0]
	for i := first; i < end; i++ {
		g.before = append(g.before, source[i].Text)
	}
	for i := first; i < wordsEnd; i++ {
		g.after = append(g.after, words[i].Text)
	}
	changes := lcs.DiffLines(g.before, g.after)
	for i, c := range changes {
		changes[i] = lcs.Diff{
			Start: first + c.Start, End: first + c.End, ReplStart: first + c.ReplStart, ReplEnd: first + c.ReplEnd,
		}
	}
	return changes
}

// opening starts the block inside which a rewrite is laid out by itself.
var opening = unedited("{")[0]

// effectOf is what some rewrites add to the traits. The first few are measured, each in its own span laid out as the
// inside of a block, and stand for the rest.
func effectOf(e *perturb.Editable, rewrites []perturb.Rewrite) (effect traits) {
	const mostMeasured = 3
	g, measured := gauges.Get().(*gauge), min(len(rewrites), mostMeasured)
	defer gauges.Put(g)
	for i, rewrite := range rewrites[:measured] {
		g.tokens = append(append(g.tokens[:0], opening.Token), e.TokensOf(rewrite.At)...)
		for sign, chosen := range [...][]perturb.Rewrite{nil, rewrites[i : i+1]} {
			g.words = e.AppendWords(append(g.words[:0], opening), rewrite.At, chosen)
			t, _ := measure(g.tokens, g.words)
			effect.add(&t, 2*sign-1)
		}
	}
	for t := range effect {
		effect[t] = effect[t] * len(rewrites) / measured
	}
	return effect
}
