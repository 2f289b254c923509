package graft

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/graft/feature"
)

// shortlistLength is how many of a list of edits are tidied and ranked in full. The screen picks them.
const shortlistLength = 32

// screenOrder gives candidates the screen's score, and returns their indexes, best first.
func (s *scorer) screenOrder(candidates []candidate) []uint64 {
	// An index is sorted along with its distance from the top, in the low half of one number. Positive floats sort as
	// their bits do.
	order := make([]uint64, len(candidates))
	for i := range candidates {
		features := s.features.Screen(&candidates[i].Input)
		candidates[i].score = s.ranker.ScreenScore(&features)
		order[i] = uint64(math.Float32bits(float32(aboveAnyScore-candidates[i].score)))<<32 | uint64(i)
	}
	slices.Sort(order)
	for i := range order {
		order[i] &= math.MaxUint32
	}
	return order
}

// aboveAnyScore is more than the screen's weights can add up to.
const aboveAnyScore = 32

// shortlist moves the best of some candidates into a listing. The others stay, with the screen's score, and are
// returned. A model without a screen shortlists all.
func (s *scorer) shortlist(l *listing, candidates []candidate) (others []candidate) {
	if len(s.Screen) == 0 || len(candidates) <= shortlistLength {
		l.add(candidates)
		return nil
	}
	variants := make([]uint64, 0, shortlistLength)
	for _, i := range s.screenOrder(candidates) {
		c := &candidates[i]
		if !l.tidy(c) {
			continue
		}
		_, isListed := l.places[c.variant]
		if !isListed && !slices.Contains(variants, c.variant) {
			variants = append(variants, c.variant)
		}
		if len(variants) == shortlistLength {
			break
		}
	}
	// They are added in their own order, which decides between edits that give the same tokens.
	for i := range candidates {
		if c := &candidates[i]; c.Script != nil || c.Pattern.IsStock() {
			l.add(candidates[i : i+1])
		}
	}
	return candidates
}

// addBehind adds the candidates that missed a shortlist, in the screen's order and behind all that are on it. It adds
// none if they cannot reach floor.
func (l *listing) addBehind(others, shortlisted []candidate, floor float64) {
	ceiling := scoreAtRank(shortlisted, len(shortlisted)) - margin
	if ceiling < floor || len(shortlisted) == 0 {
		return
	}
	others = slices.DeleteFunc(others, func(c candidate) bool { return c.Script != nil })
	best := ceiling
	for i := range others {
		best = max(best, others[i].score)
	}
	for i := range others {
		c := &others[i]
		c.score -= best - ceiling
		if !l.tidy(c) {
			continue
		}
		if _, isListed := l.places[c.variant]; !isListed {
			l.places[c.variant], l.kept = len(l.kept), append(l.kept, *c)
		}
	}
}

// scorer scores the edits of one function.
type scorer struct {
	*Model
	features *feature.Extractor
	// known holds the edits that scoreOnce has scored.
	known [][]candidate
}

func (m *Model) newScorer(l *listing, from feature.Source) *scorer {
	return &scorer{Model: m, features: feature.NewExtractor(l.f, l.hasher, feature.Options{
		Source: from, DataFlow: m.Edition >= dataFlowEdition, Operators: m.Operators, Templates: m.templates,
	})}
}

// untrainedPenalty lowers the log odds of an operator that the model was not trained with. Its features say nothing,
// and any one such edit is seldom right.
const untrainedPenalty = 2

// scoreOnce is scoreAll for single edits, which an earlier request may have had too.
func (s *scorer) scoreOnce(candidates []candidate) {
	for i := range candidates {
		c := &candidates[i]
		if old := s.recall(c); old != nil {
			c.score, c.part = old.score, old.part
		} else {
			s.scoreAll(candidates[i : i+1])
		}
	}
	s.known = append(s.known, candidates)
}

// recall finds an edit that does the same in the same way, or returns nil.
func (s *scorer) recall(c *candidate) *candidate {
	for _, list := range s.known {
		for i := range list {
			if a, b := &list[i].Edit, &c.Edit; list[i].variant == c.variant && list[i].Pattern == c.Pattern &&
				a.Kind == b.Kind && a.Node == b.Node && a.Kept == b.Kept && a.Operator == b.Operator &&
				a.Template == b.Template && slices.Equal(a.Removed, b.Removed) {
				return &list[i]
			}
		}
	}
	return nil
}

func (s *scorer) scoreAll(candidates []candidate) {
	for i := range candidates {
		c := &candidates[i]
		vector := s.features.Extract(&c.Input)
		if c.Pattern.IsStock() {
			c.part = s.ranker.PartScore(vector)
		}
		c.score = s.ranker.Score(vector)
		if c.Edit.Operator != "" && !slices.Contains(s.Operators, c.Edit.Operator) {
			c.score -= untrainedPenalty
		}
	}
}
