package ir

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// jumping is a condition that has ended the current block with branches to yes and no.
func (p *parser) jumping(yes, no int32, at Place) *Expr {
	return p.expr(Expr{Op: jumps, Place: at, Type: ctype.Int32, Value: int64(yes)<<32 | int64(no)})
}

// branches ends the current block with a test of an operand, and returns the blocks for true and false.
func (p *parser) branches(e *Expr) (yes, no int32) {
	if e.Op == Const {
		yes, no = p.newBlock(), p.newBlock()
		if e.Value != 0 {
			p.jump(yes)
		} else {
			p.jump(no)
		}
		return yes, no
	}
	e = p.test(e)
	return int32(e.Value >> 32), int32(e.Value)
}

// test compares an operand with zero.
func (p *parser) test(e *Expr) *Expr {
	if e.Op == jumps {
		return e
	}
	return p.compare("!=", p.value(e), p.constant(0, ctype.Int32, e.Place), e.Place)
}

func (p *parser) truth(holds bool, at Place) *Expr {
	if holds {
		return p.constant(1, ctype.Int32, at)
	}
	return p.constant(0, ctype.Int32, at)
}

func (p *parser) not(e *Expr) *Expr {
	if e.Op == Const {
		return p.truth(e.Value == 0, e.Place)
	}
	yes, no := p.branches(e)
	return p.jumping(no, yes, e.Place)
}

// settle gives a condition that was lowered to branches a value. It leaves any other operand as it is.
func (p *parser) settle(e *Expr) *Expr {
	if e.Op != jumps {
		return e
	}
	result, after := p.temp(ctype.Bool, e.Place), p.newBlock()
	yes, no := p.branches(e)
	for _, block := range [...]int32{yes, no} {
		p.enter(block)
		p.emit(Instr{Op: Assign, Place: e.Place, X: result, Y: p.truth(block == yes, e.Place)})
		p.jump(after)
	}
	p.enter(after)
	return result
}

func (p *parser) compare(operator string, left, right *Expr, at Place) *Expr {
	t := ctype.Common(left.Type, right.Type)
	if left.Op == Const && right.Op == Const {
		holds, _ := t.Apply(operator, p.convert(left, t).exact(), p.convert(right, t).exact())
		return p.truth(holds != 0, at)
	}
	exit := Block{
		Exit: Branch, Place: at, Relation: Less, X: left, Y: right, IsUnsigned: t.Kind == ctype.Int && t.Unsigned,
	}
	if exit.IsUnsigned && left.Op == Const {
		exit.X = p.convert(left, t)
	}
	if exit.IsUnsigned && right.Op == Const {
		exit.Y = p.convert(right, t)
	}
	switch operator {
	case ">", "<=":
		exit.X, exit.Y = exit.Y, exit.X
	case "==", "!=":
		exit.Relation = Equal
	}
	isNegated := operator == "!=" || operator == "<=" || operator == ">="
	if t.Kind == ctype.Float {
		exit.Relation = Unordered
	}
	exit.Guard = p.guard(at.Span, Choice)
	for _, side := range [...]*Expr{left, right} {
		if call := p.callBehind(side); call != 0 && int(call) < len(p.f.Guards) && p.f.Guards[call].Test == 0 {
			p.f.Guards[call].Test = exit.Guard
		}
	}
	yes, no := p.newBlock(), p.newBlock()
	exit.Succs = [2]int32{yes, no}
	p.end(exit)
	if isNegated {
		yes, no = no, yes
	}
	return p.jumping(yes, no, at)
}

func (p *parser) logical(left *Expr, isAnd bool, level int) *Expr {
	operand := func() *Expr { return p.binary(level + 1) }
	if left.Op == Const {
		if (left.Value != 0) != isAnd {
			p.unevaluated(operand)
			return p.truth(!isAnd, left.Place)
		}
		return p.not(p.not(operand()))
	}
	goesOn, decided := p.branches(left)
	if !isAnd {
		goesOn, decided = decided, goesOn
	}
	p.enter(goesOn)
	right := operand()
	yes, no := p.branches(right)
	p.enter(decided)
	if isAnd {
		p.jump(no)
	} else {
		p.jump(yes)
	}
	return p.jumping(yes, no, Place{left.Join(right.Span), left.Site})
}

func (p *parser) conditional() *Expr {
	start, first := p.at, GuardID(len(p.f.Guards))
	test := p.binary(1)
	if !p.accept("?") {
		return test
	}
	p.descend()
	defer func() { p.depth-- }()
	if test.Op == Const && p.peek() != ":" {
		return p.constantConditional(test.Value != 0)
	}
	arms := [2]*Expr{}
	if p.peek() == ":" {
		test = p.value(test)
		arms[0] = test
	}
	yes, no := p.branches(test)
	p.setRole(first, GuardID(len(p.f.Guards)), Clamp, Span{})
	result, after := p.temp(ctype.UnknownType, p.placeOf(p.at-1)), p.newBlock()
	for i, block := range [...]int32{yes, no} {
		p.enter(block)
		if i == 1 {
			p.expect(":")
			arms[i] = p.value(p.conditional())
		} else if arms[i] == nil {
			arms[i] = p.value(p.expression())
		}
		p.emit(Instr{Op: Assign, Place: arms[i].Place, X: result, Y: arms[i]})
		p.jump(after)
	}
	p.enter(after)
	result.Span, result.Type = p.spanFrom(start), ctype.Common(arms[0].Type, arms[1].Type)
	if typed := slices.IndexFunc(arms[:], func(e *Expr) bool { return e.Op != Const }); typed >= 0 &&
		arms[typed].Type.Kind == ctype.Pointer {
		result.Type = arms[typed].Type
	}
	return result
}

func (p *parser) constantConditional(holds bool) (e *Expr) {
	var other *Expr
	if holds {
		e = p.value(p.expression())
		p.expect(":")
		other = p.unevaluated(p.conditional)
	} else {
		other = p.unevaluated(p.expression)
		p.expect(":")
		e = p.conditional()
	}
	if e.Op == Const && e.Type.Kind == ctype.Int && other.Type.Kind == ctype.Int {
		return p.convert(e, ctype.Common(e.Type, other.Type))
	}
	return e
}
