package absint

import (
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// This file works out the bounds of a value from the facts.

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
