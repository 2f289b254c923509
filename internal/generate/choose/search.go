package choose

import (
	"errors"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// How many edits are judged: a few, fewer for the kinds that are plentiful anyway, and some more for each further
// sample, or where the user's choice or the prospects narrow them down.
const (
	judgedAtLeast     = 20
	judgedIfThinned   = 8
	judgedIfLatent    = 4
	judgedPerSample   = 6
	judgedIfNarrowed  = 60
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

// try judges the best edits of those that take away something which a warrant of interest rests on. failures is the bar
// of their flaws which need a failed call.
func (s *search) try(interest analysis.Interest, least int, failures Bar) {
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
	if !s.isPlain() || s.asksProspects() {
		budget += judgedIfNarrowed
	} else if len(tree.Tokens) > longFunction {
		budget = (budget + 1) / 2
	}
	edits := screen{tree, s.Host, interest}
	for _, c := range s.candidates(edits, proposedPerJudged*budget, failures) {
		if s.isPlain() && s.isSatisfied() && isOutOfReach(c, s.choices) || budget == 0 {
			break
		}
		s.tokens = c.Script.Tokens(s.tokens[:0], tree.Tokens)
		if variant := syntax.Fingerprint(s.tokens); !slices.Contains(s.judged, variant) &&
			!slices.ContainsFunc(s.settled, func(old edit.Script) bool { return overlap(old, c.Script) }) {
			s.judged, budget = append(s.judged, variant), budget-1
			if !s.isWeakerThanBarren(c.Edit) {
				s.judge(c)
			}
		}
	}
}

// explain notes why the function may give no sample, unless an edit has said so already.
func (s *search) explain(reason error) {
	if reason != nil && s.isUnexplained() {
		s.reason = reason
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
func (s *search) tryLatent(ordinary Bar) {
	if len(s.choices) < s.Limit && s.passes(ordinary, bestLift) && !s.mayBeOrdinary() && !s.Host.IsAlone() &&
		(len(s.Triggers) == 0 || slices.Contains(s.Triggers, schema.TriggerOrdinary)) {
		// That ordinary use would show other flaws at once says less than any reason so far, or any to come.
		reason := s.reason
		if s.try(latent, judgedIfLatent, Bar(math.Inf(1))); !errors.Is(s.reason, ErrDamaged) {
			s.reason = reason
		}
	}
}

// isSatisfied reports whether no further edit can give a kind of flaw that is preferred to the choices so far.
func (s *search) isSatisfied() bool {
	return slices.ContainsFunc(s.choices, func(c Choice) bool {
		preference := s.preferenceOf(c.Finding)
		return preference == otherFamily || preference == coreUnusual
	})
}

// isUnexplained reports whether no edit has said yet why the function gives no sample.
func (s *search) isUnexplained() bool {
	return errors.Is(s.reason, ErrNoFlaw) || errors.Is(s.reason, ErrUnlikely)
}

// hopeless is the confidence below which another edit at the same place will not reach the default's.
const hopeless = 0.7

func (s *search) judge(c Choice) {
	keeps := func(f *analysis.Finding) bool { return s.admits(f) && s.passes(s.barFor(f), c.lift) }
	finding, err := s.Host.JudgeAndExplainIf(s.tokens, keeps)
	if s.isPlain() && finding != nil && (s.admits(finding) || !s.isSure(finding) && finding.Confidence < hopeless) {
		s.settled = append(s.settled, c.Script)
	}
	if e := c.Edit; s.isPlain() && !keeps(finding) && e != nil && e.Kind == edit.DeleteStatements &&
		len(e.Removed) == 1 && e.Node.Kind == syntax.If {
		s.barren = append(s.barren, e.Node.Span)
	}
	switch {
	case keeps(finding):
		c.Finding = finding
		c.worth = worthOf(c)
		s.choices = append(s.choices, c)
	case s.admits(finding):
		s.reason = thinned(finding)
	case finding == nil:
		s.explain(err)
	case s.rulesOut(finding):
		s.explain(ErrOtherKind)
	case !s.isSure(finding):
		// A lower threshold would give a sample, which says more than that the other flaws are of other kinds.
		if errors.Is(s.reason, ErrOtherKind) || s.isUnexplained() {
			s.reason = ErrUnsure
		}
	default:
		s.reason = ErrTrivial
	}
}

// overlap reports whether the last changes of two scripts share a token. Earlier ones mostly tidy declarations.
func overlap(a, b edit.Script) bool {
	x, y := a[len(a)-1].At, b[len(b)-1].At
	return x.First < y.End && y.First < x.End
}
