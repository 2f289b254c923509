package syntax

// Program is what the whole source tree tells, as one of its files sees it.
type Program interface {
	// Summary describes a function or a macro. It is nil unless the tree has one nearest definition.
	Summary(name string) *Summary
	// NoReturn reports whether a function is declared not to return.
	NoReturn(name string) bool
	// Constant returns the value of a header's macro that is one small number.
	Constant(name string) (int64, bool)
	// Type returns the definition of "struct tag" or of a typedef's name; empty if there is none.
	Type(name string) Members
	// FieldUse says what the files of this folder do with the fields of a name.
	FieldUse(name string) FieldUse
	// KnowsSwitches reports whether the project lists the macros that its build can set, and IsNeverSet whether a name
	// is missing from these and is defined nowhere.
	KnowsSwitches() bool
	IsNeverSet(macro string) bool
	// Bytes is the size of the project's C.
	Bytes() int64
}

// TellingBytes is the size from which a tree's silence about something means that it does not happen.
const TellingBytes = 8 << 10

// Params is a set of the first MaxParams parameters of a function.
type Params uint8

// MaxParams is how many parameters a summary covers.
const MaxParams = 8

// Has reports whether the parameter in a place, from 0, is in the set.
func (p Params) Has(place int) bool { return uint(place) < MaxParams && p&(1<<place) != 0 }

// Effects is what a function does, and what the tree does with it.
type Effects uint32

// The effects.
const (
	IsMacro      Effects = 1 << iota
	Jumps                // a macro that may return, or jump out of its place
	AssignsOther         // a macro that assigns to a variable that it is not given
	NeverReturns         // ends the program, whatever it is given
	ReturnsFresh         // returns new memory that nothing else holds
	ReturnsNull          // may return null although its arguments are valid
	ReturnsField         // returns a field as it finds it
	ReturnsSame          // returns Summary.Result whenever its arguments are valid
	TakesLock            // returns holding a lock
	DropsLock            // gives back a lock that it did not take
	CountsUp             // adds to the count of references of its first argument
	IsCalled             // by name, and not only by tests and examples
	IsDeep               // is called by something other than main
	IsPublic             // is there for other programs to call
	IsUnused             // nothing that runs leads to it
	IsTest               // is part of a test or an example
)

// Has reports whether any of the given effects is present.
func (d Effects) Has(some Effects) bool { return d&some != 0 }

// Summary is what is known of a function without looking into it again.
type Summary struct {
	Does   Effects
	Result int8
	// Touches holds the pointers that it dereferences as a matter of course, and Follows those of them that it does not
	// check first.
	Touches, Follows Params
	// Frees and Sets hold the pointers that it always frees, and always stores through.
	Frees, Sets Params
	// Drops holds the arguments that it frees, closes or counts down on some route, as a whole or in part.
	Drops Params
	// Reads holds the pointers whose first use is a read of what they point to.
	Reads Params
	// Copies holds a buffer and its size, if it hands both to a copy before anything tests the size.
	Copies Params
	// Rejects holds the pointers for which a macro leaves its caller if they are null.
	Rejects Params
	// Skips holds the pointers that it may return without having used at all.
	Skips Params
	// Sizes holds the numbers that give the size of what it allocates.
	Sizes Params
	// Assigns holds the arguments that a macro may assign to.
	Assigns Params
	// GetsNull holds the parameters that some caller gives null, and GetsAny those that are given anything but
	// constants.
	GetsNull, GetsAny Params
	// GetsUnset holds those that some caller gives the address of a local variable that has no value yet.
	GetsUnset Params
}

// FieldUse is what a folder's code does with a field.
type FieldUse struct {
	// Cleared is set if it is given null or zero other than right after it was freed.
	Cleared bool
	// Frees counts the places that free it.
	Frees uint8
	// Checkers counts the functions that test it against null or zero.
	Checkers uint8
}
