package absint

import (
	"math"
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// Edge is one outcome of a guard: its number, negated if its relation did not hold. 0 stands for what is true anyway.
type Edge int16

// calleeEdge stands for a condition inside a callee.
const calleeEdge Edge = math.MaxInt16

// Guard returns the guard of the function's own that an edge belongs to, or 0.
func (e Edge) Guard() ir.GuardID {
	if e == calleeEdge {
		return 0
	}
	return ir.GuardID(max(e, -e))
}

// Support is the first few edges that a conclusion rests on.
type Support [3]Edge

// With adds an edge.
func (s Support) With(e Edge) Support { return s.packed().with(e).unpacked() }

// Join adds the edges of another support.
func (s Support) Join(other Support) Support { return s.packed().join(other.packed()).unpacked() }

// edges is a [Support] in one word, which unlike an array stays in a register during a derivation.
type edges uint64

const edgeBits = 16

func oneEdge(e Edge) edges { return edges(uint16(e)) }

func (s Support) packed() edges {
	return oneEdge(s[0]) | oneEdge(s[1])<<edgeBits | oneEdge(s[2])<<(2*edgeBits)
}

func (e edges) unpacked() Support {
	return Support{Edge(e), Edge(e >> edgeBits), Edge(e >> (2 * edgeBits))}
}

func (e edges) first() Edge { return Edge(e) }

func (e edges) with(edge Edge) edges {
	for at := 0; at < len(Support{})*edgeBits; at += edgeBits {
		if own := Edge(e >> at); own == 0 || own == edge {
			return e | oneEdge(edge)<<at
		}
	}
	return e
}

func (e edges) join(other edges) edges {
	for ; other != 0; other >>= edgeBits {
		e = e.with(other.first())
	}
	return e
}

// IsGuarded reports whether one of the function's own guards is among the edges.
func (s Support) IsGuarded() bool { return s[0].Guard() != 0 || s[1].Guard() != 0 || s[2].Guard() != 0 }

// fact bounds a form whose multiples have no common factor, and whose first is positive.
type fact struct {
	form                 Form
	loWhy, hiWhy, notWhy Edge
	// isNonZero excludes zero, and hasOther another value.
	isNonZero, hasOther bool
	isRelation          bool
	lo, hi, other       int64
}

func (f *fact) isGuarded() bool { return f.loWhy != 0 || f.hiWhy != 0 || f.notWhy != 0 || f.hasOther }

// maxFacts bounds a state's facts. The oldest go first.
const maxFacts = 32

// factIndex finds a state's facts without a search. It numbers them from 1.
type factIndex struct {
	// last has the last fact of each bucket of forms, and earlier the one before each fact in its bucket.
	last    [factBuckets]uint8
	earlier [maxFacts + 1]uint8
	// relations has a bit for the place of each relation.
	relations uint32
}

const factBuckets = 128

func (x *factIndex) add(f *fact, at int) {
	last := &x.last[uint32(f.form)%factBuckets]
	*last, x.earlier[at+1] = uint8(at+1), *last
	if f.isRelation {
		x.relations |= 1 << at
	}
}

// setFacts replaces a state's facts with some that may overlap them.
func (s *State) setFacts(facts []fact) {
	s.facts, s.index = append(s.facts[:0], facts...), factIndex{}
	for i := range s.facts {
		s.index.add(&s.facts[i], i)
	}
}

func (s *State) fact(form Form) *fact {
	for at := s.index.last[uint32(form)%factBuckets]; at != 0; at = s.index.earlier[at] {
		if f := &s.facts[at-1]; f.form == form {
			return f
		}
	}
	return nil
}

func (s *State) factFor(form Form) *fact {
	if f := s.fact(form); f != nil {
		return f
	}
	if len(s.facts) == maxFacts {
		s.setFacts(s.facts[maxFacts/4:])
	}
	symbol, at := &s.symbols[form], len(s.facts)
	s.facts = append(s.facts, fact{})
	f := &s.facts[at]
	f.form, f.lo, f.hi = form, symbol.Lo, symbol.Hi
	s.factMask |= symbol.mask
	if symbol.Kind == Sum {
		f.lo, f.hi, f.isRelation = -Infinity, Infinity, true
		s.relationMask |= symbol.mask
		for _, term := range s.Terms(form) {
			s.symbols[term.Symbol].isRelated = true
		}
	}
	s.index.add(f, at)
	return f
}

// forgetFactsOn drops the facts that mention a symbol.
func (s *State) forgetFactsOn(symbol Form) {
	if !s.symbols[symbol].isRelated && s.fact(symbol) == nil {
		return
	}
	var stale uint32
	for i := range s.facts {
		if f := &s.facts[i]; f.form == symbol || f.isRelation && s.Times(Value{Form: f.form}, symbol) != 0 {
			stale |= 1 << i
		}
	}
	if stale != 0 {
		s.setFacts(without(s.facts, stale))
	}
}

// The most relations that one derivation chains, and that it tries.
const (
	derivationDepth = 2
	derivationTries = 16
)

// isSimple reports whether a form is one symbol, which no relation mentions.
func (s *State) isSimple(form Form) bool {
	own := &s.symbols[form]
	return own.Kind != Sum && (!own.isRelated || own.mask&s.relationMask == 0)
}

// startDerivation returns the depth of a new derivation. One about an operand of a product uses intervals only.
func (s *State) startDerivation() int {
	if s.nesting > 0 {
		return 0
	}
	s.tries = derivationTries
	return derivationDepth
}

// Upper returns the least upper bound of a value that the facts give.
func (s *State) Upper(v Value) (int64, Support) {
	bound, why := s.most(v)
	return bound, why.unpacked()
}

// Lower returns the greatest lower bound of a value that the facts give.
func (s *State) Lower(v Value) (int64, Support) {
	bound, why := s.least(v)
	return bound, why.unpacked()
}

func (s *State) most(v Value) (bound int64, why edges) {
	switch {
	case v.Form == 0:
		return v.K, 0
	case s.isSimple(v.Form):
		bound, why = s.limit(v.Form, true)
	default:
		bound, why = s.upper(s.Terms(v.Form), s.startDerivation(), 0)
	}
	return add(bound, v.K), why
}

func (s *State) least(v Value) (int64, edges) {
	if v.Form == 0 {
		return v.K, 0
	}
	if s.isSimple(v.Form) {
		limit, why := s.limit(v.Form, false)
		return add(limit, v.K), why
	}
	var room [maxTerms]Term
	negated := room[:0]
	for _, term := range s.Terms(v.Form) {
		negated = append(negated, Term{term.Symbol, -term.Times})
	}
	bound, why := s.upper(negated, s.startDerivation(), 0)
	return add(-bound, v.K), why
}

// mostExcess bounds x - y. It makes no symbol for that, since few such differences are needed again.
func (s *State) mostExcess(x, y Value) (int64, Support) {
	var difference linear
	if !difference.combine(1, s.Terms(x.Form), -1, s.Terms(y.Form)) {
		return Infinity, Support{}
	}
	bound, why := s.upper(difference.terms[:difference.count], s.startDerivation(), 0)
	return add(bound, add(x.K, -y.K)), why.unpacked()
}

// Range returns both bounds.
func (s *State) Range(v Value) (lo, hi int64) {
	b := s.spanOf(v)
	return b.lo, b.hi
}

// span is the bounds of a value, with what each rests on.
type span struct {
	lo, hi       int64
	loWhy, hiWhy edges
}

func (s *State) spanOf(v Value) (b span) {
	if v.Form == 0 {
		return span{lo: v.K, hi: v.K}
	} else if own := &s.symbols[v.Form]; own.Op != ir.Mul && s.isSimple(v.Form) {
		if f := s.fact(v.Form); f != nil {
			return span{add(f.lo, v.K), add(f.hi, v.K), oneEdge(f.loWhy), oneEdge(f.hiWhy)}
		}
		return span{lo: add(own.Lo, v.K), hi: add(own.Hi, v.K)}
	}
	b.lo, b.loWhy = s.least(v)
	b.hi, b.hiWhy = s.most(v)
	return b
}

// upper bounds a sum by its symbols' intervals, and by eliminating symbols with up to depth relations, as in
// Fourier-Motzkin elimination. It is sound but incomplete. used has the bit of the relation that gave the sum.
func (s *State) upper(terms []Term, depth int, used uint32) (bound int64, why edges) {
	var mask uint64
	for _, term := range terms {
		limit, own := s.limit(term.Symbol, term.Times > 0)
		bound, why = add(bound, multiply(limit, term.Times)), why.join(own)
		if own := &s.symbols[term.Symbol]; own.isRelated {
			mask |= own.mask
		}
	}
	if depth == 0 || mask&s.relationMask == 0 {
		return bound, why
	}
	var rest linear // inside the loop it would be put on the heap
	for left := s.index.relations &^ used; left != 0; {
		i := bits.Len32(left) - 1
		f := &s.facts[i]
		if left &^= 1 << i; s.symbols[f.form].mask&mask == 0 {
			continue
		}
		// The fact on the sum itself is always worth a look.
		own := s.Terms(f.form)
		if s.tries <= 0 && (len(own) != len(terms) || own[0].Symbol != terms[0].Symbol) {
			continue
		}
		scale, times, limit, edge := eliminate(terms, own, f)
		if scale == 0 || !rest.combine(scale, terms, -times, own) || rest.count >= len(terms)+depth {
			continue
		}
		if s.tries <= 0 && rest.count > 0 {
			continue
		}
		s.tries--
		restBound, restWhy := s.upper(rest.terms[:rest.count], depth-1, 1<<i)
		if better := floorDiv(add(restBound, multiply(times, limit)), scale); better < bound {
			bound, why = better, oneEdge(edge).join(restWhy)
		}
	}
	return bound, why
}

// eliminate finds scale and times such that scale*terms - times*own lacks a symbol that both have, and the fact bounds
// times*own from above by times*limit. scale is 0 if there are none.
func eliminate(terms, own []Term, f *fact) (scale, times, limit int64, why Edge) {
	for _, a := range terms {
		for _, b := range own {
			if a.Symbol != b.Symbol {
				continue
			}
			if scale, times = b.Times, a.Times; scale*scale != 1 && times*times != 1 {
				common := gcd(scale, times)
				scale, times = scale/common, times/common
			}
			if scale < 0 {
				scale, times = -scale, -times
			}
			if times > 0 && f.hi != Infinity {
				return scale, times, f.hi, f.hiWhy
			} else if times < 0 && f.lo != -Infinity {
				return scale, times, f.lo, f.loWhy
			}
		}
	}
	return 0, 0, 0, 0
}

// limit returns one end of a symbol's interval.
func (s *State) limit(form Form, upper bool) (limit int64, why edges) {
	symbol := &s.symbols[form]
	limit = symbol.Lo
	if upper {
		limit = symbol.Hi
	}
	if f := s.fact(form); f != nil && upper {
		limit, why = f.hi, oneEdge(f.hiWhy)
	} else if f != nil {
		limit, why = f.lo, oneEdge(f.loWhy)
	}
	if symbol.Op == ir.Mul && s.nesting < maxNesting {
		s.nesting++
		if own, support := s.operationLimit(symbol, upper); upper && own < limit || !upper && own > limit {
			limit, why = own, support.packed()
		}
		s.nesting--
	}
	return limit, why
}

// maxNesting bounds how deep operands are looked into for the bounds of an operation.
const maxNesting = 2

// IsNonZero reports whether the facts exclude that a value is zero.
func (s *State) IsNonZero(v Value) (bool, Support) {
	isSet, why := s.isNonZero(v, s.spanOf(v))
	return isSet, why.unpacked()
}

// isNonZero is [State.IsNonZero] for a value whose bounds are at hand.
func (s *State) isNonZero(v Value, b span) (bool, edges) {
	if f := s.fact(v.Form); f != nil && (v.K == 0 && f.isNonZero || f.hasOther && f.other == -v.K) {
		return true, oneEdge(f.notWhy)
	} else if b.lo > 0 {
		return true, b.loWhy
	}
	return b.hi < 0, b.hiWhy
}

// IsZero reports whether the facts say that a value is zero.
func (s *State) IsZero(v Value) bool {
	if hi, _ := s.most(v); hi != 0 {
		return false
	}
	lo, _ := s.least(v)
	return lo == 0
}

// Tested returns the edges that have said anything of a symbol.
func (s *State) Tested(symbol Form) (why Support) {
	for i := range s.facts {
		if f := &s.facts[i]; f.form == symbol || f.isRelation && s.Times(Value{Form: f.form}, symbol) != 0 {
			why = why.Join(Support{f.loWhy, f.hiWhy, f.notWhy})
		}
	}
	return why
}

// normalise writes a value, without its constant, as factor times a form that a fact can bound.
func (t *Table) normalise(v Value) (form Form, factor int64) {
	if t.symbols[v.Form].Kind != Sum {
		return v.Form, 1
	}
	l := t.linear(Value{Form: v.Form})
	for _, term := range l.terms[:l.count] {
		factor = gcd(factor, term.Times)
	}
	if l.terms[0].Times < 0 {
		factor = -factor
	}
	if factor == 1 {
		return v.Form, 1
	}
	for i := range l.count {
		l.terms[i].Times /= factor
	}
	return t.value(&l).Form, factor
}

// assumeAtMost adds that v <= limit, and reports whether that can be.
func (s *State) assumeAtMost(v Value, limit int64, why Edge) bool {
	if hi, _ := s.most(v); hi <= limit {
		return true
	}
	lo, _ := s.least(v)
	return lo <= limit && s.record(v, limit, why)
}

func (s *State) assumeAtLeast(v Value, limit int64, why Edge) bool {
	if lo, _ := s.least(v); lo >= limit {
		return true
	}
	hi, _ := s.most(v)
	return hi >= limit && s.recordTimes(-1, v, -limit, why)
}

// largeLimit is the size from which a bound must be about overflow.
const largeLimit = 1 << 26

// record adds that v <= limit without asking the other facts.
func (s *State) record(v Value, limit int64, why Edge) bool { return s.recordTimes(1, v, limit, why) }

// recordTimes is [State.record] for v times a sign.
func (s *State) recordTimes(sign int64, v Value, limit int64, why Edge) bool {
	if v.K *= sign; v.Form == 0 {
		return v.K <= limit
	}
	form, factor := s.normalise(v)
	factor *= sign
	f, limit := s.factFor(form), floorDiv(add(limit, -v.K), max(factor, -factor))
	if factor > 0 && limit < f.hi {
		f.hi, f.hiWhy = limit, why
	} else if factor < 0 && -limit > f.lo {
		f.lo, f.loWhy = -limit, why
	}
	s.HasLimit = s.HasLimit || why != 0 && (limit > largeLimit || limit < -largeLimit)
	return f.trim()
}

// trim takes excluded values off the ends of a fact's interval, and reports whether any value is left.
func (f *fact) trim() bool {
	excludes := func(n int64) bool { return f.isNonZero && n == 0 || f.hasOther && n == f.other }
	for excludes(f.lo) {
		f.lo++
		if f.notWhy != 0 {
			f.loWhy = f.notWhy
		}
	}
	for excludes(f.hi) {
		f.hi--
		if f.notWhy != 0 {
			f.hiWhy = f.notWhy
		}
	}
	return f.lo <= f.hi
}

func (s *State) assumeWithin(v Value, lo, hi int64, why Edge) bool {
	return (hi == Infinity || s.assumeAtMost(v, hi, why)) && (lo == -Infinity || s.assumeAtLeast(v, lo, why))
}

func (s *State) assumeZero(v Value, why Edge) bool {
	b := s.spanOf(v)
	nonZero, _ := s.isNonZero(v, b)
	return !nonZero && (b.hi == 0 || s.record(v, 0, why)) && s.assumeAtLeast(v, 0, why)
}

func (s *State) assumeNonZero(v Value, why Edge) bool {
	// What has a bit set, or is a digit, is no terminator.
	if own := &s.symbols[v.Form]; (own.Op == ir.And || own.Op == ir.Convert || own.Flags.Has(KeepsZero)) && v.K == 0 &&
		!s.assumeNonZero(own.A, why) {
		return false
	}
	lo, hi := s.Range(v)
	switch {
	case lo > 0 || hi < 0:
		return true
	case lo == hi:
		return false
	case lo == 0:
		return s.recordTimes(-1, v, -1, why)
	case hi == 0:
		return s.record(v, -1, why)
	}
	form, factor := s.normalise(v)
	if v.K%factor != 0 {
		return true
	}
	f := s.factFor(form)
	if v.K != 0 {
		f.hasOther, f.other = true, -v.K/factor
	} else if !f.isNonZero {
		f.isNonZero, f.notWhy = true, why
	}
	return true
}

// EachBound visits the values that one fact shows to be at least v, and that lack a symbol which v adds. Of facts on a
// single symbol it uses only those from guards, and none on a pointer.
func (s *State) EachBound(v Value, visit func(bound Value, why Edge)) {
	if s.Mask(v)&s.factMask == 0 {
		return
	}
	for i := len(s.facts) - 1; i >= 0; i-- {
		f := s.facts[i]
		if s.symbols[f.form].mask&s.Mask(v) == 0 || !f.isRelation && s.symbols[f.form].Flags.Has(IsPointer) {
			continue
		}
		for _, term := range s.Terms(v.Form) {
			own := s.Times(Value{Form: f.form}, term.Symbol)
			if term.Times <= 0 || own == 0 || term.Times%own != 0 {
				continue
			}
			limit, why := f.hi, f.hiWhy
			if own < 0 {
				limit, why = f.lo, f.loWhy
			}
			if limit != Infinity && limit != -Infinity && (why != 0 || f.isRelation) {
				visit(s.Combine(v, -term.Times/own, Value{f.form, -limit}), why)
				break
			}
		}
	}
}

// EachTested visits each symbol that a guard has said something of.
func (s *State) EachTested(visit func(Form)) {
	for i := range s.facts {
		if f := &s.facts[i]; f.isGuarded() {
			for _, term := range s.Terms(f.form) {
				visit(term.Symbol)
			}
		}
	}
}

// LowerRelation returns the guard that bounds a symbol from below by other symbols, if there is one.
func (s *State) LowerRelation(symbol Form) Support {
	for i := range s.facts {
		f := &s.facts[i]
		if !f.isRelation {
			continue
		}
		if times := s.Times(Value{Form: f.form}, symbol); times > 0 && f.loWhy != 0 {
			return Support{f.loWhy}
		} else if times < 0 && f.hiWhy != 0 {
			return Support{f.hiWhy}
		}
	}
	return Support{}
}

// IsDereferenced reports whether a pointer is known to be valid only because the path has used it already.
func (s *State) IsDereferenced(pointer Form) bool {
	f := s.fact(pointer)
	return f != nil && f.lo > 0 && f.loWhy == 0
}
