package ir

import (
	"math"
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// A constant is folded in all its 64 bits, so that ~0UL >> 56 is 255. Only its Value, which the interpreter reads, is
// scaled down as ctype's limits are.

// exact returns the 64 bits of a constant.
func (e *Expr) exact() int64 { return e.Value + e.excess }

// wide makes a constant from 64 bits, converted to a type.
func (p *parser) wide(exact int64, t *ctype.Type, at Place) *Expr {
	if t.Kind == ctype.Int && t.Bits < 64 {
		exact = t.Truncate(exact)
	}
	c := p.constant(scaled(exact, t.Unsigned), t, at)
	c.excess = exact - c.Value
	return c
}

// scaled quarters a number that is beyond ctype.MaxLong. Its low bits stay, so SIZE_MAX - 8 keeps its distance.
func scaled(exact int64, isUnsigned bool) int64 {
	const low = 1<<48 - 1
	switch {
	case isUnsigned && uint64(exact) > ctype.MaxLong:
		return int64(uint64(exact)>>2)&^low | exact&low
	case exact > ctype.MaxLong || exact < -ctype.MaxLong-1:
		return exact>>2&^low | exact&low
	}
	return exact
}

// fold applies an operation to two constants in a type. It returns nil if the result is undefined.
func (p *parser) fold(op Op, left, right *Expr, t *ctype.Type, at Place) *Expr {
	left = p.convert(left, t)
	if op != Shl && op != Shr {
		right = p.convert(right, t)
	}
	exact, isDefined := t.Apply(op.Symbol(), left.exact(), right.exact())
	if !isDefined {
		return nil
	}
	c := p.wide(exact, t, at)
	c.IsExact = left.IsExact && right.IsExact || op == Div && t == ctype.Size && !left.IsExact && !right.IsExact
	// A share of a limit is a share of the scaled limit, or n <= SIZE_MAX / 24 would not keep n * 24 in range.
	const anyIndex, shiftedLimit = 1 << 32, 1 << 56
	size := max(c.Value, -c.Value)
	isShare := (op == Div || op == Add || op == Sub) && size > anyIndex || op == Shr && size >= shiftedLimit
	if isShare && left.excess != 0 && right.excess == 0 {
		if value, ok := Fold(op, left.Value, right.Value); ok && t.Wrap(value) == value {
			c.Value, c.excess = value, exact-value
		}
	}
	return c
}

// Fold applies an operation to two values of the interpreter, unless the result is undefined or too large.
func Fold(op Op, a, b int64) (int64, bool) {
	const width = 62 // see ctype.MaxSize
	magnitude := func(n int64) int { return bits.Len64(uint64(max(n, -n))) }
	switch op {
	case Mul:
		return a * b, magnitude(a)+magnitude(b) <= width+1
	case Shl:
		if b < 0 || b >= width || magnitude(a)+int(b) >= width {
			return 0, false
		}
	case Shr:
		// The top bits of a scaled value lie two places lower than they should.
		if b > 8 && b < 64 && max(a, -a) > ctype.MaxLong-math.MaxUint32 {
			b -= 64 - width
		}
	default:
	}
	return ctype.Long.Apply(op.Symbol(), a, b)
}
