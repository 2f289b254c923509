package edit

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// tidyBlocks looks at every block that lost a statement.
func (w *tidying) tidyBlocks() bool {
	var blocks []*csyntax.Node
	for _, op := range w.script {
		if len(op.With) > 0 {
			continue
		}
		n := w.f.NodeAt(op.At.First).Statement()
		if n.Span != op.At {
			continue
		}
		if n.Parent.Kind != csyntax.Block {
			return false // the body of an if or a loop
		}
		if !slices.Contains(blocks, n.Parent) {
			blocks = append(blocks, n.Parent)
		}
	}
	for _, block := range blocks {
		if !w.tidyBlock(block) {
			return false
		}
	}
	return true
}

func (w *tidying) tidyBlock(block *csyntax.Node) bool {
	var only, previous *csyntax.Node
	left, gap := 0, false
	for _, statement := range block.Kids {
		if w.deleted(statement) {
			gap = true
			continue
		}
		if gap && previous != nil && !w.joins(previous, statement) {
			return false
		}
		if statement.Kind != csyntax.Declaration {
			only = statement
		}
		left, previous, gap = left+1, statement, false
	}
	if only == nil || gap && isLabel(previous) {
		return false
	}
	if gap && block == w.f.Body && previous.Kind != csyntax.Return && block.Kids[len(block.Kids)-1].Kind == csyntax.Return &&
		len(block.Kids[len(block.Kids)-1].Kids) > 0 && !idiom.Leaves(w.f, previous) {
		return false // the function would end without its value
	}
	if left == 1 && w.canUnbrace(block, only) {
		return w.add(deletion(csyntax.Span{First: block.First, End: block.First + 1})) &&
			w.add(deletion(csyntax.Span{First: block.End - 1, End: block.End}))
	}
	return true
}

// joins settles two statements that have become neighbours. Of two labels, the second takes the jumps of the first.
func (w *tidying) joins(first, second *csyntax.Node) bool {
	if !isLabel(first) {
		return true
	}
	if first.Kind == csyntax.Label && second.Kind == csyntax.Label {
		for _, use := range w.symbols[w.symbolAt[first.First]-1].uses {
			target := Piece{From: csyntax.Span{First: second.First, End: second.First + 1}}
			if w.survives(use) && !w.add(replacement(csyntax.Span{First: use, End: use + 1}, target)) {
				return false
			}
		}
		return w.add(deletion(first.Span))
	}
	return second.Kind != csyntax.Declaration
}

func (w *tidying) canUnbrace(block, only *csyntax.Node) bool {
	owner := block.Parent
	if !w.unbraces || owner.Kind != csyntax.If && (!owner.Kind.IsLoop() || owner.Kind == csyntax.Do) || !w.f.Plain(block.Span) {
		return false
	}
	switch only.Kind {
	case csyntax.Return, csyntax.Goto, csyntax.Break, csyntax.Continue:
	case csyntax.ExprStmt:
		// A macro may stand for several statements.
		if len(only.Kids) == 0 || only.Kids[0].Kind != csyntax.Assign && csyntax.IsUpper(only.Kids[0].Text) ||
			w.f.Tokens[only.End-1].Text != ";" {
			return false
		}
	default:
		return false
	}
	if owner.Kind != csyntax.If {
		return true
	}
	// Braces stay on every branch of a chain or on none.
	for _, branch := range owner.Kids[1:] {
		if branch != block && (branch.Kind == csyntax.Block || branch.Kind == csyntax.If) {
			return false
		}
	}
	return owner.Role != csyntax.RoleElse
}

// omitsBraces reports whether a function writes single statements without braces.
func omitsBraces(f *csyntax.Function) bool {
	bare, braced := 0, 0
	for _, n := range f.Nodes {
		if n.Role != csyntax.RoleBody || !n.Kind.IsStatement() || len(n.Parent.Kids) != 2 {
			continue
		}
		if n.Kind != csyntax.Block {
			bare++
		} else if len(n.Kids) == 1 && (n.Kids[0].Kind == csyntax.ExprStmt || idiom.Leaves(f, n.Kids[0])) {
			braced++
		}
	}
	if bare+braced == 0 { // the kernel's style is the one that can be told from layout
		return strings.Contains(f.Source, ")\n{\n\t") && strings.Contains(f.Source, ") {\n\t\t")
	}
	return bare > braced
}

func (t *Tidier) hasCommentBetween(first, second *csyntax.Node) bool {
	for _, at := range []int{first.First, first.End, second.First, second.End} {
		if !isBlank(t.f.Source[t.f.Tokens[at-1].End():t.f.Tokens[at].Start]) {
			return true
		}
	}
	return false
}

// canUnwrap reports whether a branch can take the place of its if statement.
func (t *Tidier) canUnwrap(e *Edit) bool {
	if e.Node.Parent.Kind != csyntax.Block {
		return e.Kept.Kind != csyntax.If || e.Node.Role == csyntax.RoleElse
	}
	siblings := e.Node.Parent.Kids
	at := slices.Index(siblings, e.Node)
	for _, statement := range e.Kept.Statements() {
		if statement.Kind != csyntax.Declaration {
			continue
		}
		// Declarations may only join other declarations, and must not clash with them.
		if at > 0 && siblings[at-1].Kind != csyntax.Declaration {
			return false
		}
		for _, declarator := range statement.Kids[1:] {
			if v := t.f.Variable(declarator.Text); v == nil || v.Shadowed {
				return false
			}
		}
	}
	// What follows a branch that leaves would be dead.
	return !idiom.Leaves(t.f, e.Kept) || at+1 == len(siblings) || isLabel(siblings[at+1])
}
