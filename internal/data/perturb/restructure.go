package perturb

import (
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// counterparts are the same statement of a block on both sides. Its inside may differ.
type counterparts [2]*syntax.Node

func counterpartsIn(s sides) []counterparts {
	script, starting := edit.Diff(s[0], s[1]), map[int]*syntax.Node{}
	inBlock := func(n *syntax.Node) bool { return n.Parent != nil && n.Parent.Kind == syntax.Block && n.Len() > 0 }
	for _, n := range s[1].Nodes {
		if inBlock(n) {
			starting[n.First] = n
		}
	}
	var found []counterparts
	for _, n := range s[0].Nodes {
		if !inBlock(n) || slices.ContainsFunc(script, func(op edit.Op) bool {
			return op.At.First <= n.First && n.First < op.At.End
		}) {
			continue
		}
		if other := starting[script.Locate(n.First)]; other != nil && other.Kind == n.Kind {
			found = append(found, counterparts{n, other})
		}
	}
	return found
}

// unrelatedVariables is how many variables are added to a function.
const unrelatedVariables = 3

// addUnrelated declares and assigns new variables, before statements that both sides have.
func addUnrelated(s sides, names *namer) (texts [2]string) {
	places := slices.DeleteFunc(counterpartsIn(s), func(c counterparts) bool {
		return !mayPrecede(s[0], c[0]) || !mayPrecede(s[1], c[1])
	})
	var splices [2][]splice
	for _, place := range names.Perm(len(places))[:min(unrelatedVariables, len(places))] {
		name, first, step := names.fresh(), names.IntN(100), 1+names.IntN(99)
		for side, f := range s {
			token := places[place][side].First
			at, next := int(f.Tokens[token].Start), breakBefore(f, token)
			splices[side] = append(splices[side], splice{
				at, at, fmt.Sprintf("int %s = %d;%s%[1]s = %[1]s + %[4]d;%[3]s", name, first, next, step),
			})
		}
	}
	for side, f := range s {
		texts[side] = spliced(f, 0, len(f.Source), splices[side])
	}
	return texts
}

// mayPrecede reports whether a declaration can stand before a statement. It cannot follow a label.
func mayPrecede(f *syntax.Function, n *syntax.Node) bool {
	return !f.Tokens[n.First].InDirective && n.Kind != syntax.Case && f.Tokens[n.First-1].IsOneOf(";", "{", "}") &&
		f.Tokens[n.Parent.First].Text == "{"
}

// reshape swaps the branches of each if and turns each for into a while. What cannot be done on one side,
// because of a directive or a continue, is not done to a statement with the same head on the other.
func reshape(s sides) (texts [2]string) {
	r := reshaper{kept: map[uint64]bool{}}
	for _, r.f = range s {
		for _, n := range r.f.Nodes {
			if (n.Kind == syntax.If || n.Kind == syntax.For) &&
				(!r.f.Plain(n.Span) || n.Kind == syntax.For && r.continues(n)) {
				r.kept[r.head(n)] = true
			}
		}
	}
	for side, f := range s {
		r.f = f
		texts[side] = spliced(f, 0, len(f.Source), []splice{spliceOf(f, f.Body.Span, r.text(f.Body))})
	}
	return texts
}

type reshaper struct {
	f    *syntax.Function
	kept map[uint64]bool // by head
}

func (r reshaper) head(n *syntax.Node) uint64 {
	return syntax.Fingerprint(r.f.Tokens[n.First:n.Child(syntax.RoleBody).First])
}

// continues reports whether a continue belongs to the loop, and so would skip its step.
func (r reshaper) continues(loop *syntax.Node) bool {
	return slices.ContainsFunc(r.f.Subtree(loop), func(n *syntax.Node) bool {
		if n.Kind != syntax.Continue {
			return false
		}
		for !n.Kind.IsLoop() {
			n = n.Parent
		}
		return n == loop
	})
}

func (r reshaper) text(n *syntax.Node) string {
	switch {
	case n.Kind == syntax.If && !r.kept[r.head(n)]:
		return fmt.Sprintf("if%s (!(%s)) %s else %s", markAfter(r.f, n.First), r.f.Text(n.Child(syntax.RoleCond).Span),
			r.block(n.Child(syntax.RoleElse)), r.block(n.Child(syntax.RoleBody)))
	case n.Kind == syntax.For && !r.kept[r.head(n)]:
		return r.while(n)
	}
	var splices []splice
	for _, child := range n.Children {
		if child.Kind.IsStatement() && child.Len() > 0 {
			splices = append(splices, spliceOf(r.f, child.Span, r.text(child)))
		}
	}
	whole := spliceOf(r.f, n.Span, "")
	return spliced(r.f, whole.start, whole.end, splices)
}

func (r reshaper) isBraced(n *syntax.Node) bool {
	return n.Kind == syntax.Block && r.f.Tokens[n.First].Text == "{"
}

// block returns a statement, or none, in braces.
func (r reshaper) block(n *syntax.Node) string {
	switch {
	case n == nil:
		return "{ }"
	case r.isBraced(n):
		return r.text(n)
	}
	return "{ " + r.text(n) + " }"
}

func (r reshaper) while(n *syntax.Node) string {
	condition, body := "1", n.Child(syntax.RoleBody)
	if c := n.Child(syntax.RoleCond); c != nil {
		condition = r.f.Text(c.Span)
	}
	text := r.block(body)
	if step := n.Child(syntax.RoleStep); step != nil {
		// A declaration in the body could hide a name of the step.
		if slices.ContainsFunc(body.Children, func(child *syntax.Node) bool {
			return child.Kind == syntax.Declaration && r.mentions(step, child)
		}) {
			text = "{ " + text + " }"
		}
		text = text[:len(text)-1] + r.f.Text(step.Span) + "; }"
	}
	text = "while" + markAfter(r.f, n.First) + " (" + condition + ") " + text
	first := n.Child(syntax.RoleInit)
	switch {
	case first == nil:
		return text
	case first.Kind == syntax.Declaration:
		return "{ " + r.f.Text(first.Span) + " " + text + " }"
	case n.Parent.Kind == syntax.Block && r.isBraced(n.Parent):
		return r.f.Text(first.Span) + ";" + breakBefore(r.f, n.First) + text
	}
	return "{ " + r.f.Text(first.Span) + "; " + text + " }"
}

// mentions reports whether an expression has a name that a declaration declares.
func (r reshaper) mentions(expression, declaration *syntax.Node) bool {
	return slices.ContainsFunc(declaration.Children[1:], func(declarator *syntax.Node) bool {
		return slices.ContainsFunc(r.f.TokensOf(expression.Span), func(t syntax.Token) bool {
			return t.Text == declarator.Text
		})
	})
}
