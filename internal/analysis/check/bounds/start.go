package bounds

import (
	"math"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

// checkStart requires that an offset is not negative.
func checkStart(r *absint.Run, a *absint.Access, offset absint.Value) {
	o := absint.Obligation{Property: aboveStart, Site: a.Site, Subject: offset.Form}
	least, why := r.State.Lower(offset)
	if own := r.Symbol(a.Base); least < 0 && offset.IsConstant() && !a.IsField &&
		own.Flags.Has(absint.HasExtent) && own.Kind != absint.Member {
		// Nothing lies before a variable or a new block.
		if r.Violated(o) {
			reportUnderrun(r, a, offset, nil)
		}
		return
	} else if least < 0 && offset.IsConstant() {
		// p[-1] is as safe as p is past the start of something.
		why = r.State.LowerRelation(a.Base)
	}
	if least >= 0 || offset.IsConstant() && why.IsGuarded() {
		if why.IsGuarded() {
			r.Holds(o, absint.Warrant{Support: why})
			relyOnTypes(r, offset)
		} else if isSignedByteOffset(r, a, offset) {
			r.Holds(o, absint.Warrant{})
			relyOnUnsigning(r, a, offset)
		}
		return
	}
	if warrant := r.Fails(o); warrant != nil && r.State.Vetting(offset) == nil && !isOffsetFromEnd(r, a, offset) &&
		!isDistanceToFound(r, offset) {
		reportUnderrun(r, a, offset, warrant)
	}
}

// isOffsetFromEnd reports whether an offset is only negative because the pointer is compared with another one.
func isOffsetFromEnd(r *absint.Run, a *absint.Access, offset absint.Value) bool {
	return !offset.IsConstant() && r.State.LowerRelation(a.Base).IsGuarded()
}

// checkSize requires that the size of a copy is not negative, which would make it huge.
func checkSize(r *absint.Run, a *absint.Access) {
	o := absint.Obligation{Property: naturalSize, Site: a.Site, Subject: a.Size.Form}
	if least, why := r.State.Lower(a.Size); least >= 0 {
		// The type alone may be what keeps it natural, and an edit can change that.
		if why.IsGuarded() || r.State.Tested(a.Size.Form).IsGuarded() {
			r.Holds(o, absint.Warrant{Support: why})
			relyOnTypes(r, a.Size)
		}
	} else if warrant := r.Fails(o); warrant != nil && r.State.Vetting(a.Size) == nil && !isDistanceToFound(r, a.Size) {
		reportNegativeSize(r, a, warrant)
	}
}

// relyOnTypes marks the declaration of the unsigned variable that holds a value.
func relyOnTypes(r *absint.Run, v absint.Value) {
	if r.Original != nil {
		return
	}
	if number := r.State.Holder(v); number >= r.Function.Params && r.Function.Variables[number].Type.Unsigned {
		r.Rely(r.Function.Variables[number].Span, absint.OnGuard)
	}
}

// isDistanceToFound reports whether a number is how far into a buffer a search has got, which is never negative.
//
//	end = strchr(s, '=');
//	memcpy(key, s, end - s);
func isDistanceToFound(r *absint.Run, v absint.Value) bool {
	for _, term := range r.Terms(v.Form) {
		if own := r.Symbol(term.Symbol); term.Times > 0 && own.Kind == absint.Result && own.A.Form != 0 {
			if m := model.Of(own.Name); m != nil && m.Result == model.Found {
				distance := r.Sub(absint.Value{Form: term.Symbol}, own.A)
				least, _ := r.State.Lower(r.Combine(v, -term.Times, distance))
				return least >= 0
			}
		}
	}
	return false
}

// operandOf returns the one symbol that a value is computed from, or nil.
func operandOf(r *absint.Run, v absint.Value) (absint.Form, *absint.Symbol) {
	if terms := r.Terms(v.Form); len(terms) == 1 {
		return terms[0].Symbol, r.Symbol(terms[0].Symbol)
	}
	return 0, nil
}

// isSignedByteOffset reports whether a table is indexed by a character, which is negative unless it is ASCII.
//
//	kind = kinds[(unsigned char)*text];
func isSignedByteOffset(r *absint.Run, a *absint.Access, offset absint.Value) bool {
	_, own := operandOf(r, offset)
	for own != nil && own.Kind == absint.Operation {
		_, own = operandOf(r, own.A)
	}
	return own != nil && own.Lo == math.MinInt8 && own.Hi == math.MaxInt8 &&
		r.Symbol(a.Base).Flags.Has(absint.HasExtent)
}

// relyOnUnsigning marks what makes such an index natural: a cast or a mask in the access, or a variable's type.
func relyOnUnsigning(r *absint.Run, a *absint.Access, offset absint.Value) {
	r.Rely(a.Span, absint.OnGuard)
	for form, own := operandOf(r, offset); own != nil && own.Kind == absint.Operation; form, own = operandOf(r, own.A) {
		relyOnTypes(r, absint.Value{Form: form})
	}
}
