package enumerate

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// The further edits are many, and each is seldom right, so they are listed only at a function's likeliest statements.
const (
	// maxLongRun is the most statements in a longer deletion, and maxMove the most that a moved one passes.
	maxLongRun = 10
	maxMove    = 6
	// maxChoices is the most things that are tried in the place of one, and reach how many nodes away they may be.
	maxChoices = 4
	reach      = 400
)

// Further calls visit with each further edit at the given statements.
func Further(f *syntax.Function, sites []*node, visit func(*edit.Edit)) {
	l := lister{f: f, visit: visit}
	for _, n := range sites {
		if n.Parent.Kind == syntax.Block {
			at := slices.Index(n.Parent.Children, n)
			l.otherDeletions(n, n.Parent.Children[at:])
			l.moves(n, at)
			l.folds(n)
			l.inlines(n)
		}
		l.hoists(n)
		l.exits(n)
		for _, child := range n.Children {
			if !child.Kind.IsStatement() {
				l.expressions(child)
			}
		}
	}
}

func spanOf(run []*node) syntax.Span {
	return syntax.Span{First: run[0].First, End: run[len(run)-1].End}
}

// otherDeletions offers the longer runs that start at n, and the short ones with another finish.
func (l *lister) otherDeletions(n *node, rest []*node) {
	for count := 1; count <= min(len(rest), maxLongRun) && n.Kind != syntax.Label; count++ {
		e, left := edit.Edit{Kind: edit.DeleteStatements, Node: n, Removed: rest[:count]}, len(n.Parent.Children)-count
		if count > MaxRun && left > 0 {
			l.offer(e)
		}
		e.Finish = edit.Rough
		if count <= 2 {
			l.offer(e)
		}
		e.Finish = edit.Unbraced
		if left == 1 {
			l.offer(e)
		}
	}
}

// moves offers to put n, alone or with the next statement, elsewhere in its block, outside it, or in a neighbour's.
func (l *lister) moves(n *node, at int) {
	children := n.Parent.Children
	for end := at + 1; end <= min(at+2, len(children)) && isMovable(children[end-1]); end++ {
		run := children[at:end]
		moveTo := func(token int, beside *node) {
			ops := edit.Script{edit.Insertion(token, edit.Piece{From: spanOf(run)})}
			for _, moved := range run {
				ops = append(ops, edit.Deletion(moved.Span))
			}
			if l.f.Plain(spanOf(run)) {
				l.offer(edit.Edit{Kind: edit.MoveStatements, Node: n, Removed: run, Kept: beside, Ops: ops})
			}
		}
		for i := max(at-maxMove, 0); i < min(end+maxMove, len(children)); i++ {
			other, distance := children[i], max(at-i, i+1-end)
			switch isSwap := distance == 1 && len(run) == 1 && isMovable(other); {
			case distance <= 0 || isSwap || other.Kind == syntax.Declaration || other.Kind == syntax.Case:
			case i < at:
				moveTo(other.First, other)
			case !idiom.Leaves(l.f, other):
				moveTo(other.End, other)
			}
			if body := other.Child(syntax.RoleBody); 0 < distance && distance <= 2 && len(run) == 1 && body != nil &&
				body.Kind == syntax.Block && len(body.Children) > 0 {
				if last := body.Children[len(body.Children)-1]; idiom.Leaves(l.f, last) {
					moveTo(last.First, last)
				} else {
					moveTo(last.End, last)
				}
				moveTo(body.Children[0].First, body.Children[0])
			}
		}
		if outer := edit.Owner(n); outer != nil && outer.Parent.Kind == syntax.Block {
			moveTo(outer.First, outer)
			moveTo(outer.End, outer)
		}
	}
}

// definition returns the variable that a statement does nothing but set, and its value.
func (l *lister) definition(n *node) (*syntax.Variable, *node) {
	switch {
	case n == nil:
	case n.Kind == syntax.ExprStmt && len(n.Children) == 1 && n.Children[0].Is(syntax.Assign, "=") &&
		n.Children[0].Children[0].Kind == syntax.Name:
		return l.f.Variable(n.Children[0].Children[0].Text), n.Children[0].Children[1]
	case n.Kind == syntax.Declaration && len(n.Children) == 2 && len(n.Children[1].Children) == 1:
		return l.f.Variable(n.Children[1].Text), n.Children[1].Children[0]
	}
	return nil, nil
}

func isPlainIf(n *node) bool { return n.Kind == syntax.If && len(n.Children) == 2 }

// withGuard offers an edit about a definition at n. Where n is a guard instead, that goes too.
func (l *lister) withGuard(e edit.Edit, definition *node) {
	e.Ops = append(e.Ops, edit.Deletion(definition.Span))
	if e.Node != definition {
		e.Ops = append(e.Ops, edit.Deletion(e.Node.Span))
	}
	l.offer(e)
}

var equals, openParen, closeParen = edit.Literal(" = "), edit.Literal("("), edit.Literal(")")

// folds offers "int x = p->x;" for "int x; if (!p) return; x = p->x;", with or without the guard.
func (l *lister) folds(n *node) {
	for by := 0; by == 0 || by <= 2 && isPlainIf(n); by++ {
		statement := n.Sibling(by)
		if v, value := l.definition(statement); v != nil && len(v.Node.Children) == 0 &&
			v.Node.Parent.Parent == n.Parent && v.Node.End <= n.First {
			ops := edit.Script{edit.Replacement(v.Node.Span, edit.From(v.Node), equals, edit.From(value))}
			l.withGuard(edit.Edit{Kind: edit.Fold, Node: n, Kept: statement, Ops: ops}, statement)
		}
	}
}

// inlines offers "use(f());" for "x = f(); if (x > max) return; use(x);", with or without the guard.
func (l *lister) inlines(n *node) {
	definition := n
	if isPlainIf(n) {
		definition = n.Sibling(-1)
	}
	v, value := l.definition(definition)
	if v == nil || v.IsParam() || value.Kind == syntax.InitList {
		return
	}
	e := edit.Edit{Kind: edit.Inline, Node: n, Kept: value}
	for _, use := range l.f.Nodes[n.ID:min(int(n.ID)+reach, len(l.f.Nodes))] {
		switch {
		case !use.Is(syntax.Name, v.Name) || use.First < n.End:
		case len(e.Ops) == maxChoices || (use.Parent.Kind == syntax.Assign || use.Parent.Kind == syntax.Update) &&
			use == use.Parent.Children[0]:
			return
		case edit.IsPrimary(value) || edit.IsDelimited(use):
			e.Ops = append(e.Ops, edit.Replacement(use.Span, edit.From(value)))
		default:
			e.Ops = append(e.Ops, edit.Replacement(use.Span, openParen, edit.From(value), closeParen))
		}
	}
	if len(e.Ops) > 0 {
		l.withGuard(e, definition)
	}
}

// hoists offers to replace an if or a loop by the start or the end of its body, or by one statement deep inside.
func (l *lister) hoists(n *node) {
	body := n.Child(syntax.RoleBody)
	if body == nil || n.Kind == syntax.Switch {
		return
	}
	hoist := func(at *node, run ...*node) {
		if !slices.ContainsFunc(run, func(n *node) bool {
			return n.Kind == syntax.Declaration || n.Kind == syntax.Label || n.Kind == syntax.Case
		}) {
			l.offer(edit.Edit{
				Kind: edit.Hoist, Node: at, Kept: run[0],
				Ops: edit.Script{edit.Replacement(at.Span, edit.Piece{From: spanOf(run)})},
			})
		}
	}
	statements := body.Statements()
	if n.Parent.Kind == syntax.Block && len(statements) <= maxLongRun {
		for cut := 1; cut < len(statements); cut++ {
			hoist(n, statements[:cut]...)
			hoist(n, statements[cut:]...)
		}
		if n.Kind.IsLoop() && len(statements) > 0 {
			hoist(n, statements...)
		}
	}
	if inside := l.f.Subtree(n); len(inside) <= reach/4 {
		for _, kept := range inside[1:] {
			if kept.Kind == syntax.ExprStmt && edit.Owner(kept) != n {
				hoist(n, kept)
				if body.Kind == syntax.Block && body.Contains(kept.Span) {
					hoist(body, kept)
				}
			}
		}
	}
}

func isRelease(n *node) bool { return isCallThat(idiom.Frees|idiom.Releases|idiom.Unlocks, n) }

var returnWord, semicolon = edit.Literal("return "), edit.Literal(";")

// exits offers to leave by another of the function's ways out, or to release something once more before leaving.
func (l *lister) exits(n *node) {
	if !edit.IsJump(n) {
		return
	}
	others := l.nearest(n, func(other *node) bool { return other.Kind == syntax.Return || other.Kind == syntax.Goto })
	if last := l.f.Body.Children[len(l.f.Body.Children)-1]; last.Kind == syntax.Return {
		others = append(others, last)
	}
	for _, other := range others {
		l.offer(edit.Edit{
			Kind: edit.Redirect, Node: n, Kept: other, Ops: edit.Script{edit.Replacement(n.Span, edit.From(other))},
		})
	}
	if n.Parent.Kind != syntax.Block {
		return
	}
	if v, value := l.definition(n.Sibling(-1)); v != nil && n.Kind != syntax.Return {
		ops := edit.Script{
			edit.Deletion(n.Sibling(-1).Span), edit.Replacement(n.Span, returnWord, edit.From(value), semicolon),
		}
		l.offer(edit.Edit{Kind: edit.Redirect, Node: n, Kept: value, Ops: ops})
	}
	for _, release := range l.nearest(n, isRelease) {
		l.offer(edit.Edit{
			Kind: edit.CopyStatement, Node: n, Kept: release,
			Ops: edit.Script{edit.Insertion(n.First, edit.From(release))},
		})
	}
}

// nearest returns the few wanted nodes that are closest to n, each spelt unlike n and the others.
func (l *lister) nearest(n *node, wanted func(*node) bool) []*node {
	found := make([]*node, 1, maxChoices+1)
	found[0] = n
	for step := 2; step < 2*reach && len(found) <= maxChoices; step++ {
		at := int(n.ID) + step/2*(step%2*2-1)
		if at <= int(l.f.Body.ID) || at >= len(l.f.Nodes) {
			continue
		}
		if other := l.f.Nodes[at]; wanted(other) && !n.Contains(other.Span) && l.f.Plain(other.Span) &&
			!slices.ContainsFunc(found, func(known *node) bool { return l.f.Same(known.Span, other.Span) }) {
			found = append(found, other)
		}
	}
	return found[1:]
}
