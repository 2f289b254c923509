package benchmark

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLinesThatStayKeepTheirCounterparts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var original, variant []string
		want := map[int]int{}
		for i, fate := range append(rapid.SliceOf(rapid.SampledFrom([]string{"keep", "keep", "drop", "change",
			"add"})).Draw(t, "fates"), "keep") {
			if fate != "add" {
				original = append(original, fmt.Sprint("line ", i))
			}
			if fate == "keep" {
				variant = append(variant, fmt.Sprint("\tline ", i))
				want[len(variant)] = len(original)
			} else if fate != "drop" {
				variant = append(variant, fmt.Sprint("new ", i))
			}
		}
		counterparts, edited := alignLines(strings.Join(original, "\n"), strings.Join(variant, "\n"))
		if unchanged := len(want) == len(original) && len(want) == len(variant); len(counterparts) != len(variant) ||
			unchanged != (edited == nil) {
			t.Fatalf("%d counterparts for %d lines, with %v edited", len(counterparts), len(variant), edited)
		}
		for line, counterpart := range want {
			if counterparts[line-1] != counterpart {
				t.Fatalf("line %d went to %d, not %d", line, counterparts[line-1], counterpart)
			}
		}
	})
}
