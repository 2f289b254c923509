package ctype

// Record is the definition of a structure or a union.
type Record struct {
	// Fields has the members of nameless structures and unions among its own.
	Fields []Field
	Union  bool
	Packed bool

	size, align int64
	exact       bool
	// padded is set if some of its bytes belong to no field.
	padded    bool
	isLaidOut bool
}

// Field is a member of a record.
type Field struct {
	Name string
	Hash uint32
	Type *Type
	// Offset is exact only if Exact is set.
	Offset int64
	Exact  bool
	// Shared is set for a member of a union.
	Shared     bool
	IsBitField bool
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

func (r *Record) layOut() {
	declared := r.Fields
	r.Fields, r.align = make([]Field, 0, len(declared)), 1
	exact, bits, end := true, int64(0), int64(0)
	for _, f := range declared {
		size, known := f.Type.Size()
		align := f.Type.alignment()
		if f.IsFlexible {
			size, known = 0, true
		}
		if r.Packed {
			align = 1
		}
		if r.Union {
			bits = 0
		}
		width := 8 * size
		if f.IsBitField {
			// The unit that holds a bit-field is not tracked, so what follows one has no exact place.
			width, known = int64(f.Type.Bits), false
		} else {
			aligned := roundUp(bits, 8*align)
			r.padded, bits = r.padded || aligned != bits, aligned
		}
		f.Offset, f.Exact, f.Shared = bits/8, exact, r.Union
		r.add(f)
		bits += width
		exact, end, r.align = exact && known, max(end, bits), max(r.align, align)
	}
	r.size, r.exact = min(max(roundUp(end, 8*r.align)/8, 1), maxObject), exact && end < 8*maxObject
	r.padded = r.padded || 8*r.size != end
}

func (r *Record) add(f Field) {
	if f.Name != "" {
		r.Fields = append(r.Fields, f)
	} else if inner := f.Type.Record(); inner != nil && inner != r {
		for _, member := range inner.Fields {
			member.Offset += f.Offset
			member.Exact, member.Shared = member.Exact && f.Exact, member.Shared || f.Shared
			r.Fields = append(r.Fields, member)
		}
	}
}

func (t *Type) alignment() int64 {
	switch t.Kind {
	case Array:
		return t.Elem.alignment()
	case Int, Float:
		size, _ := t.Size()
		return max(size, 1)
	default:
		if r := t.Record(); r != nil {
			return max(r.align, 1)
		}
		return WordBytes
	}
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
