package program

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// maxRounds bounds the passes over all the calls. A fact may cross only one call in each.
const maxRounds = 8

// connect carries facts from callees to their callers, and from callers to their callees.
func (p *Program) connect(units []*Unit) {
	for i, u := range units {
		p.files[i].resolve(u)
	}
	for i, u := range units {
		p.files[i].expose(u)
	}
	p.markUnused(units)
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed = false
		for i, u := range units {
			changed = p.carry(u, p.files[i].first) || changed
		}
	}
	for i, u := range units {
		p.findLockers(u, p.files[i].first)
	}
}

// What resolve notes of a function for later steps.
const (
	isTried    syntax.Effects = 1 << (31 - iota) // tests or examples call it
	isDeclared                                   // a header declares it
	isNamed                                      // its address is taken
)

// resolve finds the definitions of what a unit calls, mentions and declares.
func (f *file) resolve(u *Unit) {
	public := isPublicHeader(u.path)
	for i := range u.callees {
		c := &u.callees[i]
		c.last = f.functions.lastOf(f, c.name)
		if c.defined = f.functions.nearest(f, c.last); c.defined < 0 {
			continue
		}
		if e := &f.functions.entries[c.defined]; !f.trial || f.files[e.file].trial {
			e.value.Does |= syntax.IsCalled
		} else {
			e.value.Does |= isTried
		}
	}
	for _, names := range [][]key{u.mentions, u.roots} {
		for _, name := range names {
			if s := f.functions.value(f, name); s != nil {
				s.Does |= isNamed
			}
		}
	}
	for _, declared := range u.prototypes {
		s := f.functions.value(f, declared.name)
		switch {
		case s == nil:
			if declared.noReturn {
				f.noReturn[declared.name.in(f.project.id)] = true
			}
			continue
		case declared.noReturn:
			s.Does |= syntax.NeverReturns
		case public || declared.exported:
			s.Does |= syntax.IsPublic
			f.project.interfaced++
		}
		s.Does |= isDeclared
	}
}

// expose decides which of a unit's functions have callers that the tree does not show. Those may pass anything.
func (f *file) expose(u *Unit) {
	partial := f.project.isPartial() || len(f.files) == 1
	for i, function := range u.functions {
		s := &f.functions.entries[f.first+i].value
		called, named := s.Does.Has(syntax.IsCalled|syntax.IsMacro), s.Does.Has(isNamed)
		switch {
		case called && named: // a kernel's exports and a library's callbacks: their callers are all in the tree
			s.Does &^= syntax.IsPublic
		case function.exported && !function.private:
			s.Does |= syntax.IsPublic
			f.project.interfaced++
		case !called && (s.Does.Has(isTried) || !named && (partial || !function.private && !s.Does.Has(isDeclared))):
			s.Does |= syntax.IsPublic
		}
		if !called || named || partial && !function.private || s.Does.Has(syntax.IsPublic) {
			s.GetsAny = ^syntax.Params(0)
		}
		if !called || named || s.Does.Has(syntax.IsPublic) {
			s.Does |= syntax.IsDeep
		}
		if f.trial {
			s.Does = s.Does&^syntax.IsPublic | syntax.IsTest
		}
	}
}

// target returns what is known of the function that a call calls.
func (p *Program) target(u *Unit, c *call) *syntax.Summary {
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
		if u.functions[c.caller].name != mainKey {
			callee.Does |= syntax.IsDeep
		}
		callee.GetsNull, callee.GetsAny, callee.GetsUnset = callee.GetsNull|c.null, callee.GetsAny|c.varied,
			callee.GetsUnset|c.unset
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

func (c *call) carryDeeds(caller, callee *syntax.Summary) {
	var inherited syntax.Effects
	if c.how&always != 0 {
		inherited |= syntax.NeverReturns
	}
	if c.from&15 == 1 {
		inherited |= syntax.CountsUp
	}
	if c.how&unchecked != 0 {
		inherited |= syntax.ReturnsNull | syntax.ReturnsField
	}
	if c.how&fresh != 0 {
		inherited |= syntax.ReturnsFresh
	}
	if caller.Does.Has(syntax.IsMacro) {
		inherited |= syntax.Jumps | syntax.AssignsOther
	}
	if !callee.Does.Has(syntax.IsMacro) {
		inherited &^= syntax.Jumps | syntax.AssignsOther
	}
	caller.Does |= callee.Does & inherited
}

// carryParam handles a parameter of the caller that is passed on in a place.
func (c *call) carryParam(caller, callee *syntax.Summary, param, place int) {
	inherit := func(own *syntax.Params, theirs syntax.Params, applies bool) {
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
	inherit(&caller.Copies, callee.Copies, c.how&direct != 0 && !checked)
	inherit(&caller.Sizes, callee.Sizes, c.how&returned != 0)
	inherit(&caller.Assigns, callee.Assigns, caller.Does.Has(syntax.IsMacro) && callee.Does.Has(syntax.IsMacro))
	if caller.GetsAny.Has(param) {
		callee.GetsAny |= 1 << place
	}
	if caller.GetsUnset.Has(param) && c.first.Has(place) {
		callee.GetsUnset |= 1 << place
	}
	if caller.GetsNull.Has(param) && !checked {
		callee.GetsNull |= 1 << place
	}
}

// findLockers marks the functions that do little but take a lock, or give one back.
func (p *Program) findLockers(u *Unit, first int) {
	const locking, maxCalls = syntax.TakesLock | syntax.DropsLock, 2
	for at := range u.functions {
		var all, certain syntax.Effects
		calls, _ := u.usesOf(at)
		if len(calls) > maxCalls {
			continue
		}
		for _, c := range calls {
			does := (p.target(u, &c).Does | u.callees[c.callee].assumed.Does) & locking
			all |= does
			if c.how&sure != 0 {
				certain |= does
			}
		}
		if all != locking {
			p.functions.entries[first+at].value.Does |= certain
		}
	}
}
