package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Linux's allocation flags, as standard.h has them.
const (
	gfpZero   = 0x100
	gfpNoFail = 0x8000
)

// resultSymbol starts the symbol for what a call gives. A pure function gives the same for the same arguments.
func (r *Run) resultSymbol(c *Call) Symbol {
	like := typed(Result, c.Type)
	like.Name, like.Site = c.Name, r.site(c.Site)
	for _, v := range c.Values {
		like.Uses |= r.Mask(v)
		like.Flags |= r.Flags(v) & Varies
	}
	if c.Model.Guessed {
		like.Flags |= Guessed
	}
	if !c.Model.Traits.Has(model.Pure) || c.IsSummarised {
		return like
	}
	like.Site, like.Hash = 0, syntax.HashText(c.Name)
	for _, v := range c.Values {
		like.Site = cpp.Mix(cpp.Mix(like.Site, uint32(v.Form)), uint32(v.K))
		if changed := r.State.clobberOf(r.Base(v)); changed != nil {
			like.Site = cpp.Mix(like.Site, changed.site)
		}
	}
	if len(c.Values) > 0 {
		like.A = c.Values[0]
	}
	return like
}

// result returns what a call gives by its model. text is the length of what it prints or copies, or the zero Value.
func (r *Run) result(c *Call, text Value) Value {
	s, m, like := r.State, c.Model, r.resultSymbol(c)
	size, hasSize := c.Value(model.Size)
	if count, counted := c.Value(model.Count); counted {
		size = count
	}
	slack := int64(0)
	switch m.Result {
	case model.Zero:
		return Value{}
	case model.First:
		if len(c.Values) > 0 {
			return c.Values[0]
		}
	case model.Block, model.Zeroed, model.Filled, model.Handle, model.Descriptor:
		return r.acquire(c, like)
	case model.Found:
		like.Lo, like.Flags, hasSize = 0, like.Flags|Nullable|ToBytes, false
		if m.Traits.Has(model.Partial) {
			like.Flags |= Fallible
		}
	case model.Valid:
		like.Lo, hasSize = 1, false
	case model.Length:
		if m.Roles == string(model.String) && len(c.Values) > 0 {
			return s.length(c.Values[0])
		}
		like.Lo, like.Hi = 0, maxLength
		if !hasSize && len(c.Values) > 0 {
			size, hasSize = s.length(c.Values[0]), true
		}
	case model.Amount:
		like.Lo, like.Hi, like.Flags = max(like.Lo, -1), 1<<31-1, like.Flags|Fallible
		if m.Place(model.Written) >= 0 {
			like.Flags |= Input
		}
	case model.Printed:
		if m.Place(model.Format) < 0 {
			return text
		}
		like.Lo, like.Hi, hasSize = 0, maxLength, false
		if _, isBounded := r.formatted(c); isBounded {
			size, hasSize = text, true
		}
	case model.Fitted:
		like.Lo, slack = 0, -1
	case model.Character:
		like.Lo, like.Hi, like.Flags = -1, 0xff, like.Flags|Input
	case model.Parsed, model.Data16, model.Data32, model.Data64:
		like.Flags, hasSize = like.Flags|Input, false
	case model.Status, model.Number:
		if !m.Traits.Has(model.Pure) {
			like.Flags |= Fallible
		}
		if m.Traits.Has(model.Scans) || m.Place(model.Written) >= 0 || m.Place(model.String) >= 0 &&
			m.Result == model.Status {
			like.Flags |= Input
		}
		hasSize = false
	}
	result := s.intern(&like)
	if hasSize && (m.Result != model.Fitted || !s.IsZero(size)) {
		s.assumeAtMost(s.Sub(result, size), slack, 0)
	}
	return result
}

func (r *Run) acquire(c *Call, like Symbol) Value {
	s, m := r.State, c.Model
	flags, _ := c.Value(model.GFP)
	if flags.Form != 0 {
		flags = r.constantBits(flags)
	}
	isZeroed := m.Result == model.Zeroed || flags.K&gfpZero != 0
	like.Flags |= Fallible
	switch {
	case m.Result == model.Descriptor:
		like.Lo = -1
	case m.Traits.Has(model.NoFail) || flags.K&gfpNoFail != 0:
		like.Lo = 1
	case !m.Guessed || m.Result != model.Handle:
		like.Lo, like.Flags = 0, like.Flags|Nullable
	}
	if m.Result != model.Descriptor && m.Result != model.Handle {
		like.Kind, like.Hi, like.Flags = Allocation, ctype.MaxLong, like.Flags&^Untyped|IsPointer
		if size, found := r.size(c, model.Allocated); found {
			like.B, like.Flags = size, like.Flags|HasExtent
		} else if text, isCopy := c.Value(model.String); isCopy {
			like.B, like.Flags = s.length(text).Plus(1), like.Flags|HasExtent|ToBytes
		}
		if m.Result == model.Block && !isZeroed && !m.Guessed {
			like.Flags |= Unfilled
		}
	}
	if m.Traits.Has(model.Managed) {
		like.Flags |= Managed
	}
	result := s.intern(&like)
	if isZeroed {
		s.addClobber(clobber{object: result.Form, site: like.Site, fields: everyField, isZero: true, isWhole: true})
	}
	if text, isCopy := c.Value(model.String); isCopy && like.Kind == Allocation {
		s.write(cell{address: result.Plus(lengthCell), value: s.length(text), hi: maxLength}, like.Site)
	}
	if !m.Traits.Has(model.Managed) {
		s.mark(Mark{
			Kind: Acquired, Subject: result, Span: c.Span, Guessed: m.Guessed, IsHandle: like.Kind != Allocation,
		})
	}
	return result
}

// constantBits returns the bits that a chain of "|" with constants is known to set.
func (t *Table) constantBits(v Value) Value {
	if own := t.Symbol(v.Form); own.Kind == Operation && own.Op == ir.Or {
		return Constant(t.constantBits(own.A).K | t.constantBits(own.B).K)
	} else if v.Form != 0 {
		return Value{}
	}
	return v
}
