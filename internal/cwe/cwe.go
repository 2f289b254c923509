// Package cwe holds every table about CWEs: titles, families, and what reports and analysers' rules stand for.
package cwe

import (
	"cmp"
	"strconv"
	"strings"
)

// Titles names every weakness that a rule can report.
var Titles = map[int]string{
	20:  "improper input validation",
	22:  "path traversal",
	120: "unbounded copy",
	125: "out-of-bounds read",
	134: "uncontrolled format string",
	190: "integer overflow",
	191: "integer underflow",
	193: "off-by-one",
	200: "information exposure",
	252: "unchecked return value",
	362: "race condition",
	369: "division by zero",
	401: "memory leak",
	415: "double free",
	416: "use after free",
	457: "uninitialised variable",
	476: "null dereference",
	667: "improper locking",
	674: "uncontrolled recursion",
	681: "incorrect conversion",
	772: "resource leak",
	787: "out-of-bounds write",
	835: "infinite loop",
	862: "missing authorisation",
	908: "uninitialised resource",
	131: "wrong buffer size",
	170: "missing terminator",
	665: "missing initialisation",
	562: "address of a local returned",

	1341: "resource released twice",
}

// Name spells a weakness as records do.
func Name(id int) string { return "CWE-" + strconv.Itoa(id) }

// Number reads "CWE-476", "cwe476" or "476". It is 0 for anything else.
func Number(name string) int {
	id, _ := strconv.Atoi(strings.TrimLeft(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), "CWE"), "-_ "))
	return id
}

// Numbers reads a list of names as Number does.
func Numbers(names []string) []int {
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i] = Number(name)
	}
	return numbers
}

// sanitizerTitles names the weaknesses that only a sanitizer's report shows.
var sanitizerTitles = map[int]string{
	119: "access outside a buffer",
	758: "undefined behaviour",
	763: "release of an invalid pointer",
	825: "expired pointer",
}

// Title names a weakness that a sample can have, or is empty.
func Title(name string) string { return cmp.Or(Titles[Number(name)], sanitizerTitles[Number(name)]) }
