package perturb

import (
	"slices"
	"strconv"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Rewrite is a harmless edit: another way to write an expression or some statements. It keeps what the code does,
// its faults included, and is valid C89. It rests on syntax alone, so it leaves the arguments of macros as they are.
type Rewrite struct {
	At syntax.Span
	// Pads is set if it only puts idle code around what was there.
	Pads  bool
	parts []part
}

// part is new text, or else tokens of the function, within which other rewrites may apply.
type part struct {
	text string
	span syntax.Span
}

func lit(text string) part       { return part{text: text} }
func of(n *syntax.Node) part     { return part{span: n.Span} }
func tokens(first, end int) part { return part{span: syntax.Span{First: first, End: end}} }

// rewriteFinder lists the rewrites of one function.
type rewriteFinder struct {
	*syntax.Function
	isMacro func(name string) bool
	names   *namer
	found   []Rewrite
}

func (r *rewriteFinder) offer(at syntax.Span, parts ...part) {
	r.found = append(r.found, Rewrite{At: at, parts: parts})
}

func (r *rewriteFinder) isMacroCall(n *syntax.Node) bool {
	return n.Kind == syntax.Call && (syntax.IsUpper(n.Text) || r.isMacro(n.Text))
}

// visit offers the rewrites of a statement and of all within it.
func (r *rewriteFinder) visit(n *syntax.Node) {
	// A neighbouring directive may hold an else, or govern the statement as a pragma does.
	if n.Len() > 0 && r.Plain(syntax.Span{First: max(n.First-1, 0), End: min(n.End+1, len(r.Tokens))}) {
		r.offerStatement(n)
	}
	for _, child := range n.Children {
		switch {
		case child.Kind.IsStatement():
			r.visit(child)
		case n.Kind != syntax.MacroLoop && r.isUnambiguous(child):
			r.visitExpression(child)
		}
	}
}

// isUnambiguous reports whether the tree of an expression is right whatever its names mean. "(a) * b" may be a cast.
func (r *rewriteFinder) isUnambiguous(n *syntax.Node) bool {
	own := r.TokensOf(n.Span)
	for i := 0; i+3 < len(own); i++ {
		isCall := i > 0 && (own[i-1].Kind == syntax.TokenName || own[i-1].Text == "sizeof")
		if own[i].Text == "(" && own[i+1].Kind == syntax.TokenName && own[i+2].Text == ")" && !isCall &&
			own[i+3].IsOneOf("(", "*", "&", "-", "+", "++", "--", "&&") && r.Variable(own[i+1].Text) == nil {
			return false
		}
	}
	return n.Len() > 0 && r.Plain(n.Span)
}

// mirrored has the operators whose operands can change places, with the operator that then stands between them.
var mirrored = map[string]string{
	"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<=", "+": "+", "*": "*", "|": "|", "^": "^",
}

func isComparison(n *syntax.Node) bool {
	return n.Kind == syntax.Binary && slices.Contains([]string{"==", "!=", "<", ">", "<=", ">="}, n.Text)
}

// isTested reports whether only the truth of an expression matters. In "a ?: b" its value does too.
func isTested(n *syntax.Node) bool {
	isValue := n.Parent.Kind == syntax.Switch || n.Parent.Kind == syntax.Ternary &&
		n.Parent.Child(syntax.RoleBody) == nil
	return n.Role == syntax.RoleCond && !isValue || n.Parent.IsLogical()
}

// isDiscarded reports whether nothing uses the value of an expression.
func isDiscarded(n *syntax.Node) bool {
	return n.Parent.Kind == syntax.ExprStmt || n.Role == syntax.RoleStep
}

func (r *rewriteFinder) isLocal(n *syntax.Node) bool {
	return n.Kind == syntax.Name && r.Variable(n.Text) != nil && !r.Variable(n.Text).Static
}

// isOperand reports whether an expression binds more tightly than any operator, even once macros are expanded.
func (r *rewriteFinder) isOperand(n *syntax.Node) bool {
	return r.isLocal(n) || n.Kind == syntax.Call && !r.isMacroCall(n) || slices.Contains(
		[]syntax.Kind{syntax.Number, syntax.Char, syntax.Arrow, syntax.Dot, syntax.Index, syntax.Paren}, n.Kind)
}

func (r *rewriteFinder) has(n *syntax.Node, kinds ...syntax.Kind) bool {
	return slices.ContainsFunc(r.Subtree(n), func(inner *syntax.Node) bool {
		return slices.Contains(kinds, inner.Kind)
	})
}

func (r *rewriteFinder) isPure(n *syntax.Node) bool {
	return !r.has(n, syntax.Call, syntax.Assign, syntax.Update, syntax.Opaque, syntax.Block)
}

func (r *rewriteFinder) visitExpression(n *syntax.Node) {
	if n.Kind.IsStatement() || r.isMacroCall(n) {
		return
	}
	switch n.Kind {
	case syntax.Binary:
		r.offerBinary(n)
	case syntax.Update, syntax.Assign:
		r.offerAssignment(n)
	case syntax.Number:
		r.offerNumber(n)
	case syntax.Unary:
		if n.Text == "!" && isTested(n) && r.isOperand(n.Children[0]) {
			r.offer(n.Span, of(n.Children[0]), lit("== 0"))
		}
	case syntax.Paren:
		if len(n.Children) == 1 && n.Parent.IsLogical() && isComparison(n.Children[0]) {
			r.offer(n.Span, of(n.Children[0]))
		}
	}
	if isTested(n) && r.isOperand(n) && n.Kind != syntax.Paren && n.Kind != syntax.Number {
		r.offer(n.Span, of(n), lit("!= 0"))
	}
	for _, child := range n.Children {
		r.visitExpression(child)
	}
}

func (r *rewriteFinder) offerBinary(n *syntax.Node) {
	left, right := n.Children[0], n.Children[1]
	// In "a - b + c" the left side is no unit once it stands on the right.
	isUnit := func(side *syntax.Node) bool {
		return r.isOperand(side) || isComparison(n) && !isComparison(side) && !r.isMacroCall(side)
	}
	isConstant := func(side *syntax.Node) bool { return side.Kind == syntax.Number || side.Is(syntax.Name, "NULL") }
	inAnyOrder := r.isPure(n) || isConstant(left) || isConstant(right)
	if operator, found := mirrored[n.Text]; found && isUnit(left) && isUnit(right) && inAnyOrder && !isDiscarded(n) {
		r.offer(n.Span, of(right), lit(operator), of(left))
	}
	if isTested(n) && r.isOperand(left) && (right.Is(syntax.Number, "0") || right.Is(syntax.Name, "NULL")) {
		switch n.Text {
		case "==":
			r.offer(n.Span, lit("!"), of(left))
		case "!=":
			r.offer(n.Span, of(left))
		}
	}
	if isComparison(n) && n.Parent.IsLogical() {
		r.offer(n.Span, lit("("), of(n), lit(")"))
	}
}

func (r *rewriteFinder) offerAssignment(n *syntax.Node) {
	target := n.Children[0]
	if !isDiscarded(n) || !r.isOperand(target) {
		return
	}
	operator := n.Text[:len(n.Text)-1]
	switch {
	case n.Kind == syntax.Update && n.First == target.First:
		r.offer(n.Span, lit(n.Text), of(target))
		r.offer(n.Span, of(target), lit(operator+"= 1"))
	case n.Kind == syntax.Update:
		r.offer(n.Span, of(target), lit(n.Text))
	case operator == "" || !r.isLocal(target) || !r.isPure(n.Children[1]):
	case r.isOperand(n.Children[1]):
		r.offer(n.Span, of(target), lit("="), of(target), lit(operator), of(n.Children[1]))
	default:
		r.offer(n.Span, of(target), lit("="), of(target), lit(operator+" ("), of(n.Children[1]), lit(")"))
	}
}

// A number is written in the other base if it reads differently there, and is an int in both on any machine.
const leastRebased, mostRebased = 10, 0x7fff

func (r *rewriteFinder) offerNumber(n *syntax.Node) {
	value, err := strconv.ParseInt(n.Text, 0, 0)
	switch {
	case err != nil || n.Len() != 1 || value < leastRebased || value > mostRebased:
	case n.Text[0] == '0':
		r.offer(n.Span, lit(strconv.FormatInt(value, 10)))
	default:
		r.offer(n.Span, lit("0x"+strconv.FormatInt(value, 16)))
	}
}
