package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// removes reports whether the edit takes a step away.
func (j *Judge) removes(s *flow.Step) bool {
	if s.Node == nil {
		return false
	}
	switch e := j.edit; e.Kind {
	case edit.DeleteStatements:
		return slices.ContainsFunc(e.Removed, func(n *node) bool { return n.Contains(s.Node.Span) })
	case edit.DropElse:
		return e.Node.Contains(s.Node.Span)
	default:
		return false
	}
}

// search walks forwards until visit makes a finding. visit says whether the route goes on.
func search[T any](j *Judge, start *flow.Step, facts *flow.Facts, carried T,
	visit func(*flow.Step, T) (T, *Finding, bool), cross func(flow.Edge, T) (T, bool),
) *Finding {
	var finding *Finding
	flow.Walker[T]{
		Visit: func(s *flow.Step, carried T) (_ T, more bool) {
			carried, finding, more = visit(s, carried)
			return carried, more
		},
		Cross: cross,
		Skip:  j.removes,
		Done:  func() bool { return finding != nil },
	}.Walk(j.Graph, start, facts, carried)
	return finding
}

// seek is search for a rule that carries nothing along a route.
func (j *Judge) seek(start *flow.Step, facts *flow.Facts, visit func(*flow.Step) (*Finding, bool)) *Finding {
	return search(j, start, facts, false, func(s *flow.Step, _ bool) (bool, *Finding, bool) {
		finding, more := visit(s)
		return false, finding, more
	}, nil)
}

// seekAfter is seek from the step after the one that evaluates n.
func (j *Judge) seekAfter(n *node, visit func(*flow.Step) (*Finding, bool)) *Finding {
	own := j.StepOf(n)
	if len(own.Next) == 0 {
		return nil
	}
	facts := j.Holding(own)
	if !j.removes(own) {
		facts = j.Past(facts, own)
	}
	return j.seek(own.Next[0], facts, visit)
}

// seekToEnd is seek from the step that evaluates n. visit is also told the return that the route has passed, or else
// the body.
func (j *Judge) seekToEnd(n *node, visit func(s *flow.Step, last *node) (*Finding, bool)) *Finding {
	own := j.StepOf(n)
	return search(j, own, j.Holding(own), j.Body, func(s *flow.Step, last *node) (*node, *Finding, bool) {
		finding, more := visit(s, last)
		if isReturn(s) {
			last = s.Node
		}
		return last, finding, more
	}, nil)
}

func isReturn(s *flow.Step) bool { return s.Node != nil && s.Node.Kind == syntax.Return }

// nonNull is the relation that says that a value is neither null nor zero.
func (j *Judge) nonNull(value *node) *flow.Relation { return j.Relate(value, flow.Unequal, nil) }

// afterStore searches on from a store, taking it that the pointer that was stored is valid.
func (j *Judge) afterStore(store *node, visit func(*flow.Step) (*Finding, bool)) *Finding {
	own := j.StepOf(store)
	if own == nil {
		return nil
	}
	facts, start := j.With(j.Past(j.Holding(own), own), j.nonNull(store)), own
	for branch, next := range own.Next {
		if r := j.Relation(flow.Edge{From: own, Branch: branch}); r == nil || j.Possible(facts, r) {
			start = next
		}
	}
	if start == own {
		return nil
	}
	return j.seek(start, facts, visit)
}
