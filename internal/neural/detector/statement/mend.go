package statement

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// parsed is a tree of some tokens in the standard layout.
type parsed struct {
	*syntax.Function
	// given are those tokens with their offsets in the original text, and placed with those in the standard layout.
	given, placed []syntax.Token
}

func parseTokens(tokens []syntax.Token) (parsed, error) {
	text, placed := syntax.Reformat(tokens)
	f, err := syntax.Parse(text)
	return parsed{f, tokens[len(tokens)-len(placed):], placed}, err
}

// located returns the tree's tokens with their offsets in the original text.
func (p parsed) located() []syntax.Token {
	tokens, at := slices.Clone(p.Tokens), 0
	for i := range tokens {
		for at+1 < len(p.placed) && p.placed[at+1].Start <= tokens[i].Start {
			at++
		}
		tokens[i].Start = p.given[at].Start
	}
	return tokens
}

// parse returns the best tree that it can get of some tokens. They are read Flat if none holds half of them.
func parse(tokens []syntax.Token) (parsed, Reading) {
	f, err := parseTokens(tokens)
	if err == nil && !f.Damaged && 2*understood(f) >= bodyLength(tokens) {
		return f, Whole
	}
	reading := Whole
	if mended := mend(tokens); !syntax.SameTokens(mended, tokens) {
		other, otherErr := parseTokens(mended)
		if otherErr == nil && (err != nil || !other.Damaged || understood(other) > understood(f)) {
			f, err, reading = other, nil, Repaired
		}
	}
	switch {
	case err != nil || 2*understood(f) < bodyLength(f.Tokens):
		return parsed{}, Flat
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
func understood(f parsed) int {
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
	put := func(text string) {
		mended = append(mended, syntax.Token{Text: text, Kind: syntax.TokenPunct, Start: mended[len(mended)-1].Start})
	}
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
