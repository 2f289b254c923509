// Package syntax reads C as it is written, with no build and no headers.
//
// [Split] finds the functions of a file, [Tokenize] gives the tokens of any text, and [Parse] gives the
// tree of one function. Every node is a range of tokens and every token a range of bytes, so an edit
// can leave all other text as it was.
package syntax

import (
	"slices"
	"strings"
)

// TokenKind is the lexical class of a token.
type TokenKind uint8

// The lexical classes. Comments and white space are not tokens.
const (
	TokenEnd TokenKind = iota
	TokenName
	TokenKeyword
	TokenNumber
	TokenString
	TokenChar
	TokenPunct
)

// Token is one C token.
type Token struct {
	Text  string
	Start int32  // byte offset in the text that it came from
	Hash  uint32 // of Text; stable, because models store it
	Kind  TokenKind
	// StartsLine is set on the first token of a line.
	StartsLine bool
	// InDirective is set on every token of a preprocessor directive, and StartsDirective on its "#".
	InDirective, StartsDirective bool
	// assumed is 1 or -1 on the keyword of a condition that is taken to hold, or not to, whatever the build.
	assumed int8
}

// End is the byte offset just past the token.
func (t Token) End() int { return int(t.Start) + len(t.Text) }

// IsWord reports whether the token is a name or a keyword.
func (t Token) IsWord() bool { return t.Kind == TokenName || t.Kind == TokenKeyword }

// IsOneOf reports whether the token has one of these spellings.
func (t Token) IsOneOf(texts ...string) bool { return slices.Contains(texts, t.Text) }

// Span is the half-open range of tokens [First, End).
type Span struct{ First, End int }

// Len is the number of tokens in the span.
func (s Span) Len() int { return s.End - s.First }

// Contains reports whether inner lies wholly within s.
func (s Span) Contains(inner Span) bool { return s.First <= inner.First && inner.End <= s.End }

// Tokenize returns the tokens of src. It accepts any bytes.
func Tokenize(src string) []Token { return AppendTokens(make([]Token, 0, len(src)/4+8), src) }

// AppendTokens is [Tokenize] into a buffer.
func AppendTokens(tokens []Token, src string) []Token {
	lex := newLexer(src)
	for {
		tokens = append(tokens, Token{})
		token := &tokens[len(tokens)-1]
		if !lex.next(token) {
			return tokens[:len(tokens)-1]
		}
		token.Hash = HashText(token.Text)
	}
}

// SameTokens reports whether a and b spell the same tokens.
func SameTokens(a, b []Token) bool {
	return slices.EqualFunc(a, b, func(a, b Token) bool { return a.Text == b.Text })
}

// IsUpper reports whether a name has capitals and no small letters, as constants and macros do.
func IsUpper(name string) bool {
	capital := false
	for i := range len(name) {
		c := name[i]
		if 'a' <= c && c <= 'z' {
			return false
		}
		capital = capital || 'A' <= c && c <= 'Z'
	}
	return capital
}

// HasCapital reports whether a name has a capital letter.
func HasCapital(name string) bool {
	for i := range len(name) {
		if 'A' <= name[i] && name[i] <= 'Z' {
			return true
		}
	}
	return false
}

// LooksLikeAttribute recognises macros that decorate a declaration, such as __user and G_GNUC_UNUSED.
func LooksLikeAttribute(name string) bool {
	if strings.HasPrefix(name, "__") || name == "_U_" {
		return true
	}
	return IsUpper(name) && (strings.Contains(name, "UNUSED") || strings.Contains(name, "ATTR") ||
		strings.Contains(name, "ALIGN") || strings.HasPrefix(name, "TSRMLS_"))
}

// TokenOffset returns the offset in src of the token with the given index, or of the last if there are fewer.
func TokenOffset(src string, index int) (offset int) {
	lex := newLexer(src)
	for token := (Token{}); index >= 0 && lex.next(&token); index-- {
		offset = int(token.Start)
	}
	return offset
}

// Occurrences finds pieces of code among some tokens. All must have their hashes.
func Occurrences(tokens []Token, pieces ...[]Token) (found []Span) {
	for _, piece := range pieces {
		if len(piece) == 0 || len(piece) > len(tokens) {
			continue
		}
		first, starts := piece[0].Hash, tokens[:len(tokens)-len(piece)+1]
		for at := range starts {
			if starts[at].Hash == first && SameTokens(tokens[at:at+len(piece)], piece) {
				found = append(found, Span{First: at, End: at + len(piece)})
			}
		}
	}
	return found
}
