package ir

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (p *parser) expression() *Expr {
	e := p.assignment()
	for p.accept(",") {
		p.discard(e)
		e = p.assignment()
	}
	return e
}

// discard evaluates an expression for the memory that it reads.
func (p *parser) discard(e *Expr) {
	if e = p.value(e); e.Op != Const && e.Op != Var && e.Op != Undo && e != p.assigned {
		p.emit(Instr{Op: Eval, Place: e.Place, X: e})
	}
}

func (p *parser) assignment() *Expr {
	target := p.conditional()
	text := p.peek()
	if text == "" || text[len(text)-1] != '=' || p.ahead(0).Kind != syntax.TokenPunct {
		return target
	}
	at := p.placeOf(p.at)
	p.at++
	target = p.settle(target)
	p.descend()
	value := p.value(p.assignment())
	p.depth--
	at.Span = target.Join(value.Span).Join(p.placeOf(p.at - 1).Span)
	if text != "=" {
		value = p.arithmetic(binaryOp(text[:len(text)-1]), p.value(target), value, at)
	} else if target.Op == Var {
		p.f.Variables[target.Value].Assignments++
	}
	p.assign(target, value, at)
	return target
}

func (p *parser) assign(target, value *Expr, at Place) {
	if target.Op != Var && target.Op != Load {
		p.discard(value)
		return
	}
	if target.Op == Var {
		p.f.Variables[target.Value].fromCall = p.callBehind(value)
	}
	p.emit(Instr{Op: Assign, Place: at, X: target, Y: p.convert(value, target.Type)})
	p.assigned = target
}

// havoc gives a variable or a place in memory an unknown value.
func (p *parser) havoc(target *Expr) {
	if (target.Op == Var || target.Op == Load) && !target.Type.IsAggregate() {
		p.emit(Instr{Op: Assign, Place: target.Place, X: target, Y: p.unknown(target.Type, target.Place)})
	}
}

// callBehind returns the guard of the call whose result an expression is, or 0.
func (p *parser) callBehind(e *Expr) GuardID {
	for e.Op == Convert {
		e = e.X
	}
	if e.Op != Var {
		return 0
	}
	return p.f.Variables[e.Value].fromCall
}

func precedence(t *cpp.Token) int {
	if t.Kind != syntax.TokenPunct {
		return 0
	}
	return cpp.Precedence(t.Text)
}

// binaryOp returns the operation of an operator. That of a logical one or a comparison is jumps.
func binaryOp(text string) Op {
	for op := Add; op <= Xor; op++ {
		if op.Symbol() == text {
			return op
		}
	}
	return jumps
}

func (p *parser) binary(least int) *Expr {
	first := p.at
	left := p.unary()
	for {
		level := precedence(p.ahead(0))
		if level < least {
			return left
		}
		at := p.placeOf(p.at)
		operator := p.next().Text
		if operator == "&&" || operator == "||" {
			left = p.logical(left, operator == "&&", level)
			continue
		}
		left = p.value(left)
		right := p.value(p.binary(level + 1))
		at.Span = p.spanFrom(first)
		if op := binaryOp(operator); op == jumps {
			left = p.compare(operator, left, right, at)
		} else {
			left = p.arithmetic(op, left, right, at)
		}
	}
}

func (p *parser) unary() *Expr {
	p.descend()
	first := p.at
	e := p.prefixed(p.placeOf(first))
	if e == nil {
		e = p.postfix(p.primary(), first)
	} else if e.Op != Var && e != p.assigned {
		e.Span = e.Join(p.spanFrom(first))
	}
	p.depth--
	return e
}

// prefixed reads an expression that starts with an operator or a cast. It returns nil for any other.
func (p *parser) prefixed(at Place) *Expr {
	t := p.ahead(0)
	if t.Kind != syntax.TokenPunct && t.Kind != syntax.TokenKeyword {
		return nil
	}
	if t.Text == "(" {
		if !p.startsTypeName(p.at + 1) {
			return nil
		}
		return p.cast(at)
	}
	p.at++
	switch t.Text {
	case "!":
		return p.not(p.unary())
	case "*":
		return p.dereference(p.value(p.unary()), at)
	case "&":
		return p.addressOf(p.settle(p.unary()))
	case "&&":
		return p.labelAddress(at)
	case "-":
		return p.negate(p.value(p.unary()), at)
	case "~":
		return p.arithmetic(Xor, p.value(p.unary()), p.constant(-1, ctype.Int32, at), at)
	case "+":
		operand := p.value(p.unary())
		return p.convert(operand, operand.Type.Promoted())
	case "__extension__":
		return p.unary()
	case "++", "--":
		target := p.settle(p.unary())
		p.step(target, t.Text, at)
		return target
	case "sizeof":
		return p.sizeOfOperand(at)
	case "_Alignof", "__alignof__", "__alignof":
		// A variable or a member may be aligned more or less than its type.
		operand := p.operandType()
		if align, exact := operand.Type.Align(); exact && operand.Op == Unknown {
			return p.constant(align, ctype.Size, at)
		}
		return p.unknown(ctype.Size, at)
	}
	p.fail()
	return nil
}

func (p *parser) step(target *Expr, operator string, at Place) {
	op := Add
	if operator == "--" {
		op = Sub
	}
	at.Span = at.Join(target.Span)
	p.assign(target, p.arithmetic(op, p.value(target), p.constant(1, ctype.Int32, at), at), at)
}

func (p *parser) cast(at Place) *Expr {
	first := p.at
	p.at++
	t := p.typeName()
	p.expect(")")
	if p.peek() == "{" {
		isString := p.startsBracedString(t)
		if elements, _ := p.initialiserList(t); t.Kind == ctype.Array && t.Len == 0 && !isString {
			t = &ctype.Type{Kind: ctype.Array, Elem: t.Elem, Len: elements}
		}
		object := p.unknown(p.pointerTo(t, false), at)
		return p.postfix(p.expr(Expr{Op: Load, Place: at, Type: t, X: object}), first)
	}
	operand := p.unary()
	switch {
	case t.Kind == ctype.Void:
		p.discard(operand)
		return p.constant(0, ctype.Int32, at)
	case operand.Op == jumps:
		return operand
	}
	operand = p.value(operand)
	converted := p.convert(operand, t)
	if converted == operand && operand.Op != Const {
		converted = p.expr(Expr{Op: Convert, Place: at, Type: t, X: operand})
	}
	converted.Site = at.Site
	return converted
}

// maxVariableSizes is how often the size of an array of variable length is written out. One may be made of others, and
// so grow exponentially.
const maxVariableSizes = 16

func (p *parser) sizeOfOperand(at Place) *Expr {
	first := p.at
	operand := p.operandType()
	at.Span = at.Join(p.spanFrom(first))
	if operand.Op == Var && p.f.Variables[operand.Value].bytes != nil && p.variableSizes < maxVariableSizes {
		p.variableSizes++
		return p.expr(*p.f.Variables[operand.Value].bytes)
	}
	if operand.Op == String {
		size := p.constant(operand.Value, ctype.Size, at)
		size.IsExact = operand.IsExact
		return size
	}
	t := operand.Type
	if t == ctype.Bool && operand.Op == Var && p.f.Variables[operand.Value].Name == "" { // a comparison's result
		t = ctype.Int32
	}
	if t.Kind == ctype.Array && t.Len == 0 || t.Kind == ctype.Unknown && t.Name == "" {
		var text strings.Builder
		for _, token := range p.tokens[first:p.at] {
			if token.Text != "(" && token.Text != ")" {
				text.WriteString(token.Text)
			}
		}
		name := "sizeof(" + text.String() + ")"
		return p.expr(Expr{Op: Named, Place: at, Type: ctype.Size, Name: name, Hash: syntax.HashText(name)})
	}
	return p.sizeOf(t, at)
}

func (p *parser) sizeOf(t *ctype.Type, at Place) *Expr {
	size, exact := t.Size()
	e := p.constant(size, ctype.Size, at)
	e.IsExact = exact
	return e
}

func (p *parser) postfix(e *Expr, first int) *Expr {
	for p.ahead(0).Kind == syntax.TokenPunct {
		at := p.placeOf(p.at)
		switch text := p.peek(); text {
		case "[":
			p.at++
			base := p.value(e)
			index := p.value(p.expression())
			p.expect("]")
			at.Span = p.spanFrom(first)
			address := p.advance(base, index, 1, at)
			address.IsSubscript = true
			e = p.dereference(address, at)
		case "->", ".":
			p.at++
			base := p.settle(e)
			if text == "." {
				base = p.addressOf(base)
			}
			name := p.next()
			e = p.member(p.value(base), name, Place{p.spanFrom(first), name.Site})
		case "(":
			e = p.call(nil, p.value(e), first)
		case "++", "--":
			p.at++
			target := p.settle(e)
			p.step(target, text, at)
			by, _ := target.Type.Target().Size()
			if text == "--" {
				by = -by
			}
			e = p.expr(Expr{
				Op: Undo, Place: Place{p.spanFrom(first), at.Site}, Type: target.Type, X: target, Value: by,
			})
		default:
			return e
		}
	}
	return e
}

func (p *parser) primary() *Expr {
	first, at := p.at, p.placeOf(p.at)
	if p.ahead(0).Kind == syntax.TokenString {
		return p.stringLiteral()
	}
	switch t := p.next(); {
	case t.Kind == syntax.TokenName && p.peek() == "(" && p.local(t.Hash) == nil:
		return p.call(t, nil, first)
	case t.Kind == syntax.TokenName && p.ahead(0).Kind == syntax.TokenString: // a macro such as KERN_ERR
		return p.stringLiteral()
	case t.Kind == syntax.TokenName:
		return p.name(t, at)
	case t.Kind == syntax.TokenNumber:
		return p.number(t.Text, at)
	case t.Kind == syntax.TokenChar:
		return p.character(t.Text, at)
	case t.Text != "(":
		p.fail()
	case p.peek() == "{":
		return p.statementExpression(at)
	}
	e := p.expression()
	p.expect(")")
	return e
}

// statementExpression lowers GNU C's ({ ... }), whose value is that of its last statement.
func (p *parser) statementExpression(at Place) *Expr {
	end, names := cpp.Closing(p.tokens, p.at), len(p.names)
	p.at++
	p.nestedStatements++
	var result *Expr
	for p.at < end {
		t := p.ahead(0)
		isExpression := t.Text != "{" && t.Text != ";" && p.ahead(1).Text != ":" && !p.startsDeclaration() &&
			(t.Kind != syntax.TokenKeyword || t.Text == "sizeof" || t.Text == "__extension__")
		if isExpression && p.skipTo(";") == end-1 {
			result = p.value(p.expression())
			p.expect(";")
		} else {
			p.statement()
		}
	}
	p.nestedStatements--
	p.names = p.names[:names]
	p.expect("}")
	p.expect(")")
	if result == nil {
		return p.constant(0, ctype.Int32, at)
	}
	return result
}

func (p *parser) name(t *cpp.Token, at Place) *Expr {
	b := p.local(t.Hash)
	if b != nil && b.kind == project.Variable {
		return p.expr(Expr{Op: Var, Place: at, Type: p.f.Variables[b.value].Type, Value: b.value})
	}
	e := undefined
	if b == nil {
		e = p.scope.lookup(t.Text, t.Hash)
		if e.kind != project.Function && e.kind != project.Prototype {
			b = e.resolve(t.Hash)
		}
	}
	named := Expr{Op: Named, Place: at, Type: ctype.UnknownType, Name: t.Text, Hash: t.Hash}
	switch {
	case b != nil && b.kind == project.Enumerator && b.isKnown:
		return p.wide(b.value, b.typ, at)
	case e.kind == project.Function || e.kind == project.Prototype:
		named.Op, named.Type, named.Object = Global, ctype.VoidPointer, p.scope.objectOf(e)
	case b != nil && b.kind == project.Variable || b == nil && e.macro == nil && !syntax.IsUpper(t.Text):
		object := ctype.UnknownType
		if b != nil {
			object, named.Object = b.typ, p.scope.objectOf(e)
		}
		named.Op, named.Type = Global, p.pointerTo(object, false)
		named.Value, named.IsExact = object.Size()
		return p.expr(Expr{Op: Load, Place: at, Type: object, X: p.expr(named)})
	case isErrorNumber(t.Text):
		// Its value is unknown, but it is small and differs from the others.
		const errorNumbers = 4000
		e := p.constant(2+int64(t.Hash%errorNumbers), ctype.Int32, at)
		e.IsExact = false
		return e
	}
	return p.expr(named)
}

func isErrorNumber(name string) bool {
	return len(name) > 2 && name[0] == 'E' && !strings.Contains(name, "_") && name != "END" && name != "EMPTY"
}
