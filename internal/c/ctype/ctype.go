// Package ctype describes C's types as a 64-bit Unix lays them out (LP64).
//
// A type whose definition is missing is still a type, of kind [Unknown], and a size that depends on one is an estimate
// that says so. Layouts are GCC's, with bit-fields, packing and alignment. An __int128 has the range of a long.
package ctype

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Kind is the class of a type.
type Kind uint8

// The kinds. An enumeration is an Int, and a union a Struct.
const (
	Unknown Kind = iota
	Void
	Int
	Float
	Pointer
	Array
	Struct
	Func
)

// Type is a C type. Only a structure's definition is filled in later.
type Type struct {
	Kind Kind
	// Bits is the width of a number: 1 for _Bool, and its own for a bit-field.
	Bits     uint8
	Unsigned bool
	// align replaces its alignment, if a typedef says so. It is negative if that is unknown.
	align int32
	// ToConst is set for a pointer to const.
	ToConst bool
	// Elem is what a pointer points to, an array holds or a function returns.
	Elem *Type
	// Len is the length of an array, or 0 if that is unknown.
	Len int64
	// Name is that of a structure, or of a type without a definition.
	Name   string
	Params []*Type

	record *Record
	find   func() *Record
}

// The basic types.
var (
	UnknownType = &Type{}
	VoidType    = &Type{Kind: Void}
	Bool        = &Type{Kind: Int, Bits: 1, Unsigned: true}
	Char        = Integer(8, false)
	Int32       = Integer(32, false)
	Long        = Integer(64, false)
	Size        = Integer(64, true)
	// Enum is an enumeration whose values are unknown.
	Enum           = &Type{Kind: Int, Bits: 32}
	Float32        = &Type{Kind: Float, Bits: 32}
	Double         = &Type{Kind: Float, Bits: 64}
	LongDouble     = &Type{Kind: Float, Bits: 128}
	VoidPointer    = PointerTo(VoidType)
	CharPointer    = PointerTo(Char)
	UnknownPointer = PointerTo(UnknownType)
)

// WordBytes is the size of a pointer.
const WordBytes = 8

var integers = func() (all [129][2]Type) {
	for bits := range all {
		all[bits] = [2]Type{{Kind: Int, Bits: uint8(bits)}, {Kind: Int, Bits: uint8(bits), Unsigned: true}}
	}
	return all
}()

// Integer returns the integer type of a width from 1 to 128.
func Integer(bits int, unsigned bool) *Type {
	if unsigned {
		return &integers[bits][1]
	}
	return &integers[bits][0]
}

// PointerTo returns the type of a pointer.
func PointerTo(elem *Type) *Type { return &Type{Kind: Pointer, Elem: elem} }

// The limits of the 64-bit types are scaled down, so that an int64 holds them and what overflows them.
const (
	MaxLong = 1<<61 - 1
	MaxSize = 1<<62 - 1
)

// Range returns the least and the greatest value of a type. A pointer may be negative, as Linux's error pointers are.
func (t *Type) Range() (lo, hi int64) {
	switch {
	case t.Kind != Int:
		return -MaxLong - 1, MaxSize
	case t.Bits > 61 && t.Unsigned:
		return 0, MaxSize
	case t.Bits > 61:
		return -MaxLong - 1, MaxLong
	case t.Unsigned:
		return 0, 1<<t.Bits - 1
	}
	return -1 << (t.Bits - 1), 1<<(t.Bits-1) - 1
}

// Holds reports whether every value of another type is one of this type.
func (t *Type) Holds(other *Type) bool {
	lo, hi := t.Range()
	otherLo, otherHi := other.Range()
	return lo <= otherLo && otherHi <= hi
}

// Wrap converts a constant to an integer type.
func (t *Type) Wrap(value int64) int64 {
	lo, hi := t.Range()
	if t.Kind != Int || lo <= value && value <= hi {
		return value
	}
	return (value-lo)&(hi-lo) + lo
}

// Promoted applies the integer promotions.
func (t *Type) Promoted() *Type {
	if t.Kind == Int && t.Bits < 32 {
		return Int32
	}
	return t
}

// Common applies the usual arithmetic conversions.
func Common(a, b *Type) *Type {
	a, b = a.Promoted(), b.Promoted()
	if a.Kind == Float && b.Kind == Float && b.Bits > a.Bits {
		return b
	}
	for _, kind := range [...]Kind{Float, Pointer} {
		if a.Kind == kind {
			return a
		} else if b.Kind == kind {
			return b
		}
	}
	switch {
	case a.Kind != Int || b.Kind != Int:
		return UnknownType
	case a.Bits > b.Bits || a.Bits == b.Bits && a.Unsigned:
		return a
	}
	return b
}

// IsAggregate reports whether values of the type live in memory.
func (t *Type) IsAggregate() bool { return t.Kind == Array || t.Kind == Struct }

// IsByte reports whether the type is a character type.
func (t *Type) IsByte() bool { return t.Kind == Int && t.Bits == 8 }

// Target is what a pointer or an array gives when it is dereferenced.
func (t *Type) Target() *Type {
	if t.Kind == Pointer || t.Kind == Array {
		return t.Elem
	}
	return UnknownType
}

// Size returns the size in bytes. For a named type without a definition it is an estimate that stays the same
// wherever the name is used, so that allocations and indices still agree.
func (t *Type) Size() (bytes int64, exact bool) {
	switch t.Kind {
	case Void, Func:
		return 1, true
	case Int, Float:
		return (int64(t.Bits) + 7) / 8, t.align >= 0
	case Pointer:
		return WordBytes, true
	case Array:
		bytes, exact = t.Elem.Size()
		bytes *= min(cmp.Or(t.Len, 1), maxObject)
		return min(bytes, maxObject), exact && t.Len > 0 && bytes < maxObject
	case Struct:
		if r := t.Record(); r != nil {
			return r.size, r.exact && t.align >= 0
		}
	case Unknown:
	}
	if t.Name == "" {
		return 1, false
	}
	const least, choices = 64, 32
	return least + WordBytes*int64(syntax.HashText(t.Name)%choices), false
}

// maxObject bounds a size, so that products of sizes cannot overflow.
const maxObject = 1 << 30
