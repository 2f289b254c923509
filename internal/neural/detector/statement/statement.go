// Package statement turns the text of a function into the graph that detectors read.
//
// A node is a parameter, a declarator, a condition or a simple statement, in source order between an entry
// and an exit. The graph depends on tokens alone, never on layout or comments, and any text that has
// tokens gives one: detectors are measured on datasets with cut functions and C++ among them.
package statement

import (
	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// The limits on one graph.
const (
	// MaxNodes is where a long function is cut off.
	MaxNodes = 500
	// MaxWords is the most tokens of one node.
	MaxWords = 64
)

// Relation is the type of an edge. Models store these numbers.
type Relation uint8

// The relations.
const (
	FlowsTo Relation = iota
	Reaches          // from a definition to a use
	Controls
	Dominates     // immediately
	PostDominates // immediately
	Relations
)

// Edge joins two nodes by their places.
type Edge struct {
	From, To uint16
	Relation Relation
}

// Node is one statement.
type Node struct {
	// Kind is that of the statement; of its expression, if it is no more; Root for the entry; Block for the exit.
	Kind syntax.Kind
	// Words is how many of the graph's words are this node's.
	Words uint8
}

// Reading says how well a text could be read.
type Reading string

// The readings, best first.
const (
	Whole    Reading = "parsed"
	Repaired Reading = "parsed once its brackets or C++ scopes were mended"
	InPart   Reading = "parsed in part"
	Flat     Reading = "not parsed, and read as a chain of statements"
	Unread   Reading = "empty or too large to read"
)

// Graph is a function as detectors see it. It has no nodes if it is Unread.
type Graph struct {
	Nodes []Node
	Edges []Edge
	// Words are the hashes of the nodes' tokens, one node after the other.
	Words []uint32
	// Bag holds the hash of each distinct token of the text, and Length counts all its tokens.
	Bag     []uint32
	Length  int
	Reading Reading
	// Cut is set if nodes past MaxNodes were left out.
	Cut bool
}

// Outline is a graph together with the code of its nodes.
type Outline struct {
	*Graph
	// Tokens are those that were parsed, with their offsets in the original text.
	Tokens []syntax.Token
	// Statements has an entry for each node. Those of the entry and the exit are empty.
	Statements []Statement
	// Function is the AST, or nil if the reading is Flat.
	Function *syntax.Function
}

// Statement is the code of a node. Type is the specifiers of a declarator, which several may share.
type Statement struct{ Type, Code syntax.Span }

// Read returns the graph of a function's tokens.
func Read(tokens []syntax.Token) *Graph { return ReadOutline(tokens).Graph }

// ReadOutline is Read, and also says where each node is.
func ReadOutline(tokens []syntax.Token) *Outline {
	if len(tokens) == 0 {
		return &Outline{Graph: &Graph{Reading: Unread}}
	}
	tokens = syntax.WithoutEarlierEnd(tokens)
	g := &Outline{Graph: &Graph{Length: len(tokens), Bag: make([]uint32, len(tokens))}, Tokens: tokens}
	for i := range tokens {
		g.Bag[i] = tokens[i].Hash
	}
	g.Bag = clone.Distinct(g.Bag)
	f, reading := parse(tokens)
	g.Reading = reading
	if reading == Flat {
		g.chain()
	} else {
		g.Tokens, g.Function = f.located(), f.Function
		g.trace()
	}
	return g
}

// Tokenize is syntax.Tokenize, but gives nothing for a text past the limit on a function's size.
func Tokenize(text string) []syntax.Token {
	if len(text) > syntax.MaxFunctionBytes {
		return nil
	}
	return syntax.Tokenize(text)
}

// add appends a node.
func (g *Outline) add(kind syntax.Kind, s Statement) {
	node := Node{Kind: kind}
	for _, span := range []syntax.Span{s.Type, s.Code} {
		tokens := g.Tokens[span.First:span.End]
		for i := 0; i < len(tokens) && node.Words < MaxWords; i++ {
			if !tokens[i].InDirective {
				g.Words, node.Words = append(g.Words, tokens[i].Hash), node.Words+1
			}
		}
	}
	g.Nodes, g.Statements = append(g.Nodes, node), append(g.Statements, s)
}

// chain makes a node of each run of tokens up to a semicolon or a brace, as if control ran straight through.
func (g *Outline) chain() {
	g.add(syntax.Root, Statement{})
	tokens, start := g.Tokens, 0
	for i := range tokens {
		if !tokens[i].IsOneOf(";", "{", "}") && i+1 < len(tokens) {
			continue
		}
		if i > start || len(g.Nodes) == 1 {
			g.Cut = len(g.Nodes) == MaxNodes-1
			if g.Cut {
				break
			}
			g.add(syntax.Invalid, Statement{Code: syntax.Span{First: start, End: i + 1}})
		}
		start = i + 1
	}
	g.add(syntax.Block, Statement{})
	for to := uint16(1); int(to) < len(g.Nodes); to++ {
		g.Edges = append(g.Edges, Edge{to - 1, to, FlowsTo}, Edge{to - 1, to, Dominates},
			Edge{to, to - 1, PostDominates})
	}
}
