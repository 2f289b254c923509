// Package model says what library functions do, as data.
//
// functions.txt has the functions, and the two headers have the macros, types and constants that a project's source
// uses without defining. For any other function that a project does not define, [Guess] goes by the name, and whatever
// rests on that is marked as guessed.
package model

import (
	_ "embed" // the models
	"fmt"
	"strings"
	"sync"
)

// The headers. A name in Standard means the same in every project; one in Fallback only where nothing else defines it.
var (
	//go:embed standard.h
	Standard string
	//go:embed fallback.h
	Fallback string
	//go:embed functions.txt
	functions string
)

// Role is what a function does with an argument. Its value is its letter in functions.txt.
type Role byte

// The roles.
const (
	Plain     Role = '.' // only its value is used
	Any       Role = '?' // what it points to may be read, written or kept
	Written   Role = 'w' // Size bytes are written
	Read      Role = 'r' // Size bytes are read
	Sent      Role = 'o' // Size bytes leave the program
	Copied    Role = 'W' // a string of any length is written
	Appended  Role = 'A' // a string is added to it
	String    Role = 's' // it is read up to its terminator
	Prefix    Role = 't' // it is read up to its terminator or Size
	Format    Role = 'f'
	Path      Role = 'p' // a string that names a file or a command
	Pointer   Role = 'd' // it is dereferenced
	Set       Role = '&' // what it points to is set, if the call succeeds
	Size      Role = 'n'
	Count     Role = 'c' // it multiplies Size or Allocated
	Allocated Role = 'a' // the size of the new block
	Fill      Role = 'v' // the byte that is written
	Freed     Role = 'x'
	Resized   Role = 'X' // it is freed if the call succeeds
	Closed    Role = 'h' // a handle that is not valid afterwards
	Dropped   Role = '-' // a reference is given back
	Retained  Role = '+' // a reference is taken
	Locked    Role = 'l'
	Unlocked  Role = 'u'
	Divisor   Role = '/'
	GFP       Role = 'g' // Linux's allocation flags
)

// Result is what a function returns.
type Result string

// The results, as functions.txt spells them.
const (
	Number     Result = "number"     // anything of its type
	Block      Result = "block"      // new memory that is not initialised, or null
	Zeroed     Result = "zeroed"     // new memory of zeros, or null
	Filled     Result = "filled"     // new memory with contents, or null
	Handle     Result = "handle"     // a new resource, or null
	Descriptor Result = "descriptor" // a new file descriptor, or -1
	Found      Result = "found"      // a pointer, or null for some data
	Valid      Result = "valid"      // a pointer that is never null
	First      Result = "first"      // its first argument
	Length     Result = "length"     // the length of its string, up to any Size
	Amount     Result = "amount"     // up to Size or Count, or -1 where the type allows
	Status     Result = "status"     // zero, or anything else on failure
	Printed    Result = "printed"    // the length that the text would have had
	Fitted     Result = "fitted"     // the length that was written, which is less than Size
	Character  Result = "character"  // a byte of input, or -1
	Parsed     Result = "parsed"     // any number, from input
	Data16     Result = "data16"     // an unsigned number of so many bits, from input
	Data32     Result = "data32"
	Data64     Result = "data64"
	Zero       Result = "zero"
)

// Traits is what else a function does.
type Traits uint32

// The traits, which functions.txt spells in lower case.
const (
	NoReturn     Traits = 1 << iota
	ExitsUnless0        // it returns only if its first argument is zero
	Pure                // its result depends on its arguments, and it changes nothing
	NoFail              // it never returns null
	Managed             // its result is freed without a call
	Partial             // it may write less than Size, and answers a null buffer with an error
	Terminates          // what it writes ends in a zero
	Scans               // it sets what its further arguments point to
	Privileged          // going on after it fails is unsafe
	Authorises          // it asks whether the caller may
	Waits               // it waits for pending work that uses its argument
	Input               // what it returns or writes comes from outside the program
	Common              // projects use its name for functions of their own
)

var traitNames = strings.Fields(
	"noreturn exitsunless0 pure nofail managed partial terminates scans privileged authorises waits input common")

// Has reports whether any of the given traits is present.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Function is the model of one function.
type Function struct {
	Name   string
	Result Result
	// Roles has a letter for each argument.
	Roles  string
	Traits Traits
	// Width is the number of bytes that it reads or writes, if no argument gives that.
	Width   int64
	Guessed bool
}

// Role returns the role of an argument.
func (f *Function) Role(place int) Role {
	switch {
	case place < len(f.Roles):
		return Role(f.Roles[place])
	case f.Traits.Has(Scans):
		return Set
	case f.Guessed && !f.Traits.Has(Pure) && f.Place(Format) < 0:
		return Any
	}
	return Plain
}

// Place returns the place of the first argument that has a role, or -1.
func (f *Function) Place(role Role) int { return strings.IndexByte(f.Roles, byte(role)) }

var table = sync.OnceValue(func() map[string]*Function {
	byName, err := parse(functions)
	if err != nil {
		panic(err)
	}
	return byName
})

// Of returns the model of a library function, or nil.
func Of(name string) *Function { return table()[name] }

// parse reads lines of "RESULT(ROLES) TRAIT...: NAME...". An indented line has more names.
func parse(text string) (map[string]*Function, error) {
	byName := map[string]*Function{}
	var shape Function
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		names := line
		if heading, rest, found := strings.Cut(line, ":"); found {
			result, roles, _ := strings.Cut(heading, "(")
			roles, traits, _ := strings.Cut(roles, ")")
			shape, names = Function{Result: Result(result), Roles: roles}, rest
			for trait := range strings.FieldsSeq(traits) {
				if err := shape.add(trait); err != nil {
					return nil, err
				}
			}
		}
		for name := range strings.FieldsSeq(names) {
			if byName[name] != nil {
				return nil, fmt.Errorf("%s has two models", name)
			}
			shape.Name = name
			byName[name] = new(shape)
		}
	}
	return byName, nil
}

func (f *Function) add(trait string) error {
	for bit, name := range traitNames {
		if name == trait {
			f.Traits |= 1 << bit
			return nil
		}
	}
	if _, err := fmt.Sscanf(trait, "width=%d", &f.Width); err != nil {
		return fmt.Errorf("unknown trait %q", trait)
	}
	return nil
}
