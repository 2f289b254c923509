package absint

import (
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
)

// literalFormat returns a call's format, if that is a literal whose arguments are those of the call.
func (r *Run) literalFormat(c *Call, role model.Role) (format string, found bool) {
	v, found := c.Value(role)
	literal := r.Symbol(v.Form)
	return literal.Name, found && c.Model.IsVariadic && literal.Kind == Literal && v.K == 0 &&
		literal.Flags.Has(HasExtent) && c.Model.Unit == 1
}

// eachConversion visits those of a literal format with the place of the argument that each converts, which follows
// those of its stars. It reports whether all were understood.
func (r *Run) eachConversion(c *Call, role model.Role, visit func(conversion model.Conversion, place int)) bool {
	format, found := r.literalFormat(c, role)
	if !found {
		return false
	}
	place := len(c.Model.Roles)
	for conversion := range model.Conversions(format, role) {
		if conversion.Verb == '%' || strings.Contains(conversion.Flags, "*") {
			visit(conversion, 0)
			continue
		}
		for _, count := range [...]*int64{&conversion.Width, &conversion.Precision} {
			if *count != model.Starred {
				continue
			}
			if place < len(c.Values) && c.Values[place].IsConstant() && c.Values[place].K >= 0 {
				*count = c.Values[place].K
			}
			place++
		}
		if conversion.Verb == 0 || place >= len(c.Values) {
			return false
		}
		visit(conversion, place)
		place++
	}
	return true
}

// formattedLength returns the length of what a call's format prints.
//
//	sprintf(b, "%s:%hhu", host, n); // strlen(host) + 2, and up to 2 more
func (r *Run) formattedLength(c *Call) Value {
	s := r.State
	format, _ := c.Value(model.Format)
	length, isKnown := s.length(format), true
	// The numbers together may print spare characters more than their fewest, or widest but for their guards.
	var spare, widest int64
	var why Support
	isKnown = r.eachConversion(c, model.Format, func(conversion model.Conversion, place int) {
		length = length.Plus(-int64(conversion.Length))
		switch v := c.Values[place]; {
		case conversion.Width == model.Starred, conversion.Precision == model.Starred && conversion.Verb != 's':
			isKnown = false
		case conversion.Verb == 's':
			length = s.Add(length, r.printedString(c, conversion, place))
		default:
			lo, loWhy := s.Lower(v)
			hi, hiWhy := s.Upper(v)
			fewest, most := conversion.Characters(lo, hi)
			_, ever := conversion.Characters(-Infinity, Infinity)
			length, spare, widest = length.Plus(fewest), spare+most-fewest, widest+ever-fewest
			if most < ever {
				why = why.Join(hiWhy).Join(loWhy)
			}
		}
	}) && isKnown
	if !isKnown || len(r.Terms(length.Form)) == maxTerms || r.Symbol(length.Form).Lo < 0 {
		return r.someLength(c.Site, maxLength)
	} else if spare == 0 {
		return length
	}
	more := r.someLength(c.Site, widest)
	s.assumeAtMost(more, spare, why[0])
	return s.Add(length, more)
}

// printedString returns the length of what a %s prints.
func (r *Run) printedString(c *Call, conversion model.Conversion, place int) Value {
	s, site := r.State, cpp.Mix(c.Site, uint32(place))
	length := s.length(c.Values[place])
	if conversion.Precision == model.Starred {
		length = r.shorter(length, c.Values[place-1], site)
	} else if conversion.Precision != model.Absent {
		length = r.shorter(length, Constant(conversion.Precision), site)
	}
	least, _ := s.Lower(length)
	most, why := s.Upper(length)
	switch {
	case least >= conversion.Width:
		return length
	case most <= conversion.Width && why == Support{}:
		return Constant(conversion.Width)
	}
	padding := r.someLength(site+1, conversion.Width)
	padded := s.Add(length, padding)
	s.assumeAtLeast(padded, conversion.Width, 0)
	s.assumeAtMost(padded, max(most, conversion.Width), why[0])
	return padded
}

// accessConverted tells the checkers of the strings that a format prints, and of what a scanning one stores.
func (r *Run) accessConverted(c *Call) {
	if !c.Model.IsVariadic {
		return
	}
	// Only a string that is freed or has lost its terminator matters, since a null one is printed as "(null)".
	if len(r.State.Marks) > 0 && r.isHost() {
		r.eachConversion(c, model.Format, func(conversion model.Conversion, place int) {
			if a := r.argumentAccess(c, place, Constant(1)); conversion.Verb == 's' {
				a.IsCopy, a.IsTolerant = false, true
				a.IsString, a.IsPrefix = conversion.Precision == model.Absent, conversion.Precision != model.Absent
				r.access(a)
			}
		})
	}
	r.eachConversion(c, model.ScanFormat, func(conversion model.Conversion, place int) {
		if size := r.scannedSize(c, conversion, place); place > 0 && size != (Value{}) {
			a := r.argumentAccess(c, place, size)
			a.IsWrite, a.IsUnbounded = true, !size.IsConstant() && conversion.Width == model.Absent
			r.access(a)
		}
	})
}

// scannedSize returns the bytes that a conversion of scanf stores, or the zero Value.
//
//	sscanf(line, "%15s", word); // up to 16, and no more than line has
func (r *Run) scannedSize(c *Call, conversion model.Conversion, place int) Value {
	switch {
	case conversion.IsInteger():
		return Constant(int64(conversion.Bits / 8))
	case conversion.Verb == 'c':
		return Constant(max(conversion.Width, 1))
	case conversion.Verb != 's' && conversion.Verb != '[':
		return Value{}
	}
	most := conversion.Width
	if most == model.Absent {
		most = maxLength
	}
	length := r.lengthTaken(c, cpp.Mix(c.Site, uint32(place)), most)
	if source, found := c.Value(model.String); found {
		r.State.assumeAtMost(r.Sub(length, r.State.length(source)), 0, 0)
	}
	return length.Plus(1)
}
