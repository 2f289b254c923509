package flow

import (
	"slices"
	"strconv"

	"github.com/flawgraft/flawgraft/internal/csyntax"
)

// Order is a set of the ways in which two values can compare.
type Order uint8

// The orders. "a <= b" is Less|Equal.
const (
	Less Order = 1 << iota
	Equal
	Greater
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
		return Less | Greater
	case ">=":
		return Equal | Greater
	case ">":
		return Greater
	}
	return 0
}

// Relation says how Left compares with Right. A constant stands on the right, and a nil Right is zero.
type Relation struct {
	Left, Right *csyntax.Node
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
func (g *Graph) RelationOf(n *csyntax.Node) *Relation {
	n = n.Bare()
	if n.Is(csyntax.Unary, "!") {
		return g.RelationOf(n.Kids[0]).Negated()
	}
	if order := OrderOf(n.Text); n.Kind == csyntax.Binary && order != 0 {
		return g.Relate(n.Kids[0], order, n.Kids[1])
	}
	return g.Relate(n, Less|Greater, nil)
}

// Relate makes the relation "left order right".
func (g *Graph) Relate(left *csyntax.Node, order Order, right *csyntax.Node) *Relation {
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
func (g *Graph) meaningOf(test *Step) *csyntax.Node {
	flag := g.PathOf(test.Node)
	if flag == nil || !flag.isFlag || test.Node.Kind != csyntax.Name {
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
func IsComparison(n *csyntax.Node) bool {
	return n.Kind == csyntax.Binary && OrderOf(n.Text) != 0 || n.Is(csyntax.Unary, "!")
}

// IsFixed reports whether an expression is a constant, even if its value is in a header.
func (g *Graph) IsFixed(n *csyntax.Node) bool {
	switch n = n.Bare(); n.Kind {
	case csyntax.Number, csyntax.Char, csyntax.Sizeof:
		return true
	case csyntax.Name:
		if g.Variable(n.Text) != nil {
			return false
		}
		return csyntax.IsUpper(n.Text) || n.Text == "true" || n.Text == "false" || n.Text == "nullptr"
	case csyntax.Call:
		return IsElementCount(n) || n.Text == "offsetof"
	case csyntax.Binary:
		return g.IsFixed(n.Kids[1]) && g.IsFixed(n.Kids[0])
	case csyntax.Unary:
		return n.Text != "*" && n.Text != "&" && g.IsFixed(n.Kids[0])
	default:
		return false
	}
}

// IsElementCount reports whether n is a call of one of the macros that count an array's elements.
func IsElementCount(n *csyntax.Node) bool {
	if n.Kind != csyntax.Call || len(n.Kids) != 2 {
		return false
	}
	switch n.Text {
	case "ARRAY_SIZE", "ARRAYSIZE", "ARRAY_LEN", "ARRAY_LENGTH", "NELEM", "NELEMS", "nitems", "countof", "_countof",
		"G_N_ELEMENTS", "FF_ARRAY_ELEMS", "OSSL_NELEM", "ELEMENTSOF", "DIM":
		return true
	}
	return false
}

// Constant returns the value of an expression, where the file tells it.
func (g *Graph) Constant(n *csyntax.Node) (int64, bool) {
	switch n = n.Bare(); n.Kind {
	case csyntax.Number:
		return csyntax.NumberValue(n.Text)
	case csyntax.Char:
		if n.Text == `'\0'` {
			return 0, true
		}
		if text, err := strconv.Unquote(n.Text); err == nil && len(text) == 1 {
			return int64(text[0]), true
		}
	case csyntax.Name:
		return g.namedConstant(n.Text)
	case csyntax.Unary:
		if n.Text != "-" {
			break
		}
		operand := n.Kids[0]
		if value, ok := g.Constant(operand); ok {
			return -value, true
		}
		if operand.Kind == csyntax.Name && operand.Text[0] == 'E' && csyntax.IsUpper(operand.Text) {
			// An error number's value is unknown, but it is small and differs from the others.
			return -2 - int64(g.Tokens[operand.First].Hash%4000), true
		}
	case csyntax.Binary:
		if right, ok := g.Constant(n.Kids[1]); ok {
			if left, ok := g.Constant(n.Kids[0]); ok {
				return csyntax.Arithmetic(n.Text, left, right)
			}
		}
	default:
	}
	return 0, false
}

func (g *Graph) namedConstant(name string) (int64, bool) {
	switch name {
	case "NULL", "nullptr", "false", "FALSE", "Z_NULL":
		return 0, true
	case "true", "TRUE":
		return 1, true
	}
	if name[0] > 'Z' && name[0] != '_' {
		return 0, false
	}
	return g.Scope.Constant(name)
}
