package enumerate

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// maxOperands bounds the nodes of one expression that get further edits.
const maxOperands = 60

// expressions offers the further edits inside an expression.
func (l *lister) expressions(root *node) {
	nodes := l.f.Subtree(root)
	for _, n := range nodes[:min(len(nodes), maxOperands)] {
		switch {
		case n.Kind == syntax.Number:
			l.numbers(n)
		case n.IsLogical():
			ops := edit.Script{
				edit.Replacement(n.Children[0].Span, edit.From(n.Children[1])),
				edit.Replacement(n.Children[1].Span, edit.From(n.Children[0])),
			}
			l.offer(edit.Edit{Kind: edit.Substitute, Node: n, Kept: n.Children[1], Ops: ops})
			l.deepOperands(n, n, 0)
		case (n.Kind == syntax.Binary || n.Kind == syntax.Call || n.Kind == syntax.Ternary) && edit.IsDelimited(n) &&
			n.Parent.Kind != syntax.ExprStmt,
			n.Kind == syntax.Paren && !edit.IsDelimited(n):
			l.deepOperands(n, n, 0)
		}
	}
}

// deepOperands offers to replace n by a part of one of its operands.
func (l *lister) deepOperands(n, within *node, depth int) {
	const maxDepth = 4
	for i, kept := range within.Children {
		if kept.Kind < syntax.Name || within.Kind == syntax.Call && i == 0 || 6*kept.Len() < n.Len() && !n.IsLogical() {
			continue
		}
		if depth > 0 && kept.Kind != syntax.Number && kept.Kind != syntax.String &&
			(!n.IsLogical() || within.IsLogical() || within.Kind == syntax.Paren) {
			l.offer(edit.Edit{
				Kind: edit.Hoist, Node: n, Kept: kept, Ops: edit.Script{edit.Replacement(n.Span, edit.From(kept))},
			})
		}
		if depth+1 < maxDepth && kept.Kind != syntax.Arrow && kept.Kind != syntax.Dot {
			l.deepOperands(n, kept, depth+1)
		}
	}
}

func (l *lister) numbers(n *node) {
	value, err := strconv.Atoi(n.Text)
	if err != nil {
		return
	}
	others := []int{value + 1, value - 1, value / 2, value * 2}
	if value <= 2 {
		others = others[:min(value+1, 2)]
	}
	for _, other := range others {
		l.offer(edit.Edit{
			Kind: edit.Substitute, Node: n,
			Ops: edit.Script{edit.Replacement(n.Span, edit.Literal(strconv.Itoa(other)))},
		})
	}
}
