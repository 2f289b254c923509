package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// Checker states the obligations of one family of weaknesses. Its functions, any of which may be nil, are told of what
// a run meets. They look at [Run.State], and change nothing in it but marks of their own.
type Checker struct {
	// Family names the folder that it lies in.
	Family string
	// Rules lists the names that its findings have.
	Rules []string

	// Branch and Result keep the checker's marks, and so are told of every path.
	Branch func(*Run, *Branch)
	Result func(*Run, *CallResult)

	// The others state obligations. In a variant they are told only of what follows the edit.
	Access     func(*Run, *Access)
	Arithmetic func(*Run, *Arithmetic)
	Use        func(*Run, *Use)
	Store      func(*Run, *Store)
	// Keep is told of a store to a field or a global once the path has tested or replaced it for the last time.
	Keep      func(*Run, *Store)
	Call      func(*Run, *Call)
	Release   func(*Run, *Release)
	Locking   func(*Run, *Locking)
	Iteration func(*Run, *Iteration)
	Exit      func(*Run, *Exit)
}

// Checkers is a set of checkers.
type Checkers []*Checker

// Access is a read or a write of memory, or a call through a pointer.
type Access struct {
	ir.Place
	// Operand is the argument that gives the address, for an access by a library function.
	Operand       ir.Span
	Address, Size Value
	// Base is the pointer that Address is an offset from, or 0.
	Base Form
	// Element is the size of what the pointer is an array of, or 0 if it is not used as one.
	Element int64
	// Via is set if the access happens in a callee.
	Via *Via

	IsWrite, IsCall bool
	// IsField marks an access to the structure around a field.
	IsField bool
	// IsCopy marks one by a function that is given a size, and IsUnbounded one by a function that copies a whole
	// string.
	IsCopy, IsUnbounded bool
	// IsString marks one that goes on to a terminator, and IsSent one whose bytes leave the program.
	IsString, IsSent bool
	// IsPrefix marks one that goes on to a terminator or a count.
	IsPrefix bool
	// IsHandle marks the use of something opaque, such as a FILE.
	IsHandle bool
	// IsTolerant is set if a null pointer gives an error and no fault, and IsSigned if a negative size does.
	IsTolerant, IsSigned bool
	// IsGuessed is set if it rests on a name, and IsEstimate if the size of an element is not known.
	IsGuessed, IsEstimate bool

	rootElement int64
}

// Arithmetic is an operation on integers, or a conversion of X that may lose its value.
type Arithmetic struct {
	ir.Place
	Op           ir.Op
	X, Y, Result Value
	Type         *ctype.Type
	// Expr is nil, and Via is set, if it happens in a callee.
	Expr *ir.Expr
	Via  *Via
}

// Usage is how a value is used.
type Usage uint8

// The usages.
const (
	UsedAsValue Usage = iota
	UsedAsAddress
	UsedAsArgument
	UsedInCallee
)

// Use is the use of a value that may not have been set.
type Use struct {
	ir.Place
	Value Value
	Usage Usage
}

// Store is an assignment or an initialiser. Address is zero for a variable that is not in memory.
type Store struct {
	ir.Place
	Address, Value Value
	// Instr is the one at At in Block. They are not set for [Checker.Keep].
	Instr *ir.Instr
	Block *ir.Block
	At    int
}

// Call is a call with its arguments evaluated, before it has any effect.
type Call struct {
	*ir.Call
	Values       []Value
	IsSummarised bool
	// Callee is the project's function, or the place that holds the pointer which is called. It may be 0.
	Callee facts.Key
}

// CallResult is a call without a summary, after it has had its effects.
type CallResult struct {
	*Call
	Result Value
}

// Branch is an edge that the path has just taken.
type Branch struct {
	Edge Edge
	// Tested is the operand that is no constant.
	Tested Value
	// Rejects is set if it starts an error branch.
	Rejects bool
	comparison
}

// EachSide visits the symbols of the comparison, each with the sides of its range that the edge is for. A test for
// equality with zero has none.
func (r *Run) EachSide(b *Branch, visit func(symbol Form, sides facts.Sides)) {
	if bad, isFollowed := b.badCase(b.Edge > 0); isFollowed {
		for _, term := range r.Terms(r.Sub(b.x, b.y).Form) {
			if b.relation == ir.Less {
				visit(term.Symbol, sidesOf(bad, term.Times))
			} else if b.x == (Value{}) || b.y == (Value{}) {
				visit(term.Symbol, 0)
			}
		}
	}
}

// Release is the freeing or giving back of Mark.Subject, before the state has the mark.
type Release struct {
	ir.Place
	Mark    Mark
	Operand ir.Span
}

// Locking is the taking or giving back of a lock, before the state has the mark.
type Locking struct {
	ir.Place
	Mark Mark
}

// Iteration is the end of an iteration that stands for all. Head is the state in which it began.
type Iteration struct {
	*ir.Loop
	Head *State
}

// isWatched reports whether the checkers are told of the current path. In a variant, only what follows the edit is new.
func (r *Run) isWatched() bool { return r.Original == nil || r.State.Edited }

// tell passes an event to each checker that has a function for it.
func tell[E any](r *Run, event *E, hook func(*Checker) func(*Run, *E)) {
	for place, c := range r.Checkers {
		if check := hook(c); check != nil {
			r.checker = place
			check(r, event)
		}
	}
}

// events holds the last event of each frequent kind, so that passing one on allocates nothing.
type events struct {
	access      Access
	arithmetic  Arithmetic
	store, kept Store
	call        Call
	values      []Value
	branch      Branch
	result      CallResult
	exit        Exit
}

func (r *Run) branched(b Branch) {
	r.last.branch = b
	tell(r, &r.last.branch, func(c *Checker) func(*Run, *Branch) { return c.Branch })
}

func (r *Run) resulted(call *Call, result Value) {
	r.last.result = CallResult{call, result}
	tell(r, &r.last.result, func(c *Checker) func(*Run, *CallResult) { return c.Result })
}

// kept can happen to any state, as in a join.
func (r *Run) kept(s *State, store Store) {
	current := r.State
	if r.State = s; r.isWatched() {
		r.last.kept = store
		tell(r, &r.last.kept, func(c *Checker) func(*Run, *Store) { return c.Keep })
	}
	r.State = current
}

func (r *Run) accessed(a *Access) {
	if r.isWatched() && !r.isDead {
		r.last.access = *a
		tell(r, &r.last.access, func(c *Checker) func(*Run, *Access) { return c.Access })
	}
}

func (r *Run) arithmetic(a Arithmetic) {
	r.last.arithmetic = a
	if r.isWatched() {
		tell(r, &r.last.arithmetic, func(c *Checker) func(*Run, *Arithmetic) { return c.Arithmetic })
	}
}

func (r *Run) use(at ir.Place, v Value, how Usage) {
	if r.Flags(v).Has(IsUndefined|MayBeUnset) && r.isWatched() {
		tell(r, &Use{at, v, how}, func(c *Checker) func(*Run, *Use) { return c.Use })
	}
}

func (r *Run) stored(s *Store) {
	if r.isWatched() {
		r.last.store = *s
		tell(r, &r.last.store, func(c *Checker) func(*Run, *Store) { return c.Store })
	}
}

func (r *Run) called(call *Call) {
	if r.isWatched() {
		r.last.values = append(r.last.values[:0], call.Values...)
		r.last.call = *call
		r.last.call.Values = r.last.values
		tell(r, &r.last.call, func(c *Checker) func(*Run, *Call) { return c.Call })
	}
}

func (r *Run) released(release *Release) {
	if r.isWatched() {
		tell(r, new(*release), func(c *Checker) func(*Run, *Release) { return c.Release })
	}
}

func (r *Run) locking(l *Locking) {
	if r.isWatched() {
		tell(r, new(*l), func(c *Checker) func(*Run, *Locking) { return c.Locking })
	}
}

func (r *Run) repeated(i *Iteration) {
	if r.isWatched() {
		tell(r, new(*i), func(c *Checker) func(*Run, *Iteration) { return c.Iteration })
	}
}

func (r *Run) returned(e *Exit) {
	if r.isWatched() {
		r.last.exit = *e
		tell(r, &r.last.exit, func(c *Checker) func(*Run, *Exit) { return c.Exit })
	}
}
