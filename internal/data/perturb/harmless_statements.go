package perturb

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (r *rewriteFinder) pad(at syntax.Span, parts ...part) {
	r.found = append(r.found, Rewrite{At: at, Pads: true, parts: parts})
}

func (r *rewriteFinder) isBraced(n *syntax.Node) bool {
	return n.Kind == syntax.Block && n.Len() > 0 && r.Tokens[n.First].Text == "{"
}

// isSingle reports whether a statement is sure to be one statement with no jump hidden in it, as a macro may not be.
func (r *rewriteFinder) isSingle(n *syntax.Node) bool {
	if n.Kind == syntax.ExprStmt {
		effects := []syntax.Kind{syntax.Assign, syntax.Update, syntax.Call}
		return len(n.Children) == 1 && slices.Contains(effects, n.Children[0].Kind) &&
			!r.has(n, syntax.Block, syntax.Opaque) &&
			r.Tokens[n.End-1].Text == ";" && !slices.ContainsFunc(r.Subtree(n), r.isMacroCall)
	}
	return isJump(n) && r.Tokens[n.End-1].Text == ";"
}

func isJump(n *syntax.Node) bool {
	return slices.Contains([]syntax.Kind{syntax.Return, syntax.Goto, syntax.Break, syntax.Continue}, n.Kind)
}

func (r *rewriteFinder) offerStatement(n *syntax.Node) {
	isBranch := slices.Contains([]syntax.Kind{syntax.If, syntax.While, syntax.For}, n.Parent.Kind) &&
		(n.Role == syntax.RoleBody || n.Role == syntax.RoleElse)
	switch {
	case isBranch && r.isSingle(n):
		r.offer(n.Span, lit("{"), of(n), lit("}"))
	case isBranch && r.isBraced(n) && len(n.Children) == 1 && r.isSingle(n.Children[0]):
		r.offer(n.Span, of(n.Children[0]))
	case r.isBraced(n.Parent) && r.isSingle(n) && (n.Kind == syntax.ExprStmt || n.Kind == syntax.Return):
		r.pad(n.Span, lit("do {"), of(n), lit("} while (0);"))
	}
	switch n.Kind {
	case syntax.If:
		r.offerIf(n)
	case syntax.Declaration:
		r.offerDeclaration(n)
	case syntax.Return:
		if len(n.Children) == 1 && n.Children[0].Kind != syntax.Paren && r.isSingle(n) {
			r.offer(n.Span, tokens(n.First, n.First+1), lit("("), of(n.Children[0]), lit(");"))
		}
	case syntax.For:
		if start := n.Child(syntax.RoleInit); start != nil && start.Kind == syntax.Assign && r.isBraced(n.Parent) {
			r.offer(n.Span, of(start), lit(";"), tokens(n.First, start.First), tokens(start.End, n.End))
		}
	}
	if n.Parent == r.Body {
		r.offerUnusedMarks(n)
	}
}

// offerUnusedMarks casts parameters to void before the first statement, where each still has its caller's value.
func (r *rewriteFinder) offerUnusedMarks(n *syntax.Node) {
	first := slices.IndexFunc(r.Body.Children, func(s *syntax.Node) bool { return s.Kind != syntax.Declaration })
	if first < 0 || r.Body.Children[first] != n || r.Tokens[n.First].Kind != syntax.TokenKeyword && !r.isSingle(n) {
		return
	}
	var marks []part
	for _, v := range r.Variables {
		if v.IsParam() && r.Tokens[v.NameToken].Text == v.Name {
			marks = append(marks, lit("(void)"), tokens(v.NameToken, v.NameToken+1), lit(";"))
			r.pad(n.Span, append(slices.Clip(marks), of(n))...)
		}
	}
}

func (r *rewriteFinder) braced(n *syntax.Node) []part {
	if r.isBraced(n) {
		return []part{of(n)}
	}
	// In two parts, so that no other rewrite braces it again.
	return []part{lit("{"), tokens(n.First, n.End-1), tokens(n.End-1, n.End), lit("}")}
}

// negated is the opposite of a condition. "<" does not become ">=", which differs for a NaN.
func (r *rewriteFinder) negated(c *syntax.Node) []part {
	switch {
	case c.Is(syntax.Unary, "!"):
		return []part{of(c.Children[0])}
	case c.Is(syntax.Binary, "=="):
		return []part{of(c.Children[0]), lit("!="), of(c.Children[1])}
	case c.Is(syntax.Binary, "!="):
		return []part{of(c.Children[0]), lit("=="), of(c.Children[1])}
	}
	return []part{lit("!("), of(c), lit(")")}
}

func (r *rewriteFinder) offerIf(n *syntax.Node) {
	condition, then, otherwise := n.Child(syntax.RoleCond), n.Child(syntax.RoleBody), n.Child(syntax.RoleElse)
	isSound := func(branch *syntax.Node) bool { return branch != nil && (r.isBraced(branch) || r.isSingle(branch)) }
	if condition == nil || !isSound(then) || !r.isUnambiguous(condition) || r.Tokens[condition.First-1].Text != "(" {
		return
	}
	opening := tokens(n.First, condition.First)
	inverted := slices.Concat([]part{opening}, r.negated(condition), []part{lit(")")})
	if isSound(otherwise) {
		r.offer(n.Span, slices.Concat(inverted, r.braced(otherwise), []part{lit("else")}, r.braced(then))...)
	}
	if otherwise != nil || !r.isBraced(n.Parent) {
		return
	}
	if isComparison(condition) || condition.IsLogical() {
		// In two parts, so that no rewrite of the whole condition can change its type.
		name, middle := r.names.fresh(), condition.Children[0].End
		r.pad(n.Span, lit("{ int "+name+" ="), tokens(condition.First, middle), tokens(middle, condition.End),
			lit(";"), opening, lit(name), tokens(condition.End, n.End), lit("}"))
	}
	if condition.Is(syntax.Binary, "&&") {
		r.offer(n.Span, opening, of(condition.Children[0]), lit(") { if ("), tokens(condition.Children[1].First, n.End),
			lit("}"))
	}
	if statements := then.Statements(); len(statements) == 0 || !isJump(statements[len(statements)-1]) {
		return
	}
	if condition.Is(syntax.Binary, "||") && !r.has(then, syntax.Label, syntax.Case, syntax.Declaration) {
		r.offer(n.Span, opening, of(condition.Children[0]), lit(")"), of(then), lit("if ("),
			tokens(condition.Children[1].First, n.End))
	}
	// A guard becomes the else of all that follows it.
	whole := syntax.Span{First: n.First, End: n.Parent.End - 1}
	if whole.End > n.End && r.Plain(whole) && !r.has(n.Parent, syntax.Label, syntax.Case) {
		rest := []part{lit("{"), tokens(n.End, whole.End), lit("} else")}
		r.offer(whole, slices.Concat(inverted, rest, r.braced(then))...)
	}
}

// offerDeclaration swaps a declaration with the next, if neither depends on anything.
func (r *rewriteFinder) offerDeclaration(n *syntax.Node) {
	isInert := func(d *syntax.Node) bool {
		return d != nil && d.Kind == syntax.Declaration && r.Tokens[d.End-1].Text == ";" && r.Plain(d.Span) &&
			!slices.ContainsFunc(r.TokensOf(d.Span), func(t syntax.Token) bool {
				return t.IsOneOf("(", "[", "{", "typedef", "sizeof")
			}) && !slices.ContainsFunc(r.Subtree(d), func(inner *syntax.Node) bool {
			return inner.Kind == syntax.Name && inner.Text != "NULL"
		})
	}
	next := n.Sibling(1)
	if !r.isBraced(n.Parent) || !isInert(n) || !isInert(next) || next.First != n.End {
		return
	}
	// A variable may be named as a type is.
	for _, t := range r.Tokens[n.First:next.End] {
		if v := r.Variable(t.Text); v != nil && (v.Shadowed || r.Tokens[v.NameToken].Start != t.Start) {
			return
		}
	}
	r.offer(syntax.Span{First: n.First, End: next.End}, of(next), of(n))
}
