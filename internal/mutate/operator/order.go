package operator

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// accessesThrough reports whether n dereferences a value or indexes with it.
func (m *mutator) accessesThrough(n, value *node) bool {
	return slices.ContainsFunc(m.inside(n), func(part *node) bool {
		isAccess := part.Kind == syntax.Index || part.Kind == syntax.Arrow || part.Is(syntax.Unary, "*")
		return isAccess && !m.same(part, value) && m.mentions(part, value)
	})
}

var lateTest = &Operator{
	Name: "late-test",
	Doc:  "In one condition, an access comes before the test that protects it: i < n && a[i] becomes a[i] && i < n.",
	at:   syntax.Binary,
	apply: func(m *mutator, n *node) {
		if !n.IsLogical() {
			return
		}
		test, use := n.Children[0], n.Children[1]
		if test.Is(syntax.Binary, n.Text) {
			test = test.Children[1]
		}
		if value := m.checkedIn(test); value != nil && m.accessesThrough(use, value) {
			m.change(edit.Substitute, n, use,
				edit.Replacement(test.Span, edit.From(use)), edit.Replacement(use.Span, edit.From(test)))
		}
	},
}

var lateGuard = &Operator{
	Name: "late-guard",
	Doc:  "A guard moves down past the first statement that uses what it checks.",
	at:   syntax.If,
	apply: func(m *mutator, n *node) {
		if !m.isGuard(n) {
			return
		}
		value := m.checkedIn(n.Children[0])
		for by := 1; value != nil && by <= maxMove; by++ {
			use := edit.Beside(n, by)
			if use == nil || use.Kind != syntax.ExprStmt && use.Kind != syntax.If && use.Kind != syntax.Declaration {
				return
			}
			if !m.mentions(use, value) {
				continue
			}
			if by > 1 || use.Kind == syntax.Declaration { // other neighbours change places anyway
				m.move(n, use, use.End)
			}
			return
		}
	},
}

var assign = edit.Literal(" = ")

var earlyInitialiser = &Operator{
	Name: "early-initialiser",
	Doc:  "A variable is set from a pointer where it is declared, before the pointer is checked.",
	at:   syntax.If,
	apply: func(m *mutator, n *node) {
		if !m.isGuard(n) {
			return
		}
		statement := edit.Beside(n, 1)
		store := assignmentIn(statement)
		if store == nil {
			return
		}
		v, checked, value := m.local(store.Children[0]), m.checkedIn(n.Children[0]), store.Children[1]
		if v == nil || len(v.Node.Children) > 0 || v.Node.Parent.Parent != n.Parent || checked == nil ||
			!m.accessesThrough(value, checked) {
			return
		}
		m.change(edit.Fold, statement, statement,
			edit.Replacement(v.Node.Span, edit.From(v.Node), assign, edit.From(value)), edit.Deletion(statement.Span))
	},
}
