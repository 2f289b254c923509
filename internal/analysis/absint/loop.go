package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// activeLoop is a loop that is being run.
type activeLoop struct {
	*ir.Loop
	// again joins the states that have come back to the head in the first pass.
	again *State
	// head is the state at the start of the second pass. It is nil during the first.
	head *State
}

// maxPeeled is the deepest nesting at which a loop's first iteration is run by itself.
const maxPeeled = 2

// loop runs a loop's first iteration, and then one that stands for all the others.
func (r *Run) loop(loop *ir.Loop) {
	at := loop.Blocks[0]
	entry := r.fork(r.pending[at][0])
	for _, other := range r.pending[at][1:] {
		r.join(entry, other, r.Function.Blocks[at].Live, r.site(^loop.Site))
	}
	depth, outer := len(r.loops), r.iteration
	r.loops = append(r.loops, activeLoop{Loop: loop})
	var general *State
	if depth < maxPeeled {
		r.region(loop.Blocks)
		general = r.loops[depth].again
	} else {
		general = r.fork(entry)
		r.unused, r.pending[at] = append(r.unused, r.pending[at]...), r.pending[at][:0]
	}
	if general != nil {
		r.iteration = cpp.Mix(outer, loop.Site) | 1
		r.generalise(general, entry, loop, depth < maxPeeled)
		r.stopAtSentinel(general, loop)
		if depth < maxPeeled {
			r.boundCounters(general, entry, loop)
		}
		r.loops[depth].head = r.fork(general)
		r.pending[at] = append(r.pending[at], general)
		r.region(loop.Blocks)
		r.drop(r.loops[depth].head)
	}
	r.drop(entry)
	r.loops, r.iteration = r.loops[:depth], outer
}

// repeat takes a state that has come back to a loop's head.
func (r *Run) repeat(active *activeLoop, s *State) {
	switch {
	case active.head != nil:
		r.State = s
		r.repeated(&Iteration{Loop: active.Loop, Head: active.head})
		s.keepAll()
	case active.again == nil:
		active.again = s
		return
	default:
		r.join(active.again, s, r.Function.Blocks[active.Blocks[0]].Live, r.site(active.Site))
	}
	r.drop(s)
}

// generalise makes a state stand for the start of any iteration. isLater says that it has been through the first.
func (r *Run) generalise(s, entry *State, loop *ir.Loop, isLater bool) {
	// What the entry knew of its own joined values is needed again, for the variables that start from them.
	for _, f := range entry.facts {
		if s.symbols[f.form].Kind == Phi && s.fact(f.form) == nil {
			*s.factFor(f.form) = f
		}
	}
	for i := range loop.Assigned {
		d := &loop.Assigned[i]
		v, start := &r.Function.Variables[d.Var], entry.vars[d.Var]
		if d.Direction != 0 && !s.Flags(start).Has(IsUndefined) {
			s.vars[d.Var] = s.Combine(start, d.Direction*d.Stride, r.distanceMoved(loop, d))
			if lo, hi := v.Type.Range(); v.Type.Kind == ctype.Int && (lo == 0 && d.Direction < 0 || v.Type.Bits < 32) {
				s.assumeWithin(s.vars[d.Var], lo, hi, 0)
			}
			continue
		}
		// A value that the last iteration read or was given is as unknown as a new one, and keeps its facts.
		own := s.Symbol(s.vars[d.Var].Form)
		if isLater && (own.Kind == Undefined || s.vars[d.Var] != start &&
			(own.Kind == Result || own.Kind == Loaded || own.Kind == Allocation)) {
			continue
		}
		if own.Kind == Undefined {
			r.blur(s.vars[d.Var].Form)
		}
		like := typed(Fresh, v.Type)
		like.Name, like.Hash, like.Site, like.Flags = v.Name, v.Hash, r.iteration, like.Flags|Varies|own.Flags&FromBytes
		s.vars[d.Var] = s.successor(&like, s.vars[d.Var], start)
	}
	for i := range s.cells {
		c := &s.cells[i]
		own := s.Symbol(c.value.Form)
		isNew := c.time > entry.Effects
		if isNew && (own.Kind == Result || own.Kind == Allocation) ||
			!isNew && loop.Stores&s.fieldBit(s.Base(c.address)) == 0 {
			continue
		}
		s.keep(c)
		like := Symbol{Kind: Fresh, Site: r.iteration, A: c.address, Lo: c.lo, Hi: c.hi}
		like.Flags = Varies | (own.Flags|s.symbols[s.Base(c.value)].Flags)&(IsPointer|ToBytes|Untyped|FromBytes)
		c.value = s.successor(&like, c.value)
	}
	r.forgetZeros(s, loop)
	if isLater {
		r.forgetElements(s, entry, loop)
	}
}

// successor makes the symbol for what a variable holds in any iteration, given what it has held.
func (t *Table) successor(like *Symbol, held ...Value) Value {
	how := computedFrom
	if like.Flags.Has(IsPointer) {
		how = copyOf
	}
	v := t.intern(like)
	for _, earlier := range held {
		t.link(v.Form, earlier, how)
	}
	return v
}

// forgetZeros takes it that a loop has set what it may set of a cleared object, though its first iteration has not.
//
//	int seen[4] = {0};
//	for (i = 0; i < 4; i++)
//		if (i > 0)
//			seen[i] = 1;
func (r *Run) forgetZeros(s *State, loop *ir.Loop) {
	var room [maxClobbers]clobber
	for _, c := range append(room[:0], s.clobbers...) {
		fields := loop.Stores
		if s.fieldBit(c.object) != ir.ElementBit { // a store to its elements would have named it
			fields &^= ir.ElementBit
		}
		if c.isZero && fields != 0 {
			s.addClobber(clobber{object: c.object, site: r.iteration, fields: fields})
		}
	}
}

// forgetElements takes it that a loop which has set an element in its first iteration sets any of them.
//
//	for (i = 0; i < 12; i++)
//		sq[i] = i * i;
//	return sq[11]; // set, though only sq[0] was seen to be
func (r *Run) forgetElements(s, entry *State, loop *ir.Loop) {
	if !loop.StoresElements {
		return
	}
	var room [maxCells]clobber
	changes := room[:0]
	for _, c := range s.cells {
		if c.time <= entry.Effects {
			continue
		}
		base := s.Base(c.address)
		switch own := s.Symbol(base); {
		case own.Kind == Member && !own.Flags.Has(Aggregate):
			// It is a field of an element, unless its structure is no array.
			if array := s.Symbol(s.Base(own.A)); array.Flags.Has(Unfilled|Aggregate) &&
				loop.Moving&s.fieldBit(base) != 0 {
				changes = append(changes, clobber{object: s.Base(own.A), fields: s.fieldBit(base)})
			}
		case own.Kind != Local && own.Kind != Global || own.Flags.Has(Aggregate):
			changes = append(changes, clobber{object: base, fields: s.fieldBit(base) | ir.ElementBit})
		}
	}
	for _, c := range changes {
		c.site = r.iteration
		s.clobber(c)
	}
}

// distanceMoved returns the symbol for how far a variable has moved. Variables that move in step share it.
func (r *Run) distanceMoved(loop *ir.Loop, d *ir.Induction) Value {
	variables := r.Function.Variables
	inStep := func(other ir.Induction) bool { return other.Direction != 0 && other.Steps == d.Steps }
	cursor := slices.IndexFunc(loop.Assigned, func(other ir.Induction) bool {
		return other.Direction > 0 && other.Stride == 1 && variables[other.Var].Type.Kind == ctype.Pointer
	})
	// A cursor and what is left of its length often move by the same amounts at different places.
	if cursor >= 0 && d.Direction < 0 && model.IsLengthName(variables[d.Var].Name) &&
		!slices.ContainsFunc(loop.Assigned, func(other ir.Induction) bool {
			return other.Direction > 0 && inStep(other)
		}) {
		return r.distanceMoved(loop, &loop.Assigned[cursor])
	}
	v := &variables[loop.Assigned[slices.IndexFunc(loop.Assigned, inStep)].Var]
	moved := r.intern(&Symbol{
		Kind: Step, Site: r.iteration, Hash: v.Hash, Name: v.Name, Flags: Varies, Hi: ctype.MaxLong,
	})
	// Whoever decides when the loop ends decides how far it gets.
	for _, at := range loop.Exits {
		if id := r.Function.Blocks[at].Guard; r.Function.Guards[id].Role != ir.Check {
			r.link(moved.Form, r.guards[id].x, countedUpTo)
			r.link(moved.Form, r.guards[id].y, countedUpTo)
		}
	}
	return moved
}
