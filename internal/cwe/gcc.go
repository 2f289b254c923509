package cwe

import "strings"

// gccWarnings gives a weakness to those of gcc's warnings that may come without one.
var gccWarnings = map[string]int{
	"-Wanalyzer-use-of-uninitialized-value": 457, "-Wuninitialized": 457, "-Wmaybe-uninitialized": 457,
	"-Wanalyzer-use-of-pointer-in-stale-stack-frame": 562, "-Wreturn-local-addr": 562, "-Wdangling-pointer": 562,
	"-Wanalyzer-shift-count-negative": 1335, "-Wanalyzer-shift-count-overflow": 1335,
	"-Warray-bounds": 119, "-Wstringop-overflow": 787, "-Wstringop-overread": 125, "-Wformat-overflow": 787,
	"-Waggressive-loop-optimizations": 119, "-Wsizeof-pointer-memaccess": 467, "-Wformat-security": 134,
	"-Wuse-after-free": 416, "-Wfree-nonheap-object": 590, "-Wnull-dereference": 476, "-Wnonnull": 476,
	"-Wdiv-by-zero": 369, "-Winfinite-recursion": 674, "-Wunused-result": 252,
}

// OfGCC is the weakness of a warning that gcc names by its option, or nil.
func OfGCC(option string) []int {
	name, _, _ := strings.Cut(option, "=")
	if id, known := gccWarnings[name]; known {
		return []int{id}
	}
	return nil
}
