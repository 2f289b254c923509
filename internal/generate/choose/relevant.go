package choose

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/mutate/operator"
)

type node = syntax.Node

// screen admits the edits that take away something which an obligation rests on, and leave the function's work alone.
// An edit that also breaks that work may be a flaw, but no project would have shipped it.
type screen struct {
	*syntax.Function
	host     *analysis.Host
	interest analysis.Interest
}

func (s screen) relies(span syntax.Span) bool { return s.host.Relies(span, s.interest) }

func (s screen) admits(e *edit.Edit) bool {
	n := e.Node
	switch e.Kind {
	case edit.DeleteStatements:
		lost := syntax.Span{First: e.Removed[0].First, End: e.Removed[len(e.Removed)-1].End}
		s.interest = s.host.Losing(lost, s.interest)
	case edit.UnwrapBranch, edit.IgnoreResult, edit.DropElse:
		s.interest = s.host.Losing(e.Lost(), s.interest)
	case edit.SwapStatements:
		if n.Kind != syntax.If { // only a guard that comes too late lets a number go wrong
			s.interest = s.interest.Only(func(family string) bool {
				return family != string(cwe.FamilyBounds) && family != string(cwe.FamilyInteger)
			})
		}
	default:
	}
	switch {
	case e.Operator == operator.EndlessScan.Name:
		return false // such a scan mostly finds its row, or else stops at the null name in the last
	case e.Kind == edit.Rewrite && s.keepsClamp(e):
		return false
	case e.Operator != "" && e.Kind > edit.Rewrite:
		return slices.ContainsFunc(e.Ops, func(op edit.Op) bool {
			return s.relies(syntax.Span{First: op.At.First, End: max(op.At.End, op.At.First+1)})
		})
	case e.Kind == edit.DeleteStatements:
		return s.admitsDeletion(e.Removed)
	case !s.relies(e.Lost()) && (e.Kind != edit.SwapStatements || !s.relies(e.Kept.Span)):
		return false
	case e.Kind == edit.SwapStatements:
		return s.isSafeguard(n) || s.isSafeguard(e.Kept)
	case e.Kind == edit.UnwrapBranch:
		return !s.acts(n.Children[0]) && !slices.ContainsFunc(n.Children[1:], func(branch *node) bool {
			return branch != e.Kept && !s.isRejection(branch) || branch == e.Kept && s.isRejection(branch)
		})
	case e.Kind == edit.DropElse:
		return s.isRejection(n) || s.isSafeguard(n)
	case e.Kind == edit.KeepOperand:
		return s.admitsOperand(n, e.Kept)
	case e.Kind == edit.IgnoreResult:
		return s.isRejection(n.Children[1])
	}
	return true
}

// keepsClamp reports whether an edit only makes the test of a clamp strict or lax, which changes nothing.
//
//	if (need >= room)
//		need = room;
func (s screen) keepsClamp(e *edit.Edit) bool {
	n := e.Node
	statement := n.Outer().Parent
	if e.Template == nil || statement.Kind != syntax.If || n.Outer().Role != syntax.RoleCond || !s.isClamp(statement) {
		return false
	}
	limit := statement.Children[1].Statements()[0].Children[0].Children[1]
	return slices.ContainsFunc(n.Bare().Children, func(side *node) bool { return s.Same(side.Span, limit.Span) })
}

func (s screen) admitsDeletion(removed []*node) bool {
	last := removed[len(removed)-1]
	if isLocking(removed[0], idiom.Locks) {
		// A lock goes together with all its unlocks.
		return len(removed) > 1 && s.relies(removed[0].Span) && !slices.ContainsFunc(removed, func(n *node) bool {
			return !isLocking(n, idiom.Locks|idiom.Unlocks)
		})
	}
	const mostStatements = 2
	if len(removed) > mostStatements || !s.relies(last.Span) || !s.isSafeguard(last) {
		return false
	}
	return len(removed) == 1 || s.relies(removed[0].Span) && s.isSafeguard(removed[0]) && removed[0].Kind == last.Kind
}

func isLocking(n *node, traits idiom.Traits) bool {
	return n.Kind == syntax.ExprStmt && len(n.Children) == 1 && n.Children[0].Kind == syntax.Call &&
		idiom.Of(n.Children[0].Text).Traits.Has(traits)
}

// isSafeguard reports whether a statement does nothing but guard, clamp, clear, release or leave.
func (s screen) isSafeguard(n *node) bool {
	switch n.Kind {
	case syntax.Block:
		return !slices.ContainsFunc(n.Children, func(child *node) bool { return !s.isSafeguard(child) })
	case syntax.If:
		body := n.Children[1]
		return len(n.Children) == 2 && !s.acts(n.Children[0]) &&
			(s.isRejection(body) || len(body.Statements()) == 1 && s.relies(body.Span) && s.isSafeguard(body))
	case syntax.ExprStmt:
		return s.relies(n.Span) && len(n.Children) == 1 && (n.Children[0].Kind == syntax.Call ||
			n.Children[0].Kind == syntax.Assign && !s.acts(n.Children[0].Children[1]) ||
			n.Children[0].Kind == syntax.Update)
	default:
		return n.Kind == syntax.Return || n.Kind == syntax.Goto
	}
}

// isRejection reports whether a branch gives up: it leaves, and before that only reports, cleans up or sets a code.
func (s screen) isRejection(branch *node) bool {
	statements := branch.Statements()
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1]
	if len(last.Children) > 2 && last.Kind == syntax.If && !s.isRejection(last.Children[1]) {
		return false // a chain of cases, of which only the last gives up
	}
	if !idiom.Leaves(s.Function, last) && !s.host.Leaves(last.Span) {
		return false
	}
	return s.host.IsErrorBranch(last.Span) || len(statements) <= 2 && !s.acts(last)
}

// acts reports whether evaluating some code does more than compute a value.
func (s screen) acts(n *node) bool {
	return slices.ContainsFunc(s.Subtree(n), func(part *node) bool {
		return part.Kind == syntax.Assign || part.Kind == syntax.Update || part.Kind == syntax.Call &&
			s.host.Acts(part.Span)
	})
}

func (s screen) admitsOperand(n, kept *node) bool {
	isLost := func(child *node) bool { return child != kept && s.acts(child) }
	switch {
	case slices.ContainsFunc(n.Children, isLost):
		return false
	case n.Outer().Parent.Is(syntax.Assign, "=") && s.Same(n.Outer().Parent.Children[0].Span, kept.Bare().Span):
		return false // nobody writes n = n
	case n.IsLogical() || n.Kind == syntax.Cast:
		return true
	case n.Kind == syntax.Ternary: // a clamp keeps the value that it compares, and a test the use that it guards
		return kept.Bare().Kind != syntax.Number && !syntax.IsUpper(kept.Bare().Text) &&
			kept.Bare().Kind != syntax.Sizeof
	case n.Kind == syntax.Call: // a macro that picks one of its last two arguments, such as min_t(int, a, b)
		return s.host.IsMacro(n.Text) && len(n.Args()) > 1 && (len(n.Args()) == 2 || kept != n.Children[1]) &&
			!s.acts(n) && !syntax.IsUpper(kept.Bare().Text) &&
			kept.Bare().Kind != syntax.Sizeof
	case n.Kind != syntax.Binary:
		return false
	}
	other := n.Children[1].Bare()
	if kept != n.Children[0] {
		other = n.Children[0].Bare()
	}
	switch n.Text {
	case "+", "-": // a margin, or one part of a sum that is compared with a limit
		return (n.Text == "+" || kept == n.Children[0]) && kept.Bare().Kind != syntax.Number &&
			(other.Kind == syntax.Number || other.Kind == syntax.Sizeof || isCompared(n))
	case "&", "%":
		return kept == n.Children[0] && !isCompared(n)
	case "*", "/":
		return other.Kind == syntax.Sizeof
	}
	return false
}

func isCompared(n *node) bool {
	for n = n.Outer().Parent; n.Kind == syntax.Binary && (n.Text == "+" || n.Text == "-"); {
		n = n.Outer().Parent
	}
	return n.Kind == syntax.Binary && slices.Contains([]string{"<", "<=", ">", ">=", "==", "!="}, n.Text)
}
