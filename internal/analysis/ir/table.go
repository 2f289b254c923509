package ir

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Initial is one value in an initialiser list.
type Initial struct {
	// Field is the innermost member that it goes to, or nil.
	Field *ctype.Field
	// Value is nil if it cannot be told.
	Value *Expr
	// Row is its place in the outermost array. It is negative if that is unknown, or it lies in an inner one.
	Row int64
}

// The rows that are no place.
const unknownRow, outermost = -1, -2

// cursor follows which part of an object the next value of a list is for.
type cursor struct {
	list  *ctype.Type
	outer Initial
	field int
	// isLost is set once the values can no longer be matched with the parts.
	isLost bool
}

// next returns the next part, with its type. row is its place if the list is an array's.
func (c *cursor) next(designators []cpp.Token, row int64, isCounted bool) (*ctype.Type, Initial) {
	part, t := c.outer, c.list
	if part.Row == outermost && t.Kind == ctype.Array && isCounted {
		part.Row = row
	} else if part.Row == outermost || t.Kind == ctype.Array {
		part.Row = unknownRow
	}
	if t.Kind == ctype.Array {
		t = t.Elem
	} else if r := t.Record(); r != nil && len(designators) == 0 {
		if c.isLost = c.isLost || c.field >= len(r.Fields); !c.isLost {
			part.Field = &r.Fields[c.field]
			t = part.Field.Type
		}
		c.field++
	}
	for i, token := range designators {
		if r := t.Record(); r != nil && (i > 0 && designators[i-1].Text == "." || i == 0 && token.Text != "[") {
			if at := r.Field(token.Hash); at >= 0 {
				if t == c.list {
					c.field = at + 1
				}
				part.Field, t = &r.Fields[at], r.Fields[at].Type
			}
		}
	}
	if c.isLost {
		return ctype.UnknownType, Initial{Row: unknownRow}
	}
	return t, part
}

func (p *parser) noteInitial(c *cursor, t *ctype.Type, part Initial, value *Expr) {
	switch {
	case !t.IsAggregate():
		part.Value = value
		p.f.Initials = append(p.f.Initials, part)
	case value.Op == String && t.Kind == ctype.Array:
		p.f.Initials = append(p.f.Initials, part)
	case value.Type.Kind != ctype.Struct && (value.Op != Const || value.Value != 0):
		c.isLost = true // its braces are left out
	}
}

// noteUnknown records that a list may give any value to the fields of a type.
func (p *parser) noteUnknown(t *ctype.Type, depth int) {
	const deepest = 3
	for t.Kind == ctype.Array {
		t = t.Elem
	}
	if r := t.Record(); r != nil && depth < deepest {
		for i := range r.Fields {
			p.f.Initials = append(p.f.Initials, Initial{Field: &r.Fields[i], Row: unknownRow})
			p.noteUnknown(r.Fields[i].Type, depth+1)
		}
	}
}

// Table is what an array's initialiser puts in it.
type Table struct {
	// Rows counts its elements, which have Stride bytes each.
	Rows, Stride int64
	// IsConst is set if nothing can change it afterwards.
	IsConst bool
	columns []column
}

// column is one field of a table's elements, or the elements themselves.
type column struct {
	name uint32
	// all holds every value, and cells those of the rows, if each row has one.
	all   cell
	cells []cell
}

type cell struct{ lo, hi int64 }

// anything is the cell of a value that is no constant.
var anything = cell{-ctype.MaxLong - 1, ctype.MaxSize}

func cellOf(i Initial) cell {
	e := i.Value
	for e != nil && e.Op == Convert && e.Type.Kind == ctype.Pointer {
		e = e.X
	}
	switch {
	case e == nil:
	case e.Op == Const && e.IsExact:
		return cell{e.Value, e.Value}
	case e.Op == String || e.Op == Global:
		return cell{1, ctype.MaxLong}
	}
	return anything
}

// tableOf returns nil for what is no array of a known length.
func tableOf(t *ctype.Type, isConst bool, initials []Initial) *Table {
	const mostRows = 1 << 16
	if t.Kind != ctype.Array || t.Len == 0 || t.Len > mostRows || len(initials) == 0 {
		return nil
	}
	table := &Table{Rows: t.Len, IsConst: isConst}
	table.Stride, _ = t.Elem.Size()
	for _, i := range initials {
		var name uint32
		if i.Field != nil {
			name = i.Field.Hash
		}
		at := slices.IndexFunc(table.columns, func(c column) bool { return c.name == name })
		if at < 0 {
			// What the list leaves out is zero.
			at, table.columns = len(table.columns), append(table.columns,
				column{name: name, cells: make([]cell, t.Len)})
		}
		c, value := &table.columns[at], cellOf(i)
		if i.Row < 0 || i.Row >= int64(len(c.cells)) || c.cells[i.Row] != (cell{}) {
			c.foldCells()
			c.all, c.cells = cell{min(c.all.lo, value.lo, 0), max(c.all.hi, value.hi, 0)}, nil
		} else {
			c.cells[i.Row] = value
		}
	}
	for i := range table.columns {
		table.columns[i].foldCells()
	}
	return table
}

func (c *column) foldCells() {
	for row, value := range c.cells {
		if row == 0 {
			c.all = value
		}
		c.all = cell{min(c.all.lo, value.lo), max(c.all.hi, value.hi)}
	}
}

// Range returns the bounds of a field, or with 0 of an element, in one row, or in any if that is out of range.
func (t *Table) Range(field uint32, row int64) (lo, hi int64, isKnown bool) {
	at := slices.IndexFunc(t.columns, func(c column) bool { return c.name == field })
	if at < 0 {
		return 0, 0, false
	}
	value := t.columns[at].all
	if cells := t.columns[at].cells; 0 <= row && row < int64(len(cells)) {
		value = cells[row]
	}
	return value.lo, value.hi, value != anything
}

// Object is a function or a variable that the project defines.
type Object struct {
	Definition           project.ID
	IsFunction, IsStatic bool
	// Table reads an array's initialiser when it is first needed. It is nil, or returns nil, for any other object.
	Table func() *Table
}

func (s *Scope) objectOf(e *entity) *Object {
	if e.session != s.Session || e.object != nil {
		return e.object
	}
	e.object = &Object{Definition: e.id, IsFunction: e.kind == project.Function, IsStatic: e.flags.Has(project.Static)}
	if b := e.meaning; b != nil && b.typ.Kind == ctype.Array && (b.isConst || b.typ.Elem.Kind != ctype.Int) {
		var table *Table
		isRead := false
		e.object.Table = func() *Table {
			if !isRead {
				isRead = true
				e.session.readInitials(e.id, b.typ, func(_ []syntax.Token, initials []Initial) {
					table = tableOf(b.typ, b.isConst, initials)
				})
			}
			return table
		}
	}
	return e.object
}

// ReadInitials hands over the values that a variable's initialiser gives to fields, with the tokens that their spans
// number, as offsets in the definition.
func (s *Session) ReadInitials(id project.ID, visit func([]syntax.Token, []Initial)) {
	d := s.Index.Definition(id)
	text := s.TextOf(d)
	if !strings.HasSuffix(text, "=") {
		return
	}
	for _, b := range s.Scope(d.File).declare(text, d) {
		t := b.typ
		for t.Kind == ctype.Array {
			t = t.Elem
		}
		if b.kind == project.Variable && t.Kind == ctype.Struct {
			s.readInitials(id, b.typ, visit)
		}
	}
}

// maxInitialiser is the most bytes of one that is read. A longer one may give its fields any value.
const maxInitialiser = 128 << 10

func (s *Session) readInitials(id project.ID, t *ctype.Type, visit func([]syntax.Token, []Initial)) {
	d := s.Index.Definition(id)
	if !strings.HasSuffix(s.TextOf(d), "=") {
		return
	}
	text := s.Text(d.File)[d.End:]
	list, _, isWhole := strings.Cut(text[:min(len(text), maxInitialiser)], "};")
	p := s.Scope(d.File).parser()
	defer p.release()
	if p.lexed = p.lexed[:0]; isWhole {
		p.lexed = syntax.AppendTokens(p.lexed, text[:len(list)+1])
	}
	tokens := p.lexed
	for i := range tokens {
		tokens[i].Start += d.End - d.Start
	}
	p.readTokens(Source{Tokens: tokens})
	p.begin()
	p.expand(p.raw)
	if !p.try(func() { p.initialiserList(t) }) {
		p.f.Initials = append(p.f.Initials[:0], Initial{Row: unknownRow})
		p.noteUnknown(t, 0)
	}
	visit(tokens, p.f.Initials)
}
