package operator

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

const (
	// maxMove is the most statements that one is moved over, or that lie between two that belong together.
	maxMove = 4
	// reach is how many nodes away an operator looks, which keeps the work for a huge function linear.
	reach = 200
)

// around lists the nodes of the body that are within reach of n.
func (m *mutator) around(n *node) []*node {
	return m.Nodes[max(n.ID-reach, m.Body.ID):min(int(n.ID)+reach, len(m.Nodes))]
}

// inside lists n and its descendants that are within reach.
func (m *mutator) inside(n *node) []*node {
	nodes := m.Subtree(n)
	return nodes[:min(len(nodes), reach)]
}

// mentions reports whether an expression is spelt somewhere in n.
func (m *mutator) mentions(n, expression *node) bool {
	return slices.ContainsFunc(m.inside(n), func(part *node) bool { return m.same(part, expression) })
}

func (m *mutator) same(a, b *node) bool {
	return a.Kind == b.Kind && a.Text == b.Text && m.Same(a.Span, b.Span)
}

// nearest returns the wanted node that is closest before n, or failing that after it, and not spelt like it.
func (m *mutator) nearest(n *node, wanted func(*node) bool) (found *node) {
	for _, other := range m.around(n) {
		if other.ID > n.ID && found != nil {
			break
		}
		if wanted(other) && !m.same(other, n) && !n.Contains(other.Span) && !other.Contains(n.Span) {
			found = other
		}
	}
	return found
}

// isGuard reports whether n is an if statement without an else, whose branch leaves.
func (m *mutator) isGuard(n *node) bool {
	return n != nil && n.Kind == syntax.If && len(n.Children) == 2 && idiom.Leaves(m.Function, n.Children[1])
}

// testedBy returns the statement whose condition n is, alone or joined by && and ||; or nil.
func testedBy(n *node) *node {
	n = n.Outer()
	for n.Parent.IsLogical() {
		n = n.Parent.Outer()
	}
	if n.Role != syntax.RoleCond || !n.Parent.Kind.IsStatement() {
		return nil
	}
	return n.Parent
}

// isIfTest reports whether n is the condition of an if statement, or a part of it.
func isIfTest(n *node) bool {
	statement := testedBy(n)
	return statement != nil && statement.Kind == syntax.If
}

func isOrdering(n *node) bool {
	return n.Kind == syntax.Binary && (n.Text == "<" || n.Text == "<=" || n.Text == ">" || n.Text == ">=")
}

// isPlace reports whether n is a variable or a field, and not just the start of a longer path or a callee.
func isPlace(n *node) bool {
	if n.Kind != syntax.Name && n.Kind != syntax.Arrow && n.Kind != syntax.Dot || syntax.IsUpper(n.Text) {
		return false
	}
	switch n.Parent.Kind {
	case syntax.Arrow, syntax.Dot, syntax.Index, syntax.Call:
		return n.Parent.Children[0] != n
	default:
		return true
	}
}

func hasSizeName(n *node) bool { return idiom.IsLength(n.Text) || idiom.IsCount(n.Text) }

// isSize reports whether n is a variable or a field whose name says that it is a length or a count.
func (m *mutator) isSize(n *node) bool {
	if !isPlace(n) || !hasSizeName(n) {
		return false
	}
	v := m.Variable(n.Text)
	return n.Kind != syntax.Name || v != nil && v.Pointers == 0 && !v.Array
}

// nullTested returns p for the conditions "!p" and "p == NULL", and nil for any other.
func nullTested(condition *node) *node {
	condition = condition.Bare()
	isNullTest := condition.Is(syntax.Unary, "!") ||
		condition.Is(syntax.Binary, "==") && condition.Children[1].Bare().Is(syntax.Name, "NULL")
	if !isNullTest || !isPlace(condition.Children[0]) {
		return nil
	}
	return condition.Children[0]
}

// expressionIn returns the expression that a statement, which may be nil, consists of; or nil.
func expressionIn(statement *node) *node {
	if statement == nil || statement.Kind != syntax.ExprStmt || len(statement.Children) != 1 {
		return nil
	}
	return statement.Children[0]
}

// assignmentIn returns the plain assignment that a statement, which may be nil, consists of; or nil.
func assignmentIn(statement *node) *node {
	if n := expressionIn(statement); n.Is(syntax.Assign, "=") {
		return n
	}
	return nil
}

// objectOf returns the first argument of the call with one of some traits that a statement consists of, without any
// "&"; or nil.
func objectOf(statement *node, traits idiom.Traits) *node {
	call := expressionIn(statement)
	if call == nil || call.Kind != syntax.Call || len(call.Children) < 2 || !idiom.Of(call.Text).Traits.Has(traits) {
		return nil
	}
	object := call.Children[1].Bare()
	if object.Is(syntax.Unary, "&") {
		return object.Children[0]
	}
	return object
}

// local returns the automatic variable that n names, if it is the only one of that name; or nil.
func (m *mutator) local(n *node) *syntax.Variable {
	v := m.Variable(n.Text)
	if n.Kind != syntax.Name && n.Kind != syntax.Declarator || v == nil || v.IsParam() || v.Static || v.Shadowed {
		return nil
	}
	return v
}

// calls reports whether the function calls a name near n, which shows that the name is declared.
func (m *mutator) calls(name string, near *node) bool {
	return slices.ContainsFunc(m.around(near), func(n *node) bool { return n.Is(syntax.Call, name) })
}

// inBraces puts braces around the body of an if statement, as the function's other blocks have them, with another
// statement before that body.
func (m *mutator) inBraces(body, first *node) []edit.Op {
	_, indent, _ := strings.CutLast(m.gapBefore(body.Parent.First), "\n")
	newline := "\n"
	if strings.Contains(m.gapBefore(body.First), "\r\n") {
		newline = "\r\n"
	}
	opening := " "
	for _, n := range m.around(body) {
		if n.Kind == syntax.Block && n != m.Body && m.Tokens[n.First].StartsLine {
			opening = newline + indent
		}
	}
	return []edit.Op{
		edit.Replacement(syntax.Span{First: body.First - 1, End: body.First}, edit.Literal(")"+opening+"{")),
		edit.Replacement(body.Span, edit.From(first), edit.Literal(m.gapBefore(body.First)), edit.From(body),
			edit.Literal(newline+indent+"}")),
	}
}

// isInScope reports whether all the variables that some code names are declared at another place too.
func (m *mutator) isInScope(code, place *node) bool {
	return !slices.ContainsFunc(m.inside(code), func(n *node) bool {
		v := m.Variable(n.Text)
		return n.Kind == syntax.Name && v != nil && !v.IsParam() &&
			(v.Shadowed || v.Node.End > place.First || !v.Node.Parent.Parent.Contains(place.Span))
	})
}
