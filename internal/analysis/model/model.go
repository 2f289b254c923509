// Package model says what library functions do, as data.
//
// The files in functions/ have the functions, a file for each library, and the two headers have the macros, types and
// constants that a project's source uses without defining. For any other function that a project does not define,
// [Guess] goes by the name, and whatever rests on that is marked as guessed.
//
// A call with other arguments than its model's is taken for one of another function, and a project other than Linux
// keeps its own meaning of a kernel name.
package model

import (
	_ "embed" // the headers
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// The headers. A name in Standard means the same in every project; one in Fallback only where nothing else defines it.
var (
	//go:embed standard.h
	Standard string
	//go:embed fallback.h
	Fallback string
)

// Role is what a function does with an argument. Its value is its letter in a model.
type Role byte

// The roles.
const (
	Plain      Role = '.' // only its value is used
	Integer    Role = 'i' // the same, but a call that has a pointer here is of another function
	Any        Role = '?' // what it points to may be read, written or kept
	Written    Role = 'w' // Size bytes are written
	Read       Role = 'r' // Size bytes are read
	Sent       Role = 'o' // Size bytes leave the program
	Copied     Role = 'W' // a string of any length is written
	Appended   Role = 'A' // a string is added to it
	String     Role = 's' // it is read up to its terminator
	Prefix     Role = 't' // it is read up to its terminator or Size
	Format     Role = 'f' // as printf's
	ScanFormat Role = 'F' // as scanf's: the further arguments are set
	Path       Role = 'p' // a string that names a file or a command
	Pointer    Role = 'd' // it is dereferenced
	Set        Role = '&' // what it points to is set, if the call succeeds
	Opened     Role = 'N' // what it points to is set to a new resource, or Width bytes to several, if the call succeeds
	Assigned   Role = '=' // a variable that a macro sets
	Size       Role = 'n'
	Count      Role = 'c' // it multiplies Size or Allocated
	Allocated  Role = 'a' // the size of the new block
	Fill       Role = 'v' // the byte that is written
	Freed      Role = 'x'
	Resized    Role = 'X' // it is freed if the call succeeds
	Adopted    Role = 'k' // the callee answers for it from now on, if the call succeeds
	Closed     Role = 'h' // a handle that is not valid afterwards
	Dropped    Role = '-' // a reference is given back
	Retained   Role = '+' // a reference is taken
	Locked     Role = 'l'
	Unlocked   Role = 'u'
	Divisor    Role = '/'
	GFP        Role = 'g' // Linux's allocation flags
	Message    Role = 'm' // recv's flags
)

// Result is what a function returns.
type Result string

// The results, as a model spells them.
const (
	Number     Result = "number"     // anything in its range; it is negative if the call fails
	Block      Result = "block"      // new memory that is not initialised, or null
	Zeroed     Result = "zeroed"     // new memory of zeros, or null
	Filled     Result = "filled"     // new memory with contents, or null
	Handle     Result = "handle"     // a new resource, or null
	Descriptor Result = "descriptor" // a new file descriptor, or -1
	Found      Result = "found"      // a pointer, or null for some data
	Valid      Result = "valid"      // a pointer that is never null
	First      Result = "first"      // its first argument
	Length     Result = "length"     // the length of its string up to any Size, or at most that if it has two
	Amount     Result = "amount"     // up to Size or Count, or -1 where the type allows
	Status     Result = "status"     // zero, or anything else in its range on failure
	Truth      Result = "truth"      // one, or zero on failure
	Printed    Result = "printed"    // the length that the text would have had
	Fitted     Result = "fitted"     // the length that was written, which is less than Size
	Data       Result = "data"       // a number that is decoded from bytes or text
	Sum        Result = "sum"        // that of its arguments, which never wraps
	Product    Result = "product"    // likewise
	Zero       Result = "zero"       // nothing, or always zero
)

// IsPointer reports whether the result is a pointer that is not one of the arguments.
func (r Result) IsPointer() bool {
	return r == Block || r == Zeroed || r == Filled || r == Handle || r == Found || r == Valid
}

// Traits is what else a function does.
type Traits uint32

// The traits, which a model spells in lower case.
const (
	NoReturn     Traits = 1 << iota
	ExitsUnless0        // it returns only if its first argument is zero
	Pure                // it changes nothing, and its result depends on its arguments
	Volatile            // but a second call may give another result
	NoFail              // it fails only if it is misused, or is given a null string
	ErrorPointer        // it gives a negative pointer where others give null
	Managed             // its result is freed without a call
	Partial             // it may write or send less than Size
	Tolerant            // it answers any null pointer with an error, as a system call does
	Signed              // it refuses a negative Size
	Terminates          // what it writes ends in a zero
	Clears              // what it writes is zeros
	Copies              // its block is a copy of its string
	Splits              // it writes terminators into its first argument
	Implicit            // its lock is no argument
	Privileged          // going on after it fails is unsafe
	Authorises          // it asks whether the caller may
	Waits               // it waits for pending work that uses its argument
	Input               // what it returns or writes comes from outside the program
	Classifies          // it gives zero for the terminator
	Common              // a project's own definition of the name takes its place
	Kernel              // and so it does in any project but Linux
)

// Has reports whether any of the given traits is present.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Function is the model of one function.
type Function struct {
	Name   string
	Result Result
	// Type is the result's, and Lo and Hi bound it within that.
	Type   *ctype.Type
	Lo, Hi int64
	// Roles has a letter for each argument.
	Roles      string
	IsVariadic bool
	Traits     Traits
	// Width is the number of bytes that it reads or writes, or the most that it writes of its Size.
	Width int64
	// Unit is the number of bytes in each character of its strings, and in each that Size counts.
	Unit    int64
	Guessed bool

	// optional has a bit for each argument that may be null.
	optional uint32
}

// Role returns the role of an argument.
func (f *Function) Role(place int) Role {
	switch {
	case place < len(f.Roles):
		return Role(f.Roles[place])
	case f.IsVariadic && f.Place(ScanFormat) >= 0:
		return Set
	case f.Guessed && !f.Traits.Has(Pure) && f.Place(Format) < 0:
		return Any
	}
	return Plain
}

// Place returns the place of the first argument that has a role, or -1.
func (f *Function) Place(role Role) int { return strings.IndexByte(f.Roles, byte(role)) }

// AllowsNull reports whether a null argument gives no fault.
func (f *Function) AllowsNull(place int) bool {
	return f.Traits.Has(Tolerant) || f.optional>>place&1 != 0 || f.Role(place) == Path
}

// Takes reports whether a call with so many arguments can be one of this function.
func (f *Function) Takes(arguments int) bool {
	if f.Traits.Has(Implicit) {
		arguments++
	}
	return arguments == len(f.Roles) || f.IsVariadic && arguments > len(f.Roles)
}
