package graft

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// maxOperands bounds the nodes of one expression that get further edits.
const maxOperands = 60

// expressions offers the further edits inside an expression.
func (p *proposer) expressions(root *node) {
	nodes := p.f.Subtree(root)
	for _, n := range nodes[:min(len(nodes), maxOperands)] {
		switch {
		case n.Kind == syntax.Number:
			p.numbers(n)
		case n.IsLogical():
			ops := edit.Script{
				edit.Replacement(n.Children[0].Span, edit.From(n.Children[1])),
				edit.Replacement(n.Children[1].Span, edit.From(n.Children[0])),
			}
			p.offer(edit.Edit{Kind: edit.Substitute, Node: n, Kept: n.Children[1], Ops: ops})
			p.deepOperands(n, n, 0)
		case (n.Kind == syntax.Binary || n.Kind == syntax.Call || n.Kind == syntax.Ternary) && edit.IsDelimited(n) &&
			n.Parent.Kind != syntax.ExprStmt,
			n.Kind == syntax.Paren && !edit.IsDelimited(n):
			p.deepOperands(n, n, 0)
		}
		if sort := p.sortOf(n); sort != noOperand {
			for _, other := range p.nearest(n, func(other *node) bool { return p.sortOf(other)&sort != 0 }) {
				p.offer(edit.Edit{
					Kind: edit.Substitute, Node: n, Kept: other,
					Ops: edit.Script{edit.Replacement(n.Span, edit.From(other))},
				})
			}
		}
	}
}

// deepOperands offers to replace n by a part of one of its operands.
func (p *proposer) deepOperands(n, within *node, depth int) {
	const maxDepth = 4
	for i, kept := range within.Children {
		if kept.Kind < syntax.Name || within.Kind == syntax.Call && i == 0 || 6*kept.Len() < n.Len() && !n.IsLogical() {
			continue
		}
		if depth > 0 && kept.Kind != syntax.Number && kept.Kind != syntax.String &&
			(!n.IsLogical() || within.IsLogical() || within.Kind == syntax.Paren) {
			p.offer(edit.Edit{
				Kind: edit.Hoist, Node: n, Kept: kept, Ops: edit.Script{edit.Replacement(n.Span, edit.From(kept))},
			})
		}
		if depth+1 < maxDepth && kept.Kind != syntax.Arrow && kept.Kind != syntax.Dot {
			p.deepOperands(n, kept, depth+1)
		}
	}
}

func (p *proposer) numbers(n *node) {
	value, err := strconv.Atoi(n.Text)
	if err != nil {
		return
	}
	others := []int{value + 1, value - 1, value / 2, value * 2}
	if value <= 2 {
		others = others[:min(value+1, 2)]
	}
	for _, other := range others {
		p.offer(edit.Edit{
			Kind: edit.Substitute, Node: n,
			Ops: edit.Script{edit.Replacement(n.Span, edit.Literal(strconv.Itoa(other)))},
		})
	}
}

// operandSort is the set of places that an operand could stand in, as far as the function tells.
type operandSort uint8

const (
	noOperand      operandSort = 0
	pointerOperand operandSort = 1
	numberOperand  operandSort = 2
)

func (p *proposer) sortOf(n *node) operandSort {
	isBase := n.Parent.Kind == syntax.Arrow || n.Parent.Kind == syntax.Dot
	switch {
	case n.Parent.Kind == syntax.Call && n == n.Parent.Children[0]:
	case (n.Kind == syntax.Arrow || n.Kind == syntax.Dot) && !isBase:
		return pointerOperand | numberOperand
	case n.Kind == syntax.Sizeof:
		return numberOperand
	case n.Kind == syntax.Name:
		switch v := p.f.Variable(n.Text); {
		case v != nil && (v.Pointers > 0 || v.Array || isBase):
			return pointerOperand
		case v != nil || syntax.IsUpper(n.Text) && n.Text != "NULL" && n.Statement().Kind != syntax.Return:
			return numberOperand
		}
	}
	return noOperand
}
