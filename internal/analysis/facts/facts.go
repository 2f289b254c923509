// Package facts solves what holds in a whole project, from what each of its functions does by itself.
//
// Parameters, results, fields (by record type) and globals are the nodes of a value-flow graph. Each gets two answers:
// a range that holds every value which it can have, and, for each [Cause], the values that were seen to get there. The
// first shows a guard to be redundant, and the second shows it to be needed. Relations, such as that one field is the
// length of another, are guessed by their writers and discarded if one writer does not keep them, as in Houdini.
//
// It knows no C. It is flow- and context-insensitive, and all objects of one type share their fields.
package facts

import (
	"math"

	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Cause is where a value is from.
type Cause uint8

// The causes. Those before Failure are outside the project.
const (
	Data     Cause = iota // a file, a socket, the environment, or a buffer that another program passes
	Argument              // any other argument of a public function
	Foreign               // code that the project does not show
	Failure               // a call that has failed
	Literal               // a constant in the code
	causes
)

func (c Cause) String() string {
	return [...]string{"data", "argument", "foreign", "failure", "literal"}[c]
}

// IsOutside reports whether the project does not choose the cause's values.
func (c Cause) IsOutside() bool { return c < Failure }

// Causes lists them all, from the most telling.
var Causes = [causes]Cause{Data, Argument, Foreign, Failure, Literal}

// Sides is a set of the ends of a range.
type Sides uint8

// The sides.
const (
	Below Sides = 1 << iota
	Above
)

// Transfer is what a flow carries. A pointer's content is what it points to, through any number of pointers.
type Transfer uint8

// The transfers.
const (
	Bounds  Transfer = iota // any value within the limit, of no known cause
	Exact                   // the value and the content, and with them the range
	Copy                    // the same, where another flow gives the range
	Derived                 // a value that is computed from the value
	Loaded                  // a value that is read or computed from the content
	Stored                  // content that is made from the value
	Shared                  // content that is made from the content
)

// Flow says that one place gets something from another.
type Flow struct {
	From, To Key
	// Limit holds all that it can deliver.
	Limit Interval
	// Offset and Times give the value of a copy: Times*From + Offset. For a flow from content, Offset is the size of
	// the smallest array that it passes through, or 0.
	Offset int32
	Times  int16
	How    Transfer
	// Checked has the sides on which a guard has compared the value with another on its way.
	Checked Sides
	// Function and At, which is a byte of its text, say where it happens.
	Function project.ID
	At       int32
}

// Use is a way in which a function treats a place.
type Use uint8

// The uses.
const (
	RejectsLow  Use = iota // it gives up if the value is too small
	RejectsHigh            // or too large
	TestsZero
	Frees
	Counts // it adds to a field
	uses
)

// Endless is the length of a text that nothing cuts short.
const Endless = math.MaxUint16

// Fact is what is known of one place. The zero value has an empty range, which no place keeps.
type Fact struct {
	// Range holds every value that it can have.
	Range Interval
	// Seen holds, by cause, the values that were seen to reach it.
	Seen [causes]Interval
	// Content says, by cause, whether what it points to may be from there.
	Content [Failure]bool
	// Unchecked has the sides on which some value from outside arrives that was compared with no other.
	Unchecked Sides
	// Raw has those of them on which it also arrives as it was read, with nothing added.
	Raw Sides
	// IsDirect is set if a value from outside arrives as it was read, so that its range is no estimate.
	IsDirect bool
	// Grows has the sides towards which some code counts it on from its own value.
	Grows Sides
	// IsKept is set for a relation that all who could break it have shown.
	IsKept bool
	// Longest is the length of the longest text from outside that arrives as it was read, up to [Endless].
	Longest uint16
	// Uses counts functions.
	Uses [uses]uint8
}

// hash is much quicker than a map's, which takes each float by itself.
func (f *Fact) hash() uint64 {
	hash := syntax.Mix(1, f.Range.bits())
	for _, seen := range f.Seen {
		hash = syntax.Mix(hash, seen.bits())
	}
	small := uint64(f.Longest)<<6 | uint64(f.Unchecked<<4|f.Raw<<2|f.Grows)
	for _, is := range [...]bool{f.Content[Data], f.Content[Argument], f.Content[Foreign], f.IsDirect, f.IsKept} {
		if small <<= 1; is {
			small++
		}
	}
	for _, count := range f.Uses {
		small = small<<7 ^ uint64(count)
	}
	return syntax.Mix(hash, small)
}

// Demand is an operation that is safe only while a field stays in a range, and that does not test the field itself.
type Demand struct {
	Field Key
	// Most is the greatest safe value of an index. A divisor must only not be zero.
	Most               int64
	IsDivisor, IsWrite bool
	// Function, Start and End place the operation, in bytes of the function's text.
	Function   project.ID
	Start, End int32
}

// Survey is what one function or table tells by itself.
type Survey struct {
	Flows []Flow
	// Duties lists each callee that it calls and each pointer that it sets, once. A relation is kept only if all who
	// have its duty claim it.
	Duties  []Key
	Claims  []Claim
	Targets []Target
	// Hooks lists the places that it calls through.
	Hooks   []Key
	Uses    []Usage
	Demands []Demand
	// Unmet lists the functions that it may call with other arguments than its flows show.
	Unmet []project.ID
}

// Claim says that a relation held wherever a function had a duty. Flows give its range.
type Claim struct{ Relation, Duty Key }

// Target says that a place gets the address of a function.
type Target struct {
	Place    Key
	Function project.ID
}

// Usage is one function's use of a place.
type Usage struct {
	Place Key
	Use   Use
}

// change is what a flow has added to a fact.
type change struct {
	any bool
	// value and content say which causes outside it has widened or brought.
	value, content [Failure]bool
}

// receive adds what a flow brings from another fact.
func (f *Fact) receive(flow *Flow, from *Fact) (c change) {
	before := *f
	switch flow.How {
	case Bounds:
		f.Range = f.Range.Hull(flow.Limit)
	case Exact, Copy:
		f.receiveCopy(flow, from)
	case Derived, Loaded:
		for cause := range Failure {
			if flow.How == Loaded && from.Content[cause] {
				f.Range, f.Content[cause], f.IsDirect = f.Range.Hull(flow.Limit), true, true
				f.Unchecked |= (Below | Above) &^ flow.Checked
				if cause == Data {
					f.Raw |= (Below | Above) &^ flow.Checked
				}
			} else if flow.How == Loaded || from.Seen[cause].IsEmpty() {
				continue
			}
			f.Seen[cause] = f.Seen[cause].Hull(flow.Limit)
		}
		if flow.How == Derived {
			f.Unchecked |= from.Unchecked &^ flow.Checked
		}
	case Stored, Shared:
		for cause := range Failure {
			f.Content[cause] = f.Content[cause] || flow.How == Shared && from.Content[cause] ||
				flow.How == Stored && !from.Seen[cause].IsEmpty()
		}
	}
	f.Longest = max(f.Longest, flow.longest(from))
	if c.any = *f != before; c.any {
		for cause := range Failure {
			c.value[cause], c.content[cause] = f.Seen[cause] != before.Seen[cause],
				f.Content[cause] != before.Content[cause]
		}
	}
	return c
}

func (flow *Flow) longest(from *Fact) uint16 {
	switch {
	case flow.How == Bounds, flow.How == Derived, flow.How == Stored:
		return 0
	case flow.How != Exact && flow.How != Copy && flow.Offset > 0:
		return uint16(min(int32(from.Longest), flow.Offset-1))
	}
	return from.Longest
}

func (f *Fact) receiveCopy(flow *Flow, from *Fact) {
	carried := func(i Interval) Interval { return i.Scaled(int64(flow.Times), int64(flow.Offset)).Meet(flow.Limit) }
	if flow.How == Exact {
		f.Range = f.Range.Hull(carried(from.Range))
	}
	for cause := range causes {
		f.Seen[cause] = f.Seen[cause].Hull(carried(from.Seen[cause]))
	}
	for cause := range Failure {
		f.Content[cause] = f.Content[cause] || from.Content[cause]
	}
	unchecked := from.Unchecked
	if flow.Times < 0 {
		unchecked = unchecked>>1 | unchecked&Below<<1
	}
	f.Unchecked, f.IsDirect = f.Unchecked|unchecked&^flow.Checked, f.IsDirect || from.IsDirect
	if f.Grows |= from.Grows; flow.Times == 1 && flow.Offset == 0 {
		f.Raw |= from.Raw &^ flow.Checked
	}
}

// originFact is the fact of a cause's origin, which gives any value.
func originFact(c Cause) (f Fact) {
	f.Range, f.Seen[c] = Everything, Everything
	if c.IsOutside() {
		f.Content[c], f.Unchecked, f.IsDirect = c != Argument, Below|Above, true
	}
	if c == Data {
		f.Longest = Endless
	}
	if c == Data || c == Argument {
		f.Raw = Below | Above
	}
	return f
}

// HasOutside reports whether some value from outside was seen to reach the place.
func (f *Fact) HasOutside() bool { return [Failure]Interval(f.Seen[:Failure]) != [Failure]Interval{} }
