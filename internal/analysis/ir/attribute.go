package ir

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// attributes is what matters of those of a declaration.
type attributes struct {
	ctype.Alignment
	hasCleanup bool
}

// attribute reads one attribute, if it stands here.
func (p *parser) attribute(a *attributes) bool {
	switch p.peek() {
	case "__attribute__", "__attribute", "__declspec", "_Alignas":
	default:
		return false
	}
	start := p.at
	p.at++
	p.skipGroup()
	end := p.at
	for at := start; at < end; at++ {
		switch strings.Trim(p.tokens[at].Text, "_") {
		case "packed":
			a.Packed = true
		case "aligned", "Alignas":
			p.at = at + 1
			p.alignment(a)
			at = p.at - 1
		case "vector_size", "mode", "ms_struct":
			a.IsUnknown = true
		case "cleanup":
			a.hasCleanup = true
		}
	}
	p.at = end
	return true
}

// alignment reads what follows "aligned" or "_Alignas".
func (p *parser) alignment(a *attributes) {
	if p.peek() != "(" {
		a.AtLeast = max(a.AtLeast, ctype.BiggestAlignment)
		return
	}
	open, bytes := p.at, int64(-1)
	p.try(func() {
		if p.startsTypeName(p.at + 1) {
			if align, exact := p.operandType().Type.Align(); exact {
				bytes = align
			}
		} else if e := p.unevaluated(p.primary); e.Op == Const && e.IsExact {
			bytes = e.Value
		}
	})
	p.at = open
	p.skipGroup()
	if bytes < 0 || bytes > ctype.MaxAlignment {
		a.IsUnknown = true
	} else {
		a.AtLeast = max(a.AtLeast, int32(bytes))
	}
}

// guessFrom takes an undefined macro for the attribute that its name suggests.
func (a *attributes) guessFrom(name string) {
	a.Packed = a.Packed || saysPacked(name)
	name = strings.ToLower(name)
	a.IsUnknown = a.IsUnknown || strings.Contains(name, "align")
	a.hasCleanup = a.hasCleanup || suggestsCleanup(name)
}

func suggestsCleanup(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "cleanup") || strings.Contains(name, "auto") || strings.Contains(name, "free")
}

// saysPacked recognises the usual macros for the attribute, but no name such as packed_entry.
func saysPacked(name string) bool {
	return strings.HasSuffix(name, "PACKED") && !strings.HasSuffix(name, "UNPACKED") ||
		strings.HasPrefix(name, "__") && strings.Contains(name, "packed")
}

// decoration passes over an undefined macro between a star and the name, such as __user.
func (p *parser) decoration(a *attributes) bool {
	t, after := p.ahead(0), p.ahead(1)
	if t.Kind != syntax.TokenName || after.Kind != syntax.TokenName && after.Text != "*" ||
		!syntax.LooksLikeAttribute(t.Text) && after.Text != "*" && syntax.LooksLikeAttribute(after.Text) {
		return false
	}
	a.guessFrom(t.Text)
	p.at++
	return true
}

// trailingName passes over an undefined macro after a declarator.
func (p *parser) trailingName(a *attributes) bool {
	t := p.ahead(0)
	if t.Kind != syntax.TokenName && t.Text != "asm" && t.Text != "__asm__" {
		return false
	}
	a.guessFrom(t.Text)
	p.at++
	if p.peek() == "(" {
		p.skipGroup()
	}
	return true
}
