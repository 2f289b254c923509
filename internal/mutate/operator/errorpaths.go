package operator

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// maxCleanUp is the most statements at the end of a function that are read as its clean-up.
const maxCleanUp = 48

// ending returns the last statements of the function.
func (m *mutator) ending() []*node { return m.Body.Children[max(len(m.Body.Children)-maxCleanUp, 0):] }

// cleanUpOf returns the last statements of the function, and where among them a forward goto lands, or -1.
func (m *mutator) cleanUpOf(jump *node) (ending []*node, label int) {
	ending = m.ending()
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

// releaseIn returns the release that a statement is, or that it does under a condition; or nil.
func (m *mutator) releaseIn(statement *node) *node {
	if statement.Kind == syntax.If && len(statement.Children[1].Statements()) == 1 {
		statement = statement.Children[1].Statements()[0]
	}
	if objectOf(statement, idiom.Frees|idiom.Releases) == nil || !m.Plain(statement.Span) {
		return nil
	}
	return statement
}

// repeatBefore offers to do a statement once more, before the jump that ends a branch.
func (m *mutator) repeatBefore(jump, statement *node) {
	switch guard := jump.Parent; {
	case guard.Kind == syntax.Block && guard != m.Body:
		m.change(edit.CopyStatement, jump, statement, edit.Insertion(jump.First, edit.From(statement)))
	case m.isGuard(guard) && m.Tokens[jump.First].StartsLine && m.Tokens[guard.First].StartsLine &&
		m.Plain(guard.Span) && strings.TrimSpace(m.gapBefore(jump.First)) == "":
		m.change(edit.CopyStatement, jump, statement, m.inBraces(jump, statement)...)
	}
}

var extraRelease = &Operator{
	Name: "extra-release",
	Doc:  "An error path releases what the clean-up that it jumps to releases too.",
	at:   syntax.Goto,
	apply: func(m *mutator, n *node) {
		ending, label := m.cleanUpOf(n)
		end := min(label+1+maxMove, len(ending))
		for at := label; label >= 0 && at < end && ending[at].Kind != syntax.Return; at++ {
			if release := m.releaseIn(ending[at]); release != nil {
				m.repeatBefore(n, release)
				return
			}
		}
	},
}

var copiedCleanUp = &Operator{
	Name: "copied-clean-up",
	Doc:  "An error path has the release of an earlier one, though its object is gone or handed on by now.",
	at:   syntax.Return,
	apply: func(m *mutator, n *node) {
		guard := edit.Owner(n)
		if !m.isGuard(guard) {
			return
		}
		var offered []*node
		for _, earlier := range slices.Backward(m.Nodes[max(guard.ID-reach, m.Body.ID):guard.ID]) {
			if earlier.Kind != syntax.ExprStmt || m.releaseIn(earlier) == nil {
				continue
			}
			object := objectOf(earlier, idiom.Frees|idiom.Releases)
			if len(offered) < 2 && !m.mentions(guard.Children[1], object) && m.isInScope(earlier, n) &&
				!slices.ContainsFunc(offered, func(old *node) bool { return m.same(old, object) }) {
				offered = append(offered, object)
				m.repeatBefore(n, earlier)
			}
		}
	},
}

var gotoWord = edit.Literal("goto ")

var sharedExit = &Operator{
	Name: "shared-exit",
	Doc:  "An error path that must return at once joins the clean-up: return -EIO; becomes ret = -EIO; goto out;.",
	at:   syntax.Return,
	apply: func(m *mutator, n *node) {
		ending, last := m.ending(), m.Body.Children[len(m.Body.Children)-1]
		label := slices.IndexFunc(ending, func(l *node) bool { return l.Kind == syntax.Label && l.First > n.First })
		if label < 0 || last.Kind != syntax.Return || !m.isGuard(edit.Owner(n)) ||
			!slices.ContainsFunc(ending[label:], func(s *node) bool { return m.releaseIn(s) != nil }) {
			return
		}
		jump := []edit.Piece{gotoWord, tokens(ending[label].First, ending[label].First+1), semicolon}
		switch {
		case m.Same(n.Span, last.Span):
			m.change(edit.Redirect, n, ending[label], edit.Replacement(n.Span, jump...))
		case n.Parent.Kind == syntax.Block && len(n.Children) == 1 && len(last.Children) == 1 &&
			m.local(last.Children[0]) != nil && m.isInScope(last, n):
			m.change(edit.Redirect, n, ending[label],
				edit.Insertion(n.First, edit.From(last.Children[0]), assign, edit.From(n.Children[0]), semicolon),
				edit.Replacement(n.Span, jump...))
		}
	},
}
