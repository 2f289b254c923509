package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// tidyGaps looks at every place where a statement was deleted.
func (w *tidying) tidyGaps() bool {
	gaps := make([]csyntax.Span, 0, 8)
	for _, op := range w.script {
		if len(op.With) == 0 {
			gaps = append(gaps, op.At)
		}
	}
	for _, gap := range gaps {
		if n := w.f.NodeAt(gap.First).Statement(); n.Span == gap && !w.tidyGap(n) {
			return false
		}
	}
	return true
}

func (w *tidying) tidyGap(gone *csyntax.Node) bool {
	block := gone.Parent
	if block.Kind != csyntax.Block {
		return false // the body of an if or a loop
	}
	before, after := w.neighbour(gone, -1), w.neighbour(gone, 1)
	if before != nil && after != nil {
		return w.joins(before, after)
	}
	only := cmp.Or(before, after)
	if only == nil || after == nil && (isLabel(before) || before.Kind == csyntax.Declaration) {
		return false
	}
	if after == nil && block == w.f.Body && gone.Kind == csyntax.Return && len(gone.Kids) > 0 && !w.leaves(before) {
		return false // the function would end without its value
	}
	if w.neighbour(only, -1) != nil || w.neighbour(only, 1) != nil || !w.canUnbrace(block, only) {
		return true
	}
	return w.add(Deletion(csyntax.Span{First: block.First, End: block.First + 1})) &&
		w.add(Deletion(csyntax.Span{First: block.End - 1, End: block.End}))
}

// leaves reports whether control never passes a statement, as it is after the script.
func (w *tidying) leaves(n *csyntax.Node) bool {
	if n == w.edit.Node && w.edit.Kind == UnwrapBranch {
		n = w.edit.Kept
	}
	return idiom.Leaves(w.f, n)
}

// joins settles two statements that have become neighbours. Of two labels, the second takes the jumps of the first.
func (w *tidying) joins(first, second *csyntax.Node) bool {
	if !isLabel(first) {
		return true
	}
	if first.Kind == csyntax.Label && second.Kind == csyntax.Label {
		for _, use := range w.symbols[w.symbolAt[first.First]-1].uses {
			target := Piece{From: csyntax.Span{First: second.First, End: second.First + 1}}
			if w.survives(use) && !w.add(Replacement(csyntax.Span{First: use, End: use + 1}, target)) {
				return false
			}
		}
		return w.add(Deletion(first.Span))
	}
	return second.Kind != csyntax.Declaration
}

func (w *tidying) canUnbrace(block, only *csyntax.Node) bool {
	owner := block.Parent
	if !w.unbraces && !w.alwaysUnbraces || owner.Kind != csyntax.If && (!owner.Kind.IsLoop() || owner.Kind == csyntax.Do) || !w.f.Plain(block.Span) {
		return false
	}
	if slices.ContainsFunc(w.script, func(op Op) bool { return op.At.Len() == 0 && block.First < op.At.First && op.At.First < block.End }) {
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
	if owner.Kind != csyntax.If || w.alwaysUnbraces {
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
	before := e.Node.Sibling(-1)
	for _, statement := range e.Kept.Statements() {
		if statement.Kind != csyntax.Declaration {
			continue
		}
		// Declarations may only join other declarations, and must not clash with them.
		if before != nil && before.Kind != csyntax.Declaration {
			return false
		}
		for _, declarator := range statement.Kids[1:] {
			if v := t.f.Variable(declarator.Text); v == nil || v.Shadowed {
				return false
			}
		}
	}
	return true
}
