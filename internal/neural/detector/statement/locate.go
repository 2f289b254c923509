package statement

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Heading is the tokens before the parameters, for which the entry node stands.
func (g *Outline) Heading() syntax.Span {
	first := g.Statements[1].Code.First
	if len(g.Nodes) == 2 {
		first = len(g.Tokens)
	}
	end := slices.IndexFunc(g.Tokens[:first], func(t syntax.Token) bool { return t.IsOneOf("(", "{") })
	return syntax.Span{End: end + 1}
}

// extent returns a node's tokens with the punctuation that closes them. The exit has the last token.
func (g *Outline) extent(node int) syntax.Span {
	span := g.Statements[node].Code
	switch node {
	case 0:
		return g.Heading()
	case len(g.Nodes) - 1:
		return syntax.Span{First: len(g.Tokens) - 1, End: len(g.Tokens)}
	}
	for span.End < len(g.Tokens) && g.Tokens[span.End].IsOneOf(";", ")", ",") {
		span.End++
	}
	return span
}

// nodeAt returns the node that holds a byte of the text, or else the next.
func (g *Outline) nodeAt(offset int) int {
	exit := len(g.Nodes) - 1
	for node := range exit {
		if end := g.extent(node).End; end > 0 && offset < g.Tokens[end-1].End() {
			return node
		}
	}
	return exit
}

// LineRange is the first and the last line of a node, from 1.
type LineRange struct{ First, Last int }

// Lines returns the lines of each node, given the text that was read.
func (g *Outline) Lines(text string) []LineRange {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	lineOf := func(token int) int {
		return sort.SearchInts(starts, int(g.Tokens[min(token, len(g.Tokens)-1)].Start)+1)
	}
	lines := make([]LineRange, len(g.Nodes))
	for node := range lines {
		span := g.extent(node)
		lines[node] = LineRange{lineOf(span.First), lineOf(max(span.End-1, span.First))}
	}
	return lines
}

// NodesOn returns the nodes that lie on any of some lines.
func NodesOn(nodes []LineRange, lines ...int) (on []int) {
	for node, r := range nodes {
		if slices.ContainsFunc(lines, func(line int) bool { return r.First <= line && line <= r.Last }) {
			on = append(on, node)
		}
	}
	return on
}

// Touched returns, in order, the nodes that an edit of the outlined tokens changes. An insertion touches the node
// that follows it. Braces count only if nothing else changes.
func (g *Outline) Touched(before, after []syntax.Token) []int {
	before, after = syntax.WithoutEarlierEnd(before), syntax.WithoutEarlierEnd(after)
	offsets := changedOffsets(withoutBraces(before), withoutBraces(after))
	if len(offsets) == 0 {
		offsets = changedOffsets(before, after)
	}
	var nodes []int
	for _, changed := range offsets {
		for node, last := g.nodeAt(changed[0]), g.nodeAt(changed[1]); node <= last; node++ {
			nodes = append(nodes, node)
		}
	}
	return slices.Compact(nodes)
}

func withoutBraces(tokens []syntax.Token) []syntax.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(t syntax.Token) bool { return t.IsOneOf("{", "}") })
}

// changedOffsets returns the offsets of the first and the last token of each change. The first change starts at
// the first token that differs, wherever a shortest diff might place it.
func changedOffsets(before, after []syntax.Token) (offsets [][2]int) {
	same := 0
	for same < min(len(before), len(after)) && before[same].Text == after[same].Text {
		same++
	}
	offsetOf := func(token int) int {
		if same+token >= len(before) {
			return syntax.MaxFunctionBytes
		}
		return int(before[same+token].Start)
	}
	for _, d := range lcs.DiffRunes(hashesOf(before[same:]), hashesOf(after[same:])) {
		offsets = append(offsets, [2]int{offsetOf(d.Start), offsetOf(max(d.End-1, d.Start))})
	}
	return offsets
}

func hashesOf(tokens []syntax.Token) []rune {
	hashes := make([]rune, len(tokens))
	for i, t := range tokens {
		hashes[i] = rune(t.Hash)
	}
	return hashes
}
