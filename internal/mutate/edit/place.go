package edit

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Lost is the code that an edit is about: what it takes away, or what it rewrites.
func (e *Edit) Lost() syntax.Span {
	n := e.Node
	switch e.Kind {
	case DeleteStatements, MoveStatements:
		span := n.Span
		for _, statement := range e.Removed[1:] {
			if statement.First == span.End {
				span.End = statement.End
			}
		}
		return span
	case UnwrapBranch:
		if e.Kept.Role == syntax.RoleElse {
			return syntax.Span{First: n.First, End: n.Children[1].End}
		}
		return syntax.Span{First: n.First, End: n.Children[0].End + 1}
	case KeepOperand, Hoist:
		if e.Kept.First-n.First < n.End-e.Kept.End {
			return syntax.Span{First: e.Kept.End, End: n.End}
		}
		return syntax.Span{First: n.First, End: e.Kept.First}
	default:
		return n.Span
	}
}

// Beside returns the statement that stands by places after n in its block, or nil.
func Beside(n *syntax.Node, by int) *syntax.Node {
	if n.Parent.Kind != syntax.Block {
		return nil
	}
	return n.Sibling(by)
}

// Owner returns the statement whose body or branch holds n, or nil.
func Owner(n *syntax.Node) *syntax.Node {
	for n = n.Parent; n != nil && n.Kind == syntax.Block; {
		n = n.Parent
	}
	if n == nil || n.Kind == syntax.Root {
		return nil
	}
	return n
}

// IsJump reports whether a statement is a return, a goto, a break or a continue.
func IsJump(n *syntax.Node) bool {
	return n.Kind == syntax.Return || n.Kind == syntax.Goto || n.Kind == syntax.Break || n.Kind == syntax.Continue
}
