package statement

import (
	"math"
	"slices"
	"sort"
	"strings"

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

// FirstTouched returns the first node that an edit of the outlined tokens changes, if it changes any. An insertion
// touches the node that follows it. Braces count only if nothing else changes.
func (g *Outline) FirstTouched(before, after []syntax.Token) (node int, changed bool) {
	before, after = syntax.WithoutEarlierEnd(before), syntax.WithoutEarlierEnd(after)
	offset, changed := firstDifference(withoutBraces(before), withoutBraces(after))
	if !changed {
		offset, changed = firstDifference(before, after)
	}
	return g.nodeAt(offset), changed
}

func withoutBraces(tokens []syntax.Token) []syntax.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(t syntax.Token) bool { return t.IsOneOf("{", "}") })
}

// firstDifference returns the offset of the first token of before that after lacks in its place, or else one
// past any text.
func firstDifference(before, after []syntax.Token) (offset int, differ bool) {
	for i, t := range before {
		if i == len(after) || t.Text != after[i].Text {
			return int(t.Start), true
		}
	}
	return math.MaxInt, len(after) > len(before)
}
