package schemata

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// change is the part of an edit that can alter what a function does.
type change struct {
	*syntax.Function
	ranges []schema.Range
	// span covers the tokens that the ranges touch.
	span syntax.Span
}

func newChange(f *syntax.Function, sample *schema.Sample) *change {
	c := &change{Function: f, ranges: sample.Edit.Ranges}
	if text, ok := c.apply(0, len(f.Source)); !ok || text != sample.Vulnerable || len(c.ranges) == 0 {
		c.ranges = []schema.Range{difference(sample.Fixed, sample.Vulnerable)}
	}
	if essential := slices.DeleteFunc(slices.Clone(c.ranges), c.onlyTidies); len(essential) > 0 {
		c.ranges = essential
	}
	c.span = c.tokensIn(c.ranges[0].Start, c.ranges[len(c.ranges)-1].End)
	if c.span.Len() == 0 { // an insertion belongs to its neighbours
		c.span = syntax.Span{First: c.span.First - 1, End: c.span.End + 1}
	}
	return c
}

// LinesAboveEdit counts the lines of a function before the first token that its edit changes to any effect. f is nil
// for one that does not parse.
func LinesAboveEdit(f *syntax.Function, sample *schema.Sample) int {
	start := difference(sample.Fixed, sample.Vulnerable).Start
	if f != nil && f.Body != nil {
		c := newChange(f, sample)
		start = int(f.Tokens[min(c.tokensIn(c.ranges[0].Start, c.ranges[0].End).First, len(f.Tokens)-1)].Start)
	}
	return strings.Count(sample.Fixed[:start], "\n")
}

// difference is the one range that turns a into b.
func difference(a, b string) schema.Range {
	start, kept := 0, 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for start+kept < min(len(a), len(b)) && a[len(a)-1-kept] == b[len(b)-1-kept] {
		kept++
	}
	return schema.Range{Start: start, End: len(a) - kept, Text: b[start : len(b)-kept]}
}

// apply returns the bytes [start, end) of the function with the ranges replaced, if they lie in order within them.
func (c *change) apply(start, end int) (string, bool) {
	var text strings.Builder
	for _, r := range c.ranges {
		if r.Start < start || r.End < r.Start || r.End > end {
			return "", false
		}
		text.WriteString(c.Source[start:r.Start] + r.Text)
		start = r.End
	}
	return text.String() + c.Source[start:end], true
}

func (c *change) tokensIn(start, end int) syntax.Span {
	first, _ := slices.BinarySearchFunc(c.Tokens, start+1, func(t syntax.Token, at int) int { return t.End() - at })
	past, _ := slices.BinarySearchFunc(c.Tokens, end, func(t syntax.Token, at int) int { return int(t.Start) - at })
	return syntax.Span{First: first, End: max(first, past)}
}

// onlyTidies reports whether a range just removes layout, or a label or an idle variable that lost its last use.
func (c *change) onlyTidies(r schema.Range) bool {
	span := c.tokensIn(r.Start, r.End)
	if len(syntax.Tokenize(r.Text)) > 0 {
		return false
	}
	for at := span.First; at < span.End; at++ {
		statement := c.NodeAt(at).Statement()
		if statement == nil {
			return false
		}
		declaresIdly := statement.Kind == syntax.Declaration && c.isPure(statement) &&
			c.Tokens[span.First].Text != "=" &&
			(span.Contains(statement.Span) || slices.ContainsFunc(statement.Children[1:], func(n *syntax.Node) bool {
				return span.Contains(n.Span)
			}))
		if statement.Kind != syntax.Label && !declaresIdly {
			return false
		}
	}
	return true
}

func (c *change) around(s syntax.Span, before, after string) wrap {
	return wrap{int(c.Tokens[s.First].Start), c.Tokens[s.End-1].End(), before, after}
}

// newText is what the variant has in place of a region.
func (c *change) newText(r region) string {
	w := c.around(r.span(), "", "")
	text, _ := c.apply(min(w.start, c.ranges[0].Start), max(w.end, c.ranges[len(c.ranges)-1].End))
	return text
}

// spelling is an expression on one line, without comments.
func (c *change) spelling(n *syntax.Node) string { return strings.Join(texts(c.TokensOf(n.Span)), " ") }

func texts(tokens []syntax.Token) []string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.Text
	}
	return words
}
