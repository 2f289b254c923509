package feature

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// ScreenBits is the size of a screen feature's hash.
const ScreenBits = 16

// longRun is the number of statements from which on deletions count as one type of edit.
const longRun = 4

// Screen holds the slots of the screen's weights that an edit's score is the sum of.
type Screen [12]uint16

// Screen returns the few features of an edit that need no tidying.
func (c *context) Screen(in *Input) (slots Screen) {
	e, n := &in.Edit, in.Edit.Node
	statement, lost := n.Statement(), e.Lost()
	facts, last := &c.statements[statement.ID], lastOf(e, statement)
	kind := uint64(e.Kind)<<24 | uint64(e.Finish)<<16 | uint64(min(len(e.Removed), longRun))<<8 | uint64(n.Kind)
	switch {
	case in.Pattern != nil:
		kind = in.Pattern.ID
	case e.Template != nil:
		kind = syntax.Mix(uint64(syntax.HashText(e.Template.Before)), uint64(syntax.HashText(e.Template.After)))
	case e.Operator != "":
		kind = uint64(syntax.HashText(e.Operator))
	}
	class, first := uint64(facts.class), &c.Tokens[min(lost.First+1, len(c.Tokens)-1)]
	head, kept := lost, uint64(0)
	if n.Kind == syntax.If {
		head = n.Children[0].Span
	}
	if e.Kept != nil {
		kept = 1 + uint64(e.Kept.Kind)<<1 + uint64(flag(e.Kept.First == n.First))<<8
	}
	for i, value := range [len(slots)]uint64{
		uint64(len(e.Also)),
		class<<8 | uint64(c.class(last)),
		class<<8 | uint64(c.class(last.Sibling(int(flag(last.Parent.Kind == syntax.Block))))),
		class<<8 | uint64(c.class(edit.Owner(statement))),
		class<<8 | uint64(scaled(lost.Len())),
		class<<16 | uint64(scaled(int(*c.style.at(signatures, facts.signature))))<<8 | uint64(flag(len(e.Also) > 0)),
		facts.signature,
		c.shape(head),
		uint64(first.Hash),
		uint64(c.Tokens[max(head.End-1, 0)].Hash),
		kept<<32 | c.operatorOf(e),
		uint64(n.Outer().Parent.Kind)<<8 | uint64(statement.Kind),
	} {
		slots[i] = uint16(syntax.Mix(syntax.Mix(kind, uint64(i)), value) >> (64 - ScreenBits))
	}
	return slots
}

// operatorOf hashes the operator or the callee that an edit of an expression is about.
func (c *context) operatorOf(e *edit.Edit) uint64 {
	if e.Node.Kind.IsStatement() {
		return uint64(scaled(c.copies[c.hasher.Span(e.Node.Span)]))
	}
	return textHash(e.Node)
}
