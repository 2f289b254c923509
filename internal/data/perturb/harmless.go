package perturb

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Rewrite is a harmless edit: another way in which people write an expression or some statements. It keeps what the
// code does, its faults included, and is valid C89. It rests on syntax alone, so it leaves the arguments of macros as
// they are.
type Rewrite struct {
	At    syntax.Span
	Style Style
	parts []part
}

// Style is a kind of rewrite.
type Style uint8

// The styles. The habits come first, in pairs of opposites.
const (
	addBraces Style = iota
	dropBraces
	spellTests // "!p" to "p == NULL"
	shortenTests
	groupComparisons // "a < b && c" to "(a < b) && c"
	ungroupComparisons
	groupReturns
	ungroupReturns
	prefixSteps
	postfixSteps
	splitDeclarations
	joinDeclarations
	assignBeforeTests
	assignInTests
	spellAssignments // "a += b" to "a = a + b"
	shortenAssignments
	mirror
	swapBranches
	swapDeclarations
	splitConditions
	joinConditions
	addElse
	dropElse
	forToWhile
	initialiseLater
	finalReturn
	// StyleCount is the number of styles.
	StyleCount
)

// IsHabit reports whether an author writes so throughout a function, or else not at all.
func (s Style) IsHabit() bool { return s < mirror }

// Opposite is the habit that undoes another.
func (s Style) Opposite() Style { return s ^ 1 }

// Keeps reports whether each of some spans, which are in order, is written whole, once and in that order.
func (r Rewrite) Keeps(spans []syntax.Span) bool {
	var inside, written []syntax.Span
	for _, span := range spans {
		if r.At.First < span.End && span.First < r.At.End {
			inside = append(inside, span)
		}
	}
	for _, p := range r.parts {
		for _, span := range inside {
			if p.span.Contains(span) {
				written = append(written, span)
			}
		}
	}
	return slices.Equal(written, inside)
}

// part is new text, or else tokens of the function, within which other rewrites may apply. In a frozen one, none may
// start at the first token, as that could change what kind of thing the part is.
type part struct {
	text     string
	span     syntax.Span
	isFrozen bool
}

func lit(text string) part       { return part{text: text} }
func of(n *syntax.Node) part     { return part{span: n.Span} }
func frozen(n *syntax.Node) part { return part{span: n.Span, isFrozen: true} }
func tokens(first, end int) part { return part{span: syntax.Span{First: first, End: end}} }

// rewriteFinder lists the rewrites of one function.
type rewriteFinder struct {
	*syntax.Function
	isMacro func(name string) bool
	// zeros has "NULL" or "0" for each name of a variable, field or function whose use shows which it is compared with.
	zeros map[string]string
	found []Rewrite
}

func (r *rewriteFinder) offer(style Style, at syntax.Span, parts ...part) {
	r.found = append(r.found, Rewrite{At: at, Style: style, parts: parts})
}

func (r *rewriteFinder) isMacroCall(n *syntax.Node) bool {
	return n.Kind == syntax.Call && (syntax.IsUpper(n.Text) || r.isMacro(n.Text))
}

// isPlain reports whether a span has no directive in it or beside it. One beside it may hold an else, or govern a
// statement as a pragma does.
func (r *rewriteFinder) isPlain(span syntax.Span) bool {
	return span.Len() > 0 && r.Plain(syntax.Span{First: max(span.First-1, 0), End: min(span.End+1, len(r.Tokens))})
}

// visit offers the rewrites of a statement and of all within it.
func (r *rewriteFinder) visit(n *syntax.Node) {
	if r.isPlain(n.Span) {
		r.offerStatement(n)
	}
	for _, child := range n.Children {
		switch {
		case child.Kind.IsStatement():
			r.visit(child)
		case n.Kind != syntax.MacroLoop && r.isUnambiguous(child):
			r.visitExpression(child)
		}
	}
}

// isUnambiguous reports whether the tree of an expression is right whatever its names mean. "(a) * b" may be a cast.
func (r *rewriteFinder) isUnambiguous(n *syntax.Node) bool {
	own := r.TokensOf(n.Span)
	for i := 0; i+3 < len(own); i++ {
		isCall := i > 0 && (own[i-1].Kind == syntax.TokenName || own[i-1].Text == "sizeof")
		if own[i].Text == "(" && own[i+1].Kind == syntax.TokenName && own[i+2].Text == ")" && !isCall &&
			own[i+3].IsOneOf("(", "*", "&", "-", "+", "++", "--", "&&") && r.Variable(own[i+1].Text) == nil {
			return false
		}
	}
	return n.Len() > 0 && r.Plain(n.Span)
}

// mirrored has the comparisons, each with the one that holds when its operands change places.
var mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}

func isComparison(n *syntax.Node) bool { return n.Kind == syntax.Binary && mirrored[n.Text] != "" }

func isConstant(n *syntax.Node) bool {
	return isOneOf(n, syntax.Number, syntax.Char, syntax.Sizeof) || n.Kind == syntax.Name && syntax.IsUpper(n.Text) ||
		n.Is(syntax.Unary, "-") && isConstant(n.Children[0])
}

func isOneOf(n *syntax.Node, kinds ...syntax.Kind) bool { return slices.Contains(kinds, n.Kind) }

// isTested reports whether only the truth of an expression matters. In "a ?: b" its value does too.
func isTested(n *syntax.Node) bool {
	isValue := n.Parent.Kind == syntax.Switch || n.Parent.Kind == syntax.Ternary &&
		n.Parent.Child(syntax.RoleBody) == nil
	return n.Role == syntax.RoleCond && !isValue || n.Parent.IsLogical()
}

// isDiscarded reports whether nothing uses the value of an expression.
func isDiscarded(n *syntax.Node) bool {
	return n.Parent.Kind == syntax.ExprStmt || n.Role == syntax.RoleStep
}

func (r *rewriteFinder) isLocal(n *syntax.Node) bool {
	return n.Kind == syntax.Name && r.Variable(n.Text) != nil && !r.Variable(n.Text).Static
}

// isOperand reports whether an expression binds more tightly than any binary operator, even once macros are expanded.
func (r *rewriteFinder) isOperand(n *syntax.Node) bool {
	return r.isLocal(n) || n.Kind == syntax.Call && !r.isMacroCall(n) ||
		isOneOf(n, syntax.Number, syntax.Char, syntax.Arrow, syntax.Dot, syntax.Index, syntax.Paren) ||
		n.Is(syntax.Unary, "*") && r.isOperand(n.Children[0])
}

func (r *rewriteFinder) has(n *syntax.Node, kinds ...syntax.Kind) bool {
	return slices.ContainsFunc(r.Subtree(n), func(inner *syntax.Node) bool { return isOneOf(inner, kinds...) })
}

func (r *rewriteFinder) isPure(n *syntax.Node) bool {
	return !r.has(n, syntax.Call, syntax.Assign, syntax.Update, syntax.Opaque, syntax.Block)
}

func (r *rewriteFinder) visitExpression(n *syntax.Node) {
	if n.Kind.IsStatement() || r.isMacroCall(n) {
		return
	}
	switch n.Kind {
	case syntax.Binary:
		r.offerComparison(n)
	case syntax.Update, syntax.Assign:
		r.offerAssignment(n)
	case syntax.Unary:
		if zero := r.zeroFor(n.Children[0]); n.Text == "!" && isTested(n) && zero != "" {
			r.offer(spellTests, n.Span, of(n.Children[0]), lit("== "+zero))
		}
	case syntax.Paren:
		if len(n.Children) == 1 && n.Parent.IsLogical() && isComparison(n.Children[0]) {
			r.offer(ungroupComparisons, n.Span, of(n.Children[0]))
		}
	}
	if zero := r.zeroFor(n); isTested(n) && zero != "" {
		r.offer(spellTests, n.Span, of(n), lit("!= "+zero))
	}
	for _, child := range n.Children {
		r.visitExpression(child)
	}
}

func (r *rewriteFinder) offerComparison(n *syntax.Node) {
	if !isComparison(n) {
		return
	}
	left, right := n.Children[0], n.Children[1]
	isUnit := func(side *syntax.Node) bool { return !isComparison(side) && !isConstant(side) }
	if isUnit(left) && isUnit(right) && r.isPure(n) && n.Parent.Kind != syntax.For && !isComparison(n.Parent) {
		r.offer(mirror, n.Span, of(right), lit(mirrored[n.Text]), of(left))
	}
	if isTested(n) && r.isOperand(left) && (right.Is(syntax.Number, "0") || right.Is(syntax.Name, "NULL")) {
		switch n.Text {
		case "==":
			r.offer(shortenTests, n.Span, lit("!"), of(left))
		case "!=":
			r.offer(shortenTests, n.Span, of(left))
		}
	}
	if n.Parent.IsLogical() {
		r.offer(groupComparisons, n.Span, lit("("), of(n), lit(")"))
	}
}

func (r *rewriteFinder) offerAssignment(n *syntax.Node) {
	target := n.Children[0]
	if !isDiscarded(n) || !r.isOperand(target) || target.Kind == syntax.Unary {
		return
	}
	operator := n.Text[:len(n.Text)-1]
	switch {
	case n.Kind == syntax.Update && n.First == target.First:
		r.offer(prefixSteps, n.Span, lit(n.Text), of(target))
	case n.Kind == syntax.Update:
		r.offer(postfixSteps, n.Span, of(target), lit(n.Text))
	case !r.isPure(target) || !r.isPure(n.Children[1]):
	case operator == "":
		if sum := n.Children[1]; (sum.Is(syntax.Binary, "+") || sum.Is(syntax.Binary, "-")) &&
			r.Same(target.Span, sum.Children[0].Span) && r.isOperand(sum.Children[1]) {
			r.offer(shortenAssignments, n.Span, of(target), lit(sum.Text+"="), of(sum.Children[1]))
		}
	case r.isOperand(n.Children[1]):
		r.offer(spellAssignments, n.Span, of(target), lit("="), of(target), lit(operator), of(n.Children[1]))
	case n.Children[1].Kind == syntax.Binary:
		r.offer(spellAssignments, n.Span, of(target), lit("="), of(target), lit(operator+" ("), of(n.Children[1]),
			lit(")"))
	}
}
