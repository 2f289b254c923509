package decoy

import (
	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
)

var (
	sameTruth = reason{"same-truth", "The condition is spelt otherwise, and is true exactly when it was."}
	sameValue = reason{"same-value", "The expression is spelt otherwise, and has the same value and effects."}
)

var mirrored = map[string]string{"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}

// isCondition reports whether only the truth of an expression is used.
func isCondition(n *csyntax.Node) bool {
	switch parent := n.Parent; parent.Kind {
	case csyntax.Paren:
		return isCondition(parent)
	case csyntax.If, csyntax.While, csyntax.Do:
		return true
	default:
		return parent.IsLogical() || parent.Is(csyntax.Unary, "!")
	}
}

// isTight reports whether an expression binds tighter than any operator, and is no macro that may not.
func isTight(n *csyntax.Node) bool {
	return csyntax.Name <= n.Kind && n.Kind <= csyntax.Dot && !csyntax.IsUpper(n.Text) || n.Kind == csyntax.Paren
}

// isPlain also allows sizeof.
func isPlain(n *csyntax.Node) bool { return isTight(n) || n.Kind == csyntax.Sizeof }

var commutes = map[string]bool{"+": true, "*": true, "&": true, "|": true, "^": true}

// zeroFor spells zero as the function would for an expression.
func (d *Finder) zeroFor(n *csyntax.Node) string {
	if v := d.Variable(n.Text); v != nil && n.Kind == csyntax.Name && v.Pointers > 0 && d.mentions(d.Body.Span, "NULL") {
		return "NULL"
	}
	return "0"
}

func (d *Finder) offerExpression(n *csyntax.Node) {
	rewrite := func(r reason, with ...edit.Piece) { d.offer(r, edit.Rewriting(n, with...)) }
	keep := func(r reason, kept *csyntax.Node) { d.offer(r, edit.Edit{Kind: edit.KeepOperand, Node: n, Kept: kept}) }
	kid := func(i int) edit.Piece { return edit.From(n.Kids[i]) }
	if isTight(n) && n.Kind != csyntax.Paren && n.Kind != csyntax.Number && (n.Parent.Kind == csyntax.If || n.Parent.IsLogical()) && !n.IsWrapper() {
		rewrite(sameTruth, edit.From(n), edit.Literal(" != "+d.zeroFor(n)))
	}
	switch {
	case n.Kind == csyntax.Binary && mirrored[n.Text] != "":
		left, right := n.Kids[0], n.Kids[1]
		if isZero := right.Is(csyntax.Name, "NULL") || right.Is(csyntax.Number, "0"); isZero && isTight(left) {
			if n.Text == "==" {
				rewrite(sameTruth, edit.Literal("!"), kid(0))
			} else if n.Text == "!=" && isCondition(n) {
				keep(sameTruth, left)
			}
		}
		// C leaves the order of the operands open, so only one of them may have an effect, and the other must not see it.
		if mirrored[left.Text] == "" && mirrored[right.Text] == "" && (right.Kind == csyntax.Number || d.isQuiet(n)) {
			rewrite(sameTruth, kid(1), edit.Literal(" "+mirrored[n.Text]+" "), kid(0))
		}
	case n.Is(csyntax.Unary, "!") && isTight(n.Kids[0]) && (n.Parent.Kind.IsStatement() || n.Parent.IsLogical()):
		rewrite(sameTruth, kid(0), edit.Literal(" == "+d.zeroFor(n.Kids[0])))
	case n.Kind == csyntax.Binary && commutes[n.Text] && isPlain(n.Kids[0]) && isPlain(n.Kids[1]) && d.isQuiet(n) && n.Parent.Kind != csyntax.Binary:
		rewrite(sameValue, kid(1), edit.Literal(" "+n.Text+" "), kid(0))
	case n.Kind == csyntax.Assign && len(n.Text) == 2 && isPlain(n.Kids[0]) && isPlain(n.Kids[1]) && d.isQuiet(n.Kids[0]) && d.isQuiet(n.Kids[1]):
		rewrite(sameValue, kid(0), edit.Literal(" = "), kid(0), edit.Literal(" "+n.Text[:1]+" "), kid(1))
	case n.Parent.Kind == csyntax.Return && n.Kind == csyntax.Paren:
		keep(sameValue, n.Kids[0])
	case n.Parent.Kind == csyntax.Return, n.Parent.Kind == csyntax.Assign && n.Parent.Kids[1] == n && n.Kind != csyntax.Paren && isPlain(n):
		d.lastResorts = append(d.lastResorts, candidate{edit: edit.Rewriting(n, edit.Literal("("), edit.From(n), edit.Literal(")")), kind: edit.Rewrite, reason: sameValue})
	case (n.Is(csyntax.Call, "likely") || n.Is(csyntax.Call, "unlikely")) && len(n.Kids) == 2 && n.Parent.Kind == csyntax.If:
		keep(sameTruth, n.Kids[1])
	case n.Kind == csyntax.Update && n.Kids[0].Kind == csyntax.Name && d.Variable(n.Kids[0].Text) != nil &&
		(n.Role == csyntax.RoleStep || n.Parent.Kind == csyntax.ExprStmt && n.Parent.Parent.Parent.Kind <= csyntax.PreprocIf):
		rewrite(sameValue, kid(0), edit.Literal(" "+n.Text[:1]+"= 1"))
	}
}
