package ir

import (
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// value turns an operand into a value: a condition becomes 0 or 1, and an array its address.
func (p *parser) value(e *Expr) *Expr {
	e = p.settle(e)
	switch e.Type.Kind {
	case ctype.Array:
		address := p.expr(*p.addressOf(e))
		address.Type, address.Span = p.pointerTo(e.Type.Elem, false), e.Span
		if address.Op == Member || address.Op == Global || address.Op == Addr {
			return address
		}
		return p.expr(Expr{Op: Convert, Place: e.Place, Type: address.Type, X: p.addressOf(e)})
	case ctype.Func:
		return p.addressOf(e)
	default:
		return e
	}
}

func (p *parser) addressOf(e *Expr) *Expr {
	switch e.Op {
	case Var:
		v := &p.f.Variables[e.Value]
		v.InMemory = v.InMemory || v.Name != ""
		if v.InMemory {
			t := p.pointerTo(e.Type, false)
			return p.expr(Expr{Op: Addr, Place: e.Place, Type: t, Value: e.Value, Hash: v.Hash})
		}
	case Load:
		return e.X
	default:
	}
	return p.expr(Expr{Op: Unknown, Place: e.Place, Type: p.pointerTo(e.Type, false), X: e})
}

func (p *parser) dereference(pointer *Expr, at Place) *Expr {
	at.Span = at.Join(pointer.Span)
	if pointer.Op == Addr && pointer.Type.Elem == p.f.Variables[pointer.Value].Type {
		return p.expr(Expr{Op: Var, Place: at, Type: pointer.Type.Elem, Value: pointer.Value})
	}
	return p.expr(Expr{Op: Load, Place: at, Type: pointer.Type.Target(), X: pointer})
}

func (p *parser) member(base *Expr, name *cpp.Token, at Place) *Expr {
	address := Expr{Op: Member, Place: at, X: base, Name: name.Text, Hash: name.Hash, Index: -1}
	t := ctype.UnknownType
	if r := base.Type.Target().Record(); r != nil {
		if index := r.Field(name.Hash); index >= 0 {
			address.Field, address.Index = &r.Fields[index], int16(index)
			t = address.Field.Type
			address.Value, address.IsExact = t.Size()
			// A short array at the end stands for however much was allocated.
			if t.Kind == ctype.Array && index == len(r.Fields)-1 && t.Len <= 1 {
				address.IsExact = false
			}
		}
	}
	address.Type = ctype.UnknownPointer
	if t != ctype.UnknownType {
		address.Type = address.Field.Pointer()
	}
	return p.expr(Expr{Op: Load, Place: at, Type: t, X: p.expr(address)})
}

// convert converts a value as an assignment does.
func (p *parser) convert(e *Expr, to *ctype.Type) *Expr {
	from := e.Type
	switch {
	case from == to || to.IsAggregate() || to.Kind == ctype.Void:
		return e
	case e.Op == Const && to == ctype.Bool:
		return p.constant(int64(min(uint64(e.Value), 1)), to, e.Place)
	case e.Op == Const && to.Kind != ctype.Float:
		c := p.wide(e.exact(), to, e.Place)
		if c.IsExact = e.IsExact; c.exact() == e.exact() && to.Wrap(e.Value) == e.Value && e.exact() > 0 {
			c.Value, c.excess = e.Value, e.excess // it may be a share of a limit
		}
		return c
	case to == ctype.Bool && from.Kind != ctype.Unknown && (from.Kind != ctype.Int || from.Bits != 1):
		return p.settle(p.test(e))
	case to.Kind == ctype.Float || from.Kind == ctype.Float:
		return p.expr(Expr{Op: Unknown, Place: e.Place, Type: to, X: e})
	case to.Kind == ctype.Unknown || to.Kind == ctype.Int && from.Kind == ctype.Int && to.Holds(from):
		return e
	}
	return p.expr(Expr{Op: Convert, Place: e.Place, Type: to, X: e})
}

func (p *parser) negate(e *Expr, at Place) *Expr {
	if e.Op == Const {
		c := p.wide(-e.exact(), e.Type.Promoted(), at)
		c.IsExact = e.IsExact
		return c
	}
	return p.arithmetic(Mul, e, p.constant(-1, ctype.Int32, at), at)
}

// advance adds sign times index elements to a pointer.
func (p *parser) advance(pointer, index *Expr, sign int64, at Place) *Expr {
	if index.Type.Kind == ctype.Pointer {
		pointer, index = index, pointer
	}
	t := pointer.Type
	if t.Kind != ctype.Pointer {
		t = ctype.UnknownPointer
	}
	size, exact := t.Elem.Size()
	return p.expr(Expr{Op: Advance, Place: at, Type: t, X: pointer, Y: index, Value: sign * size, IsExact: exact})
}

func (p *parser) arithmetic(op Op, left, right *Expr, at Place) *Expr {
	leftIsPointer, rightIsPointer := left.Type.Kind == ctype.Pointer, right.Type.Kind == ctype.Pointer
	switch {
	case op == Sub && rightIsPointer, op == Sub && leftIsPointer && right.Type.Kind == ctype.Unknown &&
		right.Op == Load:
		// A field of unknown type may be a pointer or a count. With bytes it makes no difference.
		pointer := right
		if leftIsPointer {
			pointer = left
		}
		size, _ := pointer.Type.Elem.Size()
		t := ctype.Long
		if !rightIsPointer {
			t = ctype.UnknownType
		}
		return p.expr(Expr{Op: Diff, Place: at, Type: t, X: left, Y: right, Value: max(size, 1)})
	case op == Sub && leftIsPointer:
		return p.advance(left, right, -1, at)
	case op == Add && (leftIsPointer || rightIsPointer):
		return p.advance(left, right, 1, at)
	}
	t := ctype.Common(left.Type, right.Type)
	if op == Shl || op == Shr {
		t = left.Type.Promoted()
	}
	if t.Kind == ctype.Float || t.Kind == ctype.Pointer || op == jumps {
		return p.expr(Expr{Op: Unknown, Place: at, Type: t, X: left, Y: right})
	}
	if left.Op == Const && right.Op == Const {
		if c := p.fold(op, left, right, t, at); c != nil {
			return c
		}
	}
	return p.expr(Expr{Op: op, Place: at, Type: t, X: left, Y: right})
}
