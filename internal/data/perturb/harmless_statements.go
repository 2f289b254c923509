package perturb

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// visit offers the rewrites of a statement and of all within it. block is the one that it stands in, or nil if another
// statement governs it.
func (r *rewriteFinder) visit(s, block *statement) {
	if s.kind == syntax.Block {
		for inner := s.body; inner != nil; inner = inner.next {
			r.visit(inner, s)
		}
		return
	}
	if r.isPlain(s.Span) {
		r.offerStatement(s, block)
	}
	switch s.kind {
	case syntax.If, syntax.While, syntax.Do:
		r.offerTest(s.head, true)
	case syntax.For:
		if _, condition, step, isWhole := r.clausesOf(s); isWhole && r.isPlain(s.head) {
			r.offerTest(condition, false)
			r.offerEffect(r.cut(step))
		}
	}
	for _, branch := range [...]*statement{s.body, s.otherwise} {
		if branch == nil {
			continue
		}
		if (s.kind == syntax.If || s.kind == syntax.While || s.kind == syntax.For) && r.isPlain(branch.Span) {
			r.offerBraces(branch)
		}
		r.visit(branch, nil)
	}
}

// valueOf is a simple statement without its semicolon.
func (r *rewriteFinder) valueOf(s *statement) expression { return r.cut(span(s.First, s.End-1)) }

// isSingle reports whether a statement is sure to be one statement with no jump hidden in it, as a macro may not be.
func (r *rewriteFinder) isSingle(s *statement) bool {
	if s.kind != syntax.ExprStmt {
		return isJump(s)
	}
	switch e := r.valueOf(s); {
	case e.Len() < 2:
		return false
	case e.rank == rankAssignment:
		return !r.isMacro(e.First) || r.marks[e.First+1] != '('
	case e.rank == rankOperand && r.marks[e.End-1] == ')':
		return r.isOperand(e.Span) && int(r.partners[e.End-1]) > e.First
	default:
		return e.rank == rankOperand && (r.marks[e.First] == markStep || r.marks[e.End-1] == markStep)
	}
}

func isJump(s *statement) bool {
	return s.kind == syntax.Return || s.kind == syntax.Goto || s.kind == syntax.Break || s.kind == syntax.Continue
}

func endsInJump(branch *statement) bool {
	return isJump(branch) || branch.last != nil && isJump(branch.last)
}

// onlyIn returns the statement of a block that has just one.
func onlyIn(s *statement) *statement {
	if s.kind == syntax.Block && s.body == s.last {
		return s.body
	}
	return nil
}

// hasMacroCall reports whether a statement may hide a jump or a declaration.
func (r *rewriteFinder) hasMacroCall(s *statement) bool {
	for at := s.First; at < s.End; at++ {
		isStatement := r.marks[at+1] == ';' && (r.marks[at-1] == ';' || r.marks[at-1] == '{' || r.marks[at-1] == '}' ||
			r.marks[at-1] == ')' || r.isKeyword(at-1, "else"))
		if r.marks[at] == markName && (r.marks[at+1] == '(' || isStatement) && r.isMacro(at) {
			return true
		}
	}
	return s.has(syntax.Opaque)
}

// withNext returns the statement that follows another in its block, and the span of both, if nothing lies between.
func (r *rewriteFinder) withNext(s *statement) (next *statement, both syntax.Span) {
	if s.next == nil || !r.isPlain(s.next.Span) {
		return nil, both
	}
	return s.next, span(s.First, s.next.End)
}

func (r *rewriteFinder) offerStatement(s, block *statement) {
	switch s.kind {
	case syntax.If:
		r.offerIf(s, block)
	case syntax.Return:
		r.offerReturn(span(s.First+1, s.End-1))
	case syntax.ExprStmt:
		e := r.valueOf(s)
		r.offerAssignmentInTest(s, e)
		r.offerEffect(e)
	case syntax.Declaration:
		if block != nil {
			r.offerDeclaration(s)
		}
	case syntax.For:
		if block != nil {
			r.offerWhile(s)
		}
	}
}

func (r *rewriteFinder) offerBraces(branch *statement) {
	if r.isSingle(branch) {
		r.offer(addBraces, branch.Span, lit("{"), of(branch.Span), lit("}"))
	} else if only := onlyIn(branch); only != nil && r.isSingle(only) {
		r.offer(dropBraces, branch.Span, of(only.Span))
	}
}

func (r *rewriteFinder) offerReturn(value syntax.Span) {
	if inner, isGroup := r.inside(value); isGroup {
		r.offer(ungroupReturns, value, of(inner))
	} else if value.Len() > 0 {
		r.offer(groupReturns, value, lit("("), of(value), lit(")"))
	}
}

// offerFinalReturn adds or removes the "return;" at the end of a function without a result.
func (r *rewriteFinder) offerFinalReturn() {
	last := r.body.last
	switch closing := span(r.body.End-1, r.body.End); {
	case !r.returnsVoid || last == r.body.body || !r.isPlain(last.Span):
	case !isJump(last):
		r.offer(finalReturn, closing, lit("return ;"), of(closing))
	case last.kind == syntax.Return && last.Len() == 2 && r.marks[last.First-1] != ':':
		r.offer(finalReturn, last.Span)
	}
}

func (r *rewriteFinder) clausesOf(loop *statement) (start, condition, step syntax.Span, isWhole bool) {
	first := r.find(';', loop.head.First, loop.head.End)
	second := r.find(';', first+1, loop.head.End)
	return span(loop.head.First, first), span(first+1, second), span(second+1, loop.head.End), second < loop.head.End
}

// offerWhile needs a body in which nothing skips the step, or hides a name from it.
func (r *rewriteFinder) offerWhile(s *statement) {
	start, condition, step, isWhole := r.clausesOf(s)
	if !isWhole || condition.Len() == 0 || step.Len() == 0 ||
		start.Len() > 0 && (r.startsDeclaration(start.First) || r.cut(start).rank != rankAssignment) ||
		!r.isSound(s.body) || endsInJump(s.body) || s.body.has(syntax.Continue, syntax.Declaration) ||
		r.hasMacroCall(s.body) {
		return
	}
	if r.offer(forToWhile, s.Span); start.Len() > 0 {
		r.goOn(tokens(start.First, start.End+1))
	}
	r.goOn(lit("while ("), of(condition), lit(") {"))
	r.goOnInside(s.body)
	r.goOn(of(step), lit("; }"))
}

// goOnInside adds a branch without its braces. A single statement is in two parts, so that no other rewrite braces it.
func (r *rewriteFinder) goOnInside(branch *statement) {
	if branch.kind == syntax.Block {
		r.goOn(tokens(branch.First+1, branch.End-1))
	} else {
		r.goOn(tokens(branch.First, branch.End-1), tokens(branch.End-1, branch.End))
	}
}

var opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": ">", ">=": "<"}

// negated is the opposite of a condition, unless that would need "!(...)". An order is turned round only between
// integers, as it differs for a NaN.
func (r *rewriteFinder) negated(c expression) (parts [3]part, exists bool) {
	isInteger := func(s syntax.Span) bool {
		if s.Len() == 1 && r.marks[s.First] == markNumber {
			_, isLiteral := syntax.NumberValue(r.tokens[s.First].Text)
			return isLiteral
		}
		return s.Len() == 1 && r.variables[r.tokens[s.First].Text].isInteger
	}
	switch operator := r.tokens[c.operator].Text; {
	case r.isComparison(c):
		return [3]part{of(c.left()), lit(opposites[operator]), of(c.right())},
			operator == "==" || operator == "!=" || isInteger(c.left()) && isInteger(c.right())
	case r.isNegation(c.Span):
		return [3]part{tokens(c.First+1, c.End)}, r.marks[c.First+1] != '('
	}
	return [3]part{lit("!"), frozen(c.Span)}, r.isOperand(c.Span)
}

// isRearrangeable reports whether a statement is an if whose first branch is known to end where it seems to.
func (r *rewriteFinder) isRearrangeable(s *statement) bool {
	return s != nil && s.kind == syntax.If && s.head.Len() > 0 && r.isSound(s.body)
}

func (r *rewriteFinder) isSound(branch *statement) bool {
	return branch != nil && (branch.kind == syntax.Block || r.isSingle(branch))
}

func (r *rewriteFinder) offerIf(s, block *statement) {
	if !r.isRearrangeable(s) {
		return
	}
	condition, then, otherwise := r.cut(s.head), s.body, s.otherwise
	if r.isSound(otherwise) {
		if opposite, exists := r.negated(condition); exists {
			r.offer(swapBranches, s.Span, tokens(s.First, condition.First), opposite[0], opposite[1], opposite[2],
				lit(") {"))
			r.goOnInside(otherwise)
			r.goOn(lit("} else {"))
			r.goOnInside(then)
			r.goOn(lit("}"))
		}
	}
	if block == nil {
		return
	}
	r.offerAssignmentBeforeTest(s, condition)
	switch {
	case otherwise == nil:
		r.offerConditions(s, condition)
		r.offerElse(s, block)
	case !endsInJump(then) || otherwise.has(syntax.Declaration):
	case otherwise.kind == syntax.If:
		r.offer(dropElse, s.Span, tokens(s.First, then.End), of(otherwise.Span))
	case r.isSound(otherwise) && !r.hasMacroCall(otherwise):
		r.offer(dropElse, s.Span, tokens(s.First, then.End))
		r.goOnInside(otherwise)
	}
}

// offerElse makes what follows a branch that jumps away its else: another such test, or the few last statements.
func (r *rewriteFinder) offerElse(s, block *statement) {
	next, both := r.withNext(s)
	if next == nil || !endsInJump(s.body) {
		return
	}
	if next.kind == syntax.If {
		r.offer(addElse, both, frozen(s.Span), lit("else"), frozen(next.Span))
		return
	}
	const mostStatements = 4
	for i := 0; i < mostStatements && next != nil; i++ {
		next = next.next
	}
	if rest := span(s.End, block.End-1); next == nil && r.isPlain(rest) && !block.has(syntax.Label, syntax.Case) {
		r.offer(addElse, span(s.First, rest.End), tokens(s.First, s.body.First), lit("{"))
		r.goOnInside(s.body)
		r.goOn(lit("} else {"), of(rest), lit("}"))
	}
}

// offerConditions splits an if without an else at its && or ||, or joins it with another.
func (r *rewriteFinder) offerConditions(s *statement, condition expression) {
	opening, then, rest := tokens(s.First, condition.First), s.body, tokens(condition.End, s.End)
	isExit := endsInJump(then) && !then.has(syntax.Label, syntax.Case, syntax.Declaration, syntax.Opaque)
	switch {
	case condition.rank == rankAnd:
		r.offer(splitConditions, s.Span, opening, r.unwrapped(condition.left()), lit(") { if ("),
			r.unwrapped(condition.right()), rest, lit("}"))
	case condition.rank == rankOr && isExit:
		r.offer(splitConditions, s.Span, opening, r.unwrapped(condition.left()), rest, lit("if ("),
			r.unwrapped(condition.right()), rest)
	}
	joins := func(other *statement, by rank) bool {
		if !r.isRearrangeable(other) || other.otherwise != nil {
			return false
		}
		for _, c := range [...]expression{condition, r.cut(other.head)} {
			if c.rank != by && c.rank != rankComparison && !r.isOperand(c.Span) && !r.isNegation(c.Span) {
				return false
			}
		}
		return true
	}
	if inner := onlyIn(then); joins(inner, rankAnd) {
		r.offer(joinConditions, s.Span, opening, of(condition.Span), lit("&&"), tokens(inner.head.First, inner.End))
	}
	if next, both := r.withNext(s); isExit && next != nil && next.kind == syntax.If &&
		r.same(then.Span, next.body.Span) && joins(next, rankOr) {
		r.offer(joinConditions, both, opening, of(condition.Span), lit("||"), tokens(next.head.First, next.End))
	}
}

// unwrapped is an operand that becomes a whole condition.
func (r *rewriteFinder) unwrapped(s syntax.Span) part {
	if inner, isGroup := r.inside(s); isGroup {
		if own := r.cut(inner).rank; rankOr <= own && own < rankOperand {
			return of(inner)
		}
	}
	return of(s)
}

// testedOperand is what a condition compares with a constant, or tests for zero, if it does no more.
func (r *rewriteFinder) testedOperand(condition expression) syntax.Span {
	switch {
	case condition.rank == rankComparison && r.isConstant(condition.right()):
		return condition.left()
	case r.marks[condition.First] == '!':
		return span(condition.First+1, condition.End)
	}
	return condition.Span
}

// isStore reports whether an expression assigns to a place that is the same before and after.
func (r *rewriteFinder) isStore(e expression) bool {
	return e.rank == rankAssignment && r.tokens[e.operator].Text == "=" &&
		(e.left().Len() == 1 || e.left().Len() == 3 && r.spells(e.First, "n.n")) && r.isLocal(e.First)
}

func (r *rewriteFinder) offerAssignmentBeforeTest(s *statement, condition expression) {
	group := r.testedOperand(condition)
	if inner, isGroup := r.inside(group); isGroup {
		if store := r.cut(inner); r.isStore(store) {
			r.offer(assignBeforeTests, s.Span, of(inner), lit(";"), tokens(s.First, group.First), of(store.left()),
				tokens(group.End, s.End))
		}
	}
}

func (r *rewriteFinder) offerAssignmentInTest(s *statement, store expression) {
	next, both := r.withNext(s)
	if next == nil || next.kind != syntax.If || r.marks[store.End-1] != ')' || !r.isStore(store) ||
		!r.isRearrangeable(next) {
		return
	}
	call := store.right()
	if r.marks[call.First] == '(' { // a cast
		call.First = r.after(call.First)
	}
	if tested := r.testedOperand(r.cut(next.head)); r.same(store.left(), tested) && call.Len() > 2 &&
		r.marks[call.First] == markName && r.isOperand(call) {
		r.offer(assignInTests, both, tokens(next.First, tested.First), lit("("), of(store.Span), lit(")"),
			tokens(tested.End, next.End))
	}
}
