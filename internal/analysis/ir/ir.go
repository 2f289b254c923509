// Package ir lowers a C function to a typed control-flow graph, in one pass over its preprocessed tokens.
//
// As in CIL, expressions have no side effects: assignments, stores and calls are instructions, and "&&", "||", "?:"
// and comparisons are branches. Types come from the project's headers where it has them, and are unknown otherwise.
// Operands are read when their instruction runs, which may be after a call in the same expression. Floating-point
// values, the contents of initialiser lists and inline assembly are unknown values.
package ir

import (
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// Span is a range of the function's tokens as written.
type Span struct{ First, End int32 }

// Join returns the smallest span that holds both.
func (s Span) Join(other Span) Span { return Span{min(s.First, other.First), max(s.End, other.End)} }

// Contains reports whether a span holds all of another.
func (s Span) Contains(inner Span) bool { return s.First <= inner.First && inner.End <= s.End }

// Place is where something stands: its tokens, and a name that is the same in an edited function.
type Place struct {
	Span
	Site uint32
}

// Op is the operation of an expression.
type Op uint8

// The operations, with the fields that each uses.
const (
	Const   Op = iota // Value
	Named             // a constant whose value is unknown: Name
	Var               // the variable numbered Value
	Addr              // its address
	Global            // the address of Name, which has Value bytes if that is known
	String            // the address of the literal Name, which has Value bytes
	Member            // the address of Field in the structure at X
	Load              // what is at X
	Convert           // X as Type
	Advance           // the pointer X, plus Y elements of Value bytes
	Diff              // the elements of Value bytes from the pointer Y to X
	Add
	Sub
	Mul
	Div
	Mod
	Shl
	Shr
	And
	Or
	Xor
	Undo    // X less Value, which gives back what a postfix operator has just changed
	Unknown // any value of Type that may depend on X and Y
	jumps   // a condition that has been lowered to branches
)

// Expr is an expression without side effects.
type Expr struct {
	Place
	Op Op
	// IsExact is set if Value is a size that is not an estimate.
	IsExact bool
	// IsSubscript marks an Advance that was written with brackets.
	IsSubscript bool
	// Index is the place of a member among its structure's fields, or -1.
	Index int16
	Hash  uint32
	X, Y  *Expr
	Type  *ctype.Type
	Value int64
	Name  string
	Field *ctype.Field
	// Object is the project's function or variable that a Global names, or nil.
	Object *Object

	// excess is what a constant of 64 bits has lost by being scaled down to Value.
	excess int64
}

// InstrOp is the operation of an instruction.
type InstrOp uint8

// The instructions.
const (
	Assign  InstrOp = iota // X, a Var or a Load, gets Y
	Declare                // the variable X comes to life without a value. Y is its size if that is no constant
	Clear                  // the variable X is filled by an initialiser: with zeros if Y is nil
	Eval                   // X is computed for nothing
	Invoke                 // Call is made, and any X gets its result
	Edited                 // the code from here on differs from the original's
)

// Instr is one instruction.
type Instr struct {
	Place
	Op InstrOp
	// IsInitial marks an assignment that is a variable's initialiser.
	IsInitial bool
	X, Y      *Expr
	Call      *Call
}

// Call is a call of a function, or a use of a macro that was not expanded.
type Call struct {
	Place
	Name string
	// Target is the pointer that is called, or nil.
	Target *Expr
	Args   []*Expr
	Type   *ctype.Type
	// Params has the parameters' types, if they are known.
	Params []*ctype.Type
	// Model is the library's model, or else a guess. Definition is the project's function, or 0.
	Model      *model.Function
	Definition project.ID
	// MayLeave marks a macro that may return from the function, and so check its arguments.
	MayLeave bool
	// Guard stands for what the call ensures.
	Guard GuardID
}

// Relation is how a branch compares.
type Relation uint8

// The relations.
const (
	Equal Relation = iota
	Less
	// Unordered is a comparison that the analysis does not follow.
	Unordered
)

// Exit is how a block ends.
type Exit uint8

// The exits.
const (
	Stop   Exit = iota // control goes no further
	Jump               // to Succs[0]
	Branch             // to Succs[0] if X and Y are in Relation, else to Succs[1]
	Switch             // on X, to one of Cases, else to Succs[0]
	Return             // with X, if there is one
)

// Case is one label of a switch.
type Case struct {
	Value *Expr // nil for a range
	To    int32
}

// Block is a basic block.
type Block struct {
	// Place is that of its exit.
	Place
	Exit     Exit
	Relation Relation
	// IsUnsigned marks a comparison of unsigned numbers.
	IsUnsigned bool
	// HasDefault is set for a switch with a default label.
	HasDefault bool
	Guard      GuardID
	// Rejection is the jump that ends the error branch which this block starts. It is empty for other blocks.
	Rejection Span
	X, Y      *Expr
	Succs     [2]int32
	Cases     []Case
	// Live has a bit for each of the first 64 variables that may be read before it is assigned.
	Live uint64
	// Loop is the loop that the block heads, or nil.
	Loop *Loop
	// Name is the same for the block in an edited function, unless the edit is at its start.
	Name uint32
	// Leads is set by [Function.MarkPathsTo].
	Leads bool
	// Rank is its place in Function.Order.
	Rank int32

	first, end int32
	kills      uint64
}

// GuardID numbers a function's guards, from 1.
type GuardID int16

// Role is what a condition is for.
type Role uint8

// The roles.
const (
	Choice    Role = iota // it picks between ordinary branches
	Check                 // it leads to an error branch
	Leave                 // it leads to a return, a break or a continue that is no error
	Clamp                 // it leads to one assignment, or picks a value
	Repeat                // it keeps a loop going
	Assertion             // the program says that it always holds
	Callee                // it is a call, which may check its arguments
)

func (r Role) String() string {
	return [...]string{"choice", "check", "leave", "clamp", "repeat", "assertion", "callee"}[r]
}

// Guard is a condition, or a call, from which facts follow.
type Guard struct {
	Span
	Role Role
	// Test is the guard that tests a call's result, or 0.
	Test GuardID
	// IsSoleExit marks the condition of a loop that has no other ordinary way out.
	IsSoleExit bool
	// Aborts is set if its branch ends the program, and Complains if the branch has a message.
	Aborts, Complains bool
	// Exit is the jump that its branch ends in, if any.
	Exit Span
}

// Variable is a parameter, a local variable or a temporary.
type Variable struct {
	Name string
	Hash uint32
	Type *ctype.Type
	// Span is its whole declaration.
	Span Span
	// InMemory is set if its address is taken, or it is an aggregate.
	InMemory bool
	IsStatic bool
	// HasCleanup is set if an attribute may release it when it goes out of scope.
	HasCleanup bool
	// Assignments counts the plain assignments to it after its declaration.
	Assignments int32
	// Table is what its initialiser puts in an array, or nil.
	Table *Table

	bytes    *Expr
	fromCall GuardID
}

// Function is a lowered function.
type Function struct {
	Name    string
	Returns *ctype.Type
	// Variables starts with the Params parameters.
	Variables []Variable
	Params    int
	Blocks    []Block
	// Order lists the reachable blocks in reverse postorder.
	Order  []int32
	Guards []Guard
	// IsEditedAtEntry is set if the heading differs from the original's.
	IsEditedAtEntry bool
	// Initials lists the values in its initialiser lists.
	Initials []Initial

	instrs []Instr
	exprs  slab[Expr]
	calls  slab[Call]
	types  slab[ctype.Type]
	// arguments has room for the first few of each call.
	arguments []*Expr
	// preds lists, by rank, the ranks of the blocks that lead to each, if there are loops.
	preds [][]int32
}

// Instrs returns a block's instructions.
func (f *Function) Instrs(b *Block) []Instr { return f.instrs[b.first:b.end] }

// slab hands out values from chunks that it can use again.
type slab[T any] struct {
	chunks [][]T
	used   int
}

const chunkSize = 32

func (s *slab[T]) add(value T) *T {
	chunk := s.used / chunkSize
	if chunk == len(s.chunks) {
		s.chunks = append(s.chunks, make([]T, chunkSize))
	}
	slot := &s.chunks[chunk][s.used%chunkSize]
	*slot = value
	s.used++
	return slot
}

// CallNamed returns the first call of a function, or nil.
func (f *Function) CallNamed(name string) *Call {
	for i := range f.instrs {
		if call := f.instrs[i].Call; call != nil && call.Name == name {
			return call
		}
	}
	return nil
}

// Symbol spells a binary operation. It is empty for any other.
func (op Op) Symbol() string {
	if op < Add || op > Xor {
		return ""
	}
	return [...]string{"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"}[op-Add]
}

// HasInstr reports whether an instruction that starts in some tokens passes a test.
func (f *Function) HasInstr(span Span, passes func(*Instr) bool) bool {
	for i := range f.instrs {
		if own := &f.instrs[i]; span.First <= own.First && own.First < span.End && passes(own) {
			return true
		}
	}
	return false
}

// EachExpr visits every expression, before its operands. around is the code that it is a part of.
func (f *Function) EachExpr(visit func(e *Expr, around Span)) {
	var walk func(e *Expr, around Span)
	walk = func(e *Expr, around Span) {
		if e != nil {
			if visit(e, around); e.Op != Convert {
				around = e.Span
			}
			walk(e.X, around)
			walk(e.Y, around)
		}
	}
	for _, at := range f.Order {
		b := &f.Blocks[at]
		for _, i := range f.Instrs(b) {
			walk(i.X, i.Span)
			walk(i.Y, i.Span)
			if i.Call != nil {
				walk(i.Call.Target, i.Call.Span)
				for _, argument := range i.Call.Args {
					walk(argument, i.Call.Span)
				}
			}
		}
		walk(b.X, b.Span)
		walk(b.Y, b.Span)
	}
}
