// Package perturb changes both sides of a pair alike, to measure what a model depends on.
//
// Renaming and restructuring are semantics-preserving rewrites of the syntax tree, spliced into the source. They see
// one function and no macro's definition, so they leave alone what a macro or a directive may be part of. So do the
// harmless rewrites, which are found from tokens and brackets alone.
package perturb

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Treatment names a change. The empty one changes nothing.
type Treatment string

// The treatments.
const (
	// Rename gives the function and its variables unrelated names.
	Rename Treatment = "rename"
	// Restructure swaps branches, turns for into while, and adds unrelated code.
	Restructure Treatment = "restructure"
	// CutContext removes the statements that are far from the edit. Unlike the others it does not keep
	// the meaning, and it gives away where the edit is.
	CutContext Treatment = "cut-context"
)

// Treatments lists them.
var Treatments = []Treatment{Rename, Restructure, CutContext}

// Named finds a treatment.
func Named(name string) (Treatment, error) {
	if t := Treatment(strings.ToLower(name)); t == "" || slices.Contains(Treatments, t) {
		return t, nil
	}
	return "", fmt.Errorf("%q is not one of the treatments %v", name, Treatments)
}

// The reasons for which a pair cannot be treated.
var (
	ErrUnparsed = errors.New("cannot be treated, as it does not wholly parse")
	errNoChange = errors.New("cannot be treated, as its sides would become the same")
)

// sides holds the fixed and the vulnerable function.
type sides [2]*syntax.Function

func parse(texts [2]string) (s sides, err error) {
	for i, text := range texts {
		if i > 0 && text == texts[0] {
			s[i] = s[0]
		} else if s[i], err = syntax.Parse(text); err != nil || s[i].Damaged {
			return s, ErrUnparsed
		}
	}
	return s, nil
}

// Pair treats one pair. The result depends on the seed and the pair's tokens alone.
func (t Treatment) Pair(pair schema.Pair, seed uint64) (schema.Pair, error) {
	if t == "" {
		return pair, nil
	}
	s, err := parse([2]string{pair.Fixed, pair.Vulnerable})
	if err != nil {
		return pair, err
	}
	differed := !syntax.SameTokens(s[0].Tokens, s[1].Tokens)
	names := &namer{rand.New(rand.NewPCG(seed, syntax.Fingerprint(s[0].Tokens))), pair.Fixed + pair.Vulnerable}
	var texts [2]string
	switch t {
	case Rename:
		texts = rename(s, names)
	case CutContext:
		texts = cutContext(s)
	case Restructure:
		if s, err = parse(addUnrelated(s, names)); err != nil {
			return pair, err
		}
		texts = reshape(s)
	}
	if s, err = parse(texts); err != nil {
		return pair, err
	}
	if differed && syntax.SameTokens(s[0].Tokens, s[1].Tokens) {
		return pair, errNoChange
	}
	pair.Fixed, pair.Vulnerable = texts[0], texts[1]
	if t == Rename && pair.Function != "" {
		pair.Function = s[0].Name
	}
	return pair, nil
}

// Pairs treats every pair. Those that cannot be treated stay as they are, and are counted.
func (t Treatment) Pairs(pairs []schema.Pair, seed uint64) (treated []schema.Pair, untreated int) {
	type result struct {
		pair schema.Pair
		err  error
	}
	for r := range parallel.Map(slices.Values(pairs), 0, func(pair schema.Pair) (r result) {
		r.pair, r.err = t.Pair(pair, seed)
		return r
	}) {
		treated = append(treated, r.pair)
		if r.err != nil {
			untreated++
		}
	}
	return treated, untreated
}

// namer makes names such as h3d2k, which occur nowhere in the text that is taken.
type namer struct {
	*rand.Rand
	taken string
}

func (n *namer) fresh() string {
	for {
		letter := func() rune { return 'a' + n.Int32N(26) }
		name := fmt.Sprintf("%c%d%c%d%c", letter(), n.IntN(10), letter(), n.IntN(10), letter())
		if !strings.Contains(n.taken, name) {
			n.taken += " " + name
			return name
		}
	}
}

// splice replaces the bytes [start, end) of a source.
type splice struct {
	start, end int
	text       string
}

func spliceOf(f *syntax.Function, span syntax.Span, text string) splice {
	return splice{int(f.Tokens[span.First].Start), f.Tokens[span.End-1].End(), text}
}

// spliced returns the bytes [start, end) of a function, with splices that do not overlap.
func spliced(f *syntax.Function, start, end int, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.start - b.start })
	var text strings.Builder
	for _, s := range splices {
		text.WriteString(f.Source[start:s.start] + s.text)
		start = s.end
	}
	return text.String() + f.Source[start:end]
}

// breakBefore returns what starts a new line in the column of a token, or a space if it starts no line itself.
func breakBefore(f *syntax.Function, token int) string {
	before := f.Source[:f.Tokens[token].Start]
	code := strings.TrimRight(before, " \t")
	if rest, startsLine := strings.CutSuffix(code, "\n"); startsLine {
		return before[len(strings.TrimSuffix(rest, "\r")):]
	}
	return " "
}
