package feature

import (
	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// comparison is a condition in normal form: a constant stands on the right, and a nil right side is zero.
type comparison struct {
	left, right *node
	order       flow.Order
}

// firstComparison reads a condition up to its first && or ||.
func (c *context) firstComparison(condition *node) comparison {
	n := condition.Bare()
	for n.IsLogical() {
		n = n.Children[0].Bare()
	}
	var negation flow.Order
	for ; n.Is(syntax.Unary, "!"); n = n.Children[0].Bare() {
		negation ^= flow.AnyOrder
	}
	order := flow.OrderOf(n.Text)
	if n.Kind != syntax.Binary || order == 0 {
		return comparison{left: n, order: flow.Unequal ^ negation}
	}
	left, right := n.Children[0], n.Children[1]
	if c.constants.IsFixed(left) && !c.constants.IsFixed(right) {
		return comparison{right, left, order.Flipped() ^ negation}
	}
	return comparison{left, right, order ^ negation}
}

// isZero reports whether an expression is zero or null. A nil one is.
func (c *context) isZero(n *node) bool {
	if n == nil {
		return true
	}
	value, known := c.constants.Constant(n)
	return known && value == 0
}

// targetOf strips the wrappers around an expression, and takes an assignment or a step for what it changes.
func targetOf(n *node) *node {
	for n = n.Bare(); n.Kind == syntax.Assign || n.Kind == syntax.Update; {
		n = n.Children[0].Bare()
	}
	return n
}

// traitsOf returns what the name of a called function suggests; nothing, if n is no call.
func traitsOf(n *node) idiom.Traits {
	if n.Kind != syntax.Call {
		return 0
	}
	return idiom.Of(n.Text).Traits
}
