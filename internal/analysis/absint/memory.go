package absint

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// cell is a store that is still in force.
type cell struct {
	address, value Value
	// lo and hi are the range of its type.
	lo, hi int64
	// time is the state's count of effects when it was made.
	time int32
	// root is the object that holds it.
	root Form
	// isSeen is set once a callee may have read it.
	isSeen bool
	// place is that of a store to a field or a global, until the checkers have been told that it is kept.
	place ir.Place
}

func (c *cell) isPending() bool { return c.place != ir.Place{} }

// keep tells the checkers of a store that the path will not test or replace any more, as far as can be followed.
func (s *State) keep(c *cell) {
	if c.isPending() {
		s.run.kept(s, Store{Place: c.place, Address: c.address, Value: c.value})
		c.place = ir.Place{}
	}
}

func (s *State) keepAll() {
	for i := range s.cells {
		s.keep(&s.cells[i])
	}
}

// PlaceAt returns the field or the global that is at an address, or 0 for anything else, such as an element.
func (t *Table) PlaceAt(address Value) facts.Key {
	own := &t.symbols[address.Form]
	if address.K != 0 || own.Kind != Member && own.Kind != Global || own.Flags.Has(Aggregate) {
		return 0
	}
	return own.Source
}

// clobber is a change to some or all of an object, whose values are not known one by one.
type clobber struct {
	// object is 0 for every global variable.
	object Form
	site   uint32
	// fields has the [ir.FieldBit] of what may have changed.
	fields uint64
	// setter is the result of the call that was to set an undefined object.
	setter Form
	isZero bool
	// isWhole is set if every byte was written.
	isWhole bool
}

const everyField = ^uint64(0)

// The most cells and clobbers in a state. They, its facts and its marks must each fit in a set of 32 bits.
const (
	maxCells    = 16
	maxClobbers = 24
)

// typed starts a symbol of a type.
func typed(kind Kind, t *ctype.Type) Symbol {
	s := Symbol{Kind: kind}
	s.Lo, s.Hi = t.Range()
	switch t.Kind {
	case ctype.Pointer:
		s.Flags = IsPointer
		if t.Elem.IsByte() {
			s.Flags |= ToBytes
		}
	case ctype.Unknown:
		s.Flags = Untyped
	default:
	}
	return s
}

// object starts a symbol for an address that is never null.
func object(kind Kind) Symbol { return Symbol{Kind: kind, Flags: IsPointer, Lo: 1, Hi: ctype.MaxLong} }

func (t *Table) fieldBit(base Form) uint64 {
	if s := &t.symbols[base]; s.Kind == Member || s.Kind == Local || s.Kind == Global {
		return ir.FieldBit(s.Hash)
	}
	return ir.ElementBit
}

// holders yields a base and the objects around it, each with the fields of which a change reaches the base. After a
// global variable it yields 0, which stands for them all.
func (t *Table) holders(base Form) iter.Seq2[Form, uint64] {
	return func(yield func(Form, uint64) bool) {
		var fields uint64
		for whole := uint64(ir.ElementBit); base != 0; whole = 0 {
			s := &t.symbols[base]
			fields |= t.fieldBit(base) &^ ir.ElementBit
			if !yield(base, fields|whole) || s.Kind == Global && !yield(0, fields|whole) || s.Kind != Member {
				return
			}
			base = t.Base(s.A)
		}
	}
}

// covers reports whether a clobber may have changed what lies at a base.
func (t *Table) covers(c *clobber, base Form) bool {
	for object, fields := range t.holders(base) {
		if object == c.object {
			return c.fields&fields != 0
		}
	}
	return false
}

// clobberOf returns the last clobber that covers a base, or nil.
func (s *State) clobberOf(base Form) (last *clobber) {
	later := s.clobbers
	for object, fields := range s.holders(base) {
		for i := len(later) - 1; i >= 0; i-- {
			if c := &later[i]; c.object == object && c.fields&fields != 0 {
				last, later = c, later[i+1:]
				break
			}
		}
	}
	return last
}

func (s *State) clobber(c clobber) {
	s.Effects++
	var covered uint32
	root := s.rootOf(c.object)
	for i := range s.cells {
		if own := &s.cells[i]; (own.root == root || c.object == 0 && s.symbols[own.root].Kind == Global) &&
			s.covers(&c, s.Base(own.address)) {
			covered |= 1 << i
			s.keep(&s.cells[i])
		}
	}
	s.cells = without(s.cells, covered)
	s.addClobber(c)
}

// without deletes the items of a short list whose bits are set.
func without[T any](list []T, deleted uint32) []T {
	kept := min(bits.TrailingZeros32(deleted), len(list))
	for i := kept + 1; i < len(list); i++ {
		if deleted&(1<<i) == 0 {
			list[kept] = list[i]
			kept++
		}
	}
	return list[:kept]
}

func (s *State) addClobber(c clobber) {
	var replaced uint32
	for i := range s.clobbers {
		if old := &s.clobbers[i]; old.object == c.object && old.fields&^c.fields == 0 {
			replaced, c.isWhole = replaced|1<<i, c.isWhole || old.isWhole
		}
	}
	s.clobbers = without(s.clobbers, replaced)
	if len(s.clobbers) == maxClobbers {
		// Forgetting that a new object was written would make it undefined again.
		oldest := max(slices.IndexFunc(s.clobbers, func(old clobber) bool {
			return !s.symbols[s.rootOf(old.object)].Flags.Has(Unfilled)
		}), 0)
		s.clobbers = slices.Delete(s.clobbers, oldest, oldest+1)
	}
	s.clobbers = append(s.clobbers, c)
}

// Stored returns what the path has stored at an address, if that is still known.
func (s *State) Stored(address Value) (Value, bool) {
	if at := s.cellAt(address); at >= 0 {
		return s.cells[at].value, true
	}
	return Value{}, false
}

func (s *State) cellAt(address Value) int {
	for i := range s.cells {
		if s.cells[i].address == address {
			return i
		}
	}
	return -1
}

// cellNear is [State.cellAt] with a guess.
func (s *State) cellNear(guess int, address Value) int {
	if guess < len(s.cells) && s.cells[guess].address == address {
		return guess
	}
	return s.cellAt(address)
}

// EachStore visits the stores that are still known.
func (s *State) EachStore(visit func(address, value Value)) {
	for _, c := range s.cells {
		visit(c.address, c.value)
	}
}

// IsUntouched reports whether no call can have changed what is at an address.
func (s *State) IsUntouched(address Value) bool { return s.clobberOf(s.Base(address)) == nil }

// IsCleared reports whether every byte of an object has been written at once.
func (s *State) IsCleared(object Form) bool {
	return slices.ContainsFunc(s.clobbers, func(c clobber) bool { return c.object == object && c.isWhole })
}

// IsOnlyStoredTo reports whether all that an object holds came from stores to its fields.
func (s *State) IsOnlyStoredTo(object Form) bool {
	return !slices.ContainsFunc(s.clobbers, func(c clobber) bool { return c.object == object })
}

// read returns what is at an address. like gives the type of a value that is not known.
func (s *State) read(address Value, like *Symbol) Value {
	value, found := s.Stored(address)
	if found && s.symbols[address.Form].Kind != Sum {
		return value
	}
	base := s.Base(address)
	rival := s.rivalOf(address, base)
	if found && rival == nil {
		return value
	}
	like.Kind, like.A, like.B, like.Site, like.Hash = Loaded, address, Value{}, 0, 0
	like.Source = s.PlaceAt(address)
	if kind := s.symbols[base].Kind; kind != Member && kind != Local && kind != Global {
		like.Hash = uint32(like.Hi)
	}
	root := s.Root(address)
	if !like.Flags.Has(IsPointer) && (s.symbols[root].Flags.Has(ToBytes) || like.Hi <= 0xff && like.Hi > 1 &&
		(root == base || address.Form != base)) {
		like.Flags |= FromBytes
	}
	c := s.clobberOf(base)
	switch {
	case c == nil && s.symbols[root].Flags.Has(Unfilled) && !s.symbols[base].Flags.Has(Shared):
		like.Kind, like.Flags = Undefined, like.Flags|IsUndefined
	case rival != nil && (c == nil || c.isZero):
		like.Site = cpp.Mix(uint32(rival.address.K), uint32(rival.time)) | 1
	case c == nil:
	case c.isZero && !like.Flags.Has(Untyped):
		return Value{}
	default:
		like.Site = c.site | 1
		if c.setter != 0 {
			like.B, like.Flags = Value{Form: c.setter}, like.Flags|MayBeUnset|s.symbols[c.setter].Flags&FromBytes
		}
	}
	return s.intern(like)
}

// rivalOf returns a store at a constant index that may have replaced the element at one which is not, or nil.
func (s *State) rivalOf(address Value, base Form) *cell {
	for i := len(s.cells) - 1; i >= 0 && address.Form != base && s.cells[i].address != address; i-- {
		if c := &s.cells[i]; c.address.Form == base && c.address.K > lengthCell/2 {
			return c
		}
	}
	return nil
}

// Peek returns the character at an address.
func (s *State) Peek(address Value, like Form) Value {
	own := &s.symbols[like]
	return s.read(address, &Symbol{Lo: own.Lo, Hi: own.Hi, Flags: own.Flags & (Untyped | IsPointer | ToBytes)})
}

func (s *State) write(c cell, site uint32) {
	s.Effects++
	base := s.Base(c.address)
	if base == 0 {
		return
	}
	symbol := &s.symbols[base]
	switch {
	case symbol.Flags.Has(Shared):
		s.clobber(clobber{object: s.Base(symbol.A), site: site, fields: everyField})
	case c.address.Form != base || symbol.Kind == Member && symbol.A.Form != s.Base(symbol.A):
		// The index is not a constant, so any element may be the one.
		target, fields := base, s.fieldBit(base)|ir.ElementBit
		if c.address.Form == base {
			target, fields = s.Base(symbol.A), s.fieldBit(base)
		}
		if s.symbols[s.Root(c.address)].Flags.Has(Unfilled) || c.address.Form != base {
			s.clobber(clobber{object: target, site: site, fields: fields})
		}
	}
	if old := s.cellAt(c.address); old >= 0 {
		if s.cells[old].isSeen {
			s.keep(&s.cells[old])
		}
		s.cells = slices.Delete(s.cells, old, old+1)
	}
	if len(s.cells) == maxCells {
		s.keep(&s.cells[0])
		old := s.cells[0].address
		s.cells = slices.Delete(s.cells, 0, 1)
		s.forget(old, site)
	}
	c.time, c.root = s.Effects, s.rootOf(base)
	s.cells = append(s.cells, c)
}

// forget records that what is at an address has changed, for a cell that is dropped.
func (s *State) forget(address Value, site uint32) {
	base, root := s.Base(address), s.Root(address)
	c := clobber{object: root, site: cpp.Mix(site, uint32(address.K)), fields: s.fieldBit(base)}
	for _, old := range s.clobbers {
		if old.object == root && !old.isZero && old.fields != everyField {
			c.fields |= old.fields
		}
	}
	s.addClobber(c)
}

func (t *Table) member(parent Value, like *Symbol) Value {
	t.notePointer(parent)
	like.A = parent
	return t.intern(like)
}

// length returns the length of the string at an address.
func (s *State) length(address Value) Value {
	base := s.Base(address)
	like := Symbol{Kind: Length, A: address, Hi: maxLength}
	if symbol := &s.symbols[base]; symbol.Kind == Literal && address.Form == base && symbol.Flags.Has(HasExtent) {
		return Constant(symbol.B.K - 1 - address.K)
	} else if symbol.Flags.Has(HasExtent) && symbol.B.IsConstant() && symbol.B.K > 0 {
		like.Hi = symbol.B.K - 1
	}
	if stored, found := s.Stored(Value{address.Form, address.K + lengthCell}); found {
		return stored
	}
	if c := s.clobberOf(base); c != nil && c.isZero && !s.hasCellIn(base) {
		return Value{}
	} else if c != nil {
		like.Site = c.site | 1
	}
	if first, found := s.Stored(address); found && first == (Value{}) {
		return Value{}
	}
	return s.intern(&like)
}

func (s *State) hasCellIn(base Form) bool {
	return slices.ContainsFunc(s.cells, func(c cell) bool { return s.Base(c.address) == base })
}

// lengthCell is the offset, outside any object, at which the length of a string that was copied is kept.
const lengthCell = -1 << 40

// maxLength bounds strings, so that adding a few lengths does not look like an overflow.
const maxLength = 1 << 28
