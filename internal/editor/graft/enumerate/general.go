// Package enumerate lists the edits that graft tries in every function, whatever it was trained on.
//
// They delete, unwrap, move or repeat code that is there, and write next to nothing new. No edit is checked here: many
// cannot be made cleanly, and tidying refuses those.
package enumerate

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

type node = syntax.Node

// MaxRun is the most neighbouring statements that one edit deletes.
const MaxRun = 4

// lister lists the edits of one function.
type lister struct {
	f         *syntax.Function
	templates *pattern.Templates
	// current is reused for every edit: whoever keeps one copies it.
	current edit.Edit
	visit   func(*edit.Edit)
	pieces  []edit.Piece
	locks   []uint64
}

func (l *lister) offer(e edit.Edit) {
	l.current = e
	l.visit(&l.current)
}

// General calls visit with each general edit and each template's, in the order of the text. An edit is valid only
// during the call. It passes over the expressions and simple statements that matters, which may be nil, is false for.
func General(f *syntax.Function, templates *pattern.Templates, matters func(syntax.Span) bool, visit func(*edit.Edit)) {
	l := lister{f: f, templates: templates, visit: visit}
	for at := int(f.Body.ID); at < len(f.Nodes); at++ {
		n := f.Nodes[at]
		if matters != nil && len(n.Children) > 0 && holdsNoBlock(n) && !matters(n.Span) {
			at += len(f.Subtree(n)) - 1
			continue
		}
		switch n.Kind {
		case syntax.Block:
			l.block(n)
		case syntax.If:
			l.branches(n)
		case syntax.Declarator:
			if len(n.Children) > 0 && !edit.NeedsInitialiser(f, n) {
				l.offer(edit.Edit{Kind: edit.DropInitialiser, Node: n})
			}
		case syntax.Binary, syntax.Ternary, syntax.Cast, syntax.Call, syntax.Comma:
			l.operands(n)
		default:
		}
		for _, template := range templates.At(n) {
			if e, ok := template.Match(f, n, l.pieces[:0]); ok {
				l.pieces = e.With
				l.offer(e)
			}
		}
	}
}

// holdsNoBlock reports whether a node surely has none, whose edits could reach outside it.
func holdsNoBlock(n *node) bool {
	return !n.Kind.IsStatement() || n.Kind == syntax.ExprStmt || n.Kind == syntax.Declaration || n.Kind == syntax.Return
}

func (l *lister) block(block *node) {
	children := block.Children
	for i, n := range children {
		for end := i + 1; end <= min(i+MaxRun, len(children)) &&
			(end == i+1 || children[end-1].Kind != syntax.Label); end++ {
			if end-i < len(children) && (n.Kind != syntax.Label || end > i+1) {
				l.offer(edit.Edit{Kind: edit.DeleteStatements, Node: n, Removed: children[i:end]})
			}
		}
		if i+1 < len(children) {
			if isMovable(n) && isMovable(children[i+1]) || n.Kind == syntax.Declaration &&
				isCallThat(idiom.Frees, children[i+1]) {
				l.offer(edit.Edit{Kind: edit.SwapStatements, Node: n, Kept: children[i+1]})
			}
			l.assignedAndChecked(n, children[i+1])
		}
		if isCallThat(idiom.Locks, n) {
			l.criticalSections(n.Children[0])
		}
	}
}

func isMovable(n *node) bool { return n.Kind == syntax.ExprStmt || n.Kind == syntax.If }

// isCallThat reports whether a statement is nothing but a call with one of some traits.
func isCallThat(traits idiom.Traits, n *node) bool {
	return n.Kind == syntax.ExprStmt && len(n.Children) == 1 && n.Children[0].Kind == syntax.Call &&
		idiom.Of(n.Children[0].Text).Traits.Has(traits)
}

// assignedAndChecked offers "f();" for "ret = f(); if (ret) ...", also where ret is declared.
func (l *lister) assignedAndChecked(statement, guard *node) {
	if guard.Kind != syntax.If || len(guard.Children) != 2 || len(statement.Children) == 0 {
		return
	}
	store := statement.Children[len(statement.Children)-1]
	name := store.Text
	switch {
	case statement.Kind == syntax.ExprStmt && store.Is(syntax.Assign, "=") && store.Children[0].Kind == syntax.Name:
		name = store.Children[0].Text
	case statement.Kind != syntax.Declaration || len(statement.Children) != 2 || len(store.Children) == 0:
		return
	}
	call := store.Children[len(store.Children)-1]
	if call.Kind == syntax.Call && slices.ContainsFunc(l.f.Subtree(guard.Children[0]), func(n *node) bool {
		return n.Is(syntax.Name, name)
	}) {
		l.offer(edit.Edit{Kind: edit.IgnoreResult, Node: guard, Kept: call})
	}
}

// criticalSections offers to delete every locking and unlocking of the lock that a call takes.
func (l *lister) criticalSections(call *node) {
	lock := idiom.LockOf(l.f, call)
	if slices.Contains(l.locks, lock) || len(l.locks) == MaxRun {
		return
	}
	l.locks = append(l.locks, lock)
	var statements []*node
	for _, n := range l.f.Nodes {
		if n.Kind == syntax.Call && n.Parent.Kind == syntax.ExprStmt &&
			idiom.Of(n.Text).Traits.Has(idiom.Locks|idiom.Unlocks) &&
			idiom.LockOf(l.f, n) == lock {
			statements = append(statements, n.Parent)
		}
	}
	if len(statements) > 1 && len(statements) <= 4*MaxRun {
		l.offer(edit.Edit{Kind: edit.DeleteStatements, Node: statements[0], Removed: statements})
	}
}

func (l *lister) branches(n *node) {
	for _, branch := range n.Children[1:] {
		if len(branch.Statements()) > 0 {
			l.offer(edit.Edit{Kind: edit.UnwrapBranch, Node: n, Kept: branch})
		}
	}
	if len(n.Children) == 3 {
		l.offer(edit.Edit{Kind: edit.DropElse, Node: n.Children[2]})
	} else if call := checkedCall(n.Children[0]); call != nil {
		l.offer(edit.Edit{Kind: edit.IgnoreResult, Node: n, Kept: call})
		if store := call.Outer().Parent; store.Kind == syntax.Assign {
			l.offer(edit.Edit{Kind: edit.IgnoreResult, Node: n, Kept: store})
		}
	}
}

// checkedCall returns the call whose result is all that a condition looks at, or nil.
func checkedCall(n *node) *node {
	for {
		switch n = n.Bare(); {
		case n.Kind == syntax.Call && !idiom.Of(n.Text).Traits.Has(idiom.Pure):
			return n
		case flow.IsComparison(n):
			n = n.Children[0]
		case n.Is(syntax.Assign, "="):
			n = n.Children[1]
		default:
			return nil
		}
	}
}

func (l *lister) operands(n *node) {
	operands := n.Children
	switch n.Kind {
	case syntax.Ternary, syntax.Cast:
		operands = operands[1:]
	case syntax.Call:
		if operands = n.Args(); len(operands) > 1 {
			for _, arg := range operands {
				l.offer(edit.Edit{Kind: edit.DropArgument, Node: arg})
			}
		}
		if n.Parent.Kind == syntax.ExprStmt || n.Parent.Kind == syntax.MacroLoop {
			return
		}
	default:
	}
	for _, kept := range operands {
		// A comparison's constant, or a call's, is never all that was there.
		isLiteral := kept.Kind == syntax.Number || kept.Kind == syntax.String || kept.Kind == syntax.Char ||
			kept.Is(syntax.Name, "NULL")
		if (!isLiteral || n.Kind == syntax.Ternary || n.Kind == syntax.Cast) && kept.Kind != syntax.InitList &&
			edit.CanKeep(n, kept) {
			l.offer(edit.Edit{Kind: edit.KeepOperand, Node: n, Kept: kept})
		}
	}
}
