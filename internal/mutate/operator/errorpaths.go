package operator

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// maxCleanUp is the most statements at the end of a function that are read as its clean-up.
const maxCleanUp = 48

// cleanUpOf returns the last statements of the function, and where among them a forward goto lands, or -1.
func (m *mutator) cleanUpOf(jump *node) (ending []*node, label int) {
	ending = m.Body.Children[max(len(m.Body.Children)-maxCleanUp, 0):]
	return ending, slices.IndexFunc(ending, func(n *node) bool {
		return n.Is(syntax.Label, jump.Text) && n.First > jump.First
	})
}

var returnWord, semicolon, bareReturn = edit.Literal("return "), edit.Literal(";"), edit.Literal("return;")

var directReturn = &Operator{
	Name: "direct-return",
	Doc:  "An error path returns at once and skips the clean-up: ret = -EIO; goto out; becomes return -EIO;.",
	at:   syntax.Goto,
	apply: func(m *mutator, n *node) {
		ending, label := m.cleanUpOf(n)
		if label < 0 || label+1 < len(ending) && ending[label+1].Kind == syntax.Return {
			return
		}
		at := slices.IndexFunc(ending[label:], func(n *node) bool { return n.Kind == syntax.Return })
		if at < 0 {
			if m.Returns.Len() > 0 && m.Tokens[m.Returns.End-1].Text == "void" {
				m.replace(n, nil, bareReturn)
			}
			return
		}
		last, before := ending[label+at], edit.Beside(n, -1)
		store := assignmentIn(before)
		if store == nil || len(last.Children) != 1 || m.local(store.Children[0]) == nil ||
			!m.same(store.Children[0], last.Children[0]) {
			m.replace(n, last, edit.From(last))
			return
		}
		value := store.Children[1]
		m.change(edit.Redirect, n, value,
			edit.Deletion(before.Span), edit.Replacement(n.Span, returnWord, edit.From(value), semicolon))
	},
}

var wrongLabel = &Operator{
	Name: "wrong-label",
	Doc:  "An error path joins the clean-up one label too early or too late.",
	at:   syntax.Goto,
	apply: func(m *mutator, n *node) {
		ending, label := m.cleanUpOf(n)
		for _, step := range [...]int{-1, 1} {
			at := label + step
			for label >= 0 && 0 <= at && at < len(ending) && ending[at].Kind != syntax.Label {
				at += step
			}
			if label >= 0 && 0 <= at && at < len(ending) && ending[at].First > n.First && at != label+step {
				other := ending[at]
				m.replace(n, other, tokens(n.First, n.First+1), tokens(other.First, other.First+1), semicolon)
			}
		}
	},
}

var extraRelease = &Operator{
	Name: "extra-release",
	Doc:  "An error path releases what the clean-up that it jumps to releases too.",
	at:   syntax.Goto,
	apply: func(m *mutator, n *node) {
		ending, label := m.cleanUpOf(n)
		if label < 0 || n.Parent.Kind != syntax.Block || n.Parent == m.Body {
			return
		}
		for _, statement := range ending[label:min(label+1+maxMove, len(ending))] {
			if statement.Kind == syntax.Return {
				return
			}
			if statement.Kind == syntax.If && len(statement.Children[1].Statements()) == 1 {
				statement = statement.Children[1].Statements()[0]
			}
			if objectOf(statement, idiom.Frees|idiom.Releases) != nil && m.Plain(statement.Span) {
				m.change(edit.CopyStatement, n, statement, edit.Insertion(n.First, edit.From(statement)))
				return
			}
		}
	},
}
