package weakness

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// offering takes an edit with its harm, and drops one that has none.
type offering func(*edit.Edit, *Finding)

// Offers calls visit with the harmful edits that only the flow can find: each undoes a common kind of fix, and
// needs more of the function than the node that it changes. They are rewrites without a template.
func (j *Judge) Offers(visit func(*edit.Edit, *Finding)) {
	if j.Damaged {
		return
	}
	offer := func(e *edit.Edit, finding *Finding) {
		if finding = j.ifReached(finding); finding != nil {
			visit(e, finding)
		}
	}
	var place edit.Edit
	for _, n := range j.Nodes[j.Body.ID:] {
		place, j.edit = edit.Edit{Kind: edit.Rewrite, Node: n}, &place
		switch n.Kind {
		case syntax.Goto:
			j.offerSkippedCleanUp(n, offer)
		case syntax.ExprStmt:
			j.offerEarlyFree(n, offer)
		case syntax.If:
			j.offerBrokenGuard(n, offer)
		case syntax.For:
			j.offerEndlessScan(n, offer)
		case syntax.MacroLoop:
			j.offerUnsafeLoop(n, offer)
		case syntax.Declaration:
			j.offerStackAddress(n, offer)
		case syntax.Declarator:
			j.offerShorterArray(n, offer)
			j.offerNoSentinel(n, offer)
		case syntax.Call:
			if j.Callee(n).Traits.Has(idiom.Allocates) && j.Reachable(j.StepOf(n)) {
				j.offerPointerSize(n, offer)
				j.offerPlainAllocator(n, offer)
			} else if flow.IsElementCount(n) {
				j.offerBytesForCount(n, offer)
			}
		case syntax.Sizeof:
			if n.Parent.Kind == syntax.Call && j.Reachable(j.StepOf(n)) && n.Len() >= 4 &&
				j.Tokens[n.First+1].Text == "(" {
				j.offerAddressSize(n, offer)
				j.offerPartialClearing(n, offer)
			}
		default:
		}
	}
}

// rewrite makes the edit that puts pieces in place of a node, and judges that edit from here on.
func (j *Judge) rewrite(n *node, with ...edit.Piece) *edit.Edit {
	e := edit.Rewriting(n, with...)
	j.edit = &e
	return j.edit
}

// lineBreak is the white space that puts a statement on a line of its own, like the one that n has.
func (j *Judge) lineBreak(n *node) edit.Piece {
	gap := j.Function.Source[j.Tokens[n.First-1].End():j.Tokens[n.First].Start]
	at := strings.LastIndexByte(gap, '\n')
	if at < 0 || strings.TrimSpace(gap[at:]) != "" {
		return edit.Piece{Text: " "}
	}
	if at > 0 && gap[at-1] == '\r' {
		at--
	}
	return edit.Piece{Text: gap[at:]}
}

// offerBrokenGuard leaves a check in place but useless: with && for its ||, or about the pointer that was checked
// before.
func (j *Judge) offerBrokenGuard(guard *node, offer offering) {
	if len(guard.Children) != 2 || !j.Reachable(j.Before(guard)) || !idiom.Leaves(j.Function, guard.Children[1]) {
		return
	}
	condition := guard.Children[0].Bare()
	if condition.Is(syntax.Binary, "||") && !condition.Children[0].Bare().IsLogical() &&
		!condition.Children[1].Bare().IsLogical() {
		// With &&, either bad case gets through as long as it comes alone.
		left, right := condition.Children[0], condition.Children[1]
		e := j.rewrite(condition, edit.From(left), j.respelled(left.End, right.First, "&&"), edit.From(right))
		if idiom.IsPure(j.Function, right) && j.RelationOf(left).IsZero() && j.RelationOf(right).IsZero() {
			if finding := j.lifted(lift{condition: left, rejects: j.isRejection(guard)}); finding != nil &&
				finding.Rule == Null {
				offer(e, finding.because("is no longer enough by itself"))
			}
		}
		return
	}
	r, test := j.RelationOf(condition), j.StepOf(condition)
	if condition.Is(syntax.Unary, "!") {
		test = j.StepOf(condition.Children[0].Bare())
	}
	if test == nil || !r.IsZero() || j.PathOf(r.Left) == nil || r.Left.Bare().Kind == syntax.Assign {
		return
	}
	finding := j.removedGuard(guard)
	if finding == nil || finding.Rule != Null {
		return
	}
	for fact := range j.Holding(test).All() {
		other := fact.Left.Bare()
		if fact.Negated().IsZero() && other.Kind != syntax.Assign && j.areAlike(other, r.Left.Bare()) &&
			j.isInScope(other, guard) {
			offer(j.rewrite(r.Left, edit.From(other)), finding.because("now tests another pointer"))
			return
		}
	}
}

// respelled is the operator between two operands with another spelling and the same layout.
func (j *Judge) respelled(first, end int, operator string) edit.Piece {
	before, after := j.Function.Source[j.Tokens[first-1].End():j.Tokens[first].Start],
		j.Function.Source[j.Tokens[first].End():j.Tokens[end].Start]
	return edit.Literal(before + operator + after)
}

// areAlike reports whether two pointers came from calls of one function, so that the check of one was copied for the
// other.
func (j *Judge) areAlike(a, b *node) bool {
	if j.PathOf(a) == nil || j.PathOf(a) == j.PathOf(b) {
		return false
	}
	one, other := j.Source(a), j.Source(b)
	return one != nil && one.Kind == syntax.Call && other.Is(syntax.Call, one.Text)
}

// offerPlainAllocator swaps a project's own clearing allocator for its plain twin.
func (j *Judge) offerPlainAllocator(call *node, offer offering) {
	callee := j.Callee(call)
	if !callee.Traits.Has(idiom.Zeroes) || callee.Library != nil || call.Children[0].Kind != syntax.Name {
		return
	}
	plain := strings.NewReplacer("calloc", "malloc", "zalloc", "malloc").Replace(call.Text)
	twin := j.Scope.Summary(plain)
	if plain == call.Text || twin == nil {
		return
	}
	rest := syntax.Span{First: call.Children[0].End + 1, End: call.End}
	switch {
	case strings.Contains(call.Text, "zalloc") &&
		(twin.Sizes == callee.Sizes && twin.Sizes != 0 || strings.HasSuffix(plain, "kmalloc")):
	case len(call.Children) == 3 && call.Children[1].Is(syntax.Number, "1") && strings.Contains(call.Text, "calloc") &&
		twin.Sizes <= 1:
		rest.First = call.Children[2].First
	default:
		return
	}
	e := j.rewrite(call, edit.Literal(plain+j.Text(syntax.Span{
		First: call.Children[0].First, End: call.Children[0].End + 1,
	})[len(call.Text):]), edit.Piece{From: rest})
	offer(e, j.unclearedAllocation(callChange{call: call, was: callee, now: idiom.Of(plain)}))
}
