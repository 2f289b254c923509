package absint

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

// Tested returns the edges that have said anything of a symbol.
func (s *State) Tested(symbol Form) (why Support) {
	for i := range s.facts {
		if f := &s.facts[i]; f.form == symbol || f.isRelation && s.Times(Value{Form: f.form}, symbol) != 0 {
			why = why.Join(Support{f.loWhy, f.hiWhy, f.notWhy})
		}
	}
	return why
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
