package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// horizon is how many nodes on either side of an edit a rule looks at, which keeps the work for a huge function linear.
const horizon = 2000

// within lists n and its descendants, up to the horizon.
func (j *Judge) within(n *node) []*node {
	nodes := j.Subtree(n)
	if len(nodes) <= horizon {
		return nodes
	}
	centre := min(max(int(j.edit.Node.ID-n.ID), 0), len(nodes))
	return nodes[max(centre-horizon, 0):min(centre+horizon, len(nodes))]
}

// has reports whether some node of an expression or a statement satisfies a predicate.
func (j *Judge) has(n *node, predicate func(*node) bool) bool {
	return slices.ContainsFunc(j.within(n), predicate)
}

// names reports whether any name in an expression, a sizeof's operand included, satisfies a predicate.
func (j *Judge) names(n *node, predicate func(string) bool) bool {
	return slices.ContainsFunc(j.TokensOf(n.Span), func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && predicate(t.Text)
	})
}

// callIn returns the call that a statement consists of, or nil.
func callIn(statement *node) *node {
	if statement.Kind == syntax.ExprStmt && len(statement.Children) == 1 &&
		statement.Children[0].Bare().Kind == syntax.Call {
		return statement.Children[0].Bare()
	}
	return nil
}

// firstObject returns a call's first argument, or what that is the address of.
func firstObject(call *node) *node {
	object := call.Children[1].Bare()
	if object.Is(syntax.Unary, "&") {
		return object.Children[0]
	}
	return object
}

func isStore(n *node) bool { return n.Is(syntax.Assign, "=") || n.Kind == syntax.Declarator }

// storeOf returns the assignment or the declarator that takes a call's result, or nil.
func (j *Judge) storeOf(call *node) *node {
	if store := call.Outer().Parent; isStore(store) && j.PathOf(store) != nil {
		return store
	}
	return nil
}

// isInScope reports whether an expression means the same in a statement as where it stands.
func (j *Judge) isInScope(expression, statement *node) bool {
	return !j.has(expression, func(n *node) bool {
		v := j.Variable(n.Text)
		return n.Kind == syntax.Name && v != nil && !v.IsParam() &&
			(v.Shadowed || v.Node.First > statement.First || !v.Node.Parent.Parent.Contains(statement.Span))
	})
}

// localVariable returns the path of an expression that is a whole automatic variable, or nil.
func (j *Judge) localVariable(n *node) *flow.Path {
	path := j.PathOf(n)
	if path == nil || path.Parent != nil || !path.OnStack() || path.Variable.IsParam() || path.Variable.Shadowed {
		return nil
	}
	return path
}

// givenAddress returns the call that is given a variable's address, or an array's name, and in which place; or nil.
func (j *Judge) givenAddress(variable *node) (call *node, place int) {
	address := variable.Outer()
	if address.Parent.Is(syntax.Unary, "&") {
		address = address.Parent.Outer()
	} else if !j.bufferOf(variable).isArray {
		return nil, 0
	}
	if call = address.Parent; call.Kind != syntax.Call {
		return nil, 0
	}
	return call, slices.Index(call.Args(), address)
}

// isBase reports whether an expression is only the start of a longer path.
func (j *Judge) isBase(n *node) bool {
	outer := n.Outer()
	parent := outer.Parent
	return parent.Children[0] == outer && j.PathOf(parent) != nil && parent.Kind != syntax.Assign &&
		parent.Kind != syntax.Update &&
		parent.Kind != syntax.Declarator
}

func enclosingLoop(n *node) *node {
	for n != nil && !n.Kind.IsLoop() {
		n = n.Parent
	}
	return n
}

// breaks returns the loop or switch that a break leaves.
func breaks(n *node) *node {
	for n != nil && !n.Kind.IsLoop() && n.Kind != syntax.Switch {
		n = n.Parent
	}
	return n
}
