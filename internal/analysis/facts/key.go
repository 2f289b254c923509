package facts

import (
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Key names a place that holds a value, or a relation between two of them. The zero key names nothing, and so may hold
// anything.
type Key uint64

// kind is the top byte of a key.
type kind uint8

const (
	origin kind = iota
	function
	parameter
	field
	relation
	// other is for places of which only some writers are known.
	other
)

const (
	kindShift = 56
	lowBits   = 32
)

func keyOf(k kind, rest uint64) Key { return Key(uint64(k)<<kindShift | rest&(1<<kindShift-1)) }

func (k Key) kind() kind { return kind(k >> kindShift) }

func hashed(k kind, tag byte, a, b uint64) Key {
	return keyOf(k, syntax.Mix(syntax.Mix(a, uint64(tag)), b))
}

// Origin is where the values of a cause come from.
func Origin(c Cause) Key { return keyOf(origin, uint64(c)+1) }

// IsOrigin reports whether a key is the origin of some cause.
func (k Key) IsOrigin() bool { return k != 0 && k.kind() == origin }

// Function names a function of the project. Any other place that is called stands for the functions that it holds.
func Function(id project.ID) Key { return keyOf(function, uint64(id)<<lowBits) }

// Function returns the function that a key names, or 0.
func (k Key) Function() project.ID {
	if k.kind() != function {
		return 0
	}
	return k.id()
}

// HasRange reports whether a place's writers can all be known, so that it has a range.
func (k Key) HasRange() bool {
	return k.kind() == parameter || k.kind() == field || k.kind() == relation
}

// MaxParameters is how many of a function's parameters are followed.
const MaxParameters = 16

// Parameter is what a callee gets as one argument.
func Parameter(callee Key, place int) Key {
	if callee.kind() == function {
		return keyOf(parameter, uint64(callee)|uint64(place))
	}
	return hashed(other, 'p', uint64(callee), uint64(place))
}

// IsParameter reports whether a key is that of a parameter of one function.
func (k Key) IsParameter() bool { return k.kind() == parameter }

// id returns the function of a function's key, or of a parameter's.
func (k Key) id() project.ID { return project.ID(k & (1<<kindShift - 1) >> lowBits) }

// Result is what a callee returns.
func Result(callee Key) Key { return hashed(other, 'r', uint64(callee), 0) }

// Output is what a callee writes through one argument.
func Output(callee Key, place int) Key { return hashed(other, 'o', uint64(callee), uint64(place)) }

// Inner is a value that a function makes, and that its summary hands to its callers.
func Inner(id project.ID, number int) Key { return hashed(other, 'i', uint64(id), uint64(number)) }

// Variable is a global variable. definition is 0 unless it is static.
func Variable(name uint32, definition project.ID) Key {
	return hashed(other, 'v', uint64(name), uint64(definition))
}

// Field is one field of every object of a record type. record is 0 if the type is not known.
func Field(record, name uint32) Key { return keyOf(field, uint64(record)<<lowBits|uint64(name)) }

// IsField reports whether a key is that of a field.
func (k Key) IsField() bool { return k.kind() == field }

// untyped is the field of the same name in objects whose type is not known.
func (k Key) untyped() Key { return Field(0, uint32(k)) }

// Room is the number of bytes from a pointer to the end of its buffer.
func Room(pointer Key) Key { return hashed(relation, 'r', uint64(pointer), 0) }

// Spare is a pointer's [Room], less so many bytes for each unit of a length that goes with it.
func Spare(pointer, length Key, unit int64) Key {
	return hashed(relation, 's', uint64(pointer), syntax.Mix(uint64(length), uint64(unit)))
}

// Gap is one parameter less another.
func Gap(a, b Key) Key { return hashed(relation, 'g', uint64(a), uint64(b)) }

// Excess is a parameter less the length of the string that another points to.
func Excess(number, text Key) Key { return hashed(relation, 'e', uint64(number), uint64(text)) }

// Through is a field of the object that a parameter points to, at the time of the call.
func Through(pointer Key, name uint32) Key {
	return hashed(relation, 't', uint64(pointer), uint64(name))
}
