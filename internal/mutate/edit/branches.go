package edit

import (
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// isUnbuilt reports whether an operation changes code that the build leaves out.
func (t *Tidier) isUnbuilt(op Op) bool {
	return slices.ContainsFunc(t.f.Unbuilt, func(s syntax.Span) bool {
		return s.First < op.At.First && s.Contains(op.At)
	})
}

func (t *Tidier) findConditionalNames() {
	f := t.f
	if f.Plain(f.Body.Span) {
		return
	}
	t.onlyIn = map[string][]syntax.Span{}
	everywhere := map[string]bool{}
	for at, branch := range syntax.Branches(f.Tokens) {
		switch name := f.Tokens[at].Text; {
		case f.Tokens[at].Kind != syntax.TokenName || everywhere[name]:
		case branch.Contains(f.Body.Span) || at < f.Body.First:
			everywhere[name] = true
			delete(t.onlyIn, name)
		default:
			if known := t.onlyIn[name]; len(known) == 0 || known[len(known)-1] != branch {
				t.onlyIn[name] = append(known, branch)
			}
		}
	}
}

// bringsConditionalName reports whether an operation takes a name out of the conditionals that it has only stood in.
// What it names, be it a member, a macro or a function, may exist only under them.
func (t *Tidier) bringsConditionalName(op Op) bool {
	if len(t.onlyIn) == 0 {
		return false
	}
	for token := range t.brought(op) {
		if branches := t.onlyIn[token.Text]; branches != nil &&
			!slices.ContainsFunc(branches, func(s syntax.Span) bool {
				return s.Contains(op.At)
			}) {
			return true
		}
	}
	return false
}

// brought yields the tokens that an operation writes and that were not in its place before.
func (t *Tidier) brought(op Op) iter.Seq[syntax.Token] {
	return func(yield func(syntax.Token) bool) {
		for _, piece := range op.With {
			tokens := piece.Tokens
			if piece.From.Len() > 0 && !op.At.Contains(piece.From) {
				tokens = t.f.TokensOf(piece.From)
			}
			for _, token := range tokens {
				if !yield(token) {
					return
				}
			}
		}
	}
}
