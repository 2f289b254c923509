package graft

import (
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// habits counts the ways in which a function does things. Code that a fix added later often does them otherwise.
type habits struct {
	counts []uint8
	// exits counts the ways out; bare and braced the single statements under an if.
	exits, bare, braced int
	// spelt holds running sums that hash any span, in any order and without its braces.
	spelt []uint64
}

// What habits counts.
const (
	tokenPairs = iota + 1
	shapeTriples
	tests
	testShapes
	bodies
	junctions
	gists
)

func (h *habits) at(what, hash uint64) *uint8 {
	return &h.counts[syntax.Mix(what, hash)>>32&uint64(len(h.counts)-1)]
}

func (h *habits) note(what, hash uint64) {
	count := h.at(what, hash)
	*count = min(*count, 254) + 1
}

func (h *habits) spelling(span syntax.Span) uint64 { return h.spelt[span.End] - h.spelt[span.First] }

func (s *survey) pairAt(token int) uint64 {
	return uint64(s.Tokens[token-1].Hash)<<32 | uint64(s.Tokens[token].Hash)
}

func (s *survey) tripleAt(token int) uint64 {
	return 3*s.shapePrefix[token+1] - s.shapePrefix[token] - s.shapePrefix[token-1] - s.shapePrefix[token-2]
}

func (s *survey) readHabits() {
	h := &s.habits
	h.counts, h.spelt = make([]uint8, 16<<bits.Len(uint(len(s.Tokens)))), make([]uint64, len(s.Tokens)+1)
	for i := range s.Tokens {
		h.spelt[i+1] = h.spelt[i]
		if !isBrace(&s.Tokens[i]) {
			h.spelt[i+1] += syntax.Mix(5, uint64(s.Tokens[i].Hash))
		}
		if i >= 2 {
			h.note(tokenPairs, s.pairAt(i))
			h.note(shapeTriples, s.tripleAt(i))
		}
	}
	for _, n := range s.Nodes {
		if !n.Kind.IsStatement() {
			continue
		}
		if n.Role == syntax.RoleBody || n.Role == syntax.RoleElse {
			h.note(bodies, h.spelling(n.Span))
		}
		if n.Kind == syntax.If {
			h.note(tests, h.spelling(n.Children[0].Span))
			h.note(testShapes, s.shape(n.Children[0].Span))
			if body := n.Children[1]; len(body.Statements()) == 1 {
				h.braced, h.bare = h.braced+int(flag(body.Kind == syntax.Block)),
					h.bare+int(flag(body.Kind != syntax.Block))
			}
		}
		h.exits += int(flag(isExit(n)))
		if n.Kind != syntax.Block {
			s.statements[n.ID].gist = s.readGist(n)
			h.note(gists, s.gist(n))
			if previous := sibling(n, -1); previous != nil {
				h.note(junctions, s.junction(previous, n))
			}
		}
	}
}

func (s *survey) junction(first, second *node) uint64 {
	return syntax.Mix(s.gist(first), s.gist(second))
}

// gist hashes what a statement is about: the first function that its head calls, or else its class.
func (s *survey) gist(n *node) uint64 {
	if n == nil {
		return 0
	}
	return s.statements[n.ID].gist
}

func (s *survey) readGist(n *node) uint64 {
	end := clipped(n.Span).End
	if body := n.Child(syntax.RoleBody); body != nil {
		end = min(end, body.First)
	}
	for i := n.First; i < end; i++ {
		if t := &s.Tokens[i]; t.Kind == syntax.TokenName && s.names[s.mentions[i].name].role == calleeName &&
			t.Text != "unlikely" {
			return uint64(t.Hash)<<8 | uint64(n.Kind)
		}
	}
	return uint64(s.class(n))
}

func (s *survey) describeHabits(c *candidate, statement *node, lost syntax.Span, r *row) {
	h, e := &s.habits, &c.edit
	pairs, triples, read := 0, 0, clipped(lost)
	for i := max(read.First+1, 2); i < read.End; i++ {
		pairs += int(flag(*h.at(tokenPairs, s.pairAt(i)) == 1))
		triples += int(flag(*h.at(shapeTriples, s.tripleAt(i)) == 1))
	}
	r[colNovelty], r[colNovelPairs], r[colNovelShapes] = small(16*pairs/max(read.Len()-1, 1)), scaled(pairs),
		scaled(triples)
	if statement.Kind == syntax.If {
		test, body := statement.Children[0], statement.Children[1]
		r[colTestCopies], r[colTestShapes] = scaled(int(*h.at(tests, h.spelling(test.Span)))),
			scaled(int(*h.at(testShapes, s.shape(test.Span))))
		r[colBodyCopies] = scaled(int(*h.at(bodies, h.spelling(body.Span))))
		if inside := body.Statements(); len(inside) > 0 && isExit(inside[len(inside)-1]) {
			r[colExitShare] = small(1 + 8*s.copies[s.hasher.Span(inside[len(inside)-1].Span)]/h.exits)
		}
		if alike := [...]int{h.bare, h.braced}[flag(body.Kind == syntax.Block)]; len(body.Statements()) == 1 &&
			h.bare+h.braced > 1 {
			r[colBraceHabit] = small(1 + 4*(alike-1)/(h.bare+h.braced-1))
		}
	}
	if block := statement.Parent; block.Kind == syntax.Block {
		r[colBlockSize] = scaled(len(block.Children))
		if last := block.Children[len(block.Children)-1]; isExit(last) {
			r[colBlockExitCopies] = scaled(s.copies[s.hasher.Span(last.Span)])
		}
		if e.Kind == edit.DeleteStatements {
			r[colRemainderCopies] = scaled(int(*h.at(bodies, h.spelling(block.Span)-h.spelling(lost))))
			r[colJunctionCopies] = scaled(int(*h.at(junctions,
				s.junction(sibling(statement, -1), sibling(lastOf(e, statement), 1)))))
		}
	}
	// A fix tends to declare its variable after the others.
	for _, op := range c.script {
		if op.At.Len() > 0 && len(op.With) == 0 && op.At.End <= lost.First {
			if n := s.NodeAt(op.At.First).Statement(); n.Kind == syntax.Declaration {
				next := sibling(n, 1)
				r[colDeclaredLast] = 1 + flag(op.At.End >= n.End-1) + 2*flag(next == nil ||
					next.Kind != syntax.Declaration)
			}
		}
	}
}

// describeRivals fills the columns about what else in the function a fix could have added, and what a call is like.
func (s *survey) describeRivals(statement *node, r *row) {
	count := &s.classCount
	r[colRangeGuards], r[colNullGuards] = scaled(count[rangeGuard]+count[clamp]), scaled(count[nullGuard])
	r[colReleases], r[colClearings] = scaled(count[freeCall]+count[releaseCall]+count[unlockCall]),
		scaled(count[clearCall]+count[zeroStore])
	r[colGistCopies] = scaled(int(*s.habits.at(gists, s.gist(statement))))
	if previous := sibling(statement, -1); previous != nil {
		r[colPreviousGistCopies] = scaled(int(*s.habits.at(gists, s.gist(previous))))
		r[colPairCopies] = scaled(int(*s.habits.at(junctions, s.junction(previous, statement))))
	}
	r[colSecondBeforeClass], r[colSecondAfterClass] = uint8(s.class(sibling(statement, -2))),
		uint8(s.class(sibling(statement, 2)))
	if outer := owner(statement); outer != nil {
		r[colBeforeOwnerClass], r[colOwnerOfClassFromEnd] = uint8(s.class(sibling(outer, -1))),
			scaled(s.guards-int(s.statements[outer.ID].guardsBefore))
	}
}

// describeOther fills the columns about what an edit brings in or moves past.
func (s *survey) describeOther(c *candidate, statement *node, lost syntax.Span, r *row) {
	e := &c.edit
	r[colFinish] = uint8(e.Finish)
	r[colBranch], _ = s.branchOf(statement)
	named := -1
	if e.Kept != nil {
		here, there := s.statements[statement.ID], s.statements[e.Kept.Statement().ID]
		r[colOtherClass], r[colOtherShared] = uint8(there.class), small(s.shared(lost, e.Kept))
		r[colOtherDistance], r[colOtherDepth] = small(32+int(there.order-here.order)),
			small(8+int(there.depth)-int(here.depth))
		named = e.Kept.End - 1
	}
	if p := c.pattern; p != nil {
		r[colPatternFixes], r[colPatternWhole], r[colPatternMatches] = scaled(p.Fixes), small(1+8*p.Whole/p.Fixes),
			scaled(4*p.Matches/p.Fixes)
		r[colPatternPlaces], r[colPatternSize], r[colPatternWritten] = small(p.compiled.Places()),
			scaled(p.compiled.Size), scaled(p.compiled.Written)
		if e.Match.Free > 0 {
			named = e.Match.Variables[len(e.Match.Variables)-1].NameToken
		}
	}
	if named >= 0 && s.Tokens[named].Kind == syntax.TokenName {
		r[colOtherCount] = scaled(int(s.names[s.mentions[named].name].count))
	}
}

// branchOf returns the test of the if statement around n, and 1 if n runs when that holds or 2 if when it does not.
// A negation of the whole test is taken off.
func (s *survey) branchOf(n *node) (outcome uint8, test syntax.Span) {
	for n.Parent != nil && n.Parent.Kind != syntax.If {
		n = n.Parent
	}
	if n.Parent == nil {
		return 0, test
	}
	cond, negated := n.Parent.Children[0], isNegated(n.Parent)
	if negated {
		cond = cond.Children[0].Children[0]
	}
	return 1 + flag(negated != (n.Role == syntax.RoleElse)), cond.Span
}
