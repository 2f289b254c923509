package ctype

// Alignment is what attributes say of where a type or a member lies.
type Alignment struct {
	// AtLeast is in bytes, or 0.
	AtLeast int32
	Packed  bool
	// IsUnknown is set if an attribute that was not understood may change the layout.
	IsUnknown bool
}

// BiggestAlignment is what "aligned" gives without a number, and MaxAlignment the most that it may ask for.
const (
	BiggestAlignment = 16
	MaxAlignment     = 1 << 28
)

// Realigned returns the type that a typedef with some attributes names.
func (t *Type) Realigned(a Alignment) *Type {
	if a.AtLeast == 0 && !a.IsUnknown {
		return t
	}
	other := *t
	if other.align = a.AtLeast; a.IsUnknown {
		other.align = -1
	}
	return &other
}

// Align returns the alignment in bytes.
func (t *Type) Align() (bytes int64, exact bool) {
	switch r := t.Record(); {
	case t.align > 0:
		return int64(t.align), true
	case t.Kind == Array:
		bytes, exact = t.Elem.Align()
		return bytes, exact && t.align == 0
	case r != nil:
		return max(r.align, 1), r.exact && t.align == 0
	case t.Kind == Struct || t.Kind == Unknown:
		return WordBytes, false
	}
	return t.Size()
}

// layOut places the members as GCC does for the System V ABI.
func (r *Record) layOut() {
	declared := r.Fields
	r.Fields, r.align = make([]Field, 0, len(declared)), max(int64(r.AtLeast), 1)
	exact, bits, end, used := !r.IsUnknown, int64(0), int64(0), int64(0)
	for i, f := range declared {
		if r.Union {
			bits = 0
		}
		start, width, align, known := r.place(&f, bits)
		f.Offset, f.Exact, f.Shared = start/8, (exact || r.Union) && !f.IsUnknown, r.Union
		bits, exact = start+width, exact && known && !f.IsUnknown
		end = max(end, bits)
		if f.IsBitField && f.Name == "" {
			continue
		}
		r.add(f)
		if r.Union {
			used = max(used, width)
		} else {
			used += width
		}
		if !r.Union || i == 0 {
			r.scalars = min(r.scalars+f.Type.Scalars(), maxObject)
		}
		r.align = max(r.align, align)
	}
	size := roundUp(end, 8*r.align) / 8
	r.size, r.exact, r.padded = min(max(size, 1), maxObject), exact && 0 < size && size < maxObject, 8*size != used
}

// place returns the bit at which a member starts if the one before ends at from, its bits, and its alignment in bytes.
func (r *Record) place(f *Field, from int64) (start, width, align int64, exact bool) {
	unit := f.Type
	if f.IsBitField {
		unit = f.Unit
	}
	size, exact := unit.Size()
	natural, isAlignExact := unit.Align()
	isPacked := r.Packed || f.Packed
	if align = natural; isPacked && (!f.IsBitField || r.MaxAlign == 0) {
		align = 1
	}
	if align = max(align, int64(f.AtLeast)); r.MaxAlign > 0 {
		align = min(align, r.MaxAlign)
	}
	switch {
	case f.IsFlexible:
		return roundUp(from, 8*align), 0, align, isAlignExact
	case !f.IsBitField:
		return roundUp(from, 8*align), 8 * size, align, exact
	case f.Width == 0, !isPacked && r.MaxAlign == 0 && from%(8*natural)+f.Width > 8*size:
		from = roundUp(from, 8*natural)
	}
	return from, f.Width, align, exact && f.AtLeast == 0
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

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
