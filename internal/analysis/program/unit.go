package program

import (
	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

type token = syntax.Token

// key stands for a name. Hashes keep the tables small, and free of pointers.
type key uint64

func keyOf(name string) key { return key(xxhash.Sum64String(name)) }

// in makes a name private to a file or a folder.
func (k key) in(place int32) key { return key(syntax.Mix(uint64(k), uint64(place)+1)) }

// Unit is what one file tells by itself.
type Unit struct {
	path      string
	role      role
	bytes     int
	functions []function
	calls     []call
	callees   []callee
	// mentions holds the names in bodies that may be of functions whose address is taken, and roots those outside any
	// body.
	mentions, roots []key
	// included holds the names of the C files that it includes.
	included []string
	// macros holds the names that it defines or, in a build file, may define.
	macros     []key
	prototypes []prototype
	fields     []fieldUse
	constants  []constant
	types      []definedType
}

type function struct {
	name key
	// private is set if it is static, and inline if it may also go unused without a warning.
	private, inline bool
	// exported is set if a macro in its heading says that it is part of a library's interface.
	exported bool
	// entry is set if its heading says that something other than a call starts it.
	entry bool
	// calls and mentions are where its own end in the unit's lists.
	calls, mentions int32
	syntax.Summary
}

// callee is a name that the file calls, with what the name alone says.
type callee struct {
	name    key
	assumed syntax.Summary
	// defined is the place of its definition among the program's functions, or -1; last is as in a table.
	defined, last int32
}

type prototype struct {
	name               key
	noReturn, exported bool
}

type fieldUse struct {
	name key
	syntax.FieldUse
}

type constant struct {
	name  key
	value int32
}

type definedType struct {
	name    key
	members syntax.Members
}
