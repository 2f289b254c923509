// Package schemata builds mutant schemata: one program that holds many variants, each behind a run-time switch.
//
// With all switches off it acts as the original, and marks each variant that it reaches and each whose state it would
// infect, as in weak mutation testing. Infection is exact only for a lost guard, a lost operand and a moved boundary;
// any other edit counts as exercised wherever it is reached. An edit outside the body has no switch.
package schemata

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// A switch only ever adds text around the original code, so any number of them fit in one function:
//
//	if (flawgraft_on(7, 1)) { NEW STATEMENTS goto flawgraft_7; } OLD STATEMENTS flawgraft_7:;
//	(flawgraft_on(8, 3) ? !!(NEW CONDITION) : !!(OLD CONDITION))

// Marks are what a run has seen of one variant.
type Marks = uint8

// The marks.
const (
	// Reached: the edited code ran.
	Reached Marks = 1 << iota
	// Exercised: it ran in a state where the variant could act differently.
	Exercised
)

// prelude declares what the toolchain's runtime defines.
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

// Wiring is how much of a variant is in the schemata.
type Wiring uint8

// The wirings.
const (
	// Unwired: nothing, so any test may reach it.
	Unwired Wiring = iota
	// Probed: only a note that its function ran. It needs a build of its own.
	Probed
	Switched
)

// Variant is a sample with its switch.
type Variant struct {
	srctree.Site
	// Number is that of its marks, and Entry that of the mark that its function has run.
	Number, Entry int
	Wiring        Wiring
	// Guarded is set if Exercised means that a lost guard fired.
	Guarded bool
	// wraps holds the text to add for each wiring.
	wraps [Switched + 1][]wrap
	entry wrap
}

// Wire works out a variant's switch and probe, and picks the best that it has.
func (v *Variant) Wire(f *syntax.Function) {
	if f == nil || f.Body == nil {
		return
	}
	brace := f.Tokens[f.Body.First].End()
	v.Wiring, v.wraps[Probed] = Probed, []wrap{{
		brace, f.Tokens[f.Body.End-1].End() - 1, v.call(Reached|Exercised) + ";", "",
	}}
	v.entry = v.wraps[Probed][0]
	v.entry.before = fmt.Sprintf("flawgraft_on(%d, %d);", v.Entry, Reached)
	c := newChange(f, v.Sample)
	if f.Damaged || c.span.First <= f.Body.First || c.span.End >= f.Body.End {
		return
	}
	edited := c.smallestRegion()
	seen := Reached | Exercised
	var wraps []wrap
	if test, value := c.infection(edited); test != nil {
		seen, v.Guarded = Reached, true
		wraps = append(wraps,
			c.around(test.Span, fmt.Sprintf(" flawgraft_when(%d, %d, %d, !!(", v.Number, Reached|Exercised, value),
				"))"))
	} else if comparison := c.movedBoundary(edited); comparison != nil {
		seen = Reached
		left, right := c.spelling(comparison.Children[0]), c.spelling(comparison.Children[1])
		wraps = append(wraps, c.around(comparison.Span,
			fmt.Sprintf("(flawgraft_when(%d, %d, 1, (%s) == (%s)), ", v.Number, Reached|Exercised, left, right), ")"))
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
	v.Wiring, v.wraps[Switched] = Switched, wraps
}

// BringsNewName reports whether the variant uses a name that its file does not, which may be missing at the link.
func (v *Variant) BringsNewName() bool {
	return slices.ContainsFunc(syntax.Tokenize(v.Vulnerable), func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && !strings.Contains(v.Fixed, t.Text) && !strings.Contains(v.In.Text, t.Text)
	})
}

func (v *Variant) call(seen Marks) string { return fmt.Sprintf("flawgraft_on(%d, %d)", v.Number, seen) }

// IsIn reports whether the preprocessor has left the variant's switch or probe in the schemata.
func (v *Variant) IsIn(preprocessed string) bool {
	return strings.Contains(preprocessed, v.call(Reached)) ||
		strings.Contains(preprocessed, v.call(Reached|Exercised))
}

// bypass runs the variant's statements in place of the region's.
func (v *Variant) bypass(c *change, r region, seen Marks) wrap {
	var labels strings.Builder
	text := c.newText(r)
	for _, n := range c.nodesOf(r) {
		if n.Kind == syntax.Label && definesLabel(text, n.Text) {
			fmt.Fprintf(&labels, "__label__ %s; ", n.Text)
		}
	}
	before := fmt.Sprintf(" if (%s) { %s\n%s\n; goto flawgraft_%d; } ", v.call(seen), &labels, text, v.Number)
	return r.braced(c.around(r.span(), before, fmt.Sprintf(" flawgraft_%d:; ", v.Number)))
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

// The lines of a variant that is checked start at blameFrom, and each has so many.
const blameFrom, blameLines = 10_000_000, 1000

var errorLine = regexp.MustCompile(`:(\d{8,}):(?:\d+:)? (?:fatal )?error`)

// Blamed returns the numbers of the variants in whose lines a compiler has seen an error.
func Blamed(refusal string) map[int]bool {
	blamed := map[int]bool{}
	for _, match := range errorLine.FindAllStringSubmatch(refusal, -1) {
		line, _ := strconv.Atoi(match[1])
		blamed[(line-blameFrom)/blameLines] = true
	}
	return blamed
}

// Text returns a file's text with its variants wired in. The original's lines keep their numbers. With forBlame,
// those of each variant get numbers by which Blamed knows it.
func Text(file *srctree.File, variants []*Variant, forBlame bool) string {
	type insertion struct {
		at int
		// At one place, what closes goes before what opens, and the wraps nest.
		opens, size, order int
		text               string
	}
	var insertions []insertion
	entered := map[int]bool{}
	for _, v := range variants {
		wraps := v.wraps[v.Wiring]
		if v.Wiring != Unwired && !entered[v.Entry] {
			entered[v.Entry], wraps = true, append([]wrap{v.entry}, wraps...)
		}
		for _, w := range wraps {
			if forBlame && strings.Contains(w.before, "\n") {
				w.before = fmt.Sprintf("\n#line %d\n%s", blameFrom+v.Number*blameLines, w.before)
			}
			size, order := w.end-w.start, len(insertions)
			insertions = append(insertions, insertion{v.Start + w.start, 1, -size, order, w.before},
				insertion{v.Start + w.end, 0, size, -order, w.after})
		}
	}
	slices.SortFunc(insertions, func(a, b insertion) int {
		return cmp.Or(a.at-b.at, a.opens-b.opens, a.size-b.size, a.order-b.order)
	})
	var text strings.Builder
	at, line := 0, 1
	for _, i := range insertions {
		text.WriteString(file.Text[at:i.at])
		text.WriteString(i.text)
		line += strings.Count(file.Text[at:i.at], "\n")
		if strings.Contains(i.text, "\n") {
			fmt.Fprintf(&text, "\n#line %d\n", line)
		}
		at = i.at
	}
	return prelude + strings.TrimPrefix(text.String()+file.Text[at:], "\ufeff")
}
