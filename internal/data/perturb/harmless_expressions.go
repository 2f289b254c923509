package perturb

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// rank says how tightly an operator binds.
type rank uint8

const (
	rankComma rank = iota + 1
	rankAssignment
	rankChoice
	rankOr
	rankAnd
	rankBits
	rankComparison
	rankArithmetic
	rankOperand // there is no binary operator
)

var ranks = [256]rank{
	',': rankComma, markAssignment: rankAssignment, '?': rankChoice, ':': rankChoice, markOr: rankOr, markAnd: rankAnd,
	'|': rankBits, '^': rankBits, '&': rankBits, markComparison: rankComparison, markShift: rankArithmetic,
	'+': rankArithmetic, '-': rankArithmetic, '*': rankArithmetic, '/': rankArithmetic, '%': rankArithmetic,
}

// expression is some tokens, cut at the operator that binds least.
type expression struct {
	syntax.Span
	rank     rank
	operator int
}

func (e expression) left() syntax.Span  { return span(e.First, e.operator) }
func (e expression) right() syntax.Span { return span(e.operator+1, e.End) }
func (e expression) isLogical() bool    { return e.rank == rankOr || e.rank == rankAnd }

// cut takes the "&" of "(a) & b" for an operator, though it may follow a cast. That only costs a rewrite.
func (o *outline) cut(s syntax.Span) expression {
	e := expression{Span: s, rank: rankOperand}
	for at := o.after(s.First); at < s.End-1; at = o.after(at) {
		if own := ranks[o.marks[at]]; own != 0 && (own < e.rank || own == e.rank && own != rankAssignment) &&
			(own <= rankChoice || o.endsOperand(at-1)) {
			e.rank, e.operator = own, at
		}
	}
	return e
}

func (o *outline) endsOperand(at int) bool {
	switch o.marks[at] {
	case markName, markNumber, markString, markStep, ']', '}':
		return true
	case ')':
		opening := o.partners[at]
		return o.marks[at-1] != '*' || o.marks[opening-1] == markName || o.marks[opening-1] == markSizeof
	}
	return false
}

// inside returns what a span has in parentheses, if that is all that it has and no statement.
func (o *outline) inside(s syntax.Span) (inner syntax.Span, isGroup bool) {
	return span(s.First+1, s.End-1),
		s.Len() > 2 && o.marks[s.First] == '(' && o.after(s.First) == s.End && o.marks[s.First+1] != '{'
}

// isComparison is false for a chain of them.
func (o *outline) isComparison(e expression) bool {
	return e.rank == rankComparison && o.cut(e.left()).rank > rankComparison
}

func (o *outline) isConstant(s syntax.Span) bool {
	if o.marks[s.First] == '-' {
		s.First++
	}
	switch mark := o.marks[s.First]; {
	case mark == markSizeof:
		return o.after(s.First+1) == s.End
	case s.Len() == 1:
		return mark == markNumber || syntax.IsUpper(o.tokens[s.First].Text)
	}
	return false
}

func (o *outline) isPure(s syntax.Span) bool {
	for at := s.First; at < s.End; at++ {
		switch o.marks[at] {
		case markAssignment, markStep, '{':
			return false
		case '(':
			if before := o.marks[at-1]; at > s.First && (before == markName || before == ')' || before == ']') {
				return false
			}
		}
	}
	return true
}

func (o *outline) isLocal(at int) bool {
	return o.marks[at] == markName && o.variables[o.tokens[at].Text].isAutomatic
}

// isOperand reports whether an expression binds more tightly than any binary operator, even once macros are expanded.
func (r *rewriteFinder) isOperand(s syntax.Span) bool {
	for s.First < s.End && r.marks[s.First] == '*' {
		s.First++
	}
	first, at := r.marks[s.First], r.after(s.First)
	switch {
	case s.Len() <= 1:
		return s.Len() == 1 && (first == markNumber || r.isLocal(s.First))
	case first != markName && (first != '(' || at < s.End && r.marks[at] == '('): // which may be a cast
		return false
	}
	for ; at < s.End; at = r.after(at) {
		switch mark := r.marks[at]; {
		case mark == markField && r.marks[at+1] == markName:
			at++
		case mark != '[' && (mark != '(' || r.after(at) == s.End && r.isMacro(at-1)):
			return false
		}
	}
	return at == s.End
}

// isNegation reports whether an expression is "!" and an operand.
func (r *rewriteFinder) isNegation(s syntax.Span) bool {
	return r.marks[s.First] == '!' && r.isOperand(span(s.First+1, s.End))
}

// offerTest takes an expression of which only the truth matters. mayMirror is false where people do not turn a
// comparison round.
func (r *rewriteFinder) offerTest(s syntax.Span, mayMirror bool) {
	if !r.isPlain(s) {
		return
	}
	if e := r.cut(s); e.isLogical() {
		r.offerJoined(s, 0)
	} else {
		r.offerTerm(e, mayMirror, 0)
	}
}

// offerJoined takes tests that && and || join.
func (r *rewriteFinder) offerJoined(s syntax.Span, depth int) {
	for first, at := s.First, s.First; first < s.End && depth < mostDepth; at = r.after(at) {
		if at < s.End && (r.marks[at] != markAnd && r.marks[at] != markOr || !r.endsOperand(at-1)) {
			continue
		}
		term := r.cut(span(first, at))
		if inner, isGroup := r.inside(term.Span); isGroup && r.isComparison(r.cut(inner)) {
			r.offer(ungroupComparisons, term.Span, of(inner))
		}
		if r.offerTerm(term, true, depth); r.isComparison(term) {
			r.offer(groupComparisons, term.Span, lit("("), of(term.Span), lit(")"))
		}
		if first = at + 1; at >= s.End {
			return
		}
	}
}

// offerTerm takes a test that has no && or || outside its parentheses.
func (r *rewriteFinder) offerTerm(e expression, mayMirror bool, depth int) {
	if r.isComparison(e) {
		if mayMirror {
			r.offerMirror(e)
		}
		r.offerShorterTest(e)
		return
	}
	operand, operator := e.Span, "!="
	if r.marks[e.First] == '!' {
		operand.First, operator = e.First+1, "=="
	}
	if !r.isOperand(operand) {
		return
	}
	if zero := r.zeroFor(operand); zero != "" {
		r.offer(spellTests, e.Span, of(operand), lit(operator), lit(zero))
	}
	if inner, isGroup := r.inside(operand); isGroup {
		if e := r.cut(inner); e.isLogical() {
			r.offerJoined(inner, depth+1)
		} else if r.isComparison(e) {
			r.offerMirror(e)
		}
	}
}

// mirrored has the comparisons, each with the one that holds when its operands change places.
var mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}

func (r *rewriteFinder) offerMirror(e expression) {
	if !r.isConstant(e.right()) && !r.isConstant(e.left()) && r.isPure(e.Span) {
		r.offer(mirror, e.Span, of(e.right()), lit(mirrored[r.tokens[e.operator].Text]), of(e.left()))
	}
}

func (r *rewriteFinder) offerShorterTest(e expression) {
	if zero := r.tokens[e.End-1].Text; e.right().Len() != 1 || zero != numberZero && zero != nullZero ||
		!r.isOperand(e.left()) {
		return
	}
	switch r.tokens[e.operator].Text {
	case "==":
		r.offer(shortenTests, e.Span, lit("!"), of(e.left()))
	case "!=":
		r.offer(shortenTests, e.Span, of(e.left()))
	}
}

func (r *rewriteFinder) isTarget(s syntax.Span) bool {
	return r.marks[s.First] != '*' && r.isOperand(s)
}

// offerEffect takes an expression whose value nothing uses.
func (r *rewriteFinder) offerEffect(e expression) {
	switch before, after := span(e.First, e.End-1), span(e.First+1, e.End); {
	case e.rank == rankAssignment:
		r.offerAssignment(e)
	case r.marks[e.End-1] == markStep && r.isTarget(before):
		r.offer(prefixSteps, e.Span, tokens(before.End, e.End), of(before))
	case r.marks[e.First] == markStep && r.isTarget(after):
		r.offer(postfixSteps, e.Span, of(after), tokens(e.First, after.First))
	}
}

func (r *rewriteFinder) offerAssignment(e expression) {
	target, value, operator := e.left(), e.right(), r.tokens[e.operator].Text
	sign := value.First + target.Len()
	isSum := sign < value.End && (r.marks[sign] == '+' || r.marks[sign] == '-')
	if operator = operator[:len(operator)-1]; operator == "" && !isSum ||
		!r.isTarget(target) || !r.isPure(target) || !r.isPure(value) {
		return
	}
	switch {
	case operator == "":
		if term := span(sign+1, value.End); r.same(target, span(value.First, sign)) && r.isOperand(term) {
			r.offer(shortenAssignments, e.Span, of(target), lit(r.tokens[sign].Text+"="), of(term))
		}
	case r.isOperand(value):
		r.offer(spellAssignments, e.Span, of(target), lit("="), of(target), lit(operator), of(value))
	case r.cut(value).rank != rankOperand:
		r.offer(spellAssignments, e.Span, of(target), lit("="), of(target), lit(operator), lit("("), of(value),
			lit(")"))
	}
}
