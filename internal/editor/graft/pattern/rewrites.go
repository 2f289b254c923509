package pattern

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

type rewrite struct{ before, after string }

// maxRewriteTokens bounds the code on either side of a template, and maxHunks the fixes that give one.
const (
	maxRewriteTokens = 60
	maxHunks         = 6
)

// rewritesOf abstracts the small replacements that turn fixed into vulnerable.
func rewritesOf(fixed, vulnerable *syntax.Function, hunks []edit.Hunk) []rewrite {
	if len(hunks) > maxHunks {
		return nil
	}
	var rewrites []rewrite
	for _, hunk := range hunks {
		before, after := hunk.Before, hunk.After
		// A child that was replaced whole is the smaller place.
		if at := slices.IndexFunc(before.Children, func(n *node) bool { return n.Span == hunk.Op.At }); at >= 0 &&
			len(before.Children) == len(after.Children) &&
			(before.Kind.IsStatement() || len(before.Children[at].Children) > 0 || before.Kind == syntax.Cast) {
			before, after = before.Children[at], after.Children[at]
		}
		if before.Len() > maxRewriteTokens || after.Len() > maxRewriteTokens {
			continue
		}
		if r, ok := abstract(fixed, vulnerable, before, after); ok && !slices.Contains(rewrites, r) {
			rewrites = append(rewrites, r)
		}
	}
	return rewrites
}

// abstraction turns one replacement into a template: what both sides share becomes holes.
type abstraction struct {
	fixed, vulnerable *syntax.Function
	after             *node
	holes             []*node
	failed            bool
}

func abstract(fixed, vulnerable *syntax.Function, before, after *node) (rewrite, bool) {
	if before.Kind == syntax.Type && after.Kind == syntax.Type {
		return rewrite{
			edit.TypePrefix + spell(fixed.TokensOf(before.Span)), spell(vulnerable.TokensOf(after.Span)),
		}, true
	}
	isExpression := func(n *node) bool { return syntax.Name <= n.Kind && n.Kind <= syntax.Paren }
	isSimple := func(n *node) bool {
		return n.Kind == syntax.Return || n.Kind == syntax.ExprStmt || n.Kind == syntax.Break ||
			n.Kind == syntax.Continue
	}
	if (!isExpression(before) || !isExpression(after) || len(before.Children) == 0) &&
		(!isSimple(before) || !isSimple(after)) {
		return rewrite{}, false
	}
	a := abstraction{fixed: fixed, vulnerable: vulnerable, after: after}
	r := rewrite{before: a.write(fixed, before, a.patternHole)}
	if r.after = a.hole(a.vulnerable, after); r.after != "" {
		return r, !a.failed && !slices.ContainsFunc(before.Children, func(n *node) bool {
			return a.hole(fixed, n) == r.after
		})
	}
	r.after = a.write(vulnerable, after, a.resultHole)
	return r, !a.failed && r.before != r.after && !isLocal(vulnerable, after) && after.Kind != syntax.String
}

func spell(tokens []syntax.Token) string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.Text
	}
	return strings.Join(words, " ")
}

// write spells a node in the usual layout, with holes where hole gives one for a descendant.
func (a *abstraction) write(f *syntax.Function, n *node, hole func(*node) string) string {
	var text strings.Builder
	at := n.First
	own := func(end int) {
		for ; at < end; at++ {
			switch token := f.Tokens[at].Text; {
			case f.Tokens[at].InDirective:
				a.failed = true
			case n.Kind == syntax.Binary || n.Kind == syntax.Assign || n.Kind == syntax.Ternary:
				text.WriteString(" " + token + " ")
			case token == "," || token == "return" && len(n.Children) > 0 || f.Tokens[at].IsWord() && at+1 < n.End &&
				f.Tokens[at+1].IsWord():
				text.WriteString(token + " ")
			default:
				text.WriteString(token)
			}
		}
	}
	for _, child := range n.Children {
		own(child.First)
		if name := hole(child); name != "" {
			text.WriteString(name)
		} else {
			text.WriteString(a.write(f, child, hole))
		}
		at = child.End
	}
	own(n.End)
	return text.String()
}

func isCallee(n *node) bool {
	return n.Parent.Kind == syntax.Call && n.Parent.Children[0] == n && n.Kind == syntax.Name
}

// isLocal reports whether a node is a name that means nothing outside its function or project.
func isLocal(f *syntax.Function, n *node) bool {
	return n.Kind == syntax.Name && !isCallee(n) &&
		(f.Variable(n.Text) != nil || !syntax.IsUpper(n.Text) && n.Text != "true" && n.Text != "false")
}

// hole returns the name of the hole that already stands for the same code as n, or "".
func (a *abstraction) hole(f *syntax.Function, n *node) string {
	for i, bound := range a.holes {
		if syntax.SameTokens(a.fixed.TokensOf(bound.Span), f.TokensOf(n.Span)) {
			return fmt.Sprintf("$%d", i+1)
		}
	}
	return ""
}

func (a *abstraction) isKept(n *node) bool {
	return !isCallee(n) && n.Kind != syntax.Type &&
		slices.ContainsFunc(a.vulnerable.Subtree(a.after), func(m *node) bool {
			return syntax.SameTokens(a.fixed.TokensOf(n.Span), a.vulnerable.TokensOf(m.Span))
		})
}

func (a *abstraction) patternHole(n *node) string {
	if isCallee(n) || n.Kind == syntax.Type {
		return ""
	}
	if name := a.hole(a.fixed, n); name != "" {
		return name
	}
	isLiteral := n.Kind == syntax.Number || n.Kind == syntax.Name && !isLocal(a.fixed, n) || n.Is(syntax.Unary, "-") &&
		n.Len() == 2
	if !a.isKept(n) && (isLiteral || slices.ContainsFunc(a.fixed.Subtree(n), a.isKept)) {
		return ""
	}
	a.holes = append(a.holes, n)
	a.failed = a.failed || len(a.holes) > 9
	return fmt.Sprintf("$%d", len(a.holes))
}

func (a *abstraction) resultHole(n *node) string {
	if name := a.hole(a.vulnerable, n); name != "" && !isCallee(n) {
		return name
	}
	a.failed = a.failed || isLocal(a.vulnerable, n) || n.Kind == syntax.String || n.Kind == syntax.Sizeof ||
		n.Kind == syntax.Opaque
	return ""
}
