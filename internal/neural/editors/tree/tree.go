// Package tree is the syntax tree that the neural editors read and change, one node at a time.
//
// A node is a token, or a production with a list of children. Punctuation that a production implies is
// left out, so "if (n > 8) return -1;" is
//
//	if(binary*(n, >, 8), return(unary*(-, 1)))
//
// A production with a star implies nothing, and holds all its tokens. Any function has such a tree,
// also one that parses only in part. Trees are never changed: an edit gives a new one.
package tree

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Class is the sort of node that a type makes.
type Class uint8

// The classes.
const (
	Production Class = iota
	Symbol           // a keyword or an operator, which is a type of its own
	Valued           // a name, a literal or a whole directive
)

const (
	symbolMark    = "'"
	directiveMark = "# "
	directive     = "directive"
)

var valuedTypes = map[syntax.TokenKind]string{
	syntax.TokenName: "name", syntax.TokenNumber: "number", syntax.TokenString: "string", syntax.TokenChar: "char",
}

// ClassOf returns the class of a type.
func ClassOf(nodeType string) Class {
	switch nodeType {
	case "name", "number", "string", "char", directive:
		return Valued
	}
	if strings.HasPrefix(nodeType, symbolMark) {
		return Symbol
	}
	return Production
}

// Node is a tree.
type Node struct {
	// Type is stored in models by name. Only a Valued node has a Value.
	Type, Value string
	Children    []*Node
	// Origin is a token's place among the leaves of the function that was read, from 1; 0 for a new one.
	Origin int32
	size   int32
	hash   uint64
}

// New makes a node.
func New(nodeType, value string, children ...*Node) *Node {
	n := &Node{
		Type: nodeType, Value: value, Children: children, size: 1,
		hash: syntax.Mix(xxhash.Sum64String(nodeType), ^xxhash.Sum64String(value)*3),
	}
	for _, child := range children {
		n.size, n.hash = n.size+child.size, syntax.Mix(n.hash*5, child.hash)
	}
	return n
}

// Leaf makes the node for a word.
func Leaf(word string) *Node {
	if strings.HasPrefix(word, directiveMark) {
		return New(directive, word)
	}
	if tokens := syntax.Tokenize(word); len(tokens) > 0 {
		return leafOf(syntax.Token{Text: word, Kind: tokens[0].Kind})
	}
	return New(symbolMark+word, "")
}

func leafOf(t syntax.Token) *Node {
	if nodeType, valued := valuedTypes[t.Kind]; valued {
		return New(nodeType, t.Text)
	}
	return New(symbolMark+t.Text, "")
}

// Class returns the class of the node's type.
func (n *Node) Class() Class { return ClassOf(n.Type) }

// Word returns the text of a token, and nothing for a production.
func (n *Node) Word() string {
	if word, isSymbol := strings.CutPrefix(n.Type, symbolMark); isSymbol {
		return word
	}
	return n.Value
}

// Size counts the nodes of the tree.
func (n *Node) Size() int { return int(n.size) }

// Hash is the same for equal trees.
func (n *Node) Hash() uint64 { return n.hash }

// form is the punctuation that a production implies: before its children, after the first, between the others, and
// after them.
type form struct{ open, afterFirst, between, end []string }

func newForm(open, afterFirst, between, end string) form {
	return form{strings.Fields(open), strings.Fields(afterFirst), strings.Fields(between), strings.Fields(end)}
}

var forms = map[string]form{
	"block":       newForm("{", "", "", "}"),
	"statement":   newForm("", "", "", ";"),
	"declaration": newForm("", "", ",", ";"),
	"if":          newForm("if (", ")", "else", ""),
	"while":       newForm("while (", ")", "", ""),
	"switch":      newForm("switch (", ")", "", ""),
	"do":          newForm("do", "while (", "", ") ;"),
	"return":      newForm("return", "", "", ";"),
	"goto":        newForm("goto", "", "", ";"),
	"call":        newForm("", "(", ",", ")"),
	"index":       newForm("", "[", "", "]"),
	"arrow":       newForm("", "->", "", ""),
	"dot":         newForm("", ".", "", ""),
	"ternary":     newForm("", "?", ":", ""),
	"cast":        newForm("(", ")", "", ""),
	"paren":       newForm("(", "", "", ")"),
}

// strip returns the items without the form's punctuation, if they have it.
func (f form) strip(items []*Node) (children []*Node, fits bool) {
	take := func(words []string) bool {
		if len(items) < len(words) || !slices.EqualFunc(items[:len(words)], words, func(n *Node, word string) bool {
			return n.Word() == word
		}) {
			return false
		}
		items = items[len(words):]
		return true
	}
	if !take(f.open) {
		return nil, false
	}
	for len(items) > len(f.end) {
		if len(children) > 1 && !take(f.between) || len(items) == 0 {
			return nil, false
		}
		children, items = append(children, items[0]), items[1:]
		if len(children) == 1 && !take(f.afterFirst) {
			return nil, false
		}
	}
	return children, take(f.end)
}

// Of returns the tree of a function.
func Of(f *syntax.Function) *Node {
	root, leaves := build(f, f.Nodes[0]), int32(0)
	for _, spot := range root.Flatten() {
		if spot.Class() != Production {
			leaves++
			spot.Origin = leaves
		}
	}
	return root
}

func build(f *syntax.Function, n *syntax.Node) *Node {
	var items []*Node
	at := n.First
	addTokens := func(end int) {
		for at < end {
			first := f.Tokens[at]
			at++
			if !first.StartsDirective {
				items = append(items, leafOf(first))
				continue
			}
			var words []string
			for ; at < end && f.Tokens[at].InDirective && !f.Tokens[at].StartsDirective; at++ {
				words = append(words, f.Tokens[at].Text)
			}
			items = append(items, New(directive, directiveMark+strings.Join(words, " ")))
		}
	}
	for _, child := range n.Children {
		if child.First >= at && child.Len() > 0 {
			addTokens(child.First)
			items, at = append(items, build(f, child)), child.End
		}
	}
	addTokens(n.End)
	if n.Len() == 1 {
		return items[0]
	}
	if form, has := forms[n.Kind.String()]; has {
		if children, fits := form.strip(items); fits {
			return New(n.Kind.String(), "", children...)
		}
	}
	return New(n.Kind.String()+"*", "", items...)
}

// Words returns the tokens that a tree stands for. A directive is one word.
func (n *Node) Words() []string { return n.appendWords(nil) }

func (n *Node) appendWords(words []string) []string {
	if n.Class() != Production {
		return append(words, n.Word())
	}
	f := forms[n.Type]
	words = append(words, f.open...)
	for i, child := range n.Children {
		if i > 1 {
			words = append(words, f.between...)
		}
		words = child.appendWords(words)
		if i == 0 {
			words = append(words, f.afterFirst...)
		}
	}
	return append(words, f.end...)
}

// Spot is a node with its surroundings. Nodes are numbered in preorder, and -1 is none.
type Spot struct {
	*Node
	Parent, Previous, Next int
	// Place is the node's position among its siblings.
	Place int
}

// Flat lists a tree in preorder.
type Flat []Spot

// Flatten lists the tree.
func (n *Node) Flatten() Flat {
	flat := make(Flat, n.size)
	flat[0] = Spot{Node: n, Parent: -1, Previous: -1, Next: -1}
	for parent := range flat {
		at, previous := parent+1, -1
		for place, child := range flat[parent].Children {
			flat[at] = (Spot{child, parent, previous, -1, place})
			if previous >= 0 {
				flat[previous].Next = at
			}
			at, previous = at+child.Size(), at
		}
	}
	return flat
}

// Child returns the number of a node's child.
func (f Flat) Child(parent, place int) int {
	at := parent + 1
	for range place {
		at = f[at].Next
	}
	return at
}

// Leaves returns the words of the nodes that are tokens.
func (f Flat) Leaves() []string {
	var words []string
	for _, spot := range f {
		if spot.Class() != Production {
			words = append(words, spot.Word())
		}
	}
	return words
}

// Fields is the number of places that are told apart among a production's children.
const Fields = 3

// Field numbers a place among the children of a production, given the number of its type.
func Field(parentType int32, place int) int32 { return parentType*Fields + int32(min(place, Fields-1)) }
