package decoy

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// These edits take a statement or a branch away, and leave its work to a neighbour.
var (
	sameWayOut  = reason{"same-way-out", "Two checks in a row left by the same statements, and are now one check."}
	sameResult  = reason{"same-result", "The function returns the same value without the statement that is gone."}
	folded      = reason{"folded", "The assignment is now made by the statement next to it, at the same moment."}
	bothTests   = reason{"both-tests", "One check inside another is now one check of both conditions."}
	sameControl = reason{"same-control", "Control went the same way without what is gone."}
)

func isOneOf(n *csyntax.Node, kinds ...csyntax.Kind) bool { return slices.Contains(kinds, n.Kind) }

// plainIf reports whether a statement is an if without an else, whose condition needs no parentheses beside a logical operator.
func plainIf(n *csyntax.Node, operator string) bool {
	return n.Kind == csyntax.If && len(n.Kids) == 2 && len(n.Kids[1].Statements()) > 0 && (!n.Kids[0].IsLogical() || n.Kids[0].Text == operator) &&
		!isOneOf(n.Kids[0], csyntax.Assign, csyntax.Ternary, csyntax.Comma, csyntax.Opaque) && (n.Kids[0].Kind != csyntax.Name || isTight(n.Kids[0]))
}

func endsInJump(branch *csyntax.Node) bool {
	statements := branch.Statements()
	return len(statements) > 0 && isOneOf(statements[len(statements)-1], csyntax.Return, csyntax.Goto, csyntax.Break, csyntax.Continue)
}

// offerAlone looks at one statement of a block.
func (d *Finder) offerAlone(n *csyntax.Node) {
	isLast, owner := n.Sibling(1) == nil && len(n.Parent.Kids) > 1, n.Parent.Parent
	switch {
	case isLast && (n.Kind == csyntax.Return && len(n.Kids) == 0 && owner.Kind == csyntax.Root || n.Kind == csyntax.Break && owner.Kind == csyntax.Switch):
		if !isOneOf(n.Sibling(-1), csyntax.Label, csyntax.Case) {
			d.offer(sameControl, edit.Deleting(n))
		}
	case plainIf(n, "&&") && len(n.Kids[1].Statements()) == 1 && plainIf(n.Kids[1].Statements()[0], "&&"):
		inner := n.Kids[1].Statements()[0]
		e := edit.Rewriting(n, edit.Piece{From: csyntax.Span{First: n.First, End: n.Kids[0].End}}, edit.Literal(" && "), edit.Piece{From: csyntax.Span{First: inner.Kids[0].First, End: inner.End}})
		d.offerAs(edit.UnwrapBranch, bothTests, e)
	}
}

// offerWithNext looks at a statement of a block and the one after it.
func (d *Finder) offerWithNext(n, next *csyntax.Node) {
	if plainIf(n, "||") && plainIf(next, "||") && d.Same(n.Kids[1].Span, next.Kids[1].Span) && endsInJump(n.Kids[1]) {
		d.offer(sameWayOut, edit.Deleting(next, edit.Rewriting(n.Kids[0], edit.From(n.Kids[0]), edit.Literal(" || "), edit.From(next.Kids[0]))))
	}
	if plainIf(n, "") && next.Kind == csyntax.Return && len(next.Kids) == 1 {
		d.offerOneReturn(n, next)
	}
	if store := storeOf(next); store != nil && n.Kind == csyntax.Declaration {
		if last := n.Kids[len(n.Kids)-1]; len(last.Kids) == 0 && last.Text == store.Kids[0].Text && d.local(last) != nil && !d.mentions(store.Kids[1].Span, last.Text) {
			d.offer(folded, edit.Deleting(next, edit.Rewriting(last, edit.From(last), edit.Literal(" = "), edit.From(store.Kids[1]))))
		}
	}
	store := storeOf(n)
	if store == nil || d.local(store.Kids[0]) == nil || store.Kids[1].Kind == csyntax.Name && d.isMacro(store.Kids[1].Text) ||
		store.Kids[1].Kind == csyntax.Call && d.isMacro(store.Kids[1].Text) {
		return
	}
	switch name := store.Kids[0].Text; {
	case next.Kind == csyntax.Return && len(next.Kids) == 1 && next.Kids[0].Is(csyntax.Name, name) && d.isReturnType(d.Variable(name)):
		d.offer(sameResult, edit.Deleting(n, edit.Rewriting(next.Kids[0], edit.From(store.Kids[1]))))
	case next.Kind == csyntax.If:
		if tested := d.testedName(next.Kids[0]); tested.Is(csyntax.Name, name) {
			d.offer(folded, edit.Deleting(n, edit.Rewriting(tested, edit.Literal("("), edit.From(store), edit.Literal(")"))))
		}
	}
}

// testedName returns the name that a condition compares with a constant, if that is all that it does.
func (d *Finder) testedName(n *csyntax.Node) *csyntax.Node {
	if n.Is(csyntax.Unary, "!") || n.Kind == csyntax.Binary && mirrored[n.Text] != "" && (n.Kids[1].Kind == csyntax.Number || n.Kids[1].Is(csyntax.Name, "NULL")) {
		n = n.Kids[0]
	}
	if n.Kind != csyntax.Name {
		return nil
	}
	return n
}

// isReturnType reports whether a variable has the type that the function returns, so that it converts nothing.
func (d *Finder) isReturnType(v *csyntax.Variable) bool {
	returned := slices.DeleteFunc(slices.Clone(d.TokensOf(d.Returns)), func(t csyntax.Token) bool { return t.IsOneOf("static", "inline", "extern") })
	own := d.TokensOf(v.Type)
	if !v.IsParam() {
		own = slices.Concat(own, d.Tokens[v.Node.First:v.NameToken])
	}
	return csyntax.SameTokens(returned, own)
}

// offerOneReturn turns "if (x) return x; return 0;" and "if (!x) return NULL; return x;" into "return x;".
func (d *Finder) offerOneReturn(guard, last *csyntax.Node) {
	name, branch := d.testedName(guard.Kids[0]), guard.Kids[1].Statements()
	if name == nil || len(branch) != 1 || branch[0].Kind != csyntax.Return || len(branch[0].Kids) != 1 {
		return
	}
	v, test := d.local(name), d.RelationOf(guard.Kids[0])
	if v == nil || v.Pointers == 0 && (idiom.ScalarOfVariable(d.Function, v).Bits == 0 || idiom.ScalarOfVariable(d.Function, v).Float) {
		return
	}
	ifZero, otherwise := last.Kids[0], branch[0].Kids[0]
	if test.IsZero() {
		ifZero, otherwise = otherwise, ifZero
	} else if !test.Negated().IsZero() {
		return
	}
	if otherwise.Is(csyntax.Name, v.Name) && (ifZero.Is(csyntax.Number, "0") || ifZero.Is(csyntax.Name, "NULL")) {
		d.offer(sameResult, edit.Deleting(guard, edit.Rewriting(last.Kids[0], edit.From(otherwise))))
	}
}
