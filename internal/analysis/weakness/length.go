package weakness

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// shortfall reads a check as "have is less than need". need is nil where it is just "more than nothing".
func (j *Judge) shortfall(c check) (have, need *node, ok bool) {
	need, have = c.sides()
	if c.bad.Order == flow.Equal {
		have, need = c.bad.Left, nil
	}
	if have == nil || j.PathOf(have) == nil || j.IsFixed(have) {
		return nil, nil, false
	}
	if c.bad.IsConstant && have == c.bad.Left {
		if !c.bad.Allows(0) {
			return nil, nil, false
		}
		if !c.bad.Allows(1) && c.bad.Order != flow.Unequal {
			need = nil
		}
	}
	return have.Bare(), need, true
}

// earlierFloor reports whether every route to a step has already held a value above something, and
// the least constant that it is then known to reach; -1 if that is unknown.
func (j *Judge) earlierFloor(at *flow.Step, value *node) (floor int64, bounded bool) {
	path, values := j.PathOf(value), []*node{value}
	floor = 1 << 40
	open := j.SomeRouteFails(at, func(edge flow.Edge) flow.Verdict {
		if r := j.Relation(edge); r != nil && edge.From != at && j.holdsUp(r, values) {
			if !r.IsConstant {
				floor = -1
			} else if floor = min(floor, r.Value); !r.Allows(r.Value) && floor == r.Value {
				floor++
			}
			return flow.Settled
		}
		def := edge.From.DefOf(path)
		if def == nil && j.asserts(edge.From, path) || def != nil && (def.Node.Is(syntax.Update, "++") ||
			def.Kind == flow.Assigned && j.isPositive(def.Value)) {
			floor = -1
			return flow.Settled
		}
		if def != nil {
			return flow.Failed
		}
		return flow.Open
	})
	return floor, !open
}

func (j *Judge) isPositive(n *node) bool {
	if value, ok := j.Constant(n); ok {
		return value > 0
	}
	n = n.Bare()
	return j.IsFixed(n) || n.Is(syntax.Binary, "+") && j.isPositive(n.Children[1]) || n.Is(syntax.Binary, "<<") &&
		j.IsFixed(n.Children[0]) ||
		n.Kind == syntax.Call && maximumWords.In(n.Text) || n.Kind == syntax.Ternary
}

var maximumWords = idiom.NewVocabulary(`max ffmax clamp`)

// holdsUp reports whether a relation keeps one of the values above zero or above something else.
func (j *Judge) holdsUp(r *flow.Relation, values []*node) bool {
	if j.grows(r.Left, values) {
		if r.IsConstant {
			return !r.Allows(0) && (r.Order&flow.Less == 0 || r.Value == 0)
		}
		return r.Order&flow.Less == 0
	}
	return j.grows(r.Right, values) && r.Order&flow.Greater == 0
}

// whileShort walks on from a check as long as a value stays too small, and looks at each step with sink.
func (j *Judge) whileShort(c check, value *node, sink func(*flow.Step) *Finding) *Finding {
	path, values := j.PathOf(value), []*node{value}
	return search(j, c.resume, j.facts(c), false, func(s *flow.Step, _ bool) (bool, *Finding, bool) {
		if j.asserts(s, path) {
			return false, nil, false
		}
		finding := sink(s)
		return false, finding, s.DefOf(path) == nil && !j.askedAbout(s, func(arg *node) bool {
			return j.ownerOf(arg, path)
		})
	}, func(edge flow.Edge, _ bool) (bool, bool) {
		r := j.Relation(edge)
		return false, r == nil || !j.holdsUp(r, values) && (!j.involves(r.Left, values) || j.grows(r.Left, values))
	})
}

func (j *Judge) liftedLength(c check) *Finding {
	have, need, ok := j.shortfall(c)
	if !ok || c.repair != nil {
		return nil
	}
	if name := j.PathOf(have).Name; !idiom.IsLength(name) && !idiom.IsCount(name) {
		return nil
	}
	return j.whileShort(c, have, func(s *flow.Step) *Finding {
		for _, a := range j.accesses(s) {
			if !j.needs(a, have, need) {
				continue
			}
			if floor, bounded := j.earlierFloor(c.test, have); bounded {
				if index, known := j.Constant(cmp.Or(a.offset, a.node)); !known || floor < 0 || index < floor {
					continue
				}
			}
			return found(ShortInput, a.pastEnd(have), a.node,
				"%s can lie beyond the %s elements that are there: the check %s is gone.",
				a.node, have, c.test.Node)
		}
		return nil
	})
}

// needs reports whether an access is to the buffer that have measures, and within what need promised.
func (j *Judge) needs(a access, have, need *node) bool {
	b := j.bufferOf(a.buffer)
	if b.path == nil || b.isArray || j.involves(a.size, []*node{have}) || j.involves(a.offset, []*node{have}) ||
		a.node.Kind == syntax.Call && a.size == nil {
		return false
	}
	if a.node.Kind == syntax.Arrow && need != nil && b.path.Parent == nil && !j.PathOf(have).Within(b.path) &&
		j.allocation(b) == nil &&
		j.has(need, func(n *node) bool {
			return n.Kind == syntax.Sizeof && j.names(n, func(s string) bool { return s == b.path.Name })
		}) &&
		!a.writes {
		// The length was compared with sizeof(*p), and p was cast from other bytes or handed in.
		source := j.Source(b.node)
		return source == nil && b.path.Variable != nil && b.path.Variable.IsParam() ||
			source != nil && source.Kind != syntax.Unary
	}
	// A length that is measured up to a pointer says nothing of what lies after it.
	if source := j.Source(have); !j.pairs(a.buffer, have) || source.Is(syntax.Binary, "-") &&
		j.Equal(source.Children[0], b.node) {
		return false
	}
	wanted, known := int64(1), true
	if need != nil {
		wanted, known = j.Constant(need)
	}
	// The list of arguments ends in a null pointer, which is harmless until it is followed.
	if index, _ := j.Constant(cmp.Or(a.offset, a.node)); b.path.Name == "argv" && index == 1 &&
		!j.isFollowedAtOnce(a.node) {
		return false
	}
	// Even an empty string or argument list has its terminator, and a structure's own buffer is seldom empty.
	if index, _ := j.Constant(cmp.Or(a.offset, a.node)); known && wanted <= 1 && index == 0 &&
		(b.path.Parent != nil || b.path.Name == "argv") {
		return false
	}
	if reach := cmp.Or(a.offset, a.size); reach != nil {
		if value, isConstant := j.Constant(reach); isConstant {
			return !known || value <= wanted && (need != nil || value == 0)
		}
		terms, _ := j.terms(need)
		return need != nil && (j.IsFixed(reach) || j.involves(reach, terms))
	}
	return true
}

func (j *Judge) isFollowedAtOnce(pointer *node) bool {
	return j.PathOf(pointer) != nil && j.dereference(j.StepOf(pointer), aliases{j.PathOf(pointer)}) != nil
}

func (j *Judge) liftedUnderflow(c check) *Finding {
	have, need, ok := j.shortfall(c)
	if !ok || c.bad.Order == flow.Unequal || !j.usage(have).has(lessened) || j.scalar(have).Float {
		return nil
	}
	return j.whileShort(c, have, func(s *flow.Step) *Finding {
		at := slices.IndexFunc(s.Nodes, func(n *node) bool { return j.subtracts(n, have, need) })
		if at < 0 {
			return nil
		}
		difference := s.Nodes[at]
		if floor, bounded := j.earlierFloor(c.test, have); bounded {
			if amount, known := j.Constant(difference.Children[len(difference.Children)-1]); !known || floor < 0 ||
				amount <= floor {
				return nil
			}
		}
		finding := j.pursue(pursuit{start: s, excess: excess{values: []*node{difference}},
			negative: j.staysSigned(difference), sink: func(later *flow.Step, e excess) *Finding {
				for _, a := range j.accesses(later) {
					if j.staysNegative(a.offset, e.values) || j.staysNegative(a.size, e.values) &&
						!systemCalls[a.node.Text] {
						if a.offset != nil && !j.scalar(have).Unsigned {
							return found(LowerBound, []int{a.cwe()}, a.node,
								"%s can lie before its buffer: the check %s is gone.", a.node, c.test.Node)
						}
						return found(Underflow, []int{191, a.cwe()}, a.node,
							"%s can go below zero and then takes %s out of bounds: the check %s is gone.", difference,
							a.node, c.test.Node)
					}
				}
				return nil
			}})
		if finding == nil && j.scalar(have).Unsigned && j.scalar(have).Bits >= 32 && need != nil && c.rejects &&
			c.alone &&
			(idiom.IsLength(j.PathOf(have).Name) || j.scalar(need).Unsigned) {
			return found(Underflow, []int{191}, difference, "The unsigned %s can wrap around: the check %s is gone.",
				difference, c.test.Node)
		}
		return finding
	})
}

// staysSigned reports whether a difference is stored in a signed variable, where a later test can see that it is
// negative.
func (j *Judge) staysSigned(difference *node) bool {
	store := j.storeOf(difference)
	return store != nil && j.scalar(store).Signed()
}

// subtracts reports whether n takes from have no more than need, so that the check kept it from going below zero.
func (j *Judge) subtracts(n, have, need *node) bool {
	if n.Is(syntax.Update, "--") {
		return n.First != n.Children[0].First && j.Equal(n, have)
	}
	if !n.Is(syntax.Binary, "-") && !n.Is(syntax.Assign, "-=") || !j.Equal(n.Children[0], have) {
		return false
	}
	amount, isConstant := j.Constant(n.Children[1])
	if need == nil {
		return isConstant && amount == 1
	}
	wanted, known := j.Constant(need)
	return j.Equal(n.Children[1], need) || isConstant && known && 0 < amount && amount <= wanted
}

func (j *Judge) liftedZeroCheck(c check) *Finding {
	value, need, ok := j.shortfall(c)
	if !ok || need != nil && !j.IsFixed(need) || !j.usage(value).has(divides) || j.scalar(value).Float {
		return nil
	}
	if c, ok = j.narrowed(c, j.Relate(value, flow.Equal, nil)); !ok {
		return nil
	}
	finding := j.whileShort(c, value, func(s *flow.Step) *Finding {
		for _, n := range s.Nodes {
			divisor := j.Callee(n).Library.Arg(n, "/")
			if (n.Kind == syntax.Binary || n.Kind == syntax.Assign) && (n.Text[0] == '/' || n.Text[0] == '%') &&
				!j.isFloating(n) {
				divisor = n.Children[1]
			}
			if divisor != nil && j.hasFactor(divisor, value) {
				return found(ZeroDivisor, []int{369}, n, "%s can be zero in %s: the check %s is gone.", value, n,
					c.test.Node)
			}
		}
		return nil
	})
	if finding != nil {
		if _, bounded := j.earlierFloor(c.test, value); bounded {
			return nil
		}
	}
	return finding
}

// isFloating reports whether an expression shows that it is computed in floating point, where division does not trap.
func (j *Judge) isFloating(n *node) bool {
	return j.has(n, func(m *node) bool {
		_, integer := syntax.NumberValue(m.Text)
		return m.Kind == syntax.Number && !integer || (m.Kind == syntax.Name || m.Kind == syntax.Cast) &&
			j.scalar(m).Float
	})
}
