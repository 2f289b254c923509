package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// round is what one route around a loop has tested and changed.
type round struct {
	tested  []*node
	written []*flow.Path
	called  bool
}

// spins reports whether a route leads from a removed step back to it, within loop, that changes nothing that it tests.
func (j *Judge) spins(loop *node, again *flow.Step) bool {
	closed := false
	flow.Walker[round]{
		Visit: func(s *flow.Step, r round) (round, bool) {
			if s == again && len(r.tested) > 0 {
				closed = !slices.ContainsFunc(r.tested, func(test *node) bool {
					// A callee may move on anything that it can reach.
					return slices.ContainsFunc(r.written, func(p *flow.Path) bool { return j.Mentions(test, p) }) ||
						r.called && j.has(test, func(n *node) bool {
							return j.PathOf(n) != nil && !j.PathOf(n).OnStack() && !j.IsFixed(n)
						})
				})
				return r, false
			}
			if s == j.Exit || s.Node != nil && !loop.Contains(s.Node.Span) {
				return r, false
			}
			if s.Kind == flow.Test || s.Kind == flow.Choice && s.Node != nil {
				if !idiom.IsPure(j.Function, s.Node) || s.Node.Parent.Kind == syntax.MacroLoop {
					return r, false
				}
				r.tested = append(slices.Clip(r.tested), s.Node)
			}
			for _, def := range s.Defs {
				// A pointer or an index that still moves ends the loop by overrunning its buffer.
				if def.Kind == flow.Modified && j.usage(def.Node).has(followed|sizes) {
					return r, false
				}
				r.written = append(slices.Clip(r.written), def.Path)
			}
			for _, n := range s.Nodes {
				if n.Kind == syntax.Call && !j.Callee(n).Traits.Has(idiom.Pure|idiom.Logs) {
					r.called = true
					if syntax.IsUpper(n.Text) || j.Callee(n).Traits.Has(idiom.Frees|idiom.Releases) {
						return r, false // a macro may leave the loop, and freeing again crashes
					}
				}
			}
			return r, true
		},
		Done: func() bool { return closed },
	}.Walk(j.Graph, again.Next[0], nil, round{})
	return closed
}

// removedProgress handles the deletion of the step that moved a loop on.
func (j *Judge) removedProgress(step *node) *Finding {
	loop, path, own := enclosingLoop(step), j.PathOf(step), j.StepOf(step)
	if loop == nil || path == nil || loop.Kind == syntax.MacroLoop || len(own.Next) != 1 ||
		!idiom.IsPure(j.Function, step.Children[len(step.Children)-1]) {
		return nil
	}
	cond := loop.Child(syntax.RoleCond)
	if cond == nil || !j.Mentions(cond, path) || step.Text == "=" && !j.Mentions(step.Children[1], path) {
		return nil
	}
	if !j.spins(loop, own) {
		return nil
	}
	return found(Progress, []int{835}, loop, "The loop on %s can go round without changing what it tests: %s is gone.",
		cond, step)
}

// liftedZeroStep handles the check that kept a loop's stride above zero.
func (j *Judge) liftedZeroStep(c check) *Finding {
	stride, _, ok := j.shortfall(c)
	loop := enclosingLoop(c.test.Node)
	if !ok || !j.usage(stride).has(copied) || loop == nil || loop.Child(syntax.RoleCond) == nil ||
		!loop.Child(syntax.RoleBody).Contains(c.test.Node.Span) {
		return nil
	}
	cond := loop.Child(syntax.RoleCond)
	strides, others := 0, 0
	for _, n := range j.within(loop) {
		if path := j.PathOf(n); (n.Kind == syntax.Assign || n.Kind == syntax.Update) && path != nil &&
			n.Role != syntax.RoleInit && j.Mentions(cond, path) {
			if (n.Text == "+=" || n.Text == "-=") && j.Equal(n.Children[1], stride) {
				strides++
			} else {
				others++
			}
		}
	}
	if strides == 0 || others > 0 || !idiom.IsPure(j.Function, cond) {
		return nil
	}
	if _, bounded := j.earlierFloor(c.test, stride); bounded {
		return nil
	}
	if c, ok = j.narrowed(c, j.Relate(stride, flow.Equal, nil)); !ok {
		return nil
	}
	return j.whileShort(c, stride, func(s *flow.Step) *Finding {
		if s.Node != nil && cond.Contains(s.Node.Span) {
			return found(Progress, []int{835}, loop,
				"The loop on %s stands still when %s is zero: the check %s is gone.", cond, stride, c.test.Node)
		}
		return nil
	})
}

// removedRetryLimit handles "if (++tries > MAX) break;" in a loop that otherwise waits for something outside it.
func (j *Judge) removedRetryLimit(guard *node) *Finding {
	loop := enclosingLoop(guard)
	if loop == nil || loop.Kind == syntax.MacroLoop || !j.isRejection(guard) || guard.Parent.Parent != loop &&
		guard.Parent != loop {
		return nil
	}
	r, exit := j.RelationOf(guard.Children[0]), guard.Children[1].Statements()
	counter := r.Left.Bare()
	if counter.Kind != syntax.Update || j.PathOf(counter) == nil || !j.PathOf(counter).OnStack() ||
		r.Right != nil && !j.IsFixed(r.Right) ||
		exit[len(exit)-1].Kind == syntax.Continue || j.usage(counter).has(followed|sizes) {
		return nil
	}
	if j.has(loop, func(n *node) bool { // any other counting may be a limit too
		return n != counter && (n.Kind == syntax.Update || n.Is(syntax.Assign, "+=") || n.Is(syntax.Assign, "-=") ||
			timeWords.In(n.Text)) ||
			n.Kind == syntax.Assign && j.PathOf(n) != nil && j.Mentions(n.Children[1], j.PathOf(n))
	}) {
		return nil
	}
	return found(Progress, []int{835}, loop,
		"The loop never ends if what it waits for does not happen: the limit %s is gone.", guard.Children[0])
}

var timeWords = idiom.NewVocabulary(`time jiffies deadline`)

var depthWords = idiom.NewVocabulary(`depth level nesting nest recursion recurse`)

func (j *Judge) liftedDepth(c check) *Finding {
	depth, limit := c.sides()
	if depth == nil || limit == nil || j.PathOf(depth) == nil || !c.rejects ||
		!j.IsFixed(limit) && !j.names(limit, idiom.IsCapacity) {
		return nil
	}
	// A depth is known by its name, or by being passed on one larger.
	if !depthWords.In(j.PathOf(depth).Name) &&
		(j.PathOf(depth).Variable == nil || !j.PathOf(depth).Variable.IsParam() || !j.has(j.Body, func(n *node) bool {
			return n.Is(syntax.Binary, "+") && n.Parent.Is(syntax.Call, j.Name) && j.Equal(n.Children[0], depth) &&
				!j.usage(depth).has(sizes)
		})) {
		return nil
	}
	if _, bounded := j.earlierLimit(c.test, depth); bounded {
		return nil
	}
	return j.pursue(pursuit{start: c.resume, facts: j.facts(c), excess: excess{values: []*node{depth}},
		sink: func(s *flow.Step, _ excess) *Finding {
			for _, n := range s.Nodes {
				if n.Is(syntax.Call, j.Name) && n.Children[0].Kind == syntax.Name {
					return found(Depth, []int{674}, n,
						"%s recurses as deep as the input leads it: the check %s is gone.",
						n, c.test.Node)
				}
			}
			return nil
		}})
}
