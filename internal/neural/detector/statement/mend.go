package statement

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// parse returns the best tree that it can get of a text, or nil if none holds half of its tokens.
func parse(text string, tokens []syntax.Token) (*syntax.Function, Reading) {
	f, err := syntax.Parse(text)
	if err == nil && !f.Damaged && 2*understood(f) >= bodyLength(tokens) {
		return f, Whole
	}
	reading := Whole
	if mended := mend(tokens); !syntax.SameTokens(mended, tokens) {
		text, _ = syntax.Reformat(mended)
		if other, otherErr := syntax.Parse(text); otherErr == nil &&
			(err != nil || !other.Damaged || understood(other) > understood(f)) {
			f, err, reading = other, nil, Repaired
		}
	}
	switch {
	case err != nil || 2*understood(f) < bodyLength(f.Tokens):
		return nil, Flat
	case f.Damaged:
		return f, InPart
	}
	return f, reading
}

// bodyLength counts the tokens from the first brace on.
func bodyLength(tokens []syntax.Token) int {
	return len(tokens) - max(slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Text == "{" }), 0)
}

// understood counts the tokens of the body that parsed.
func understood(f *syntax.Function) int {
	count := f.Body.Len()
	for _, n := range f.Nodes {
		if n.Kind == syntax.Invalid {
			count -= n.Len()
		}
	}
	return count
}

// mend drops directives and C++ scopes, closes the brackets that are left open, and drops those that close nothing.
func mend(tokens []syntax.Token) []syntax.Token {
	const openers, closers = "({[", ")}]"
	var mended []syntax.Token
	var wanted []byte
	put := func(text string) { mended = append(mended, syntax.Token{Text: text, Kind: syntax.TokenPunct}) }
	closeDownTo := func(depth int) {
		for ; len(wanted) > depth; wanted = wanted[:len(wanted)-1] {
			closer := string(wanted[len(wanted)-1])
			if closer == "}" && !mended[len(mended)-1].IsOneOf(";", "{", "}") {
				put(";")
			}
			put(closer)
		}
	}
	// A bracket is looked for only so far out, which keeps the work linear.
	const reach = 8
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case t.InDirective:
		case t.Text == ":" && i+2 < len(tokens) && tokens[i+1].Text == ":" &&
			(tokens[i+2].Kind == syntax.TokenName || tokens[i+2].Text == "~"):
			if last := len(mended) - 1; last >= 0 && mended[last].Kind == syntax.TokenName {
				mended = mended[:last]
			}
			i++
		case t.Kind == syntax.TokenPunct && strings.Contains(openers, t.Text):
			mended, wanted = append(mended, t), append(wanted, closers[strings.Index(openers, t.Text)])
		case t.Kind == syntax.TokenPunct && strings.Contains(closers, t.Text):
			for depth := len(wanted) - 1; depth >= max(len(wanted)-reach, 0); depth-- {
				if wanted[depth] == t.Text[0] {
					closeDownTo(depth + 1)
					mended, wanted = append(mended, t), wanted[:depth]
					break
				}
			}
		default:
			mended = append(mended, t)
		}
	}
	closeDownTo(0)
	return mended
}
