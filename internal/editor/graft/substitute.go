package graft

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
)

// maxOperands bounds the nodes of one expression that get further edits.
const maxOperands = 60

// expressions offers the further edits inside an expression.
func (p *proposer) expressions(root *node) {
	nodes := p.f.Subtree(root)
	for _, n := range nodes[:min(len(nodes), maxOperands)] {
		switch {
		case n.Kind == csyntax.Number:
			p.numbers(n)
		case n.IsLogical():
			ops := edit.Script{edit.Replacement(n.Kids[0].Span, edit.From(n.Kids[1])), edit.Replacement(n.Kids[1].Span, edit.From(n.Kids[0]))}
			p.offer(edit.Edit{Kind: edit.Substitute, Node: n, Kept: n.Kids[1], Ops: ops})
			p.deepOperands(n, n, 0)
		case (n.Kind == csyntax.Binary || n.Kind == csyntax.Call || n.Kind == csyntax.Ternary) && edit.IsDelimited(n) && n.Parent.Kind != csyntax.ExprStmt,
			n.Kind == csyntax.Paren && !edit.IsDelimited(n):
			p.deepOperands(n, n, 0)
		}
		if sort := p.sortOf(n); sort != noOperand {
			for _, other := range p.nearest(n, func(other *node) bool { return p.sortOf(other)&sort != 0 }) {
				p.offer(edit.Edit{Kind: edit.Substitute, Node: n, Kept: other, Ops: edit.Script{edit.Replacement(n.Span, edit.From(other))}})
			}
		}
	}
}

// deepOperands offers to replace n by a part of one of its operands.
func (p *proposer) deepOperands(n, within *node, depth int) {
	const maxDepth = 4
	for i, kept := range within.Kids {
		if kept.Kind < csyntax.Name || within.Kind == csyntax.Call && i == 0 || 6*kept.Len() < n.Len() && !n.IsLogical() {
			continue
		}
		if depth > 0 && kept.Kind != csyntax.Number && kept.Kind != csyntax.String && (!n.IsLogical() || within.IsLogical() || within.Kind == csyntax.Paren) {
			p.offer(edit.Edit{Kind: edit.Hoist, Node: n, Kept: kept, Ops: edit.Script{edit.Replacement(n.Span, edit.From(kept))}})
		}
		if depth+1 < maxDepth && kept.Kind != csyntax.Arrow && kept.Kind != csyntax.Dot {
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
		p.offer(edit.Edit{Kind: edit.Substitute, Node: n, Ops: edit.Script{edit.Replacement(n.Span, edit.Literal(strconv.Itoa(other)))}})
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
	isBase := n.Parent.Kind == csyntax.Arrow || n.Parent.Kind == csyntax.Dot
	switch {
	case n.Parent.Kind == csyntax.Call && n == n.Parent.Kids[0]:
	case (n.Kind == csyntax.Arrow || n.Kind == csyntax.Dot) && !isBase:
		return pointerOperand | numberOperand
	case n.Kind == csyntax.Sizeof:
		return numberOperand
	case n.Kind == csyntax.Name:
		switch v := p.f.Variable(n.Text); {
		case v != nil && (v.Pointers > 0 || v.Array || isBase):
			return pointerOperand
		case v != nil || csyntax.IsUpper(n.Text) && n.Text != "NULL" && n.Statement().Kind != csyntax.Return:
			return numberOperand
		}
	}
	return noOperand
}
