// Package weakness says what harm an edit does.
//
// An edit is harmful when it takes away a safety fact that some operation relied on, and nothing else
// still ensures that fact. Each rule names the fact, searches backwards to see that no other code
// establishes it, and then searches forwards, with the fact taken to be false, for a route to an
// operation that needs it. A rule that cannot tell says nothing.
package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

type node = csyntax.Node

// Finding is the harm that an edit does.
type Finding struct {
	Rule Rule
	// CWE holds the one or two weaknesses that fit, the closer first.
	CWE []int
	// Token is where the unsafe operation stands in the function before the edit.
	Token int
	// Presumed is set when only the lost check itself says that the bad case can arise: it is about a value
	// that the function is given, and the rest of the program may never give that one.
	Presumed bool
	// indirect is set when the bad case is the failure of one of the project's own functions, which may never happen to this caller.
	indirect bool

	reason string
	quotes []csyntax.Span
}

// Why gives the reason in one sentence.
func (f *Finding) Why(function *csyntax.Function) string {
	why := f.reason
	for _, span := range f.quotes {
		code := strings.Join(strings.Fields(function.Text(span)), " ")
		if len(code) > 70 {
			code = strings.ToValidUTF8(code[:67], "") + "..."
		}
		why = strings.Replace(why, "\x00", "`"+code+"`", 1)
	}
	return why
}

// found makes a finding at a node. Each %s in the reason stands for the code of one of the quoted nodes.
func found(rule Rule, cwe []int, at *node, reason string, quoted ...*node) *Finding {
	f := &Finding{Rule: rule, CWE: cwe, Token: at.First, reason: strings.ReplaceAll(reason, "%s", "\x00")}
	for _, n := range quoted {
		f.quotes = append(f.quotes, n.Span)
	}
	return f
}

// Judge finds the harm of edits to one function. It serves one goroutine.
type Judge struct {
	*flow.Graph
	// edit is the one being judged.
	edit   *edit.Edit
	usages map[*flow.Path]usage
	types  map[*flow.Path]*valueType
	// guards remembers what the removal of each guard does, because several edits come to the same.
	guards map[*node]*Finding
	// live holds, by step, whether some route gets there without a failure that cannot happen. It is made when first needed.
	live []bool
	// own is the tree's summary of the function, or nil.
	own *csyntax.Summary
}

// NewJudge prepares to judge edits of f.
func NewJudge(f *csyntax.Function) *Judge {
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
		return j.removedInitialisation(n, n.Kids[0])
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
	if n.Kind == csyntax.If && len(n.Kids) == 2 {
		if finding := j.removedGuard(n); finding != nil {
			return finding
		}
		if body := n.Kids[1].Statements(); len(body) == 1 && idiom.IsPure(j.Function, n.Kids[0]) && callIn(body[0]) != nil {
			return j.removedCall(callIn(body[0]))
		}
		return nil
	}
	if call := callIn(n); call != nil {
		return j.removedCall(call)
	}
	if (n.Kind == csyntax.Return || n.Kind == csyntax.Goto) && n.Parent.Kind == csyntax.Block {
		return j.removedExit(n)
	}
	if n.Kind != csyntax.ExprStmt || len(n.Kids) == 0 {
		return nil
	}
	expression := n.Kids[0]
	if expression.Is(csyntax.Assign, "=") && j.IsFixed(expression.Kids[1]) {
		return first(expression, j.removedNulling, j.removedTerminator, j.removedSentinel, j.removedFieldValue, j.removedDefault,
			func(n *node) *Finding { return j.removedInitialisation(n, n.Kids[1]) })
	}
	if expression.Is(csyntax.Assign, "=") && (expression.Kids[1].Kind == csyntax.String || j.isDefault(expression, expression.Kids[1])) {
		if finding := j.removedInitialisation(expression, expression.Kids[1]); finding != nil {
			return finding
		}
	}
	if expression.Kind == csyntax.Assign || expression.Kind == csyntax.Update {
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
		dropped := n.Kids[0]
		if dropped == kept {
			dropped = n.Kids[1]
		}
		return j.lifted(lift{condition: dropped, forced: n.Text == "&&", rejects: n.Text == "||" && guardOf(n) != nil && j.isRejection(guardOf(n))})
	case n.Kind == csyntax.Ternary:
		if finding := j.droppedMinimum(n, kept); finding != nil {
			return finding
		}
		return j.lifted(lift{condition: n.Kids[0], forced: kept.Role == csyntax.RoleBody})
	case !j.Reachable(j.StepOf(n)):
	case n.Kind == csyntax.Cast:
		return j.droppedWidening(n)
	case n.Kind == csyntax.Call && j.Callee(n).Traits.Has(idiom.Minimum):
		return j.droppedMinimum(n, kept)
	case n.Kind == csyntax.Binary && (n.Text == "&" || n.Text == "%") && kept == n.Kids[0]:
		return j.droppedMask(n)
	case n.Kind == csyntax.Binary && (n.Text == "+" || n.Text == "-") && kept == n.Kids[0] && n.Kids[1].Is(csyntax.Number, "1"):
		return first(n, j.droppedTerminatorRoom, j.droppedLastIndex, j.droppedLastStart)
	case n.Is(csyntax.Binary, "*"):
		return j.droppedElementSize(n, kept)
	case n.Kind == csyntax.Call && j.takesReference(n):
		return j.droppedReference(n)
	}
	return nil
}

func (j *Judge) rewritten(n *node, with []edit.Piece) *Finding {
	if n.Kind == csyntax.Type {
		return j.changedType(n, with[0].Tokens)
	}
	if !j.Reachable(j.StepOf(n)) {
		return nil
	}
	if n.Kind == csyntax.Binary && len(with) == 3 && with[0].From == n.Kids[0].Span && with[2].From == n.Kids[1].Span &&
		len(with[1].Tokens) == 1 {
		return j.changedComparison(n, with[1].Tokens[0].Text)
	}
	if n.Kind != csyntax.Call || len(with[0].Tokens) < 2 || with[0].Tokens[1].Text != "(" {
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

// callIn returns the call that a statement consists of, or nil.
func callIn(statement *node) *node {
	if statement.Kind == csyntax.ExprStmt && len(statement.Kids) == 1 && statement.Kids[0].Bare().Kind == csyntax.Call {
		return statement.Kids[0].Bare()
	}
	return nil
}

// removes reports whether the edit takes a step away.
func (j *Judge) removes(s *flow.Step) bool {
	if s.Node == nil {
		return false
	}
	switch e := j.edit; e.Kind {
	case edit.DeleteStatements:
		return slices.ContainsFunc(e.Removed, func(n *node) bool { return n.Contains(s.Node.Span) })
	case edit.DropElse:
		return e.Node.Contains(s.Node.Span)
	default:
		return false
	}
}

// search walks forwards until visit makes a finding. visit says whether the route goes on.
func search[T any](j *Judge, start *flow.Step, facts *flow.Facts, carried T,
	visit func(*flow.Step, T) (T, *Finding, bool), cross func(flow.Edge, T) (T, bool),
) *Finding {
	var finding *Finding
	flow.Walker[T]{
		Visit: func(s *flow.Step, carried T) (_ T, more bool) {
			carried, finding, more = visit(s, carried)
			return carried, more
		},
		Cross: cross,
		Skip:  j.removes,
		Done:  func() bool { return finding != nil },
	}.Walk(j.Graph, start, facts, carried)
	return finding
}

// seek is search for a rule that carries nothing along a route.
func (j *Judge) seek(start *flow.Step, facts *flow.Facts, visit func(*flow.Step) (*Finding, bool)) *Finding {
	return search(j, start, facts, false, func(s *flow.Step, _ bool) (bool, *Finding, bool) {
		finding, more := visit(s)
		return false, finding, more
	}, nil)
}

// seekAfter is seek from the step after the one that evaluates n.
func (j *Judge) seekAfter(n *node, visit func(*flow.Step) (*Finding, bool)) *Finding {
	own := j.StepOf(n)
	if len(own.Next) == 0 {
		return nil
	}
	facts := j.Holding(own)
	if !j.removes(own) {
		facts = j.Past(facts, own)
	}
	return j.seek(own.Next[0], facts, visit)
}

// horizon is how many nodes on either side of an edit a rule looks at, which keeps the work for a huge function linear.
const horizon = 2000

// within lists n and its descendants, up to the horizon.
func (j *Judge) within(n *node) []*node {
	nodes := j.Subtree(n)
	if len(nodes) <= horizon {
		return nodes
	}
	centre := min(max(int(j.edit.Node.ID-n.ID), 0), len(nodes))
	return nodes[max(centre-horizon, 0):min(centre+horizon, len(nodes))]
}

// has reports whether some node of an expression or a statement satisfies a predicate.
func (j *Judge) has(n *node, predicate func(*node) bool) bool {
	return slices.ContainsFunc(j.within(n), predicate)
}

// names reports whether any name in an expression, a sizeof's operand included, satisfies a predicate.
func (j *Judge) names(n *node, predicate func(string) bool) bool {
	return slices.ContainsFunc(j.TokensOf(n.Span), func(t csyntax.Token) bool { return t.Kind == csyntax.TokenName && predicate(t.Text) })
}

// isPointer reports whether an expression is a variable that is declared as a pointer.
func (j *Judge) isPointer(n *node) bool {
	path := j.PathOf(n)
	return path != nil && path.Parent == nil && path.Variable != nil && path.Variable.Pointers > 0
}

// scalar returns the type of an expression that is a place or a cast.
func (j *Judge) scalar(n *node) idiom.Scalar {
	for n.Kind == csyntax.Paren {
		n = n.Kids[0]
	}
	if n.Kind == csyntax.Cast {
		return idiom.ScalarOf(j.TokensOf(n.Kids[0].Span))
	}
	return j.typeOf(j.PathOf(n)).scalar()
}
