// Package edit changes C functions by whole subtrees.
//
// A [Script] is a list of replaced token ranges. [Diff] finds the script between two functions,
// [Apply] carries one out on the text, and [Tidier] extends one so that it leaves no traces. An [Edit]
// is a script that also says what it means, such as "keep one operand", which is what rankers look at.
//
// Diffing matches subtrees from the top down, and need not find the shortest script. Tidying sees one function with
// its macros unexpanded, so it cannot promise that a variant compiles.
package edit

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Action is what an operation does.
type Action uint8

// The actions. Move and Copy insert a subtree of the same function; after a Move its old place is empty.
const (
	Delete Action = iota
	Insert
	Replace
	Move
	Copy
)

func (a Action) String() string {
	return [...]string{"delete", "insert", "replace", "move", "copy"}[a]
}

// Piece is part of the text that an operation writes: new text, or else a span of the function itself.
type Piece struct {
	Text string
	// Tokens are the tokens of Text.
	Tokens []syntax.Token
	From   syntax.Span
}

// Literal makes a piece of new text.
func Literal(text string) Piece { return Piece{Text: text, Tokens: syntax.Tokenize(text)} }

// From makes a piece that repeats a node of the function.
func From(n *syntax.Node) Piece { return Piece{From: n.Span} }

// Len is the number of tokens that the piece writes.
func (p Piece) Len() int { return len(p.Tokens) + p.From.Len() }

// Op puts pieces in place of a span of tokens. For an insertion the span is empty.
type Op struct {
	Action Action
	At     syntax.Span
	With   []Piece

	steps int
	shape uint64
}

// Growth is the number of tokens that the operation writes, less those that it takes away.
func (op Op) Growth() int {
	growth := -op.At.Len()
	for _, piece := range op.With {
		growth += piece.Len()
	}
	return growth
}

// Deletion takes a span away.
func Deletion(at syntax.Span) Op { return Op{Action: Delete, At: at} }

// Insertion puts pieces before a token.
func Insertion(before int, with ...Piece) Op {
	return Op{Action: Insert, At: syntax.Span{First: before, End: before}, With: with}
}

// Replacement puts pieces in place of a span.
func Replacement(at syntax.Span, with ...Piece) Op { return Op{Action: Replace, At: at, With: with} }

// Script is a list of operations, in order and not overlapping.
type Script []Op

func (s Script) sorted() Script {
	slices.SortStableFunc(s, func(a, b Op) int {
		return cmp.Or(cmp.Compare(a.At.First, b.At.First), cmp.Compare(a.At.End, b.At.End))
	})
	return s
}

// Join returns the script that does all that the given ones do, or false if two of them get in each other's way.
func Join(scripts ...Script) (Script, bool) {
	joined := slices.CompactFunc(slices.Concat(scripts...).sorted(), func(a, b Op) bool {
		return a.At == b.At && len(a.With)+len(b.With) == 0
	})
	for i := 1; i < len(joined); i++ {
		if joined[i].At.First < joined[i-1].At.End {
			return nil, false
		}
	}
	return joined, true
}

// Actions is the length of a script from [Diff] in the steps of a tree editor: one for each subtree
// that is deleted or copied, and one for each node that is added.
func (s Script) Actions() int {
	steps := 0
	for _, op := range s {
		steps += op.steps
	}
	return steps
}

// Pattern hashes the shape of a script from [Diff]: its actions and the kinds of node that they
// touch, without names or places.
func (s Script) Pattern() uint64 {
	var pattern uint64
	for _, op := range s {
		pattern = syntax.Mix(syntax.Mix(pattern, uint64(op.Action)+1), op.shape)
	}
	return pattern
}

// Locate returns the index that a token has after the script. A token that is gone gets the index of
// what took its place.
func (s Script) Locate(token int) int {
	shift, gone := 0, -1
	for _, op := range s {
		if token < op.At.First && gone < 0 {
			break
		}
		if op.At.First <= token && token < op.At.End {
			gone = op.At.First + shift
		}
		shift += op.Growth()
	}
	if gone < 0 {
		return token + shift
	}
	shift = 0
	for _, op := range s {
		at := op.At.First + shift
		for _, piece := range op.With {
			if piece.From.First <= token && token < piece.From.End {
				return at + token - piece.From.First
			}
			at += piece.Len()
		}
		shift = at - op.At.End
	}
	return gone
}

// Tokens appends the tokens that a function has after the script. Their offsets are those in the texts that they come
// from.
func (s Script) Tokens(out, original []syntax.Token) []syntax.Token {
	out, at := slices.Grow(out, len(original)), 0
	for _, op := range s {
		out = append(out, original[at:op.At.First]...)
		for _, piece := range op.With {
			out = append(append(out, piece.Tokens...), original[piece.From.First:piece.From.End]...)
		}
		at = op.At.End
	}
	return append(out, original[at:]...)
}
