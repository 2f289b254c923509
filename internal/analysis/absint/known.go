package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// isHost reports whether the run is of a host or its variant, and not for a summary.
func (r *Run) isHost() bool { return r.Facts != nil }

// narrow gives a new symbol the range that all callers pass, or that all writers of its field keep.
//
//	static int at(unsigned i) { return i < 16 ? tab[i] : -1; }
//	int get(unsigned i) { return at(i & 7); } // the only caller: in at, i is 0 to 7
func (r *Run) narrow(s *Symbol) {
	if !r.isHost() {
		return
	}
	known := facts.Everything
	if s.Kind == Param {
		known = r.Facts.Of(s.Source).Range
	} else if field := r.Symbol(s.A.Form); field.Kind == Member {
		// What the function stores itself may be just what an edit of it changes.
		if !field.Flags.Has(Exposed) && r.stores&ir.FieldBit(field.Hash) == 0 && !r.mayBeOverlaid(s.A.Form) {
			known = r.Facts.Of(s.Source).Range
		}
		if object := r.Symbol(field.A.Form); object.Kind == Param && field.A.K == 0 && s.Site == 0 {
			known = known.Meet(r.Facts.Of(facts.Through(object.Source, field.Hash)).Range)
		}
	}
	if lo, hi := known.Ends(); !known.IsEmpty() && lo <= s.Hi && s.Lo <= hi && (s.Lo < lo || hi < s.Hi) {
		s.Lo, s.Hi, s.Flags = max(s.Lo, lo), min(s.Hi, hi), s.Flags|Narrowed
	}
}

// mayBeOverlaid reports whether a field may have got its value from bytes that were read into its structure.
func (r *Run) mayBeOverlaid(member Form) bool {
	var gathered facts.Fact
	w := walk{Table: r.Table, like: facts.Flow{Limit: facts.Everything}}
	w.visit = func(flow facts.Flow, _ Form) { r.Facts.Receive(&gathered, &flow) }
	w.enclosing(member, facts.Loaded)
	return gathered != facts.Fact{} || r.Flags(Value{Form: r.Root(Value{Form: member})}).Has(ToBytes)
}

// assumeEntry adds the relations between the arguments that all callers keep.
//
//	n = strlen(in) + 1;
//	convert(out, in, n); // the only caller: in convert, n - strlen(in) is 1
func (r *Run) assumeEntry() {
	if !r.isHost() || r.ID == 0 {
		return
	}
	s := r.State
	assume := func(relation facts.Key, v func() Value) {
		if f := r.Facts.Of(relation); f.IsKept {
			lo, hi := f.Range.Ends()
			s.assumeWithin(v(), lo, hi, 0)
		}
	}
	params := s.vars[:r.Function.Params]
	for i, number := range params {
		if own := r.Symbol(number.Form); own.Kind != Param || own.Flags.Has(IsPointer) {
			continue
		}
		for j, other := range params {
			switch own, key := r.Symbol(other.Form), r.Symbol(number.Form).Source; {
			case own.Flags.Has(ToBytes):
				assume(facts.Excess(key, own.Source), func() Value { return s.Sub(number, s.length(other)) })
			case j > i && own.Kind == Param:
				assume(facts.Gap(key, own.Source), func() Value { return s.Sub(number, other) })
			}
		}
	}
}

// Spare returns what the project says of a buffer's size less so many bytes for each unit of a length, or nil if no
// caller or writer ties the two together.
func (r *Run) Spare(buffer, length Form, unit int64) *facts.Fact {
	if !r.isHost() || !r.AreSiblings(buffer, length) {
		return nil
	}
	lengthKey := r.Symbol(length).Source
	f := r.Facts.Of(facts.Spare(r.Symbol(buffer).Source, lengthKey, unit))
	if !f.IsKept && f.Seen[facts.Literal].IsEmpty() {
		return nil
	}
	return f
}

// AreSiblings reports whether two symbols are parameters, or were read from fields of one object.
func (t *Table) AreSiblings(a, b Form) bool {
	x, y := &t.symbols[a], &t.symbols[b]
	return x.IsHeld() && y.IsHeld() && x.Kind == y.Kind &&
		(x.Kind == Param || t.symbols[x.A.Form].A == t.symbols[y.A.Form].A)
}

// knownTable is an array with an initialiser.
type knownTable struct {
	address Form
	*ir.Table
}

func (r *Run) noteTable(address Form, table *ir.Table) {
	if table != nil && r.tableAt(address) == nil {
		r.tables = append(r.tables, knownTable{address, table})
	}
}

func (r *Run) tableAt(address Form) *ir.Table {
	if at := slices.IndexFunc(r.tables, func(t knownTable) bool { return t.address == address }); at >= 0 {
		return r.tables[at].Table
	}
	return nil
}

// tableCell says which table, field and offset of a row an address is. The table is nil for any other address.
func (r *Run) tableCell(address Value) (table *ir.Table, field uint32, offset Value) {
	if len(r.tables) == 0 {
		return nil, 0, offset
	}
	root := r.Root(address)
	if table = r.tableAt(root); table == nil {
		return nil, 0, offset
	}
	field = r.Symbol(r.Base(address)).Hash
	if r.Base(address) == root {
		field = 0
	}
	for r.Base(address) != root {
		address = r.Symbol(r.Base(address)).A
	}
	return table, field, r.Sub(address, Value{Form: root})
}

// tableRange returns what a constant table can have at an address.
//
//	static const char width[4] = { 1, 2, 4, 8 };
//	n = width[code & 3]; // 1 to 8
func (r *Run) tableRange(address Value) (lo, hi int64, isKnown bool) {
	table, field, offset := r.tableCell(address)
	if table == nil || !table.IsConst {
		return 0, 0, false
	}
	row := int64(-1)
	if offset.IsConstant() && table.Stride > 0 {
		row = offset.K / table.Stride
	}
	return table.Range(field, row)
}

// stopAtSentinel bounds a loop that steps through a table or a string, and leaves at the element that ends it.
//
//	static const struct entry table[] = { {K_A, "a"}, {K_END, "?"} };
//	for (i = 0; table[i].kind != K_END; i++) // i is at most 1
func (r *Run) stopAtSentinel(s *State, loop *ir.Loop) {
	var cursors uint64
	for _, d := range loop.Assigned {
		if d.IsUnitStep && d.Var < 64 {
			cursors |= 1 << d.Var
		}
	}
	r.State = s
	for _, at := range loop.Blocks {
		b := &r.Function.Blocks[at]
		if b.Exit != ir.Jump && !slices.Contains(loop.Exits, at) {
			return // what follows may be passed by
		}
		if b.Exit != ir.Branch || b.Relation != ir.Equal || b.Y.Op != ir.Const ||
			slices.Contains(loop.Blocks, b.Succs[0]) {
			continue
		}
		read := b.X
		for read.Op == ir.Convert {
			read = read.X
		}
		if read.Op == ir.Load && read.X.Reads()&cursors != 0 && !read.X.Loads() {
			r.boundCursor(r.eval(read.X), read.Type, b.Y.Value, -Edge(b.Guard))
		}
	}
}

func (r *Run) boundCursor(address Value, t *ctype.Type, sentinel int64, why Edge) {
	s := r.State
	if table, field, offset := r.tableCell(address); table != nil {
		if lo, hi, isKnown := table.Range(field, table.Rows-1); isKnown && lo == sentinel && hi == sentinel {
			s.assumeAtMost(offset, (table.Rows-1)*table.Stride, why)
		}
		return
	}
	// Only what is measured as a string is surely one: the loop's other test may be for a buffer without a terminator.
	text, symbols := Value{Form: r.Base(address)}, len(r.symbols)
	if t.IsByte() && sentinel == 0 && r.Symbol(text.Form).Kind == Param {
		if length := s.length(text); int(length.Form) < symbols && r.Symbol(length.Form).isRelated {
			s.assumeAtMost(s.Sub(s.Sub(address, text), length), 0, why)
		}
	}
}

// WithKnownCharacters replaces each length of a string that a value subtracts by the number of its first characters
// which the path has found not to be the terminator. That bounds the value from above.
//
//	if (*in)
//		malloc(strlen(in)); // at least 1 byte
func (s *State) WithKnownCharacters(v Value) Value {
	for _, term := range slices.Clone(s.Terms(v.Form)) {
		if text := s.symbols[term.Symbol]; text.Kind == Length && term.Times < 0 {
			var count int64
			for slices.ContainsFunc(s.facts, func(f fact) bool {
				own := &s.symbols[f.form]
				return own.Kind == Loaded && own.A == text.A.Plus(count) && (f.isNonZero || f.lo > 0)
			}) {
				count++
			}
			v = s.Combine(v, -term.Times, Value{term.Symbol, -count})
		}
	}
	return v
}

// IsHeld reports whether a symbol is what a parameter or a field holds.
func (s *Symbol) IsHeld() bool {
	return s.Source != 0 && (s.Kind == Param || s.Kind == Loaded && s.Source.IsField())
}

// Excess returns a number less the length of a string, if the number is made from that length.
func (s *State) Excess(number, text Value) (excess Value, isMeasured bool) {
	for _, term := range s.Terms(number.Form) {
		if own := &s.symbols[term.Symbol]; own.Kind == Length && own.A == text && term.Times == 1 {
			return s.Sub(number, Value{Form: term.Symbol}), true
		}
	}
	return excess, false
}

// EachDemand visits what other functions demand of a field that an ordinary path leaves set, each with an obligation.
func (r *Run) EachDemand(e *Store, property Property, visit func(*facts.Demand, Obligation)) {
	if r.State.Cause != Ordinary || e.Value.IsConstant() || r.State.Vetting(e.Value) != nil {
		return
	}
	demands := r.Facts.Demands(r.PlaceAt(e.Address))
	for i := range demands {
		if d := &demands[i]; d.Function != r.ID {
			visit(d, Obligation{Property: property, Site: e.Site + uint32(i)<<20, Subject: e.Value.Form})
		}
	}
}

// ViaDemand places the operation that makes a demand.
func ViaDemand(d *facts.Demand) *Via { return &Via{Function: d.Function, Start: d.Start, End: d.End} }
