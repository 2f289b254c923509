package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// changedComparison handles < that became <=, and >= that became >, and their mirror images.
func (j *Judge) changedComparison(n *node, operator string) *Finding {
	was, now, test := flow.OrderOf(n.Text), flow.OrderOf(operator), j.StepOf(n)
	if was^now != flow.Equal || was == flow.Equal || now == flow.Equal || test.Kind != flow.Test || test.Node != n {
		return nil
	}
	// Equal values now go the way that only smaller ones went.
	resume := j.Target(n, now&flow.Equal != 0)
	index, limit := n.Children[0].Bare(), n.Children[1]
	if (now&flow.Less != 0) != (now&flow.Equal != 0) {
		index, limit = n.Children[1].Bare(), n.Children[0]
	}
	if !j.usage(index).has(sizes | copied | followed) {
		return nil
	}
	equal := j.Relate(index, flow.Equal, limit)
	holding := j.Holding(test)
	if j.IsFixed(index) || index.Kind == syntax.Update || index.Kind == syntax.Assign || !j.Possible(holding, equal) {
		return nil
	}
	if _, bounded := j.earlierLimit(test, index); bounded || !j.canHold(equal) {
		return nil
	}
	isAtLimit := func(a access, e excess) bool {
		indexed := a.offset != nil && j.Equal(a.offset, index) && !a.offset.Bare().Is(syntax.Update, "--") &&
			j.among(e.values, index)
		return (indexed || j.copiesLongString(a, index)) && j.isExactLength(limit, a, n) && !j.isMadeBefore(test, a)
	}
	return j.pursue(pursuit{
		start: resume, facts: j.With(holding, equal), excess: excess{values: []*node{index}},
		sink: func(s *flow.Step, e excess) *Finding {
			for _, a := range j.accesses(s) {
				if j.stepsToEnd(n, index, limit, a) && j.among(e.values, index) || isAtLimit(j.asElement(a, e), e) {
					return j.ifLimitIsReached(n, index,
						found(OffByOne, []int{193, a.cwe()}, a.node, "%s can equal %s, so that %s is one past the end.",
							index, limit, a.node))
				}
			}
			return nil
		},
	})
}

// stepsToEnd reports whether an access is through a pointer that a loop steps up to the end of its elements, "start +
// count".
func (j *Judge) stepsToEnd(comparison, pointer, end *node, a access) bool {
	loop := comparison.Outer().Parent
	if loop.Kind != syntax.For || !loop.Child(syntax.RoleStep).Is(syntax.Update, "++") ||
		!j.Equal(loop.Child(syntax.RoleStep), pointer) ||
		!j.isPointer(pointer) || a.offset != nil || a.node.Kind == syntax.Call || !j.Equal(a.buffer, pointer) ||
		!loop.Contains(a.node.Span) {
		return false
	}
	if source := j.Source(end); source != nil {
		end = source
	}
	end = end.Bare()
	isSum := end.Is(syntax.Binary, "+") || end.Is(syntax.Unary, "&") && end.Children[0].Kind == syntax.Index
	return isSum && j.typeOf(j.PathOf(pointer)).element().scalar().Bits != 8
}

// asElement reads an access through p, where p is &a[i] or a + i, as one to a[i].
func (j *Judge) asElement(a access, e excess) access {
	if a.offset != nil || a.size != nil || !j.among(e.values, a.buffer) {
		return a
	}
	switch source := j.Source(a.buffer); {
	case source.Is(syntax.Unary, "&") && source.Children[0].Bare().Kind == syntax.Index:
		a.buffer, a.offset = source.Children[0].Bare().Children[0], source.Children[0].Bare().Children[1]
	case source.Is(syntax.Binary, "+"):
		a.buffer, a.offset = source.Children[0], source.Children[1]
	}
	return a
}

// ifLimitIsReached keeps a finding about an index that equals its limit only if something can take the index there.
func (j *Judge) ifLimitIsReached(comparison, index *node, finding *Finding) *Finding {
	statement := comparison.Statement()
	if !statement.Kind.IsLoop() {
		finding.Presumed = j.Scope.HasProgram()
		if j.isTrial() || !j.varies(index) {
			return nil
		}
	} else if comparison.Outer().Parent.Is(syntax.Binary, "&&") || j.has(statement, func(n *node) bool {
		return n.Kind == syntax.Return || n.Kind == syntax.Break && breaks(n) == statement
	}) {
		// A search may always find what it seeks.
		if finding.Presumed = true; j.isTrial() {
			return nil
		}
	}
	return finding
}

// countsElements reports whether a comparison ends a loop over all the elements that a pointer comes with.
func (j *Judge) countsElements(limit *node, a access, comparison *node) bool {
	loop := comparison.Outer().Parent
	return loop.Kind == syntax.For && loop.Child(syntax.RoleStep).Is(syntax.Update, "++") && j.isCountOf(limit, a)
}

// isCountOf reports whether a number is stored or passed with the buffer of an access, as that of its elements.
// A string is left out, because it has its terminator past them.
func (j *Judge) isCountOf(limit *node, a access) bool {
	path := j.PathOf(a.buffer)
	element := j.typeOf(path).element()
	if path == nil || element.name == "char" && !element.isPointer() || path.Name == "argv" {
		return false
	}
	// Without its type, only the way in which an element is used tells it from a character.
	if user := a.node.Outer().Parent.Kind; !element.known() && user != syntax.Dot && user != syntax.Arrow &&
		a.node.Kind != syntax.Arrow && !a.writes {
		return false
	}
	for _, buffer := range j.origins(a.buffer) {
		for _, count := range j.origins(limit) {
			together := buffer.Parent == count.Parent && buffer.Kind != syntax.Index
			if buffer.Parent == nil && together {
				together = buffer.Variable == nil && count.Variable == nil ||
					buffer.Variable != nil && count.Variable != nil &&
						buffer.Variable.IsParam() == count.Variable.IsParam() && element.scalar().Bits != 8
			}
			if together && (idiom.IsCount(count.Name) || idiom.IsLength(count.Name) ||
				count.Parent != nil && (count.Name[0] == 'n' || count.Name == "used")) {
				return true
			}
		}
	}
	return false
}

// droppedLastStart handles "for (i = n - 1; i >= 0; i--)" that now starts at n.
func (j *Judge) droppedLastStart(n *node) *Finding {
	store := j.storeOf(n)
	if n.Text != "-" || store == nil || store.Role != syntax.RoleInit && store.Parent.Role != syntax.RoleInit {
		return nil
	}
	loop := enclosingLoop(store)
	if !loop.Child(syntax.RoleStep).Is(syntax.Update, "--") {
		return nil
	}
	return j.seekAfter(store, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			if a.offset != nil && a.offset.Kind == syntax.Name && j.Equal(a.offset, store) &&
				j.endsAt(n.Children[0], a) {
				return found(OffByOne, []int{193, a.cwe()}, a.node,
						"%s is one past the end in the first round: the loop now starts at %s.", a.node, n.Children[0]),
					false
			}
		}
		return nil, s.DefOf(j.PathOf(store)) == nil && (s.Node == nil || loop.Contains(s.Node.Span))
	})
}

// endsAt reports whether an index is just past the elements of the buffer of an access.
func (j *Judge) endsAt(length *node, a access) bool {
	b := j.bufferOf(a.buffer)
	if b.node != a.buffer.Bare() || length.Bare().Kind == syntax.Binary {
		return false
	}
	if !b.isArray {
		return !j.isTrial() && j.allocation(b) == nil && j.typeOf(b.path).element().scalar().Bits != 8 &&
			j.isCountOf(length, a)
	}
	value, isConstant := j.Constant(length)
	elements, known := j.elements(b)
	return j.measures(length, b) && (!isConstant || !known || value == elements)
}

// droppedLastIndex handles a[n - 1] that becomes a[n].
func (j *Judge) droppedLastIndex(n *node) *Finding {
	element := n.Outer().Parent
	if n.Text != "-" || element.Kind != syntax.Index || element.Children[1] != n.Outer() {
		return nil
	}
	a := access{node: element, buffer: element.Children[0], writes: j.isStoredTo(element)}
	if flow.IsAddressed(element) || !j.endsAt(n.Children[0], a) {
		return nil
	}
	return found(OffByOne, []int{193, a.cwe()}, element, "%s is now one past the end: its index has lost the - 1.",
		element)
}

// isExactLength reports whether limit is the very number of elements of the buffer of an access.
func (j *Judge) isExactLength(limit *node, a access, comparison *node) bool {
	b := j.bufferOf(a.buffer)
	if b.node != a.buffer.Bare() || b.path == nil {
		return false
	}
	if value, ok := j.Constant(limit); ok {
		if elements, known := j.elements(b); known {
			return value == elements
		}
	}
	if bare := limit.Bare(); bare.Kind == syntax.Binary && bare.Text != "/" {
		return false
	}
	if j.measures(limit, b) {
		return true
	}
	if b.isArray || j.allocation(b) != nil {
		// Past those in use, an array of pointers holds none that can be followed.
		user := a.node.Outer().Parent
		return b.isArray && a.node.Kind == syntax.Index && user.Kind == syntax.Arrow &&
			j.countsElements(limit, a, comparison)
	}
	// A string has its terminator past its length, so reading that far is safe.
	if length := j.PathOf(limit); length != nil && j.areNeighbours(b.path, length) &&
		!j.pointsToStructure(b.path.Variable) {
		return a.writes || !slices.ContainsFunc(j.TokensOf(b.path.Variable.Type), func(t syntax.Token) bool {
			return strings.Contains(t.Text, "char")
		})
	}
	if j.countsElements(limit, a, comparison) {
		return true
	}
	// A guard that refuses an index is there to say how long the array is.
	guard := guardOf(comparison)
	return guard != nil && j.isRejection(guard) && j.looksLikeLimit(limit)
}
