package absint

import (
	"math"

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
func (s Support) With(e Edge) Support {
	for i := range s {
		if s[i] == 0 || s[i] == e {
			s[i] = e
			break
		}
	}
	return s
}

// Join adds the edges of another support.
func (s Support) Join(other Support) Support {
	for _, e := range other {
		if e != 0 {
			s = s.With(e)
		}
	}
	return s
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

func (s *State) fact(form Form) *fact {
	if own := &s.symbols[form]; own.hasFact && s.factMask&own.mask != 0 {
		for i := len(s.facts) - 1; i >= 0; i-- {
			if s.facts[i].form == form {
				return &s.facts[i]
			}
		}
	}
	return nil
}

func (s *State) factFor(form Form) *fact {
	if f := s.fact(form); f != nil {
		return f
	}
	if len(s.facts) == maxFacts {
		s.facts = s.facts[:copy(s.facts, s.facts[maxFacts/4:])]
	}
	symbol := &s.symbols[form]
	f := fact{form: form, lo: -Infinity, hi: Infinity, isRelation: symbol.Kind == Sum}
	s.factMask, symbol.hasFact = s.factMask|symbol.mask, true
	if f.isRelation {
		s.relationMask |= symbol.mask
		for _, term := range s.Terms(form) {
			s.symbols[term.Symbol].isRelated = true
		}
	} else {
		f.lo, f.hi = symbol.Lo, symbol.Hi
	}
	s.facts = append(s.facts, f)
	return &s.facts[len(s.facts)-1]
}

// forgetFactsOn drops the facts that mention a symbol.
func (s *State) forgetFactsOn(symbol Form) {
	var stale uint32
	if own := &s.symbols[symbol]; own.hasFact || own.isRelated {
		for i := range s.facts {
			if f := &s.facts[i]; f.form == symbol || f.isRelation && s.Times(Value{Form: f.form}, symbol) != 0 {
				stale |= 1 << i
			}
		}
	}
	s.facts = without(s.facts, stale)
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
	if v.Form == 0 {
		return v.K, Support{}
	}
	if s.isSimple(v.Form) {
		limit, why := s.limit(v.Form, true)
		return add(limit, v.K), why
	}
	bound, why := s.upper(s.Terms(v.Form), s.startDerivation(), -1)
	return add(bound, v.K), why
}

// Lower returns the greatest lower bound of a value that the facts give.
func (s *State) Lower(v Value) (int64, Support) {
	if v.Form == 0 {
		return v.K, Support{}
	}
	if s.isSimple(v.Form) {
		limit, why := s.limit(v.Form, false)
		return add(limit, v.K), why
	}
	var negated linear
	negated.combine(-1, s.Terms(v.Form), 0, nil)
	bound, why := s.upper(negated.terms[:negated.count], s.startDerivation(), -1)
	return add(-bound, v.K), why
}

// Range returns both bounds.
func (s *State) Range(v Value) (lo, hi int64) {
	if v.Form == 0 {
		return v.K, v.K
	} else if own := &s.symbols[v.Form]; own.Op != ir.Mul && s.isSimple(v.Form) {
		if f := s.fact(v.Form); f != nil {
			return add(f.lo, v.K), add(f.hi, v.K)
		}
		return add(own.Lo, v.K), add(own.Hi, v.K)
	}
	lo, _ = s.Lower(v)
	hi, _ = s.Upper(v)
	return lo, hi
}

// upper bounds a sum by its symbols' intervals, and by eliminating symbols with up to depth relations, as in
// Fourier-Motzkin elimination. It is sound but incomplete.
func (s *State) upper(terms []Term, depth, used int) (bound int64, why Support) {
	var mask uint64
	for _, term := range terms {
		limit, edges := s.limit(term.Symbol, term.Times > 0)
		bound = add(bound, multiply(limit, term.Times))
		if edges[0] != 0 {
			why = why.Join(edges)
		}
		if own := &s.symbols[term.Symbol]; own.isRelated {
			mask |= own.mask
		}
	}
	if depth == 0 || mask&s.relationMask == 0 {
		return bound, why
	}
	var rest linear // inside the loop it would be put on the heap
	for i := len(s.facts) - 1; i >= 0; i-- {
		f := &s.facts[i]
		if !f.isRelation || i == used || s.symbols[f.form].mask&mask == 0 {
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
		restBound, restWhy := s.upper(rest.terms[:rest.count], depth-1, i)
		if better := floorDiv(add(restBound, multiply(times, limit)), scale); better < bound {
			bound, why = better, Support{edge}.Join(restWhy)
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
func (s *State) limit(form Form, upper bool) (limit int64, why Support) {
	symbol := &s.symbols[form]
	limit = symbol.Lo
	if upper {
		limit = symbol.Hi
	}
	if f := s.fact(form); f != nil && upper {
		limit, why[0] = f.hi, f.hiWhy
	} else if f != nil {
		limit, why[0] = f.lo, f.loWhy
	}
	if symbol.Op == ir.Mul && s.nesting < maxNesting {
		s.nesting++
		if own, edges := s.operationLimit(symbol, upper); upper && own < limit || !upper && own > limit {
			limit, why = own, edges
		}
		s.nesting--
	}
	return limit, why
}

// maxNesting bounds how deep operands are looked into for the bounds of an operation.
const maxNesting = 2

// IsNonZero reports whether the facts exclude that a value is zero.
func (s *State) IsNonZero(v Value) (bool, Support) {
	if v.Form == 0 {
		return v.K != 0, Support{}
	}
	if f := s.fact(v.Form); f != nil && (v.K == 0 && f.isNonZero || f.hasOther && f.other == -v.K) {
		return true, Support{f.notWhy}
	}
	if lo, why := s.Lower(v); lo > 0 {
		return true, why
	}
	hi, why := s.Upper(v)
	return hi < 0, why
}

// IsZero reports whether the facts say that a value is zero.
func (s *State) IsZero(v Value) bool {
	if hi, _ := s.Upper(v); hi != 0 {
		return false
	}
	lo, _ := s.Lower(v)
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
	if hi, _ := s.Upper(v); hi <= limit {
		return true
	}
	if lo, _ := s.Lower(v); lo > limit {
		return false
	}
	return s.record(v, limit, why)
}

func (s *State) assumeAtLeast(v Value, limit int64, why Edge) bool {
	return s.assumeAtMost(s.Scale(v, -1), -limit, why)
}

// largeLimit is the size from which a bound must be about overflow.
const largeLimit = 1 << 26

// record adds that v <= limit without asking the other facts.
func (s *State) record(v Value, limit int64, why Edge) bool {
	if v.Form == 0 {
		return v.K <= limit
	}
	form, factor := s.normalise(v)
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
	if nonZero, _ := s.IsNonZero(v); nonZero {
		return false
	}
	return s.assumeWithin(v, 0, 0, why)
}

func (s *State) assumeNonZero(v Value, why Edge) bool {
	if own := &s.symbols[v.Form]; own.Op == ir.And && v.K == 0 && !s.assumeNonZero(own.A, why) { // a bit of it is set
		return false
	}
	lo, hi := s.Range(v)
	switch {
	case lo > 0 || hi < 0:
		return true
	case lo == hi:
		return false
	case lo == 0:
		return s.record(s.Scale(v, -1), -1, why)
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
