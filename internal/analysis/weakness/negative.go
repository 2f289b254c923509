package weakness

import (
	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (j *Judge) liftedNegative(c check) *Finding {
	value := c.bad.Left.Bare()
	if !c.bad.IsConstant || !c.bad.Allows(-1) || c.bad.Allows(1) || j.PathOf(value) == nil {
		return nil
	}
	// "n <= 0" says nothing of the sign unless the type does.
	if s := j.scalar(value); s.Unsigned || c.bad.Allows(0) && (!s.Signed() || !c.rejects) {
		return nil
	}
	if !j.usage(value).has(sizes | copied) {
		return nil
	}
	c, possible := j.narrowed(c, j.Relate(value, flow.Less, nil))
	if !possible {
		return nil
	}
	finding := j.pursue(pursuit{
		start: c.resume, facts: j.facts(c), excess: excess{values: []*node{value}}, negative: true,
		sink: func(s *flow.Step, e excess) *Finding {
			for _, a := range j.accesses(s) {
				if a.offset != nil && j.staysNegative(a.offset, e.values) || j.staysNegative(a.size, e.values) &&
					!systemCalls[a.node.Text] {
					return found(LowerBound, []int{a.cwe()}, a.node,
						"%s can be negative at %s, which then lies outside its buffer: the check %s is gone.", value,
						a.node, c.test.Node)
				}
			}
			return nil
		},
	})
	if finding == nil || !j.mayBeNegative(c.test, value) {
		return nil
	}
	return finding
}

// systemCalls refuse a size that is absurdly large.
var systemCalls = idiom.NewVocabulary(
	`read pread recv recvfrom readlink write pwrite send sendto copy_to_user copy_from_user fgets`)

// staysNegative reports whether an expression is one of the values, perhaps scaled or made smaller still.
func (j *Judge) staysNegative(n *node, values []*node) bool {
	return j.grows(n, values) && !j.has(n, func(m *node) bool { return m.Is(syntax.Binary, "+") })
}

// mayBeNegative reports whether some route reaches a step with nothing ruling out a negative value.
func (j *Judge) mayBeNegative(at *flow.Step, value *node) bool {
	path, values := j.PathOf(value), []*node{value}
	return j.SomeRouteFails(at, func(edge flow.Edge) flow.Verdict {
		if r := j.Relation(edge); r != nil && edge.From != at && r.Order != flow.Unequal {
			if j.grows(r.Left, values) &&
				(r.Order&flow.Less == 0 || j.isUnsigned(r.Left) || r.Right != nil && j.isUnsigned(r.Right)) ||
				j.grows(r.Right, values) && (r.Order&flow.Greater == 0 || j.isUnsigned(r.Left)) {
				return flow.Settled
			}
		}
		def := edge.From.DefOf(path)
		switch {
		case def == nil && j.asserts(edge.From, path):
			return flow.Settled
		case def == nil || def.Node.Is(syntax.Update, "++"):
			return flow.Open
		case def.Kind == flow.Assigned && j.isNatural(def.Value):
			return flow.Settled
		}
		return flow.Failed
	})
}

func (j *Judge) isNatural(n *node) bool {
	if j.ceiling(n) < noCeiling {
		return true
	}
	n = n.Bare()
	return n.Is(syntax.Binary, "&") || n.Is(syntax.Call, "strlen") || n.Is(syntax.Call, "abs") ||
		n.Kind == syntax.Sizeof
}
