// Package absint is a path-sensitive abstract interpreter for lowered C functions.
//
// A value is a linear sum of symbols, and a state holds an interval for each sum that a branch has tested, which
// gives intervals and difference bounds. It also has the stores made so far, and typestate for memory, references and
// locks. A few states are kept apart at each block (trace partitioning) and the rest are joined. A loop is run twice:
// once as entered, and once with what it changes made unknown. Calls use library models, or summaries that the same
// interpreter makes bottom-up.
//
// Symbols are named by where they come from, so that a function and an edit of it share them. A [Checker] states
// obligations; the run of the original records which hold and why, and the run of a variant reports those that it
// breaks. That starts from the states which the original had before the edit.
//
// It is neither sound nor complete. Different pointers are taken not to alias, arithmetic is taken not to wrap where
// no checker asks, a call changes only what its arguments point to, and other threads change nothing.
package absint

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Form numbers a symbol, or a sum of multiples of symbols. 0 is the empty sum.
type Form int32

// Value is a form plus a constant. A pointer counts in bytes.
type Value struct {
	Form Form
	K    int64
}

// Constant returns the value of a number.
func Constant(k int64) Value { return Value{K: k} }

// Plus adds a constant.
func (v Value) Plus(k int64) Value { return Value{v.Form, add(v.K, k)} }

// IsConstant reports whether the value has no symbols.
func (v Value) IsConstant() bool { return v.Form == 0 }

// Kind is where a symbol comes from.
type Kind uint8

// The kinds, with the fields of [Symbol] that each uses.
const (
	Sum        Kind = iota
	Param           // the parameter at Index
	Named           // a constant whose value is unknown
	Global          // the address of a global or static variable, of B bytes
	Literal         // the address of the string Name, of B bytes
	Member          // the address of the field Name of A, of B bytes at Offset
	Loaded          // what was at A. B is the result of the call that was to set it, if any
	Operation       // A Op B
	Length          // the length of the string at A
	Local           // the address of a local variable, of B bytes
	Allocation      // the address of a new block of B bytes
	Result          // what the call of Name gave
	Undefined       // what was at A, or in the variable Name, before it was set
	Phi             // one of the values that a join met
	Step            // how far a loop has moved a variable
	Fresh           // any other value
)

// Flags are facts about a symbol.
type Flags uint32

// The flags. Those up to Inner pass to whatever is computed from the symbol.
const (
	IsUndefined Flags = 1 << iota
	MayBeUnset        // a call that can fail was to set it
	Joined            // it depends on a Phi
	Varies            // it depends on a loop's iteration
	FromBytes         // it was read from a buffer of bytes, or from outside
	Inner             // it cannot be told from the function's arguments and what they point to

	IsPointer
	ToBytes   // a pointer to a character type
	Untyped   // its type is unknown
	HasExtent // B is its size
	Nullable  // it is known to be null at times
	Fallible  // it tells whether a call has failed
	Unfilled  // a block whose contents start undefined
	Managed   // a block that is freed without a call
	Shared    // a member of a union
	Padded    // a structure with bytes that belong to no field
	Guessed   // what is known of it comes from a name
	Aggregate // a member or a variable that is an array or a structure
	PlainData // a member of a record that has no pointers
	Exposed   // a member that code outside the project may write
	KeepsZero // a result that is zero if A is
	Followed  // a member after which its structure goes on
	Narrowed  // its bounds come from the project's facts, or from a table

	inherited = Inner<<1 - 1
)

// Has reports whether any of the given flags is set.
func (f Flags) Has(some Flags) bool { return f&some != 0 }

// Symbol is an unknown value, or a sum. It fills two lines of the cache, of which derivations need only the first.
type Symbol struct {
	Kind Kind
	Op   ir.Op
	// Index is the place of a parameter or a field, or a local variable's number.
	Index      int16
	Flags      Flags
	Site, Hash uint32
	terms      uint8
	// isRelated is set once any state has a relation that mentions it.
	isRelated bool
	// weight is the size of the expression that it stands for.
	weight    uint16
	first     int32
	mask, key uint64
	// Lo and Hi bound it on every path.
	Lo, Hi int64
	Offset int32
	// lastLink numbers, from 1, the last of its links.
	lastLink int32
	A, B     Value
	Name     string
	// Uses has the masks of a call's arguments.
	Uses uint64
	// Source is the place in the project's facts that it was taken from. For the address of a field or a global, it is
	// that field or global.
	Source facts.Key
}

// Term is one part of a sum.
type Term struct {
	Symbol Form
	Times  int64
}

// Table interns symbols and sums. A function and its variants share one.
type Table struct {
	symbols []Symbol
	terms   []Term
	// slots is a hash table with linear probing.
	slots []Form
	// pointers lists the untyped symbols that have turned out to be pointers.
	pointers []Form
	links    []link
	// atoms counts the symbols that are no sums. They take the bits of the masks in turn.
	atoms int
	// run is the one that uses the table now.
	run *Run
}

const initialSlots = 1 << 9

func (t *Table) reset() {
	t.slots = append(t.slots[:0], make([]Form, initialSlots)...)
	t.symbols, t.terms, t.pointers = append(t.symbols[:0], Symbol{}), t.terms[:0], t.pointers[:0]
	t.links, t.atoms = t.links[:0], 0
}

// checkpoint is a table's size at some time.
type checkpoint struct{ symbols, terms, pointers, links, atoms int }

func (t *Table) checkpoint() checkpoint {
	return checkpoint{len(t.symbols), len(t.terms), len(t.pointers), len(t.links), t.atoms}
}

// restore forgets all that was added after a checkpoint, so that one variant cannot change the verdict on the next.
func (t *Table) restore(c checkpoint) {
	for _, form := range t.pointers[c.pointers:] {
		t.symbols[form].Flags &^= IsPointer
	}
	for _, l := range slices.Backward(t.links[c.links:]) {
		t.symbols[l.owner].lastLink = l.earlier
	}
	t.links, t.atoms = t.links[:c.links], c.atoms
	for form := len(t.symbols) - 1; form >= c.symbols; form-- {
		*t.slot(t.symbols[form].key) = 0
	}
	t.symbols, t.terms, t.pointers = t.symbols[:c.symbols], t.terms[:c.terms], t.pointers[:c.pointers]
}

func (t *Table) slot(key uint64) *Form {
	for at := key; ; at++ {
		if slot := &t.slots[at&uint64(len(t.slots)-1)]; *slot == 0 || t.symbols[*slot].key == key {
			return slot
		}
	}
}

func (t *Table) insert(slot *Form, s *Symbol) Form {
	form := Form(len(t.symbols))
	t.symbols, *slot = append(t.symbols, *s), form
	if 2*len(t.symbols) > len(t.slots) {
		t.slots = append(t.slots[:0], make([]Form, 4*len(t.slots))...)
		for i := 1; i < len(t.symbols); i++ {
			*t.slot(t.symbols[i].key) = Form(i)
		}
	}
	return form
}

// Symbol describes a form. The pointer is good until the next symbol is made.
func (t *Table) Symbol(f Form) *Symbol { return &t.symbols[f] }

// Terms returns the parts of a form, in the order of their symbols.
func (t *Table) Terms(f Form) []Term {
	s := &t.symbols[f]
	return t.terms[s.first : s.first+int32(s.terms)]
}

// Flags returns the flags of a value's form.
func (t *Table) Flags(v Value) Flags { return t.symbols[v.Form].Flags }

// Mask is a Bloom filter of a value's symbols.
func (t *Table) Mask(v Value) uint64 { return t.symbols[v.Form].mask }

// Times returns the multiple of a symbol in a value.
func (t *Table) Times(v Value, symbol Form) int64 {
	for _, term := range t.Terms(v.Form) {
		if term.Symbol == symbol {
			return term.Times
		}
	}
	return 0
}

func keyOf(s *Symbol) uint64 {
	key := syntax.Mix(uint64(s.Site)<<32|uint64(s.Hash), uint64(s.Kind)<<8|uint64(s.Op)|1<<20)
	key = syntax.Mix(key, uint64(s.A.Form)<<32^uint64(s.A.K))
	if s.Kind != Member && s.Kind != Global {
		key = syntax.Mix(key, uint64(s.B.Form)<<32^uint64(s.B.K))
	}
	if s.Kind == Allocation || s.Kind == Result {
		key = syntax.Mix(key, uint64(s.Flags&(Unfilled|Nullable)))
	}
	if s.Kind == Param || s.Kind == Operation {
		key = syntax.Mix(key, uint64(s.Hi))
	}
	return key
}

// maxWeight is the size of the largest expression that is kept.
const maxWeight = 40

// intern returns the value of the symbol that has the same origin as s, which is new if there is none.
func (t *Table) intern(s *Symbol) Value {
	s.key = keyOf(s)
	slot := t.slot(s.key)
	if *slot != 0 {
		return Value{Form: *slot}
	}
	switch s.Kind {
	case Operation:
		s.Flags |= (t.Flags(s.A) | t.Flags(s.B)) & inherited
	case Member, Loaded, Length:
		s.Flags |= t.Flags(s.A) & (Inner | Varies)
		if s.Site != 0 {
			s.Flags |= Inner
		}
	case Sum, Param, Named, Global, Literal:
	default:
		s.Flags |= Inner
	}
	// Hash functions would give expressions whose size doubles with each round.
	s.weight = 1 + t.symbols[s.A.Form].weight + t.symbols[s.B.Form].weight
	if s.weight > maxWeight {
		s.weight, s.Flags = 1, s.Flags|Inner
		if s.Kind == Operation {
			form := Form(len(t.symbols))
			defer t.link(form, s.A, computedFrom)
			defer t.link(form, s.B, computedFrom)
			s.Kind, s.Op, s.Site, s.A, s.B = Fresh, 0, uint32(s.key), Value{}, Value{}
			s.Flags &^= IsUndefined | MayBeUnset
		}
	}
	form := Form(len(t.symbols))
	s.isRelated, s.lastLink = false, 0
	if s.Source != 0 && (s.Kind == Param || s.Kind == Loaded) {
		t.run.narrow(s)
	}
	s.mask, s.first, s.terms = 1<<(t.atoms%64), int32(len(t.terms)), 1
	t.terms, t.atoms = append(t.terms, Term{form, 1}), t.atoms+1
	return Value{Form: t.insert(slot, s)}
}

// maxTerms is the most symbols in a sum.
const maxTerms = 6

// linear is a sum that is not interned.
type linear struct {
	terms [maxTerms]Term
	count int
	k     int64
}

func (t *Table) linear(v Value) (l linear) {
	l.count, l.k = copy(l.terms[:], t.Terms(v.Form)), v.K
	return l
}

// maxTimes bounds a multiple, so that products of two cannot overflow.
const maxTimes = 1 << 31

// combine sets l to a*x + b*y, without constants, and reports whether that fits.
func (l *linear) combine(a int64, x []Term, b int64, y []Term) bool {
	l.count = 0
	for len(x)+len(y) > 0 {
		var next Term
		switch {
		case len(y) == 0 || len(x) > 0 && x[0].Symbol < y[0].Symbol:
			next, x = Term{x[0].Symbol, multiply(a, x[0].Times)}, x[1:]
		case len(x) == 0 || y[0].Symbol < x[0].Symbol:
			next, y = Term{y[0].Symbol, multiply(b, y[0].Times)}, y[1:]
		default:
			next, x, y = Term{x[0].Symbol, add(multiply(a, x[0].Times), multiply(b, y[0].Times))}, x[1:], y[1:]
		}
		if next.Times == 0 {
			continue
		}
		if l.count == maxTerms || next.Times > maxTimes || next.Times < -maxTimes {
			return false
		}
		l.terms[l.count] = next
		l.count++
	}
	return true
}

func (t *Table) value(l *linear) Value {
	if l.count == 0 {
		return Value{K: l.k}
	} else if l.count == 1 && l.terms[0].Times == 1 {
		return Value{l.terms[0].Symbol, l.k}
	}
	var key uint64
	for _, term := range l.terms[:l.count] {
		key = syntax.Mix(syntax.Mix(key+1, uint64(term.Symbol)), uint64(term.Times))
	}
	slot := t.slot(key)
	if *slot != 0 {
		return Value{*slot, l.k}
	}
	s := Symbol{key: key, first: int32(len(t.terms)), terms: uint8(l.count)}
	for _, term := range l.terms[:l.count] {
		part := &t.symbols[term.Symbol]
		s.Flags, s.mask, s.weight = s.Flags|part.Flags&inherited, s.mask|part.mask, s.weight+part.weight
		lo, hi := multiply(part.Lo, term.Times), multiply(part.Hi, term.Times)
		s.Lo, s.Hi = add(s.Lo, min(lo, hi)), add(s.Hi, max(lo, hi))
	}
	t.terms = append(t.terms, l.terms[:l.count]...)
	return Value{t.insert(slot, &s), l.k}
}

// Combine returns x + times*y.
func (t *Table) Combine(x Value, times int64, y Value) Value {
	k := add(x.K, multiply(times, y.K))
	switch {
	case y.Form == 0 || times == 0:
		return Value{x.Form, k}
	case x.Form == 0 && times == 1:
		return Value{y.Form, k}
	case x.Form == y.Form && times == -1:
		return Value{K: k}
	}
	l := linear{k: k}
	if !l.combine(1, t.Terms(x.Form), times, t.Terms(y.Form)) {
		return t.intern(&Symbol{
			Kind: Operation, Op: ir.Unknown, Hash: uint32(times), A: x, B: y, Lo: -Infinity, Hi: Infinity,
		})
	}
	return t.value(&l)
}

// Add returns x + y.
func (t *Table) Add(x, y Value) Value { return t.Combine(x, 1, y) }

// Sub returns x - y.
func (t *Table) Sub(x, y Value) Value { return t.Combine(x, -1, y) }

// Scale returns times*x.
func (t *Table) Scale(x Value, times int64) Value { return t.Combine(Value{}, times, x) }

// Base returns the pointer that an address is an offset from, or 0.
func (t *Table) Base(address Value) Form {
	if t.symbols[address.Form].Flags&IsPointer != 0 { // no sum has that flag
		return address.Form
	}
	return t.baseOfSum(address.Form)
}

func (t *Table) baseOfSum(sum Form) (base Form) {
	for _, term := range t.Terms(sum) {
		switch flags := t.symbols[term.Symbol].Flags; {
		case term.Times != 1:
		case flags.Has(IsPointer):
			return term.Symbol
		case base == 0 && flags.Has(Untyped):
			base = term.Symbol
		}
	}
	return base
}

// notePointer records that a value is used as a pointer.
func (t *Table) notePointer(v Value) {
	if base := t.Base(v); base != 0 && !t.symbols[base].Flags.Has(IsPointer) {
		t.symbols[base].Flags |= IsPointer
		t.pointers = append(t.pointers, base)
	}
}

// Root returns the object that holds an address, through any members.
func (t *Table) Root(address Value) Form { return t.rootOf(t.Base(address)) }

func (t *Table) rootOf(base Form) Form {
	for t.symbols[base].Kind == Member {
		base = t.Base(t.symbols[base].A)
	}
	return base
}

// Infinity is where arithmetic on bounds saturates.
const Infinity = math.MaxInt64

func add(a, b int64) int64 {
	switch sum := a + b; {
	case a == Infinity || b == Infinity || b > 0 && sum < a:
		return Infinity
	case a == -Infinity || b == -Infinity || b < 0 && (sum > a || sum == math.MinInt64):
		return -Infinity
	default:
		return sum
	}
}

func multiply(a, b int64) int64 {
	const small = 1 << 31
	if uint64(a+small) < 2*small && uint64(b+small) < 2*small || a == 0 || b == 0 {
		return a * b
	}
	if product := a * b; product/b == a && product != math.MinInt64 {
		return product
	} else if (a < 0) != (b < 0) {
		return -Infinity
	}
	return Infinity
}

func floorDiv(a, b int64) int64 {
	if b == 1 || a == Infinity || a == -Infinity {
		return a
	} else if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
