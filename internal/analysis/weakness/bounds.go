package weakness

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// looksLikeLimit reports whether an expression is the kind of thing that an index or a size is kept below.
func (j *Judge) looksLikeLimit(n *node) bool {
	if n == nil {
		return false
	}
	if value, ok := j.Constant(n); ok {
		return value > 1
	}
	return j.IsFixed(n) || j.names(n, func(name string) bool {
		return !syntax.LooksLikeType(name) && (idiom.IsLength(name) || idiom.IsCount(name) || idiom.IsCapacity(name))
	})
}

func (j *Judge) liftedUpperBound(c check) *Finding {
	large, limit := c.sides()
	if c.chooses && !j.IsFixed(cmp.Or(limit, large)) {
		return nil // which of two variables is larger may only decide the method
	}
	if c.bad.Order == flow.Equal {
		// Only a value that is stepped up to its limit can be stopped by a test for equality.
		if j.names(large, idiom.IsCapacity) && !j.names(limit, idiom.IsCapacity) {
			large, limit = limit, large
		}
		if !c.rejects && c.repair == nil && !c.test.Node.Statement().Kind.IsLoop() || !j.isCounter(large, j.Body) ||
			j.isCounter(limit, j.Body) {
			return nil
		}
	}
	values, subtracted := j.terms(large)
	if len(subtracted) > 0 && len(values) > 0 && !j.isPointer(values[0]) {
		values = []*node{large} // a large difference says nothing of either number
	}
	_, lowering := j.terms(limit)
	values = append(values, lowering...)
	if limit == nil || len(values) == 0 {
		return nil
	}
	// Whatever a limit is called, it is one if both sides are pointers, or if reaching it was an error and the value is
	// an index.
	plain := j.looksLikeLimit(limit) || j.isPointer(limit) && j.isPointer(values[0])
	if !plain && (j.IsFixed(limit) || !j.usage(values[0]).has(sizes)) {
		return nil
	}
	plain = plain || j.isSizeOfSomething(limit)
	if !plain && (!c.alone || !j.reportsError(c)) {
		return nil
	}
	// A read is reported only if no write is reached.
	var read *Finding
	copies := false
	write := j.beyond(c.test, c.resume, j.facts(c), values, limit, func(a access) *Finding {
		if loop := c.test.Node.Statement(); !plain && (a.offset == nil || !j.Equal(a.offset, large)) ||
			loop.Kind.IsLoop() && (!loop.Contains(a.node.Span) || !a.writes && j.isTerminated(a.buffer)) {
			return nil
		}
		finding := found(UpperBound, a.pastEnd(limit), a.node,
			"%s can run past the end of its buffer: the check %s is gone.", a.node, c.test.Node)
		if a.writes || a.node.Kind == syntax.Call {
			copies = j.Callee(a.node).Library.Arg(a.node, "r") != nil && !j.measures(limit, j.bufferOf(a.buffer))
			return finding
		}
		read = cmp.Or(read, finding)
		return nil
	})
	// Which end of a copy is the shorter cannot always be told.
	if write != nil && write.CWE[0] == 787 && (read != nil || copies) {
		write.CWE = []int{787, 125}
	}
	return cmp.Or(write, read)
}

// isTerminated reports whether the function stores a terminator in a buffer, which may stop a loop over it by itself.
func (j *Judge) isTerminated(buffer *node) bool {
	return j.has(j.Body, func(n *node) bool {
		if !n.Is(syntax.Assign, "=") || n.Children[0].Kind != syntax.Index ||
			!j.Equal(n.Children[0].Children[0], buffer) {
			return false
		}
		value, isConstant := j.Constant(n.Children[1])
		return isConstant && value == 0
	})
}

// reportsError reports whether a check's branch returned a negative number or a null pointer.
func (j *Judge) reportsError(c check) bool {
	guard := guardOf(c.test.Node)
	return c.rejects && guard != nil && j.has(guard.Children[1], func(n *node) bool {
		return n.Kind == syntax.Return && len(n.Children) == 1 &&
			(n.Children[0].Bare().Is(syntax.Unary, "-") || n.Children[0].Is(syntax.Name, "NULL"))
	})
}

// isSizeOfSomething reports whether a limit with an ordinary name sized an array or an allocation.
func (j *Judge) isSizeOfSomething(limit *node) bool {
	if limit == nil || j.PathOf(limit) == nil {
		return false
	}
	path := j.PathOf(limit)
	return j.has(j.Body, func(n *node) bool { return j.Callee(n).Traits.Has(idiom.Allocates) && j.Mentions(n, path) })
}

// beyond finds an access that values above limit take out of bounds, from start on. The values were last kept small at
// checked.
func (j *Judge) beyond(checked, start *flow.Step, facts *flow.Facts, values []*node, limit *node,
	report func(access) *Finding) *Finding {
	for _, value := range values {
		if !j.usage(value).has(sizes | copied | compared | followed) {
			continue
		}
		finding := j.pursue(pursuit{
			start: start, facts: facts, excess: excess{values: []*node{value}}, limit: limit,
			sink: func(s *flow.Step, e excess) *Finding {
				accesses := j.accesses(s)
				// Of a copy's two buffers, blame the one that the limit belongs to.
				if n := len(accesses) - 1; n > 0 && accesses[n].node == accesses[n-1].node && limit != nil &&
					!j.measures(limit, j.bufferOf(accesses[n-1].buffer)) && j.pairs(accesses[n].buffer, limit) {
					slices.Reverse(accesses)
				}
				for _, a := range accesses {
					if !j.overruns(a, e, value, limit) {
						continue
					}
					if j.isMadeBefore(checked, a) {
						continue
					}
					other, bounded := j.earlierLimit(checked, value)
					if bounded && (!j.isWeaker(other, limit) || !j.exceeds(other, limit, a)) ||
						e.other != nil && !j.exceeds(e.other, limit, a) {
						continue
					}
					if finding := report(a); finding != nil {
						return finding
					}
				}
				return nil
			},
		})
		if finding != nil {
			return finding
		}
	}
	return nil
}

// isMadeBefore reports whether the same element is used on every route to a check, which then never protected it.
func (j *Judge) isMadeBefore(checked *flow.Step, a access) bool {
	return a.offset != nil && j.EveryRoute(checked, func(edge flow.Edge) flow.Verdict {
		if slices.ContainsFunc(edge.From.Defs, func(def flow.Def) bool { return j.Mentions(a.offset, def.Path) }) {
			return flow.Failed
		}
		if slices.ContainsFunc(edge.From.Nodes, func(n *node) bool {
			return n.Kind == syntax.Index && !flow.IsAddressed(n) && j.Equal(n, a.node)
		}) {
			return flow.Settled
		}
		return flow.Open
	})
}

// exceeds reports whether a remaining limit is too generous for a buffer whose size the lost limit was.
func (j *Judge) exceeds(other, limit *node, a access) bool {
	b := j.bufferOf(a.buffer)
	if !j.measures(limit, b) || j.measures(other, b) {
		return false
	}
	value, isConstant := j.Constant(other)
	elements, known := j.elements(b)
	return !isConstant || known && value > elements && (a.size == nil || j.scalar(a.node).Bits == 8 || j.holdsBytes(b))
}

func (j *Judge) holdsBytes(b buffer) bool {
	v := b.path.Variable
	return b.path.Parent == nil && v != nil && v.Pointers == 0 && idiom.ScalarOf(j.TokensOf(v.Type)).Bits == 8
}

// overruns reports whether out-of-range values take an access outside its buffer.
func (j *Judge) overruns(a access, e excess, checked, limit *node) bool {
	direct := j.grows(a.offset, e.values)
	moved := j.grows(a.buffer, e.values)
	sized := j.grows(a.size, e.values) || j.grows(a.offset, e.counters) || j.copiesLongString(a, checked)
	if !direct && !moved && !sized {
		return false
	}
	b := j.bufferOf(a.buffer)
	if call := j.allocation(b); call != nil && j.involves(call, append(slices.Clip(e.values), checked)) {
		return false
	}
	// The ceiling of an index that an edit has changed is no longer what it was.
	if elements, known := j.elements(b); known && a.offset != nil && j.edit.Kind != edit.KeepOperand &&
		j.ceiling(a.offset) < elements ||
		known && j.ceiling(checked) < elements && a.offset != nil && j.among(e.values, a.offset) {
		return false
	}
	if source := j.Source(checked); source.Is(syntax.Call, "strlen") && j.among(source.Args(), b.node) {
		return false // a string is as long as its length
	}
	if j.measures(limit, b) {
		return true
	}
	if moved && a.offset == nil && j.among(e.values, b.node) && j.Equal(b.node, checked) {
		// A pointer that was compared: the limit must be another pointer.
		return limit != nil && !j.IsFixed(limit)
	}
	if direct || moved {
		return true
	}
	// A length describes its own buffer, however large it is; a read is unsafe only against a limit of that buffer.
	if j.pairs(a.buffer, checked) && (b.path == nil || b.path.Parent == nil || !a.writes) {
		return false
	}
	if !a.writes && !b.isArray {
		return limit != nil && j.pairs(a.buffer, limit)
	}
	return b.path != nil || b.node.Is(syntax.Unary, "&")
}

// copiesLongString reports whether an access is an unbounded copy of the string that length measures.
func (j *Judge) copiesLongString(a access, length *node) bool {
	if !a.writes || a.size != nil || a.node.Kind != syntax.Call {
		return false
	}
	if source := j.Source(length); source != nil {
		length = source
	}
	return j.has(length, func(n *node) bool {
		library := j.Callee(n).Library
		return library != nil && library.Base == "strlen" && len(n.Children) == 2 &&
			j.among(a.node.Children[2:], n.Children[1])
	})
}
