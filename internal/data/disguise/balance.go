package disguise

import (
	"cmp"
	"math"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
)

// The size of the search: the walks through a pair's choices, and the most that one side takes.
const walks, mostChoices = 6, 8

// editCost makes the search prefer fewer edits. Evening out one trait is worth at least 1.
const editCost = 0.2

// mostTokenLead keeps a token that cannot be evened out from outweighing length and styles in the end.
const mostTokenLead = 20

// draw is some of a pair's choices, and the gap that they are expected to leave.
type draw struct {
	chosen uint64
	gap    traits
	edits  [2]int32
	uses   [2][perturb.StyleCount]int8
}

// A draw has a bit for each choice.
const _ = uint(64 - 2*(mostSingles+perturb.HabitCount))

func (d *draw) has(at int) bool { return d.chosen&(1<<at) != 0 }

// mayTake is false if the side has enough, or the opposite of a habit.
func (d *draw) mayTake(c *choice) bool {
	return d.edits[c.side] < mostChoices && (!c.style.IsHabit() || d.uses[c.side][c.style.Opposite()] == 0)
}

// toggle takes a choice, or gives it back.
func (d *draw) toggle(at int, c *choice) {
	sign := int32(1)
	if d.has(at) {
		sign = -1
	}
	d.chosen ^= 1 << at
	d.gap.add(&c.traits, sign)
	d.edits[c.side] += sign
	d.uses[c.side][c.style] += int8(sign)
}

// Balancer writes the pairs of one dataset, one after the other.
type Balancer struct {
	// lead has, for each trait, the pairs so far whose flawed side has more, less those whose safe side has. styleLead
	// has the same for the uses of each style, so that none becomes a mark of one side.
	lead      traits
	styleLead [perturb.StyleCount]int32
}

// Write chooses a pair's edits.
func (b *Balancer) Write(p *Pair) (flawed, safe Side) {
	flawed, safe, _ = b.WriteIf(p, func(_, _ []syntax.Token) bool { return true })
	return flawed, safe
}

// WriteIf is Write, unless the tokens that the sides would have are refused. The pair then does not count.
func (b *Balancer) WriteIf(p *Pair, takes func(flawed, safe []syntax.Token) bool) (flawed, safe Side, isTaken bool) {
	d := b.choose(p)
	if flawed, safe = p.edit(0, &d), p.edit(1, &d); !takes(flawed.Tokens, safe.Tokens) {
		syntax.Recycle(flawed.Tokens, safe.Tokens)
		return Side{}, Side{}, false
	}
	more, less := p.finish(&flawed), p.finish(&safe)
	more[edits], less[edits] = d.edits[0], d.edits[1]
	for t := range b.lead {
		b.lead[t] += int32(cmp.Compare(more[t], less[t]))
	}
	for style := range b.styleLead {
		b.styleLead[style] += int32(cmp.Compare(d.uses[0][style], d.uses[1][style]))
	}
	return flawed, safe, true
}

// search looks for the draw that puts the flawed side behind in the traits in which it leads, and ahead in the others.
// It takes the effects of choices to add up, which is near enough: the result is measured again.
type search struct {
	*Pair
	styleLead *[perturb.StyleCount]int32
	// pull is the cost of each unit of a gap, up to a clear one.
	pull [traitCount]float32
	// ownCost is that of the draw's edits and styles.
	draw
	ownCost float32
}

func (s *search) toggle(at int) {
	c := &s.choices[at]
	edits, uses := s.edits[c.side], min(s.uses[c.side][c.style], 1)
	s.draw.toggle(at, c)
	s.ownCost += editCost*float32(s.edits[c.side]-edits) +
		float32(signs[c.side]*s.styleLead[c.style]*int32(min(s.uses[c.side][c.style], 1)-uses))
}

func (s *search) cost() float32 {
	const unedited = 1e9 // outweighs all else
	cost := s.ownCost
	for t, clearGap := range &clearGaps {
		cost += s.pull[t] * float32(max(min(s.draw.gap[t], clearGap), -clearGap))
	}
	if s.source != nil && min(s.edits[0], s.edits[1]) == 0 {
		cost += unedited * float32(2-min(s.edits[0]+s.edits[1], 1))
	}
	return cost
}

// choose keeps the best draw on some random walks, and then tries each choice the other way. A third of the walks only
// widen the gap in tokens and a third only narrow it, since closing that of a lost check takes all there is.
func (b *Balancer) choose(p *Pair) draw {
	start := search{Pair: p, styleLead: &b.styleLead, draw: draw{gap: p.gap}}
	for t := range start.pull {
		lead := b.lead[t]
		if firstCounted <= t && t < lost {
			lead = max(min(lead, mostTokenLead), -mostTokenLead)
		}
		if pull := float64(lead) + p.random.Float64() - 0.5; p.source != nil || t < lost {
			start.pull[t] = float32(pull+math.Copysign(1, pull)) * float32(weights[t]) / float32(clearGaps[t])
		}
	}
	var places [64]uint8
	order := places[:len(p.choices)]
	for i := range order {
		order[i] = uint8(i)
	}
	best, least := start, start.cost()
	for walk := range int32(walks) {
		p.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		s := start
		for _, at := range order {
			if c := &p.choices[at]; c.traits[tokenCount]*(walk%3-1) >= 0 && s.mayTake(c) {
				s.toggle(int(at))
				if cost := s.cost(); cost < least {
					best, least = s, cost
				}
			}
		}
	}
	for _, at := range order {
		if best.has(int(at)) || best.mayTake(&p.choices[at]) {
			best.toggle(int(at))
			if cost := best.cost(); cost < least {
				least = cost
			} else {
				best.toggle(int(at))
			}
		}
	}
	return best.draw
}
