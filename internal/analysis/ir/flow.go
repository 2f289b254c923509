package ir

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
)

// Loop is a natural loop.
type Loop struct {
	// Blocks lists its blocks in reverse postorder, from its head.
	Blocks []int32
	// Site is the same for the loop in most edits of the function.
	Site uint32
	// Span is its condition, or else its first code.
	Span Span
	// Assigned lists the variables that it assigns.
	Assigned []Induction
	// Stores has the [FieldBit] of each field and variable in memory that it assigns.
	Stores uint64
	// StoresElements is set if it stores at an index or through a variable's pointer, and Moving has the bits of the
	// fields that it stores so.
	StoresElements bool
	Moving         uint64
	// Exits lists the branches that can leave it.
	Exits []int32
	// Limits lists the tests that keep its counters from growing.
	Limits []Limit
}

// Induction says how a loop changes a variable.
type Induction struct {
	Var int32
	// Direction is 1 if it is only ever added to, -1 if it is only subtracted from, and otherwise 0.
	Direction int64
	// Stride is the bytes of one step of a pointer, or 1.
	Stride int64
	// Steps is the same for two variables that change by the same amounts in the same blocks.
	Steps uint32
	// IsUnitStep is set if its only assignment adds one.
	IsUnitStep bool
	// Span is its last assignment in the loop.
	Span Span

	// block holds that assignment.
	block int32
}

// FieldBit is the bit that stands for a name in a set of fields.
func FieldBit(hash uint32) uint64 { return 2 << (hash % 63) }

// ElementBit stands for all that has no name, such as the elements behind a pointer.
const ElementBit = 1

func (b *Block) eachSucc(visit func(*int32)) {
	switch b.Exit {
	case Branch:
		visit(&b.Succs[1])
		visit(&b.Succs[0])
	case Jump, Switch:
		visit(&b.Succs[0])
		for i := len(b.Cases) - 1; i >= 0; i-- {
			visit(&b.Cases[i].To)
		}
	case Stop, Return:
	}
}

// analyseFlow orders the blocks, and finds the loops and the live variables.
func (f *Function) analyseFlow() {
	const unseen, open = 0, -1
	var visit func(int32)
	visit = func(at int32) {
		b := &f.Blocks[at]
		b.Rank = open
		b.eachSucc(func(next *int32) {
			*next = f.threaded(*next)
			if f.Blocks[*next].Rank == unseen {
				visit(*next)
			}
		})
		f.Order = append(f.Order, at)
	}
	visit(0)
	slices.Reverse(f.Order)
	for rank, at := range f.Order {
		b := &f.Blocks[at]
		b.Rank = int32(rank)
		for _, i := range f.Instrs(b) {
			if b.Name == 0 && i.Op != Edited {
				b.Name = i.Site
			}
		}
		b.Name = cmp.Or(b.Name, b.Site)
	}
	f.findLiveness(f.findLoops())
}

// threaded follows the jumps of empty blocks.
func (f *Function) threaded(at int32) int32 {
	const most = 16 // an empty loop would never end
	for range most {
		b := &f.Blocks[at]
		if b.Exit != Jump || b.first != b.end || b.Rejection != (Span{}) || b.Name != 0 {
			break
		}
		at = b.Succs[0]
	}
	return at
}

func (f *Function) findLoops() (found bool) {
	for _, at := range f.Order {
		f.Blocks[at].eachSucc(func(next *int32) { found = found || f.Blocks[*next].Rank <= f.Blocks[at].Rank })
	}
	if !found {
		return false
	}
	f.preds = slices.Grow(f.preds[:0], len(f.Order))[:len(f.Order)]
	preds := f.preds
	for rank := range preds {
		preds[rank] = preds[rank][:0]
	}
	for rank, at := range f.Order {
		f.Blocks[at].eachSucc(func(next *int32) {
			to := f.Blocks[*next].Rank
			preds[to] = append(preds[to], int32(rank))
		})
	}
	// member holds, by rank, one more than the rank of the head of the loop being collected.
	member := make([]int32, len(f.Order))
	for head := range int32(len(f.Order)) {
		if slices.ContainsFunc(preds[head], func(from int32) bool { return from >= head }) {
			f.collectLoop(head, preds, member)
		}
	}
	return true
}

func (f *Function) collectLoop(head int32, preds [][]int32, member []int32) {
	ranks := []int32{head}
	member[head] = head + 1
	for i := 0; i < len(ranks); i++ {
		for _, from := range preds[ranks[i]] {
			if from > head && member[from] != head+1 {
				member[from] = head + 1
				ranks = append(ranks, from)
			}
		}
	}
	slices.Sort(ranks)
	loop, ordinaryExits := &Loop{Blocks: ranks}, 0
	for i, rank := range ranks {
		at := f.Order[rank]
		loop.Blocks[i] = at
		b := &f.Blocks[at]
		f.noteAssignments(loop, b)
		leaves := false
		b.eachSucc(func(next *int32) { leaves = leaves || member[f.Blocks[*next].Rank] != head+1 })
		if leaves && b.Guard != 0 {
			loop.Exits = append(loop.Exits, at)
			if role := f.Guards[b.Guard].Role; role != Check && role != Assertion {
				ordinaryExits++
			}
		}
	}
	for _, at := range loop.Exits {
		g := &f.Guards[f.Blocks[at].Guard]
		g.IsSoleExit = ordinaryExits == 1 && g.Role != Check && g.Role != Assertion
	}
	f.findLimits(loop)
	first := &f.Blocks[loop.Blocks[0]]
	loop.Span = first.Span
	if instrs := f.Instrs(first); first.Exit != Branch && len(instrs) > 0 {
		loop.Span = instrs[0].Span
	}
	loop.Site, first.Loop = cpp.Mix(first.Name, 0), loop
}

func (f *Function) noteAssignments(loop *Loop, b *Block) {
	for _, i := range f.Instrs(b) {
		if i.X == nil || i.Op == Eval {
			continue
		}
		if i.X.Op == Load {
			loop.Stores |= storeBit(i.X.X)
			if isElement(i.X.X) {
				loop.StoresElements, loop.Moving = true, loop.Moving|storeBit(i.X.X)
			}
			continue
		}
		v := &f.Variables[i.X.Value]
		if v.InMemory {
			loop.Stores |= FieldBit(v.Hash)
			continue
		}
		direction, stride, amount := stepOf(&i)
		at := slices.IndexFunc(loop.Assigned, func(d Induction) bool { return int64(d.Var) == i.X.Value })
		isUnitStep := at < 0 && direction > 0 && amount == 1
		if at < 0 {
			at = len(loop.Assigned)
			loop.Assigned = append(loop.Assigned, Induction{
				Var: int32(i.X.Value), Direction: direction, Stride: stride,
			})
		}
		d := &loop.Assigned[at]
		if d.Direction != direction {
			d.Direction = 0
		}
		d.Steps += amount * (cpp.Mix(uint32(b.Rank), 0) | 1)
		d.Span, d.IsUnitStep, d.block = i.Span, isUnitStep, f.Order[b.Rank]
	}
}

// isElement reports whether an address may be another one in each iteration.
func isElement(address *Expr) bool {
	isField := false
	for ; address.Op == Member || address.Op == Convert; address = address.X {
		isField = isField || address.Op == Member
	}
	return address.Op == Advance && (address.Y.Op != Const || isElement(address.X)) || address.Op == Undo ||
		address.Op == Var && !isField
}

func storeBit(address *Expr) uint64 {
	for address.Op == Advance || address.Op == Convert {
		address = address.X
	}
	if address.Op == Member || address.Op == Addr || address.Op == Global {
		return FieldBit(address.Hash)
	}
	return ElementBit
}

// stepOf reads an assignment as "v += amount" or "v -= amount". Amounts that are constants add up.
func stepOf(i *Instr) (direction, stride int64, amount uint32) {
	e := i.Y
	if i.Op != Assign {
		return 0, 1, 0
	}
	for e.Op == Convert {
		e = e.X
	}
	if e.Op != Add && e.Op != Sub && e.Op != Advance || e.X.Op != Var || e.X.Value != i.X.Value {
		return 0, 1, 0
	}
	direction, stride = 1, 1
	if e.Op == Advance {
		stride = max(e.Value, -e.Value)
	}
	if e.Op == Sub || e.Op == Advance && e.Value < 0 {
		direction = -1
	}
	if e.Y.Op == Const && e.Y.Value < 0 {
		return -direction, stride, uint32(-e.Y.Value)
	}
	return direction, stride, shapeOf(e.Y)
}

func shapeOf(e *Expr) uint32 {
	switch {
	case e == nil:
		return 0
	case e.Op == Const:
		return uint32(e.Value)
	case e.Op == Convert:
		return shapeOf(e.X)
	case e.Op == Add:
		return shapeOf(e.X) + shapeOf(e.Y)
	}
	return cpp.Mix(cpp.Mix(uint32(e.Op)+e.Hash, uint32(e.Value)), shapeOf(e.X)+3*shapeOf(e.Y))
}

// Reads returns the set of the first 64 variables that an expression names.
func (e *Expr) Reads() (set uint64) {
	for ; e != nil; e = e.X {
		if e.Op == Var || e.Op == Addr {
			return set | 1<<e.Value
		}
		if e.Y != nil {
			set |= e.Y.Reads()
		}
	}
	return set
}

// Loads reports whether an expression reads through a pointer.
func (e *Expr) Loads() bool { return e != nil && (e.Op == Load || e.X.Loads() || e.Y.Loads()) }

// Effect returns the variables that an instruction reads, and those whose value it replaces.
func (f *Function) Effect(i *Instr) (reads, kills uint64) {
	reads = i.Y.Reads()
	if i.Call != nil {
		reads |= i.Call.Target.Reads()
		for _, argument := range i.Call.Args {
			reads |= argument.Reads()
		}
	}
	if i.Op != Eval && i.X != nil && i.X.Op == Var && (i.Op == Declare || !f.Variables[i.X.Value].InMemory) {
		return reads, 1 << i.X.Value
	}
	return reads | i.X.Reads(), 0
}

func (f *Function) findLiveness(hasLoops bool) {
	for _, at := range f.Order {
		b := &f.Blocks[at]
		b.Live = b.X.Reads() | b.Y.Reads()
		instrs := f.Instrs(b)
		for i := len(instrs) - 1; i >= 0; i-- {
			reads, kills := f.Effect(&instrs[i])
			b.Live, b.kills = b.Live&^kills|reads, b.kills|kills
		}
	}
	for changed := true; changed; {
		changed = false
		for _, at := range slices.Backward(f.Order) {
			b := &f.Blocks[at]
			live := b.Live
			b.eachSucc(func(next *int32) { live |= f.Blocks[*next].Live &^ b.kills })
			changed, b.Live = changed || hasLoops && live != b.Live, live
		}
	}
}

// IsReadAfter reports whether the value that an instruction of a block gives a variable may be read.
func (f *Function) IsReadAfter(b *Block, at int) bool {
	instrs := f.Instrs(b)
	bit := uint64(1) << instrs[at].X.Value
	for i := at + 1; i < len(instrs); i++ {
		if reads, kills := f.Effect(&instrs[i]); reads&bit != 0 || kills&bit != 0 {
			return reads&bit != 0
		}
	}
	live := b.X.Reads() | b.Y.Reads()
	b.eachSucc(func(next *int32) { live |= f.Blocks[*next].Live })
	return live&bit != 0
}

// MarkPathsTo sets Leads in the blocks from which one of the wanted instructions can be reached.
func (f *Function) MarkPathsTo(isWanted func(*Instr) bool) {
	for _, at := range f.Order {
		b := &f.Blocks[at]
		for i := b.first; i < b.end && !b.Leads; i++ {
			b.Leads = isWanted(&f.instrs[i])
		}
	}
	for changed := true; changed; {
		changed = false
		for _, at := range slices.Backward(f.Order) {
			if b := &f.Blocks[at]; !b.Leads {
				b.eachSucc(func(next *int32) { b.Leads = b.Leads || f.Blocks[*next].Leads })
				changed = changed || b.Leads
			}
		}
	}
}

// Stores returns the [FieldBit] of each field that the function assigns.
func (f *Function) Stores() (fields uint64) {
	for i := range f.instrs {
		if own := &f.instrs[i]; own.Op == Assign && own.X.Op == Load {
			fields |= storeBit(own.X.X)
		}
	}
	return fields
}
