package lines

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// call is an open parenthesis, and which argument is being read. Its callee is 0 if it only groups.
type call struct{ callee, argument uint64 }

// addUses describes each access path of a statement by how it is used here, and by its history.
func (e *encoder) addUses(node int, code syntax.Span) {
	calls := []call{{}}
	var linked []int
	var path uint64
	first := code.First
	for i := code.First; i < code.End; i++ {
		t := e.Tokens[i]
		switch {
		case t.Text == "(" && e.class(i-1) == isCallee:
			calls = append(calls, call{callee: lastWord(e.Tokens[i-1].Text)})
		case t.Text == "(":
			calls = append(calls, calls[len(calls)-1])
		case t.Text == ")" && len(calls) > 1:
			calls = calls[:len(calls)-1]
		case t.Text == ",":
			calls[len(calls)-1].argument++
		}
		switch e.classes[i] {
		case isField:
			path = combine(path, uint64(t.Hash))
		case isVariable, isPointer, isArray, isOtherName:
			path, first = uint64(t.Hash), i
		default:
			continue
		}
		h := e.histories[path]
		if h == nil {
			h = &history{lastNode: node}
			e.histories[path] = h
		}
		if h.lastNode != node && !slices.Contains(linked, h.lastNode) {
			linked = append(linked, h.lastNode)
			e.link(h.lastNode, node, sharesVariable)
		}
		e.addUse(node, syntax.Span{First: first, End: i + 1}, calls[len(calls)-1], h)
	}
}

func lastWord(name string) uint64 {
	words := subwords(name)
	if len(words) > 0 {
		name = words[len(words)-1]
	}
	return uint64(syntax.HashText(name))
}

// addUse adds the features of one use of an access path, and brings its history up to date.
func (e *encoder) addUse(node int, path syntax.Span, in call, h *history) {
	isBase := path.End < len(e.Tokens) && e.Tokens[path.End].IsOneOf("->", ".")
	use := combine(e.class(path.First-1), e.class(path.End))
	if isBase {
		use = combine(e.class(path.End))
	}
	tested := min(h.test, 1)
	e.add(node, ofUseAndTest, use, tested, e.class(path.End-1))
	e.add(node, ofUseAndOrigin, h.origin, tested)
	if in.callee != 0 && !isBase {
		e.add(node, ofArgument, in.callee, in.argument, tested)
	}
	if h.lastNode != node {
		e.add(node, ofUseAndLastUse, use, h.lastUse)
		e.add(h.lastNode, ofUseAndNextUse, h.lastUse, use)
	}
	h.lastNode, h.lastUse = node, use
	switch kind := e.Nodes[node].Kind; {
	case isBase:
	case kind == syntax.Param:
		h.origin, h.test = combine(uint64(kind), e.class(path.End-1)), 0
	case path.End < len(e.Tokens) && e.Tokens[path.End].Text == "=":
		h.origin, h.test = e.originOf(path.End+1, e.Statements[node].Code.End), 0
	case kind == syntax.If || kind == syntax.While || kind == syntax.For:
		h.test = use
	}
}

// originOf stands for an assigned value: by its first callee, or else by the sort of its last token.
func (e *encoder) originOf(first, end int) uint64 {
	for i := first; i < end; i++ {
		if e.classes[i] == isCallee {
			return lastWord(e.Tokens[i].Text)
		}
	}
	return e.class(end - 1)
}
