package absint

import (
	"encoding/binary"
	"math/bits"
)

// codec packs a summary, or unpacks one. One walk over the fields serves both, so
// that they cannot disagree.
type codec struct {
	data []byte
	// read is how far the data has been unpacked.
	read        int
	isUnpacking bool
}

// pack appends a summary to some bytes.
func (s *summary) pack(to []byte) []byte {
	c := codec{data: to}
	c.summary(s)
	return c.data
}

// unpack returns the summary that some bytes start with.
func unpack(data []byte) *summary {
	s := &summary{}
	(&codec{data: data, isUnpacking: true}).summary(s)
	return s
}

type integer interface {
	~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func numbers[N integer](c *codec, all ...*N) {
	for _, n := range all {
		if !c.isUnpacking {
			c.data = binary.AppendVarint(c.data, int64(*n))
			continue
		}
		read, size := binary.Varint(c.data[c.read:])
		*n, c.read = N(read), c.read+size
	}
}

// bounds is for numbers that are mostly the end of a type, and so a run of ones or zeros.
func (c *codec) bounds(all ...*int64) {
	for _, n := range all {
		odd := *n & 1
		even := *n + odd*(*n>>63|1) // away from zero
		zeros := int64(bits.TrailingZeros64(uint64(even)) % 64)
		head, rest := zeros<<2|odd<<1|*n>>63&1, even>>zeros
		if numbers(c, &head, &rest); c.isUnpacking {
			*n = rest<<(head>>2) - head>>1&1*(1-head&1*2)
		}
	}
}

func (c *codec) truths(all ...*bool) {
	var set uint16
	for i, is := range all {
		if *is {
			set |= 1 << i
		}
	}
	if numbers(c, &set); c.isUnpacking {
		for i, is := range all {
			*is = set&(1<<i) != 0
		}
	}
}

func (c *codec) text(s *string) {
	length := int32(len(*s))
	if numbers(c, &length); c.isUnpacking {
		*s, c.read = string(c.data[c.read:][:length]), c.read+int(length)
	} else {
		c.data = append(c.data, *s...)
	}
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	length := int32(len(*items))
	if numbers(c, &length); c.isUnpacking && length > 0 {
		*items = make([]T, length)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (c *codec) values(all ...*Value) {
	for _, v := range all {
		numbers(c, &v.Form)
		numbers(c, &v.K)
	}
}

func (c *codec) summary(s *summary) {
	list(c, &s.symbols, c.symbol)
	c.text(&s.names)
	list(c, &s.terms, func(t *Term) {
		numbers(c, &t.Symbol)
		numbers(c, &t.Times)
	})
	list(c, &s.computed, func(f *Form) { numbers(c, f) })
	list(c, &s.needs, func(n *need) {
		c.access(&n.access)
		c.values(&n.divisor)
		list(c, &n.when, c.fact)
	})
	list(c, &s.cases, c.outcome)
	numbers(c, &s.caseSymbols)
	list(c, &s.fills, func(f *fill) {
		numbers(c, &f.place)
		numbers(c, &f.arguments)
		c.truths(&f.hasOthers)
	})
}

func (c *codec) symbol(s *portableSymbol) {
	numbers(c, &s.Kind)
	numbers(c, &s.Flags)
	c.bounds(&s.Lo, &s.Hi)
	if s.Kind == Sum {
		numbers(c, &s.first, &s.count)
		return
	}
	numbers(c, &s.Op)
	numbers(c, &s.Index)
	numbers(c, &s.Site, &s.Hash)
	numbers(c, &s.Offset, &s.first, &s.count)
	numbers(c, &s.Source)
	numbers(c, &s.arguments)
	c.values(&s.A, &s.B)
}

func (c *codec) access(a *Access) {
	c.values(&a.Address, &a.Size)
	numbers(c, &a.Element, &a.rootElement)
	c.truths(&a.IsWrite, &a.IsCall, &a.IsField, &a.IsCopy, &a.IsUnbounded, &a.IsString, &a.IsSent, &a.IsPrefix,
		&a.IsHandle, &a.IsTolerant, &a.IsSigned, &a.IsGuessed, &a.IsEstimate)
	c.via(&a.Via)
}

func (c *codec) via(v **Via) {
	isSet := *v != nil
	if c.truths(&isSet); !isSet {
		return
	}
	if c.isUnpacking {
		*v = &Via{}
	}
	numbers(c, &(*v).Function)
	numbers(c, &(*v).Start, &(*v).End)
	c.via(&(*v).Next)
}

func (c *codec) fact(f *fact) {
	numbers(c, &f.form)
	numbers(c, &f.loWhy, &f.hiWhy, &f.notWhy)
	numbers(c, &f.other)
	c.bounds(&f.lo, &f.hi)
	c.truths(&f.isNonZero, &f.hasOther, &f.isRelation)
}

func (c *codec) outcome(o *outcome) {
	c.values(&o.value, &o.because)
	numbers(c, &o.cause)
	c.truths(&o.acts)
	list(c, &o.facts, c.fact)
	list(c, &o.cells, func(own *cell) {
		c.values(&own.address, &own.value)
		c.bounds(&own.lo, &own.hi)
	})
	list(c, &o.clobbers, func(own *clobber) {
		numbers(c, &own.object)
		numbers(c, &own.fields)
		c.truths(&own.isZero, &own.isWhole)
	})
	list(c, &o.marks, func(m *Mark) {
		numbers(c, &m.Kind)
		numbers(c, &m.Guard)
		c.values(&m.Subject)
		c.truths(&m.Maybe, &m.Guessed, &m.IsHandle, &m.Escaped)
	})
}
