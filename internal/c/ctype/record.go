package ctype

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Record is the definition of a structure or a union.
type Record struct {
	// Fields has the members of nameless structures and unions among its own.
	Fields []Field
	Union  bool
	Alignment
	// MaxAlign is the limit that "#pragma pack" sets on the alignment of its members, or 0.
	MaxAlign int64

	// IsExposed is set if code outside the project may write its fields.
	IsExposed bool

	id uint32
	// hasPointers is set if a field is one, or may be.
	hasPointers          bool
	size, align, scalars int64
	exact                bool
	// padded is set if some of its bytes belong to no field.
	padded    bool
	isLaidOut bool
}

// Field is a member of a record.
type Field struct {
	// Owner is the record that it is a member of.
	Owner *Record
	Name  string
	Hash  uint32
	Type  *Type
	// Offset is exact only if Exact is set.
	Offset int64
	Exact  bool
	// Shared is set for a member of a union.
	Shared     bool
	IsBitField bool
	// Unit and Width are the declared type and the bits of a bit-field.
	Unit  *Type
	Width int64
	Alignment
	// IsFlexible is set for an array that takes no room, which is not so of one whose length is only unknown.
	IsFlexible bool

	pointer *Type
}

// Pointer returns the type of the field's address.
func (f *Field) Pointer() *Type {
	if f.pointer == nil {
		f.pointer = PointerTo(f.Type)
	}
	return f.pointer
}

// Defined returns the type of a structure that has this definition.
func Defined(name string, r *Record) *Type { return &Type{Kind: Struct, Name: name, record: r} }

// Declared returns the type of a structure whose definition find will give, if it is needed. find may return nil.
func Declared(name string, find func() *Record) *Type {
	return &Type{Kind: Struct, Name: name, find: find}
}

// Definition returns the record of a structure before it is laid out, or nil.
func (t *Type) Definition() *Record {
	if find := t.find; find != nil {
		t.find = nil
		t.record = find()
	}
	return t.record
}

// Record returns the laid-out definition of a structure, or nil.
func (t *Type) Record() *Record {
	r := t.Definition()
	if r != nil && !r.isLaidOut {
		r.isLaidOut = true
		r.layOut()
		r.identify()
	}
	return r
}

// Field returns the place of a member among the fields, or -1.
func (r *Record) Field(hash uint32) int {
	for i := range r.Fields {
		if r.Fields[i].Hash == hash {
			return i
		}
	}
	return -1
}

// IsPadded reports whether the record is known to have bytes that belong to no field.
func (r *Record) IsPadded() bool { return r.exact && r.padded }

// Scalars counts the values that fill an object when its initialiser has no inner braces. It is 0 if that is unknown.
func (t *Type) Scalars() (count int64) {
	switch r := t.Record(); {
	case t.Kind == Array:
		return min(min(t.Len, maxObject)*t.Elem.Scalars(), maxObject)
	case t.Kind != Struct:
		return 1
	case r == nil || !r.exact:
		return 0
	default:
		return r.scalars
	}
}

func (r *Record) identify() {
	var names uint64
	for i := range r.Fields {
		f := &r.Fields[i]
		f.Owner, names = r, syntax.Mix(names+1, uint64(f.Hash))
		t := f.Type
		for t.Kind == Array {
			t = t.Elem
		}
		inner := t.Record()
		r.hasPointers = r.hasPointers || t.Kind == Pointer || inner != nil && inner.hasPointers
	}
	r.id = uint32(names) | 1
}

// ID names the record in any file. Two with the same fields' names share it.
func (r *Record) ID() uint32 { return r.id }

// IsPlainData reports whether the record has no pointers, and so can be the layout of some bytes of a file.
func (r *Record) IsPlainData() bool { return !r.hasPointers }
