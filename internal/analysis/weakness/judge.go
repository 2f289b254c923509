// Package weakness says what harm an edit does.
//
// An edit is harmful when it takes away a safety fact that some operation relied on, and nothing else
// still ensures that fact. Each rule names the fact, searches backwards to see that no other code
// establishes it, and then searches forwards, with the fact taken to be false, for a route to an
// operation that needs it. A rule that cannot tell says nothing.
package weakness

import (
	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

type node = syntax.Node

// Judge finds the harm of edits to one function. It serves one goroutine.
type Judge struct {
	*flow.Graph
	// edit is the one being judged.
	edit   *edit.Edit
	usages map[*flow.Path]usage
	types  map[*flow.Path]*valueType
	// guards remembers what the removal of each guard does, because several edits come to the same.
	guards map[*node]*Finding
	// live holds, by step, whether some route gets there without an outcome that cannot happen. It is made when first
	// needed.
	live []bool
	// own is the tree's summary of the function, or nil.
	own *syntax.Summary
}

// NewJudge prepares to judge edits of f.
func NewJudge(f *syntax.Function) *Judge {
	return &Judge{Graph: flow.Build(f), own: f.Scope.Summary(f.Name)}
}

// Harm returns what an edit makes unsafe, or nil if no rule can show it.
func (j *Judge) Harm(e *edit.Edit) *Finding {
	if j.Damaged || len(e.Also) > 0 {
		return nil
	}
	j.edit = e
	return j.ifReached(j.harm(e))
}

func (j *Judge) harm(e *edit.Edit) *Finding {
	switch n := e.Node; e.Kind {
	case edit.DeleteStatements:
		if len(e.Removed) > 1 {
			return j.removedLock(e.Removed)
		}
		return j.removedStatement(n)
	case edit.DropElse:
		if only := n.Statements(); len(only) == 1 {
			return j.removedStatement(only[0])
		}
	case edit.UnwrapBranch:
		return j.unwrapped(n, e.Kept)
	case edit.IgnoreResult:
		return j.ignoredResult(n, e.Kept)
	case edit.KeepOperand:
		return j.keptOperand(n, e.Kept)
	case edit.DropInitialiser:
		return j.removedInitialisation(n, n.Children[0])
	case edit.SwapStatements:
		return j.swapped(n, e.Kept)
	case edit.Rewrite:
		return j.rewritten(n, e.With)
	default:
	}
	return nil
}

func (j *Judge) removedStatement(n *node) *Finding {
	if !j.Reachable(j.Before(n)) {
		return nil
	}
	if n.Kind == syntax.If && len(n.Children) == 2 {
		if finding := j.removedGuard(n); finding != nil {
			return finding
		}
		if body := n.Children[1].Statements(); len(body) == 1 && idiom.IsPure(j.Function, n.Children[0]) &&
			callIn(body[0]) != nil {
			return j.removedCall(callIn(body[0]))
		}
		return nil
	}
	if call := callIn(n); call != nil {
		return j.removedCall(call)
	}
	if (n.Kind == syntax.Return || n.Kind == syntax.Goto) && n.Parent.Kind == syntax.Block {
		return j.removedExit(n)
	}
	if n.Kind != syntax.ExprStmt || len(n.Children) == 0 {
		return nil
	}
	expression := n.Children[0]
	if expression.Is(syntax.Assign, "=") && j.IsFixed(expression.Children[1]) {
		return first(expression, j.removedNulling, j.removedTerminator, j.removedSentinel, j.removedFieldValue,
			j.removedDefault,
			func(n *node) *Finding { return j.removedInitialisation(n, n.Children[1]) })
	}
	if expression.Is(syntax.Assign, "=") &&
		(expression.Children[1].Kind == syntax.String || j.isDefault(expression, expression.Children[1])) {
		if finding := j.removedInitialisation(expression, expression.Children[1]); finding != nil {
			return finding
		}
	}
	if expression.Kind == syntax.Assign || expression.Kind == syntax.Update {
		return first(expression, j.removedClamp, j.removedProgress, j.removedCount)
	}
	return nil
}

func (j *Judge) removedCall(call *node) *Finding {
	switch callee := j.Callee(call); {
	case !j.Reachable(j.StepOf(call)):
	case callee.Rejects != 0:
		return j.removedCheckingMacro(call)
	case callee.Traits.Has(idiom.Unlocks):
		return j.removedUnlock(call)
	case callee.Traits.Has(idiom.Frees | idiom.Releases | idiom.Disposes):
		return first(call, j.removedRelease, j.removedUndoing, j.removedTearDown)
	case callee.Traits.Has(idiom.Retains) || j.takesReference(call):
		return first(call, j.removedReference, j.removedSharing)
	case callee.Library != nil && (callee.Library.Base == "memset" || callee.Library.Base == "bzero"):
		return j.removedClearing(call)
	default:
		return first(call, j.removedUndoing, j.removedTearDown, j.removedSetUp, j.removedGrowth)
	}
	return nil
}

func (j *Judge) keptOperand(n, kept *node) *Finding {
	switch {
	case n.IsLogical():
		dropped := n.Children[0]
		if dropped == kept {
			dropped = n.Children[1]
		}
		return j.lifted(lift{
			condition: dropped, forced: n.Text == "&&", rejects: n.Text == "||" && guardOf(n) != nil &&
				j.isRejection(guardOf(n)),
		})
	case n.Kind == syntax.Ternary:
		if finding := j.droppedMinimum(n, kept); finding != nil {
			return finding
		}
		return j.lifted(lift{condition: n.Children[0], forced: kept.Role == syntax.RoleBody})
	case !j.Reachable(j.StepOf(n)):
	case n.Kind == syntax.Cast:
		return j.droppedWidening(n)
	case n.Kind == syntax.Call && j.Callee(n).Traits.Has(idiom.Minimum):
		return j.droppedMinimum(n, kept)
	case n.Kind == syntax.Binary && (n.Text == "&" || n.Text == "%") && kept == n.Children[0]:
		return j.droppedMask(n)
	case n.Kind == syntax.Binary && (n.Text == "+" || n.Text == "-") && kept == n.Children[0] &&
		n.Children[1].Is(syntax.Number, "1"):
		return first(n, j.droppedTerminatorRoom, j.droppedLastIndex, j.droppedLastStart)
	case n.Is(syntax.Binary, "*"):
		return j.droppedElementSize(n, kept)
	case n.Kind == syntax.Call && j.takesReference(n):
		return j.droppedReference(n)
	}
	return nil
}

func (j *Judge) rewritten(n *node, with []edit.Piece) *Finding {
	if n.Kind == syntax.Type {
		return j.changedType(n, with[0].Tokens)
	}
	if !j.Reachable(j.StepOf(n)) {
		return nil
	}
	if n.Kind == syntax.Binary && len(with) == 3 && with[0].From == n.Children[0].Span &&
		with[2].From == n.Children[1].Span &&
		len(with[1].Tokens) == 1 {
		return j.changedComparison(n, with[1].Tokens[0].Text)
	}
	if n.Kind != syntax.Call || len(with[0].Tokens) < 2 || with[0].Tokens[1].Text != "(" {
		return nil
	}
	change := callChange{call: n, was: j.Callee(n), now: idiom.Of(with[0].Tokens[0].Text), with: with}
	if !change.isDeclared() {
		return nil
	}
	return first(change, j.unboundedCall, j.exposedFormat, j.uncheckedProduct, j.unclearedAllocation)
}

// first returns the first finding that one of the rules makes.
func first[T any](subject T, rules ...func(T) *Finding) *Finding {
	for _, rule := range rules {
		if finding := rule(subject); finding != nil {
			return finding
		}
	}
	return nil
}
