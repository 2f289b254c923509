package weakness

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var integerWords = idiom.NewVocabulary(`size ssize int uint long ulong llong ullong u s off shrt ushrt ptrdiff sizet`)

// isTypeMaximum reports whether n is the largest value of an integer type.
func (j *Judge) isTypeMaximum(n *node) bool {
	switch n.Kind {
	case syntax.Name:
		stem, isMax := strings.CutSuffix(n.Text, "_MAX")
		return isMax && integerWords[strings.ToLower(strings.TrimRight(strings.TrimSuffix(stem, "_T"), "0123456789"))]
	case syntax.Number:
		value, _ := syntax.NumberValue(n.Text)
		return value == 1<<31-1 || value == 1<<32-1
	case syntax.Cast:
		value, _ := j.Constant(n)
		return value == -1 && j.scalar(n).Unsigned
	default:
		return n.Is(syntax.Unary, "~") && strings.HasPrefix(n.Children[0].Bare().Text, "0")
	}
}

func (j *Judge) liftedOverflow(c check) *Finding {
	large, limit := c.sides()
	if large == nil || limit == nil || c.repair != nil {
		return nil
	}
	if finding := j.liftedWrapTest(c, large, limit); finding != nil {
		return finding
	}
	divided := limit.Bare().Is(syntax.Binary, "/")
	if !j.has(limit, j.isTypeMaximum) && !divided {
		return nil
	}
	values, _ := j.terms(large)
	values = slices.DeleteFunc(values, func(v *node) bool { _, bounded := j.earlierLimit(c.test, v); return bounded })
	operator := map[string]string{"/": "*", "-": "+", ">>": "<<"}[limit.Bare().Text]
	return j.pursue(pursuit{start: c.resume, facts: j.facts(c), excess: excess{values: values},
		sink: func(s *flow.Step, e excess) *Finding {
			for _, n := range s.Nodes {
				switch {
				case n.Kind == syntax.Cast || n.Is(syntax.Assign, "=") || n.Kind == syntax.Declarator &&
					len(n.Children) > 0:
					if to, from := j.scalar(n), n.Children[len(n.Children)-1]; operator == "" && to.Bits > 0 &&
						to.Bits < 64 && !to.Float &&
						j.grows(from, e.values) && j.scalar(from) != to {
						return found(Conversion, []int{681, 190}, n,
							"%s can lose its high bits in %s: the check %s is gone.", from, n, c.test.Node)
					}
				case (n.Kind == syntax.Binary || n.Kind == syntax.Assign) &&
					strings.TrimSuffix(n.Text, "=") == operator:
					matches := !divided || j.has(limit, j.isTypeMaximum) || j.has(n, func(m *node) bool {
						return j.Equal(m, limit.Bare().Children[1])
					})
					if matches && (j.grows(n.Children[0], e.values) || j.grows(n.Children[1], e.values)) &&
						!j.isFloating(n) {
						return found(Overflow, []int{190}, n, "%s can overflow: the check %s is gone.", n, c.test.Node)
					}
				}
			}
			return nil
		}})
}

// liftedCountLimit handles an ordinary limit on a count that is then multiplied into the size of an allocation.
func (j *Judge) liftedCountLimit(c check) *Finding {
	count, limit := c.sides()
	if !c.rejects || !c.alone || count == nil || !j.looksLikeLimit(limit) || !j.IsFixed(limit) ||
		j.scalar(count).Bits < 32 || j.scalar(count).Float || !j.isUnchecked(count) {
		return nil
	}
	return j.pursue(pursuit{start: c.resume, facts: j.facts(c), excess: excess{values: []*node{count}},
		sink: func(s *flow.Step, e excess) *Finding {
			for _, n := range s.Nodes {
				if !n.Is(syntax.Binary, "*") || !j.grows(n, e.values) {
					continue
				}
				// A 32-bit count times a sizeof is computed in 64 bits.
				if j.scalar(count).Bits == 64 || !j.has(n, func(m *node) bool {
					return m.Kind == syntax.Sizeof || j.scalar(m).Bits == 64
				}) {
					return j.wrappedSize(n, "the check on its factor is gone")
				}
			}
			return nil
		}})
}

// liftedWrapTest handles "a + b < a", with the sum spelled out or held in a variable.
func (j *Judge) liftedWrapTest(c check, operand, sum *node) *Finding {
	addition := sum.Bare()
	if source := j.Source(sum); source != nil {
		addition = source
	}
	if !c.rejects || !addition.Is(syntax.Binary, "+") || !j.among(addition.Children, operand) || j.IsFixed(operand) ||
		j.isPointer(operand) {
		return nil
	}
	return j.seek(c.resume, j.facts(c), func(s *flow.Step) (*Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind != syntax.Assign && n.Kind != syntax.Declarator && j.Equal(n, sum) && flow.IsRead(n) {
				return found(Overflow, []int{190}, n,
					"%s can have wrapped around where it is used: the check %s is gone.", addition, c.test.Node), false
			}
		}
		return nil, !slices.ContainsFunc(s.Defs, func(def flow.Def) bool { return j.Mentions(sum, def.Path) })
	})
}

// sizing returns the allocation that one of the values gives its size to in a step, or nil.
func (j *Judge) sizing(s *flow.Step, values []*node) *node {
	for _, n := range s.Nodes {
		if j.Callee(n).Traits.Has(idiom.Allocates) && slices.ContainsFunc(n.Args(), func(arg *node) bool {
			return j.grows(arg, values)
		}) {
			return n
		}
	}
	return nil
}

// wrappedSize reports the allocation whose size comes from a product that now wraps at 32 bits.
func (j *Judge) wrappedSize(product *node, reason string) *Finding {
	own := j.StepOf(product)
	if !j.Reachable(own) {
		return nil
	}
	return j.pursue(pursuit{start: own, excess: excess{values: []*node{product}},
		sink: func(s *flow.Step, e excess) *Finding {
			if call := j.sizing(s, e.values); call != nil {
				return found(Overflow, []int{190}, product, "%s can overflow and make %s too small: "+reason+".",
					product,
					call)
			}
			return nil
		}})
}

// droppedWidening handles (size_t)a * b that loses its cast.
func (j *Judge) droppedWidening(cast *node) *Finding {
	product := cast.Parent
	if !product.Is(syntax.Binary, "*") || j.scalar(cast).Bits != 64 || j.scalar(cast).Float {
		return nil
	}
	value, other := cast.Children[1], product.Children[0]
	if other == cast {
		other = product.Children[1]
	}
	factor, _ := j.Constant(other)
	if j.scalar(value).Bits != 32 || j.scalar(other).Bits != 32 && factor < 2 || !j.isUnchecked(value) {
		return nil
	}
	return j.wrappedSize(product, "it is now computed in 32 bits")
}

// changedType handles a local variable that became narrower or signed.
func (j *Judge) changedType(specifiers *node, now []syntax.Token) *Finding {
	declaration := specifiers.Parent
	if declaration.Kind != syntax.Declaration || len(declaration.Children) != 2 {
		return nil
	}
	variable := declaration.Children[1]
	was, is := j.scalar(variable), idiom.ScalarOf(now)
	// A typedef from another project may not exist here.
	if slices.ContainsFunc(now, func(t syntax.Token) bool { return t.Kind == syntax.TokenName }) {
		return nil
	}
	if was.Bits < 32 || was.Float || is.Bits == 0 || is.Bits > was.Bits || j.Variable(variable.Text).Shadowed {
		return nil
	}
	path := j.PathOf(variable)
	for _, n := range j.within(j.Body) {
		if n.Kind != syntax.Assign && n.Kind != syntax.Declarator || j.PathOf(n) != path {
			continue
		}
		s := j.StepOf(n)
		def := s.DefOf(path)
		if def == nil || def.Kind != flow.Assigned || !j.Reachable(s) || s.Kind != flow.Eval || len(s.Next) == 0 ||
			j.isSmall(def.Value) {
			continue
		}
		value := def.Value.Bare()
		if is.Bits < was.Bits && value.Is(syntax.Binary, "*") && slices.ContainsFunc(value.Children, j.isUnchecked) {
			if finding := j.wrappedSize(value, "the variable that holds it is now narrower"); finding != nil {
				return finding
			}
		}
		if was.Unsigned && is.Signed() && !j.isNatural(def.Value) {
			if finding := j.passesAsNegative(s, def); finding != nil {
				return finding
			}
		}
	}
	return nil
}

// passesAsNegative finds an access that a check for "too large" no longer protects, now that the value can be negative.
func (j *Judge) passesAsNegative(s *flow.Step, def *flow.Def) *Finding {
	values := []*node{def.Node}
	var upper *node
	return search(j, s.Next[0], nil, false, func(s *flow.Step, checked bool) (bool, *Finding, bool) {
		for _, a := range j.accesses(s) {
			if checked && (j.staysNegative(a.offset, values) || j.staysNegative(a.size, values) &&
				!systemCalls[a.node.Text]) {
				return false, found(Conversion, []int{681, a.cwe()}, a.node,
						"A large value is now negative, passes the check %s and takes %s out of bounds.", upper,
						a.node),
					false
			}
		}
		return checked, nil, s.DefOf(def.Path) == nil && !j.adapts(s, values)
	}, func(edge flow.Edge, checked bool) (bool, bool) {
		r := j.Relation(edge)
		if r == nil || !j.involves(r.Left, values) && !j.involves(r.Right, values) || r.Order == flow.Unequal {
			return checked, true
		}
		// The comparison must itself be signed.
		_, isConstant := j.Constant(cmp.Or(r.Right, r.Left))
		signed := r.Right != nil && (isConstant && !j.isUnsigned(r.Right) || j.scalar(r.Right).Signed())
		if !signed || r.Left.Kind != syntax.Name || r.Order&flow.Greater != 0 || r.Order == flow.Equal {
			return checked, false
		}
		upper = edge.From.Node
		return true, true
	})
}
