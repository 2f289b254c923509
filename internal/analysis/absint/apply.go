package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// importer gives a callee's symbols their meaning at one call.
type importer struct {
	*Run
	from *portable
	call *Call
	// known holds the value of each symbol that has been met. A zero Value with isKnown unset is one that has not.
	known []imported
}

type imported struct {
	Value
	isKnown bool
}

// importer returns an importer that is good until the run's next.
func (r *Run) importer(from *portable, c *Call) importer {
	r.imports = append(r.imports[:0], make([]imported, len(from.symbols))...)
	return importer{r, from, c, r.imports}
}

// forgetComputed is for after a trial, whose facts have been taken back.
func (im *importer) forgetComputed() {
	for _, form := range im.from.computed {
		im.known[form-1].isKnown = false
	}
}

func (im *importer) value(v Value) Value {
	if v.Form == 0 {
		return v
	}
	slot := &im.known[v.Form-1]
	if !slot.isKnown {
		*slot = imported{im.symbol(&im.from.symbols[v.Form-1]), true}
	}
	return slot.Plus(v.K)
}

func (im *importer) symbol(own *portableSymbol) (v Value) {
	s := im.State
	switch {
	case own.Kind == Sum:
		for _, term := range im.from.terms[own.first:][:own.count] {
			v = s.Combine(v, term.Times, im.value(Value{Form: term.Symbol}))
		}
		return v
	case own.Kind == Param && int(own.Index) < len(im.call.Values):
		v = im.call.Values[own.Index]
		if own.Flags.Has(IsPointer) {
			s.notePointer(v)
		}
		return v
	}
	var like Symbol
	like.A, like.B, like.Name = im.value(own.A), im.value(own.B), im.from.names[own.first:][:own.count]
	like.Kind, like.Op, like.Index, like.Flags, like.Source = own.Kind, own.Op, own.Index, own.Flags, own.Source
	like.Site, like.Hash, like.Offset, like.Lo, like.Hi = own.Site, own.Hash, own.Offset, own.Lo, own.Hi
	switch like.Kind {
	case Named, Global, Literal:
		return s.intern(&like)
	case Member:
		like.Flags &^= inherited
		return s.member(like.A, &like)
	case Loaded:
		like.Flags &^= inherited
		return s.read(like.A, &like)
	case Length:
		return s.length(like.A)
	case Operation:
		if like.Op != ir.Convert && like.Op != ir.Unknown {
			return s.operate(like.Op, like.A, like.B, like.Lo, like.Hi)
		} else if lo, hi := s.Range(like.A); like.Op == ir.Convert && like.Lo <= lo && hi <= like.Hi {
			return like.A
		}
		like.Flags &^= inherited
		return s.intern(&like)
	default:
	}
	if like.Kind != Allocation {
		like.Kind = Result
	}
	like.Name, like.Site, like.Uses = im.call.Name, cpp.Mix(im.site(im.call.Site), like.Site), 0
	for _, argument := range im.call.Values {
		like.Uses |= s.Mask(argument)
	}
	v = s.intern(&like)
	if like.Flags.Has(IsPointer) {
		im.linkArguments(v.Form, own.arguments, filledFrom)
	} else {
		im.linkArguments(v.Form, own.arguments, computedFrom)
	}
	return v
}

func (im *importer) linkArguments(owner Form, arguments uint16, how linkKind) {
	for place, v := range im.call.Values {
		if arguments&(1<<place) != 0 {
			im.link(owner, v, how)
		}
	}
}

// assume adds a callee's facts to a state, and reports whether they can hold there.
func (im *importer) assume(s *State, facts []fact, why Edge) bool {
	own := func(e Edge) Edge {
		if e == 0 {
			return 0
		}
		return why
	}
	for i := range facts {
		f := &facts[i]
		v, static := im.value(Value{Form: f.form}), &im.from.symbols[f.form-1]
		if s.Flags(v).Has(IsUndefined) && why != calleeEdge && f.isGuarded() {
			im.use(im.call.Place, v, UsedInCallee)
		}
		if f.hi < static.Hi && !s.assumeAtMost(v, f.hi, own(f.hiWhy)) ||
			f.lo > static.Lo && !s.assumeAtLeast(v, f.lo, own(f.loWhy)) ||
			f.isNonZero && !s.assumeNonZero(v, own(f.notWhy)) || f.hasOther && !s.assumeNonZero(v.Plus(-f.other), why) {
			return false
		}
	}
	return true
}

func (r *Run) applySummary(i *ir.Instr, c *Call, callee *summary) {
	s := r.State
	im := r.importer(&callee.portable, c)
	if r.isWatched() && (r.needs == nil || !r.needs.isFull(nil)) {
		im.raiseNeeds(callee.needs)
	}
	for _, v := range c.Values {
		if m := s.Mark(Acquired, Value{Form: s.Root(v)}); m != nil && c.Model.Role(0) != model.Dropped {
			m.Lent = c.Site
		}
	}
	// Everything is read before the callee's effects are applied.
	for form := range callee.caseSymbols {
		if kind := callee.symbols[form].Kind; kind == Loaded || kind == Length || kind == Operation {
			im.value(Value{Form: Form(form + 1)})
		}
	}
	for _, f := range callee.fills {
		if place := int(f.place); place < len(c.Values) {
			buffer := s.Base(c.Values[place])
			im.linkArguments(buffer, f.arguments, filledFrom)
			if f.hasOthers {
				r.link(buffer, r.standIn(c, facts.Output(c.Callee, place), IsPointer), filledFrom)
			}
		}
	}
	result := r.resultSymbol(c)
	for _, out := range callee.cases {
		if out.cause == FailedCall {
			result.Flags |= Fallible
		}
		if returned := &callee.symbols; out.value.Form != 0 {
			result.Flags |= (*returned)[out.value.Form-1].Flags & (FromBytes | Fallible | Nullable)
		} else if out.value.K == 0 && c.Type.Kind == ctype.Pointer {
			result.Flags |= Nullable
		}
	}
	result.Flags &^= Guessed
	r.isDead = true
	for at := range callee.cases {
		own := s
		if at < len(callee.cases)-1 {
			own = r.fork(s)
		}
		r.State = own
		switch isFeasible := im.applyOutcome(i, &callee.cases[at], result, len(callee.cases) > 1); {
		case own == s:
			r.isDead = !isFeasible
		case isFeasible:
			r.forks = append(r.forks, own)
		default:
			r.drop(own)
		}
	}
	r.State = s
}

// raiseNeeds tells the checkers of the callee's operations, each under the conditions on which it happens.
func (im *importer) raiseNeeds(needs []need) {
	s := im.State
	for at := range needs {
		n := &needs[at]
		place := ir.Place{Span: im.call.Span, Site: cpp.Mix(im.call.Site, uint32(at))}
		if im.isSettled(n) || im.isUnchanged(n, place.Site) {
			continue
		}
		trial := im.fork(s)
		im.State = trial
		switch a := n.access; {
		case !im.assume(trial, n.when, calleeEdge):
		case n.divisor.Form != 0:
			im.arithmetic(Arithmetic{Place: place, Op: ir.Div, Y: im.value(n.divisor), Type: ctype.Long, Via: a.Via})
		default:
			a.Place, a.Address, a.Size = place, im.value(a.Address), im.value(a.Size)
			im.access(a)
		}
		im.drop(trial)
		im.forgetComputed()
	}
	im.State, im.isDead = s, false
}

// isUnchanged reports whether a variant cannot make a finding of a need, which saves importing its conditions: the
// original has no warrant there to lose, and the pointer is none that is surely bad.
func (im *importer) isUnchanged(n *need, site uint32) bool {
	if im.Original == nil || im.Original.held.mayHave(site) || ir.IsNewSite(im.call.Site) || n.divisor.Form != 0 ||
		slices.Contains(im.from.computed, n.access.Address.Form) {
		return false
	}
	s, address := im.State, im.value(n.access.Address)
	root := Value{Form: s.Root(address)}
	flags := s.Flags(address) | s.Flags(root) | s.Flags(Value{Form: s.Base(address)})
	return root.Form != 0 && !flags.Has(IsUndefined|MayBeUnset|HasExtent) && !n.access.IsString && !s.isGone(root)
}

func (s *State) isGone(v Value) bool { return s.Mark(Freed, v) != nil || s.Mark(Dropped, v) != nil }

// isSettled reports whether a need is that of a field behind an argument which the path has dereferenced already.
func (im *importer) isSettled(n *need) bool {
	a := &n.access
	if !a.IsField || a.Element > 0 || a.Address.Form == 0 {
		return false
	}
	own := &im.from.symbols[a.Address.Form-1]
	if own.Kind != Param || int(own.Index) >= len(im.call.Values) {
		return false
	}
	s, pointer := im.State, im.call.Values[own.Index]
	root := Value{Form: s.Root(pointer)}
	return pointer.K == 0 && !s.Flags(root).Has(ToBytes|HasExtent) && s.IsDereferenced(root.Form) && !s.isGone(root)
}

func (im *importer) applyOutcome(i *ir.Instr, out *outcome, result Symbol, isOneOfSeveral bool) bool {
	s, c, why := im.State, im.call, Edge(im.call.Guard)
	if !im.assume(s, out.facts, why) {
		return false
	}
	value := im.value(out.value)
	// The result has one name in all outcomes, so that a test of it says which one happened.
	if own := s.Symbol(value.Form); isOneOfSeveral && (value.Form == 0 || own.Kind == Result && value.K == 0 &&
		!slices.ContainsFunc(out.cells, func(c cell) bool { return c.value == out.value })) &&
		!slices.ContainsFunc(out.marks, func(m Mark) bool { return m.Subject == out.value }) {
		lo, hi := s.Range(value)
		nonZero, _ := s.IsNonZero(value)
		if result.Lo <= lo && hi <= result.Hi || value.Form != 0 {
			returned := value
			value = s.intern(&result)
			s.link(value.Form, returned, copyOf)
			if !s.assumeWithin(value, lo, hi, why) || nonZero && !s.assumeNonZero(value, why) {
				return false
			}
		}
	}
	s.vars[i.X.Value] = value
	s.link(value.Form, im.value(out.because), decidedBy)
	if im.Function.Guards[c.Guard].Test == 0 && isOneOfSeveral {
		s.Unheeded = max(s.Unheeded, out.cause)
	}
	site := im.site(c.Site)
	if out.acts {
		s.Effects++
	}
	for _, change := range out.clobbers {
		if change.object != 0 {
			if change.object = s.Base(im.value(Value{Form: change.object})); change.object == 0 {
				continue
			}
			s.unmark(Unterminated, Value{Form: change.object})
		}
		change.site = site
		s.clobber(change)
	}
	for _, stored := range out.cells {
		// The callee has told of its stores to fields, but it cannot know which field it was given the address of.
		if im.from.symbols[stored.address.Form-1].Kind == Param {
			stored.place = c.Place
		}
		stored.address, stored.value = im.value(stored.address), im.value(stored.value)
		im.store(stored, c.Span, site)
	}
	im.applyMarks(out)
	return true
}

func (im *importer) applyMarks(out *outcome) {
	s, c := im.State, im.call
	releases := false
	for _, m := range out.marks {
		m.Subject, m.Span, m.Lent = im.value(m.Subject), c.Span, 0
		switch {
		case m.Maybe && m.Kind == Freed:
			m.Kind, m.Maybe = Dropped, false
			releases = true
			s.mark(m)
		case m.Maybe || m.Kind == Acquired || m.Kind == Retained:
			s.mark(m)
		case m.Kind == Locked || m.Kind == Unlocked:
			im.lock(c, m.Subject, m.Kind == Locked, m.Guessed)
		default:
			releases = true
			im.release(c, m.Subject, im.operandOf(m.Subject), m.Kind == Freed && !m.Guessed, m.IsHandle)
		}
	}
	// Counting references is beyond a summary, so the name still counts where the function changes something.
	if len(out.cells)+len(out.clobbers) == 0 && !releases {
		return
	}
	if place := im.releasedArgument(c); place >= 0 && !s.isGone(c.Values[place]) && !s.IsZero(c.Values[place]) {
		mark := Mark{Kind: Dropped, Subject: c.Values[place], Span: c.Span, Guessed: true, IsHandle: true}
		im.released(&Release{Place: c.Place, Mark: mark, Operand: c.Args[place].Span})
		s.mark(mark)
	} else if c.Model.Role(0) == model.Retained && len(c.Values) > 0 {
		s.mark(Mark{Kind: Retained, Subject: c.Values[0], Span: c.Span, Guessed: true})
	}
}

func (im *importer) operandOf(v Value) ir.Span {
	if place := slices.Index(im.call.Values, v); place >= 0 {
		return im.call.Args[place].Span
	}
	return im.call.Span
}
