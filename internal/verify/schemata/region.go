package schemata

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// region is what a switch replaces: neighbouring statements, or one condition.
type region []*syntax.Node

func (r region) span() syntax.Span { return syntax.Span{First: r[0].First, End: r[len(r)-1].End} }

func (r region) isCondition() bool { return !r[0].Kind.IsStatement() }

// braced keeps a wrapped statement one statement, where it is the body of another.
func (r region) braced(w wrap) wrap {
	if r[0].Parent.Kind != syntax.Block {
		w.before, w.after = "{"+w.before, w.after+"}"
	}
	return w
}

func isLabel(n *syntax.Node) bool { return n.Kind == syntax.Label || n.Kind == syntax.Case }

// isStandalone reports whether text can be put before and after a statement.
func isStandalone(n *syntax.Node) bool {
	return n.Kind.IsStatement() && n.Kind != syntax.PreprocIf && n.Parent.Kind != syntax.PreprocIf &&
		(n.Parent.Kind != syntax.For || n.Role == syntax.RoleBody)
}

// smallestRegion holds the change, which lies within the function's braces.
func (c *change) smallestRegion() region {
	n := c.NodeAt(c.span.First)
	for ; n != c.Body; n = n.Parent {
		if !n.Contains(c.span) {
			continue
		}
		if n.Role == syntax.RoleCond && n.Parent.Kind.IsStatement() && n.Parent.Kind != syntax.Switch &&
			len(syntax.Tokenize(c.newText(region{n}))) > 0 {
			return region{n}
		}
		if run := c.statementsOf(n); run != nil {
			return run
		}
		if isStandalone(n) {
			return region{n}
		}
	}
	if run := c.statementsOf(n); run != nil {
		return run
	}
	return region{n}
}

// statementsOf returns the statements of a block that hold the change, or nil if they do not.
func (c *change) statementsOf(block *syntax.Node) region {
	if block.Kind != syntax.Block {
		return nil
	}
	run := region(slices.DeleteFunc(slices.Clone(block.Children), func(n *syntax.Node) bool {
		return n.End <= c.span.First || n.First >= c.span.End
	}))
	if len(run) == 0 || !run.span().Contains(c.span) || !isStandalone(run[0]) || !isStandalone(run[len(run)-1]) {
		return nil
	}
	return run
}

func (c *change) nodesOf(r region) []*syntax.Node {
	return c.Nodes[r[0].ID : int(r[len(r)-1].ID)+len(c.Subtree(r[len(r)-1]))]
}

// selfContained widens a region until nothing jumps into it and nothing after it uses what it declares.
func (c *change) selfContained(r region) region {
	for r[0] != c.Body {
		parent := r[0].Parent
		jumpedInto := slices.ContainsFunc(c.nodesOf(r), func(n *syntax.Node) bool {
			return n.Kind == syntax.Label || n.Kind == syntax.Case && !r.span().Contains(switchOf(n).Span)
		})
		declares := slices.ContainsFunc(r, func(n *syntax.Node) bool {
			return n.Kind == syntax.Declaration || n.Kind == syntax.PreprocIf
		})
		switch last := parent.Children[len(parent.Children)-1]; {
		case jumpedInto, !isStandalone(r[0]),
			declares && (parent.Parent.Kind == syntax.PreprocIf || !isStandalone(last)):
			r = region{parent}
		case declares && r[len(r)-1] != last:
			r = parent.Children[slices.Index(parent.Children, r[0]):]
		default:
			return r
		}
	}
	return r
}

func switchOf(n *syntax.Node) *syntax.Node {
	for n.Kind != syntax.Switch && n.Parent != nil {
		n = n.Parent
	}
	return n
}

// infection finds an expression of the original, and the truth value without which the variant does just
// what the original does: a guard that is gone matters only when it would have fired. It is nil if there is none.
func (c *change) infection(r region) (test *syntax.Node, value int) {
	variant := essence(syntax.Tokenize(c.newText(r)))
	becomes := func(parts ...syntax.Span) bool {
		var tokens []syntax.Token
		for _, part := range parts {
			tokens = append(tokens, c.TokensOf(part)...)
		}
		return slices.Equal(variant, essence(tokens))
	}
	if n := r[0]; len(r) == 1 && n.Kind == syntax.If {
		condition, then, otherwise := n.Child(syntax.RoleCond), n.Child(syntax.RoleBody), syntax.Span{}
		if branch := n.Child(syntax.RoleElse); branch != nil {
			otherwise = branch.Span
		}
		switch effect, ok := c.soleEffect(condition); {
		case ok && becomes(effect, otherwise):
			return condition, 1
		case ok && becomes(effect, then.Span):
			return condition, 0
		}
	}
	for _, n := range c.nodesOf(r) {
		if !n.Is(syntax.Binary, "&&") && !n.Is(syntax.Binary, "||") {
			continue
		}
		before, after := syntax.Span{First: r.span().First, End: n.First}, syntax.Span{First: n.End, End: r.span().End}
		for i, dropped := range n.Children {
			if c.isPure(dropped) && becomes(before, n.Children[1-i].Span, after) {
				return dropped, slices.Index([]string{"&&", "||"}, n.Text)
			}
		}
	}
	return nil, 0
}

// movedBoundary finds the comparison whose "<" became "<=", or the like, if that is the whole edit. The variant then
// differs only where its operands are equal.
func (c *change) movedBoundary(r region) *syntax.Node {
	counterparts := map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
	variant := texts(syntax.Tokenize(c.newText(r)))
	for _, n := range c.nodesOf(r) {
		if n.Kind != syntax.Binary || counterparts[n.Text] == "" || !c.isPure(n) {
			continue
		}
		moved := texts(c.TokensOf(r.span()))
		between := moved[n.Children[0].End-r.span().First : n.Children[1].First-r.span().First]
		if at := slices.Index(between, n.Text); at >= 0 {
			between[at] = counterparts[n.Text]
		}
		if slices.Equal(moved, variant) {
			return n
		}
	}
	return nil
}

// essence is the text of tokens without the punctuation that tidying adds and removes.
func essence(tokens []syntax.Token) []string {
	return slices.DeleteFunc(texts(tokens), func(text string) bool {
		return slices.Contains([]string{"(", ")", "{", "}", ";"}, text)
	})
}

// soleEffect returns the one part of a condition that has effects and always runs, which is empty for a pure one.
func (c *change) soleEffect(n *syntax.Node) (syntax.Span, bool) {
	impure := slices.DeleteFunc(slices.Clone(n.Children), c.isPure)
	switch {
	case hasEffect(n):
		return n.Span, true
	case len(impure) == 0:
		return syntax.Span{}, true
	case len(impure) > 1, impure[0] != n.Children[0] && (n.Kind == syntax.Ternary || n.Text == "&&" || n.Text == "||"):
		return syntax.Span{}, false
	}
	return c.soleEffect(impure[0])
}

func (c *change) isPure(n *syntax.Node) bool { return !slices.ContainsFunc(c.Subtree(n), hasEffect) }

func hasEffect(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Call:
		return !n.IsWrapper() && !slices.Contains([]string{"strlen", "strcmp", "strncmp", "memcmp"}, n.Text)
	case syntax.Assign, syntax.Update, syntax.Opaque, syntax.Invalid:
		return true
	}
	return false
}
