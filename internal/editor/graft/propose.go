package graft

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

type node = csyntax.Node

// maxRun is the most neighbouring statements that one edit deletes.
const maxRun = 4

// proposer lists the edits of one function.
type proposer struct {
	f         *csyntax.Function
	templates *templateIndex
	// current is reused for every edit: whoever keeps one copies it.
	current edit.Edit
	visit   func(*edit.Edit)
	locks   []uint64
}

func (p *proposer) offer(e edit.Edit) {
	p.current = e
	p.visit(&p.current)
}

// propose calls visit with each edit at a single place, in the order of the text.
func propose(f *csyntax.Function, templates *templateIndex, visit func(*edit.Edit)) {
	p := proposer{f: f, templates: templates, visit: visit}
	for _, n := range f.Nodes[f.Body.ID:] {
		switch n.Kind {
		case csyntax.Block:
			p.block(n)
		case csyntax.If:
			p.branches(n)
		case csyntax.Declarator:
			if v := f.Variable(n.Text); len(n.Kids) > 0 && v != nil && !v.Static && !isConstant(f, v) {
				p.offer(edit.Edit{Kind: edit.DropInitialiser, Node: n})
			}
		case csyntax.Binary, csyntax.Ternary, csyntax.Cast, csyntax.Call, csyntax.Comma:
			p.operands(n)
		default:
		}
		for _, template := range templates.at(n) {
			if e, ok := template.Match(f, n); ok {
				p.offer(e)
			}
		}
	}
}

// isConstant reports whether a variable itself is const, and not just what it points to.
func isConstant(f *csyntax.Function, v *csyntax.Variable) bool {
	return f.Tokens[v.NameToken-1].Text == "const" ||
		v.Pointers == 0 && slices.ContainsFunc(f.TokensOf(v.Type), func(t csyntax.Token) bool { return t.Text == "const" })
}

func (p *proposer) block(block *node) {
	kids := block.Kids
	for i, n := range kids {
		for end := i + 1; end <= min(i+maxRun, len(kids)) && (end == i+1 || kids[end-1].Kind != csyntax.Label); end++ {
			if end-i < len(kids) && (n.Kind != csyntax.Label || end > i+1) {
				p.offer(edit.Edit{Kind: edit.DeleteStatements, Node: n, Removed: kids[i:end]})
			}
		}
		if i+1 < len(kids) {
			if isMovable(n) && isMovable(kids[i+1]) || n.Kind == csyntax.Declaration && isCallThat(idiom.Frees, kids[i+1]) {
				p.offer(edit.Edit{Kind: edit.SwapStatements, Node: n, Kept: kids[i+1]})
			}
			p.assignedAndChecked(n, kids[i+1])
		}
		if isCallThat(idiom.Locks, n) {
			p.criticalSections(n.Kids[0])
		}
	}
}

func isMovable(n *node) bool { return n.Kind == csyntax.ExprStmt || n.Kind == csyntax.If }

// isCallThat reports whether a statement is nothing but a call with one of some traits.
func isCallThat(traits idiom.Traits, n *node) bool {
	return n.Kind == csyntax.ExprStmt && len(n.Kids) == 1 && n.Kids[0].Kind == csyntax.Call && idiom.Of(n.Kids[0].Text).Traits.Has(traits)
}

// assignedAndChecked offers "f();" for "ret = f(); if (ret) ...", also where ret is declared.
func (p *proposer) assignedAndChecked(statement, guard *node) {
	if guard.Kind != csyntax.If || len(guard.Kids) != 2 || len(statement.Kids) == 0 {
		return
	}
	store := statement.Kids[len(statement.Kids)-1]
	name := store.Text
	switch {
	case statement.Kind == csyntax.ExprStmt && store.Is(csyntax.Assign, "=") && store.Kids[0].Kind == csyntax.Name:
		name = store.Kids[0].Text
	case statement.Kind != csyntax.Declaration || len(statement.Kids) != 2 || len(store.Kids) == 0:
		return
	}
	call := store.Kids[len(store.Kids)-1]
	if call.Kind == csyntax.Call && slices.ContainsFunc(p.f.Subtree(guard.Kids[0]), func(n *node) bool { return n.Is(csyntax.Name, name) }) {
		p.offer(edit.Edit{Kind: edit.IgnoreResult, Node: guard, Kept: call})
	}
}

// criticalSections offers to delete every locking and unlocking of the lock that a call takes.
func (p *proposer) criticalSections(call *node) {
	lock := idiom.LockOf(p.f, call)
	if slices.Contains(p.locks, lock) || len(p.locks) == maxRun {
		return
	}
	p.locks = append(p.locks, lock)
	var statements []*node
	for _, n := range p.f.Nodes {
		if n.Kind == csyntax.Call && n.Parent.Kind == csyntax.ExprStmt && idiom.Of(n.Text).Traits.Has(idiom.Locks|idiom.Unlocks) &&
			idiom.LockOf(p.f, n) == lock {
			statements = append(statements, n.Parent)
		}
	}
	if len(statements) > 1 && len(statements) <= 4*maxRun {
		p.offer(edit.Edit{Kind: edit.DeleteStatements, Node: statements[0], Removed: statements})
	}
}

func (p *proposer) branches(n *node) {
	for _, branch := range n.Kids[1:] {
		if len(branch.Statements()) > 0 {
			p.offer(edit.Edit{Kind: edit.UnwrapBranch, Node: n, Kept: branch})
		}
	}
	if len(n.Kids) == 3 {
		p.offer(edit.Edit{Kind: edit.DropElse, Node: n.Kids[2]})
	} else if call := checkedCall(n.Kids[0]); call != nil {
		p.offer(edit.Edit{Kind: edit.IgnoreResult, Node: n, Kept: call})
		if store := call.Outer().Parent; store.Kind == csyntax.Assign {
			p.offer(edit.Edit{Kind: edit.IgnoreResult, Node: n, Kept: store})
		}
	}
}

// checkedCall returns the call whose result is all that a condition looks at, or nil.
func checkedCall(n *node) *node {
	for {
		switch n = n.Bare(); {
		case n.Kind == csyntax.Call && !idiom.Of(n.Text).Traits.Has(idiom.Pure):
			return n
		case flow.IsComparison(n):
			n = n.Kids[0]
		case n.Is(csyntax.Assign, "="):
			n = n.Kids[1]
		default:
			return nil
		}
	}
}

func (p *proposer) operands(n *node) {
	operands := n.Kids
	switch n.Kind {
	case csyntax.Ternary, csyntax.Cast:
		operands = operands[1:]
	case csyntax.Call:
		if operands = n.Args(); len(operands) > 1 {
			for _, arg := range operands {
				p.offer(edit.Edit{Kind: edit.DropArgument, Node: arg})
			}
		}
		if n.Parent.Kind == csyntax.ExprStmt || n.Parent.Kind == csyntax.MacroLoop {
			return
		}
	default:
	}
	for _, kept := range operands {
		// A comparison's constant, or a call's, is never all that was there.
		isLiteral := kept.Kind == csyntax.Number || kept.Kind == csyntax.String || kept.Kind == csyntax.Char || kept.Is(csyntax.Name, "NULL")
		if (!isLiteral || n.Kind == csyntax.Ternary || n.Kind == csyntax.Cast) && kept.Kind != csyntax.InitList && edit.CanKeep(n, kept) {
			p.offer(edit.Edit{Kind: edit.KeepOperand, Node: n, Kept: kept})
		}
	}
}

// lostSpan is the code that an edit is about: what it takes away, or what it rewrites.
func lostSpan(e *edit.Edit) csyntax.Span {
	n := e.Node
	switch e.Kind {
	case edit.DeleteStatements, edit.MoveStatements:
		span := n.Span
		for _, statement := range e.Removed[1:] {
			if statement.First == span.End {
				span.End = statement.End
			}
		}
		return span
	case edit.UnwrapBranch:
		if e.Kept.Role == csyntax.RoleElse {
			return csyntax.Span{First: n.First, End: n.Kids[1].End}
		}
		return csyntax.Span{First: n.First, End: n.Kids[0].End + 1}
	case edit.KeepOperand, edit.Hoist:
		if e.Kept.First-n.First < n.End-e.Kept.End {
			return csyntax.Span{First: e.Kept.End, End: n.End}
		}
		return csyntax.Span{First: n.First, End: e.Kept.First}
	default:
		return n.Span
	}
}
