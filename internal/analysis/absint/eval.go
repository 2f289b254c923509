package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// site names a place in the current iteration of the loops around it.
func (r *Run) site(site uint32) uint32 {
	if r.iteration == 0 {
		return site
	}
	return cpp.Mix(site, r.iteration)
}

func (r *Run) fresh(t *ctype.Type, site uint32) Value {
	like := typed(Fresh, t)
	like.Site = r.site(site)
	return r.intern(&like)
}

func (r *Run) eval(e *ir.Expr) Value {
	s := r.State
	switch e.Op {
	case ir.Const:
		return Constant(e.Value)
	case ir.Var:
		if v := s.vars[e.Value]; !r.Function.Variables[e.Value].InMemory {
			return v
		}
		return r.load(s.vars[e.Value], e)
	case ir.Addr:
		return s.vars[e.Value]
	case ir.Load:
		address := r.eval(e.X)
		r.accessBy(e, address, false)
		return r.load(address, e)
	case ir.Member:
		like := object(Member)
		like.Name, like.Hash, like.Index, like.Source = e.Name, e.Hash, e.Index, facts.Field(0, e.Hash)
		if f := e.Field; f != nil {
			describeField(&like, e, f)
		}
		return s.member(r.eval(e.X), &like)
	case ir.Convert:
		return r.evalConvert(e)
	case ir.Advance:
		pointer := r.eval(e.X)
		s.notePointer(pointer)
		return s.Combine(pointer, e.Value, r.eval(e.Y))
	case ir.Diff:
		x := r.eval(e.X)
		s.notePointer(x)
		return s.divide(s.Sub(x, r.eval(e.Y)), e.Value, -ctype.MaxLong, ctype.MaxLong)
	case ir.Undo:
		if e.X.Op == ir.Load {
			return r.load(r.eval(e.X.X), e.X).Plus(-e.Value)
		}
		return r.undo(r.eval(e.X), e)
	case ir.Named, ir.Global, ir.String:
		return r.evalName(e)
	case ir.Unknown:
		result := r.fresh(e.Type, e.Site)
		for _, operand := range [...]*ir.Expr{e.X, e.Y} {
			if operand != nil {
				r.link(result.Form, r.eval(operand), computedFrom)
			}
		}
		return result
	default:
		return r.evalArithmetic(e)
	}
}

// undo gives the value before a postfix step, which a narrow type has wrapped in a conversion.
func (r *Run) undo(v Value, e *ir.Expr) Value {
	if own := r.Symbol(v.Form); own.Kind == Operation && own.Op == ir.Convert && v.K == 0 {
		v = own.A
	}
	return v.Plus(-e.Value)
}

func describeField(like *Symbol, e *ir.Expr, f *ctype.Field) {
	if e.IsExact {
		like.B, like.Flags = Constant(e.Value), like.Flags|HasExtent
	}
	if f.Exact {
		like.Offset = int32(f.Offset)
	}
	if f.Shared {
		like.Flags |= Shared
	} else if f != &f.Owner.Fields[len(f.Owner.Fields)-1] {
		like.Flags |= Followed
	}
	if f.Type.Kind == ctype.Array && f.Type.Elem.IsByte() {
		like.Flags |= ToBytes
	}
	if f.Type.IsAggregate() {
		like.Flags |= Aggregate
	}
	if like.Source = facts.Field(f.Owner.ID(), f.Hash); f.Owner.IsPlainData() {
		like.Flags |= PlainData
	}
	if f.Owner.IsExposed || f.Shared {
		like.Flags |= Exposed
	}
}

func (r *Run) evalName(e *ir.Expr) Value {
	like := object(Global)
	like.Name, like.Hash = e.Name, e.Hash
	switch e.Op {
	case ir.Named:
		like.Kind, like.Flags, like.Lo, like.Hi = Named, 0, -1<<31, 1<<32-1
		if e.Type == ctype.Size {
			like.Lo, like.Hi = 1, maxLength
		}
	case ir.String:
		like.Kind, like.Hash = Literal, syntax.HashText(e.Name)
	default:
		describeGlobal(&like, e)
	}
	if e.IsExact {
		like.B, like.Flags = Constant(e.Value), like.Flags|HasExtent
	}
	address := r.intern(&like)
	if e.Object != nil && e.Object.Table != nil {
		r.noteTable(address.Form, e.Object.Table())
	}
	return address
}

func describeGlobal(like *Symbol, e *ir.Expr) {
	switch o := e.Object; {
	case o != nil && o.IsFunction:
		like.Source = facts.Function(o.Definition)
	case o != nil && o.IsStatic:
		like.Source = facts.Variable(e.Hash, o.Definition)
	default:
		like.Source = facts.Variable(e.Hash, 0)
	}
	// An array has become a pointer to its element by now.
	if size, _ := e.Type.Target().Size(); e.Type.Target().IsAggregate() || e.Value != size {
		like.Flags |= Aggregate
	}
}

func (r *Run) load(address Value, e *ir.Expr) Value {
	if e.Type.IsAggregate() || e.Type.Kind == ctype.Float && e.Op != ir.Var {
		copied := r.fresh(e.Type, e.Site)
		r.link(copied.Form, address, computedFrom)
		return copied
	}
	like := typed(Loaded, e.Type)
	if lo, hi, isKnown := r.tableRange(address); isKnown && like.Lo <= lo && hi <= like.Hi {
		if lo == hi {
			return Constant(lo)
		}
		like.Lo, like.Hi, like.Flags = lo, hi, like.Flags|Narrowed
	}
	return r.State.read(address, &like)
}

// accessBy checks the load or the store that an expression stands for.
func (r *Run) accessBy(e *ir.Expr, address Value, isWrite bool) {
	size, _ := e.Type.Size()
	a := Access{Place: e.Place, Address: address, Size: Constant(size), IsWrite: isWrite, Element: size}
	if e.X.Op == ir.Member && e.X.Field != nil && e.X.Field.IsBitField {
		a.Size = Constant(1)
	}
	root := e.X
	for root.Op == ir.Member || root.Op == ir.Advance && root.X.Op == ir.Member {
		root = root.X
	}
	if root.Op == ir.Advance {
		a.rootElement = max(root.Value, -root.Value)
		a.IsEstimate = !root.IsExact
	}
	r.access(a)
}

// access tells the checkers of an access to an object, and to each object around it. The path goes on only if the
// pointer is not null.
func (r *Run) access(a Access) {
	s := r.State
	s.notePointer(a.Address)
	for {
		r.use(a.Place, a.Address, UsedAsAddress)
		a.Base = s.Base(a.Address)
		base := s.Symbol(a.Base)
		kind, parent, offset := base.Kind, base.A, int64(base.Offset)
		isPlainField := kind == Member && a.Address == Value{Form: a.Base} && !a.IsCopy
		if !isPlainField {
			r.accessed(&a)
		}
		if kind != Member {
			break
		}
		if !isPlainField || !s.Symbol(a.Base).Flags.Has(HasExtent) {
			a.Size = Constant(1)
		}
		a.Address, a.Site, a.Element, a.IsCopy, a.IsField = parent.Plus(offset), a.Site+1<<24, a.rootElement, false,
			true
	}
	switch pointer := (Value{Form: a.Base}); {
	case a.IsTolerant:
	case a.Base == 0:
		const firstPage = 1 << 12
		r.isDead = r.isDead || a.Address.Form == 0 && 0 <= a.Address.K && a.Address.K < firstPage
	case s.Symbol(a.Base).Lo < 1:
		// From here on it is the use that shows the pointer to be valid, and no guard.
		f := s.factFor(pointer.Form)
		f.lo, f.loWhy, f.notWhy, f.isNonZero = max(f.lo, 1), 0, 0, false
		r.isDead = r.isDead || f.lo > f.hi
	}
}

func (r *Run) execute(b *ir.Block, at int) {
	s, i := r.State, &r.Function.Instrs(b)[at]
	switch i.Op {
	case ir.Edited:
		s.Edited = true
	case ir.Eval:
		r.eval(i.X)
	case ir.Declare:
		r.declare(i)
	case ir.Clear:
		target := s.vars[i.X.Value]
		s.clobber(clobber{
			object: target.Form, site: r.site(i.Site), fields: everyField, isZero: i.Y == nil, isWhole: true,
		})
		r.stored(&Store{Place: i.Place, Address: target, Instr: i, Block: b, At: at})
	case ir.Assign:
		r.assign(b, at, r.eval(i.Y))
	case ir.Invoke:
		r.invoke(i)
	}
}

func (r *Run) declare(i *ir.Instr) {
	s, v := r.State, &r.Function.Variables[i.X.Value]
	if !v.InMemory {
		like := typed(Undefined, v.Type)
		like.Name, like.Hash, like.Flags = v.Name, v.Hash, like.Flags|IsUndefined
		s.vars[i.X.Value] = s.intern(&like)
		return
	}
	s.vars[i.X.Value] = r.storage(int(i.X.Value), i.Y, true)
}

// storage returns the address of a variable that is in memory. size is nil unless it varies.
func (r *Run) storage(number int, size *ir.Expr, isUnfilled bool) Value {
	v, like := &r.Function.Variables[number], object(Local)
	like.Name, like.Hash, like.Index = v.Name, v.Hash, int16(number)
	if bytes, exact := v.Type.Size(); size != nil {
		like.B, like.Flags = r.eval(size), like.Flags|HasExtent
	} else if exact {
		like.B, like.Flags = Constant(bytes), like.Flags|HasExtent
	}
	if v.Type.Kind == ctype.Array && v.Type.Elem.IsByte() {
		like.Flags |= ToBytes
	}
	if record := v.Type.Record(); record != nil && record.IsPadded() {
		like.Flags |= Padded
	}
	if v.Type.IsAggregate() {
		like.Flags |= Aggregate
	}
	if v.IsStatic {
		like.Kind, like.Source = Global, facts.Variable(v.Hash, r.ID)
	} else {
		// Variables of the same name in different blocks are different objects.
		for _, other := range r.Function.Variables[:number] {
			if other.Hash == v.Hash {
				like.Site++
			}
		}
		like.Site = r.site(like.Site)
		if isUnfilled {
			like.Flags |= Unfilled
		}
	}
	address := r.intern(&like)
	r.noteTable(address.Form, v.Table)
	return address
}

func (r *Run) assign(b *ir.Block, at int, value Value) {
	s, i := r.State, &r.Function.Instrs(b)[at]
	store := Store{Place: i.Place, Value: value, Instr: i, Block: b, At: at}
	switch {
	case i.X.Op == ir.Load:
		store.Address = r.eval(i.X.X)
		r.accessBy(i.X, store.Address, true)
	case r.Function.Variables[i.X.Value].InMemory:
		store.Address = s.vars[i.X.Value]
	default:
		if own := s.Symbol(value.Form); own.Flags.Has(IsUndefined) && own.Kind == Sum {
			r.use(i.Y.Place, value, UsedAsValue)
		}
		r.stored(&store)
		s.vars[i.X.Value] = value
		return
	}
	if s.Symbol(s.Root(store.Address)).Kind != Local {
		r.use(i.Y.Place, value, UsedAsArgument)
	}
	r.stored(&store)
	if i.X.Type.IsAggregate() || i.X.Type.Kind == ctype.Unknown && i.X.Op == ir.Var {
		s.clobber(clobber{object: s.Base(store.Address), site: r.site(i.Site), fields: everyField, isWhole: true})
	}
	if !i.X.Type.IsAggregate() {
		lo, hi := i.X.Type.Range()
		r.store(cell{address: store.Address, value: value, lo: lo, hi: hi, place: i.Place}, i.Span, r.site(i.Site))
	} else {
		r.link(s.Base(store.Address), value, filledFrom)
	}
}

// store writes a cell, and follows what that does to strings and to ownership.
func (r *Run) store(c cell, at ir.Span, site uint32) {
	s := r.State
	base := Value{Form: s.Base(c.address)}
	if len(s.Marks) > 0 {
		if c.value == (Value{}) && s.unmark(Unterminated, base) {
			s.mark(Mark{Kind: Terminated, Subject: base, Span: at})
		}
		if m := s.Mark(Acquired, Value{Form: s.Root(c.value)}); m != nil && s.Symbol(base.Form).Kind != Local {
			m.Escaped = true
		}
	}
	if r.PlaceAt(c.address) == 0 {
		c.place = ir.Place{}
		r.link(base.Form, c.value, filledFrom)
	}
	if _, found := s.Stored(base.Plus(lengthCell)); found {
		s.clobber(clobber{object: base.Form, site: site, fields: everyField})
	}
	s.write(c, site)
}
