package perturb

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (r *rewriteFinder) isBraced(n *syntax.Node) bool {
	return n.Kind == syntax.Block && n.Len() > 0 && r.Tokens[n.First].Text == "{"
}

// isSingle reports whether a statement is sure to be one statement with no jump hidden in it, as a macro may not be.
func (r *rewriteFinder) isSingle(n *syntax.Node) bool {
	if n.Kind == syntax.ExprStmt {
		return len(n.Children) == 1 && isOneOf(n.Children[0], syntax.Assign, syntax.Update, syntax.Call) &&
			!r.has(n, syntax.Block, syntax.Opaque) &&
			r.Tokens[n.End-1].Text == ";" && !r.isMacroCall(n.Children[0])
	}
	return isJump(n) && r.Tokens[n.End-1].Text == ";"
}

func isJump(n *syntax.Node) bool {
	return isOneOf(n, syntax.Return, syntax.Goto, syntax.Break, syntax.Continue)
}

func endsInJump(branch *syntax.Node) bool {
	statements := branch.Statements()
	return len(statements) > 0 && isJump(statements[len(statements)-1])
}

// withNext returns the statement that follows another in its block, and the span of both, if nothing lies between.
func (r *rewriteFinder) withNext(n *syntax.Node) (next *syntax.Node, both syntax.Span) {
	if next = n.Sibling(1); next == nil || next.First != n.End || !r.isBraced(n.Parent) || !r.isPlain(next.Span) {
		return nil, both
	}
	return next, syntax.Span{First: n.First, End: next.End}
}

func (r *rewriteFinder) offerStatement(n *syntax.Node) {
	isBranch := isOneOf(n.Parent, syntax.If, syntax.While, syntax.For) &&
		(n.Role == syntax.RoleBody || n.Role == syntax.RoleElse)
	switch {
	case isBranch && r.isSingle(n):
		r.offer(addBraces, n.Span, lit("{"), of(n), lit("}"))
	case isBranch && r.isBraced(n) && len(n.Children) == 1 && r.isSingle(n.Children[0]):
		r.offer(dropBraces, n.Span, of(n.Children[0]))
	}
	switch n.Kind {
	case syntax.If:
		r.offerIf(n)
	case syntax.Declaration:
		r.offerDeclaration(n)
	case syntax.Return:
		r.offerReturn(n)
	case syntax.For:
		r.offerWhile(n)
	case syntax.ExprStmt:
		r.offerAssignmentInTest(n)
	}
}

func (r *rewriteFinder) offerReturn(n *syntax.Node) {
	if len(n.Children) != 1 || !r.isSingle(n) || !r.isUnambiguous(n.Children[0]) {
		return
	}
	if value := n.Children[0]; value.Kind != syntax.Paren {
		r.offer(groupReturns, value.Span, lit("("), of(value), lit(")"))
	} else if len(value.Children) == 1 && value.Children[0].Kind != syntax.Block {
		r.offer(ungroupReturns, value.Span, of(value.Children[0]))
	}
}

// offerFinalReturn adds or removes the "return;" at the end of a function without a result.
func (r *rewriteFinder) offerFinalReturn() {
	body := r.Body.Children
	if len(body) < 2 || r.Returns.Len() == 0 || r.Tokens[r.Returns.End-1].Text != "void" || !r.isBraced(r.Body) {
		return
	}
	closing := syntax.Span{First: r.Body.End - 1, End: r.Body.End}
	switch last := body[len(body)-1]; {
	case !r.isPlain(last.Span):
	case !isJump(last):
		r.offer(finalReturn, closing, lit("return;"), part{span: closing})
	case last.Kind == syntax.Return && len(last.Children) == 0 && body[len(body)-2].Kind != syntax.Label:
		r.offer(finalReturn, last.Span)
	}
}

// offerWhile needs a body in which nothing skips the step, or hides a name from it.
func (r *rewriteFinder) offerWhile(n *syntax.Node) {
	start, condition := n.Child(syntax.RoleInit), n.Child(syntax.RoleCond)
	step, body := n.Child(syntax.RoleStep), n.Child(syntax.RoleBody)
	if condition == nil || step == nil || start != nil && start.Kind != syntax.Assign || !r.isBraced(n.Parent) ||
		!r.isBraced(body) && !r.isSingle(body) || endsInJump(body) ||
		r.has(body, syntax.Continue, syntax.Declaration) || slices.ContainsFunc(r.Subtree(body), r.isMacroCall) {
		return
	}
	var parts []part
	if start != nil {
		parts = []part{of(start), lit(";")}
	}
	r.offer(forToWhile, n.Span, slices.Concat(parts, []part{lit("while ("), of(condition), lit(") {")}, r.inside(body),
		[]part{of(step), lit("; }")})...)
}

// inside is a branch without its braces. A single statement is in two parts, so that no other rewrite braces it.
func (r *rewriteFinder) inside(n *syntax.Node) []part {
	if r.isBraced(n) {
		return []part{tokens(n.First+1, n.End-1)}
	}
	return []part{tokens(n.First, n.End-1), tokens(n.End-1, n.End)}
}

func (r *rewriteFinder) braced(n *syntax.Node) []part {
	return slices.Concat([]part{lit("{")}, r.inside(n), []part{lit("}")})
}

var opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}

// negated is the opposite of a condition, or nil if that would need "!(...)". An order is turned round only between
// integers, as it differs for a NaN.
func (r *rewriteFinder) negated(c *syntax.Node) []part {
	isDouble := func(t syntax.Token) bool { return t.Text == "double" }
	isInteger := func(n *syntax.Node) bool {
		_, isLiteral := syntax.NumberValue(n.Text)
		return n.Kind == syntax.Number && isLiteral || r.isLocal(n) && !r.Variable(n.Text).Shadowed &&
			slices.ContainsFunc(r.TokensOf(r.Variable(n.Text).Type), isIntegerWord) &&
			!slices.ContainsFunc(r.TokensOf(r.Variable(n.Text).Type), isDouble)
	}
	switch {
	case c.Is(syntax.Unary, "!") && c.Children[0].Kind != syntax.Paren && r.isOperand(c.Children[0]):
		return []part{of(c.Children[0])}
	case c.Is(syntax.Binary, "=="), c.Is(syntax.Binary, "!="),
		isComparison(c) && isInteger(c.Children[0]) && isInteger(c.Children[1]):
		return []part{of(c.Children[0]), lit(opposites[c.Text]), of(c.Children[1])}
	case r.isOperand(c):
		return []part{lit("!"), frozen(c)}
	}
	return nil
}

// branchesOf takes an if apart, and gives nil for one that cannot be rearranged.
func (r *rewriteFinder) branchesOf(n *syntax.Node) (condition, then, otherwise *syntax.Node) {
	if n == nil || n.Kind != syntax.If {
		return nil, nil, nil
	}
	condition, then = n.Child(syntax.RoleCond), n.Child(syntax.RoleBody)
	if condition == nil || !r.isSound(then) || !r.isUnambiguous(condition) || r.Tokens[condition.First-1].Text != "(" {
		return nil, nil, nil
	}
	return condition, then, n.Child(syntax.RoleElse)
}

func (r *rewriteFinder) isSound(branch *syntax.Node) bool {
	return branch != nil && (r.isBraced(branch) || r.isSingle(branch))
}

func (r *rewriteFinder) offerIf(n *syntax.Node) {
	condition, then, otherwise := r.branchesOf(n)
	if condition == nil {
		return
	}
	opening := tokens(n.First, condition.First)
	if opposite := r.negated(condition); r.isSound(otherwise) && opposite != nil {
		r.offer(swapBranches, n.Span, slices.Concat([]part{opening}, opposite, []part{lit(")")}, r.braced(otherwise),
			[]part{lit("else")}, r.braced(then))...)
	}
	if !r.isBraced(n.Parent) {
		return
	}
	r.offerAssignmentBeforeTest(n, condition)
	switch {
	case otherwise == nil:
		r.offerConditions(n, condition, then)
		r.offerElse(n, then)
	case endsInJump(then) && (r.isSound(otherwise) || otherwise.Kind == syntax.If) &&
		!r.has(otherwise, syntax.Declaration):
		rest := []part{of(otherwise)}
		if otherwise.Kind != syntax.If {
			rest = r.inside(otherwise)
		}
		r.offer(dropElse, n.Span, append([]part{tokens(n.First, then.End)}, rest...)...)
	}
}

// offerElse makes what follows a branch that jumps away its else: another such test, or the few last statements.
func (r *rewriteFinder) offerElse(n, then *syntax.Node) {
	next, both := r.withNext(n)
	if next == nil || !endsInJump(then) {
		return
	}
	const mostStatements = 4
	rest := syntax.Span{First: n.End, End: n.Parent.End - 1}
	switch {
	case next.Kind == syntax.If:
		r.offer(addElse, both, of(n), lit("else"), frozen(next))
	case n.Sibling(mostStatements+1) == nil && r.isPlain(rest) && !r.has(n.Parent, syntax.Label, syntax.Case):
		r.offer(addElse, syntax.Span{First: n.First, End: rest.End}, slices.Concat(
			[]part{tokens(n.First, then.First)}, r.braced(then), []part{lit("else {"), {span: rest}, lit("}")})...)
	}
}

// offerConditions splits an if without an else at its && or ||, or joins it with another.
func (r *rewriteFinder) offerConditions(n, condition, then *syntax.Node) {
	opening := tokens(n.First, condition.First)
	isExit := endsInJump(then) && !r.has(then, syntax.Label, syntax.Case, syntax.Declaration)
	switch {
	case condition.Is(syntax.Binary, "&&"):
		r.offer(splitConditions, n.Span, opening, unwrapped(condition.Children[0]), lit(") { if ("),
			unwrapped(condition.Children[1]), tokens(condition.End, n.End), lit("}"))
	case condition.Is(syntax.Binary, "||") && isExit:
		r.offer(splitConditions, n.Span, opening, unwrapped(condition.Children[0]), tokens(condition.End, n.End),
			lit("if ("), unwrapped(condition.Children[1]), tokens(condition.End, n.End))
	}
	joins := func(c *syntax.Node, operator string) bool {
		return c != nil && (c.Is(syntax.Binary, operator) || isComparison(c) || r.isOperand(c) ||
			c.Is(syntax.Unary, "!") && r.isOperand(c.Children[0]))
	}
	if r.isBraced(then) && len(then.Children) == 1 && joins(condition, "&&") {
		if inner, _, otherwise := r.branchesOf(then.Children[0]); joins(inner, "&&") && otherwise == nil {
			r.offer(joinConditions, n.Span, opening, of(condition), lit("&&"), tokens(inner.First, inner.Parent.End))
		}
	}
	next, both := r.withNext(n)
	if second, same, otherwise := r.branchesOf(next); isExit && joins(condition, "||") && joins(second, "||") &&
		otherwise == nil && r.Same(then.Span, same.Span) {
		r.offer(joinConditions, both, opening, of(condition), lit("||"), tokens(second.First, next.End))
	}
}

// unwrapped is an operand that becomes a whole condition.
func unwrapped(n *syntax.Node) part {
	if n.Kind == syntax.Paren && len(n.Children) == 1 && n.Children[0].Kind == syntax.Binary {
		return of(n.Children[0])
	}
	return of(n)
}

// testedOperand is what a condition compares with a constant, or tests for zero, if it does no more.
func testedOperand(condition *syntax.Node) *syntax.Node {
	if condition.Is(syntax.Unary, "!") || isComparison(condition) && isConstant(condition.Children[1]) {
		return condition.Children[0]
	}
	return condition
}

// isTarget reports whether an expression names the same place before and after a value is stored in it.
func (r *rewriteFinder) isTarget(n *syntax.Node) bool {
	return r.isLocal(n) || isOneOf(n, syntax.Arrow, syntax.Dot) && r.isLocal(n.Children[0])
}

func (r *rewriteFinder) offerAssignmentBeforeTest(n, condition *syntax.Node) {
	group := testedOperand(condition)
	if group.Kind != syntax.Paren || len(group.Children) != 1 {
		return
	}
	if store := group.Children[0]; store.Is(syntax.Assign, "=") && r.isTarget(store.Children[0]) {
		r.offer(assignBeforeTests, n.Span, of(store), lit(";"), tokens(n.First, group.First), of(store.Children[0]),
			tokens(group.End, n.End))
	}
}

func (r *rewriteFinder) offerAssignmentInTest(n *syntax.Node) {
	next, both := r.withNext(n)
	condition, _, _ := r.branchesOf(next)
	if condition == nil || !r.isSingle(n) {
		return
	}
	store, tested := n.Children[0], testedOperand(condition)
	if store.Is(syntax.Assign, "=") && r.isTarget(store.Children[0]) && r.Same(store.Children[0].Span, tested.Span) &&
		store.Children[1].Bare().Kind == syntax.Call && !r.isMacroCall(store.Children[1].Bare()) {
		r.offer(assignInTests, both, tokens(next.First, tested.First), lit("("), of(store), lit(")"),
			tokens(tested.End, next.End))
	}
}
