package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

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
	Unterminated                 // it was filled with text that may have no terminator
	Terminated                   // it was Unterminated, and has been given a terminator
	Vetted                       // a function that is not understood was asked about it
	coreMarks
)

var markKinds = coreMarks

// NewMarkKind makes a kind of mark that belongs to one checker, which alone sets and reads it. Call it when the
// checker's package starts. The interpreter only carries such marks along paths and through joins.
func NewMarkKind() MarkKind {
	markKinds++
	return markKinds - 1
}

// SetMark puts a checker's own mark on the current path.
func (r *Run) SetMark(m Mark) { r.State.mark(m) }

// ClearMarks takes a checker's own marks of a kind off the current path.
func (r *Run) ClearMarks(kind MarkKind) {
	r.State.Marks = slices.DeleteFunc(r.State.Marks, func(m Mark) bool { return m.Kind == kind })
}

// FirstMark returns the oldest mark of a kind, whatever its subject, or nil.
func (s *State) FirstMark(kind MarkKind) *Mark {
	if at := slices.IndexFunc(s.Marks, func(m Mark) bool { return m.Kind == kind }); at >= 0 {
		return &s.Marks[at]
	}
	return nil
}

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

// Retention returns the mark of a reference that was taken to an object, or on the counter in it, or nil.
func (s *State) Retention(object Value) *Mark {
	for i := range s.Marks {
		m := &s.Marks[i]
		if own := s.Symbol(m.Subject.Form); m.Kind == Retained &&
			(m.Subject == object || own.Kind == Member && own.A == object) {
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
