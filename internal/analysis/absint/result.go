package absint

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Linux's allocation flags, and the one that makes recv give a datagram's whole length, as standard.h has them.
const (
	msgTrunc  = 0x20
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
	if !c.Model.Traits.Has(model.Pure) || c.Model.Traits.Has(model.Volatile) || c.IsSummarised {
		return like
	}
	like.Site, like.Hash = 0, syntax.HashText(c.Name)
	for _, v := range c.Values {
		like.Site = cpp.Mix(cpp.Mix(like.Site, uint32(v.Form)), uint32(v.K))
		if changed := r.State.clobberOf(r.Base(v)); changed != nil {
			like.Site = cpp.Mix(like.Site, changed.site)
		}
		for _, stored := range r.State.cells {
			if base := r.Base(v); base != 0 && r.Base(stored.address) == base {
				like.Site = cpp.Mix(like.Site, uint32(stored.value.Form)<<16^uint32(stored.value.K^stored.address.K<<8))
			}
		}
	}
	if len(c.Values) > 0 {
		like.A = c.Values[0]
	}
	if c.Model.Traits.Has(model.Classifies) {
		like.Flags |= KeepsZero
	}
	return like
}

// result returns what a call gives by its model. text is the length of what it prints or copies, or the zero Value.
func (r *Run) result(c *Call, text Value) Value {
	s, m, like := r.State, c.Model, r.resultSymbol(c)
	if m.Lo <= like.Hi && like.Lo <= m.Hi {
		like.Lo, like.Hi = max(like.Lo, m.Lo), min(like.Hi, m.Hi)
	}
	// bound is a value that the result cannot pass, if isBounded is set.
	bound, isBounded := Value{}, false
	switch m.Result {
	case model.Zero:
		return Value{}
	case model.First:
		return c.Values[0]
	case model.Printed:
		return text
	case model.Sum:
		return s.Add(c.Values[0], c.Values[1])
	case model.Product:
		return s.operate(ir.Mul, c.Values[0], c.Values[1], 0, ctype.MaxSize)
	case model.Block, model.Zeroed, model.Filled, model.Handle, model.Descriptor:
		return r.acquire(c, like)
	case model.Found:
		if like.Lo = 1; !m.Traits.Has(model.NoFail) || r.passesNull(c) {
			like.Lo, like.Flags = 0, like.Flags|Nullable
		}
	case model.Valid:
		like.Lo = 1
	case model.Length:
		if len(m.Roles) == 1 || m.Place(model.Prefix) >= 0 {
			return r.sourceLength(c)
		}
		like.Lo, like.Hi, bound, isBounded = 0, maxLength, r.sourceLength(c), true
	case model.Amount:
		// A transfer is taken to be below 2 GiB, as those of Linux's system calls are.
		like.Lo, like.Hi = max(like.Lo, -1), min(like.Hi, 1<<31-1)
		if bound, isBounded = c.Value(model.Count); !isBounded {
			bound, isBounded = c.Value(model.Size)
		}
		flags, _ := c.Value(model.Message)
		isBounded = isBounded && r.constantBits(flags).K&msgTrunc == 0
	case model.Fitted:
		size, _ := c.Value(model.Size)
		if bound, isBounded = size, true; like.Lo < 0 || r.isAtMost(Constant(1), size) { // with no room it gives 0
			bound = size.Plus(-1)
		}
	case model.Truth:
		like.Lo, like.Hi = 0, 1
	case model.Data, model.Status, model.Number:
	}
	if conversions := len(c.Values) - len(m.Roles); m.IsVariadic && m.Place(model.ScanFormat) >= 0 {
		like.Hi = int64(conversions)
	}
	like.Flags |= resultFlags(m)
	result := s.intern(&like)
	if isBounded {
		s.assumeAtMost(s.Sub(result, bound), 0, 0)
	}
	return result
}

// resultFlags says whether a result tells of a failure, and whether it depends on the data that the call reads.
func resultFlags(m *model.Function) (flags Flags) {
	isReport := m.Result == model.Status || m.Result == model.Number || m.Result == model.Truth ||
		m.Result == model.Amount
	if isReport && !m.Traits.Has(model.Pure) && (m.Result != model.Number || !m.Traits.Has(model.NoFail)) ||
		m.Result == model.Found && m.Traits.Has(model.Partial) {
		flags |= Fallible
	}
	if m.Result == model.Data || isReport && (m.Place(model.ScanFormat) >= 0 || m.Place(model.Written) >= 0 ||
		m.Result == model.Status && m.Place(model.String) >= 0 && m.Place(model.Set) >= 0) {
		flags |= FromBytes
	}
	return flags
}

func (r *Run) acquire(c *Call, like Symbol) Value {
	s, m := r.State, c.Model
	flags, _ := c.Value(model.GFP)
	flags = r.constantBits(flags)
	isZeroed := m.Result == model.Zeroed || m.Result == model.Block && flags.K&gfpZero != 0
	r.describeFailure(c, &like, m.Traits.Has(model.NoFail) || flags.K&gfpNoFail != 0)
	isCopy := m.Traits.Has(model.Copies)
	var length Value
	if m.Result != model.Descriptor && m.Result != model.Handle {
		like.Kind, like.Hi, like.Flags = Allocation, ctype.MaxLong, like.Flags&^Untyped|IsPointer
		if size, found := r.size(c, model.Allocated); found && !r.Flags(size).Has(IsPointer) {
			like.B, like.Flags = size, like.Flags|HasExtent
		} else if isCopy {
			length = r.sourceLength(c)
			like.B, like.Flags = s.Scale(length.Plus(1), m.Unit), like.Flags|HasExtent|ToBytes
		} else if size, found := r.size(c, model.Size); found {
			if m.Traits.Has(model.Terminates) {
				size = size.Plus(1)
			}
			like.B, like.Flags = size, like.Flags|HasExtent
		}
		if m.Result == model.Block && !isZeroed && !m.Guessed {
			like.Flags |= Unfilled
		}
	}
	if m.Traits.Has(model.Managed) {
		like.Flags |= Managed
	}
	result := s.intern(&like)
	if m.Traits.Has(model.ErrorPointer) {
		s.assumeNonZero(result, 0)
	}
	if isZeroed {
		s.addClobber(clobber{object: result.Form, site: like.Site, fields: everyField, isZero: true, isWhole: true})
	}
	if isCopy {
		s.write(cell{address: result.Plus(lengthCell), value: length, hi: maxLength}, like.Site)
	}
	if !m.Traits.Has(model.Managed) {
		s.mark(Mark{
			Kind: Acquired, Subject: result, Span: c.Span, Guessed: m.Guessed, IsHandle: like.Kind != Allocation,
		})
	}
	return result
}

// WasCleared reports whether a variant's block stands for one of the same size that its original clears.
//
//	p = kzalloc(sizeof *p, GFP_KERNEL); // kmalloc in the variant
func (r *Run) WasCleared(block Form) bool {
	own := r.Symbol(block)
	return own.Kind == Allocation && slices.ContainsFunc(r.Original.Exits, func(e Exit) bool {
		return slices.ContainsFunc(e.State.clobbers, func(c clobber) bool {
			other := r.Symbol(c.object)
			return c.isWhole && other.Kind == Allocation && other.B == own.B && !r.State.IsCleared(c.object)
		})
	})
}

// describeFailure says what a function that acquires something gives when it cannot.
func (r *Run) describeFailure(c *Call, like *Symbol, isSure bool) {
	m := c.Model
	switch {
	case isSure && r.passesNull(c):
		like.Lo, like.Flags = 0, like.Flags|Nullable
		return
	case m.Result == model.Descriptor:
		like.Lo = -1
	case isSure:
		like.Lo = 1
	case m.Traits.Has(model.ErrorPointer):
	case !m.Guessed || m.Result != model.Handle:
		like.Lo, like.Flags = 0, like.Flags|Nullable
	}
	like.Flags |= Fallible
}

// passesNull reports whether a call may be given a null string, for which g_strdup and strsep give null.
func (r *Run) passesNull(c *Call) bool {
	source := strings.IndexAny(c.Model.Roles, "str")
	if source < 0 || !c.Model.AllowsNull(source) {
		return false
	}
	isSet, _ := r.State.IsNonZero(Value{Form: r.Base(c.Values[source])})
	return !isSet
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
