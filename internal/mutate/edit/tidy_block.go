package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// tidyGaps looks at every place where a statement was deleted.
func (w *tidying) tidyGaps() bool {
	gaps := make([]syntax.Span, 0, 8)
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

func (w *tidying) tidyGap(gone *syntax.Node) bool {
	block := gone.Parent
	if block.Kind != syntax.Block {
		return false // the body of an if or a loop
	}
	before, after := w.neighbour(gone, -1), w.neighbour(gone, 1)
	if before != nil && after != nil {
		return w.joins(before, after)
	}
	only := cmp.Or(before, after)
	if only == nil || after == nil && (isLabel(before) || before.Kind == syntax.Declaration) {
		return false
	}
	if after == nil && block == w.f.Body && gone.Kind == syntax.Return && len(gone.Children) > 0 && !w.leaves(before) {
		return false // the function would end without its value
	}
	if w.neighbour(only, -1) != nil || w.neighbour(only, 1) != nil || !w.canUnbrace(block, only) {
		return true
	}
	return w.add(Deletion(syntax.Span{First: block.First, End: block.First + 1})) &&
		w.add(Deletion(syntax.Span{First: block.End - 1, End: block.End}))
}

// leaves reports whether control never passes a statement, as it is after the script.
func (w *tidying) leaves(n *syntax.Node) bool {
	if n == w.edit.Node && w.edit.Kind == UnwrapBranch {
		n = w.edit.Kept
	}
	return idiom.Leaves(w.f, n)
}

// joins settles two statements that have become neighbours. Of two labels, the second takes the jumps of the first.
func (w *tidying) joins(first, second *syntax.Node) bool {
	if !isLabel(first) {
		return true
	}
	if first.Kind == syntax.Label && second.Kind == syntax.Label {
		for _, use := range w.symbols[w.symbolAt[first.First]-1].uses {
			target := Piece{From: syntax.Span{First: second.First, End: second.First + 1}}
			if w.survives(use) && !w.add(Replacement(syntax.Span{First: use, End: use + 1}, target)) {
				return false
			}
		}
		return w.add(Deletion(first.Span))
	}
	return second.Kind != syntax.Declaration
}

func (w *tidying) canUnbrace(block, only *syntax.Node) bool {
	owner := block.Parent
	if !w.unbraces && !w.alwaysUnbraces || owner.Kind != syntax.If &&
		(!owner.Kind.IsLoop() || owner.Kind == syntax.Do) || !w.f.Plain(block.Span) {
		return false
	}
	if slices.ContainsFunc(w.script, func(op Op) bool {
		return op.At.Len() == 0 && block.First < op.At.First && op.At.First < block.End
	}) {
		return false
	}
	switch only.Kind {
	case syntax.Return, syntax.Goto, syntax.Break, syntax.Continue:
	case syntax.ExprStmt:
		// A macro may stand for several statements.
		if len(only.Children) == 0 || only.Children[0].Kind != syntax.Assign && syntax.IsUpper(only.Children[0].Text) ||
			w.f.Tokens[only.End-1].Text != ";" {
			return false
		}
	default:
		return false
	}
	if owner.Kind != syntax.If || w.alwaysUnbraces {
		return true
	}
	// Braces stay on every branch of a chain or on none.
	for _, branch := range owner.Children[1:] {
		if branch != block && (branch.Kind == syntax.Block || branch.Kind == syntax.If) {
			return false
		}
	}
	return owner.Role != syntax.RoleElse
}

// omitsBraces reports whether a function writes single statements without braces.
func omitsBraces(f *syntax.Function) bool {
	bare, braced := 0, 0
	for _, n := range f.Nodes {
		if n.Role != syntax.RoleBody || !n.Kind.IsStatement() || len(n.Parent.Children) != 2 {
			continue
		}
		if n.Kind != syntax.Block {
			bare++
		} else if len(n.Children) == 1 && (n.Children[0].Kind == syntax.ExprStmt || idiom.Leaves(f, n.Children[0])) {
			braced++
		}
	}
	if bare+braced == 0 { // the kernel's style is the one that can be told from layout
		return strings.Contains(f.Source, ")\n{\n\t") && strings.Contains(f.Source, ") {\n\t\t")
	}
	return bare > braced
}

func (t *Tidier) hasCommentBetween(first, second *syntax.Node) bool {
	for _, at := range []int{first.First, first.End, second.First, second.End} {
		if !isBlank(t.f.Source[t.f.Tokens[at-1].End():t.f.Tokens[at].Start]) {
			return true
		}
	}
	return false
}

// canUnwrap reports whether a branch can take the place of its if statement.
func (t *Tidier) canUnwrap(e *Edit) bool {
	if e.Node.Parent.Kind != syntax.Block {
		return e.Kept.Kind != syntax.If || e.Node.Role == syntax.RoleElse
	}
	before := e.Node.Sibling(-1)
	for _, statement := range e.Kept.Statements() {
		if statement.Kind != syntax.Declaration {
			continue
		}
		// Declarations may only join other declarations, and must not clash with them.
		if before != nil && before.Kind != syntax.Declaration {
			return false
		}
		for _, declarator := range statement.Children[1:] {
			if v := t.f.Variable(declarator.Text); v == nil || v.Shadowed {
				return false
			}
		}
	}
	return true
}
