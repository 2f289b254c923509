package edit

import (
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Template rewrites one expression, statement or type. It is written as C with holes: "$1" stands for
// any expression, the same wherever it recurs, and "$$" for a call's remaining arguments.
//
//	snprintf($1, $2, $$)  =>  sprintf($1, $$)
type Template struct {
	Before, After string

	pattern *syntax.Function
	root    *syntax.Node
	// pieces is After, cut at its holes; holes[i] is the hole that pieces[i] stands for, or -1.
	pieces []Piece
	holes  []int
}

// The holes are $1 to $9, and $$ in place 0.
const holeCount = 10

// TypePrefix starts the Before of a template that rewrites the type of a declaration or a cast.
const TypePrefix = "type "

// NewTemplate compiles a template.
func NewTemplate(before, after string) (*Template, error) {
	t := &Template{Before: before, After: after}
	source, isType := strings.CutPrefix(before, TypePrefix)
	isStatement := strings.HasSuffix(before, ";") || strings.HasSuffix(before, "}")
	switch {
	case isType:
		source += " x;"
	case !isStatement:
		source = "return " + source + ";"
	}
	pattern, err := syntax.Parse("{" + source + "}")
	if err != nil || pattern.Damaged || len(pattern.Body.Children) != 1 ||
		!isStatement && len(pattern.Body.Children[0].Children) == 0 {
		return nil, fmt.Errorf("template %q does not parse", before)
	}
	t.pattern, t.root = pattern, pattern.Body.Children[0]
	if !isStatement {
		t.root = t.root.Children[0]
	}
	at := 0
	for _, token := range syntax.Tokenize(after) {
		if hole := holeOf(token.Text); hole >= 0 {
			if !strings.Contains(before, token.Text) {
				return nil, fmt.Errorf("template %q does not fill %s", before, token.Text)
			}
			t.pieces, t.holes = append(t.pieces, Literal(after[at:token.Start]), Piece{}), append(t.holes, -1, hole)
			at = token.End()
		}
	}
	t.pieces, t.holes = append(t.pieces, Literal(after[at:])), append(t.holes, -1)
	return t, nil
}

func holeOf(name string) int {
	switch {
	case name == "$$":
		return 0
	case len(name) == 2 && name[0] == '$' && '1' <= name[1] && name[1] <= '9':
		return int(name[1] - '0')
	}
	return -1
}

// Root returns the top of the pattern. The template may match the nodes that have its kind and text.
func (t *Template) Root() *syntax.Node { return t.root }

// Match returns the edit that the template makes at n, if it matches there. It appends the edit's pieces to
// with, which may be nil.
func (t *Template) Match(f *syntax.Function, n *syntax.Node, with []Piece) (Edit, bool) {
	m := matcher{pattern: t.pattern, f: f}
	if !m.match(t.root, n) {
		return Edit{}, false
	}
	for i, piece := range t.pieces {
		if hole := t.holes[i]; hole >= 0 {
			piece.From = m.bound[hole]
			if node := m.nodes[hole]; node != nil && !IsPrimary(node) &&
				(t.bindsTighter(i, node) ||
					n.Kind == syntax.Paren && t.After[0] == '$' && !IsDelimited(n) && holeOf(t.After) > 0) {
				with = append(with, openParen, piece, closeParen)
				continue
			}
		}
		if piece.Text != "" || piece.From.Len() > 0 {
			with = append(with, piece)
		}
	}
	return Edit{Kind: Rewrite, Node: n, Template: t, With: with}, true
}

var openParen, closeParen = Literal("("), Literal(")")

// bindsTighter reports whether the hole at pieces[at] is a factor, which a sum must not fill bare.
func (t *Template) bindsTighter(at int, filler *syntax.Node) bool {
	if filler.Kind == syntax.Unary || filler.Kind == syntax.Cast || filler.Text == "*" {
		return false
	}
	return strings.HasSuffix(t.pieces[at-1].Text, " * ") || strings.HasPrefix(t.pieces[at+1].Text, " * ")
}

type matcher struct {
	pattern, f *syntax.Function
	bound      [holeCount]syntax.Span
	nodes      [holeCount]*syntax.Node
}

func (m *matcher) match(p, n *syntax.Node) bool {
	if hole := holeOf(p.Text); hole > 0 && p.Kind == syntax.Name {
		if m.nodes[hole] != nil {
			return m.f.Same(m.bound[hole], n.Span)
		}
		m.bound[hole], m.nodes[hole] = n.Span, n
		return true
	}
	if p.Kind != n.Kind || p.Text != n.Text && holeOf(p.Text) < 0 {
		return false
	}
	if len(p.Children) == 0 {
		return syntax.SameTokens(m.pattern.TokensOf(p.Span), m.f.TokensOf(n.Span))
	}
	for i, child := range p.Children {
		if i >= len(n.Children) {
			return false
		}
		if child.Is(syntax.Name, "$$") {
			m.bound[0] = syntax.Span{First: n.Children[i].First, End: n.Children[len(n.Children)-1].End}
			return true
		}
		if !m.match(child, n.Children[i]) {
			return false
		}
	}
	// A prefix and a postfix step have the same text and children.
	return len(p.Children) == len(n.Children) && (p.First == p.Children[0].First) == (n.First == n.Children[0].First)
}
