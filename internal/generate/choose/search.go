package choose

import (
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// How many edits are judged: a few, fewer for the kinds that are plentiful anyway, and some more for each further
// sample or for a chosen weakness.
const (
	judgedAtLeast     = 20
	judgedIfThinned   = 8
	judgedIfLatent    = 4
	judgedPerSample   = 6
	judgedForCWE      = 60
	proposedPerJudged = 3
)

// longFunction is the number of tokens from which judging an edit costs so much that half as many are judged.
const longFunction = 600

// search is the judging of one function's edits.
type search struct {
	Request
	Function
	editor  editor.Editor
	choices []Choice
	// reason says why there are none.
	reason error
	// settled holds the places whose flaw is known, which another edit there would only show again.
	settled []edit.Script
	// barren holds the guards whose whole loss has given no sample.
	barren []syntax.Span
	// judged holds the fingerprints of the variants so far.
	judged []uint64
	tokens []syntax.Token
}

// try judges the best edits of those that take away something which a warrant of interest rests on. failuresKept is the
// share that the mix keeps of their flaws which need a failed call.
func (s *search) try(interest analysis.Interest, least int, failuresKept float64) {
	if !s.Host.ReliesOnAnything(interest) {
		return
	}
	tree, err := s.Parse()
	if err == nil && tree.Damaged {
		err = ErrDamaged
	}
	if err != nil {
		s.reason = err
		return
	}
	budget := least + judgedPerSample*(s.Limit-1)
	if !s.isPlain() {
		budget += judgedForCWE
	} else if len(tree.Tokens) > longFunction {
		budget = (budget + 1) / 2
	}
	edits := screen{tree, s.Host, interest}
	request := editor.Request{Limit: proposedPerJudged * budget, Filter: edits.admits, Matters: edits.relies}
	if s.isPlain() && s.followsRealMix() && s.MinConfidence == nil && s.Draw > 0 && !s.Host.IsAlone() {
		request.Filter = func(e *edit.Edit) bool {
			if !edits.admits(e) {
				return false
			}
			err := s.promises(edits, e, failuresKept)
			if err != nil && s.isUnexplained() {
				s.reason = err
			}
			return err == nil
		}
	}
	for _, p := range s.editor.Propose(tree, request) {
		if s.isPlain() && s.isSatisfied() && isOutOfReach(p.Score, s.choices) || budget == 0 {
			break
		}
		s.tokens = p.Script.Tokens(s.tokens[:0], tree.Tokens)
		if variant := syntax.Fingerprint(s.tokens); !slices.Contains(s.judged, variant) &&
			!slices.ContainsFunc(s.settled, func(old edit.Script) bool { return overlap(old, p.Script) }) {
			s.judged, budget = append(s.judged, variant), budget-1
			if !s.isWeakerThanBarren(p.Edit) {
				s.judge(p)
			}
		}
	}
}

// isWeakerThanBarren reports whether an edit only ignores or delays a guard whose whole loss has given no sample.
func (s *search) isWeakerThanBarren(e *edit.Edit) bool {
	return e != nil && slices.Contains(s.barren, e.Node.Span) &&
		(e.Kind == edit.IgnoreResult || e.Kind == edit.SwapStatements || e.Kind == edit.MoveStatements)
}

// latent is the interest in what ordinary use needs. Some of the core's flaws there go unnoticed all the same.
var latent = analysis.Interest{WithOrdinary: true}.Only(isCore)

// tryLatent looks for those if too little was found, in the share of the functions for which the mix keeps them.
func (s *search) tryLatent(kept float64) {
	if len(s.choices) < s.Limit && s.Draw < kept && !s.mayBeOrdinary() && !s.Host.IsAlone() &&
		(len(s.Triggers) == 0 || slices.Contains(s.Triggers, schema.TriggerOrdinary)) {
		// That ordinary use would show other flaws at once says less than any reason so far, or any to come.
		reason := s.reason
		if s.try(latent, judgedIfLatent, 0); !errors.Is(s.reason, ErrDamaged) {
			s.reason = reason
		}
	}
}

// isSatisfied reports whether no further edit can give a kind of flaw that is preferred to the choices so far.
func (s *search) isSatisfied() bool {
	return slices.ContainsFunc(s.choices, func(c Choice) bool {
		preference := s.preferenceOf(c.Finding)
		return preference <= 1 || preference == bestPreference
	})
}

// isUnexplained reports whether no edit has said yet why the function gives no sample.
func (s *search) isUnexplained() bool {
	return errors.Is(s.reason, ErrNoFlaw) || errors.Is(s.reason, ErrUnlikely)
}

// hopeless is the confidence below which another edit at the same place will not reach the default's.
const hopeless = 0.7

func (s *search) keeps(f *analysis.Finding) bool { return s.admits(f) && s.shareOf(f) > s.Draw }

func (s *search) judge(p editor.Proposal) {
	finding, err := s.Host.JudgeAndExplainIf(s.tokens, s.keeps)
	if s.isPlain() && finding != nil && (s.admits(finding) || !s.isSure(finding) && finding.Confidence < hopeless) {
		s.settled = append(s.settled, p.Script)
	}
	if e := p.Edit; s.isPlain() && !s.keeps(finding) && e != nil && e.Kind == edit.DeleteStatements &&
		len(e.Removed) == 1 && e.Node.Kind == syntax.If {
		s.barren = append(s.barren, e.Node.Span)
	}
	switch {
	case s.keeps(finding):
		c := Choice{Proposal: p, Finding: finding}
		c.worth = worthOf(c)
		s.choices = append(s.choices, c)
	case s.admits(finding):
		s.reason = thinned(finding)
	case err != nil && s.isUnexplained():
		s.reason = err
	case finding == nil:
	case !s.isSure(finding):
		if s.isUnexplained() {
			s.reason = ErrUnsure
		}
	case len(s.CWE)+len(s.Triggers) > 0:
		s.reason = ErrOtherKind
	default:
		s.reason = ErrTrivial
	}
}

// overlap reports whether the last changes of two scripts share a token. Earlier ones mostly tidy declarations.
func overlap(a, b edit.Script) bool {
	x, y := a[len(a)-1].At, b[len(b)-1].At
	return x.First < y.End && y.First < x.End
}
