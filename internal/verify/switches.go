package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// A switch only ever adds text around the original code, so any number of them fit in one function:
//
//	if (flawgraft_on(7, 1)) { NEW STATEMENTS goto flawgraft_7; } OLD STATEMENTS flawgraft_7:;
//	(flawgraft_on(8, 3) ? !!(NEW CONDITION) : !!(OLD CONDITION))

// prelude declares what tools/runtime.c defines.
const prelude = `#ifdef __cplusplus
extern "C" {
#endif
int flawgraft_on(int, int);
int flawgraft_when(int, int, int, int);
#ifdef __cplusplus
}
#endif
#line 1
`

// wrap puts text before and after the bytes [start, end) of a function.
type wrap struct {
	start, end    int
	before, after string
}

// wiring is how much of a variant is in the shared build.
type wiring uint8

const (
	// unwired: nothing, so any test may reach it.
	unwired wiring = iota
	// probed: only a note that its function ran. It needs a build of its own.
	probed
	switched
)

// variant is a sample on its way through a session.
type variant struct {
	srctree.Site
	number int
	wiring wiring
	// wraps holds the text to add for each wiring.
	wraps [switched + 1][]wrap
}

// wire works out a variant's switch and probe, and picks the best that it has.
func (v *variant) wire(f *syntax.Function) {
	if f == nil || f.Body == nil {
		return
	}
	brace := f.Tokens[f.Body.First].End()
	v.wiring, v.wraps[probed] = probed, []wrap{{
		brace, f.Tokens[f.Body.End-1].End() - 1, v.call(reached|exercised) + ";", "",
	}}
	c := newChange(f, v.Sample)
	if f.Damaged || c.span.First <= f.Body.First || c.span.End >= f.Body.End {
		return
	}
	edited := c.smallestRegion()
	seen := reached | exercised
	var wraps []wrap
	if test, telling := c.tellingTest(edited); test != nil {
		seen = reached
		wraps = append(wraps,
			c.around(test.Span, fmt.Sprintf(" flawgraft_when(%d, %d, %d, !!(", v.number, reached|exercised, telling),
				"))"))
	}
	if edited.isCondition() {
		wraps = append(wraps,
			c.around(edited.span(), fmt.Sprintf("(%s ? !!(%s\n) : !!(", v.call(seen), c.newText(edited)), "))"))
	} else if whole := c.selfContained(edited); whole.span() == edited.span() {
		wraps = append(wraps, v.bypass(c, whole, seen))
	} else {
		// Statements are marked where they begin to run, which is after any labels.
		first := region{edited[max(0, slices.IndexFunc(edited, func(n *syntax.Node) bool { return !isLabel(n) }))]}
		wraps = append(wraps, v.bypass(c, whole, 0), first.braced(c.around(first.span(), " "+v.call(seen)+"; ", "")))
	}
	v.wiring, v.wraps[switched] = switched, wraps
}

// bringsNewName reports whether the variant uses a name that its file does not, which may be missing at the link.
func (v *variant) bringsNewName() bool {
	return slices.ContainsFunc(syntax.Tokenize(v.Vulnerable), func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && !strings.Contains(v.Fixed, t.Text) && !strings.Contains(v.In.Text, t.Text)
	})
}

func (v *variant) call(seen marks) string { return fmt.Sprintf("flawgraft_on(%d, %d)", v.number, seen) }

// bypass runs the variant's statements in place of the region's.
func (v *variant) bypass(c *change, r region, seen marks) wrap {
	var labels strings.Builder
	text := c.newText(r)
	for _, n := range c.nodesOf(r) {
		if n.Kind == syntax.Label && definesLabel(text, n.Text) {
			fmt.Fprintf(&labels, "__label__ %s; ", n.Text)
		}
	}
	before := fmt.Sprintf(" if (%s) { %s\n%s\n; goto flawgraft_%d; } ", v.call(seen), &labels, text, v.number)
	return r.braced(c.around(r.span(), before, fmt.Sprintf(" flawgraft_%d:; ", v.number)))
}

func definesLabel(text, name string) bool {
	tokens := syntax.Tokenize(text)
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Text == ":" && tokens[i-1].Text == name {
			return true
		}
	}
	return false
}

// withSwitches returns a file's text with its variants wired in.
func withSwitches(file *srctree.File, variants []*variant) string {
	type insertion struct {
		at int
		// At one place, what closes goes before what opens, and the wraps nest.
		opens, size, order int
		text               string
	}
	var insertions []insertion
	for _, v := range variants {
		for _, w := range v.wraps[v.wiring] {
			size, order := w.end-w.start, len(insertions)
			insertions = append(insertions, insertion{v.Start + w.start, 1, -size, order, w.before},
				insertion{v.Start + w.end, 0, size, -order, w.after})
		}
	}
	slices.SortFunc(insertions, func(a, b insertion) int {
		return cmp.Or(a.at-b.at, a.opens-b.opens, a.size-b.size, a.order-b.order)
	})
	var text strings.Builder
	at := 0
	for _, i := range insertions {
		text.WriteString(file.Text[at:i.at])
		text.WriteString(i.text)
		at = i.at
	}
	return prelude + strings.TrimPrefix(text.String()+file.Text[at:], "\ufeff")
}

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
