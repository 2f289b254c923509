package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// changedComparison handles < that became <=, and >= that became >, and their mirror images.
func (j *Judge) changedComparison(n *node, operator string) *Finding {
	was, now, test := flow.OrderOf(n.Text), flow.OrderOf(operator), j.StepOf(n)
	if was^now != flow.Equal || was == flow.Equal || now == flow.Equal || test.Kind != flow.Test || test.Node != n {
		return nil
	}
	// Equal values now go the way that only smaller ones went.
	resume := j.Target(n, now&flow.Equal != 0)
	index, limit := n.Kids[0].Bare(), n.Kids[1]
	if (now&flow.Less != 0) != (now&flow.Equal != 0) {
		index, limit = n.Kids[1].Bare(), n.Kids[0]
	}
	if !j.usage(index).has(sizes | copied | followed) {
		return nil
	}
	equal := j.Relate(index, flow.Equal, limit)
	holding := j.Holding(test)
	if j.IsFixed(index) || index.Kind == csyntax.Update || index.Kind == csyntax.Assign || !j.Possible(holding, equal) {
		return nil
	}
	if _, bounded := j.earlierLimit(test, index); bounded || !j.canHold(equal) {
		return nil
	}
	isAtLimit := func(a access, e excess) bool {
		indexed := a.offset != nil && j.Equal(a.offset, index) && !a.offset.Bare().Is(csyntax.Update, "--") && j.among(e.values, index)
		return (indexed || j.copiesLongString(a, index)) && j.isExactLength(limit, a, n) && !j.isMadeBefore(test, a)
	}
	return j.pursue(pursuit{
		start: resume, facts: j.With(holding, equal), excess: excess{values: []*node{index}},
		sink: func(s *flow.Step, e excess) *Finding {
			for _, a := range j.accesses(s) {
				if j.stepsToEnd(n, index, limit, a) && j.among(e.values, index) || isAtLimit(j.asElement(a, e), e) {
					return j.ifLimitIsReached(n, index,
						found(OffByOne, []int{193, a.cwe()}, a.node, "%s can equal %s, so that %s is one past the end.", index, limit, a.node))
				}
			}
			return nil
		},
	})
}

// stepsToEnd reports whether an access is through a pointer that a loop steps up to the end of its elements, "start + count".
func (j *Judge) stepsToEnd(comparison, pointer, end *node, a access) bool {
	loop := comparison.Outer().Parent
	if loop.Kind != csyntax.For || !loop.Child(csyntax.RoleStep).Is(csyntax.Update, "++") || !j.Equal(loop.Child(csyntax.RoleStep), pointer) ||
		!j.isPointer(pointer) || a.offset != nil || a.node.Kind == csyntax.Call || !j.Equal(a.buffer, pointer) || !loop.Contains(a.node.Span) {
		return false
	}
	if source := j.Source(end); source != nil {
		end = source
	}
	end = end.Bare()
	isSum := end.Is(csyntax.Binary, "+") || end.Is(csyntax.Unary, "&") && end.Kids[0].Kind == csyntax.Index
	return isSum && j.typeOf(j.PathOf(pointer)).element().scalar().Bits != 8
}

// asElement reads an access through p, where p is &a[i] or a + i, as one to a[i].
func (j *Judge) asElement(a access, e excess) access {
	if a.offset != nil || a.size != nil || !j.among(e.values, a.buffer) {
		return a
	}
	switch source := j.Source(a.buffer); {
	case source.Is(csyntax.Unary, "&") && source.Kids[0].Bare().Kind == csyntax.Index:
		a.buffer, a.offset = source.Kids[0].Bare().Kids[0], source.Kids[0].Bare().Kids[1]
	case source.Is(csyntax.Binary, "+"):
		a.buffer, a.offset = source.Kids[0], source.Kids[1]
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
	} else if comparison.Outer().Parent.Is(csyntax.Binary, "&&") || j.has(statement, func(n *node) bool {
		return n.Kind == csyntax.Return || n.Kind == csyntax.Break && breaks(n) == statement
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
	return loop.Kind == csyntax.For && loop.Child(csyntax.RoleStep).Is(csyntax.Update, "++") && j.isCountOf(limit, a)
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
	if user := a.node.Outer().Parent.Kind; !element.known() && user != csyntax.Dot && user != csyntax.Arrow && a.node.Kind != csyntax.Arrow && !a.writes {
		return false
	}
	for _, buffer := range j.origins(a.buffer) {
		for _, count := range j.origins(limit) {
			together := buffer.Parent == count.Parent && buffer.Kind != csyntax.Index
			if buffer.Parent == nil && together {
				together = buffer.Variable == nil && count.Variable == nil ||
					buffer.Variable != nil && count.Variable != nil && buffer.Variable.IsParam() == count.Variable.IsParam() && element.scalar().Bits != 8
			}
			if together && (idiom.IsCount(count.Name) || idiom.IsLength(count.Name) || count.Parent != nil && (count.Name[0] == 'n' || count.Name == "used")) {
				return true
			}
		}
	}
	return false
}

// droppedLastStart handles "for (i = n - 1; i >= 0; i--)" that now starts at n.
func (j *Judge) droppedLastStart(n *node) *Finding {
	store := j.storeOf(n)
	if n.Text != "-" || store == nil || store.Role != csyntax.RoleInit && store.Parent.Role != csyntax.RoleInit {
		return nil
	}
	loop := enclosingLoop(store)
	if !loop.Child(csyntax.RoleStep).Is(csyntax.Update, "--") {
		return nil
	}
	return j.seekAfter(store, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			if a.offset != nil && a.offset.Kind == csyntax.Name && j.Equal(a.offset, store) && j.endsAt(n.Kids[0], a) {
				return found(OffByOne, []int{193, a.cwe()}, a.node, "%s is one past the end in the first round: the loop now starts at %s.", a.node, n.Kids[0]), false
			}
		}
		return nil, s.DefOf(j.PathOf(store)) == nil && (s.Node == nil || loop.Contains(s.Node.Span))
	})
}

// endsAt reports whether an index is just past the elements of the buffer of an access.
func (j *Judge) endsAt(length *node, a access) bool {
	b := j.bufferOf(a.buffer)
	if b.node != a.buffer.Bare() || length.Bare().Kind == csyntax.Binary {
		return false
	}
	if !b.isArray {
		return !j.isTrial() && j.allocation(b) == nil && j.typeOf(b.path).element().scalar().Bits != 8 && j.isCountOf(length, a)
	}
	value, isConstant := j.Constant(length)
	elements, known := j.elements(b)
	return j.measures(length, b) && (!isConstant || !known || value == elements)
}

// droppedLastIndex handles a[n - 1] that becomes a[n].
func (j *Judge) droppedLastIndex(n *node) *Finding {
	element := n.Outer().Parent
	if n.Text != "-" || element.Kind != csyntax.Index || element.Kids[1] != n.Outer() {
		return nil
	}
	a := access{node: element, buffer: element.Kids[0], writes: j.isStoredTo(element)}
	if flow.IsAddressed(element) || !j.endsAt(n.Kids[0], a) {
		return nil
	}
	return found(OffByOne, []int{193, a.cwe()}, element, "%s is now one past the end: its index has lost the - 1.", element)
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
	if bare := limit.Bare(); bare.Kind == csyntax.Binary && bare.Text != "/" {
		return false
	}
	if j.measures(limit, b) {
		return true
	}
	if b.isArray || j.allocation(b) != nil {
		// Past those in use, an array of pointers holds none that can be followed.
		user := a.node.Outer().Parent
		return b.isArray && a.node.Kind == csyntax.Index && user.Kind == csyntax.Arrow && j.countsElements(limit, a, comparison)
	}
	// A string has its terminator past its length, so reading that far is safe.
	if length := j.PathOf(limit); length != nil && j.areNeighbours(b.path, length) && !j.pointsToStructure(b.path.Variable) {
		return a.writes || !slices.ContainsFunc(j.TokensOf(b.path.Variable.Type), func(t csyntax.Token) bool { return strings.Contains(t.Text, "char") })
	}
	if j.countsElements(limit, a, comparison) {
		return true
	}
	// A guard that refuses an index is there to say how long the array is.
	guard := guardOf(comparison)
	return guard != nil && j.isRejection(guard) && j.looksLikeLimit(limit)
}
