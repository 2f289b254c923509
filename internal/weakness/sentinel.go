package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// sentinelUser returns the first call after a step that is given an array of pointers and no count to go with it, or nil.
func (j *Judge) sentinelUser(after *node, array *flow.Path) (user *node) {
	j.seekAfter(after, func(s *flow.Step) (*Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind == csyntax.Index && flow.IsWritten(n) && j.PathOf(n.Kids[0]) == array {
				return nil, false
			}
			if n.Kind != csyntax.Call || j.Callee(n).Library != nil && !idiom.IsStandard(n.Text) || j.Callee(n).Drops != 0 ||
				!slices.ContainsFunc(n.Args(), func(arg *node) bool { return j.PathOf(arg) == array }) {
				continue
			}
			if slices.ContainsFunc(n.Args(), func(arg *node) bool {
				return arg.Kind == csyntax.Number && arg.Text != "0" || j.scalar(arg).Bits > 0 || arg.Kind == csyntax.Binary || arg.Kind == csyntax.Sizeof || flow.IsElementCount(arg)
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
	element := assignment.Kids[0]
	if element.Kind != csyntax.Index || !assignment.Kids[1].Bare().Is(csyntax.Name, "NULL") || enclosingLoop(assignment) != nil {
		return nil
	}
	array, b := j.localVariable(element.Kids[0]), j.bufferOf(element.Kids[0])
	if array == nil || j.has(j.Body, func(n *node) bool { return n.Is(csyntax.Call, "memset") }) {
		return nil
	}
	source := j.allocation(b)
	isFreshBlock := source != nil && j.Callee(source).Sizes.Has(0) && !j.Callee(source).Traits.Has(idiom.Zeroes)
	if !isFreshBlock && (!b.isArray || len(array.Variable.Node.Kids) > 0) {
		return nil
	}
	if user := j.sentinelUser(assignment, array); user != nil {
		return found(Terminator, []int{125, 170}, user, noSentinel, user, b.node)
	}
	return nil
}

// isSentinel reports whether an element of a list is a null pointer, or a structure of nothing else.
func (j *Judge) isSentinel(element *node) bool {
	return element.Is(csyntax.Name, "NULL") || element.Kind == csyntax.InitList && !slices.ContainsFunc(element.Kids, func(n *node) bool {
		return !n.Is(csyntax.Name, "NULL") && !n.Is(csyntax.Number, "0")
	})
}

// offerNoSentinel takes the empty element from the end of a local list.
func (j *Judge) offerNoSentinel(declarator *node, offer offering) {
	v := j.Variable(declarator.Text)
	if v == nil || !v.Array || v.Shadowed || v.Length.Len() > 0 || len(declarator.Kids) == 0 || len(declarator.Kids[0].Kids) < 2 || !j.Reachable(j.StepOf(declarator)) {
		return
	}
	list := declarator.Kids[0]
	last, before := list.Kids[len(list.Kids)-1], list.Kids[len(list.Kids)-2]
	if list.Kind != csyntax.InitList || !j.isSentinel(last) || j.isSentinel(before) {
		return
	}
	e := j.rewrite(list, edit.Piece{From: csyntax.Span{First: list.First, End: before.End}},
		edit.Literal(j.Function.Source[j.Tokens[last.End-1].End():j.Tokens[list.End-1].End()]))
	array := j.PathOf(declarator)
	user := j.sentinelUser(declarator, array)
	if user == nil {
		return
	}
	// A search comes to the end only if it finds nothing.
	isSearch := last.Kind == csyntax.InitList && user.Outer().Parent.Kind != csyntax.ExprStmt
	if isSearch && j.isTrial() {
		return
	}
	given := user.Args()[slices.IndexFunc(user.Args(), func(arg *node) bool { return j.PathOf(arg) == array })]
	finding := found(Terminator, []int{125, 170}, user, noSentinel, user, given)
	finding.Presumed = isSearch
	offer(e, finding)
}
