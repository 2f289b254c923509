package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var roomWords = idiom.NewVocabulary(`grow ensure reserve expand enlarge`)

func (j *Judge) removedGrowth(call *node) *Finding {
	if own := j.StepOf(call); len(own.Next) == 1 {
		return j.withoutGrowth(call, own.Next[0])
	}
	return nil
}

// withoutGrowth searches from a step for a write at a variable place into the buffer that a call no longer enlarges.
func (j *Judge) withoutGrowth(call *node, resume *flow.Step) *Finding {
	if len(call.Children) < 2 || !roomWords.In(call.Text) || !j.Reachable(j.StepOf(call)) {
		return nil
	}
	object := firstObject(call)
	owner := j.PathOf(object)
	if owner == nil {
		return nil
	}
	return j.seek(resume, nil, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			b := j.bufferOf(a.buffer)
			if a.writes && !b.isArray && b.path != owner && b.path.Within(owner) &&
				(a.offset != nil && !j.IsFixed(a.offset) || a.size != nil) {
				return found(UpperBound, []int{787}, a.node, "%s can run past the end of its buffer: %s is gone.",
					a.node, call), false
			}
		}
		return nil, !slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return n.Kind == syntax.Call && (roomWords.In(n.Text) || j.Callee(n).Traits.Has(idiom.Grows))
		})
	})
}
