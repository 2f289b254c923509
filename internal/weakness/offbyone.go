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
	return j.pursue(pursuit{
		start: resume, facts: j.With(holding, equal), excess: excess{values: []*node{index}},
		sink: func(s *flow.Step, e excess) *Finding {
			for _, a := range j.accesses(s) {
				if j.stepsToEnd(n, index, limit, a) && j.among(e.values, index) {
					return j.ifLimitIsReached(n, index,
						found(OffByOne, []int{193, a.cwe()}, a.node, "%s can equal %s, so that %s is one past the end.", index, limit, a.node))
				}
				a = j.asElement(a, e)
				atLimit := a.offset != nil && j.Equal(a.offset, index) && !a.offset.Bare().Is(csyntax.Update, "--") && j.among(e.values, index)
				if (atLimit || j.copiesLongString(a, index)) && j.isExactLength(limit, a, n) && !j.isMadeBefore(test, a) {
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
	} else if j.has(statement, func(n *node) bool {
		return n.Kind == csyntax.Return || n.Kind == csyntax.Break && breaks(n) == statement
	}) {
		// A search may always find what it seeks.
		if finding.Presumed = true; j.isTrial() {
			return nil
		}
	}
	return finding
}

// breaks returns the loop or switch that a break leaves.
func breaks(n *node) *node {
	for n != nil && !n.Kind.IsLoop() && n.Kind != csyntax.Switch {
		n = n.Parent
	}
	return n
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

// droppedTerminatorRoom handles malloc(len + 1) and read(fd, buf, sizeof buf - 1) that lose their 1.
func (j *Judge) droppedTerminatorRoom(n *node) *Finding {
	call, length := n.Outer().Parent, n.Kids[0]
	if n.Text == "+" && call.Is(csyntax.Binary, "*") {
		call = call.Outer().Parent
	}
	if n.Text == "+" && (call.Is(csyntax.Assign, "=") || call.Kind == csyntax.Declarator) {
		call = j.allocationSizedBy(call, n)
	}
	if call == nil || call.Kind != csyntax.Call {
		return nil
	}
	result := call.Outer().Parent
	stored := result.Is(csyntax.Assign, "=") || result.Kind == csyntax.Declarator
	var target, end *node
	switch library := j.Callee(call).Library; {
	case n.Text == "+" && stored && j.Callee(call).Traits.Has(idiom.Allocates) && allocatorWords.In(call.Text):
		target, end = result, length
	case n.Text == "-" && stored && library.Arg(call, "n") == n.Outer() && library.Arg(call, "f") == nil && library.Arg(call, "w") != nil &&
		j.measures(length, j.bufferOf(library.Arg(call, "w"))):
		target, end = library.Arg(call, "w"), result
	default:
		return nil
	}
	path := j.PathOf(target)
	if path == nil {
		return nil
	}
	return j.seekAfter(call, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			if !a.writes || j.PathOf(a.buffer) != path {
				continue
			}
			if a.offset != nil && j.Equal(a.offset, end) || a.size != nil && n.Text == "+" && j.Equal(a.size, n) && a.node.Text != "snprintf" ||
				j.copiesLongString(a, end) {
				return found(Terminator, []int{193, 787}, a.node, "%s writes one past the end: %s has lost its room for the terminator.", a.node, n), false
			}
		}
		return nil, s.DefOf(path) == nil && !slices.ContainsFunc(s.Defs, func(def flow.Def) bool { return j.Mentions(end, def.Path) })
	})
}

// allocationSizedBy returns the allocation whose size is the variable that a store gave a value, or nil.
func (j *Judge) allocationSizedBy(store, value *node) *node {
	nodes := j.within(j.Body)
	at := slices.IndexFunc(nodes, func(n *node) bool {
		return j.Callee(n).Traits.Has(idiom.Allocates) && len(n.Kids) > 1 && j.Equal(n.Kids[1], store) && j.Source(n.Kids[1]) == value
	})
	if at < 0 {
		return nil
	}
	return nodes[at]
}

var allocatorWords = idiom.NewVocabulary(`malloc calloc realloc alloc kmalloc kzalloc kvmalloc vmalloc xmalloc xcalloc xrealloc zalloc allocate`)

// removedTerminator handles the deletion of buf[n] = 0 between a raw copy into buf and its use as a string.
func (j *Judge) removedTerminator(assignment *node) *Finding {
	element := assignment.Kids[0].Bare()
	if value, ok := j.Constant(assignment.Kids[1]); !ok || value != 0 || element.Kind != csyntax.Index {
		return nil
	}
	b := j.bufferOf(element.Kids[0])
	if b.path == nil || !j.isFilledRaw(j.StepOf(assignment), b) {
		return nil
	}
	return j.seekAfter(assignment, func(s *flow.Step) (*Finding, bool) {
		if v := b.path.Variable; s == j.Exit && v != nil && v.IsParam() {
			return found(Terminator, []int{170, 125}, assignment, "The caller gets %s as a string without its terminator: %s is gone.", b.node, assignment).given(presumed), false
		}
		if s.Node != nil && s.Node.Kind == csyntax.Return && len(s.Node.Kids) == 1 && j.PathOf(s.Node.Kids[0]) == b.path {
			return found(Terminator, []int{125}, s.Node, "%s is returned as a string without its terminator: %s is gone.", b.node, assignment), false
		}
		for _, n := range s.Nodes {
			if n.Kind == csyntax.Index && flow.IsWritten(n) && j.PathOf(n.Kids[0]) == b.path {
				return nil, false
			}
			if n.Kind != csyntax.Call || !j.among(n.Args(), b.node) {
				continue
			}
			library := j.Callee(n).Library
			arg := n.Args()[slices.IndexFunc(n.Args(), func(arg *node) bool { return j.Equal(arg, b.node) })]
			if role := library.Role(n, arg); role == 's' && library.Arg(n, "n") == nil || role == 'p' || role == '.' && j.printsString(n) {
				return found(Terminator, []int{125}, n, "%s reads past the end of an unterminated string: %s is gone.", n, assignment), false
			} else if role == 'w' || role == 'W' {
				return nil, false
			}
		}
		return nil, s.DefOf(b.path) == nil
	})
}

// isFilledRaw reports whether a buffer that was never cleared has last been filled by a copy that adds no terminator.
func (j *Judge) isFilledRaw(at *flow.Step, b buffer) bool {
	if call := j.allocation(b); call != nil {
		if j.Callee(call).Traits.Has(idiom.Zeroes) || !allocatorWords.In(call.Text) {
			return false
		}
	} else if v := b.path.Variable; !b.path.OnStack() || b.path.Parent != nil || len(v.Node.Kids) > 0 ||
		!b.isArray && (!v.IsParam() || j.typeOf(b.path).name != "char" || v.Pointers != 1) {
		return false
	}
	filled := false
	cleared := j.has(j.Body, func(n *node) bool {
		library := j.Callee(n).Library
		target := library.Arg(n, "w")
		if target == nil || j.bufferOf(target).path != b.path {
			return false
		}
		filled = filled || rawCopies[library.Base] && j.Dominates(j.StepOf(n), at)
		return !rawCopies[library.Base]
	})
	return filled && !cleared
}

var rawCopies = idiom.NewVocabulary(`memcpy memmove strncpy read pread recv recvfrom fread readlink copy_from_user`)
