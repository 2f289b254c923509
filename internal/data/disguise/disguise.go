// Package disguise writes the two sides of a pair so that neither length nor memory of the source tells them apart.
// Both get one layout, and each its own harmless edits. The edits are chosen by minimisation, as in clinical trials: of
// some random draws, a pair gets the one that best evens out the running count, for each trait, of the pairs in which
// the flawed side has more.
//
// That balances each trait alone. It does not hide the edit from a reader who recalls the source and sees through the
// harmless edits, nor from a model that is trained on such pairs.
package disguise

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// Text is some code and its tokens.
type Text struct {
	Code   string
	Tokens []syntax.Token
}

// TextOf tokenises code.
func TextOf(code string) Text {
	if code == "" {
		return Text{}
	}
	return Text{code, syntax.TokenizeSpare(code)}
}

// Input is a sample's function, and how to treat it.
type Input struct {
	Original, Flawed Text
	// Decoy, if it removes something from the original, is what the safe side starts from. One that only spells
	// something otherwise would leave marks that no flawed side has.
	Decoy  Text
	Macros perturb.Macros
	// AgainstMemory is for a reader who may know the original. Both sides then differ from it, by as much, and their
	// variables get the same other names. That takes a parse and a diff, and so several times as long.
	AgainstMemory bool
	// Quotes are pieces of code that stay as they are, as often and in their order, as an explanation cites them.
	Quotes []string
	Seed   uint64
}

// Pair is a flawed and a safe version of a function, ready to be written.
type Pair struct {
	// UsesDecoy is set if the safe side starts from the decoy.
	UsesDecoy bool
	// IsEditable is false for a pair whose structure is not clear, and which gets only its layout.
	IsEditable bool
	// source is nil unless the sides' distances from it count.
	source  []syntax.Token
	renamed perturb.Renaming
	sides   [2]version
	choices []choice
	// gap is what the flawed side is expected to have beyond the safe one, before any edit.
	gap    traits
	random *rand.Rand
	// The rest is memory to use again.
	seed    rand.PCG
	quoted  []syntax.Token
	singles []int
	chosen  []perturb.Rewrite
}

var sparePairs = sync.Pool{New: func() any { return new(Pair) }}

func newPair(seed uint64, texts ...Text) *Pair {
	p := sparePairs.Get().(*Pair)
	*p = Pair{sides: p.sides, choices: p.choices[:0], quoted: p.quoted[:0], singles: p.singles, chosen: p.chosen}
	for side, text := range texts {
		p.sides[side].reset(text)
	}
	p.seed.Seed(seed, xxhash.Sum64String(texts[0].Code))
	p.random = rand.New(&p.seed)
	return p
}

// Release lets a later pair use this one's memory. The sides that were written of it stay valid.
func (p *Pair) Release() { sparePairs.Put(p) }

type version struct {
	code string
	perturb.Editable
}

func (v *version) reset(t Text) {
	v.code = t.Code
	v.Reset(syntax.WithoutEarlierEnd(t.Tokens))
}

// choice is a rewrite of one side, or all those of a habit, and what it is expected to add to the gap.
type choice struct {
	side    int
	style   perturb.Style
	rewrite int
	traits  traits
}

// The signs of the flawed and the safe side in a gap.
var signs = [2]int32{1, -1}

// Prepare lists the edits that both versions of a function can have. It is safe for concurrent use.
func Prepare(in Input) *Pair {
	p := newPair(in.Seed, in.Flawed, in.Original)
	quotes := make([][]syntax.Token, 0, len(in.Quotes))
	for i, quote := range in.Quotes {
		if first := len(p.quoted); !slices.Contains(in.Quotes[:i], quote) {
			p.quoted = syntax.AppendTokens(p.quoted, quote)
			quotes = append(quotes, p.quoted[first:])
		}
	}
	if decoy, original := in.Decoy.Tokens, in.Original.Tokens; len(decoy) > 0 && len(decoy) < len(original) &&
		len(syntax.Occurrences(decoy, quotes...)) == len(syntax.Occurrences(original, quotes...)) {
		p.UsesDecoy = true
		p.sides[1].reset(in.Decoy)
	}
	var err error
	if in.AgainstMemory {
		p.source = in.Original.Tokens
		p.renamed, err = perturb.RenameAlike([2]string{p.sides[0].code, p.sides[1].code}, in.Macros, p.random)
	}
	p.IsEditable = err == nil && perturb.FindRewrites(in.Macros, &p.sides[0].Editable, &p.sides[1].Editable)
	p.gap = expectedGap(p.sides[0].Tokens, p.sides[1].Tokens)
	for side := range p.sides {
		if tokens := p.sides[side].Tokens; p.source != nil {
			p.gap.add(new(distances(p.source, tokens, p.renamed.Apply(tokens))), signs[side])
		}
		p.addChoices(side, quotes)
	}
	return p
}

// mostSingles bounds the rewrites of one side that are choices by themselves.
const mostSingles = 16

// addChoices lists what can be chosen for a side: some rewrites one by one, and each habit as a whole.
func (p *Pair) addChoices(side int, quotes [][]syntax.Token) {
	v := &p.sides[side]
	var kept [][]syntax.Span
	for _, quote := range quotes {
		if len(quote) > 1 { // a name may go anywhere
			kept = append(kept, syntax.Occurrences(v.Tokens, quote))
		}
	}
	var isBarred, isOffered [perturb.StyleCount]bool
	var habits [perturb.StyleCount]traits
	singles := p.singles[:0]
	for at := range v.Rewrites {
		switch r := &v.Rewrites[at]; {
		case slices.ContainsFunc(kept, func(spans []syntax.Span) bool { return !r.Keeps(spans) }):
			isBarred[r.Style] = true
		case r.Style.IsHabit():
			isOffered[r.Style] = true
			habits[r.Style].addEffect(r, v.Tokens)
		default:
			singles = append(singles, at)
		}
	}
	offer := func(style perturb.Style, rewrite int, effect *traits) {
		c := choice{side: side, style: style, rewrite: rewrite}
		effect[edits] = 1
		c.traits.add(effect, signs[side])
		p.choices = append(p.choices, c)
	}
	for style := range perturb.StyleCount {
		// A habit that spared only what is quoted would point at that.
		if isOffered[style] && !isBarred[style] {
			offer(style, 0, &habits[style])
		}
	}
	p.random.Shuffle(len(singles), func(i, j int) { singles[i], singles[j] = singles[j], singles[i] })
	for _, at := range singles[:min(len(singles), mostSingles)] {
		var effect traits
		effect.addEffect(&v.Rewrites[at], v.Tokens)
		offer(v.Rewrites[at].Style, at, &effect)
	}
	p.singles = singles
}

// edit returns a side with the edits of a draw, and as yet no layout.
func (p *Pair) edit(side int, d *draw) Side {
	v, chosen := &p.sides[side], p.chosen[:0]
	for at := range p.choices {
		if c := &p.choices[at]; d.has(at) && c.side == side && !c.style.IsHabit() {
			chosen = append(chosen, v.Rewrites[c.rewrite])
		}
	}
	for _, r := range v.Rewrites {
		if r.Style.IsHabit() && d.uses[side][r.Style] > 0 {
			chosen = append(chosen, r)
		}
	}
	p.chosen = chosen
	s := Side{from: Text{v.code, v.Tokens}}
	s.Tokens, s.origins = v.Write(chosen)
	return s
}

// finish gives an edited side its names and its layout, and returns its traits as they have turned out.
func (p *Pair) finish(s *Side) (t traits) {
	if p.source != nil {
		named := p.renamed.Apply(s.Tokens)
		t, s.Tokens = distances(p.source, s.Tokens, named), named
	}
	s.Text, s.Distance = laidOut(s.Tokens), int(t[distance])
	t.count(s.Text)
	return t
}

// Verbatim describes a version that is written as it is.
func Verbatim(source, code string) Side {
	text := TextOf(code)
	return Side{Text: text, Distance: int(distances(syntax.Tokenize(source), text.Tokens, text.Tokens)[distance])}
}

// Alone writes a function that is in no pair, with the layout of the others and edits of the same kinds.
func Alone(function Text, macros perturb.Macros, seed uint64) Side {
	p := newPair(seed, function)
	defer p.Release()
	perturb.FindRewrites(macros, &p.sides[0].Editable)
	p.addChoices(0, nil)
	var d draw
	wanted := p.random.Int32N(mostChoices + 1)
	for _, at := range p.random.Perm(len(p.choices)) {
		if d.edits[0] < wanted && d.mayTake(&p.choices[at]) {
			d.toggle(at, &p.choices[at])
		}
	}
	side := p.edit(0, &d)
	side.Text = laidOut(side.Tokens)
	return side
}
