package model

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// Conversion is one of those in a format of printf or scanf, such as "%-8.3lx".
type Conversion struct {
	// Length is that of its own text.
	Length int
	Flags  string
	// Width and Precision are numbers, [Absent] or [Starred].
	Width, Precision int64
	// Bits is the size of an integer argument.
	Bits int
	// Verb is 0 for one that is not understood, after which nothing can be told of the arguments.
	Verb byte
}

// A width or a precision that is left out, and one that is a star.
const (
	Absent  = -1
	Starred = -2
)

// Conversions visits those of a format. role is [Format] or [ScanFormat].
func Conversions(format string, role Role) iter.Seq[Conversion] {
	return func(yield func(Conversion) bool) {
		for {
			_, rest, found := strings.Cut(format, "%")
			if !found {
				return
			}
			c, after := readConversion(rest, role)
			if c.Length, format = 1+len(rest)-len(after), after; !yield(c) || c.Verb == 0 {
				return
			}
		}
	}
}

func readConversion(text string, role Role) (c Conversion, rest string) {
	flags, verbs := "-+ #0", "diouxXeEfFgGaAcspn%"
	if role == ScanFormat {
		flags, verbs = "*", verbs+"["
	}
	rest = strings.TrimLeft(text, flags)
	c.Flags, c.Precision = text[:len(text)-len(rest)], Absent
	c.Width, rest = readCount(rest)
	if after, found := strings.CutPrefix(rest, "."); found {
		if c.Precision, rest = readCount(after); c.Precision == Absent {
			c.Precision = 0
		}
	}
	text, rest = rest, strings.TrimLeft(rest, "hlLqjzt")
	switch text[:len(text)-len(rest)] {
	case "":
		c.Bits = 32
	case "h":
		c.Bits = 16
	case "hh":
		c.Bits = 8
	default:
		c.Bits = 64
	}
	if rest == "" || strings.IndexByte(verbs, rest[0]) < 0 {
		return c, rest
	}
	if c.Verb, rest = rest[0], rest[1:]; c.Verb == '[' { // the set's first character may be "]"
		rest = strings.TrimPrefix(strings.TrimPrefix(rest, "^"), "]")
		_, rest, _ = strings.Cut(rest, "]")
	}
	// Linux's %pM and the like print what the pointer points to, and a wide character takes several bytes.
	if c.Verb == 'p' && rest != "" && 'A' <= rest[0]&^' ' && rest[0]&^' ' <= 'Z' ||
		c.Bits == 64 && strings.IndexByte("cs[", c.Verb) >= 0 {
		c.Verb = 0
	}
	return c, rest
}

func readCount(text string) (count int64, rest string) {
	if rest, found := strings.CutPrefix(text, "*"); found {
		return Starred, rest
	}
	rest = strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(text[:len(text)-len(rest)], 10, 32)
	if err != nil {
		return Absent, rest
	}
	return count, rest
}

// IsInteger reports whether it converts one.
func (c Conversion) IsInteger() bool { return strings.IndexByte("diouxX", c.Verb) >= 0 }

// Characters returns the fewest and the most that printf prints for an argument from lo to hi that is no string.
func (c Conversion) Characters(lo, hi int64) (fewest, most int64) {
	// A floating number is taken to be below 1e17, though the largest has 309 digits.
	const floatLength, usualPrecision, pointerLength = len("-12345678901234567."), 6, len("+0x0123456789abcdef")
	switch {
	case c.Verb == '%':
		return 1, 1
	case c.Verb == 'n':
		return 0, 0
	case c.Verb == 'c':
		fewest, most = 1, 1
	case c.Verb == 'p':
		fewest, most = 1, int64(pointerLength)
	case c.IsInteger():
		fewest, most = c.digits(lo, hi)
	default:
		fewest, most = 1, int64(floatLength)+max(c.Precision, usualPrecision)
	}
	return max(fewest, c.Width), max(most, c.Width)
}

func (c Conversion) digits(lo, hi int64) (fewest, most int64) {
	isSigned := c.Verb == 'd' || c.Verb == 'i'
	// The limits of the 64-bit types are scaled down, so a number near them may stand for any.
	const large = ctype.MaxLong >> 8
	least, greatest := ctype.Integer(c.Bits, !isSigned).Range()
	if lo < max(least, -large) || hi > min(greatest, large) {
		lo, hi = math.MinInt64>>(64-c.Bits), -1
		return c.length(0, isSigned), max(c.length(lo, isSigned), c.length(hi, isSigned))
	}
	return c.length(min(max(lo, 0), hi), isSigned), max(c.length(lo, isSigned), c.length(hi, isSigned))
}

// length returns that of one number, without the padding to the width.
func (c Conversion) length(n int64, isSigned bool) int64 {
	base, magnitude, prefix := 10, uint64(n)&(math.MaxUint64>>(64-c.Bits)), 0
	isAlternate := strings.Contains(c.Flags, "#")
	switch {
	case isSigned && n < 0:
		magnitude, prefix = -uint64(n), len("-")
	case isSigned && strings.ContainsAny(c.Flags, "+ "):
		prefix = len("+")
	case c.Verb == 'o':
		base = 8
	case c.Verb == 'x' || c.Verb == 'X':
		if base = 16; isAlternate && n != 0 {
			prefix = len("0x")
		}
	}
	digits := int64(len(strconv.AppendUint(make([]byte, 0, 64), magnitude, base)))
	if n == 0 && c.Precision == 0 {
		digits = 0
	}
	if c.Verb == 'o' && isAlternate && (n != 0 || digits == 0) {
		digits++
	}
	return int64(prefix) + max(digits, c.Precision)
}
