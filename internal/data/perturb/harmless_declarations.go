package perturb

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// isOrdinaryDeclaration reports whether a statement declares automatic variables, each with no more than stars and a
// name before its value or size, and with a type that can be written twice.
func (r *rewriteFinder) isOrdinaryDeclaration(n *syntax.Node) bool {
	if n == nil || n.Kind != syntax.Declaration || len(n.Children) < 2 || r.Tokens[n.End-1].Text != ";" ||
		!r.isBraced(n.Parent) || n.Children[0].End != n.Children[1].First {
		return false
	}
	isOdd := func(t syntax.Token) bool {
		return t.Kind == syntax.TokenPunct || t.IsOneOf("typedef", "static", "extern") ||
			t.Kind == syntax.TokenName && (r.isMacro(t.Text) || r.Variable(t.Text) != nil)
	}
	return !slices.ContainsFunc(r.Tokens[n.First:n.Children[1].First], isOdd) &&
		!slices.ContainsFunc(n.Children[1:], func(d *syntax.Node) bool {
			v := r.Variable(d.Text)
			return v == nil || v.Node != d || v.NameToken != d.First+v.Pointers
		})
}

func (r *rewriteFinder) offerDeclaration(n *syntax.Node) {
	if !r.isOrdinaryDeclaration(n) {
		return
	}
	specifiers, last := tokens(n.First, n.Children[1].First), n.Children[len(n.Children)-1]
	if len(n.Children) > 2 {
		var parts []part
		for _, declarator := range n.Children[1:] {
			parts = append(parts, specifiers, of(declarator), lit(";"))
		}
		r.offer(splitDeclarations, n.Span, parts...)
	}
	next, both := r.withNext(n)
	switch {
	case next == nil:
	case next.Kind != syntax.Declaration && (r.Tokens[next.First].Kind == syntax.TokenKeyword || r.isSingle(next)):
		v := r.Variable(last.Text)
		if len(last.Children) == 1 && last.Children[0].Kind != syntax.InitList &&
			last.Children[0].First == v.NameToken+2 &&
			(v.Pointers > 0 || r.zeros[v.Name] == numberZero && !slices.ContainsFunc(r.TokensOf(specifiers.span),
				func(t syntax.Token) bool { return t.Text == "const" })) {
			r.offer(initialiseLater, n.Span, tokens(n.First, v.NameToken+1), lit(";"), tokens(v.NameToken, n.End))
		}
	case r.isOrdinaryDeclaration(next):
		if r.Same(specifiers.span, syntax.Span{First: next.First, End: next.Children[1].First}) && r.isInert(n) &&
			r.isInert(next) {
			r.offer(joinDeclarations, both, tokens(n.First, n.End-1), lit(","),
				tokens(next.Children[1].First, next.End))
		}
		if r.isInert(n) && r.isInert(next) {
			r.offer(swapDeclarations, both, frozen(next), frozen(n))
		}
	}
}

// isInert reports whether a declaration depends on nothing.
func (r *rewriteFinder) isInert(n *syntax.Node) bool {
	return !slices.ContainsFunc(r.TokensOf(n.Span), func(t syntax.Token) bool {
		return t.IsOneOf("(", "[", "{", "sizeof")
	}) && !slices.ContainsFunc(r.Subtree(n), func(inner *syntax.Node) bool {
		return inner.Kind == syntax.Name && inner.Text != "NULL"
	})
}
