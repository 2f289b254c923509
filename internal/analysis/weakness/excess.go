package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// excess is the set of values that are out of range along one route.
type excess struct {
	values []*node
	// counters are the values that are only as large as a loop over one of the others makes them.
	counters []*node
	// other, if set, is a weaker limit that the values still have to respect.
	other *node
}

func (j *Judge) among(values []*node, n *node) bool {
	return slices.ContainsFunc(values, func(v *node) bool { return j.Equal(v, n) })
}

// grows reports whether an expression goes out of range along with one of the values.
func (j *Judge) grows(n *node, values []*node) bool {
	if n == nil || len(values) == 0 {
		return false
	}
	for ; n.IsWrapper(); n = n.Children[len(n.Children)-1] {
		if bits := j.scalar(n).Bits; n.Kind == syntax.Cast && bits > 0 && bits <= 16 {
			return false
		}
	}
	if j.among(values, n) {
		return true
	}
	switch n.Kind {
	case syntax.Binary:
		switch n.Text {
		case "+", "*":
			return j.grows(n.Children[0], values) || j.grows(n.Children[1], values)
		case "-":
			return j.grows(n.Children[0], values) && !j.grows(n.Children[1], values)
		case "/", "<<", ">>":
			return j.grows(n.Children[0], values)
		}
	case syntax.Unary:
		element := n.Children[0].Bare()
		return n.Text == "&" && element.Kind == syntax.Index &&
			(j.grows(element.Children[1], values) || j.grows(element.Children[0], values))
	case syntax.Call:
		return isByteSwap(n) && j.grows(n.Children[1], values)
	default:
	}
	return false
}

var byteOrderWords = idiom.NewVocabulary(`cpu ntohs ntohl htons htonl`)

func isByteSwap(call *node) bool {
	return call.Kind == syntax.Call && len(call.Children) == 2 && byteOrderWords.In(call.Text)
}

// terms splits an expression into the variable parts that raise it and those that lower it.
func (j *Judge) terms(n *node) (raising, lowering []*node) {
	if n == nil || j.IsFixed(n) {
		return nil, nil
	}
	n = n.Bare()
	if n.Kind != syntax.Binary {
		if j.PathOf(n) != nil || n.Kind == syntax.Call {
			return []*node{n}, nil
		}
		return nil, nil
	}
	raising, lowering = j.terms(n.Children[0])
	up, down := j.terms(n.Children[1])
	switch n.Text {
	case "+", "*":
		return append(raising, up...), append(lowering, down...)
	case "-":
		return append(raising, down...), append(lowering, up...)
	case "/", "<<", ">>":
		return raising, lowering
	}
	return nil, nil
}

// carry follows out-of-range values through a step's definitions.
func (j *Judge) carry(values []*node, s *flow.Step) []*node {
	for _, def := range s.Defs {
		raised := def.Value != nil && j.grows(def.Value, values) && j.scalar(def.Node).Bits != 8
		if def.Kind == flow.Modified {
			operator := def.Node.Text
			if operator == "++" || operator == "+=" || operator == "*=" || operator == "<<=" {
				if raised && !j.among(values, def.Node) {
					values = append(slices.Clip(values), def.Node)
				}
				continue
			}
			if operator == "--" || operator == "-=" && j.IsFixed(def.Value) {
				continue
			}
			raised = false
		}
		stale := func(v *node) bool { return j.Mentions(v, def.Path) }
		if slices.ContainsFunc(values, stale) {
			values = slices.DeleteFunc(slices.Clone(values), stale)
		}
		if raised {
			values = append(slices.Clip(values), def.Node)
		}
	}
	return values
}

// involves reports whether an expression depends on any of the values, in whatever way.
func (j *Judge) involves(n *node, values []*node) bool {
	if n == nil {
		return false
	}
	if n = n.Bare(); j.among(values, n) {
		return true
	}
	return j.PathOf(n) == nil && slices.ContainsFunc(n.Children, func(child *node) bool {
		return j.involves(child, values)
	})
}

// pursuit is a search for an operation that out-of-range values make unsafe.
type pursuit struct {
	start  *flow.Step
	facts  *flow.Facts
	excess excess
	// negative is set when the values are below zero; otherwise they exceed limit, which may be nil.
	negative bool
	limit    *node
	// sink looks at one step.
	sink func(*flow.Step, excess) *Finding
}

func (j *Judge) pursue(p pursuit) *Finding {
	return search(j, p.start, p.facts, p.excess, func(s *flow.Step, e excess) (excess, *Finding, bool) {
		for _, v := range e.values {
			if path := j.PathOf(v); path != nil && j.asserts(s, path) {
				return e, nil, false
			}
		}
		if finding := p.sink(s, e); finding != nil {
			return e, finding, false
		}
		if j.adapts(s, e.values) {
			return e, nil, false
		}
		e.values, e.counters = j.carry(e.values, s), j.carry(e.counters, s)
		return e, nil, len(e.values) > 0
	}, func(edge flow.Edge, e excess) (excess, bool) { return j.across(p, edge, e) })
}

// adapts reports whether a step may deal with any value: by making room for it, or by having it checked.
func (j *Judge) adapts(s *flow.Step, values []*node) bool {
	given := func(arg *node) bool { return j.involves(arg, values) }
	if s.Kind == flow.Choice && s.Node != nil && given(s.Node) || j.askedAbout(s, given) {
		return true
	}
	return slices.ContainsFunc(s.Nodes, func(n *node) bool {
		traits := j.Callee(n).Traits
		return traits.Has(idiom.Grows) || traits.Has(idiom.Allocates) && slices.ContainsFunc(n.Args(), given)
	})
}

// across says what a test's outcome does to out-of-range values, and whether they can pass it.
func (j *Judge) across(p pursuit, edge flow.Edge, e excess) (excess, bool) {
	r := j.Relation(edge)
	if r == nil {
		return e, true
	}
	if j.involves(r.Right, e.counters) || j.involves(r.Left, e.counters) && !j.involves(r.Right, e.values) {
		if !j.involves(r.Left, e.values) && r.Order != flow.Unequal {
			e.counters = nil
		}
	}
	subject, other, order := r.Left, r.Right, r.Order
	if !j.involves(subject, e.values) {
		subject, other, order = other, subject, order.Flipped()
	}
	switch {
	case !j.involves(subject, e.values) || order == flow.Unequal:
		return e, true
	case !j.grows(subject, e.values) || order == flow.Equal:
		return e, false
	case p.negative:
		// Compared with an unsigned value, a negative one counts as huge.
		return e, order&flow.Greater == 0 && (other == nil || !j.isUnsigned(other) && !j.isUnsigned(subject))
	}
	loops := edge.From.Node.Statement().Kind.IsLoop() && other != nil && !j.IsFixed(other) && j.PathOf(other) != nil
	if order&flow.Less == 0 {
		if loops {
			e.counters = append(slices.Clip(e.counters), other)
		}
		return e, true
	}
	if loops && j.isCounter(other, edge.From.Node.Statement()) {
		return e, true
	}
	if e.other != nil || !j.isWeaker(other, p.limit) {
		return e, false
	}
	e.other = other
	return e, true
}

// isCounter reports whether a loop steps a variable upwards.
func (j *Judge) isCounter(variable, loop *node) bool {
	return j.has(loop, func(n *node) bool {
		return (n.Is(syntax.Update, "++") || n.Is(syntax.Assign, "+=")) && j.Equal(n, variable)
	})
}

// isWeaker reports whether a second limit on a value may let through what the first kept out.
func (j *Judge) isWeaker(other, limit *node) bool {
	if other == nil || limit == nil || j.Equal(other, limit) {
		return false
	}
	if !j.IsFixed(other) {
		return j.IsFixed(limit)
	}
	otherValue, otherKnown := j.Constant(other)
	value, known := j.Constant(limit)
	return otherKnown && (!known || otherValue > value+1)
}

func (j *Judge) isUnsigned(n *node) bool {
	if j.scalar(n).Unsigned && j.scalar(n).Bits >= 32 {
		return true
	}
	n = n.Bare()
	switch n.Kind {
	case syntax.Sizeof:
		return true
	case syntax.Number:
		return n.Text[len(n.Text)-1]|0x20 == 'u'
	case syntax.Call:
		return flow.IsElementCount(n) || n.Text == "strlen"
	case syntax.Binary:
		return n.Outer().Kind != syntax.Cast && (j.isUnsigned(n.Children[0]) || j.isUnsigned(n.Children[1]))
	default:
		return false
	}
}

// earlierLimit looks backwards from a step for what already keeps a value small. bounded is set when
// every route has something; other is then the one limit that was compared with, if there is just one.
func (j *Judge) earlierLimit(at *flow.Step, value *node) (other *node, bounded bool) {
	values, path, limits := []*node{value}, j.PathOf(value), 0
	open := j.SomeRouteFails(at, func(edge flow.Edge) flow.Verdict {
		if r := j.Relation(edge); r != nil && edge.From != at {
			limit, order := r.Right, r.Order
			if j.grows(r.Right, values) {
				limit, order = r.Left, order.Flipped()
			} else if !j.grows(r.Left, values) {
				order = flow.AnyOrder
			}
			if order&flow.Greater == 0 {
				if other == nil || limit == nil || !j.Equal(other, limit) {
					other, limits = limit, limits+1
				}
				return flow.Settled
			}
		}
		if path == nil {
			return flow.Open
		}
		if def := edge.From.DefOf(path); def != nil {
			if def.Kind == flow.Assigned && def.Path == path && j.isSmall(def.Value) ||
				def.Node.Is(syntax.Assign, "&=") ||
				def.Node.Is(syntax.Assign, "%=") || def.Path == path && def.Node.Parent.Kind == syntax.MacroLoop {
				limits += 2
				return flow.Settled
			}
			if def.Node.Text != "--" && def.Node.Text != "-=" {
				return flow.Failed
			}
		}
		if j.asserts(edge.From, path) || edge.From.Kind == flow.Choice && edge.From.Node != nil &&
			j.grows(edge.From.Node, values) {
			limits += 2
			return flow.Settled
		}
		return flow.Open
	})
	if limits != 1 {
		other = nil
	}
	return other, !open
}

// isSmall reports whether an expression bounds its own value.
func (j *Judge) isSmall(n *node) bool {
	n = n.Bare()
	if n.Is(syntax.Binary, ">>") {
		bits, _ := j.Constant(n.Children[1])
		return bits >= 16 || j.isSmall(n.Children[0]) || j.scalar(n.Children[0]).Bits == 8
	}
	return j.IsFixed(n) || n.Is(syntax.Binary, "&") || n.Is(syntax.Binary, "%") || n.Kind == syntax.Ternary ||
		j.Callee(n).Traits.Has(idiom.Minimum) || n.Is(syntax.Call, "clamp") || n.Is(syntax.Call, "strnlen") ||
		n.Kind == syntax.Call && j.Callee(n).Library.Arg(n, "w") != nil && j.Callee(n).Library.Arg(n, "f") == nil
}
