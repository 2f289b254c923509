// Package testcode tells a project's tests, fuzz harnesses, examples and benchmarks from its product code.
//
// It is a heuristic over the words of a path, and reads neither code nor build files. So it takes the source of a
// shell's test command for a test, and misses a test that is named like product code.
package testcode

import (
	"path"
	"slices"
	"strings"
)

// Kind is what a file is for.
type Kind string

// The kinds.
const (
	Product   Kind = ""
	Test      Kind = "test"
	Fuzz      Kind = "fuzz harness"
	Example   Kind = "example"
	Benchmark Kind = "benchmark"
)

// folderNames count only as the whole name of a folder: sample_rate.c and regression.c are product code.
var folderNames = map[string]Kind{
	"t": Test, "regress": Test, "regression": Test, "regressions": Test, "sample": Example, "samples": Example,
}

// markers count as the first or the last word of a name: bit_test_ops.c is product code.
var markers = map[string]Kind{
	"tst": Test, "kunit": Test,
	"fuzz": Fuzz, "fuzzer": Fuzz, "fuzzers": Fuzz, "fuzzing": Fuzz, "ossfuzz": Fuzz,
	"example": Example, "examples": Example, "demo": Example, "demos": Example,
	"bench": Benchmark, "benchs": Benchmark, "benches": Benchmark, "benchmark": Benchmark, "benchmarks": Benchmark,
}

// lookalikes start or end with "test", as testlib and pngtest do, and name no test.
var lookalikes = []string{
	"attest", "bittest", "brightest", "contest", "cutest", "detest", "fastest", "fittest", "flattest", "greatest",
	"hittest", "hottest", "latest", "lightest", "neatest", "protest", "quietest", "remotest", "shortest", "slightest",
	"smartest", "softest", "strictest", "tightest", "whitest",
	"testable", "testament", "testify", "testimonial", "testimony", "testmode", "testnet",
}

// Is reports whether a file is anything but product code.
func Is(file string) bool { return Of(file) != Product }

// Of classifies a file by its path within its project. The outermost folder that tells decides.
func Of(file string) Kind {
	folders, name := path.Split(strings.ToLower(strings.ReplaceAll(file, `\`, "/")))
	for folder := range strings.SplitSeq(folders, "/") {
		if kind, found := folderNames[folder]; found {
			return kind
		}
		if kind := ofName(folder); kind != Product {
			return kind
		}
	}
	// GNU projects name a test t-foo.c. An underscore tells nothing: t_string.c is as often a type's code.
	if strings.HasPrefix(name, "t-") {
		return Test
	}
	return ofName(strings.TrimSuffix(name, path.Ext(name)))
}

func ofName(name string) Kind {
	words := strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune("_-. ", c) })
	if len(words) == 0 {
		return Product
	}
	const digits = "0123456789"
	first, last := strings.TrimRight(words[0], digits), strings.TrimRight(words[len(words)-1], digits)
	for _, word := range []string{first, last} {
		if kind, found := markers[word]; found {
			return kind
		}
		singular := strings.TrimSuffix(word, "s")
		isTest := strings.HasPrefix(singular, "test") || strings.HasSuffix(singular, "test")
		if isTest && !slices.Contains(lookalikes, singular) {
			return Test
		}
	}
	return Product
}
