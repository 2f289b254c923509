package feature

import (
	"slices"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// context holds what the features of all of a function's edits share. It sees tokens, never layout or comments.
type context struct {
	*syntax.Function
	// constants is a graph without nodes, which is all that evaluating a constant needs.
	constants flow.Graph
	hasher    *edit.Hasher
	// statements is indexed by node.
	statements []statementFacts
	// mentions is indexed by token, and names by what mentions holds.
	mentions   []mention
	names      []nameFacts
	nameAt     map[uint32]int32
	classCount [classCount]int
	total      int
	guards     int
	// copies counts the statements by their tokens, and shapes by their tokens with names abstracted.
	copies, shapes map[uint64]int
	shapePrefix    []uint64
	style          style
}

type statementFacts struct {
	class class
	depth uint8
	// index is the place in the parent; order the place in the function; the others count earlier statements of a kind.
	index, order, ofClass, guardsBefore int32
	loops                               uint8
	afterLabel                          bool
	signature                           uint64
}

// mention says which name a token is, how many mentions of it came before, and which tokens are the nearest, or -1.
type mention struct{ name, earlier, previous, next int32 }

type nameFacts struct {
	count, last int32
	role        nameRole
}

type nameRole uint8

const (
	globalName nameRole = iota
	localName
	paramName
	fieldName
	calleeName
	constantName
)

// contexts keeps the memory of those that are done with.
var contexts = sync.Pool{New: func() any {
	return &context{copies: map[uint64]int{}, shapes: map[uint64]int{}, nameAt: map[uint32]int32{}}
}}

func zeroed[T any](room []T, length int) []T { return append(room[:0], make([]T, length)...) }

func newContext(f *syntax.Function, hasher *edit.Hasher) *context {
	c := contexts.Get().(*context)
	*c = context{
		Function: f, constants: flow.Graph{Function: f}, hasher: hasher,
		statements: zeroed(c.statements, len(f.Nodes)), mentions: zeroed(c.mentions, len(f.Tokens)),
		names: c.names[:0], nameAt: c.nameAt, copies: c.copies, shapes: c.shapes,
		shapePrefix: zeroed(c.shapePrefix, len(f.Tokens)+1), style: style{counts: c.style.counts, spelt: c.style.spelt},
	}
	c.readNames()
	c.readStatements(f.Body, statementFacts{})
	c.readStyle()
	return c
}

// Release lets another extractor use this one's memory.
func (x *Extractor) Release() {
	const large = 4000 // clearing a map takes as long as it has ever been
	if c := x.context; len(c.Tokens) < large {
		clear(c.nameAt)
		clear(c.copies)
		clear(c.shapes)
		contexts.Put(c)
	}
	x.context = nil
}

func (c *context) readNames() {
	for i := range c.Tokens {
		if t := &c.Tokens[i]; t.Kind == syntax.TokenName {
			id, seen := c.nameAt[t.Hash]
			if !seen {
				id = int32(len(c.names))
				c.nameAt[t.Hash], c.names = id, append(c.names, nameFacts{last: -1, role: c.roleOf(i)})
			}
			name := &c.names[id]
			c.mentions[i] = (mention{id, name.count, name.last, -1})
			if seen {
				c.mentions[name.last].next = int32(i)
			}
			name.count, name.last = name.count+1, int32(i)
		}
		c.shapePrefix[i+1] = c.shapePrefix[i]
		if !isBrace(&c.Tokens[i]) {
			c.shapePrefix[i+1] += syntax.Mix(7, uint64(c.abstracted(i)))
		}
	}
}

func isBrace(t *syntax.Token) bool { return t.Text == "{" || t.Text == "}" }

func (c *context) roleOf(token int) nameRole {
	text := c.Tokens[token].Text
	switch v := c.Variable(text); {
	case v != nil && v.IsParam():
		return paramName
	case v != nil:
		return localName
	case token > 0 && (c.Tokens[token-1].Text == "->" || c.Tokens[token-1].Text == "."):
		return fieldName
	case token+1 < len(c.Tokens) && c.Tokens[token+1].Text == "(":
		return calleeName
	case syntax.IsUpper(text):
		return constantName
	}
	return globalName
}

// abstracted hashes a token with only the role of a name and the rough size of a number.
func (c *context) abstracted(token int) uint32 {
	switch t := &c.Tokens[token]; {
	case t.Kind == syntax.TokenName && t.Text != "NULL":
		return uint32(c.names[c.mentions[token].name].role)
	case t.Kind == syntax.TokenString || t.Kind == syntax.TokenChar && t.Text != `'\0'` ||
		t.Kind == syntax.TokenNumber && t.Text != "0" && t.Text != "1":
		return 16 + uint32(t.Kind)
	case isBrace(t):
		return 0xb7
	default:
		return t.Hash
	}
}

// shape hashes the abstracted tokens of a span, in any order.
func (c *context) shape(span syntax.Span) uint64 {
	return c.shapePrefix[span.End] - c.shapePrefix[span.First]
}

func (c *context) readStatements(parent *node, outer statementFacts) {
	afterLabel := outer.afterLabel
	for i, n := range parent.Children {
		if !n.Kind.IsStatement() {
			continue
		}
		facts := statementFacts{
			class: c.classOf(n), depth: outer.depth, loops: outer.loops, index: int32(i), order: int32(c.total),
			guardsBefore: int32(c.guards), afterLabel: afterLabel,
		}
		facts.ofClass = int32(c.classCount[facts.class])
		c.statements[n.ID] = facts
		if n.Kind != syntax.Block {
			c.classCount[facts.class]++
			c.copies[c.hasher.Span(n.Span)]++
			c.shapes[c.shape(n.Span)]++
			facts.depth = min(facts.depth+1, 20)
			if n.Kind != syntax.Declaration {
				c.total++
			}
		}
		if facts.class.isGuard() {
			c.guards++
		}
		if n.Kind.IsLoop() {
			facts.loops = min(facts.loops+1, 20)
		}
		afterLabel = afterLabel || n.Kind == syntax.Label
		c.readStatements(n, facts)
	}
}

func (c *context) class(n *node) class {
	if n == nil {
		return noStatement
	}
	return c.statements[n.ID].class
}

// maxSpanTokens bounds how much of a span the features read.
const maxSpanTokens = 48

func clipped(span syntax.Span) syntax.Span {
	span.End = min(span.End, span.First+maxSpanTokens)
	return span
}

// shared counts the names of a span that a statement mentions too.
func (c *context) shared(span syntax.Span, statement *node) int {
	if statement == nil {
		return 0
	}
	count, others := 0, c.TokensOf(clipped(statement.Span))
	for _, t := range c.TokensOf(clipped(span)) {
		if t.Kind == syntax.TokenName && t.Text != "NULL" && slices.ContainsFunc(others, func(o syntax.Token) bool {
			return o.Hash == t.Hash
		}) {
			count++
		}
	}
	return count
}
