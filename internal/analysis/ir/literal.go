package ir

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (p *parser) number(text string, at Place) *Expr {
	if value, isDigit := syntax.NumberValue(text[:1]); isDigit && len(text) == 1 {
		return p.constant(value, ctype.Int32, at)
	}
	digits := strings.TrimRight(strings.ReplaceAll(text, "'", ""), "uUlL")
	value, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		return p.unknown(ctype.Double, at)
	}
	suffix, isDecimal := text[len(strings.TrimRight(text, "uUlL")):], digits[0] != '0'
	isUnsigned := strings.ContainsAny(suffix, "uU")
	t := ctype.Integer(32, isUnsigned || !isDecimal && value > math.MaxInt32)
	if _, hi := t.Range(); strings.ContainsAny(suffix, "lL") || value > uint64(hi) {
		t = ctype.Integer(64, isUnsigned || value > math.MaxInt64)
	}
	return p.wide(int64(value), t, at)
}

func (p *parser) character(text string, at Place) *Expr {
	unit, contents := encodingOf(text, '\'')
	if contents == "" {
		return p.unknown(ctype.Int32, at)
	}
	value, rest := unescape(contents)
	if rest != "" {
		return p.unknown(ctype.Int32, at)
	} else if unit == ctype.Char {
		return p.constant(unit.Wrap(value), ctype.Int32, at)
	}
	return p.wide(value, unit, at)
}

// encodingOf returns the type of a literal's characters, and what stands between its quotes.
func encodingOf(literal string, quote byte) (unit *ctype.Type, contents string) {
	prefix, contents, _ := strings.Cut(literal, string(quote))
	unit = ctype.Char
	switch prefix {
	case "L":
		unit = ctype.Int32
	case "u":
		unit = ctype.Integer(16, true)
	case "U":
		unit = ctype.Integer(32, true)
	}
	return unit, strings.TrimSuffix(contents, string(quote))
}

// unescape reads the first character of a literal's contents.
func unescape(text string) (value int64, rest string) {
	if text[0] != '\\' || len(text) == 1 {
		return int64(text[0]), text[1:]
	}
	base, digits, most, start := 8, "01234567", len(`\000`), 1
	if text[1] == 'x' {
		base, digits, most, start = 16, "0123456789abcdefABCDEF", len(text), 2
	}
	end := start
	for end < min(len(text), most) && strings.IndexByte(digits, text[end]) >= 0 {
		end++
	}
	if end > start {
		value, _ = strconv.ParseInt(text[start:end], base, 64)
		return value, text[end:]
	}
	if at := strings.IndexByte("abefnrtv", text[1]); at >= 0 {
		return int64("\a\b\x1b\f\n\r\t\v"[at]), text[2:]
	}
	return int64(text[1]), text[2:]
}

var continuations = strings.NewReplacer("\\\r\n", "", "\\\n", "")

// stringLiteral reads neighbouring literals, and the undefined macros between them, such as PRIu64.
func (p *parser) stringLiteral() *Expr {
	first := p.at
	e := Expr{Op: String, Type: ctype.CharPointer, Value: 1, IsExact: true}
	for {
		t := p.ahead(0)
		if t.Kind == syntax.TokenName && (syntax.IsUpper(t.Text) || strings.HasPrefix(t.Text, "PRI") ||
			p.ahead(1).Kind == syntax.TokenString) {
			e.IsExact = false
			e.Name += "d" // such a macro is most often a conversion for a number
			p.at++
			if p.peek() == "(" {
				p.skipGroup()
			}
			continue
		}
		if t.Kind != syntax.TokenString {
			break
		}
		p.at++
		unit, contents := encodingOf(t.Text, '"')
		if unit != ctype.Char {
			e.Type = ctype.PointerTo(unit)
		}
		if strings.Contains(contents, "\n") {
			contents = continuations.Replace(contents)
		}
		e.Name += contents
		e.IsExact = e.IsExact && contents != "#" && !strings.Contains(contents, `\u`) &&
			!strings.Contains(contents, `\U`)
		if !strings.Contains(contents, `\`) {
			e.Value, contents = e.Value+int64(len(contents)), ""
		}
		for ; contents != ""; e.Value++ {
			_, contents = unescape(contents)
		}
	}
	if size, _ := e.Type.Elem.Size(); size > 1 {
		e.Value, e.IsExact = e.Value*size, e.IsExact && utf8.RuneCountInString(e.Name) == len(e.Name)
	}
	e.Place = Place{p.spanFrom(first), p.tokens[first].Site}
	return p.expr(e)
}
