package operator

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

var earlyFree = &Operator{
	Name: "early-free",
	Doc:  "A free or a release moves up to before the last use of its object.",
	at:   syntax.ExprStmt,
	apply: func(m *mutator, n *node) {
		object := objectOf(n, idiom.Frees|idiom.Releases)
		for by := 1; object != nil && by <= maxMove; by++ {
			use := edit.Beside(n, -by)
			if use == nil || use.Kind != syntax.ExprStmt && use.Kind != syntax.If && use.Kind != syntax.Declaration {
				return
			}
			if !m.mentions(use, object) {
				continue
			}
			if by > 1 { // neighbours change places anyway
				m.move(n, use, use.First)
			}
			return
		}
	},
}

var reallocInPlace = &Operator{
	Name: "realloc-in-place",
	Doc:  "The result of realloc overwrites the only pointer to the block, which is lost when the call fails.",
	at:   syntax.If,
	apply: func(m *mutator, n *node) {
		temporary := nullTested(n.Children[0])
		if temporary == nil || m.local(temporary) == nil || !m.isGuard(n) {
			return
		}
		before, after := edit.Beside(n, -1), edit.Beside(n, 1)
		call, keep := m.reallocationIn(before, temporary.Text), assignmentIn(after)
		if call == nil || keep == nil || !m.same(keep.Children[1].Bare(), temporary) ||
			!m.mentions(call, keep.Children[0]) {
			return
		}
		pointer := edit.From(keep.Children[0])
		m.change(edit.Inline, before, keep.Children[0],
			edit.Replacement(before.Span, pointer, assign, edit.From(call.Outer()), semicolon),
			edit.Replacement(temporary.Span, pointer), edit.Deletion(after.Span))
	},
}

// reallocationIn returns the call of a realloc whose result a statement, which may be nil, stores in a variable.
func (m *mutator) reallocationIn(statement *node, variable string) *node {
	store := assignmentIn(statement)
	switch {
	case store != nil && store.Children[0].Is(syntax.Name, variable):
	case statement != nil && statement.Kind == syntax.Declaration && len(statement.Children) == 2 &&
		statement.Children[1].Text == variable && len(statement.Children[1].Children) == 1:
		store = statement.Children[1]
	default:
		return nil
	}
	call := store.Children[len(store.Children)-1].Bare()
	if call.Kind != syntax.Call || !strings.Contains(strings.ToLower(call.Text), "realloc") {
		return nil
	}
	return call
}

var withoutSafe = strings.NewReplacer("_safe", "", "_SAFE", "")

var unsafeLoop = &Operator{
	Name: "unsafe-loop",
	Doc:  "A loop that may remove its element loses the spare pointer: list_for_each_safe becomes list_for_each.",
	at:   syntax.MacroLoop,
	apply: func(m *mutator, n *node) {
		call := n.Children[0]
		if call.Kind != syntax.Call || len(call.Args()) < 3 {
			return
		}
		plain := withoutSafe.Replace(call.Text)
		isWellKnown := strings.HasPrefix(plain, "list_for_each") || strings.HasSuffix(plain, "_FOREACH")
		if plain == call.Text || !isWellKnown && !m.calls(plain, n) {
			return
		}
		spare := call.Children[2] // as Linux and utlist have it; BSD puts it last
		if syntax.IsUpper(plain) && !strings.HasPrefix(plain, "DL_") && !strings.HasPrefix(plain, "LL_") {
			spare = call.Children[len(call.Children)-1]
		}
		if m.local(spare) != nil && !m.mentions(n.Children[1], spare) {
			m.replace(call, nil,
				edit.Literal(plain), tokens(call.Children[0].End, spare.Sibling(-1).End), tokens(spare.End, call.End))
		}
	},
}

var stackAddress = &Operator{
	Name: "stack-address",
	Doc:  "A local array that the function returns is no longer static.",
	at:   syntax.Declaration,
	apply: func(m *mutator, n *node) {
		specifiers := n.Children[0]
		if m.Tokens[specifiers.First].Text != "static" || len(n.Children) != 2 || specifiers.Len() < 2 {
			return
		}
		v := m.Variable(n.Children[1].Text)
		if v == nil || !v.Array || v.Shadowed || len(v.Node.Children) > 0 {
			return
		}
		isReturned := slices.ContainsFunc(m.around(n), func(n *node) bool {
			return n.Kind == syntax.Return && len(n.Children) == 1 && n.Children[0].Bare().Is(syntax.Name, v.Name)
		})
		if isReturned {
			m.replace(specifiers, nil, tokens(specifiers.First+1, specifiers.End))
		}
	},
}
