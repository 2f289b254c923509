package platform

import (
	_ "embed"
	"strings"
	"sync"
)

// functionList has the functions of glibc 2.36 that do not start with an underscore, as "nm -D" lists them.
//
//go:embed functions.txt
var functionList string

var functions = sync.OnceValue(func() map[string]bool { return setOf(functionList) })

// Replaced returns the function of the C library that one of a name stands in for, or "". Autoconf and Gnulib put rpl_
// before the name.
func Replaced(name string) string {
	if name = strings.TrimPrefix(name, "rpl_"); functions()[name] {
		return name
	}
	return ""
}
