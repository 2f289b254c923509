// Package disguise writes the two sides of a benchmark's pair so that neither memory of the source nor length tells
// them apart. Both get the same new names and layout, and each its own harmless edits. The edits are chosen by
// minimisation, as in clinical trials: of many random draws, a pair gets the one that best evens out the running
// count, for each trait, of the pairs in which the flawed side has more.
//
// That balances each trait alone. It does not hide the edit from a reader who recalls the source and sees through the
// harmless edits, nor from a model that is trained on such pairs.
package disguise

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// The size of the search for one side: the rewrites that are measured, the draws from them, and the most in a draw.
const mostRewrites, draws, mostEdits = 48, 64, 12

// The costs make the search prefer fewer edits, and less idle code. Evening out one trait is worth at least 1.
const editCost, padCost = 0.08, 0.25

// Pair is a flawed and a safe version of a function, ready to be written.
type Pair struct {
	source []syntax.Token
	sides  [2]version
	random *rand.Rand
}

type version struct {
	code string
	// Editable is nil if the pair does not parse.
	*perturb.Editable
	draws []draw
}

// draw is a choice of rewrites, and the traits that it is expected to give.
type draw struct {
	rewrites []perturb.Rewrite
	traits   traits
}

// Side is a version as a record has it.
type Side struct {
	Code      string
	FlawLines []int
	// Distance counts the tokens that it lacks or has beyond the source's, whatever its variables are called.
	Tokens, Distance int
}

// Verbatim describes a version that is written as it is.
func Verbatim(source, code string, flawLines []int) Side {
	t, _ := measure(syntax.Tokenize(source), unedited(code))
	return Side{Code: code, FlawLines: flawLines, Tokens: t[tokenCount], Distance: t[distance]}
}

// Prepare draws edits for both versions of a function. It is the costly step, and safe for concurrent use.
func Prepare(source, flawed, safe string, macros perturb.Macros, random *rand.Rand) *Pair {
	p := &Pair{source: syntax.Tokenize(source), sides: [2]version{{code: flawed}, {code: safe}}, random: random}
	editables, err := perturb.NewEditables([2]string{flawed, safe}, macros, random)
	for i := range p.sides {
		if err != nil {
			p.sides[i].draws = make([]draw, 1)
			continue
		}
		p.sides[i].Editable = editables[i]
		p.sides[i].draws = p.drawEdits(&p.sides[i])
	}
	return p
}

// IsEditable is false for a pair that does not wholly parse, and gets only its layout.
func (p *Pair) IsEditable() bool { return p.sides[0].Editable != nil }

func (v *version) words(chosen []perturb.Rewrite) []perturb.Word {
	if v.Editable == nil {
		return unedited(v.code)
	}
	return v.Words(syntax.Span{End: len(v.Tokens)}, chosen)
}

// drawEdits takes the effects of rewrites to add up, which is near enough: the result is measured again.
func (p *Pair) drawEdits(v *version) []draw {
	base, _ := measure(p.source, v.words(nil))
	var singles []draw
	for _, at := range p.random.Perm(len(v.Rewrites))[:min(len(v.Rewrites), mostRewrites)] {
		singles = append(singles, draw{v.Rewrites[at : at+1], effectOf(v.Editable, v.Rewrites[at])})
	}
	all := make([]draw, draws)
	for i := range all {
		d, wanted := draw{traits: base}, 1+p.random.IntN(mostEdits)
		for _, at := range p.random.Perm(len(singles)) {
			rewrite := singles[at].rewrites[0]
			startsAlike := func(other perturb.Rewrite) bool { return other.At.First == rewrite.At.First }
			if len(d.rewrites) < wanted && !slices.ContainsFunc(d.rewrites, startsAlike) {
				d.rewrites, d.traits = append(d.rewrites, rewrite), d.traits.plus(singles[at].traits, 1)
			}
		}
		all[i] = d
	}
	return all
}

// Balancer writes the pairs of one benchmark, one after the other.
type Balancer struct {
	// lead has, for each trait, the pairs so far whose flawed side has more, less those whose safe side has.
	lead traits
}

// Write chooses a pair's edits. flawLines are lines of the flawed version, and follow it into its record.
func (b *Balancer) Write(p *Pair, flawLines []int) (flawed, safe Side) {
	var sides [2]Side
	var measured [2]traits
	for i, d := range b.choose(p) {
		words := p.sides[i].words(d.rewrites)
		measured[i], sides[i].Code = measure(p.source, words)
		measured[i][edits], measured[i][pads] = d.traits[edits], d.traits[pads]
		sides[i].Tokens, sides[i].Distance = measured[i][tokenCount], measured[i][distance]
		if i == 0 {
			sides[i].FlawLines = follow(flawLines, p.sides[i].code, words, sides[i].Code)
		}
	}
	for t, gap := range measured[0].plus(measured[1], -1) {
		b.lead[t] += max(min(gap, 1), -1)
	}
	return sides[0], sides[1]
}

// choose returns the draws that put the flawed side behind in the traits in which it leads, and ahead in the others.
func (b *Balancer) choose(p *Pair) (best [2]draw) {
	var pull [traitCount]float64
	for t, lead := range b.lead {
		pull[t] = float64(lead) + p.random.Float64() - 0.5
		pull[t] += math.Copysign(1, pull[t])
	}
	least := math.Inf(1)
	for _, flawed := range p.sides[0].draws {
		for _, safe := range p.sides[1].draws {
			cost := editCost * float64(len(flawed.rewrites)+len(safe.rewrites))
			cost += padCost * float64(flawed.traits[pads]+safe.traits[pads])
			for t, clearGap := range clearGaps {
				cost += pull[t] * max(min(float64(flawed.traits[t]-safe.traits[t])/clearGap, 1), -1)
			}
			if cost < least {
				best, least = [2]draw{flawed, safe}, cost
			}
		}
	}
	return best
}

// follow gives the lines of a record that have the tokens of some lines of the code that it was made of. A line
// without tokens stands for the next token.
func follow(lines []int, code string, words []perturb.Word, record string) (followed []int) {
	before, after := tokenLines(code), tokenLines(record)
	isFlawed := map[int]bool{}
	for _, line := range lines {
		at, _ := slices.BinarySearch(before, line)
		isFlawed[min(at, len(before)-1)] = true
		for ; at < len(before) && before[at] == line; at++ {
			isFlawed[at] = true
		}
	}
	for i, word := range words[:min(len(words), len(after))] {
		if isFlawed[word.From] && !word.IsNew {
			followed = append(followed, after[i])
		}
	}
	if followed != nil {
		return slices.Compact(followed)
	}
	// A rewrite has replaced all those tokens, so the next that is left stands for them.
	first := slices.Min(slices.Collect(maps.Keys(isFlawed)))
	next := slices.IndexFunc(words, func(word perturb.Word) bool { return word.From >= first })
	return []int{after[min(max(next, 0), len(after)-1)]}
}

// tokenLines has the line of each token, from 1.
func tokenLines(code string) (lines []int) {
	line, counted := 1, 0
	for _, t := range syntax.Tokenize(code) {
		line, counted = line+strings.Count(code[counted:t.Start], "\n"), int(t.Start)
		lines = append(lines, line)
	}
	return lines
}
