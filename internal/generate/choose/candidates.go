package choose

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/generate/spot"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// candidates returns the editor's best edits of those that are worth judging, the most like real fixes first.
func (s *search) candidates(edits screen, limit int, failures Bar) (candidates []Choice) {
	isWorthJudging := func(e *edit.Edit) bool {
		return !s.wasOffered(edits, e) && s.isWorthJudging(edits, e, failures, bestLift)
	}
	request := editor.Request{Limit: limit, Filter: isWorthJudging, Matters: edits.relies}
	for _, p := range s.editor.Propose(edits.Function, request) {
		c := Choice{Proposal: p, lift: 1}
		if s.followsRealMix() {
			s.tokens = p.Script.Tokens(s.tokens[:0], edits.Tokens)
			c.lift = spot.Of(s.tokens, edits.Tokens).Lift()
			if p.Edit != nil && !s.isWorthJudgingAt(c, edits, failures) {
				continue
			}
		}
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b Choice) int { return cmp.Compare(priorOf(b), priorOf(a)) })
	return candidates
}

// wasOffered reports whether the search for latent flaws has come to an edit that the one before it has seen.
func (s *search) wasOffered(edits screen, e *edit.Edit) bool {
	if edits.interest != latent || !s.asksProspects() {
		return false
	}
	edits.interest.WithOrdinary = false
	return edits.admits(e)
}

// isFitted reports whether the request is the one that the prospects were fitted to.
func (r Request) isFitted() bool {
	return r.isPlain() && r.followsRealMix() && r.MinConfidence == nil && !r.AnyEdit
}

func (s *search) asksProspects() bool { return s.isFitted() && s.Draw > 0 && !s.Host.IsAlone() }

// isWorthJudging reports whether an edit may well give a sample that the mix keeps, at a spot with some lift.
func (s *search) isWorthJudging(edits screen, e *edit.Edit, failures Bar, lift float64) bool {
	if !edits.admits(e) {
		return false
	}
	if !s.asksProspects() {
		return true
	}
	err := edits.promises(e, s.passes(failures, lift))
	s.explain(err)
	return err == nil
}

// isWorthJudgingAt asks again, now that an edit's spot is known.
func (s *search) isWorthJudgingAt(c Choice, edits screen, failures Bar) bool {
	kept := screen{edits.Function, edits.host, s.keptAt(c.lift, edits.interest)}
	if kept.interest == edits.interest && s.passes(failures, c.lift) == s.passes(failures, bestLift) {
		return true
	}
	if reason, isThinned := s.thinnedAt(c.lift, c.Edit.Lost(), edits.interest); isThinned && !kept.admits(c.Edit) {
		s.explain(reason)
		return false
	}
	return s.isWorthJudging(kept, c.Edit, failures, c.lift)
}
