package absint

import (
	"math"
	"math/bits"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// operate computes x op y in a type whose range is lo to hi.
func (s *State) operate(op ir.Op, x, y Value, lo, hi int64) Value {
	if x.Form == 0 && y.Form == 0 {
		if k, ok := ir.Fold(op, x.K, y.K); ok {
			return Constant(k)
		}
	}
	if (op == ir.Mul || op == ir.And || op == ir.Or) && x.Form < y.Form {
		x, y = y, x
	}
	const maxShift = 31
	isShift := y.Form == 0 && 0 <= y.K && y.K <= maxShift
	switch {
	case op == ir.Add:
		return s.Add(x, y)
	case op == ir.Sub:
		return s.Sub(x, y)
	case op == ir.Mul && y.Form == 0:
		return s.Scale(x, y.K)
	case op == ir.Shl && isShift:
		return s.Scale(x, 1<<y.K)
	case op == ir.Shr && isShift:
		return s.divide(x, 1<<y.K, lo, hi)
	case op == ir.Div && y.Form == 0 && y.K > 0:
		if least, _ := s.Lower(x); least < 0 && lo < 0 && !s.Flags(x).Has(Untyped) {
			return s.truncate(x, y.K, lo, hi)
		}
		return s.divide(x, y.K, lo, hi)
	case op == ir.Or && y == (Value{}):
		return x
	}
	like := Symbol{Kind: Operation, Op: op, A: x, B: y, Lo: lo, Hi: hi}
	switch a, b := &s.symbols[x.Form], &s.symbols[y.Form]; {
	case op == ir.Mul: // the product may be outside the type, as a sum may
		like.Lo, like.Hi = -Infinity, Infinity
	case op == ir.And && y.Form == 0 && y.K >= 0:
		like.Lo, like.Hi = 0, y.K
	case op == ir.Mod && y.Form == 0 && y.K > 0:
		like.Lo, like.Hi = max(lo, 1-y.K), y.K-1
	case (op == ir.Or || op == ir.Xor) && add(a.Lo, x.K) >= 0 && add(b.Lo, y.K) >= 0:
		like.Lo, like.Hi = 0, min(hi, 1<<min(bits.Len64(uint64(max(add(a.Hi, x.K), add(b.Hi, y.K)))), 62)-1)
	}
	if op == ir.Or && y.Form == 0 && y.K > 0 && like.Lo >= 0 {
		like.Lo = y.K
	}
	result := s.intern(&like)
	if op != ir.Mul && (op != ir.And || y.Form != 0 || y.K < 0 || y.K > maxLength) {
		if limit, why := s.operationLimit(&like, true); limit < like.Hi {
			s.record(result, limit, why[0])
		}
		if limit, why := s.operationLimit(&like, false); limit > like.Lo {
			s.recordTimes(-1, result, -limit, why[0])
		}
	}
	// Rounding down to a multiple, as alignment does, takes away less than the multiple.
	if op == ir.And && y.Form == 0 && x.Form != 0 && isHighMask(y.K, hi) {
		below := (^y.K) & hi
		s.record(s.Sub(result, x), 0, 0)
		s.record(s.Sub(x, result), below, 0)
	}
	return result
}

func isHighMask(mask, hi int64) bool {
	const largestAlignment = 1 << 16
	low := ^mask & hi
	return low > 0 && low < largestAlignment && low&(low+1) == 0
}

// divide rounds x/by down.
func (s *State) divide(x Value, by, lo, hi int64) Value {
	return s.quotient(&Symbol{Kind: Operation, Op: ir.Div, A: x, B: Constant(by), Lo: floorDiv(lo, by), Hi: hi / by}, 0)
}

// towardsZero is the Hash of a quotient that is rounded up if it is negative.
const towardsZero = 1

// truncate is C's division of what may be negative.
func (s *State) truncate(x Value, by, lo, hi int64) Value {
	like := Symbol{Kind: Operation, Op: ir.Div, Hash: towardsZero, A: x, B: Constant(by), Lo: lo / by, Hi: hi / by}
	quotient := s.quotient(&like, by-1)
	if own := s.Symbol(quotient.Form); own.Op == ir.Div && own.Hash == towardsZero &&
		!slices.Contains(s.run.truncated, quotient.Form) {
		s.run.truncated = append(s.run.truncated, quotient.Form)
	}
	return quotient
}

// quotient makes a division by a constant, whose product with that exceeds the dividend by at most excess.
func (s *State) quotient(like *Symbol, excess int64) Value {
	x, by := like.A, like.B.K
	l, isExact := s.linear(x), x.K%by == 0
	for i := range l.count {
		isExact = isExact && l.terms[i].Times%by == 0
		l.terms[i].Times /= by
	}
	if isExact {
		l.k /= by
		return s.value(&l)
	}
	quotient := s.intern(like)
	if by < maxTimes {
		rest := s.Combine(x, -by, quotient)
		s.record(rest, by-1, 0)
		s.recordTimes(-1, rest, excess, 0)
	}
	return quotient
}

// roundDown notes the quotients that a path has shown not to be negative, and so to be rounded down.
//
//	for (i = 0; i < n / 2; i++)
//		a[2 * i + 1] = 0; // below n, as n / 2 is positive here
func (s *State) roundDown() {
	for _, form := range s.run.truncated {
		x, by := s.symbols[form].A, s.symbols[form].B.K
		least, _ := s.Lower(Value{Form: form})
		if dividend, _ := s.Lower(x); by < maxTimes && (least > 0 || dividend >= 0) {
			s.record(s.Sub(s.Scale(Value{Form: form}, by), x), 0, 0)
		}
	}
}

// operationLimit bounds an operation by what the state knows of its operands.
func (s *State) operationLimit(symbol *Symbol, upper bool) (int64, Support) {
	op, a, b := symbol.Op, symbol.A, symbol.B
	none := int64(-Infinity)
	if upper {
		none = Infinity
	}
	if op != ir.Mul && op != ir.Div && op != ir.Mod && op != ir.And && op != ir.Shl && op != ir.Shr && op != ir.Or {
		return none, Support{}
	}
	aLo, aLoWhy := s.Lower(a)
	bLo, bLoWhy := s.Lower(b)
	// A value of unknown type is taken to be a count here.
	if s.Flags(a).Has(Untyped) && op == ir.Mul && upper {
		aLo = max(aLo, 0)
	}
	if s.Flags(b).Has(Untyped) && op == ir.Mul && upper {
		bLo = max(bLo, 0)
	}
	isNatural := aLo >= 0 && bLo >= 0
	if !upper {
		switch {
		case op == ir.Mul && isNatural:
			return multiply(aLo, bLo), aLoWhy.Join(bLoWhy)
		case op == ir.Shl && isNatural, op == ir.Or && isNatural:
			return aLo, aLoWhy
		case op == ir.Div && bLo < 0 && !s.Flags(b).Has(Untyped):
		case aLo >= 0 && (op != ir.Mul && op != ir.Or && op != ir.Shl), op == ir.And && bLo >= 0:
			return 0, aLoWhy
		}
		return none, Support{}
	}
	aHi, aWhy := s.Upper(a)
	bHi, bWhy := s.Upper(b)
	switch {
	case op == ir.Mul:
		return s.productLimit(a, b, max(multiply(aHi, bHi), multiply(aLo, bLo)), aWhy.Join(bWhy))
	case op == ir.Mod && bHi > 0, op == ir.And && bLo >= 0 && (bHi <= aHi || aLo < 0):
		return bHi, bWhy
	case op == ir.Shl && isNatural && 0 <= bHi && bHi < 62:
		return multiply(aHi, 1<<bHi), aWhy.Join(bWhy)
	case op != ir.Shl && op != ir.Or && op != ir.Mod && aLo >= 0:
		return aHi, aWhy
	}
	return none, Support{}
}

// productLimit improves the bound of a*b by a fact such as a <= MAX/b.
func (s *State) productLimit(a, b Value, limit int64, why Support) (int64, Support) {
	for i := range s.facts {
		f := &s.facts[i]
		if !f.isRelation || s.symbols[f.form].terms != 2 {
			continue
		}
		for at, term := range s.Terms(f.form) {
			quotient, other := &s.symbols[term.Symbol], s.Terms(f.form)[1-at]
			if quotient.Kind != Operation || quotient.Op != ir.Div || quotient.A.Form != 0 || quotient.A.K >= limit {
				continue
			}
			divides := func(divisor, factor Value) bool {
				return s.Mask(quotient.B) == s.Mask(divisor) && s.Mask(factor) == s.symbols[other.Symbol].mask
			}
			bound, edge := f.hi, f.hiWhy
			if other.Times < 0 {
				bound, edge = -f.lo, f.loWhy
			}
			if bound <= 0 && (divides(a, b) || divides(b, a)) {
				limit, why = quotient.A.K, Support{edge}
			}
		}
	}
	return limit, why
}

func (r *Run) evalArithmetic(e *ir.Expr) Value {
	s := r.State
	x, y := r.eval(e.X), r.eval(e.Y)
	lo, hi := e.Type.Range()
	result := s.operate(e.Op, x, y, lo, hi)
	if result.Form == 0 && result.K > hi {
		result.K = e.Type.Wrap(result.K)
	}
	if (e.Op == ir.Mod || e.Op == ir.And) && y.Form != 0 && x.Form != 0 && result.Form != 0 {
		// The operation bounds its result as a guard would.
		slack := int64(0)
		if e.Op == ir.Mod {
			slack = -1
		}
		if e.Op == ir.Mod || y.K == -1 {
			s.record(s.Sub(result, y), slack, 0)
		}
	}
	a := Arithmetic{Place: e.Place, Op: e.Op, X: x, Y: y, Result: result, Type: e.Type, Expr: e}
	if result.Form != 0 && (e.Op == ir.Add || e.Op == ir.Mul || e.Op == ir.Shl) {
		r.computed = append(r.computed, a)
	}
	r.arithmetic(a)
	return result
}

func (r *Run) evalConvert(e *ir.Expr) Value {
	s, v, from, to := r.State, r.eval(e.X), e.X.Type, e.Type
	if to.Kind != ctype.Int || from.Kind == ctype.Pointer || s.Flags(v).Has(IsPointer|IsUndefined) {
		if to.Kind == ctype.Pointer {
			s.notePointer(v)
		}
		return v
	}
	lo, hi := to.Range()
	switch {
	case v.Form == 0:
		return Constant(to.Wrap(v.K))
	case from.Kind != ctype.Int:
		// A value of unknown type is taken to fit the first type that it is given.
		if own := s.Symbol(v.Form); v.K == 0 && own.Kind != Sum && own.Kind != Phi && s.fact(v.Form) == nil {
			f := s.factFor(v.Form)
			if f.lo <= hi && lo <= f.hi {
				f.lo, f.hi = max(f.lo, lo), min(f.hi, hi)
			}
		}
		return v
	case to.Bits >= from.Bits && to.Bits < 32 && to.Unsigned:
		// A cast such as (unsigned char)c is there to change the sign, so it is no loss to tell the checkers of.
		if least, most := s.Range(v); least < lo || most > hi {
			return s.converted(v, to)
		}
		return v
	case to.Bits >= from.Bits && (to.Unsigned || to.Bits > from.Bits):
		// A negative number stays negative here, and stands for a very large one.
		return v
	}
	a := Arithmetic{Place: e.Place, Op: ir.Convert, X: v, Result: v, Type: to, Expr: e}
	if least, most := s.Range(v); least < lo || most > hi {
		// Sums that become an int are nearly always small, and the relations between them are worth keeping.
		if isWhole := s.Symbol(v.Form).Kind != Sum && v.K == 0; to.Bits < 32 || isWhole && !to.Unsigned && least >= 0 {
			a.Result = s.converted(v, to)
		}
	}
	r.computed = append(r.computed, a)
	r.arithmetic(a)
	return a.Result
}

func (s *State) converted(v Value, to *ctype.Type) Value {
	like := typed(Operation, to)
	like.Op, like.A = ir.Convert, v
	return s.intern(&like)
}

// EachComputation visits the sums, products and conversions that gave a value, outermost first.
func (r *Run) EachComputation(v Value, visit func(*Arithmetic)) {
	const lookBack, most = 64, 8
	wanted := append(make([]Value, 0, 2*most+1), v)
	for i := len(r.computed) - 1; i >= max(len(r.computed)-lookBack, 0) && len(wanted) < 2*most; i-- {
		a := &r.computed[i]
		for _, w := range wanted {
			if a.Result == w {
				visit(a)
				wanted = append(wanted, a.X, a.Y)
				break
			}
		}
	}
}

// MayWrap reports whether the result of a computation can be too large for its type, and else why not.
func (s *State) MayWrap(a *Arithmetic) (bool, Support) {
	_, limit := a.Type.Range()
	if a.Type.Kind != ctype.Int {
		_, limit = ctype.Integer(32, true).Range()
	}
	exact := a.Result
	if a.Op == ir.Convert {
		exact = a.X
	}
	hi, why := s.Upper(exact)
	if hi > limit && limit == ctype.MaxSize && a.Op == ir.Mul {
		// The limit is scaled down, and two 32-bit factors fit the real one.
		x, xWhy := s.Upper(a.X)
		y, yWhy := s.Upper(a.Y)
		if max(x, y) <= math.MaxUint32 {
			return false, xWhy.Join(yWhy)
		}
	}
	return hi > limit, why
}
