package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// droppedMinimum handles min(a, b) and a < b ? a : b, of which kept stays.
func (j *Judge) droppedMinimum(n, kept *node) *Finding {
	if len(n.Children) < 3 || j.IsFixed(kept) {
		return nil
	}
	limit := n.Children[len(n.Children)-1]
	if limit == kept {
		limit = n.Children[len(n.Children)-2]
	}
	if n.Kind == syntax.Ternary {
		r := j.relation(n.Children[0], kept.Role == syntax.RoleBody)
		if r.Right == nil || (!j.Equal(r.Left, kept) || r.Order&flow.Greater != 0) &&
			(!j.Equal(r.Right, kept) || r.Order&flow.Less != 0) {
			return nil
		}
	}
	return j.unclamped(n, kept, limit)
}

// removedClamp handles the deletion of "n = min(n, limit)" and of "n &= mask".
func (j *Judge) removedClamp(assignment *node) *Finding {
	if assignment.Kind != syntax.Assign {
		return nil
	}
	value, limit := assignment.Children[0], assignment.Children[1].Bare()
	if assignment.Text == "=" && j.Callee(limit).Traits.Has(idiom.Minimum) && len(limit.Children) >= 3 {
		a, b := limit.Children[len(limit.Children)-2], limit.Children[len(limit.Children)-1]
		if limit = a; j.Equal(a, value) {
			limit = b
		} else if !j.Equal(b, value) {
			return nil
		}
	} else if assignment.Text != "%=" && (assignment.Text != "&=" || j.has(limit, func(n *node) bool {
		return n.Text == "~"
	})) {
		return nil
	}
	own := j.StepOf(assignment)
	if j.PathOf(value) == nil || !j.looksLikeLimit(limit) {
		return nil
	}
	return j.beyond(own, own, j.Holding(own), []*node{value}, limit, func(a access) *Finding {
		if b := j.bufferOf(a.buffer); b.path.IsParam() && !j.IsFixed(limit) && !j.measures(limit, b) &&
			!j.pairs(a.buffer, limit) {
			return nil // the limit is not the size of the caller's buffer
		}
		return found(UpperBound, []int{a.cwe()}, a.node, "%s can run past the end of its buffer: %s is gone.", a.node,
			assignment)
	})
}

func (j *Judge) droppedMask(n *node) *Finding {
	value, limit := n.Children[0].Bare(), n.Children[1]
	// Only a mask of the low bits is a bound.
	if mask, ok := j.Constant(limit); n.Text == "&" &&
		(ok && mask&(mask+1) != 0 || !ok && !limit.Bare().Is(syntax.Binary, "-")) {
		return nil
	}
	if mask, _ := j.Constant(limit); n.Text == "&" && mask >= 0xff && j.scalar(value).Bits <= 8 {
		return nil // it may only undo a sign extension
	}
	if j.PathOf(value) == nil || !j.looksLikeLimit(limit) {
		return nil
	}
	return j.unclamped(n, value, limit)
}

// wasLimited reports whether a value, or the place that it was copied from, has been held below something on every
// route to a step.
func (j *Judge) wasLimited(at *flow.Step, value *node) bool {
	_, bounded := j.earlierLimit(at, value)
	if source := j.Source(value); !bounded && source != nil && j.PathOf(source) != nil && j.StepOf(source) != nil {
		_, bounded = j.earlierLimit(j.StepOf(source), source)
	}
	return bounded
}

// unclamped follows the result of clamp, which is now kept alone and so may exceed limit.
func (j *Judge) unclamped(clamp, kept, limit *node) *Finding {
	own := j.StepOf(clamp)
	if !j.Reachable(own) || !j.looksLikeLimit(limit) {
		return nil
	}
	before := own
	if clamp.Kind == syntax.Ternary {
		before = j.Before(clamp.Statement())
	}
	terms, _ := j.terms(kept)
	if len(terms) == 0 || slices.ContainsFunc(terms, func(term *node) bool { return j.wasLimited(before, term) }) {
		return nil
	}
	return j.pursue(pursuit{
		start: own, facts: j.Holding(own), excess: excess{values: []*node{clamp}}, limit: limit,
		sink: func(s *flow.Step, e excess) *Finding {
			for _, a := range j.accesses(s) {
				// With two lengths, only the one that belongs to the buffer protects it.
				b := j.bufferOf(a.buffer)
				owned := j.measures(limit, b) || j.pairs(a.buffer, limit) || j.IsFixed(limit) && !j.measures(kept, b) &&
					(a.writes || a.size == nil)
				if owned && e.other == nil && j.overruns(a, e, terms[0], limit) {
					return found(UpperBound, []int{a.cwe()}, a.node,
						"%s can run past the end of its buffer: %s is no longer held to %s.", a.node, kept, limit)
				}
			}
			return nil
		},
	})
}
