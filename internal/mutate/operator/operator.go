// Package operator holds mutation operators: small rewrites that each undo a common kind of security fix.
//
// An operator looks at the syntax tree and at names, and at nothing else. It knows no types beyond a variable's
// declaration and does not judge its edit, which may well be harmless. Deleting a statement, an operand or a cast needs
// no operator, as editors try that everywhere.
//
// To add one, declare an [Operator], list it in [All], and give it a case and a near miss in testdata/NAME.txtar.
package operator

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

type node = syntax.Node

// Operator is one way to change code.
type Operator struct {
	// Name is stored in models, and must not change.
	Name string
	// Doc says what the operator does.
	Doc string

	// at is the kind of node that apply is called with.
	at    syntax.Kind
	apply func(m *mutator, n *node)
}

// All lists the operators.
var All = []*Operator{
	andForOr, orForAnd, equalityForBound, wrappingGuard, lowerMinimum, wrongBound, wrongPointerTested, EndlessScan,
	lateTest, lateGuard, earlyInitialiser,
	narrowerType, unsignedResult, plainChar,
	directReturn, wrongLabel, extraRelease, copiedCleanUp, sharedExit, earlyFree, reallocInPlace, unsafeLoop,
	stackAddress,
	pointerSize, addressSize, bytesForCount, wrongLength, shorterArray, noSentinel, plainAllocator, wholeSize,
	unlimitedString,
}

// Names lists the names of all operators.
func Names() (names []string) {
	for _, o := range All {
		names = append(names, o.Name)
	}
	return names
}

var byKind = func() (index [syntax.KindCount][]*Operator) {
	for _, o := range All {
		index[o.at] = append(index[o.at], o)
	}
	return index
}()

// Edits calls visit with every operator's edits of f, in the order of the text. An edit is valid only during the call:
// to keep it, use [edit.Edit.Clone].
func Edits(f *syntax.Function, visit func(*edit.Edit)) {
	m := mutator{Function: f, visit: visit}
	for _, n := range f.Nodes[f.Body.ID:] {
		for _, m.operator = range byKind[n.Kind] {
			m.operator.apply(&m, n)
		}
	}
}

// mutator applies operators to one function. It builds every edit in the same memory.
type mutator struct {
	*syntax.Function
	visit    func(*edit.Edit)
	operator *Operator

	current edit.Edit
	pieces  []edit.Piece
	ops     edit.Script
}

// replace offers the edit that puts pieces in place of n. Other, which may be nil, is the code that it brings in.
func (m *mutator) replace(n, other *node, with ...edit.Piece) {
	m.pieces = append(m.pieces[:0], with...)
	m.offer(edit.Edit{Kind: edit.Rewrite, Node: n, Kept: other, With: m.pieces})
}

// change offers an edit of several operations.
func (m *mutator) change(kind edit.Kind, n, other *node, ops ...edit.Op) {
	m.ops = append(m.ops[:0], ops...)
	m.offer(edit.Edit{Kind: kind, Node: n, Kept: other, Ops: m.ops})
}

// move offers to put a statement, which is a child of a block, before a token of another's.
func (m *mutator) move(statement, beside *node, before int) {
	if !m.Plain(statement.Span) {
		return
	}
	m.pieces = append(m.pieces[:0], edit.From(statement))
	m.ops = append(m.ops[:0], edit.Insertion(before, m.pieces...), edit.Deletion(statement.Span))
	m.offer(edit.Edit{
		Kind: edit.MoveStatements, Node: statement, Removed: m.Nodes[statement.ID : statement.ID+1], Kept: beside,
		Ops: m.ops,
	})
}

func (m *mutator) offer(e edit.Edit) {
	m.current = e
	m.current.Operator = m.operator.Name
	m.visit(&m.current)
}

// respell offers a binary operation with another operator, in the same layout.
func (m *mutator) respell(n *node, operator edit.Piece) {
	left, right := n.Children[0], n.Children[1]
	before, after := m.gapBefore(left.End), m.gapBefore(right.First)
	if before != " " || after != " " {
		operator = edit.Literal(before + strings.TrimSpace(operator.Text) + after)
	}
	m.replace(n, nil, edit.From(left), operator, edit.From(right))
}

// gapBefore returns the white space and comments before a token.
func (m *mutator) gapBefore(token int) string {
	return m.Source[m.Tokens[token-1].End():m.Tokens[token].Start]
}

// tokens makes the piece that repeats the tokens from first up to end.
func tokens(first, end int) edit.Piece { return edit.Piece{From: syntax.Span{First: first, End: end}} }
