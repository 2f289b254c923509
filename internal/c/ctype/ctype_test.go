package ctype_test

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// Package ir tests the layouts of structures, from their source.

var (
	uchar    = ctype.Integer(8, true)
	unsigned = ctype.Integer(32, true)
)

func TestUsualArithmeticConversions(t *testing.T) {
	for _, c := range [][3]*ctype.Type{
		{uchar, uchar, ctype.Int32},
		{ctype.Bool, ctype.Integer(16, true), ctype.Int32},
		{ctype.Int32, unsigned, unsigned},
		{ctype.Long, unsigned, ctype.Long},
		{ctype.Long, ctype.Size, ctype.Size},
		{ctype.Size, ctype.Float32, ctype.Float32},
		{ctype.Float32, ctype.Double, ctype.Double},
		{ctype.CharPointer, ctype.Int32, ctype.CharPointer},
		{ctype.UnknownType, ctype.Int32, ctype.UnknownType},
	} {
		if ctype.Common(c[0], c[1]) != c[2] || ctype.Common(c[1], c[0]) != c[2] {
			t.Errorf("%+v with %+v is not %+v", c[0], c[1], c[2])
		}
	}
}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		to          *ctype.Type
		value, want int64
	}{
		{uchar, 255, 255}, {uchar, 256, 0}, {uchar, -1, 255}, {ctype.Char, 127, 127}, {ctype.Char, 128, -128},
		{ctype.Int32, 1 << 31, -1 << 31}, {unsigned, -2, 1<<32 - 2}, {ctype.Integer(3, false), 5, -3},
		{ctype.Size, -1, ctype.MaxSize}, {ctype.Long, ctype.MaxSize, -1},
	} {
		if got := c.to.Wrap(c.value); got != c.want {
			t.Errorf("%d as %+v is %d, not %d", c.value, c.to, got, c.want)
		}
	}
}

func TestHolds(t *testing.T) {
	if !ctype.Long.Holds(unsigned) || !ctype.Int32.Holds(uchar) {
		t.Error("a wider signed type must hold an unsigned one")
	}
	if ctype.Int32.Holds(unsigned) || ctype.Size.Holds(ctype.Char) || ctype.Long.Holds(ctype.Size) {
		t.Error("a type holds one that has values outside it")
	}
}

func TestEstimatedSizes(t *testing.T) {
	missing := func() *ctype.Type { return ctype.Declared("widget", func() *ctype.Record { return nil }) }
	one, _ := missing().Size()
	if three, exact := (&ctype.Type{Kind: ctype.Array, Elem: missing(), Len: 3}).Size(); exact || three != 3*one {
		t.Errorf("three of %d bytes take %d, exact %v", one, three, exact)
	}
	if huge, exact := (&ctype.Type{Kind: ctype.Array, Elem: ctype.Long, Len: 1 << 60}).Size(); exact || huge <= 0 {
		t.Errorf("a huge array takes %d, exact %v", huge, exact)
	}
}
