package choose

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// WithGuards adds to a function's choices the edits that take away a guard, or a part of one, though the analysis sees
// no flaw in that. They are for a run to judge, which costs nothing until the guard fires.
func WithGuards(choices []Choice, e editor.Editor, f Function) []Choice {
	tree, err := f.Parse()
	if err != nil || tree.Damaged || f.Host == nil {
		return choices
	}
	fingerprint := func(p editor.Proposal) uint64 { return syntax.Fingerprint(p.Script.Tokens(nil, tree.Tokens)) }
	variants := map[uint64]bool{}
	for _, c := range choices {
		variants[fingerprint(c.Proposal)] = true
	}
	type loss struct{ node, kept *node }
	lost := map[loss]bool{}
	for _, p := range e.Propose(tree, editor.Request{Filter: screen{Function: tree, host: f.Host}.losesGuard}) {
		if p.Edit == nil || len(p.Edit.Also) > 0 || lost[loss{p.Edit.Node, p.Edit.Kept}] {
			continue
		}
		if lost[loss{p.Edit.Node, p.Edit.Kept}] = true; !variants[fingerprint(p)] {
			variants[fingerprint(p)], choices = true, append(choices, Choice{Proposal: p})
		}
	}
	return choices
}

func (s screen) losesGuard(e *edit.Edit) bool {
	n := e.Node
	switch e.Kind {
	case edit.DeleteStatements:
		return len(e.Removed) == 1 && n.Kind == syntax.If && len(n.Children) == 2 && !s.acts(n.Children[0]) &&
			(s.isRejection(n.Children[1]) || s.isClamp(n))
	case edit.UnwrapBranch:
		return len(n.Children) == 2 && s.isLimit(n.Children[0]) && !s.isRejection(e.Kept) && !s.isClamp(n)
	case edit.KeepOperand:
		return n.IsLogical() && !slices.ContainsFunc(n.Children, func(operand *node) bool {
			return operand != e.Kept && !s.isLimit(operand)
		})
	default:
		return false
	}
}

// isLimit reports whether a condition only compares sizes.
func (s screen) isLimit(condition *node) bool {
	n := condition.Bare()
	return n.Kind == syntax.Binary && slices.Contains([]string{"<", "<=", ">", ">="}, n.Text) && !s.acts(n)
}

// isClamp reports whether an if statement only sets a value that is beyond a limit.
func (s screen) isClamp(n *node) bool {
	body := n.Children[1].Statements()
	return s.isLimit(n.Children[0]) && len(body) == 1 && body[0].Kind == syntax.ExprStmt &&
		len(body[0].Children) == 1 && body[0].Children[0].Is(syntax.Assign, "=") &&
		slices.ContainsFunc(n.Children[0].Bare().Children, func(operand *node) bool {
			return syntax.Fingerprint(s.TokensOf(operand.Span)) ==
				syntax.Fingerprint(s.TokensOf(body[0].Children[0].Children[0].Span))
		})
}
