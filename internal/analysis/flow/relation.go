package flow

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Order is a set of the ways in which two values can compare.
type Order uint8

// The orders. "a <= b" is Less|Equal.
const (
	Less Order = 1 << iota
	Equal
	Greater
	Unequal  = Less | Greater
	AnyOrder = Less | Equal | Greater
)

// Flipped is the order with the two sides exchanged.
func (o Order) Flipped() Order { return o&Equal | o&Less<<2 | o&Greater>>2 }

// OrderOf returns the order for which a comparison operator is true, or 0 for any other operator.
func OrderOf(operator string) Order {
	switch operator {
	case "<":
		return Less
	case "<=":
		return Less | Equal
	case "==":
		return Equal
	case "!=":
		return Unequal
	case ">=":
		return Equal | Greater
	case ">":
		return Greater
	}
	return 0
}

// Relation says how an expression compares with another, which is the constant one if only one is.
type Relation struct {
	order    Order
	withZero bool
}

// Negated is the relation that holds when r does not.
func (r Relation) Negated() Relation { return Relation{r.order ^ AnyOrder, r.withZero} }

// IsZero reports whether the relation says that the expression is zero or null.
func (r Relation) IsZero() bool { return r.withZero && r.order == Equal }

// RelationOf returns what it means for an expression to be true.
func (g *Graph) RelationOf(n *syntax.Node) Relation {
	n = n.Bare()
	if n.Is(syntax.Unary, "!") {
		return g.RelationOf(n.Children[0]).Negated()
	}
	order := OrderOf(n.Text)
	if n.Kind != syntax.Binary || order == 0 {
		return Relation{Unequal, true}
	}
	left, right := n.Children[0], n.Children[1]
	if g.IsFixed(left) && !g.IsFixed(right) {
		right, order = left, order.Flipped()
	}
	value, isKnown := g.Constant(right)
	return Relation{order, isKnown && value == 0}
}

// IsComparison reports whether n is a comparison or a negation, whose value is 0 or 1.
func IsComparison(n *syntax.Node) bool {
	return n.Kind == syntax.Binary && OrderOf(n.Text) != 0 || n.Is(syntax.Unary, "!")
}
