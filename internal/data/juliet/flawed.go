package juliet

import (
	"regexp"
	"strings"
)

// caseName is how the public functions of a test case begin, as in CWE476_NULL_Pointer_Dereference__char_02_bad.
var caseName = regexp.MustCompile(`^CWE\d+_\w+_\d\d[a-e]?_`)

// IsCase reports whether a C file is a test case, also if it was renamed.
func IsCase(file, text string) bool {
	_, isNamed := CaseOf(file)
	return isNamed || strings.Contains(text, "#ifndef OMITBAD")
}

// HasFlaw reports whether a function of a test case holds its flaw or a part of it. Besides the bad function and its
// helpers, those are the sinks of goodG2B and the sources of goodB2G, which have the code of the bad ones.
// Outside a known test case, only a name that starts with that of a case can tell.
func HasFlaw(function string, isInCase bool) bool {
	prefix := ""
	if strings.HasPrefix(function, "CWE") {
		prefix = caseName.FindString(function)
	}
	if !isInCase && prefix == "" {
		return false
	}
	role := strings.ToLower(function[len(prefix):])
	has := func(word string) bool { return strings.Contains(role, word) }
	return has("bad") || has("g2b") && has("sink") || has("b2g") && has("source")
}
