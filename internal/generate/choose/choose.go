// Package choose picks a function's samples: the edits that are flawed, and most like real fixes undone.
//
// The analysis of the original says which tokens its obligations rest on. The editor ranks the edits that touch those,
// the best few are judged, and a second ranker that sees the findings chooses among the flawed. A flawed edit that the
// editor ranks far down is never judged. Realism here means likeness to historical fixes, and nothing else.
package choose

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
)

// Choice is one edit, with its flaw if one was shown.
type Choice struct {
	editor.Proposal
	Finding *analysis.Finding

	// lift says how often real fixes touch a spot like the edit's, as in package spot. It is 1 unless the mix asks.
	lift  float64
	worth float64
}

// The reasons for which a function gives no choice.
var (
	ErrNoEdit    = errors.New("no edit applies")
	ErrNoFlaw    = errors.New("no edit with flow evidence")
	ErrOtherKind = errors.New("no edit with flow evidence of the chosen weaknesses and triggers")
	ErrTrivial   = errors.New("only flaws that any use would hit at once; --trigger all takes these too")
	ErrUnsure    = errors.New("only flaws of low confidence; see --min-confidence")
	ErrUnlikely  = errors.New("no edit is likely to give a flaw of enough confidence; --mix all tries these too")
	ErrDamaged   = errors.New("parses only in part, so its flow is unknown")
)

// Function is what is chosen from.
type Function struct {
	// Host is the function's analysis. It is nil if that failed, which only [Request.AnyEdit] allows.
	Host *analysis.Host
	// Parse returns its syntax tree. It is not called if no obligation rests on anything.
	Parse func() (*syntax.Function, error)
	// Draw, from [DrawOf], decides what the mix thins. At 0 it thins nothing, and every edit is worth judging.
	Draw float64
}

// Choose returns the best variants of a function, best first, or why there are none.
func (r Request) Choose(e editor.Editor, f Function) ([]Choice, error) {
	if r.AnyEdit {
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
	slices.SortStableFunc(choices, func(a, b Choice) int {
		return cmp.Or(cmp.Compare(r.preferenceOf(b.Finding), r.preferenceOf(a.Finding)), cmp.Compare(b.worth, a.worth))
	})
	return choices[:min(len(choices), r.Limit)], nil
}

// Flawed judges the editor's best edits, and returns those whose flaw the request admits. The error says why there
// are none. The edits that can give a flaw of the core families come first.
func (r Request) Flawed(e editor.Editor, f Function) ([]Choice, error) {
	s := search{Request: r, Function: f, editor: e, reason: ErrNoFlaw}
	all := analysis.Interest{WithOrdinary: r.mayBeOrdinary()}
	if !r.followsRealMix() {
		s.try(all, judgedAtLeast, 0)
		s.tryLatent(0)
		return s.choices, s.reason
	}
	s.try(all.Only(isCore), judgedAtLeast, barOf(TriggerKind(schema.TriggerFailure, true)))
	s.tryLatent(barOf(TriggerKind(schema.TriggerOrdinary, true)))
	if len(s.choices) < r.Limit {
		// What ordinary use needs is sometimes needed only on a rare path, which the prospects can tell.
		others := all.Only(func(family string) bool { return !isCore(family) })
		others.WithOrdinary = others.WithOrdinary || s.asksProspects()
		s.try(f.keptAt(bestLift, others), judgedIfThinned, barOf(TriggerKind(schema.TriggerFailure, false)))
	}
	if len(s.choices) == 0 && s.isUnexplained() {
		if reason, isThinned := f.thinnedAt(bestLift, syntax.Span{End: math.MaxInt}, all); isThinned {
			return nil, reason
		}
	}
	return s.choices, s.reason
}

func isCore(family string) bool { return cwe.IsCore(cwe.Family(family)) }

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
