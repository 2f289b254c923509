// Package cpp preprocesses the tokens of one function or declaration, for analysis only.
//
// It evaluates conditions, follows one branch of each conditional and expands macros. Every token that comes out says
// which tokens of the source it stands for. It is no conforming preprocessor: a macro that is large, or that holds
// assembly or compile-time selection, stays a call, and "#" gives a placeholder.
package cpp

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Macro is one #define.
type Macro struct {
	// IsFunction is set if it takes arguments.
	IsFunction bool
	// Opaque is set if it is never expanded.
	Opaque bool
	// Jumps is set if its body may leave the place of its use.
	Jumps bool
	// Assigns has a bit for each parameter that the body assigns to, or takes the address of.
	Assigns uint32

	params   int
	variadic bool
	body     []piece
}

// piece is a token of a macro's body, or a parameter.
type piece struct {
	text  string
	hash  uint32
	kind  syntax.TokenKind
	param int8 // -1 for a token
}

// maxBody is the most tokens of a macro that is expanded.
const maxBody = 200

// ParseMacro reads what follows "#define".
func ParseMacro(text string) *Macro {
	words := syntax.AppendTokens(make([]syntax.Token, 0, 32), text)
	m, body := &Macro{}, words[1:]
	var params []string
	if len(body) > 0 && body[0].Text == "(" && int(body[0].Start) == words[0].End() {
		m.IsFunction = true
		params, body = m.readParams(body[1:])
	}
	body = joinPastes(body)
	m.params, m.Opaque = len(params), len(body) > maxBody
	m.body = make([]piece, len(body))
	for i, t := range body {
		m.body[i] = piece{t.Text, t.Hash, t.Kind, int8(slices.Index(params, t.Text))}
		switch t.Text {
		case "return", "goto", "longjmp":
			m.Jumps = true
		case "asm", "__asm", "__asm__", "_Generic", "__builtin_choose_expr", "__builtin_types_compatible_p",
			"__VA_OPT__":
			m.Opaque = true
		}
		if param := m.body[i].param; param >= 0 && isAssigned(body, i) {
			m.Assigns |= 1 << param
		}
	}
	return m
}

// joinPastes makes one token of each "##", which the lexer gives as two.
func joinPastes(body []syntax.Token) []syntax.Token {
	joined := body[:0]
	for _, t := range body {
		if last := len(joined) - 1; last >= 0 && t.Text == "#" && joined[last].Text == "#" {
			joined[last].Text = "##"
		} else {
			joined = append(joined, t)
		}
	}
	return joined
}

func (m *Macro) readParams(words []syntax.Token) (params []string, body []syntax.Token) {
	for i, t := range words {
		switch {
		case t.Text == ")":
			return params, words[i+1:]
		case t.Text == "...":
			m.variadic = true
			if i == 0 || words[i-1].Text == "," {
				params = append(params, "__VA_ARGS__")
			}
		case t.Text != ",":
			params = append(params, t.Text)
		}
	}
	return params, nil
}

func isAssigned(body []syntax.Token, at int) bool {
	before, after := at-1, at+1
	if before >= 0 && after < len(body) && body[before].Text == "(" && body[after].Text == ")" {
		before, after = before-1, after+1
	}
	return after < len(body) && body[after].IsOneOf("=", "+=", "-=", "|=", "&=", "++", "--") ||
		before >= 0 && (body[before].IsOneOf("&", "++", "--") || body[before].Kind == syntax.TokenString)
}

// IsNumber reports whether the macro looks like a numeric constant.
func (m *Macro) IsNumber() bool {
	return !m.IsFunction && slices.ContainsFunc(m.body, func(p piece) bool { return p.kind == syntax.TokenNumber })
}

// SameAs reports whether two definitions have the same body.
func (m *Macro) SameAs(other *Macro) bool { return slices.Equal(m.body, other.body) }
