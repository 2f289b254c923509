package survey

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

func (s *surveyor) use(place facts.Key, how facts.Use) {
	if usage := (facts.Usage{Place: place, Use: how}); place != 0 && !slices.Contains(s.Uses, usage) {
		s.Uses = append(s.Uses, usage)
	}
}

// heldIn returns the field or the global that a symbol was read from, or 0.
func heldIn(r *absint.Run, symbol absint.Form) facts.Key {
	if own := r.Symbol(symbol); own.Kind == absint.Loaded {
		return own.Source
	}
	return 0
}

func (s *surveyor) branch(r *absint.Run, b *absint.Branch) {
	r.EachSide(b, func(symbol absint.Form, sides facts.Sides) {
		switch place := heldIn(r, symbol); {
		case sides == 0:
			s.use(place, facts.TestsZero)
		case b.Rejects && sides == facts.Below:
			s.use(place, facts.RejectsLow)
		case b.Rejects:
			s.use(place, facts.RejectsHigh)
		}
	})
}

func (s *surveyor) release(r *absint.Run, e *absint.Release) {
	s.use(heldIn(r, e.Mark.Subject.Form), facts.Frees)
}

// trustedField returns the field that a value is a multiple of, if the path has neither tested nor changed it.
func trustedField(r *absint.Run, v absint.Value) (field facts.Key, times int64) {
	terms := r.Terms(v.Form)
	if len(terms) != 1 || terms[0].Times <= 0 || !heldIn(r, terms[0].Symbol).IsField() ||
		r.State.Tested(terms[0].Symbol) != (absint.Support{}) || r.State.Vetting(v) != nil {
		return 0, 0
	}
	return heldIn(r, terms[0].Symbol), terms[0].Times
}

func (s *surveyor) demand(r *absint.Run, d facts.Demand, at ir.Span) {
	if d.Field != 0 && !slices.ContainsFunc(s.Demands, func(old facts.Demand) bool { return old.Field == d.Field }) {
		d.Function, d.Start, d.End = s.id, byteOf(r, at), int32(r.Source.Tokens[at.End-1].End())
		s.Demands = append(s.Demands, d)
	}
}

// access notes that an array is indexed by a field, or up to one, with no test of it.
//
//	for (i = 0; i < s->channels; i++)
//		s->gain[i] = 1; // channels must not be above the length of gain
func (s *surveyor) access(r *absint.Run, a *absint.Access) {
	base := r.Symbol(a.Base)
	if a.Via != nil || a.IsGuessed || a.IsEstimate || !base.Flags.Has(absint.HasExtent) || !base.B.IsConstant() ||
		a.Address.Form == a.Base && a.Size.IsConstant() {
		return
	}
	extent, end := base.B.K, r.Sub(r.Add(a.Address, a.Size), absint.Value{Form: a.Base})
	if most, _ := r.State.Upper(end); most <= extent {
		return
	}
	field, times := trustedField(r, end)
	if field == 0 && r.Flags(end).Has(absint.Varies) {
		field, times, end = countedUpTo(r, end)
	}
	if field != 0 && end.K <= extent {
		s.demand(r, facts.Demand{Field: field, Most: (extent - end.K) / times, IsWrite: a.IsWrite}, a.Span)
	}
}

// countedUpTo returns the field that alone bounds a loop's index, with that bound.
func countedUpTo(r *absint.Run, index absint.Value) (field facts.Key, times int64, limit absint.Value) {
	r.State.EachBound(index, func(bound absint.Value, why absint.Edge) {
		terms := r.Terms(bound.Form)
		if len(terms) != 1 || terms[0].Times <= 0 || r.Function.Guards[why.Guard()].Role != ir.Repeat {
			return
		}
		if _, guard := r.State.Upper(bound); !guard.IsGuarded() && heldIn(r, terms[0].Symbol).IsField() {
			field, times, limit = heldIn(r, terms[0].Symbol), terms[0].Times, bound
		}
	})
	return field, times, limit
}

func (s *surveyor) division(r *absint.Run, a *absint.Arithmetic) {
	if (a.Op == ir.Div || a.Op == ir.Mod) && a.Via == nil && a.Y.K == 0 && a.Type.Kind == ctype.Int {
		field, _ := trustedField(r, a.Y)
		s.demand(r, facts.Demand{Field: field, IsDivisor: true}, a.Span)
	}
}
