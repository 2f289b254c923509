package absint

import (
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/model"
)

// copiedLength returns the most characters, without a terminator, that a call copies or prints.
func (r *Run) copiedLength(c *Call) Value {
	m := c.Model
	if m.Place(model.Written) < 0 && m.Place(model.Copied) < 0 && m.Place(model.Appended) < 0 {
		return Value{}
	}
	for _, role := range [...]model.Role{model.String, model.Prefix} {
		if source, found := c.Value(role); found {
			return r.State.length(source)
		}
	}
	length, _ := r.formatted(c)
	return length
}

// The most characters that a conversion of a number prints.
const (
	intDigits   = len("-2147483648")
	longDigits  = len("-9223372036854775808")
	floatDigits = 24
)

// formatted returns the most characters that a call's format prints, if that is a literal.
func (r *Run) formatted(c *Call) (length Value, isBounded bool) {
	place := c.Model.Place(model.Format)
	if place < 0 || place >= len(c.Values) {
		return length, false
	}
	literal := r.Symbol(c.Values[place].Form)
	if literal.Kind != Literal || strings.HasPrefix(c.Model.Name, "v") {
		return r.intern(&Symbol{Kind: Length, A: c.Values[place], Site: r.site(c.Site), Hi: maxLength}), false
	}
	format, arguments := literal.Name, c.Values[place+1:]
	for {
		text, rest, found := strings.Cut(format, "%")
		length = length.Plus(int64(len(text) - strings.Count(text, `\`)))
		end := strings.IndexAny(rest, "diouxXeEfgGaAcspnm%")
		if !found || end < 0 {
			return length, true
		}
		var printed Value
		printed, arguments = r.conversionLength(rest[:end], rest[end], arguments)
		length, format = r.Add(length, printed), rest[end+1:]
	}
}

// conversionLength returns the most characters that one conversion prints, and the arguments after it.
func (r *Run) conversionLength(options string, verb byte, arguments []Value) (Value, []Value) {
	if verb == '%' {
		return Constant(1), arguments
	}
	stars := min(strings.Count(options, "*"), len(arguments))
	if stars == len(arguments) {
		return Constant(int64(longDigits)), nil
	}
	argument, rest := arguments[stars], arguments[stars+1:]
	widthText, precisionText, hasPrecision := strings.Cut(strings.Trim(options, "-+ #hlLzjt"), ".")
	width, _ := strconv.ParseInt(widthText, 10, 32)
	precision, _ := strconv.ParseInt(precisionText, 10, 32)
	most := int64(longDigits)
	switch lo, hi := r.State.Range(argument); {
	case verb == 's' && precisionText == "*":
		return arguments[stars-1], rest
	case verb == 's' && hasPrecision:
		most = precision
	case verb == 's':
		return r.State.length(argument), rest
	case verb == 'c':
		most = 1
	case strings.IndexByte("eEfgGaA", verb) >= 0:
		most = floatDigits
	case verb != 'p':
		base := 10
		if verb == 'x' || verb == 'X' {
			base = 16
		}
		if !strings.ContainsAny(options, "lzjt") {
			most = int64(intDigits)
		}
		most = min(most, int64(max(len(strconv.FormatInt(lo, base)), len(strconv.FormatInt(hi, base)))))
	}
	return Constant(max(most, width)), rest
}

// writeArgument follows a call's writing of a buffer. text is the length of what it copies, if that is a string.
func (r *Run) writeArgument(c *Call, place int, size, text, result Value) {
	s, m, target := r.State, c.Model, c.Values[place]
	role := m.Role(place)
	switch role {
	case model.Appended:
		text = s.Add(text, s.length(target))
		size = text.Plus(1)
	case model.Copied:
		size = text.Plus(1)
	default:
	}
	a := r.argumentAccess(c, place, size)
	a.IsWrite, a.IsUnbounded = true, role != model.Written
	r.access(a)
	base := Value{Form: s.Base(target)}
	if base.Form == 0 {
		return
	}
	own := *s.Symbol(base.Form)
	change := clobber{object: base.Form, site: r.site(c.Site), fields: everyField}
	earlier := s.clobberOf(base.Form)
	wasZeroed := earlier != nil && earlier.isZero || s.Mark(Terminated, base) != nil
	room, _ := s.Lower(s.Sub(s.Add(base, own.B), s.Add(target, size)))
	spare, _ := s.Upper(s.Sub(own.B, size))
	change.isWhole = target == base && (!own.Flags.Has(HasExtent) || spare <= 0) && !m.Traits.Has(model.Terminates)
	if fill, fills := c.Value(model.Fill); fills && fill == (Value{}) || m.Roles == "wn" && m.Result == model.Number {
		change.isZero = change.isWhole
	} else if m.Traits.Has(model.Partial) && m.Result != model.Printed && m.Result != model.Fitted && earlier == nil &&
		s.Symbol(s.Root(target)).Flags.Has(Unfilled) {
		change.setter = result.Form
	}
	s.clobber(change)
	if role != model.Written && target == base {
		s.write(cell{address: base.Plus(lengthCell), value: text, hi: maxLength}, change.site)
	}
	r.followTerminator(c, base, size, text, wasZeroed && own.Flags.Has(HasExtent) && room > 0)
}

// followTerminator notes whether a buffer may now lack a terminator. keepsZero says that it had one further on.
func (r *Run) followTerminator(c *Call, buffer, size, text Value, keepsZero bool) {
	s, m := r.State, c.Model
	_, fills := c.Value(model.Fill)
	isTerminated := m.Traits.Has(model.Terminates) || fills || m.Result == model.Number || keepsZero
	if source, found := c.Value(model.Read); found {
		text = s.length(source)
	}
	if m.Place(model.Prefix) >= 0 || m.Place(model.Read) >= 0 {
		over, _ := s.Upper(s.Sub(text, size))
		isTerminated = isTerminated || over < 0
	}
	if isTerminated {
		s.unmark(Unterminated, buffer)
		return
	}
	s.unmark(Terminated, buffer)
	s.mark(Mark{Kind: Unterminated, Subject: buffer, Span: c.Span, Guessed: m.Guessed})
}
