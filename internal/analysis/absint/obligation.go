package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// Property is a kind of obligation, such as that a pointer is not null.
type Property uint8

var propertyNames = []string{""}

// NewProperty makes a property, with the name that the fitted tables know it by. Call it when a checker's package
// starts.
func NewProperty(name string) Property {
	propertyNames = append(propertyNames, name)
	return Property(len(propertyNames) - 1)
}

// Obligation is that a property holds of a value at a place.
type Obligation struct {
	Property Property
	Site     uint32
	Subject  Form
}

// key is quicker to hash than the obligation is. No table has 1<<24 symbols.
func (o Obligation) key() uint64 {
	return uint64(o.Site)<<32 | uint64(o.Subject)<<8 | uint64(o.Property)
}

// Warrant is why an obligation holds in the original.
type Warrant struct {
	Support Support
	// Span is code, other than a guard, that it rests on.
	Span ir.Span
	// Limits and Through are for the checker that made the warrant.
	Limits, Through []Value
	// Basis says, in the checker's words, where its limits come from.
	Basis string
	// IsWeak is set if one of its guards compares something that can wrap.
	IsWeak bool
	// IsRoutine is set if the case that it keeps away is one of ordinary use.
	IsRoutine bool
	// Slack is by how many bytes an access stays short of its limit, at least.
	Slack int64
	// Base is the buffer that it is about, if any.
	Base Form

	// isBorrowed is set if it was made for another subject or site than the obligation that it was asked for.
	isBorrowed bool
}

// Reliance says what a token of the original is needed for.
type Reliance uint8

// The reliances.
const (
	// OnGuard is for a token that keeps a bad case away.
	OnGuard Reliance = 1 << iota
	// OnError and OnSuccess are for one that is needed on an error path, and on an ordinary one.
	OnError
	OnSuccess
	// OnlyIfKept is for one without which the flaw cannot be, such as a release before a use.
	OnlyIfKept
)

// Reliances has the reliance of each of a run's checkers, by its place, in four bits each.
type Reliances uint64

const relianceBits = 4

// Of returns the reliance of one checker.
func (r Reliances) Of(checker int) Reliance {
	return Reliance(r >> (relianceBits * checker) & (1<<relianceBits - 1))
}

// ledger is what a run has found out about obligations.
type ledger struct {
	entries []entry
	at      map[uint64]int32
	// held has the sites at which something holds on some path.
	held siteFilter
	// blurred lists the values whose being undefined a join has hidden.
	blurred []Form
	// Relied says, for each token of an original, what depends on it.
	Relied []Reliances
	// Findings lists the obligations that a variant breaks.
	Findings []Finding
	// HasLostExits is set if Exits is not complete.
	HasLostExits bool
}

// siteFilter is a Bloom filter of sites. It does not tell the parts of one operation apart.
type siteFilter [16]uint64

func (f *siteFilter) add(site uint32) { f[site/64%16] |= 1 << (site % 64) }

func (f *siteFilter) mayHave(site uint32) bool { return f[site/64%16]&(1<<(site%64)) != 0 }

type entry struct {
	Obligation
	warrant Warrant
	failed  bool
}

func (l *ledger) emptied() ledger {
	const large = 256 // clearing a map takes as long as it has ever been
	at := l.at
	if at == nil || len(at) > large {
		at = map[uint64]int32{}
	}
	clear(at)
	return ledger{entries: l.entries[:0], at: at, blurred: l.blurred[:0], Relied: l.Relied[:0]}
}

func (l *ledger) entryOf(o Obligation) (e *entry, isNew bool) {
	at, found := l.at[o.key()]
	if !found {
		at = int32(len(l.entries))
		l.at[o.key()], l.entries = at, append(l.entries, entry{Obligation: o})
	}
	return &l.entries[at], !found
}

func (r *Run) blur(form Form) {
	if !slices.Contains(r.blurred, form) {
		r.blurred = append(r.blurred, form)
	}
}

// IsBlurred reports whether a join has hidden that a value, or the object with this address, may be undefined.
func (r *Run) IsBlurred(form Form) bool { return slices.Contains(r.blurred, form) }

// maxLimits is the most limits that the warrants of one obligation add up to.
const maxLimits = 16

// Holds records that an obligation holds on the current path. It does nothing in a variant.
func (r *Run) Holds(o Obligation, warrant Warrant) {
	if r.Original != nil {
		return
	}
	for _, edge := range warrant.Support {
		if guard := edge.Guard(); guard != 0 && warrant.IsRoutine {
			r.Rely(r.Function.Guards[r.testOf(guard)].Span, OnSuccess)
		} else if guard != 0 {
			r.RelyOnGuard(guard)
		}
	}
	r.held.add(o.Site)
	e, isNew := r.entryOf(o)
	if isNew || !e.warrant.Support.IsGuarded() && warrant.Support.IsGuarded() {
		warrant.Limits = append(e.warrant.Limits, warrant.Limits...)
		warrant.Through = append(e.warrant.Through, warrant.Through...)
		e.warrant = warrant
		return
	}
	e.warrant.IsWeak, e.warrant.Slack = e.warrant.IsWeak || warrant.IsWeak, min(e.warrant.Slack, warrant.Slack)
	for _, limit := range warrant.Limits {
		if len(e.warrant.Limits) < maxLimits && !slices.Contains(e.warrant.Limits, limit) {
			e.warrant.Limits = append(e.warrant.Limits, limit)
		}
	}
}

// Fails records that an obligation is not shown to hold on the current path. In a variant it returns the original's
// warrant, if the obligation holds on every path there; otherwise it returns nil.
func (r *Run) Fails(o Obligation) *Warrant {
	if r.Original == nil {
		e, _ := r.entryOf(o)
		e.failed = true
		return nil
	}
	warrant := r.Original.WarrantOf(o)
	if warrant == nil {
		return nil
	}
	if _, isExact := r.Original.at[o.key()]; !isExact {
		warrant = new(*warrant)
		warrant.isBorrowed = true
	}
	return warrant
}

// WarrantOf returns the warrant of an obligation that holds on every path of an original, or nil. An edit may change
// what a site works on, or move an operation, so the warrants at the same site, or else of the same subject, count too.
func (r *Run) WarrantOf(o Obligation) *Warrant {
	if !r.held.mayHave(o.Site) && !ir.IsNewSite(o.Site) {
		return nil
	}
	if at, found := r.at[o.key()]; found {
		if e := &r.entries[at]; !e.failed {
			return &e.warrant
		}
		return nil
	}
	var bySite, bySubject *Warrant
	subjectFailed := false
	for i := range r.entries {
		switch e := &r.entries[i]; {
		case e.Property != o.Property:
		case e.Site == o.Site && e.failed:
			return nil
		case e.Site == o.Site:
			bySite = &e.warrant
		case e.Subject == o.Subject:
			bySubject, subjectFailed = &e.warrant, subjectFailed || e.failed
		}
	}
	if bySite != nil || subjectFailed || !ir.IsNewSite(o.Site) {
		return bySite
	}
	return bySubject
}

// HasFailed reports whether a property may fail anywhere in an original, at a site or of a subject.
func (r *Run) HasFailed(o Obligation) bool {
	return slices.ContainsFunc(r.entries, func(e entry) bool {
		return e.failed && e.Property == o.Property && (e.Site == o.Site || e.Subject == o.Subject)
	})
}

// Violated records that an obligation is surely broken on the current path. It reports whether that is new in a
// variant.
func (r *Run) Violated(o Obligation) bool {
	if r.Original == nil {
		r.Fails(o)
		return false
	}
	return !r.Original.HasFailed(o)
}

// Rely records that safety depends on some of an original's tokens.
func (r *Run) Rely(span ir.Span, how Reliance) {
	if r.Original == nil {
		for at := span.First; at < span.End; at++ {
			r.Relied[at] |= Reliances(how) << (relianceBits * r.checker)
		}
	}
}

// RelyOnPath is Rely for something that is needed because of where the current path has been.
func (r *Run) RelyOnPath(span ir.Span) {
	if s := r.State; s.Cause == Ordinary {
		r.Rely(span, OnSuccess)
	} else {
		r.Rely(span, OnError)
		r.Rely(s.Rejection, OnError)
	}
}

// RelyOnGuard records that safety depends on a guard, and on the test of its result if it is a call.
func (r *Run) RelyOnGuard(id ir.GuardID) {
	g := &r.Function.Guards[id]
	how := OnGuard
	switch {
	case r.Original != nil || g.Role == ir.Assertion:
		return
	case g.Role == ir.Callee && g.Test != 0:
		r.RelyOnGuard(g.Test)
		return
	case g.Role == ir.Callee && !r.mayLeave(id):
		return
	case r.isRoutine(id):
		how = OnSuccess
	}
	r.Rely(g.Span, how)
	r.Rely(g.Exit, how)
	for _, edge := range r.guards[id].wrapSupport {
		if other := edge.Guard(); other != 0 {
			r.Rely(r.Function.Guards[other].Span, OnGuard)
		}
	}
}

// isRoutine reports whether ordinary use takes both edges of a guard, as it does for a loop's counter.
func (r *Run) isRoutine(id ir.GuardID) bool {
	g := &r.Function.Guards[id]
	if g.IsSoleExit {
		return true
	}
	c := r.guards[id].comparison
	flags := r.Flags(c.x) | r.Flags(c.y)
	return g.Role == ir.Choice && flags.Has(Varies) && !flags.Has(FromBytes) && !c.isWithCapacity()
}

// isWithCapacity reports whether a comparison is with a fixed size, which a count seldom reaches.
//
//	while ((word = strsep(&line, " ")))
//		if (n < 16)
//			words[n++] = word;
func (c comparison) isWithCapacity() bool {
	const least = 7
	return c.relation == ir.Less && (c.x.IsConstant() && c.x.K >= least || c.y.IsConstant() && c.y.K >= least)
}

// Guard returns the first of the function's own guards in a support, or the test of its result if it is a call.
func (r *Run) Guard(support Support) *ir.Guard {
	for _, edge := range support {
		if edge.Guard() != 0 {
			return &r.Function.Guards[r.testOf(edge.Guard())]
		}
	}
	return &r.Function.Guards[0]
}

// IsSignTest reports whether one of a support's guards asks if a value is negative.
func (r *Run) IsSignTest(support Support) bool {
	return slices.ContainsFunc(support[:], func(edge Edge) bool {
		c := r.guards[r.testOf(edge.Guard())].comparison
		return c.relation == ir.Less && (c.x == Value{} || c.y == Value{})
	})
}

// Wraps returns a computation in one of a support's guards that can wrap, or nil.
func (r *Run) Wraps(support Support) *Arithmetic {
	for _, edge := range support {
		if wraps := r.guards[edge.Guard()].wraps; wraps != nil {
			return wraps
		}
	}
	return nil
}

// IsAboutLimit reports whether one of a support's guards compares with a number near the end of a type.
func (r *Run) IsAboutLimit(support Support) bool {
	isLarge := func(v Value) bool { return max(v.K, -v.K, r.Symbol(v.Form).A.K) > largeLimit }
	return slices.ContainsFunc(support[:], func(edge Edge) bool {
		c := r.guards[edge.Guard()].comparison
		return isLarge(c.x) || isLarge(c.y)
	})
}

// IsUnsignedTest reports whether a support's only guard is an unsigned comparison with a constant above the value.
func (r *Run) IsUnsignedTest(support Support) bool {
	isOther := func(edge Edge) bool {
		c := r.guards[edge.Guard()].comparison
		isBelow := edge > 0 && c.y.IsConstant() || edge < 0 && c.x.IsConstant()
		return edge.Guard() != 0 && (!c.isUnsigned || c.relation != ir.Less || !isBelow)
	}
	return support.IsGuarded() && !slices.ContainsFunc(support[:], isOther)
}
