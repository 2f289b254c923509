package perturb

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

const nullZero, numberZero = "NULL", "0"

// numberCalls return numbers that are often tested bare.
var numberCalls = []string{"strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "strlen"}

// zerosOf tells pointers from numbers by how some versions of a function declare and use them. A name that is used as
// both has no zero.
func zerosOf(versions sides) map[string]string {
	zeros := map[string]string{}
	note := func(name, zero string) {
		if earlier, found := zeros[name]; found && earlier != zero {
			zero = ""
		}
		zeros[name] = zero
	}
	for _, name := range numberCalls {
		note("("+name, numberZero)
	}
	for _, f := range versions {
		for _, v := range f.Variables {
			switch {
			case v.Pointers > 0:
				note(v.Name, nullZero)
			case !v.Array && slices.ContainsFunc(f.TokensOf(v.Type), isIntegerWord):
				note(v.Name, numberZero)
			}
		}
		for _, n := range f.Nodes {
			switch {
			case isOneOf(n, syntax.Arrow, syntax.Index) && n.Children[0].Kind != syntax.Number:
				note(keyOf(n.Children[0]), nullZero)
			case n.Is(syntax.Call, "free") && len(n.Children) == 2:
				note(keyOf(n.Children[1]), nullZero)
			case isComparison(n) || n.Is(syntax.Assign, "="):
				if other := n.Children[1]; other.Is(syntax.Name, "NULL") {
					note(keyOf(n.Children[0]), nullZero)
				} else if other.Kind == syntax.Number && other.Text != "0" {
					note(keyOf(n.Children[0]), numberZero)
				}
			}
		}
	}
	delete(zeros, "")
	return zeros
}

func isIntegerWord(t syntax.Token) bool {
	return t.IsOneOf("char", "short", "int", "long", "unsigned", "size_t", "ssize_t", "uint8_t", "uint16_t", "uint32_t",
		"uint64_t", "int32_t", "int64_t")
}

// keyOf names a variable, a field or a function's result, each apart from its namesakes of the other kinds.
func keyOf(n *syntax.Node) string {
	switch n.Kind {
	case syntax.Name:
		return n.Text
	case syntax.Arrow, syntax.Dot:
		return "." + n.Text
	case syntax.Call:
		return "(" + n.Text
	}
	return ""
}

// zeroFor is what a person would compare an expression with, or "" if that is not known. A wrong guess keeps the
// meaning.
func (r *rewriteFinder) zeroFor(n *syntax.Node) string {
	if !r.isOperand(n) {
		return ""
	}
	if n.Kind == syntax.Paren && len(n.Children) == 1 {
		switch inner := n.Children[0]; {
		case inner.Is(syntax.Binary, "&"):
			return numberZero
		case inner.Is(syntax.Assign, "="):
			return r.zeros[keyOf(inner.Children[0])]
		}
	}
	return r.zeros[keyOf(n)]
}
