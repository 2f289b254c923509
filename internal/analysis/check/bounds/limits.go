package bounds

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

// limits is what a state says of where an access ends. Limits holds the addresses that it cannot pass, and Through
// the bounds by way of which they were found.
type limits struct {
	absint.Warrant
	// isOwnLength is set if the access is exactly as long as the length that came with its pointer.
	isOwnLength bool
}

// The most relations that lead to one limit, and the most bounds that are looked at.
const (
	maxChain  = 3
	maxBounds = 12
)

// largestBuffer is the size from which a limit is about overflow, and not about a buffer.
const largestBuffer = 1 << 24

// pairing is how surely a number is the length of a buffer.
type pairing uint8

const (
	unrelated pairing = iota
	possible          // they come from the same place
	named             // and the number's name suggests a length
	paired            // they stand side by side, or the code adds one to the other
)

func findLimits(r *absint.Run, a *absint.Access, end absint.Value) (own limits) {
	if pairingOf(r, a, end) == paired && end.K <= 0 {
		own.isOwnLength = true
		return own
	}
	if end.Form != a.Base || r.Symbol(a.Base).Kind != absint.Member {
		own.follow(r, a, end, absint.Support{}, 0)
	}
	own.measure(r, a, end)
	return own
}

// follow replaces the symbols of a bound by their own bounds for as long as guards give any.
func (l *limits) follow(r *absint.Run, a *absint.Access, bound absint.Value, why absint.Support, depth int) {
	sure, isLast := pairingOf(r, a, bound), true
	if depth == 0 && bound.K > 0 {
		sure = unrelated
	}
	if depth < maxChain && sure != paired {
		r.State.EachBound(bound, func(next absint.Value, edge absint.Edge) {
			// A length that is also kept below some number is still the length.
			if len(l.Through) == maxBounds || slices.Contains(l.Through, next) || r.Base(next) == 0 ||
				next.K > largestBuffer ||
				sure != unrelated && pairingOf(r, a, next) == unrelated {
				return
			}
			if isLast {
				l.Through, isLast = append(l.Through, bound), false
			}
			l.follow(r, a, next, why.With(edge), depth+1)
		})
	}
	switch {
	case !isLast:
	case depth == 0:
		l.isOwnLength = sure != unrelated
	case why != absint.Support{}:
		basis := compared
		if sure != unrelated {
			basis = measured
		} else if bound.Form == a.Base {
			basis = constant
		}
		l.add(rounded(r, a, bound), why, basis)
	}
}

// rounded takes a limit that is a little short of a length or an end to be that length or end.
func rounded(r *absint.Run, a *absint.Access, limit absint.Value) absint.Value {
	if limit.Form == a.Base {
		return limit
	}
	limit.K = max(limit.K, 0)
	for _, term := range r.Terms(limit.Form) {
		if own := r.Symbol(term.Symbol); own.Kind == absint.Length && r.Base(own.A) == a.Base {
			limit.K = max(limit.K, 1) // the terminator may be read too
		}
	}
	return limit
}

func (l *limits) add(limit absint.Value, why absint.Support, basis string) {
	if !slices.Contains(l.Limits, limit) {
		l.Limits = append(l.Limits, limit)
	}
	l.Support = l.Support.Join(why)
	if l.Basis == "" || basis == measured {
		l.Basis = basis
	}
}

// measure looks among the tested numbers for a length of the buffer that is shown to be large enough.
func (l *limits) measure(r *absint.Run, a *absint.Access, end absint.Value) {
	if !mayBeMeasured(r, a) {
		return
	}
	var room [8]absint.Form
	lengths := room[:0]
	r.State.EachTested(func(symbol absint.Form) {
		if len(lengths) < cap(room) && pair(r, a, symbol) >= named && r.Times(end, symbol) <= 0 &&
			!slices.Contains(lengths, symbol) {
			lengths = append(lengths, symbol)
		}
	})
	for _, length := range lengths {
		unit := max(a.Element, 1)
		if r.Symbol(a.Base).Flags.Has(absint.ToBytes) {
			unit = 1
		}
		limit := r.Combine(absint.Value{Form: a.Base}, unit, absint.Value{Form: length})
		if r.Symbol(length).Kind == absint.Length {
			limit.K++
		}
		if most, why := r.State.Upper(r.Sub(end, limit)); most <= 0 && why != (absint.Support{}) {
			basis := measured
			if pair(r, a, length) == named {
				basis = guessed
			}
			l.add(limit, why, basis)
		}
	}
}

// mayBeMeasured reports whether a pointer is used as a buffer, and not as one structure.
func mayBeMeasured(r *absint.Run, a *absint.Access) bool {
	return a.Element > 0 || r.Symbol(a.Base).Flags.Has(absint.ToBytes)
}

// pairingOf says how surely a bound is the buffer's own end: its start plus one length, or another pointer.
func pairingOf(r *absint.Run, a *absint.Access, bound absint.Value) pairing {
	if r.Times(bound, a.Base) == 0 {
		return paired
	}
	least, count := paired, 0
	for _, term := range r.Terms(bound.Form) {
		if term.Symbol != a.Base && term.Times > 0 {
			least, count = min(least, pair(r, a, term.Symbol)), count+1
		}
	}
	if count != 1 {
		return unrelated
	}
	return least
}

func pair(r *absint.Run, a *absint.Access, number absint.Form) pairing {
	buffer, length := r.Symbol(a.Base), r.Symbol(number)
	if length.Flags.Has(absint.IsPointer) {
		return unrelated
	}
	isByName := func(name string) pairing {
		if model.IsLengthName(name) {
			return named
		}
		return possible
	}
	switch {
	case r.IsPaired(a.Base, number), isTied(r, a, number), length.Kind == absint.Length && r.Base(length.A) == a.Base,
		buffer.Flags.Has(absint.HasExtent) && r.Times(buffer.B, number) > 0:
		return paired
	case buffer.Kind == absint.Param && length.Kind == absint.Param:
		if length.Index == buffer.Index+1 &&
			(buffer.Flags.Has(absint.ToBytes) || a.IsCopy || model.IsLengthName(length.Name)) {
			return paired
		} else if length.Index == buffer.Index-1 || length.Index == buffer.Index+1 {
			return isByName(length.Name)
		}
		return possible
	case buffer.Kind == absint.Result || buffer.Kind == absint.Allocation:
		if length.Kind == absint.Result && length.Uses&buffer.Uses != 0 && length.Flags.Has(absint.Guessed) {
			return isByName(length.Name)
		} else if buffer.Uses&r.Mask(absint.Value{Form: number}) != 0 {
			return possible
		}
	case buffer.Kind == absint.Loaded && length.Kind == absint.Loaded:
		one, other := r.Symbol(buffer.A.Form), r.Symbol(length.A.Form)
		if one.Kind == absint.Member && other.Kind == absint.Member && one.A == other.A {
			if buffer.Flags.Has(absint.Untyped) && !model.IsLengthName(other.Name) {
				return unrelated // it may be an array of any size
			}
			return isByName(other.Name)
		}
	}
	return unrelated
}
