package decoy

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

var (
	sameTruth = reason{"same-truth", "The condition is spelt otherwise, and is true exactly when it was."}
	sameValue = reason{"same-value", "The expression is spelt otherwise, and has the same value and effects."}
)

var mirrored = map[string]string{"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}

// isCondition reports whether only the truth of an expression is used.
func isCondition(n *syntax.Node) bool {
	switch parent := n.Parent; parent.Kind {
	case syntax.Paren:
		return isCondition(parent)
	case syntax.If, syntax.While, syntax.Do:
		return true
	default:
		return parent.IsLogical() || parent.Is(syntax.Unary, "!")
	}
}

// isTight reports whether an expression binds tighter than any operator, and is no macro that may not.
func isTight(n *syntax.Node) bool {
	return syntax.Name <= n.Kind && n.Kind <= syntax.Dot && !syntax.IsUpper(n.Text) || n.Kind == syntax.Paren
}

// isPlain also allows sizeof.
func isPlain(n *syntax.Node) bool { return isTight(n) || n.Kind == syntax.Sizeof }

var commutes = map[string]bool{"+": true, "*": true, "&": true, "|": true, "^": true}

// zeroFor spells zero as the function would for an expression.
func (d *Finder) zeroFor(n *syntax.Node) string {
	if v := d.Variable(n.Text); v != nil && n.Kind == syntax.Name && v.Pointers > 0 && d.mentions(d.Body.Span, "NULL") {
		return "NULL"
	}
	return "0"
}

func (d *Finder) offerExpression(n *syntax.Node) {
	rewrite := func(r reason, with ...edit.Piece) { d.offer(r, edit.Rewriting(n, with...)) }
	keep := func(r reason, kept *syntax.Node) { d.offer(r, edit.Edit{Kind: edit.KeepOperand, Node: n, Kept: kept}) }
	child := func(i int) edit.Piece { return edit.From(n.Children[i]) }
	if isTight(n) && n.Kind != syntax.Paren && n.Kind != syntax.Number &&
		(n.Parent.Kind == syntax.If || n.Parent.IsLogical()) && !n.IsWrapper() {
		rewrite(sameTruth, edit.From(n), edit.Literal(" != "+d.zeroFor(n)))
	}
	switch {
	case n.Kind == syntax.Binary && mirrored[n.Text] != "":
		left, right := n.Children[0], n.Children[1]
		if isZero := right.Is(syntax.Name, "NULL") || right.Is(syntax.Number, "0"); isZero && isTight(left) {
			if n.Text == "==" {
				rewrite(sameTruth, edit.Literal("!"), child(0))
			} else if n.Text == "!=" && isCondition(n) {
				keep(sameTruth, left)
			}
		}
		// C leaves the order of the operands open, so only one of them may have an effect, and the other must not see
		// it.
		if mirrored[left.Text] == "" && mirrored[right.Text] == "" && (right.Kind == syntax.Number || d.isQuiet(n)) {
			rewrite(sameTruth, child(1), edit.Literal(" "+mirrored[n.Text]+" "), child(0))
		}
	case n.Is(syntax.Unary, "!") && isTight(n.Children[0]) && (n.Parent.Kind.IsStatement() || n.Parent.IsLogical()):
		rewrite(sameTruth, child(0), edit.Literal(" == "+d.zeroFor(n.Children[0])))
	case n.Kind == syntax.Binary && commutes[n.Text] && isPlain(n.Children[0]) && isPlain(n.Children[1]) &&
		d.isQuiet(n) && n.Parent.Kind != syntax.Binary:
		rewrite(sameValue, child(1), edit.Literal(" "+n.Text+" "), child(0))
	case n.Kind == syntax.Assign && len(n.Text) == 2 && isPlain(n.Children[0]) && isPlain(n.Children[1]) &&
		d.isQuiet(n.Children[0]) && d.isQuiet(n.Children[1]):
		rewrite(sameValue, child(0), edit.Literal(" = "), child(0), edit.Literal(" "+n.Text[:1]+" "), child(1))
	case n.Parent.Kind == syntax.Return && n.Kind == syntax.Paren:
		keep(sameValue, n.Children[0])
	case n.Parent.Kind == syntax.Return, n.Parent.Kind == syntax.Assign && n.Parent.Children[1] == n &&
		n.Kind != syntax.Paren && isPlain(n):
		d.lastResorts = append(d.lastResorts, candidate{
			edit: edit.Rewriting(n, edit.Literal("("), edit.From(n), edit.Literal(")")), kind: edit.Rewrite,
			reason: sameValue,
		})
	case (n.Is(syntax.Call, "likely") || n.Is(syntax.Call, "unlikely")) && len(n.Children) == 2 &&
		n.Parent.Kind == syntax.If:
		keep(sameTruth, n.Children[1])
	case n.Kind == syntax.Update && n.Children[0].Kind == syntax.Name && d.Variable(n.Children[0].Text) != nil &&
		(n.Role == syntax.RoleStep || n.Parent.Kind == syntax.ExprStmt &&
			n.Parent.Parent.Parent.Kind <= syntax.PreprocIf):
		rewrite(sameValue, child(0), edit.Literal(" "+n.Text[:1]+"= 1"))
	}
}
