package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// errorExit is a guard that leaves by a goto, with the code that it leads to.
type errorExit struct {
	jump, guard *node
	// start is the first step of the guard's condition.
	start *flow.Step
	// calls lists the calls that are always made between the label and the function's end, or whenever their argument
	// is set.
	calls []*node
	// last is the return statement; nil if the function just ends.
	last *node
}

// maxCleanUp is the most statements between a label and the return after it.
const maxCleanUp = 24

// errorExitOf reads a goto that ends a guard and leads straight to the function's end.
func (j *Judge) errorExitOf(jump *node) (x errorExit, ok bool) {
	branch := jump
	if jump.Parent.Kind == syntax.Block && jump.Sibling(1) == nil {
		branch = jump.Parent
	}
	x.jump, x.guard = jump, branch.Parent
	if x.guard.Kind != syntax.If || branch.Role != syntax.RoleBody || branch.Len() > maxGuardTokens ||
		!j.Reachable(j.Before(x.guard)) {
		return x, false
	}
	x.start = j.Before(x.guard)
	ending := j.Body.Children[max(len(j.Body.Children)-4*maxCleanUp, 0):]
	at := slices.IndexFunc(ending, func(n *node) bool { return n.Is(syntax.Label, jump.Text) })
	if at < 0 || ending[at].First < jump.First {
		return x, false
	}
	for _, statement := range ending[at:min(at+maxCleanUp, len(ending))] {
		switch {
		case statement.Kind == syntax.Return:
			x.last = statement
			return x, j.isInScope(statement, jump) && j.isSameAtJump(statement, ending[at])
		case statement.Kind == syntax.If && len(statement.Children) == 2 &&
			len(statement.Children[1].Statements()) == 1:
			call, r := callIn(statement.Children[1].Statements()[0]), j.RelationOf(statement.Children[0])
			if call == nil {
				return x, false
			}
			if r.Negated().IsZero() && j.among(call.Args(), r.Left) {
				x.calls = append(x.calls, call)
			}
		case callIn(statement) != nil && !idiom.Leaves(j.Function, statement):
			x.calls = append(x.calls, callIn(statement))
		case statement.Kind != syntax.Label &&
			(statement.Kind != syntax.ExprStmt || idiom.Leaves(j.Function, statement)):
			return x, false
		}
	}
	return x, len(ending)-at <= maxCleanUp && j.returnsNothing()
}

// isSameAtJump reports whether the code after a label leaves the value of the return that ends it alone.
func (j *Judge) isSameAtJump(last, label *node) bool {
	return !slices.ContainsFunc(j.Nodes[label.ID:last.ID], func(n *node) bool {
		return (n.Kind == syntax.Assign || n.Kind == syntax.Update) &&
			(j.PathOf(n) == nil || j.Mentions(last, j.PathOf(n)))
	}) && (len(last.Children) == 0 || idiom.IsPure(j.Function, last.Children[0]))
}

// offerSkippedCleanUp makes a goto into a return that skips an unlock or a release, or has it free what its label frees
// too.
func (j *Judge) offerSkippedCleanUp(jump *node, offer offering) {
	x, ok := j.errorExitOf(jump)
	if !ok {
		return
	}
	for _, call := range x.calls {
		finding := j.skipped(x, call)
		if finding == nil {
			continue
		}
		offer(j.directReturn(x), finding)
		if finding.Rule == Leak && j.destroyed(call) != nil && jump.Parent.Kind == syntax.Block &&
			j.isInScope(call, jump) {
			offer(j.rewrite(jump, edit.From(call.Statement()), j.lineBreak(jump), edit.From(jump)),
				found(DoubleFree, []int{415}, call,
					"%s frees it a second time: the branch that ends in %s now frees it too.", call, jump))
		}
		return
	}
}

// directReturn is the edit that returns in place of jumping. "ret = -EIO; goto out;" becomes "return -EIO;".
func (j *Judge) directReturn(x errorExit) *edit.Edit {
	if x.last == nil {
		return j.rewrite(x.jump, edit.Literal("return;"))
	}
	if before := x.jump.Sibling(-1); x.jump.Parent.Kind == syntax.Block && before != nil &&
		before.Kind == syntax.ExprStmt && len(before.Children) == 1 &&
		before.Children[0].Is(syntax.Assign, "=") && len(x.last.Children) == 1 &&
		j.Equal(before.Children[0], x.last.Children[0]) && j.localVariable(before.Children[0]) != nil {
		e := j.rewrite(x.jump, edit.Literal("return "), edit.From(before.Children[0].Children[1]), edit.Literal(";"))
		e.Also = []edit.Edit{edit.Deleting(before)}
		return e
	}
	return j.rewrite(x.jump, edit.From(x.last))
}

// skipped returns the harm of not making one of an exit's calls.
func (j *Judge) skipped(x errorExit, call *node) *Finding {
	const now = "it now returns in place of %s."
	branch := x.guard.Children[1]
	if j.Callee(call).Traits.Has(idiom.Unlocks) {
		lock := j.heldBefore(x.start, call)
		if lock == nil || j.has(x.guard, func(n *node) bool {
			return j.Callee(n).Traits.Has(idiom.Locks | idiom.Unlocks)
		}) {
			return nil
		}
		return found(Unlock, []int{667}, x.jump, "The function returns holding the lock of %s: "+now, lock, x.jump)
	}
	if j.Name == "main" {
		return nil
	}
	for _, object := range j.released(call) {
		path := j.PathOf(object)
		if path.Parent != nil || !path.OnStack() || j.has(branch, func(n *node) bool {
			return j.PathOf(n) == path
		}) || !j.isHeld(x, call, object) {
			continue
		}
		return j.leak(call, x.jump, "%s is never given back on this way out: "+now, object, x.jump)
	}
	if do := j.doneBefore(x.start, call); do != nil && j.isTestedSince(x.start, do) &&
		!j.has(branch, func(n *node) bool { return n.Is(syntax.Call, call.Text) }) {
		return j.leak(call, x.jump, "What %s took is never given back on this way out: "+now, do, x.jump)
	}
	return nil
}

// isHeld reports whether the function has an object, which release gives back, whenever it takes an exit.
func (j *Judge) isHeld(x errorExit, release, object *node) bool {
	path := j.PathOf(object)
	defs, fromEntry := j.Reaching(x.start, path)
	// the guard is about the object itself
	if fromEntry || len(defs) != 1 || j.has(x.guard.Children[0], func(n *node) bool {
		return j.PathOf(n) == path && (!j.isBase(n) && n.Outer().Parent.Kind != syntax.Call ||
			n.Outer().Parent.Text == "IS_ERR" || n.Outer().Parent.Text == "IS_ERR_OR_NULL")
	}) {
		return false
	}
	source := j.acquires(defs[0], release, object, true)
	return source != nil && j.isTestedSince(x.start, source) &&
		j.EveryRoute(x.start, func(edge flow.Edge) flow.Verdict {
			if r := j.Relation(edge); r != nil && j.PathOf(r.Left) == path && r.IsZero() ||
				j.release(edge.From, aliases{path}) != nil || j.publishes(edge.From, aliases{path}) {
				return flow.Failed
			}
			if edge.From.DefOf(path) != nil {
				return flow.Settled
			}
			return flow.Open
		})
}

// isTestedSince reports whether a guard has already dealt with a call's failure by the time that a step starts.
func (j *Judge) isTestedSince(at *flow.Step, call *node) bool {
	own := j.StepOf(call)
	return !j.Callee(call).Does.Has(syntax.ReturnsNull) && j.Callee(call).Traits.Has(idiom.Allocates) ||
		j.EveryRoute(at, func(edge flow.Edge) flow.Verdict {
			switch {
			case edge.From.Kind == flow.Test:
				return flow.Settled
			case edge.From == own:
				return flow.Failed
			}
			return flow.Open
		})
}
