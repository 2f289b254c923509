package flow

import (
	"slices"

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

// Relation says how Left compares with Right. A constant stands on the right, and a nil Right is zero.
type Relation struct {
	Left, Right *syntax.Node
	Order       Order
	// Value is that of Right, if IsConstant.
	Value      int64
	IsConstant bool

	leftKey, rightKey uint64
	// places is a Bloom filter of the paths that it is about.
	places   uint64
	negation *Relation
}

// Negated is the relation that holds when r does not.
func (r *Relation) Negated() *Relation {
	if r.negation == nil {
		r.negation = new(*r)
		r.negation.Order, r.negation.negation = r.Order^AnyOrder, r
	}
	return r.negation
}

// IsZero reports whether the relation says that Left is zero or null.
func (r *Relation) IsZero() bool { return r.IsConstant && r.Value == 0 && r.Order == Equal }

// Allows reports whether Left can have a value, when Right is constant.
func (r *Relation) Allows(value int64) bool {
	switch {
	case value < r.Value:
		return r.Order&Less != 0
	case value > r.Value:
		return r.Order&Greater != 0
	}
	return r.Order&Equal != 0
}

// RelationOf returns what it means for an expression to be true.
func (g *Graph) RelationOf(n *syntax.Node) *Relation {
	n = n.Bare()
	if n.Is(syntax.Unary, "!") {
		return g.RelationOf(n.Children[0]).Negated()
	}
	if order := OrderOf(n.Text); n.Kind == syntax.Binary && order != 0 {
		return g.Relate(n.Children[0], order, n.Children[1])
	}
	return g.Relate(n, Unequal, nil)
}

// Relate makes the relation "left order right".
func (g *Graph) Relate(left *syntax.Node, order Order, right *syntax.Node) *Relation {
	r := &Relation{Left: left, Right: right, Order: order, IsConstant: true}
	if right != nil {
		if g.IsFixed(left) && !g.IsFixed(right) {
			r.Left, r.Right, r.Order = right, left, order.Flipped()
		}
		r.Value, r.IsConstant = g.Constant(r.Right)
		r.rightKey, r.places = g.Key(r.Right), g.placesIn(r.Right)
	}
	r.leftKey, r.places = g.Key(r.Left), r.places|g.placesIn(r.Left)
	return r
}

// Relation returns what holds on an edge that leaves a test, and nil for any other edge.
func (g *Graph) Relation(edge Edge) *Relation {
	s := edge.From
	if s.Kind != Test {
		return nil
	}
	if s.relation == nil {
		s.relation = g.RelationOf(g.meaningOf(s))
		s.volatile = !g.repeatable(s.relation.Left) || s.relation.Right != nil && !g.repeatable(s.relation.Right)
	}
	if edge.Branch == 0 {
		return s.relation
	}
	return s.relation.Negated()
}

// meaningOf returns what a test asks. For a flag that holds the result of a comparison which is still
// true of its operands, that is the comparison.
func (g *Graph) meaningOf(test *Step) *syntax.Node {
	flag := g.PathOf(test.Node)
	if flag == nil || !flag.isFlag || test.Node.Kind != syntax.Name {
		return test.Node
	}
	comparison := g.Source(test.Node)
	if comparison == nil || !IsComparison(comparison) || !g.EveryRoute(test, func(edge Edge) Verdict {
		if slices.ContainsFunc(edge.From.Defs, func(def Def) bool { return g.Mentions(comparison, def.Path) }) {
			return Failed
		} else if edge.From.DefOf(flag) != nil {
			return Settled
		}
		return Open
	}) {
		return test.Node
	}
	return comparison
}

// IsComparison reports whether n is a comparison or a negation, whose value is 0 or 1.
func IsComparison(n *syntax.Node) bool {
	return n.Kind == syntax.Binary && OrderOf(n.Text) != 0 || n.Is(syntax.Unary, "!")
}
