package absint

import "github.com/flawgraft/flawgraft/internal/analysis/ir"

// This file adds what a path has learnt to the facts.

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
