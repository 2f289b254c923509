package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// claim says that a relation lies in a range where a duty has just been met.
func (s *surveyor) claim(relation, duty facts.Key, flow facts.Flow) {
	s.Claims = append(s.Claims, facts.Claim{Relation: relation, Duty: duty})
	s.add(flow, relation, 0)
}

func within(lo, hi int64) facts.Flow { return facts.Flow{Limit: facts.Between(lo, hi)} }

// inherited is a relation that differs by a constant from one which the function was given.
func inherited(from facts.Key, offset int64) facts.Flow {
	return facts.Flow{From: from, Limit: facts.Everything, Times: 1, Offset: int32(offset), How: facts.Exact}
}

func isSmall(n int64) bool { return max(n, -n) <= math.MaxInt32 }

// keptClaims returns the claims that were made each time their duty was met. It leaves the duties in order.
func (s *surveyor) keptClaims() (kept []facts.Claim) {
	slices.Sort(s.Duties)
	slices.SortFunc(s.Claims, func(a, b facts.Claim) int { return cmp.Compare(a.Relation, b.Relation) })
	for first, end := 0, 0; first < len(s.Claims); first = end {
		for end < len(s.Claims) && s.Claims[end] == s.Claims[first] {
			end++
		}
		start, _ := slices.BinarySearch(s.Duties, s.Claims[first].Duty)
		if after, _ := slices.BinarySearch(s.Duties, s.Claims[first].Duty+1); after-start == end-first {
			kept = append(kept, s.Claims[first])
		}
	}
	return kept
}

// buffer is a pointer that is handed on, to a parameter or a field.
type buffer struct {
	absint.Value
	place, duty facts.Key
}

// unitOf is the bytes of each element that a length may count, or 0 for a pointer that is no buffer.
func unitOf(t *ctype.Type) int64 {
	if t.Kind != ctype.Pointer {
		return 0
	}
	size, _ := t.Elem.Size()
	return max(size, 1)
}

func (s *surveyor) relateArguments(r *absint.Run, c *absint.Call, arguments []absint.Value) {
	typeOf := func(place int) *ctype.Type {
		if place < len(c.Params) {
			return c.Params[place]
		}
		return c.Args[place].Type
	}
	for i, v := range arguments {
		key, t := facts.Parameter(c.Callee, i), typeOf(i)
		if t.Kind == ctype.Pointer && t.Elem.Kind == ctype.Struct {
			s.relateObject(r, v, key, c.Callee)
			continue
		} else if t.Kind == ctype.Pointer {
			s.claimRoom(r, buffer{v, key, c.Callee})
		}
		for j, number := range arguments {
			other := facts.Parameter(c.Callee, j)
			switch {
			case typeOf(j).Kind != ctype.Int || i == j:
			case t.Kind == ctype.Pointer:
				s.claimSpare(r, buffer{v, key, c.Callee}, number, other, unitOf(t))
				if excess, isMeasured := r.State.Excess(number, v); isMeasured {
					s.claim(facts.Excess(other, key), c.Callee, within(r.State.Range(excess)))
				}
			case t.Kind == ctype.Int && i < j && !v.IsConstant() && !number.IsConstant():
				if lo, hi := r.State.Range(r.Sub(v, number)); -1 <= lo && lo <= 1 || -1 <= hi && hi <= 1 {
					s.claim(facts.Gap(key, other), c.Callee, within(lo, hi))
				}
			}
		}
	}
}

// relateObject claims what guards have shown of the fields of an argument.
//
//	if (s->kind >= KINDS)
//		return -1;
//	dispatch(s); // there, s->kind is below KINDS
func (s *surveyor) relateObject(r *absint.Run, object absint.Value, parameter, callee facts.Key) {
	first := len(s.Claims)
	r.State.EachTested(func(symbol absint.Form) {
		own := r.Symbol(symbol)
		if own.Kind != absint.Loaded || !own.Source.IsField() || r.Symbol(own.A.Form).A != object ||
			r.State.Peek(own.A, symbol).Form != symbol {
			return
		}
		claim := facts.Claim{Relation: facts.Through(parameter, r.Symbol(r.Symbol(symbol).A.Form).Hash), Duty: callee}
		if !slices.Contains(s.Claims[first:], claim) {
			s.claim(claim.Relation, callee, within(r.State.Range(absint.Value{Form: symbol})))
		}
	})
}

// roomOf returns the bytes from a pointer to the end of its buffer, if the function knows that buffer.
func roomOf(r *absint.Run, pointer absint.Value) (room absint.Value, isKnown bool) {
	base := r.Base(pointer)
	if own := r.Symbol(base); own.Flags.Has(absint.HasExtent) {
		return r.Sub(r.Add(absint.Value{Form: base}, own.B), pointer), true
	}
	return room, false
}

func (s *surveyor) claimRoom(r *absint.Run, b buffer) {
	if room, isKnown := roomOf(r, b.Value); isKnown {
		s.claim(facts.Room(b.place), b.duty, within(r.State.Range(room)))
	} else if own := r.Symbol(b.Form); own.IsHeld() && isSmall(b.K) {
		s.claim(facts.Room(b.place), b.duty, inherited(facts.Room(own.Source), -b.K))
	}
}

// claimSpare ties a buffer to a number that may be its length.
//
//	parse(line, sizeof line);  // nothing to spare
//	parse(text, strlen(text)); // one byte
//	parse(data + 4, size - 4); // as much as data and size have
func (s *surveyor) claimSpare(r *absint.Run, b buffer, length absint.Value, lengthKey facts.Key, unit int64) {
	relation, base := facts.Spare(b.place, lengthKey, unit), r.Base(b.Value)
	room, isKnown := roomOf(r, b.Value)
	if excess, isMeasured := r.State.Excess(length, b.Value); !isKnown && isMeasured {
		room, isKnown = r.Sub(length, excess).Plus(1), true
	}
	if isKnown {
		if lo, hi := r.State.Range(r.Combine(room, -unit, length)); 0 <= lo && lo <= unit {
			s.claim(relation, b.duty, facts.Flow{
				From: facts.Origin(facts.Literal), Limit: facts.Between(lo, hi), Times: 1, How: facts.Exact,
			})
		} else if lo >= 0 {
			s.claim(relation, b.duty, within(lo, hi))
		}
		return
	}
	for _, term := range r.Terms(length.Form) {
		if term.Times != 1 || !r.AreSiblings(base, term.Symbol) {
			continue
		}
		end := r.Combine(absint.Value{Form: base}, unit, absint.Value{Form: term.Symbol})
		if spare := r.Sub(end, r.Combine(b.Value, unit, length)); spare.IsConstant() && isSmall(spare.K) {
			given := facts.Spare(r.Symbol(base).Source, r.Symbol(term.Symbol).Source, unit)
			s.claim(relation, b.duty, inherited(given, spare.K))
			return
		}
	}
}

// relateFields ties a pointer that is stored to the lengths that stand beside it.
//
//	v->items = malloc(n * sizeof *v->items);
//	v->capacity = n;
func (s *surveyor) relateFields(r *absint.Run, e *absint.Store, field facts.Key) {
	s.Duties = append(s.Duties, field)
	b, object, first := buffer{e.Value, field, field}, r.Symbol(e.Address.Form).A, len(s.Claims)
	s.claimRoom(r, b)
	room, _ := roomOf(r, e.Value)
	relate := func(address, length absint.Value) {
		key := r.PlaceAt(address)
		if !key.IsField() || key == field || r.Symbol(address.Form).A != object || length.IsConstant() ||
			r.Flags(length).Has(absint.IsPointer) {
			return
		}
		term := r.Terms(length.Form)[0]
		unit := max(r.Times(room, term.Symbol)/term.Times, 1)
		if !slices.Contains(s.Claims[first:], facts.Claim{Relation: facts.Spare(field, key, unit), Duty: field}) {
			s.claimSpare(r, b, length, key, unit)
		}
	}
	r.State.EachStore(relate)
	for _, term := range slices.Clone(r.Terms(room.Form)) {
		if own := r.Symbol(term.Symbol); own.Kind == absint.Loaded {
			relate(own.A, absint.Value{Form: term.Symbol})
		}
	}
}
