package ir

import (
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// declared is the result of a declarator.
type declared struct {
	// name is nil for an abstract declarator.
	name *cpp.Token
	typ  *ctype.Type
	// length is the length of an array, if that is no constant.
	length *Expr
	// isConst is set if the object itself, or an array's element, is constant.
	isConst bool
	attributes
}

func (p *parser) declarator(s specifiers) declared {
	p.descend()
	d := declared{typ: s.typ, attributes: s.attributes, isConst: s.isConst}
	for {
		if p.accept("*") {
			d.typ, d.isConst = p.pointerTo(d.typ, d.isConst), false
		} else if t := p.ahead(0); t.Kind == syntax.TokenKeyword && isQualifier(t.Text) {
			d.isConst = d.isConst || t.Text == "const"
			p.at++
		} else if !p.attribute(&d.attributes) && !p.decoration(&d.attributes) {
			break
		}
	}
	inner := 0
	switch {
	case p.ahead(0).Kind == syntax.TokenName:
		d.name = p.next()
	case p.peek() == "(" && p.startsInnerDeclarator():
		inner = p.at + 1
		p.skipGroup()
	}
	d.typ = p.suffixes(&d)
	if inner > 0 {
		after := p.at
		p.at = inner
		nested := p.declarator(specifiers{typ: d.typ})
		d.name, d.typ, d.length, p.at = nested.name, nested.typ, nested.length, after
	}
	for more := true; more; {
		more = p.attribute(&d.attributes) || d.name != nil && p.trailingName(&d.attributes)
	}
	p.depth--
	return d
}

func (p *parser) startsInnerDeclarator() bool {
	first, second := p.ahead(1), p.ahead(2).Text
	return first.Text == "*" || first.Kind == syntax.TokenName && !p.isTypedef(first) &&
		(second == ")" && p.ahead(3).Text == "(" || second == "*" && syntax.IsUpper(first.Text))
}

func (p *parser) suffixes(d *declared) *ctype.Type {
	switch {
	case p.accept("["):
		array := &ctype.Type{Kind: ctype.Array}
		for isQualifier(p.peek()) || p.peek() == "static" {
			p.at++
		}
		var length *Expr
		if p.peek() != "]" {
			length = p.value(p.assignment())
		}
		p.expect("]")
		p.descend()
		array.Elem = p.suffixes(d)
		p.depth--
		d.length = nil
		if length != nil && length.Op == Const && length.IsExact {
			array.Len = max(length.Value, 0)
		} else {
			d.length = length
		}
		return array
	case p.peek() == "(":
		function := &ctype.Type{Kind: ctype.Func, Elem: d.typ}
		open := p.at
		if p.isFileScope && p.depth == 1 {
			function.Params = p.parameterTypes()
		}
		p.at = open
		p.skipGroup()
		return function
	}
	return d.typ
}

func (p *parser) parameterTypes() (types []*ctype.Type) {
	for more := p.accept("("); more && p.peek() != ")" && p.peek() != "..."; more = p.accept(",") {
		end, t := p.skipTo(","), ctype.UnknownType
		p.try(func() { t = decayed(p.declarator(p.specifiers()).typ) })
		types, p.at = append(types, t), end
	}
	return types
}

// startsDeclaration decides, by the shape of the tokens where the name is unknown, whether a declaration starts here.
func (p *parser) startsDeclaration() bool {
	t, after := p.ahead(0), p.ahead(1)
	switch {
	case t.Kind == syntax.TokenKeyword:
		return startsType(t.Text) && (t.Text != "__extension__" || after.Text != "(")
	case t.Kind != syntax.TokenName:
		return false
	case p.isTypedef(t):
		return after.Text != "=" && after.Text != "->" && after.Text != "." && after.Text != "["
	case p.local(t.Hash) != nil:
		return false
	case after.Kind == syntax.TokenKeyword:
		return startsType(after.Text)
	case after.Kind == syntax.TokenName:
		// A macro without a semicolon may stand before a statement.
		return p.local(after.Hash) == nil && p.ahead(2).Text != "(" && p.ahead(2).Text != "->" ||
			!syntax.IsUpper(t.Text)
	case after.Text == "(":
		return p.startsMacroType() || p.ahead(2).Text == "*" && p.ahead(3).Kind == syntax.TokenName &&
			p.at+5 < len(p.tokens) && p.ahead(4).Text == ")" && p.ahead(5).Text == "("
	}
	return after.Text == "*"
}

// startsMacroType recognises a type that an undefined macro makes, as in "STACK_OF(X509) *chain".
func (p *parser) startsMacroType() bool {
	end := cpp.Closing(p.tokens, p.at+1)
	if end+3 >= len(p.tokens) || end > p.at+4 {
		return false
	}
	name := end + 1
	if p.tokens[name].Text == "*" {
		name++
	}
	after := p.tokens[name+1].Text
	return p.tokens[name].Kind == syntax.TokenName && p.local(p.tokens[name].Hash) == nil &&
		(after == "=" || after == ";" || after == ",")
}

func (p *parser) declaration() {
	first := p.at
	s := p.specifiers()
	for more := p.peek() != ";"; more; more = p.accept(",") {
		d := p.declarator(s)
		switch {
		case d.name == nil:
		case s.isTypedef:
			d.typ = d.typ.Realigned(d.Alignment)
			p.names = append(p.names, binding{key: d.name.Hash, kind: project.Typedef, typ: d.typ})
		case d.typ.Kind == ctype.Func:
			if p.isFileScope {
				p.names = append(p.names, binding{key: d.name.Hash, kind: project.Prototype, typ: d.typ})
			}
		case p.isFileScope:
			p.global(d)
		default:
			p.localVariable(s, d, first)
		}
	}
	if !p.isFileScope {
		p.expect(";")
	}
}

func (p *parser) global(d declared) {
	if p.accept("=") {
		if d.typ.Kind == ctype.Array && d.typ.Len == 0 && d.length == nil {
			elements := p.elements
			switch {
			case p.ahead(0).Kind == syntax.TokenString || p.startsBracedString(d.typ):
				elements = p.stringElements()
			case p.peek() == "{":
				p.try(func() { elements, _ = p.initialiserList(d.typ) })
			}
			d.typ = &ctype.Type{Kind: ctype.Array, Elem: d.typ.Elem, Len: elements}
		}
		p.at = p.skipTo(",")
	}
	p.names = append(p.names, binding{key: d.name.Hash, kind: project.Variable, typ: d.typ, isConst: d.isConst})
}

func (p *parser) localVariable(s specifiers, d declared, first int) {
	at := Place{Span{d.name.First, d.name.End}, d.name.Site}
	number := p.variable(d.name, d.typ, p.spanFrom(first))
	v := &p.f.Variables[number]
	v.HasCleanup, v.IsStatic = d.hasCleanup, s.isStatic
	v.InMemory = v.InMemory || s.isStatic
	if d.length != nil {
		v.bytes = p.arithmetic(Mul, d.length, p.sizeOf(d.typ.Elem, at), at)
	}
	target := p.expr(Expr{Op: Var, Place: at, Type: d.typ, Value: number})
	p.emit(Instr{Op: Declare, Place: at, X: target, Y: v.bytes})
	if !p.accept("=") {
		return
	}
	start, initials := p.at, len(p.f.Initials)
	var value *Expr
	elements, isZero := int64(0), false
	switch {
	case d.typ.Kind == ctype.Array && p.ahead(0).Kind == syntax.TokenString, p.startsBracedString(d.typ):
		elements = p.stringElements()
		isZero = elements == 1
	case p.peek() == "{":
		elements, isZero = p.initialiserList(d.typ)
	default:
		value = p.value(p.assignment())
	}
	at.Span = at.Join(p.spanFrom(start))
	v = &p.f.Variables[number]
	if s.isInferred && value != nil {
		v.Type, target.Type = decayed(value.Type), decayed(value.Type)
	} else if d.typ.Kind == ctype.Array && d.typ.Len == 0 && d.length == nil {
		v.Type = &ctype.Type{Kind: ctype.Array, Elem: d.typ.Elem, Len: elements}
	}
	if d.isConst || s.isStatic {
		v.Table = tableOf(v.Type, d.isConst, p.f.Initials[initials:])
	}
	switch {
	case s.isStatic:
	case value != nil:
		p.assign(target, value, at)
		p.f.instrs[len(p.f.instrs)-1].IsInitial = true
	default:
		v.InMemory = true
		filling := Instr{Op: Clear, Place: at, X: target}
		if !isZero {
			filling.Y = p.unknown(v.Type, at)
		} else if last := p.ahead(-2); last.Text == ")" || last.Text == "0" {
			filling.IsInitial = true
		}
		p.emit(filling)
	}
}
