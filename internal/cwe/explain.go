package cwe

// Wording says what a weakness does to a line of code, and what holds where the line is safe.
type Wording struct {
	// Fault completes "Line 5 ...", and Safe completes "It is safe only if ...".
	Fault, Safe string
}

var wordings = map[int]Wording{
	20:  {"uses a value that nothing has validated", "the value has been validated"},
	22:  {"can reach a file outside the intended folder", "the path cannot leave its folder"},
	119: {"can access memory outside its buffer", "the access stays inside the buffer"},
	120: {"can copy more than the destination holds", "the copy fits its destination"},
	125: {"can read outside its buffer", "the read stays inside the buffer"},
	131: {"relies on a buffer of the wrong size", "the buffer has the size that its use needs"},
	134: {"lets data act as a format string", "the data is not taken for a format"},
	170: {"uses a string that may have no terminator", "the string is terminated"},
	190: {"computes a value that can overflow", "the arithmetic cannot overflow"},
	191: {"computes a value that can wrap below zero", "the value cannot wrap below zero"},
	193: {"can go one element too far", "the last element reached is inside the buffer"},
	200: {"can expose data that should stay hidden", "no hidden data is exposed"},
	252: {"relies on a call that may have failed", "a failed call has been dealt with"},
	362: {"touches shared data that another thread can change", "the shared data is protected"},
	369: {"can divide by zero", "the divisor cannot be zero"},
	401: {"can lose allocated memory without freeing it", "the memory has been freed or handed on"},
	415: {"can free memory a second time", "the memory is freed only once"},
	416: {"can use memory that has been freed", "the memory is still allocated"},
	457: {"can read a variable that has no value yet", "the variable has been given a value"},
	476: {"can dereference a null pointer", "the pointer cannot be null"},
	562: {"lets the address of a local variable outlive the call", "no address of a local variable escapes"},
	665: {"can use an object that is not fully initialised", "the object has been initialised"},
	667: {"can be reached with a lock in the wrong state", "each lock that was taken is released once"},
	674: {"can recurse without a bound", "the depth of recursion is bounded"},
	681: {"converts a value that may not fit its new type", "the value fits its type"},
	763: {"can release a pointer that was not allocated", "the pointer is one that was allocated"},
	772: {"can lose a resource without releasing it", "the resource has been released or handed on"},
	787: {"can write outside its buffer", "the write stays inside the buffer"},
	825: {"can use a pointer to an object that no longer exists", "the object still exists"},
	835: {"is in a loop that may never end", "the loop always ends"},
	862: {"acts without checking the caller's rights", "the caller's rights have been checked"},
	908: {"can use memory that has not been initialised", "the memory has been initialised"},

	1341: {"can release a resource a second time", "the resource is released only once"},
}

// WordingOf returns the wording of the first of some weaknesses that has one, or else a general one.
func WordingOf(names []string) Wording {
	for _, name := range names {
		if wording, ok := wordings[Number(name)]; ok {
			return wording
		}
	}
	return Wording{"mishandles a case that can arise", "it handles every case that can arise"}
}
