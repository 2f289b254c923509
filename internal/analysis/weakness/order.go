package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// swapped handles two statements that changed places: earlier now runs after later.
func (j *Judge) swapped(earlier, later *node) *Finding {
	if !j.Reachable(j.Before(later)) || len(earlier.Children) == 0 || len(later.Children) == 0 {
		return nil
	}
	if earlier.Kind == syntax.If {
		return j.checkedTooLate(earlier, later)
	}
	if lock := callIn(earlier); lock != nil && j.Callee(lock).Traits.Has(idiom.Locks) && later.Kind == syntax.ExprStmt {
		return j.movedBeforeLock(later.Children[0], lock)
	}
	call := callIn(later)
	if call != nil && j.Callee(call).Traits.Has(idiom.Unlocks) {
		return j.movedOutOfLock(earlier.Children[len(earlier.Children)-1], call)
	}
	return j.freedTooEarly(earlier, call)
}

// checkedTooLate handles a guard that now follows the statement that it protected.
func (j *Judge) checkedTooLate(guard, use *node) *Finding {
	if len(guard.Children) != 2 || use.Kind != syntax.ExprStmt || !idiom.IsPure(j.Function, guard.Children[0]) {
		return nil
	}
	finding := j.removedGuard(guard)
	if finding == nil || finding.Token < use.First || finding.Token >= use.End ||
		!slices.Contains([]Rule{Null, UpperBound, LowerBound, ShortInput, ZeroDivisor}, finding.Rule) {
		return nil
	}
	// A check that follows the step of its counter is in time for the next use.
	if finding.Rule == UpperBound && j.has(use, func(n *node) bool {
		return n.Kind == syntax.Update && j.PathOf(n) != nil && j.Mentions(guard.Children[0], j.PathOf(n))
	}) {
		return nil
	}
	return finding.because("now comes after it")
}

// freedTooEarly handles a call, which may be nil, that now comes before a statement.
func (j *Judge) freedTooEarly(statement, call *node) *Finding {
	pointer := j.destroyed(call)
	if pointer == nil || len(statement.Children) == 0 {
		return nil
	}
	// an expression, or a declaration's last declarator
	path, work := j.PathOf(pointer), statement.Children[len(statement.Children)-1]
	if statement.Kind == syntax.If {
		for work = statement.Children[0].Bare(); work.IsLogical() || work.Is(syntax.Unary, "!"); {
			work = work.Children[0].Bare()
		}
	}
	moved := j.StepOf(work)
	if moved == nil || moved.DefOf(path) != nil || path.Variable != nil && statement.Contains(path.Variable.Node.Span) {
		return nil
	}
	use := j.touch(moved, aliases{path})
	if use == nil && work.Kind == syntax.Call && j.Callee(work).Library != nil {
		if format := j.Callee(work).Library.Arg(work, "f"); format != nil &&
			j.among(j.printedStrings(work, format), pointer) {
			use = work
		}
	}
	if use == nil {
		return nil
	}
	return found(FreeOrder, []int{416}, use, "%s uses freed memory: it now comes after %s.", use, call)
}

// maxMove is the most statements that a free is moved over.
const maxMove = 4

// offerEarlyFree moves a free up to before the last use of what it frees.
func (j *Judge) offerEarlyFree(free *node, offer offering) {
	call := callIn(free)
	pointer := j.destroyed(call)
	if pointer == nil || free.Parent.Kind != syntax.Block {
		return
	}
	path := j.PathOf(pointer)
	for by := 1; by <= maxMove; by++ {
		use := free.Sibling(-by)
		if use == nil || use.Kind != syntax.ExprStmt && use.Kind != syntax.If &&
			(use.Kind != syntax.Declaration || by > 1) || use.Len() > maxGuardTokens/3 {
			return
		}
		if j.has(use, func(n *node) bool { return n.Kind == syntax.Name && j.PathOf(n) == path.Root() }) {
			if by > 1 || use.Kind != syntax.ExprStmt { // plain neighbours change places anyway
				e := j.rewrite(use, edit.From(free), j.lineBreak(use), edit.From(use))
				e.Also = []edit.Edit{edit.Deleting(free)}
				offer(e, j.freedTooEarly(use, call))
			}
			return
		}
	}
}

// offerUnsafeLoop makes list_for_each_safe and its like plain, where the body frees the element.
func (j *Judge) offerUnsafeLoop(loop *node, offer offering) {
	call, body := loop.Children[0], loop.Children[1]
	plain := strings.NewReplacer("_safe", "", "_SAFE", "").Replace(call.Text)
	if call.Kind != syntax.Call || plain == call.Text || len(call.Children) < 4 || !j.Reachable(j.StepOf(call)) ||
		j.Scope.Summary(plain) == nil && !strings.HasPrefix(plain, "list_for_each") &&
			!strings.HasSuffix(plain, "_FOREACH") {
		return
	}
	spare, before := call.Children[2], call.Children[1] // as Linux has it; BSD puts it last
	if syntax.IsUpper(plain) && !strings.HasPrefix(plain, "DL_") && !strings.HasPrefix(plain, "LL_") {
		spare, before = call.Children[len(call.Children)-1], call.Children[len(call.Children)-2]
	}
	element := j.PathOf(call.Children[1])
	if j.localVariable(spare) == nil || element == nil || j.has(body, func(n *node) bool {
		return j.PathOf(n) == j.PathOf(spare)
	}) ||
		len(j.Variable(spare.Text).Node.Children) > 0 && !j.IsFixed(j.Variable(spare.Text).Node.Children[0]) {
		return
	}
	e := j.rewrite(call, edit.Literal(plain), edit.Piece{From: syntax.Span{
		First: call.Children[0].End, End: before.End,
	}})
	e.With = append(e.With, edit.Piece{From: syntax.Span{First: spare.End, End: call.End}})
	for _, n := range j.within(body) {
		if pointer := j.destroyed(n); pointer != nil && j.PathOf(pointer) == element && j.Reachable(j.StepOf(n)) {
			offer(e, j.seekAfter(n, func(s *flow.Step) (*Finding, bool) {
				if s.Node == call {
					return found(FreeOrder, []int{416}, n,
						"The loop now takes the next element from the one that %s has freed.", n), false
				}
				return nil, s.DefOf(element) == nil && (s.Node == nil || body.Contains(s.Node.Span)) &&
					s != j.After(loop)
			}))
			return
		}
	}
}

// offerStackAddress takes "static" from a local array that the function returns.
func (j *Judge) offerStackAddress(declaration *node, offer offering) {
	specifiers := declaration.Children[0]
	if j.Tokens[specifiers.First].Text != "static" || len(declaration.Children) != 2 || specifiers.Len() < 2 {
		return
	}
	v := j.Variable(declaration.Children[1].Text)
	if v == nil || !v.Array || v.Shadowed || len(v.Node.Children) > 0 {
		return
	}
	e := j.rewrite(specifiers, edit.Piece{From: syntax.Span{First: specifiers.First + 1, End: specifiers.End}})
	for _, n := range j.within(j.Body) {
		if n.Kind == syntax.Return && len(n.Children) == 1 && n.Children[0].Bare().Is(syntax.Name, v.Name) &&
			j.Reachable(j.StepOf(n)) {
			offer(e, found(StackAddress, []int{562}, n,
				"%s gives the caller an array that ends with the call: it is no longer static.", n))
			return
		}
	}
}
