package decoy

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// These edits take a statement or a branch away, and leave its work to a neighbour.
var (
	sameWayOut  = reason{"same-way-out", "Two checks in a row left by the same statements, and are now one check."}
	sameResult  = reason{"same-result", "The function returns the same value without the statement that is gone."}
	folded      = reason{"folded", "The assignment is now made by the statement next to it, at the same moment."}
	bothTests   = reason{"both-tests", "One check inside another is now one check of both conditions."}
	sameControl = reason{"same-control", "Control went the same way without what is gone."}
)

func isOneOf(n *syntax.Node, kinds ...syntax.Kind) bool { return slices.Contains(kinds, n.Kind) }

// plainIf reports whether a statement is an if without an else, whose condition needs no parentheses beside a logical
// operator.
func plainIf(n *syntax.Node, operator string) bool {
	return n.Kind == syntax.If && len(n.Children) == 2 && len(n.Children[1].Statements()) > 0 &&
		(!n.Children[0].IsLogical() || n.Children[0].Text == operator) &&
		!isOneOf(n.Children[0], syntax.Assign, syntax.Ternary, syntax.Comma, syntax.Opaque) &&
		(n.Children[0].Kind != syntax.Name || isTight(n.Children[0]))
}

func endsInJump(branch *syntax.Node) bool {
	statements := branch.Statements()
	return len(statements) > 0 && isOneOf(statements[len(statements)-1], syntax.Return, syntax.Goto, syntax.Break,
		syntax.Continue)
}

// offerAlone looks at one statement of a block.
func (d *Finder) offerAlone(n *syntax.Node) {
	isLast, owner := n.Sibling(1) == nil && len(n.Parent.Children) > 1, n.Parent.Parent
	switch {
	case isLast && (n.Kind == syntax.Return && len(n.Children) == 0 && owner.Kind == syntax.Root ||
		n.Kind == syntax.Break && owner.Kind == syntax.Switch):
		if !isOneOf(n.Sibling(-1), syntax.Label, syntax.Case) {
			d.offer(sameControl, edit.Deleting(n))
		}
	case plainIf(n, "&&") && len(n.Children[1].Statements()) == 1 && plainIf(n.Children[1].Statements()[0], "&&"):
		inner := n.Children[1].Statements()[0]
		e := edit.Rewriting(n, edit.Piece{From: syntax.Span{First: n.First, End: n.Children[0].End}},
			edit.Literal(" && "), edit.Piece{From: syntax.Span{First: inner.Children[0].First, End: inner.End}})
		d.offerAs(edit.UnwrapBranch, bothTests, e)
	}
}

// offerWithNext looks at a statement of a block and the one after it.
func (d *Finder) offerWithNext(n, next *syntax.Node) {
	if plainIf(n, "||") && plainIf(next, "||") && d.Same(n.Children[1].Span, next.Children[1].Span) &&
		endsInJump(n.Children[1]) {
		d.offer(sameWayOut,
			edit.Deleting(next, edit.Rewriting(n.Children[0], edit.From(n.Children[0]), edit.Literal(" || "),
				edit.From(next.Children[0]))))
	}
	if plainIf(n, "") && next.Kind == syntax.Return && len(next.Children) == 1 {
		d.offerOneReturn(n, next)
	}
	if store := storeOf(next); store != nil && n.Kind == syntax.Declaration {
		if last := n.Children[len(n.Children)-1]; len(last.Children) == 0 && last.Text == store.Children[0].Text &&
			d.local(last) != nil && !d.mentions(store.Children[1].Span, last.Text) {
			d.offer(folded, edit.Deleting(next,
				edit.Rewriting(last, edit.From(last), edit.Literal(" = "), edit.From(store.Children[1]))))
		}
	}
	store := storeOf(n)
	if store == nil || d.local(store.Children[0]) == nil || store.Children[1].Kind == syntax.Name &&
		d.isMacro(store.Children[1].Text) ||
		store.Children[1].Kind == syntax.Call && d.isMacro(store.Children[1].Text) {
		return
	}
	switch name := store.Children[0].Text; {
	case next.Kind == syntax.Return && len(next.Children) == 1 && next.Children[0].Is(syntax.Name, name) &&
		d.isReturnType(d.Variable(name)):
		d.offer(sameResult, edit.Deleting(n, edit.Rewriting(next.Children[0], edit.From(store.Children[1]))))
	case next.Kind == syntax.If:
		if tested := d.testedName(next.Children[0]); tested.Is(syntax.Name, name) {
			d.offer(folded, edit.Deleting(n,
				edit.Rewriting(tested, edit.Literal("("), edit.From(store), edit.Literal(")"))))
		}
	}
}

// testedName returns the name that a condition compares with a constant, if that is all that it does.
func (d *Finder) testedName(n *syntax.Node) *syntax.Node {
	if n.Is(syntax.Unary, "!") || n.Kind == syntax.Binary && mirrored[n.Text] != "" &&
		(n.Children[1].Kind == syntax.Number || n.Children[1].Is(syntax.Name, "NULL")) {
		n = n.Children[0]
	}
	if n.Kind != syntax.Name {
		return nil
	}
	return n
}

// isReturnType reports whether a variable has the type that the function returns, so that it converts nothing.
func (d *Finder) isReturnType(v *syntax.Variable) bool {
	returned := slices.DeleteFunc(slices.Clone(d.TokensOf(d.Returns)), func(t syntax.Token) bool {
		return t.IsOneOf("static", "inline", "extern")
	})
	own := d.TokensOf(v.Type)
	if !v.IsParam() {
		own = slices.Concat(own, d.Tokens[v.Node.First:v.NameToken])
	}
	return syntax.SameTokens(returned, own)
}

// offerOneReturn turns "if (x) return x; return 0;" and "if (!x) return NULL; return x;" into "return x;".
func (d *Finder) offerOneReturn(guard, last *syntax.Node) {
	name, branch := d.testedName(guard.Children[0]), guard.Children[1].Statements()
	if name == nil || len(branch) != 1 || branch[0].Kind != syntax.Return || len(branch[0].Children) != 1 {
		return
	}
	v, test := d.local(name), d.RelationOf(guard.Children[0])
	if v == nil || v.Pointers == 0 &&
		(idiom.ScalarOfVariable(d.Function, v).Bits == 0 || idiom.ScalarOfVariable(d.Function, v).Float) {
		return
	}
	ifZero, otherwise := last.Children[0], branch[0].Children[0]
	if test.IsZero() {
		ifZero, otherwise = otherwise, ifZero
	} else if !test.Negated().IsZero() {
		return
	}
	if otherwise.Is(syntax.Name, v.Name) && (ifZero.Is(syntax.Number, "0") || ifZero.Is(syntax.Name, "NULL")) {
		d.offer(sameResult, edit.Deleting(guard, edit.Rewriting(last.Children[0], edit.From(otherwise))))
	}
}
