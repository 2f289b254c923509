// Package choose picks a function's samples: the edits that are flawed, and most like real fixes undone.
//
// The analysis of the original says which tokens its proofs rest on. The editor ranks the edits that touch those, the
// best few are judged, and a second ranker that sees the findings chooses among the flawed. A flawed edit that the
// editor ranks far down is never judged. Realism here means likeness to historical fixes, and nothing else.
package choose

import (
	"cmp"
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Choice is one edit, with its flaw if one was shown.
type Choice struct {
	editor.Proposal
	Finding *analysis.Finding

	worth float64
}

// The reasons for which a function gives no choice.
var (
	ErrNoEdit    = errors.New("no edit applies")
	ErrNoFlaw    = errors.New("no edit with flow evidence")
	ErrOtherKind = errors.New("no edit with flow evidence of the chosen weaknesses and triggers")
	ErrTrivial   = errors.New("only flaws that ordinary use would hit at once; --trigger all takes these too")
	ErrUnsure    = errors.New("only flaws of low confidence; see --min-confidence")
	ErrDamaged   = errors.New("parses only in part, so its flow is unknown")
)

// Function is what is chosen from.
type Function struct {
	// Host is the function's analysis. It is nil if that failed, which only [Request.Unproven] allows.
	Host *analysis.Host
	// Parse returns its syntax tree. It is not called if no proof rests on anything.
	Parse func() (*syntax.Function, error)
}

// How many edits are judged: a few, and some more for each further sample or for a chosen weakness.
const (
	judgedAtLeast     = 4
	judgedPerSample   = 6
	judgedForCWE      = 60
	proposedPerJudged = 3
)

// longFunction is the number of tokens from which judging an edit costs so much that half as many are judged.
const longFunction = 600

// Choose returns the best variants of a function, best first, or why there are none.
func (r Request) Choose(e editor.Editor, f Function) ([]Choice, error) {
	if r.Unproven {
		return r.inEditorsOrder(e, f)
	}
	choices, reason := r.Flawed(e, f)
	isRare := func(c Choice) bool { return c.Finding.Trigger != schema.TriggerAlways }
	if len(r.Triggers) == 0 && slices.ContainsFunc(choices, isRare) {
		choices = slices.DeleteFunc(choices, func(c Choice) bool { return !isRare(c) })
	}
	if len(choices) == 0 {
		return nil, reason
	}
	slices.SortStableFunc(choices, func(a, b Choice) int { return cmp.Compare(b.worth, a.worth) })
	return choices[:min(len(choices), r.Limit)], nil
}

// Flawed judges the editor's best edits, and returns those whose flaw the request admits. The error says why there
// are none.
func (r Request) Flawed(e editor.Editor, f Function) (choices []Choice, reason error) {
	host, withOrdinary := f.Host, r.mayBeOrdinary()
	if !host.ReliesOnAnything(withOrdinary) {
		return nil, ErrNoFlaw
	}
	tree, err := f.Parse()
	if err != nil {
		return nil, err
	} else if tree.Damaged {
		return nil, ErrDamaged
	}
	budget := judgedAtLeast + judgedPerSample*(r.Limit-1)
	if !r.isPlain() {
		budget += judgedForCWE
	} else if len(tree.Tokens) > longFunction {
		budget /= 2
	}
	reason = ErrNoFlaw
	filter := screen{tree, host, withOrdinary}.admits
	var tokens []syntax.Token
	// settled holds the places whose flaw is known, which another edit there would only show again.
	var settled []edit.Script
	for _, p := range e.Propose(tree, editor.Request{Limit: proposedPerJudged * budget, Filter: filter}) {
		if r.isPlain() && len(choices) > 0 && isOutOfReach(p.Score, choices) || budget == 0 {
			break
		} else if slices.ContainsFunc(settled, func(s edit.Script) bool { return overlap(s, p.Script) }) {
			continue
		}
		budget--
		tokens = p.Script.Tokens(tokens[:0], tree.Tokens)
		finding, err := host.Judge(tokens)
		if r.isPlain() && finding != nil && (r.admits(finding) || !r.isSure(finding)) {
			settled = append(settled, p.Script)
		}
		switch {
		case r.admits(finding):
			c := Choice{Proposal: p, Finding: finding}
			c.worth = worthOf(c)
			choices = append(choices, c)
		case err != nil && errors.Is(reason, ErrNoFlaw):
			reason = err
		case finding == nil:
		case !r.isSure(finding):
			if errors.Is(reason, ErrNoFlaw) {
				reason = ErrUnsure
			}
		case len(r.CWE)+len(r.Triggers) > 0:
			reason = ErrOtherKind
		default:
			reason = ErrTrivial
		}
	}
	return choices, reason
}

// overlap reports whether the last changes of two scripts share a token. Earlier ones mostly tidy declarations.
func overlap(a, b edit.Script) bool {
	x, y := a[len(a)-1].At, b[len(b)-1].At
	return x.First < y.End && y.First < x.End
}

func (r Request) inEditorsOrder(e editor.Editor, f Function) (choices []Choice, _ error) {
	tree, err := f.Parse()
	if err != nil {
		return nil, err
	}
	var tokens []syntax.Token
	for _, p := range e.Propose(tree, editor.Request{Limit: r.Limit}) {
		c := Choice{Proposal: p}
		if f.Host != nil && !tree.Damaged {
			tokens = p.Script.Tokens(tokens[:0], tree.Tokens)
			if finding, _ := f.Host.Judge(tokens); r.isSure(finding) {
				c.Finding = finding
			}
		}
		choices = append(choices, c)
	}
	if len(choices) == 0 {
		return nil, ErrNoEdit
	}
	return choices, nil
}
