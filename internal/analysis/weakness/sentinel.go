package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// sentinelUser returns the first call after a step that is given an array of pointers and no count to go with it, or
// nil.
func (j *Judge) sentinelUser(after *node, array *flow.Path) (user *node) {
	j.seekAfter(after, func(s *flow.Step) (*Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind == syntax.Index && flow.IsWritten(n) && j.PathOf(n.Children[0]) == array {
				return nil, false
			}
			if n.Kind != syntax.Call || j.Callee(n).Library != nil && !idiom.IsStandard(n.Text) ||
				j.Callee(n).Drops != 0 ||
				!slices.ContainsFunc(n.Args(), func(arg *node) bool { return j.PathOf(arg) == array }) {
				continue
			}
			if slices.ContainsFunc(n.Args(), func(arg *node) bool {
				return arg.Kind == syntax.Number && arg.Text != "0" || j.scalar(arg).Bits > 0 ||
					arg.Kind == syntax.Binary || arg.Kind == syntax.Sizeof || flow.IsElementCount(arg)
			}) {
				return nil, false
			}
			user = n
			return &Finding{}, false
		}
		return nil, true
	})
	return user
}

const noSentinel = "%s reads on past the last element of %s, which no longer ends in an empty one."

// removedSentinel handles the deletion of argv[n] = NULL from a list that is then walked to its end.
func (j *Judge) removedSentinel(assignment *node) *Finding {
	element := assignment.Children[0]
	if element.Kind != syntax.Index || !assignment.Children[1].Bare().Is(syntax.Name, "NULL") ||
		enclosingLoop(assignment) != nil {
		return nil
	}
	array, b := j.localVariable(element.Children[0]), j.bufferOf(element.Children[0])
	if array == nil || j.has(j.Body, func(n *node) bool { return n.Is(syntax.Call, "memset") }) {
		return nil
	}
	source := j.allocation(b)
	isFreshBlock := source != nil && j.Callee(source).Sizes.Has(0) && !j.Callee(source).Traits.Has(idiom.Zeroes)
	if !isFreshBlock && (!b.isArray || len(array.Variable.Node.Children) > 0) {
		return nil
	}
	if user := j.sentinelUser(assignment, array); user != nil {
		return found(Terminator, []int{125, 170}, user, noSentinel, user, b.node)
	}
	return nil
}

// isSentinel reports whether an element of a list is a null pointer, or a structure of nothing else.
func (j *Judge) isSentinel(element *node) bool {
	return element.Is(syntax.Name, "NULL") || element.Kind == syntax.InitList &&
		!slices.ContainsFunc(element.Children, func(n *node) bool {
			return !n.Is(syntax.Name, "NULL") && !n.Is(syntax.Number, "0")
		})
}

// offerNoSentinel takes the empty element from the end of a local list.
func (j *Judge) offerNoSentinel(declarator *node, offer offering) {
	v := j.Variable(declarator.Text)
	if v == nil || !v.Array || v.Shadowed || v.Length.Len() > 0 || len(declarator.Children) == 0 ||
		len(declarator.Children[0].Children) < 2 || !j.Reachable(j.StepOf(declarator)) {
		return
	}
	list := declarator.Children[0]
	last, before := list.Children[len(list.Children)-1], list.Children[len(list.Children)-2]
	if list.Kind != syntax.InitList || !j.isSentinel(last) || j.isSentinel(before) {
		return
	}
	e := j.rewrite(list, edit.Piece{From: syntax.Span{First: list.First, End: before.End}},
		edit.Literal(j.Function.Source[j.Tokens[last.End-1].End():j.Tokens[list.End-1].End()]))
	array := j.PathOf(declarator)
	user := j.sentinelUser(declarator, array)
	if user == nil {
		return
	}
	// A search comes to the end only if it finds nothing.
	isSearch := last.Kind == syntax.InitList && user.Outer().Parent.Kind != syntax.ExprStmt
	if isSearch && j.isTrial() {
		return
	}
	given := user.Args()[slices.IndexFunc(user.Args(), func(arg *node) bool { return j.PathOf(arg) == array })]
	finding := found(Terminator, []int{125, 170}, user, noSentinel, user, given)
	finding.Presumed = isSearch
	offer(e, finding)
}
