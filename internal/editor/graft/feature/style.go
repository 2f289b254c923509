package feature

import (
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// style counts the ways in which a function does things. Code that a fix added later often does them otherwise.
type style struct {
	counts []uint8
	// exits counts the ways out; bare and braced the single statements under an if.
	exits, bare, braced int
	// spelt holds running sums that hash any span, in any order and without its braces.
	spelt []uint64
}

// What style counts.
const (
	tokenPairs = iota + 1
	shapeTriples
	tests
	testShapes
	bodies
	junctions
	signatures
)

func (h *style) at(what, hash uint64) *uint8 {
	return &h.counts[syntax.Mix(what, hash)>>32&uint64(len(h.counts)-1)]
}

func (h *style) note(what, hash uint64) {
	count := h.at(what, hash)
	*count = min(*count, 254) + 1
}

func (h *style) spelling(span syntax.Span) uint64 { return h.spelt[span.End] - h.spelt[span.First] }

func (c *context) pairAt(token int) uint64 {
	return uint64(c.Tokens[token-1].Hash)<<32 | uint64(c.Tokens[token].Hash)
}

func (c *context) tripleAt(token int) uint64 {
	return 3*c.shapePrefix[token+1] - c.shapePrefix[token] - c.shapePrefix[token-1] - c.shapePrefix[token-2]
}

func (c *context) readStyle() {
	h := &c.style
	h.counts, h.spelt = zeroed(h.counts, 16<<bits.Len(uint(len(c.Tokens)))), zeroed(h.spelt, len(c.Tokens)+1)
	for i := range c.Tokens {
		h.spelt[i+1] = h.spelt[i]
		if !isBrace(&c.Tokens[i]) {
			h.spelt[i+1] += syntax.Mix(5, uint64(c.Tokens[i].Hash))
		}
		if i >= 2 {
			h.note(tokenPairs, c.pairAt(i))
			h.note(shapeTriples, c.tripleAt(i))
		}
	}
	for _, n := range c.Nodes {
		if !n.Kind.IsStatement() {
			continue
		}
		if n.Role == syntax.RoleBody || n.Role == syntax.RoleElse {
			h.note(bodies, h.spelling(n.Span))
		}
		if n.Kind == syntax.If {
			h.note(tests, h.spelling(n.Children[0].Span))
			h.note(testShapes, c.shape(n.Children[0].Span))
			if body := n.Children[1]; len(body.Statements()) == 1 {
				h.braced, h.bare = h.braced+int(flag(body.Kind == syntax.Block)),
					h.bare+int(flag(body.Kind != syntax.Block))
			}
		}
		h.exits += int(flag(edit.IsJump(n)))
		if n.Kind != syntax.Block {
			c.statements[n.ID].signature = c.readSignature(n)
			h.note(signatures, c.signature(n))
			if previous := edit.Beside(n, -1); previous != nil {
				h.note(junctions, c.junction(previous, n))
			}
		}
	}
}

func (c *context) junction(first, second *node) uint64 {
	return syntax.Mix(c.signature(first), c.signature(second))
}

// signature hashes what a statement is about: the first function that its head calls, or else its class.
func (c *context) signature(n *node) uint64 {
	if n == nil {
		return 0
	}
	return c.statements[n.ID].signature
}

func (c *context) readSignature(n *node) uint64 {
	end := clipped(n.Span).End
	if body := n.Child(syntax.RoleBody); body != nil {
		end = min(end, body.First)
	}
	for i := n.First; i < end; i++ {
		if t := &c.Tokens[i]; t.Kind == syntax.TokenName && c.names[c.mentions[i].name].role == calleeName &&
			t.Text != "unlikely" {
			return uint64(t.Hash)<<8 | uint64(n.Kind)
		}
	}
	return uint64(c.class(n))
}

func (c *context) describeStyle(in *Input, statement *node, lost syntax.Span, r *Dense) {
	h, e := &c.style, &in.Edit
	pairs, triples, read := 0, 0, clipped(lost)
	for i := max(read.First+1, 2); i < read.End; i++ {
		pairs += int(flag(*h.at(tokenPairs, c.pairAt(i)) == 1))
		triples += int(flag(*h.at(shapeTriples, c.tripleAt(i)) == 1))
	}
	r[denseNovelty], r[denseNovelPairs], r[denseNovelShapes] = small(16*pairs/max(read.Len()-1, 1)), scaled(pairs),
		scaled(triples)
	if statement.Kind == syntax.If {
		test, body := statement.Children[0], statement.Children[1]
		r[denseTestCopies], r[denseTestShapes] = scaled(int(*h.at(tests, h.spelling(test.Span)))),
			scaled(int(*h.at(testShapes, c.shape(test.Span))))
		r[denseBodyCopies] = scaled(int(*h.at(bodies, h.spelling(body.Span))))
		if inside := body.Statements(); len(inside) > 0 && edit.IsJump(inside[len(inside)-1]) {
			r[denseExitShare] = small(1 + 8*c.copies[c.hasher.Span(inside[len(inside)-1].Span)]/h.exits)
		}
		if alike := [...]int{h.bare, h.braced}[flag(body.Kind == syntax.Block)]; len(body.Statements()) == 1 &&
			h.bare+h.braced > 1 {
			r[denseBraceStyle] = small(1 + 4*(alike-1)/(h.bare+h.braced-1))
		}
	}
	if block := statement.Parent; block.Kind == syntax.Block {
		r[denseBlockSize] = scaled(len(block.Children))
		if last := block.Children[len(block.Children)-1]; edit.IsJump(last) {
			r[denseBlockExitCopies] = scaled(c.copies[c.hasher.Span(last.Span)])
		}
		if e.Kind == edit.DeleteStatements {
			r[denseRemainderCopies] = scaled(int(*h.at(bodies, h.spelling(block.Span)-h.spelling(lost))))
			r[denseJunctionCopies] = scaled(int(*h.at(junctions,
				c.junction(edit.Beside(statement, -1), edit.Beside(lastOf(e, statement), 1)))))
		}
	}
	// A fix tends to declare its variable after the others.
	for _, op := range in.Script {
		if op.At.Len() > 0 && len(op.With) == 0 && op.At.End <= lost.First {
			if n := c.NodeAt(op.At.First).Statement(); n.Kind == syntax.Declaration {
				next := edit.Beside(n, 1)
				r[denseDeclaredLast] = 1 + flag(op.At.End >= n.End-1) + 2*flag(next == nil ||
					next.Kind != syntax.Declaration)
			}
		}
	}
}

// describeRivals fills the dense features about what else in the function a fix could have added, and what a call is
// like.
func (c *context) describeRivals(statement *node, r *Dense) {
	count := &c.classCount
	r[denseRangeGuards], r[denseNullGuards] = scaled(count[rangeGuard]+count[clamp]), scaled(count[nullGuard])
	r[denseReleases], r[denseClearings] = scaled(count[freeCall]+count[releaseCall]+count[unlockCall]),
		scaled(count[clearCall]+count[zeroStore])
	r[denseSignatureCopies] = scaled(int(*c.style.at(signatures, c.signature(statement))))
	if previous := edit.Beside(statement, -1); previous != nil {
		r[densePreviousSignatureCopies] = scaled(int(*c.style.at(signatures, c.signature(previous))))
		r[densePairCopies] = scaled(int(*c.style.at(junctions, c.junction(previous, statement))))
	}
	r[denseSecondBeforeClass], r[denseSecondAfterClass] = uint8(c.class(edit.Beside(statement, -2))),
		uint8(c.class(edit.Beside(statement, 2)))
	if outer := edit.Owner(statement); outer != nil {
		r[denseBeforeOwnerClass], r[denseOwnerOfClassFromEnd] = uint8(c.class(edit.Beside(outer, -1))),
			scaled(c.guards-int(c.statements[outer.ID].guardsBefore))
	}
}

// describeOther fills the dense features about what an edit brings in or moves past.
func (c *context) describeOther(in *Input, statement *node, lost syntax.Span, r *Dense) {
	e := &in.Edit
	r[denseFinish] = uint8(e.Finish)
	r[denseBranch], _ = c.branchOf(statement)
	named := -1
	if e.Kept != nil {
		here, there := c.statements[statement.ID], c.statements[e.Kept.Statement().ID]
		r[denseOtherClass], r[denseOtherShared] = uint8(there.class), small(c.shared(lost, e.Kept))
		r[denseOtherDistance], r[denseOtherDepth] = small(32+int(there.order-here.order)),
			small(8+int(there.depth)-int(here.depth))
		named = e.Kept.End - 1
	}
	if p := in.Pattern; p != nil {
		r[densePatternFixes], r[densePatternWhole], r[densePatternMatches] = scaled(p.Fixes),
			small(1+8*p.Whole/p.Fixes),
			scaled(4*p.Matches/p.Fixes)
		r[densePatternPlaces], r[densePatternSize], r[densePatternWritten] = small(p.Compiled.Places()),
			scaled(p.Compiled.Size), scaled(p.Compiled.Written)
		if e.Match.Free > 0 {
			named = e.Match.Variables[len(e.Match.Variables)-1].NameToken
		}
	}
	if named >= 0 && c.Tokens[named].Kind == syntax.TokenName {
		r[denseOtherCount] = scaled(int(c.names[c.mentions[named].name].count))
	}
}

// branchOf returns the test of the if statement around n, and 1 if n runs when that holds or 2 if when it does not.
func (c *context) branchOf(n *node) (outcome uint8, test syntax.Span) {
	for n.Parent != nil && n.Parent.Kind != syntax.If {
		n = n.Parent
	}
	if n.Parent == nil {
		return 0, test
	}
	return 1 + flag(n.Role == syntax.RoleElse), n.Parent.Children[0].Span
}
