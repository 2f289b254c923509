package score

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
)

// comparison is what an analyser said of one flaw, in its tree and in the original.
type comparison struct {
	*benchmark.Item
	inTree, inOriginal target
	flawed, original   []*alarm
	// fresh has those of flawed that the original lacks.
	fresh map[*alarm]bool
	// awarded has those of flawed that count for this flaw and not for another, each with its closest tie.
	awarded map[*alarm]tie
}

func (a *analyser) compare(s *Scorer, item *benchmark.Item) comparison {
	lines := s.trees[item.Tree]
	c := comparison{Item: item, inTree: targetOf(item, s.Tolerance), awarded: map[*alarm]tie{}}
	c.inOriginal = c.inTree.inOriginal(item.Original, lines)
	c.flawed, c.original = a.bearingOn(c.inTree), a.bearingOn(c.inOriginal)
	c.fresh = a.freshOf(&c, lines)
	return c
}

// freshOf returns the variant's alarms that the original lacks. There are none if as many of the original's are gone
// although their lines are not, since the tool has then only moved or renamed them. An alarm that is at the flaw
// is not weighed against those whose paths merely pass it, which come and go with an analyser's budget.
func (a *analyser) freshOf(c *comparison, lines *benchmark.TreeLines) map[*alarm]bool {
	fresh, remains, olds := map[*alarm]bool{}, map[*alarm]bool{}, slices.Clone(c.original)
	for _, found := range c.flawed {
		before := treeLine{benchmark.OriginalTree, found.Place}
		before.Line = lines.ToOriginal(found.Place)
		if old := a.reported[reportKey{before, found.rule}]; old != nil {
			remains[old] = true
		} else {
			fresh[found], olds = true, append(olds, a.at[before]...)
		}
	}
	vanished := map[*alarm]bool{}
	for _, old := range olds {
		now := treeLine{c.Tree, benchmark.Place{File: old.File, Line: lines.FromOriginal(old.Place)}}
		if !remains[old] && old.cwe != nil && lines.ToOriginal(now.Place) == old.Line &&
			a.reported[reportKey{now, old.rule}] == nil {
			vanished[old] = true
		}
	}
	areAllMoved, areLocalMoved := len(fresh) <= len(vanished), c.inTree.countAt(fresh) <= c.inOriginal.countAt(vanished)
	maps.DeleteFunc(fresh, func(found *alarm, _ bool) bool {
		if c.inTree.isAt(found.Place) {
			return areLocalMoved
		}
		return areAllMoved
	})
	return fresh
}

// award gives each report to the one flaw of a matching weakness that has the best claim to it, or else the first.
func award(comparisons []comparison, r *Rules) {
	type report struct {
		*alarm
		path int
	}
	type bid struct {
		claim
		by *comparison
	}
	best := map[report]bid{}
	for i := range comparisons {
		c := &comparisons[i]
		for _, found := range c.flawed {
			if !r.fits(found.cwe, c.Item) {
				continue
			}
			for at, path := range found.paths {
				offer, key := bid{c.inTree.claimTo(found.Place, path), c}, report{found, at}
				if held, isHeld := best[key]; offer.tie != unrelated && (!isHeld || offer.compare(held.claim) < 0) {
					best[key] = offer
				}
			}
		}
	}
	for key, won := range best {
		if closest, has := won.by.awarded[key.alarm]; !has || won.tie < closest {
			won.by.awarded[key.alarm] = won.tie
		}
	}
}

func (c comparison) verdict(r *Rules) verdict {
	v := verdict{candidates: c.Flawed.Lines() + len(c.Faults), isUnranked: true}
	named, closest := map[benchmark.Place]bool{}, unrelated
	for _, found := range c.flawed {
		tie, counts := c.awarded[found]
		if !counts {
			continue
		}
		v.byFunction.note(true, c.fresh[found])
		v.byLine.note(tie < inFunction, c.fresh[found])
		if !c.fresh[found] {
			continue
		}
		if named[found.Place] = true; tie < closest {
			v.by, closest = found.cited(), tie
		}
	}
	for _, old := range c.original {
		if r.fits(old.cwe, c.Item) {
			v.byFunction.falseAlarm = 1
			if c.inOriginal.tieTo(old) < inFunction {
				v.byLine.falseAlarm = 1
			}
		}
	}
	v.named = len(named)
	for _, p := range c.inTree.places() {
		v.flawed++
		if named[p] {
			v.hits++
		}
	}
	cancelled := v.byFunction.flagged > v.byFunction.found
	v.answers = [2]answer{yesOrNo(v.byFunction.flagged > 0), yesOrNo(v.byFunction.falseAlarm > 0 || cancelled)}
	if cancelled {
		v.whyNot = whyBothFlagged
	} else if v.by == nil {
		v.whyNot = c.whyNotFlagged(r)
	}
	return v
}

func (c comparison) whyNotFlagged(r *Rules) string {
	fresh := slices.DeleteFunc(slices.Clone(c.flawed), func(found *alarm) bool { return !c.fresh[found] })
	switch {
	case slices.ContainsFunc(fresh, func(found *alarm) bool { return r.fits(found.cwe, c.Item) }):
		return "a finding at it counts for another flaw"
	case len(fresh) > 0:
		return fmt.Sprintf("%s: %s", whyOtherWeakness, fresh[0].cited())
	}
	return "no finding at it"
}
