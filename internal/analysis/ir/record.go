package ir

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// nameless stands for a name that is left out.
var nameless cpp.Token

// tag reads the name after struct, union or enum, which may be missing, and the attributes around it.
func (p *parser) tag(a *attributes) (name *cpp.Token) {
	for name = &nameless; ; {
		switch t := p.ahead(0); {
		case p.attribute(a):
		case t.Kind == syntax.TokenName && (name.Text == "" || p.ahead(1).Text == "{"):
			a.guessFrom(name.Text)
			name = p.next()
		default:
			if t.Text == "{" && saysPacked(name.Text) && syntax.LooksLikeAttribute(name.Text) {
				a.Packed = true
			}
			return name
		}
	}
}

// closingAttributes reads those that follow the braces of a type.
func (p *parser) closingAttributes(a *attributes) {
	for {
		if t := p.ahead(0); t.Kind == syntax.TokenName && (saysPacked(t.Text) || t.Text == "__aligned") {
			if a.guessFrom(t.Text); p.ahead(1).Text == ";" { // it may be the name that is declared
				return
			}
			p.trailingName(a)
		} else if !p.attribute(a) {
			return
		}
	}
}

func (p *parser) structure(isUnion bool) *ctype.Type {
	var a attributes
	name := p.tag(&a)
	key := project.TagKey(name.Hash)
	if !p.accept("{") {
		if b := p.local(key); b != nil {
			return b.typ
		}
		scope, text, hash := p.scope, name.Text, name.Hash
		return ctype.Declared(text, func() *ctype.Record { return scope.record(text, hash) })
	}
	r := &ctype.Record{Union: isUnion, IsExposed: p.scope.View != nil && p.scope.View.IsExposed()}
	t := ctype.Defined(name.Text, r)
	p.names = append(p.names, binding{key: key, kind: project.Tag, typ: t})
	for p.peek() != "" && !p.accept("}") {
		end := p.skipTo(";")
		if !p.try(func() { p.members(r) }) || p.at != end {
			// A member that cannot be read still takes room.
			r.Fields = append(r.Fields, ctype.Field{Name: "?", Type: ctype.UnknownType})
		}
		p.at = end
		if !p.accept(";") && p.peek() != "}" && p.peek() != "" {
			p.fail()
		}
	}
	r.MaxAlign = p.packingAt(p.ahead(-1).First)
	p.closingAttributes(&a)
	r.Alignment = a.Alignment
	return t
}

// pragma is a "#pragma pack" in the text that is being read.
type pragma struct {
	at    int32
	words []syntax.Token
}

// packingAt returns the limit on alignment that holds at one of the source's tokens.
func (p *parser) packingAt(token int32) int64 {
	packing := p.outerPacking
	slices.SortStableFunc(p.pragmas, func(a, b pragma) int { return int(a.at - b.at) })
	for _, pragma := range p.pragmas {
		if pragma.at < token {
			packing.Apply(pragma.words)
		}
	}
	return int64(packing.Bytes)
}

// pragmaOperator passes over _Pragma("..."), if it stands here.
func (p *parser) pragmaOperator() bool {
	if p.peek() != "_Pragma" || p.ahead(1).Text != "(" {
		return false
	}
	if rest, isPack := strings.CutPrefix(strings.Trim(p.ahead(2).Text, `" `), "pack"); isPack {
		p.pragmas = append(p.pragmas, pragma{p.ahead(0).First, syntax.Tokenize(rest)})
	}
	p.at++
	p.skipGroup()
	return true
}

func (p *parser) members(r *ctype.Record) {
	if p.peek() == ";" || p.peek() == "_Static_assert" {
		p.at = p.skipTo(";")
		return
	}
	start := p.at
	s := p.specifiers()
	isDefinedHere := s.typ.Kind == ctype.Struct && s.typ.Name == "" &&
		slices.ContainsFunc(p.tokens[start:p.at], func(t cpp.Token) bool { return t.Text == "{" })
	for more := true; more; more = p.accept(",") {
		d := p.declarator(s)
		field := ctype.Field{Type: d.typ}
		field.IsFlexible = d.typ != s.typ && d.typ.Kind == ctype.Array && d.typ.Len == 0 && d.length == nil
		if p.accept(":") {
			p.bitField(&field, &d)
		}
		field.Alignment = d.Alignment
		if d.name != nil {
			field.Name, field.Hash = d.name.Text, d.name.Hash
		} else if !field.IsBitField && (d.typ != s.typ || !isDefinedHere) {
			// Whether "struct other;" is a member depends on the compiler's flags.
			field.Name, field.Type = "?", ctype.UnknownType
		}
		r.Fields = append(r.Fields, field)
	}
}

func (p *parser) bitField(field *ctype.Field, d *declared) {
	width := p.unevaluated(p.conditional)
	p.closingAttributes(&d.attributes)
	field.IsBitField, field.Unit = true, ctype.UnknownType
	if width.Op != Const || uint64(width.Value) > 64 {
		return
	}
	field.Unit, field.Width = d.typ, width.Value
	if width.Value > 0 && d.typ != ctype.Bool {
		field.Type = ctype.Integer(int(width.Value), d.typ.Unsigned || d.typ == ctype.Enum || d.typ.Kind != ctype.Int)
	}
}

func (p *parser) enumeration() *ctype.Type {
	var a attributes
	name := p.tag(&a)
	key := project.TagKey(name.Hash)
	if !p.accept("{") {
		b := p.local(key)
		if b == nil {
			b = p.scope.lookup(name.Text, key).resolve(key)
		}
		if b == nil || b.typ.Kind != ctype.Int {
			return ctype.Enum
		}
		return b.typ
	}
	first := len(p.names)
	lo, hi, isKnown := p.enumerators()
	p.closingAttributes(&a)
	t := ctype.Enumeration(lo, hi, a.Packed)
	if !isKnown {
		t = ctype.Enum
	}
	for i := first; i < len(p.names); i++ {
		if b := &p.names[i]; b.kind == project.Enumerator && b.typ != ctype.Int32 {
			b.typ = t
		}
	}
	p.names = append(p.names, binding{key: key, kind: project.Tag, typ: t})
	return t
}

// enumerators reads them up to the closing brace, and returns the range of their values if that is known.
func (p *parser) enumerators() (lo int64, hi uint64, isKnown bool) {
	next, isKnown := binding{kind: project.Enumerator, typ: ctype.Int32, isKnown: true}, true
	for p.peek() != "" && !p.accept("}") {
		end := p.skipTo(",")
		next.key = p.next().Hash
		for p.attribute(new(attributes)) {
			continue
		}
		if p.accept("=") {
			next.isKnown = false
			p.try(func() {
				value := p.unevaluated(p.conditional)
				next.value, next.typ, next.isKnown = value.exact(), value.Type, value.Op == Const && value.IsExact
			})
			isKnown = isKnown && next.isKnown
		} else if p.at != end { // a macro, which may stand for any number of enumerators
			next.isKnown = false
		}
		isNegative := next.value < 0 && !next.typ.Unsigned
		if isNegative {
			lo = min(lo, next.value)
		} else {
			hi = max(hi, uint64(next.value))
		}
		if next.value == ctype.Int32.Truncate(next.value) && (isNegative || next.value >= 0) {
			next.typ = ctype.Int32
		}
		p.names = append(p.names, next)
		next.value++
		p.at = max(p.at, end)
		p.accept(",")
	}
	return lo, hi, isKnown
}

func (p *parser) offsetOf(at Place) *Expr {
	first := p.at
	p.expect("(")
	t := p.typeName()
	p.expect(",")
	offset, isExact := int64(0), true
	var path strings.Builder
	for isFirst := true; isFirst || p.peek() == "." || p.peek() == "["; isFirst = false {
		if p.accept("[") {
			index := p.unevaluated(p.expression)
			p.expect("]")
			t = t.Target()
			size, exact := t.Size()
			offset, isExact = offset+size*index.Value, isExact && exact && index.Op == Const && index.IsExact
			continue
		}
		if p.accept(".") {
			path.WriteByte('.')
		}
		name, r := p.next(), t.Record()
		path.WriteString(name.Text)
		if r == nil || r.Field(name.Hash) < 0 {
			t, isExact = ctype.UnknownType, false
			continue
		}
		field := &r.Fields[r.Field(name.Hash)]
		t, offset, isExact = field.Type, offset+field.Offset, isExact && field.Exact
	}
	p.at = first
	p.skipGroup()
	if isExact {
		return p.wide(offset, ctype.Size, at)
	}
	name := "offsetof(" + path.String() + ")"
	return p.expr(Expr{Op: Named, Place: at, Type: ctype.Size, Name: name, Hash: syntax.HashText(name)})
}
