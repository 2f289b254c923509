package flow

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// IsFixed reports whether an expression is a constant, even if its value is in a header.
func (g *Graph) IsFixed(n *syntax.Node) bool {
	switch n = n.Bare(); n.Kind {
	case syntax.Number, syntax.Char, syntax.Sizeof:
		return true
	case syntax.Name:
		if g.Variable(n.Text) != nil {
			return false
		}
		return syntax.IsUpper(n.Text) || n.Text == "true" || n.Text == "false" || n.Text == "nullptr"
	case syntax.Call:
		return IsElementCount(n) || n.Text == "offsetof"
	case syntax.Binary:
		return g.IsFixed(n.Children[1]) && g.IsFixed(n.Children[0])
	case syntax.Unary:
		return n.Text != "*" && n.Text != "&" && g.IsFixed(n.Children[0])
	default:
		return false
	}
}

// IsElementCount reports whether n is a call of one of the macros that count an array's elements.
func IsElementCount(n *syntax.Node) bool {
	if n.Kind != syntax.Call || len(n.Children) != 2 {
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
func (g *Graph) Constant(n *syntax.Node) (int64, bool) {
	switch n = n.Bare(); n.Kind {
	case syntax.Number:
		return syntax.NumberValue(n.Text)
	case syntax.Char:
		if n.Text == `'\0'` {
			return 0, true
		}
		if text, err := strconv.Unquote(n.Text); err == nil && len(text) == 1 {
			return int64(text[0]), true
		}
	case syntax.Name:
		return g.namedConstant(n.Text)
	case syntax.Unary:
		if n.Text != "-" {
			break
		}
		operand := n.Children[0]
		if value, ok := g.Constant(operand); ok {
			return -value, true
		}
		if operand.Kind == syntax.Name && operand.Text[0] == 'E' && syntax.IsUpper(operand.Text) {
			// An error number's value is unknown, but it is small and differs from the others.
			return -2 - int64(g.Tokens[operand.First].Hash%4000), true
		}
	case syntax.Binary:
		if right, ok := g.Constant(n.Children[1]); ok {
			if left, ok := g.Constant(n.Children[0]); ok {
				return arithmetic(n.Text, left, right)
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
	return 0, false
}

// arithmetic applies a C operator to two constants. It knows fewer than ir.Fold, and must stay so: the features of
// stored models rest on it.
func arithmetic(operator string, left, right int64) (int64, bool) {
	switch {
	case operator == "+":
		return left + right, true
	case operator == "-":
		return left - right, true
	case operator == "*":
		return left * right, true
	case operator == "|":
		return left | right, true
	case operator == "/" && right != 0:
		return left / right, true
	case operator == "<<" && 0 <= right && right < 63:
		return left << right, true
	case operator == ">>" && 0 <= right && right < 63:
		return left >> right, true
	}
	return 0, false
}
