package edit

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// readsUnset reports whether an operation brings a read of a local variable to a place before all that could set it.
// Such an edit is a slip that a compiler points out, whatever else it does.
func (t *Tidier) readsUnset(op Op, script Script) bool {
	for _, piece := range op.With {
		if piece.From.Len() == 0 || op.At.Contains(piece.From) {
			continue
		}
		for token := piece.From.First; token < piece.From.End; token++ {
			id := t.symbolAt[token]
			if id == 0 || !startsUnset(&t.symbols[id-1]) || !t.isRead(token) {
				continue
			}
			if !slices.ContainsFunc(t.symbols[id-1].uses, func(use int) bool {
				return t.maySet(use) && comesBefore(use, op, script)
			}) {
				return true
			}
		}
	}
	return false
}

func startsUnset(s *symbol) bool {
	return s.variable != nil && !s.variable.Static && !s.variable.Array && len(s.node.Children) == 0
}

// comesBefore reports whether a token runs before an operation's place, or is brought along by the script.
func comesBefore(token int, op Op, script Script) bool {
	return token < op.At.First || slices.ContainsFunc(script, func(other Op) bool {
		return other.At.First <= op.At.First && slices.ContainsFunc(other.With, func(piece Piece) bool {
			return piece.From.First <= token && token < piece.From.End
		})
	})
}

func (t *Tidier) isRead(token int) bool {
	n := t.f.NodeAt(token)
	for outer := n; outer != nil && !outer.Kind.IsStatement(); outer = outer.Parent {
		if outer.Kind == syntax.Sizeof {
			return false
		}
	}
	return n.Kind == syntax.Name && !t.isTarget(n)
}

// isTarget reports whether a name, or a member of it, is assigned or has its address taken.
func (t *Tidier) isTarget(n *syntax.Node) bool {
	for n.Parent.Kind == syntax.Dot || n.Parent.Kind == syntax.Paren {
		n = n.Parent
	}
	return n.Parent.Kind == syntax.Assign && n.Parent.Children[0] == n ||
		n.Parent.Kind == syntax.Unary && t.f.Tokens[n.Parent.First].Text == "&"
}

// maySet reports whether a use can give its variable a value. Any call may be a macro that does, and a structure has
// arrays that are filled in many ways.
func (t *Tidier) maySet(use int) bool {
	n := t.f.NodeAt(use)
	if n.Kind != syntax.Name {
		return n.Kind != syntax.Sizeof
	}
	return t.isTarget(n) || n.Outer().Parent.Kind == syntax.Call || n.Parent.Kind == syntax.Dot
}
