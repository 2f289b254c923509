package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var (
	identityWords = idiom.NewVocabulary(`uid euid access allowed`)
	rankWords     = idiom.NewVocabulary(`privileged authenticated authorized authorised superuser`)
	answerWords   = idiom.NewVocabulary(`permission perm may can allowed capable check is has`)
	validityWords = idiom.NewVocabulary(`valid invalid validate ok safe`)
	refusals      = idiom.NewVocabulary(`EPERM EACCES`)
)

// asksPermission reports whether a test is about who the caller is.
func (j *Judge) asksPermission(test *node) bool {
	if j.has(test, func(n *node) bool { return j.Callee(n).Traits.Has(idiom.Authorises) }) {
		return true
	}
	guard := test.Statement()
	isRank := func(name string) bool {
		return rankWords.In(name) || strings.EqualFold(strings.ReplaceAll(name, "_", ""), "isadmin")
	}
	return guard.Kind == syntax.If && (j.names(test, isRank) && j.RelationOf(test).Right == nil ||
		j.names(test, identityWords.In) && j.names(guard.Children[1], func(name string) bool { return refusals[name] }))
}

func (j *Judge) liftedPermission(c check) *Finding {
	// Inside a function that only answers the question, nothing is done on the caller's behalf.
	// And a program that asks whether it is root only spares its user an error later.
	if answerWords.In(j.Name) || j.Name == "main" {
		return nil
	}
	question := c.test.Node
	if !j.asksPermission(question) {
		if j.PathOf(c.bad.Left) == nil || len(c.test.Prev) != 1 || c.test.Prev[0].From.Node == nil {
			return nil
		}
		if question = c.test.Prev[0].From.Node; c.test.Prev[0].From.DefOf(j.PathOf(c.bad.Left)) == nil ||
			!j.asksPermission(question) {
			return nil
		}
	}
	// Any other question that is still asked may be enough.
	asked := func(s *flow.Step) bool {
		return s.Node != nil && s.Node != question && !c.condition.Contains(s.Node.Span) && j.asksPermission(s.Node)
	}
	if !j.SomeRouteFails(c.test, func(edge flow.Edge) flow.Verdict {
		if asked(edge.From) {
			return flow.Settled
		}
		return flow.Open
	}) {
		return nil
	}
	// The function's real work comes after its other checks: take the last action on a route that is not questioned
	// again.
	var work *node
	search(j, c.resume, j.facts(c), (*node)(nil), func(s *flow.Step, action *node) (*node, *Finding, bool) {
		if next := j.action(s); next != nil && !cleanUpWords.In(next.Text) {
			action = next
		}
		if s == j.Exit && action != nil && (work == nil || action.First > work.First) {
			work = action
		}
		return action, nil, !asked(s)
	}, nil)
	if work == nil {
		return nil
	}
	return found(Permission, []int{862}, work, "Any caller now reaches %s: the check %s is gone.", work, question)
}

var cleanUpWords = idiom.NewVocabulary(`drop end done exit cleanup revert restore`)

func (j *Judge) liftedPathCheck(c check) *Finding {
	call := c.bad.Left.Bare()
	if call.Kind != syntax.Call || len(call.Children) < 3 || !slices.ContainsFunc(call.Args(), func(arg *node) bool {
		return arg.Kind == syntax.String && strings.Contains(arg.Text, "..") || arg.Text == `'/'` && !c.bad.IsZero()
	}) {
		return nil
	}
	return j.reachesPath(c, call.Children[1], PathTraversal, 22)
}

// reachesPath follows a string, through the buffers that it is printed or copied into, to a call that opens or runs it.
func (j *Judge) reachesPath(c check, text *node, rule Rule, cwe int) *Finding {
	if j.PathOf(text) == nil {
		return nil
	}
	return search(j, c.resume, j.facts(c), aliases{j.PathOf(text)},
		func(s *flow.Step, held aliases) (aliases, *Finding, bool) {
			given := func(arg *node) bool { return held.hold(j, arg) }
			for _, n := range s.Nodes {
				if n.Kind != syntax.Call || !slices.ContainsFunc(n.Args(), given) {
					continue
				}
				library := j.Callee(n).Library
				if arg := library.Arg(n, "p"); arg != nil && given(arg) {
					return nil, found(rule, []int{cwe}, n, "%s is reached with any name at all: the check %s is gone.",
						n,
						c.test.Node), false
				}
				if target := library.Arg(n, "wW"); target != nil && j.PathOf(target) != nil {
					held = append(slices.Clip(held), j.PathOf(target))
				} else if s.Kind == flow.Test && (j.Callee(n).Traits.Has(idiom.Validates) || j.Equal(n, c.bad.Left)) {
					return nil, nil, false
				}
			}
			held = held.past(j, s)
			return held, nil, len(held) > 0
		}, nil)
}

func (j *Judge) liftedValidation(c check) *Finding {
	call := c.bad.Left.Bare()
	// With many arguments there is no telling which one is being checked.
	if !j.Callee(call).Traits.Has(idiom.Validates) || len(call.Children) > 3 || len(call.Children) == 3 &&
		!validityWords.In(call.Text) {
		return nil
	}
	for _, arg := range call.Args() {
		path := j.PathOf(arg)
		if path == nil || j.IsFixed(arg) {
			continue
		}
		if finding := j.reachesPath(c, arg, Validation, 20); finding != nil {
			return finding
		}
		if path.Parent == nil && j.scalar(arg).Bits == 0 {
			continue
		}
		if finding := j.beyond(c.test, c.resume, j.facts(c), []*node{arg}, nil, func(a access) *Finding {
			if a.offset == nil && a.size == nil || j.involves(a.buffer, []*node{arg}) {
				return nil
			}
			return found(Validation, []int{20, a.cwe()}, a.node, "%s takes %s as it comes: the check %s is gone.",
				a.node, arg, call)
		}); finding != nil {
			return finding
		}
	}
	return nil
}
