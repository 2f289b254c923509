package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Cause is what it takes to get somewhere. The order is from the most ordinary.
type Cause uint8

// The causes.
const (
	Ordinary Cause = iota
	BadInput
	FailedCall
)

// Trigger names a cause as samples do.
func (c Cause) Trigger() schema.Trigger {
	return [...]schema.Trigger{schema.TriggerAlways, schema.TriggerInput, schema.TriggerFailure}[c]
}

// State is what is known on some paths.
type State struct {
	*Table
	vars     []Value
	facts    []fact
	cells    []cell
	clobbers []clobber
	// Marks is the typestate.
	Marks []Mark
	path
}

// path is the part of a state that is copied as it is.
type path struct {
	factMask, relationMask uint64
	nesting, tries         int8
	// Edited is set once the path has met the edit.
	Edited bool
	// Cause is set once the path has entered an error branch. CauseEdge led there, and Rejection ends the branch.
	Cause     Cause
	CauseEdge Edge
	Rejection ir.Span
	// Unheeded is the cause of an error that the path has gone on from as if there had been none.
	Unheeded Cause
	// HasLimit is set if a guard has compared with a number so large that it must be about overflow.
	HasLimit bool
	// IsDoubtful is set if the path has branched on a joined value, or passed a switch without a default.
	IsDoubtful bool
	// Permission is the edge by which a check of the caller's rights was passed, or 0.
	Permission Edge
	// Effects counts the stores and the calls that may have changed memory.
	Effects int32
	// tested is the value at the last branch.
	tested Value
	trail  *decision
}

// decision is one branch on a path, which links to the one before.
type decision struct {
	earlier *decision
	edge    Edge
	// isLater is set for a decision after the edit.
	isLater bool
}

func (s *State) copyFrom(other *State) {
	s.Table, s.path = other.Table, other.path
	s.vars, s.facts = append(s.vars[:0], other.vars...), append(s.facts[:0], other.facts...)
	s.cells, s.clobbers = append(s.cells[:0], other.cells...), append(s.clobbers[:0], other.clobbers...)
	s.Marks = append(s.Marks[:0], other.Marks...)
}

// Trigger says what it takes to get to the state.
func (s *State) Trigger() schema.Trigger { return max(s.Cause, s.Unheeded).Trigger() }

// Var returns the value of a variable, or its address if it is in memory.
func (s *State) Var(number int32) Value { return s.vars[number] }

// Holder returns the number of the last variable that has a value, or -1.
func (s *State) Holder(v Value) int {
	for number, own := range slices.Backward(s.vars) {
		if own == v {
			return number
		}
	}
	return -1
}

// MarkKind is a state that a resource can be in.
type MarkKind uint8

// The kinds of mark.
const (
	Acquired     MarkKind = iota // it was allocated or opened here
	Freed                        // it is gone
	Dropped                      // a reference to it was given back
	Retained                     // a reference to it was taken
	Locked                       // it is held
	Unlocked                     // it was given back without having been taken here
	Waited                       // the work that it stands for has ended
	Unterminated                 // it was filled with text that may have no terminator
	Terminated                   // it was Unterminated, and has been given a terminator
	Vetted                       // a function that is not understood was asked about it
	NoDots                       // a path in which ".." was looked for
)

// Mark is the typestate of one value.
type Mark struct {
	Kind MarkKind
	// Maybe is set if it holds on only some of the joined paths, and Guessed if it rests on a name.
	Maybe, Guessed bool
	// IsHandle marks a resource that is no plain memory.
	IsHandle bool
	// Escaped is set once an acquired value has been stored where it outlives the function.
	Escaped bool
	Guard   ir.GuardID
	// Lent is the site of the last call that was given an acquired value.
	Lent    uint32
	Subject Value
	Span    ir.Span
}

// Mark returns a value's mark of a kind, or nil. The pointer is good until the marks change.
func (s *State) Mark(kind MarkKind, subject Value) *Mark {
	for i := range s.Marks {
		if m := &s.Marks[i]; m.Kind == kind && m.Subject == subject {
			return m
		}
	}
	return nil
}

// maxMarks bounds a state's marks. The oldest go first.
const maxMarks = 32

func (s *State) mark(m Mark) {
	if m.Subject.Form == 0 {
		return
	}
	s.unmark(m.Kind, m.Subject)
	if len(s.Marks) == maxMarks {
		s.Marks = slices.Delete(s.Marks, 0, 1)
	}
	s.Marks = append(s.Marks, m)
}

func (s *State) unmark(kind MarkKind, subject Value) (had bool) {
	for i := range s.Marks {
		if s.Marks[i].Kind == kind && s.Marks[i].Subject == subject {
			s.Marks = slices.Delete(s.Marks, i, i+1)
			return true
		}
	}
	return false
}

// Vetting returns the mark of a call that may have checked one of a value's symbols, or nil.
func (s *State) Vetting(v Value) *Mark {
	for i := len(s.Marks) - 1; i >= 0; i-- {
		m := &s.Marks[i]
		if m.Kind != Vetted || s.Mask(m.Subject)&s.Mask(v) == 0 {
			continue
		}
		for _, term := range s.Terms(v.Form) {
			if s.Times(m.Subject, term.Symbol) != 0 {
				return m
			}
		}
	}
	return nil
}
