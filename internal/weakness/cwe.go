package weakness

import (
	"strconv"
	"strings"
)

// Titles names every weakness that a rule can report.
var Titles = map[int]string{
	20: "improper input validation", 22: "path traversal", 120: "unbounded copy", 125: "out-of-bounds read",
	134: "uncontrolled format string", 190: "integer overflow", 191: "integer underflow", 193: "off-by-one",
	200: "information exposure", 252: "unchecked return value", 362: "race condition", 369: "division by zero",
	401: "memory leak", 415: "double free", 416: "use after free", 457: "uninitialised variable",
	476: "null dereference", 667: "improper locking", 674: "uncontrolled recursion", 681: "incorrect conversion",
	772: "resource leak", 787: "out-of-bounds write", 835: "infinite loop", 862: "missing authorisation",
	908: "uninitialised resource", 131: "wrong buffer size", 170: "missing terminator", 665: "missing initialisation", 562: "address of a local returned",
}

// CWEName spells a weakness as records do.
func CWEName(id int) string { return "CWE-" + strconv.Itoa(id) }

// CWENumber reads "CWE-476", "cwe476" or "476". It is 0 for anything else.
func CWENumber(name string) int {
	id, _ := strconv.Atoi(strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), "CWE"), "-_ "))
	return id
}
