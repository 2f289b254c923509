package graft

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// survey holds what the features of all of a function's edits share. It sees tokens, never layout or comments.
type survey struct {
	*flow.Graph
	hasher *edit.Hasher
	// statements is indexed by node.
	statements []statementFacts
	// mentions is indexed by token, and names by what mentions holds.
	mentions   []mention
	names      []nameFacts
	classCount [classCount]int
	total      int
	guards     int
	// copies counts the statements by their tokens, and shapes by their tokens with names abstracted.
	copies, shapes map[uint64]int
	shapePrefix    []uint64
	habits         habits
}

type statementFacts struct {
	class class
	depth uint8
	// index is the place in the parent; order the place in the function; the others count earlier statements of a sort.
	index, order, ofClass, guardsBefore int32
	loops                               uint8
	afterLabel                          bool
	gist                                uint64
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

func newSurvey(g *flow.Graph, hasher *edit.Hasher) *survey {
	s := &survey{
		Graph: g, hasher: hasher, statements: make([]statementFacts, len(g.Nodes)),
		mentions: make([]mention, len(g.Tokens)),
	}
	s.copies, s.shapes = make(map[uint64]int, len(g.Steps)), make(map[uint64]int, len(g.Steps))
	s.readNames()
	s.readStatements(g.Body, statementFacts{})
	s.readHabits()
	return s
}

func (s *survey) readNames() {
	ids := make(map[uint32]int32, len(s.Tokens)/8)
	s.shapePrefix = make([]uint64, len(s.Tokens)+1)
	for i := range s.Tokens {
		if t := &s.Tokens[i]; t.Kind == syntax.TokenName {
			id, seen := ids[t.Hash]
			if !seen {
				id = int32(len(s.names))
				ids[t.Hash], s.names = id, append(s.names, nameFacts{last: -1, role: s.roleOf(i)})
			}
			name := &s.names[id]
			s.mentions[i] = (mention{id, name.count, name.last, -1})
			if seen {
				s.mentions[name.last].next = int32(i)
			}
			name.count, name.last = name.count+1, int32(i)
		}
		s.shapePrefix[i+1] = s.shapePrefix[i]
		if !isBrace(&s.Tokens[i]) {
			s.shapePrefix[i+1] += syntax.Mix(7, uint64(s.abstracted(i)))
		}
	}
}

func isBrace(t *syntax.Token) bool { return t.Text == "{" || t.Text == "}" }

func (s *survey) roleOf(token int) nameRole {
	text := s.Tokens[token].Text
	switch v := s.Variable(text); {
	case v != nil && v.IsParam():
		return paramName
	case v != nil:
		return localName
	case token > 0 && (s.Tokens[token-1].Text == "->" || s.Tokens[token-1].Text == "."):
		return fieldName
	case token+1 < len(s.Tokens) && s.Tokens[token+1].Text == "(":
		return calleeName
	case syntax.IsUpper(text):
		return constantName
	}
	return globalName
}

// abstracted hashes a token with only the role of a name and the rough size of a number.
func (s *survey) abstracted(token int) uint32 {
	switch t := &s.Tokens[token]; {
	case t.Kind == syntax.TokenName && t.Text != "NULL":
		return uint32(s.names[s.mentions[token].name].role)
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
func (s *survey) shape(span syntax.Span) uint64 {
	return s.shapePrefix[span.End] - s.shapePrefix[span.First]
}

func (s *survey) readStatements(parent *node, outer statementFacts) {
	afterLabel := outer.afterLabel
	for i, n := range parent.Children {
		if !n.Kind.IsStatement() {
			continue
		}
		facts := statementFacts{
			class: classOf(s.Graph, n), depth: outer.depth, loops: outer.loops, index: int32(i), order: int32(s.total),
			guardsBefore: int32(s.guards), afterLabel: afterLabel,
		}
		facts.ofClass = int32(s.classCount[facts.class])
		s.statements[n.ID] = facts
		if n.Kind != syntax.Block {
			s.classCount[facts.class]++
			s.copies[s.hasher.Span(n.Span)]++
			s.shapes[s.shape(n.Span)]++
			facts.depth = min(facts.depth+1, 20)
			if n.Kind != syntax.Declaration {
				s.total++
			}
		}
		if facts.class.isGuard() {
			s.guards++
		}
		if n.Kind.IsLoop() {
			facts.loops = min(facts.loops+1, 20)
		}
		afterLabel = afterLabel || n.Kind == syntax.Label
		s.readStatements(n, facts)
	}
}

// sibling returns the statement that stands by places after n in its block, or nil.
func sibling(n *node, by int) *node {
	if n.Parent.Kind != syntax.Block {
		return nil
	}
	return n.Sibling(by)
}

func (s *survey) class(n *node) class {
	if n == nil {
		return noStatement
	}
	return s.statements[n.ID].class
}

// owner returns the statement whose body or branch holds n, or nil.
func owner(n *node) *node {
	for n = n.Parent; n != nil && n.Kind == syntax.Block; {
		n = n.Parent
	}
	if n == nil || n.Kind == syntax.Root {
		return nil
	}
	return n
}

// maxSpanTokens bounds how much of a span the features read.
const maxSpanTokens = 48

func clipped(span syntax.Span) syntax.Span {
	span.End = min(span.End, span.First+maxSpanTokens)
	return span
}

// shared counts the names of a span that a statement mentions too.
func (s *survey) shared(span syntax.Span, statement *node) int {
	if statement == nil {
		return 0
	}
	count, others := 0, s.TokensOf(clipped(statement.Span))
	for _, t := range s.TokensOf(clipped(span)) {
		if t.Kind == syntax.TokenName && t.Text != "NULL" && slices.ContainsFunc(others, func(o syntax.Token) bool {
			return o.Hash == t.Hash
		}) {
			count++
		}
	}
	return count
}
