package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

const lengthName = "length"

// someLength returns a number from 0 to most, of which nothing else is known.
func (r *Run) someLength(site uint32, most int64) Value {
	return r.intern(&Symbol{Kind: Fresh, Name: lengthName, Site: r.site(site), Hash: uint32(most), Hi: most})
}

// lengthTaken is someLength for text that a call reads from outside, or takes from its string.
func (r *Run) lengthTaken(c *Call, site uint32, most int64) Value {
	length := r.someLength(site, most)
	if c.Model.Traits.Has(model.Input) {
		r.link(length.Form, r.standIn(c, facts.Origin(facts.Data), IsPointer), computedFrom)
	}
	for _, role := range [...]model.Role{model.String, model.Prefix} {
		if source, found := c.Value(role); found {
			r.link(length.Form, source, computedFrom)
		}
	}
	return length
}

// shorter returns the lesser of a length and a limit.
func (r *Run) shorter(length, limit Value, site uint32) Value {
	s := r.State
	if over, why := s.Upper(s.Sub(length, limit)); over <= 0 && why == (Support{}) {
		return length
	} else if under, _ := s.Lower(s.Sub(length, limit)); under >= 0 && limit.IsConstant() {
		return limit
	}
	lesser := r.someLength(site, maxLength)
	r.link(lesser.Form, length, computedFrom)
	s.assumeAtMost(s.Sub(lesser, length), 0, 0)
	s.assumeAtMost(s.Sub(lesser, limit), 0, 0)
	return lesser
}

// stringLength returns the number of characters in one of a call's strings, which may be wide ones.
func (r *Run) stringLength(c *Call, address Value) Value {
	s, unit := r.State, c.Model.Unit
	own := *s.Symbol(address.Form)
	if unit == 1 || !own.Flags.Has(HasExtent) || !own.B.IsConstant() {
		return s.length(address)
	}
	most := (own.B.K-address.K)/unit - 1
	if own.Kind == Literal {
		return Constant(most)
	}
	length := s.length(address)
	s.assumeAtMost(length, most, 0)
	return length
}

// sourceLength returns the number of characters that a call takes from its first string, up to any Size.
func (r *Run) sourceLength(c *Call) Value {
	if source, found := c.Value(model.String); found {
		return r.stringLength(c, source)
	}
	source, _ := c.Value(model.Prefix)
	limit, _ := c.Value(model.Size)
	// A prefix may be a whole array, with no terminator.
	if own := r.Symbol(r.Base(source)); own.Kind != Literal && own.Flags.Has(HasExtent) {
		length := r.lengthTaken(c, c.Site, maxLength)
		r.State.assumeAtMost(r.Sub(length, limit), 0, 0)
		if most, _ := r.State.Upper(r.Sub(r.Scale(limit, c.Model.Unit), r.Symbol(r.Base(source)).B)); most > 0 {
			r.State.assumeAtMost(r.Sub(length, r.stringLength(c, source)), 0, 0)
		}
		return length
	}
	return r.shorter(r.stringLength(c, source), limit, c.Site)
}

// copiedLength returns the length of the string that a call would leave in its buffer, if that had room for it.
func (r *Run) copiedLength(c *Call) (length Value) {
	m := c.Model
	target, appends := c.Value(model.Appended)
	source, isCut := c.Value(model.Prefix)
	switch {
	case m.Place(model.Written) < 0 && m.Place(model.Copied) < 0 && !appends:
		return length
	case m.Place(model.Format) >= 0:
		length = r.formattedLength(c)
	case isCut && !appends:
		length = r.stringLength(c, source)
	case isCut || m.Place(model.String) >= 0:
		length = r.sourceLength(c)
	case m.Width > 0:
		length = r.someLength(c.Site, m.Width-1)
	default:
		length = r.lengthTaken(c, c.Site, maxLength)
	}
	if appends {
		return r.Add(length, r.stringLength(c, target))
	}
	return length
}

// writeArgument follows a call's writing of a buffer. text is the length of what it copies, if that is a string.
func (r *Run) writeArgument(c *Call, place int, size, text, result Value) {
	s, m, target := r.State, c.Model, c.Values[place]
	base := Value{Form: s.Base(target)}
	own := *s.Symbol(base.Form)
	textSize := s.Scale(text.Plus(1), m.Unit)
	isSized := m.Place(model.Size) >= 0 || m.Width > 0
	// All of the text is written unless the size cuts it short. That of strncat is about its source.
	isWholeText := !isSized || m.Role(place) == model.Appended && m.Place(model.Prefix) >= 0
	a := r.argumentAccess(c, place, size)
	if isWholeText {
		a = r.argumentAccess(c, place, textSize)
	} else if m.Traits.Has(model.Terminates) {
		isWholeText = r.isAtMost(textSize, size)
		if isWholeText || own.Flags.Has(HasExtent) && r.isAtMost(s.Add(target, textSize), s.Add(base, own.B)) {
			a.Size = textSize
		}
		// snprintf(NULL, 0, ...) only measures.
		least, _ := s.Lower(size)
		a.IsTolerant = a.IsTolerant || m.Place(model.Format) >= 0 && least <= 0
	}
	a.IsWrite, a.IsUnbounded = true, !isSized
	r.access(a)
	if base.Form == 0 {
		return
	}
	size = a.Size
	change := clobber{object: base.Form, site: r.site(c.Site), fields: everyField}
	earlier := s.clobberOf(base.Form)
	wasZeroed := earlier != nil && earlier.isZero || s.Mark(Terminated, base) != nil || own.Kind == Global
	room, _ := s.Lower(s.Sub(s.Add(base, own.B), s.Add(target, size)))
	spare, _ := s.Upper(s.Sub(own.B, size))
	change.isWhole = target == base && (!own.Flags.Has(HasExtent) || spare <= 0) && !m.Traits.Has(model.Terminates)
	fill, fills := c.Value(model.Fill)
	clears := fills && fill == (Value{}) || m.Traits.Has(model.Clears)
	if clears {
		change.isZero = change.isWhole
	} else if m.Traits.Has(model.Partial) && m.Result != model.Printed && m.Result != model.Fitted && earlier == nil &&
		s.Symbol(s.Root(target)).Flags.Has(Unfilled) {
		change.setter = result.Form
	}
	s.clobber(change)
	if isWholeText && target == base {
		longest := int64(maxLength)
		if own.Flags.Has(HasExtent) && own.B.IsConstant() {
			longest = own.B.K - 1
		}
		s.write(cell{address: base.Plus(lengthCell), value: text, hi: longest}, change.site)
	}
	r.followTerminator(c, base, size, textSize, clears || wasZeroed && own.Flags.Has(HasExtent) && room > 0)
}

// isAtMost reports whether x <= y whatever the guards say.
func (r *Run) isAtMost(x, y Value) bool {
	over, why := r.State.Upper(r.Sub(x, y))
	return over <= 0 && !why.IsGuarded()
}

// followTerminator notes whether a buffer may now lack a terminator. hasZero says that it has one from elsewhere than
// the text.
func (r *Run) followTerminator(c *Call, buffer, size, textSize Value, hasZero bool) {
	s, m := r.State, c.Model
	isTerminated := m.Traits.Has(model.Terminates) || hasZero
	if source, found := c.Value(model.Read); found {
		textSize = s.Scale(r.stringLength(c, source).Plus(1), m.Unit)
	}
	if m.Place(model.Prefix) >= 0 || m.Place(model.Read) >= 0 {
		over, _ := s.Upper(s.Sub(textSize, size))
		isTerminated = isTerminated || over <= 0
	}
	if isTerminated {
		s.unmark(Unterminated, buffer)
		return
	}
	s.unmark(Terminated, buffer)
	s.mark(Mark{Kind: Unterminated, Subject: buffer, Span: c.Span, Guessed: m.Guessed})
}
