package absint

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// maxStates is the most states that are kept apart at a block.
const maxStates = 3

// What a difference between two states counts for, when the nearest are joined. States that differ by no more than
// one fact are always joined, since that is how the two sides of a branch without effects meet again.
const (
	factDistance  = 1
	cellDistance  = 2
	varDistance   = 4
	markDistance  = 12
	causeDistance = 24
)

// gather adds a state to a list that may hold so many, or joins it with the nearest there.
func (r *Run) gather(list []*State, s *State, live uint64, site uint32, most int) []*State {
	nearest, least := -1, math.MaxInt
	if len(list) < most {
		least = factDistance + 1
	}
	// The likeliest is measured first, which cuts short the others. Of equals the first in the list wins.
	var room [2 * maxStates]int
	rough, likeliest := room[:0], 0
	for i, other := range list {
		if rough = append(rough, roughDistance(s, other, live, least)); rough[i] < rough[likeliest] {
			likeliest = i
		}
	}
	for turn := range list {
		i, enough := likeliest+turn, least
		if i >= len(list) {
			i -= len(list)
		}
		if i < nearest {
			enough++
		}
		if rough[i] >= enough {
			continue
		} else if d := rough[i] + fineDistance(s, list[i], live, enough-rough[i]); d < enough {
			nearest, least = i, d
		}
	}
	if nearest < 0 {
		return append(list, s)
	}
	r.join(list[nearest], s, live, r.site(site))
	r.drop(s)
	return list
}

func isLive(live uint64, number int) bool { return number >= 64 || live&(1<<number) != 0 }

// roughDistance is the quicker part of how much a join of two states would lose. It may stop counting at enough.
func roughDistance(a, b *State, live uint64, enough int) (d int) {
	if a.Edited != b.Edited || (a.Cause == Ordinary) != (b.Cause == Ordinary) {
		d += causeDistance
	}
	for number, v := range a.vars {
		if other := b.vars[number]; v != other && isLive(live, number) {
			d += varDistance
			// Whether a variable is null, zero or undefined often decides what follows.
			if v == (Value{}) || other == (Value{}) || (a.Flags(v) | a.Flags(other)).Has(IsUndefined) {
				d += varDistance
			}
		}
	}
	if d < enough {
		d += cellDistance * differences(a.cells, b.cells, (*cell).isLike)
	}
	if d < enough {
		d += factDistance * differences(a.clobbers, b.clobbers, (*clobber).isLike)
	}
	return d
}

// fineDistance is the rest. It stops counting at enough.
func fineDistance(a, b *State, live uint64, enough int) (d int) {
	if d = markDistance * unsharedMarks(a, b); d >= enough {
		return d
	}
	var held uint64
	for number, v := range a.vars {
		if isLive(live, number) {
			held |= a.Mask(v)
		}
	}
	matters := func(f *fact) bool {
		symbol := &a.symbols[f.form]
		return f.isGuarded() && (symbol.Kind != Result || symbol.mask&held != 0)
	}
	for i := len(a.facts) - 1; i >= 0 && d < enough; i-- {
		if f := &a.facts[i]; (i >= len(b.facts) || *f != b.facts[i]) && matters(f) {
			if other := b.fact(f.form); other == nil || *other != *f {
				d += factDistance
			}
		}
	}
	for i := len(b.facts) - 1; i >= 0 && d < enough; i-- {
		if f := &b.facts[i]; (i >= len(a.facts) || f.form != a.facts[i].form) && matters(f) && a.fact(f.form) == nil {
			d += factDistance
		}
	}
	return d
}

// differences estimates how many elements of two lists have no partner.
func differences[T any](a, b []T, same func(x, y *T) bool) int {
	// Both lists grew from a common one, so what they share is mostly at the front, and what they do not at the back.
	return max(len(a), len(b)) - ir.CommonStart(a, b, same)
}

func (c *cell) isLike(other *cell) bool { return c.address == other.address && c.value == other.value }

func (c *clobber) isLike(other *clobber) bool { return c.site == other.site && *c == *other }

func (m *Mark) isLike(other *Mark) bool { return m.Subject == other.Subject && m.Kind == other.Kind }

// pairClobbers returns the sets of the places, in each of two lists, of the clobbers that the other lacks.
func pairClobbers(a, b []clobber) (onlyA, onlyB uint32) {
	common := ir.CommonStart(a, b, (*clobber).isLike)
	onlyB = 1<<len(b) - 1<<common
	for i := common; i < len(a); i++ {
		left := onlyB
		for left != 0 && !a[i].isLike(&b[bits.TrailingZeros32(left)]) {
			left &= left - 1
		}
		if onlyB &^= left & -left; left == 0 {
			onlyA |= 1 << i
		}
	}
	return onlyA, onlyB
}

// unsharedMarks counts the marks that only one of two states has.
func unsharedMarks(a, b *State) int {
	count := func(marks []Mark, places uint32) (count int) {
		for ; places != 0; places &= places - 1 {
			if marks[bits.TrailingZeros32(places)].Kind != Vetted {
				count++
			}
		}
		return count
	}
	onlyA, onlyB := pairMarks(a.Marks, b.Marks, nil)
	return count(a.Marks, onlyA) + count(b.Marks, onlyB)
}

// pairMarks is [pairClobbers] for marks. It also passes each pair to visit, which may be nil.
func pairMarks(a, b []Mark, visit func(x, y *Mark)) (onlyA, onlyB uint32) {
	common := ir.CommonStart(a, b, (*Mark).isLike) // both lists are mostly in one order
	for i := 0; i < common && visit != nil; i++ {
		visit(&a[i], &b[i])
	}
	if onlyA, onlyB = 1<<len(a)-1<<common, 1<<len(b)-1<<common; onlyA == 0 || onlyB == 0 {
		return onlyA, onlyB
	}
	var buckets [64]uint32
	bucket := func(m *Mark) *uint32 { return &buckets[(uint(m.Subject.Form)+7*uint(m.Kind))%uint(len(buckets))] }
	for i := common; i < len(b); i++ {
		*bucket(&b[i]) |= 1 << i
	}
	for i := common; i < len(a); i++ {
		for left := *bucket(&a[i]); left != 0; left &= left - 1 {
			if other := &b[bits.TrailingZeros32(left)]; a[i].isLike(other) {
				if onlyA, onlyB = onlyA&^(1<<i), onlyB&^(left&-left); visit != nil {
					visit(&a[i], other)
				}
				break
			}
		}
	}
	return onlyA, onlyB
}

// phi is a value on which two states differ.
type phi struct {
	value   Value
	facts   fact
	atMost  Value
	ceiling Support
}

// join makes a stand for the paths of b too.
func (r *Run) join(a, b *State, live uint64, site uint32) {
	r.spare.phis = r.spare.phis[:0]
	meet := func(x, y Value, name uint32) Value {
		p := r.meet(a, b, x, y, cpp.Mix(site, name))
		r.spare.phis = append(r.spare.phis, p)
		return p.value
	}
	for number, v := range a.vars {
		if other := b.vars[number]; v != other && isLive(live, number) && !r.Function.Variables[number].InMemory {
			a.vars[number] = meet(v, other, r.Function.Variables[number].Hash)
		}
	}
	r.joinCells(a, b, site, meet)
	r.joinClobbers(a, b)
	joinMarks(a, b)
	joinFacts(a, b)
	for _, p := range r.spare.phis {
		a.forgetFactsOn(p.value.Form)
		*a.factFor(p.value.Form) = p.facts
		if p.atMost.Form != 0 && a.Times(p.atMost, p.value.Form) == 0 {
			a.record(a.Sub(p.value, p.atMost), 0, p.ceiling[0])
		}
	}
	if b.Edited && !a.Edited {
		a.trail = b.trail
	}
	if b.Cause < a.Cause {
		a.Cause, a.CauseEdge, a.Rejection = b.Cause, b.CauseEdge, b.Rejection
	}
	a.Edited, a.HasLimit, a.IsDoubtful = a.Edited || b.Edited, a.HasLimit && b.HasLimit, a.IsDoubtful || b.IsDoubtful
	a.Unheeded = min(a.Unheeded, b.Unheeded)
	a.Effects = max(a.Effects, b.Effects)
}

func (r *Run) meet(a, b *State, x, y Value, site uint32) phi {
	flags := a.Flags(x) | a.Flags(y) | a.symbols[a.Base(x)].Flags | a.symbols[a.Base(y)].Flags
	for _, v := range [...]Value{x, y} {
		if a.Flags(v).Has(IsUndefined) {
			r.blur(v.Form)
		}
	}
	like := Symbol{Kind: Phi, Site: site, Lo: -ctype.MaxLong - 1, Hi: ctype.MaxSize}
	like.Flags = Joined | flags&(Varies|FromBytes|IsPointer|ToBytes|Untyped|Fallible|Nullable)
	p := phi{value: a.intern(&like)}
	a.link(p.value.Form, x, copyOf)
	a.link(p.value.Form, y, copyOf)
	mine, theirs := a.spanOf(x), b.spanOf(y)
	p.facts = fact{
		form: p.value.Form, lo: min(mine.lo, theirs.lo), hi: max(mine.hi, theirs.hi),
		loWhy: cmp.Or(mine.loWhy, theirs.loWhy).first(), hiWhy: cmp.Or(mine.hiWhy, theirs.hiWhy).first(),
	}
	if xIs, xWhy := a.isNonZero(x, mine); xIs {
		if yIs, yWhy := b.isNonZero(y, theirs); yIs {
			p.facts.isNonZero, p.facts.notWhy = true, cmp.Or(xWhy, yWhy).first()
		}
	}
	// After a clamp, the limit bounds both.
	if x.Form != 0 && y.Form != 0 && !like.Flags.Has(IsPointer) {
		if over, why := a.mostExcess(x, y); over <= 0 && over > -ctype.MaxLong && why.IsGuarded() {
			p.atMost, p.ceiling = y, why
		} else if over, why := b.mostExcess(y, x); over <= 0 && why.IsGuarded() {
			p.atMost, p.ceiling = x, why
		}
	}
	return p
}

func (r *Run) joinCells(a, b *State, site uint32, meet func(x, y Value, name uint32) Value) {
	nameOf := func(c *cell) uint32 { return cpp.Mix(uint32(c.address.Form), uint32(c.address.K)) }
	unstored := func(s *State, c *cell, stored Value) Value {
		return s.read(c.address, &Symbol{Lo: c.lo, Hi: c.hi, Flags: s.Flags(stored) & (IsPointer | ToBytes | Untyped)})
	}
	// A store that only one side has made would be lost among the values that the other leaves.
	for _, side := range [...][2]*State{{a, b}, {b, a}} {
		for i := range side[0].cells {
			if c := &side[0].cells[i]; c.isPending() {
				if at := side[1].cellNear(i, c.address); at < 0 || !side[1].cells[at].isPending() {
					side[0].keep(c)
				}
			}
		}
	}
	var room [maxCells]cell
	// An element may have been replaced by another store, and so is read again.
	common := ir.CommonStart(a.cells, b.cells, func(x, y *cell) bool {
		return x.isLike(y) && a.symbols[x.address.Form].Kind != Sum
	})
	joined := room[:0]
	for _, c := range a.cells[common:] {
		if other := unstored(b, &c, c.value); other != c.value {
			c.value = meet(c.value, other, nameOf(&c))
		}
		joined = append(joined, c)
	}
	dropped := make([]Value, 0, maxCells)
	for _, c := range b.cells[common:] {
		if _, found := a.Stored(c.address); found {
			continue
		}
		if common+len(joined) == maxCells {
			dropped = append(dropped, c.address)
			continue
		}
		if own := unstored(a, &c, c.value); own != c.value {
			c.value = meet(own, c.value, nameOf(&c))
		}
		joined = append(joined, c)
	}
	a.cells = append(a.cells[:common], joined...)
	for _, address := range dropped {
		a.forget(address, site)
	}
}

func (r *Run) joinClobbers(a, b *State) {
	weaken := func(c *clobber, other *State) {
		isWhole := c.isWhole && other.IsCleared(c.object)
		if root := a.rootOf(c.object); a.symbols[root].Flags.Has(Unfilled|IsUndefined) &&
			other.IsOnlyStoredTo(c.object) {
			r.blur(root)
		}
		c.isZero, c.isWhole, c.setter = false, isWhole, 0
	}
	var room [maxClobbers]clobber
	added := room[:0]
	onlyA, onlyB := pairClobbers(a.clobbers, b.clobbers)
	for ; onlyB != 0; onlyB &= onlyB - 1 {
		added = append(added, b.clobbers[bits.TrailingZeros32(onlyB)])
		weaken(&added[len(added)-1], a)
	}
	for ; onlyA != 0; onlyA &= onlyA - 1 {
		weaken(&a.clobbers[bits.TrailingZeros32(onlyA)], b)
	}
	for _, c := range added {
		a.addClobber(c)
	}
}

func joinMarks(a, b *State) {
	// Nothing happens to a null pointer, so what the other state says of it stands.
	isDoubtful := func(m *Mark, other *State) bool { return !other.IsZero(m.Subject) }
	onlyA, onlyB := pairMarks(a.Marks, b.Marks, func(m, other *Mark) {
		m.Maybe, m.Escaped, m.Lent = m.Maybe || other.Maybe, m.Escaped || other.Escaped, max(m.Lent, other.Lent)
	})
	for ; onlyA != 0; onlyA &= onlyA - 1 {
		m := &a.Marks[bits.TrailingZeros32(onlyA)]
		m.Maybe = m.Maybe || isDoubtful(m, b)
	}
	for ; onlyB != 0 && len(a.Marks) < maxMarks; onlyB &= onlyB - 1 {
		m := b.Marks[bits.TrailingZeros32(onlyB)]
		m.Maybe = m.Maybe || isDoubtful(&m, a)
		a.Marks = append(a.Marks, m)
	}
}

func joinFacts(a, b *State) {
	var room [maxFacts]fact
	joined := room[:0]
	widen := func(f fact, other *State) {
		v := Value{Form: f.form}
		// A derivation is needed only where the other's own fact does not say as much.
		stated := fact{lo: -Infinity, hi: Infinity}
		if own := other.fact(f.form); own != nil {
			stated = *own
		}
		if stated.lo < f.lo {
			if lo, why := other.least(v); lo < f.lo {
				f.lo, f.loWhy = lo, why.first()
			}
		}
		if stated.hi > f.hi {
			if hi, why := other.most(v); hi > f.hi {
				f.hi, f.hiWhy = hi, why.first()
			}
		}
		if f.isNonZero, f.notWhy = false, 0; f.lo < 0 && f.hi > 0 {
			f.isNonZero, f.notWhy = isNonZeroInBoth(a, b, v)
		}
		if f.hasOther {
			f.hasOther, _ = other.IsNonZero(v.Plus(-f.other))
		}
		symbol := &a.symbols[f.form]
		if f.lo <= symbol.Lo {
			f.loWhy = 0
		}
		if f.hi >= symbol.Hi {
			f.hiWhy = 0
		}
		if f.isRelation && f.loWhy == 0 && f.lo < -maxLength {
			f.lo = -Infinity
		}
		if f.isRelation && f.hiWhy == 0 && f.hi > maxLength {
			f.hi = Infinity
		}
		if (f.lo > symbol.Lo || f.hi < symbol.Hi || f.isNonZero || f.hasOther) && len(joined) < maxFacts {
			joined = append(joined, f)
		}
	}
	for i, f := range a.facts {
		if i < len(b.facts) && b.facts[i].form == f.form && b.facts[i] == f {
			joined = append(joined, f)
		} else if b.factMask&a.symbols[f.form].mask != 0 {
			widen(f, b)
		}
	}
	a.setFacts(joined)
}

func isNonZeroInBoth(a, b *State, v Value) (bool, Edge) {
	if theirs, theirWhy := b.IsNonZero(v); theirs {
		if mine, why := a.IsNonZero(v); mine {
			return true, why.Join(theirWhy)[0]
		}
	}
	return false, 0
}
