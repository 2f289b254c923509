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
	index                  factIndex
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
