package flow

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/csyntax"
)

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
