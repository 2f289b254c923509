// Package disguise writes the two sides of a pair so that neither length nor memory of the source tells them apart.
// Both get one layout, and each its own harmless edits. The edits are chosen by minimisation, as in clinical trials: of
// many random draws, a pair gets the one that best evens out the running count, for each trait, of the pairs in which
// the flawed side has more.
//
// That balances each trait alone. It does not hide the edit from a reader who recalls the source and sees through the
// harmless edits, nor from a model that is trained on such pairs.
package disguise

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// The size of the search for one side: the single rewrites that are measured, the draws, and the most choices in one.
const mostSingles, draws, mostChoices = 16, 48, 8

// editCost makes the search prefer fewer edits. Evening out one trait is worth at least 1.
const editCost = 0.2

// Input is a sample's function, and how to treat it.
type Input struct {
	Original, Flawed string
	// Decoy, if it removes something from the original, is what the safe side starts from. One that only spells
	// something otherwise would leave marks that no flawed side has.
	Decoy  string
	Macros perturb.Macros
	// Rename gives the variables of both sides the same other names.
	Rename bool
	// Quotes are pieces of code that stay as they are, as often and in their order, as an explanation cites them.
	Quotes []string
	Seed   uint64
}

// Pair is a flawed and a safe version of a function, ready to be written.
type Pair struct {
	// UsesDecoy is set if the safe side starts from the decoy.
	UsesDecoy bool
	source    []syntax.Token
	sides     [2]version
	random    *rand.Rand
}

type version struct {
	code string
	// Editable is nil if the pair does not parse.
	*perturb.Editable
	choices []choice
	draws   []draw
}

// choice is a rewrite or a habit, and what it is expected to add to the traits.
type choice struct {
	rewrites []perturb.Rewrite
	traits   traits
}

// draw is the places of as many choices as its traits count, and the traits that they are expected to give.
type draw struct {
	chosen [mostChoices]uint8
	traits traits
}

// Verbatim describes a version that is written as it is.
func Verbatim(source, code string) Side {
	t, _ := measure(syntax.Tokenize(source), unedited(code))
	return Side{Code: code, Tokens: t[tokenCount], Distance: t[distance]}
}

// Prepare draws edits for both versions of a function. It is the costly step, and safe for concurrent use.
func Prepare(in Input) *Pair {
	p := &Pair{
		source: syntax.Tokenize(in.Original), sides: [2]version{{code: in.Flawed}, {code: in.Original}},
		random: rand.New(rand.NewPCG(in.Seed, xxhash.Sum64String(in.Flawed))),
	}
	var quotes [][]syntax.Token
	for _, quote := range in.Quotes {
		quotes = append(quotes, syntax.Tokenize(quote))
	}
	if decoy := syntax.Tokenize(in.Decoy); len(decoy) > 0 && len(decoy) < len(p.source) &&
		len(syntax.Occurrences(decoy, quotes...)) == len(syntax.Occurrences(p.source, quotes...)) {
		p.UsesDecoy, p.sides[1].code = true, in.Decoy
	}
	editables, err := perturb.NewEditables([2]string{p.sides[0].code, p.sides[1].code}, in.Macros)
	if err != nil {
		p.sides[0].draws, p.sides[1].draws = make([]draw, 1), make([]draw, 1)
		return p
	}
	if in.Rename {
		perturb.RenameAlike(editables, in.Macros, p.random)
	}
	for i, e := range editables {
		v := &p.sides[i]
		v.Editable = e
		g := gauges.Get().(*gauge)
		g.words = v.appendWords(g.words[:0], &draw{})
		base, _ := measure(p.source, g.words)
		gauges.Put(g)
		v.choices = choicesOf(e, quotes, p.random)
		for at := range v.choices {
			v.choices[at].traits.add(new(effectOf(e, v.choices[at].rewrites)), 1)
		}
		v.draws = p.drawEdits(&base, v.choices, in.Rename)
	}
	return p
}

// IsEditable is false for a pair that does not wholly parse, and gets only its layout.
func (p *Pair) IsEditable() bool { return p.sides[0].Editable != nil }

func (v *version) appendWords(words []perturb.Word, d *draw) []perturb.Word {
	if v.Editable == nil {
		return append(words, unedited(v.code)...)
	}
	var chosen []perturb.Rewrite
	for _, at := range d.chosen[:d.traits[edits]] {
		chosen = append(chosen, v.choices[at].rewrites...)
	}
	return v.AppendWords(words, syntax.Span{End: len(v.Tokens)}, chosen)
}

// choicesOf lists what can be chosen for a version: some rewrites one by one, and each habit as a whole.
func choicesOf(e *perturb.Editable, quotes [][]syntax.Token, random *rand.Rand) (choices []choice) {
	var kept [][]syntax.Span
	for _, quote := range quotes {
		if len(quote) > 1 { // a name may go anywhere
			kept = append(kept, syntax.Occurrences(e.Tokens, quote))
		}
	}
	choices = make([]choice, 0, min(len(e.Rewrites), mostSingles+int(perturb.StyleCount)/2))
	offer := func(rewrites ...perturb.Rewrite) {
		c := choice{rewrites: rewrites}
		c.traits[edits], c.traits[firstStyle+int(rewrites[0].Style)] = 1, 1
		choices = append(choices, c)
	}
	var habits [perturb.StyleCount][]perturb.Rewrite
	var isBarred [perturb.StyleCount]bool
	for _, at := range random.Perm(len(e.Rewrites)) {
		switch r := e.Rewrites[at]; {
		case slices.ContainsFunc(kept, func(spans []syntax.Span) bool { return !r.Keeps(spans) }):
			isBarred[r.Style] = true
		case r.Style.IsHabit():
			habits[r.Style] = append(habits[r.Style], r)
		case len(choices) < mostSingles:
			offer(r)
		}
	}
	for style, rewrites := range habits {
		// A habit that spared only what is quoted would point at that.
		if len(rewrites) > 0 && !isBarred[style] {
			offer(rewrites...)
		}
	}
	return choices
}

// fill makes up to so many choices. A direction of 1 takes none that shortens, and -1 none that lengthens.
func (d *draw) fill(choices []choice, wanted, direction int, random *rand.Rand) {
	var places [mostSingles + perturb.StyleCount]uint8
	order := places[:len(choices)]
	for i := range order {
		order[i] = uint8(i)
	}
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for _, at := range order {
		if c := &choices[at]; d.traits[edits] < wanted && c.traits[tokenCount]*direction >= 0 &&
			!d.clashes(c.rewrites[0].Style) {
			d.chosen[d.traits[edits]] = at
			d.traits.add(&c.traits, 1)
		}
	}
}

// drawEdits takes the effects of choices to add up, which is near enough: the result is measured again. A third of the
// draws only lengthen and a third only shorten, since closing the gap that a lost check leaves takes all there is.
func (p *Pair) drawEdits(base *traits, choices []choice, mustDiffer bool) []draw {
	all := make([]draw, draws)
	for i := range all {
		wanted := p.random.IntN(mostChoices + 1)
		if mustDiffer {
			wanted = max(wanted, 1)
		}
		all[i].traits = *base
		all[i].fill(choices, wanted, i%3-1, p.random)
	}
	if differs := func(d draw) bool { return d.traits[edits] > 0 }; mustDiffer && slices.ContainsFunc(all, differs) {
		all = slices.DeleteFunc(all, func(d draw) bool { return !differs(d) })
	}
	return all
}

// clashes reports whether the draw has the opposite of a habit.
func (d *draw) clashes(style perturb.Style) bool {
	return style.IsHabit() && d.traits[firstStyle+int(style.Opposite())] > 0
}

// Balancer writes the pairs of one dataset, one after the other.
type Balancer struct {
	// lead has, for each trait, the pairs so far whose flawed side has more, less those whose safe side has.
	lead traits
}

// Write chooses a pair's edits.
func (b *Balancer) Write(p *Pair) (flawed, safe Side) {
	var sides [2]Side
	var measured [2]traits
	for i, d := range b.choose(p) {
		sides[i], measured[i] = p.write(i, d)
	}
	for t := range b.lead {
		b.lead[t] += cmp.Compare(measured[0][t], measured[1][t])
	}
	return sides[0], sides[1]
}

func (p *Pair) write(side int, d *draw) (Side, traits) {
	from, words := p.sides[side].code, p.sides[side].appendWords(nil, d)
	t, code := measure(p.source, words)
	copy(t[edits:], d.traits[edits:])
	lines := sync.OnceValues(func() ([]int, []int) { return tokenLines(from), tokenLines(code) })
	return Side{Code: code, Tokens: t[tokenCount], Distance: t[distance], lines: lines, words: words}, t
}

// Alone writes a function that is in no pair, with the layout of the others and edits of the same kinds.
func Alone(code string, macros perturb.Macros, seed uint64) Side {
	p := &Pair{source: syntax.Tokenize(code), sides: [2]version{{code: code}}}
	var d draw
	if editables, err := perturb.NewEditables([2]string{code, code}, macros); err == nil {
		random := rand.New(rand.NewPCG(seed, xxhash.Sum64String(code)))
		p.sides[0].Editable, p.sides[0].choices = editables[0], choicesOf(editables[0], nil, random)
		d.fill(p.sides[0].choices, random.IntN(mostChoices+1), 0, random)
	}
	side, _ := p.write(0, &d)
	return side
}

// choose returns the draws that put the flawed side behind in the traits in which it leads, and ahead in the others.
func (b *Balancer) choose(p *Pair) (best [2]*draw) {
	var pull [firstStyle]float64
	for t := range pull {
		pull[t] = float64(b.lead[t]) + p.random.Float64() - 0.5
		pull[t] = weights[t] * (pull[t] + math.Copysign(1, pull[t]))
	}
	// The use of a style on both sides cancels out, so its cost is each side's own.
	var own [2][]float64
	for i, sign := range []int{1, -1} {
		own[i] = make([]float64, 0, len(p.sides[i].draws))
		for at := range p.sides[i].draws {
			d := &p.sides[i].draws[at]
			cost := editCost * float64(d.traits[edits])
			for t := firstStyle; t < traitCount; t++ {
				cost += float64(sign * b.lead[t] * min(d.traits[t], 1))
			}
			own[i] = append(own[i], cost)
		}
	}
	least := math.Inf(1)
	for i := range own[0] {
		for j := range own[1] {
			flawed, safe, cost := &p.sides[0].draws[i], &p.sides[1].draws[j], own[0][i]+own[1][j]
			for t, clearGap := range &clearGaps {
				cost += pull[t] * max(min(float64(flawed.traits[t]-safe.traits[t])/clearGap, 1), -1)
			}
			if cost < least {
				best, least = [2]*draw{flawed, safe}, cost
			}
		}
	}
	return best
}
