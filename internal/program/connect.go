package program

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
)

// maxRounds bounds the passes over all the calls. A fact may cross only one call in each.
const maxRounds = 8

// connect carries facts from callees to their callers, and from callers to their callees.
func (p *Program) connect(units []*Unit) {
	for i, u := range units {
		p.files[i].resolve(u)
	}
	first := 0
	hasProduct := slices.ContainsFunc(units, func(u *Unit) bool { return len(u.functions) > 0 && !isTrial(u.path) })
	for _, u := range units {
		trial := hasProduct && isTrial(u.path)
		for i, f := range u.functions {
			s := &p.functions.entries[first+i].value
			if exposure(s, f, len(units) == 1); trial {
				s.Does = s.Does&^csyntax.IsPublic | csyntax.IsTrial
			}
		}
		first += len(u.functions)
	}
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed, first = false, 0
		for _, u := range units {
			changed = p.carry(u, first) || changed
			first += len(u.functions)
		}
	}
	first = 0
	for _, u := range units {
		p.findLockers(u, first)
		first += len(u.functions)
	}
}

// resolve finds the definitions of what a unit calls, mentions and declares.
func (f *file) resolve(u *Unit) {
	for i := range u.callees {
		c := &u.callees[i]
		c.defined = f.functions.find(f, c.name)
	}
	trial, public := isTrial(u.path), isPublicHeader(u.path)
	for _, c := range u.callees {
		if c.defined < 0 {
			continue
		}
		if e := &f.functions.entries[c.defined]; !trial || isTrial(f.files[e.file].path) {
			e.value.Does |= csyntax.IsCalled
		}
	}
	for _, name := range u.mentions {
		if s := f.functions.value(f, name); s != nil {
			s.Does |= csyntax.IsOpen
		}
	}
	for _, declared := range u.prototypes {
		s := f.functions.value(f, declared.name)
		switch {
		case declared.noReturn && s == nil:
			f.noReturn[declared.name] = true
		case declared.noReturn:
			s.Does |= csyntax.NeverReturns
		case public && s != nil:
			s.Does |= csyntax.IsPublic
		}
	}
}

// exposure decides whether a function has callers that the tree does not show. They may pass anything.
func exposure(s *csyntax.Summary, f function, alone bool) {
	switch {
	case s.Does.Has(csyntax.IsCalled | csyntax.IsOpen | csyntax.IsMacro):
		if alone && !f.private {
			s.Does |= csyntax.IsOpen
		}
	case f.private && f.inline && !alone:
		s.Does |= csyntax.IsUnused
	case f.private && !alone: // a macro makes its name
		s.Does |= csyntax.IsOpen
	default:
		s.Does |= csyntax.IsPublic
	}
	if s.Does.Has(csyntax.IsOpen | csyntax.IsPublic) {
		s.Does, s.GetsAny = s.Does|csyntax.IsOpen, ^csyntax.Params(0)
	}
}

// target returns what is known of the function that a call calls.
func (p *Program) target(u *Unit, c *call) *csyntax.Summary {
	callee := &u.callees[c.callee]
	if callee.defined >= 0 {
		return &p.functions.entries[callee.defined].value
	}
	return &callee.assumed
}

// carry makes one pass over the calls of a unit whose functions start at first, and reports whether it learnt anything.
func (p *Program) carry(u *Unit, first int) (changed bool) {
	for i := range u.calls {
		c := &u.calls[i]
		caller, callee := &p.functions.entries[first+int(c.caller)].value, p.target(u, c)
		was, calleeWas := *caller, *callee
		c.carryDeeds(caller, callee)
		callee.GetsNull, callee.GetsAny = callee.GetsNull|c.null, callee.GetsAny|c.varied
		for from, place := c.from, 0; from != 0; from, place = from>>4, place+1 {
			if param := int(from & 15); param > 0 {
				c.carryParam(caller, callee, param-1, place)
			}
		}
		for roots, place := c.roots, 0; roots != 0; roots, place = roots>>4, place+1 {
			if roots&15 > 0 && callee.Drops.Has(place) {
				caller.Drops |= 1 << (roots&15 - 1)
			}
		}
		changed = changed || *caller != was || *callee != calleeWas
	}
	return changed
}

func (c *call) carryDeeds(caller, callee *csyntax.Summary) {
	var inherited csyntax.Deeds
	if c.how&always != 0 {
		inherited |= csyntax.NeverReturns
	}
	if c.from&15 == 1 {
		inherited |= csyntax.CountsUp
	}
	if c.how&unchecked != 0 {
		inherited |= csyntax.ReturnsNull | csyntax.ReturnsField
	}
	if c.how&fresh != 0 {
		inherited |= csyntax.ReturnsFresh
	}
	if caller.Does.Has(csyntax.IsMacro) {
		inherited |= csyntax.Jumps | csyntax.AssignsOther
	}
	if !callee.Does.Has(csyntax.IsMacro) {
		inherited &^= csyntax.Jumps | csyntax.AssignsOther
	}
	caller.Does |= callee.Does & inherited
}

// carryParam handles a parameter of the caller that is passed on in a place.
func (c *call) carryParam(caller, callee *csyntax.Summary, param, place int) {
	inherit := func(own *csyntax.Params, theirs csyntax.Params, applies bool) {
		if applies && theirs.Has(place) {
			*own |= 1 << param
		}
	}
	checked := c.checked.Has(place)
	inherit(&caller.Touches, callee.Touches, c.how&direct != 0)
	inherit(&caller.Follows, callee.Follows, c.how&direct != 0 && !checked)
	inherit(&caller.Frees, callee.Frees, c.how&sure != 0)
	inherit(&caller.Sets, callee.Sets, c.how&sure != 0)
	inherit(&caller.Skips, callee.Skips, c.first.Has(place))
	inherit(&caller.Reads, callee.Reads, c.first.Has(place) && c.how&direct != 0)
	inherit(&caller.Sizes, callee.Sizes, c.how&returned != 0)
	inherit(&caller.Assigns, callee.Assigns, caller.Does.Has(csyntax.IsMacro) && callee.Does.Has(csyntax.IsMacro))
	if caller.GetsAny.Has(param) {
		callee.GetsAny |= 1 << place
	}
	if caller.GetsNull.Has(param) && !checked {
		callee.GetsNull |= 1 << place
	}
}

// findLockers marks the functions that do little but take a lock, or give one back.
func (p *Program) findLockers(u *Unit, first int) {
	const locking, maxCalls = csyntax.TakesLock | csyntax.DropsLock, 2
	for start, end := 0, 0; start < len(u.calls); start = end {
		var all, certain csyntax.Deeds
		for end = start; end < len(u.calls) && u.calls[end].caller == u.calls[start].caller; end++ {
			c := &u.calls[end]
			does := (p.target(u, c).Does | u.callees[c.callee].assumed.Does) & locking
			if all |= does; c.how&sure != 0 {
				certain |= does
			}
		}
		if end-start <= maxCalls && all != locking {
			p.functions.entries[first+int(u.calls[start].caller)].value.Does |= certain
		}
	}
}
