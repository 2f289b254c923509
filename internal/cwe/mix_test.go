package cwe

import (
	"math"
	"testing"
)

func sum[Kind ~string](m Mix[Kind]) (total float64) {
	for _, s := range m.Shares {
		total += s.Share
	}
	return total
}

func TestEachMixIsWhole(t *testing.T) {
	for _, total := range []float64{sum(RealFamilies), sum(RealTriggers), sum(RealSizes)} {
		if math.Abs(total-1) > 0.002 {
			t.Errorf("shares add up to %.3f", total)
		}
	}
}

func TestEachWeaknessHasOneFamily(t *testing.T) {
	seen := map[int]Family{}
	for family, members := range familyMembers {
		for _, id := range members {
			if other, twice := seen[id]; twice {
				t.Errorf("CWE-%d is in %s and in %s", id, family, other)
			}
			seen[id] = family
		}
		if RealFamilies.Of(family) == 0 {
			t.Errorf("real fixes have no share for %s", family)
		}
	}
	for id, want := range map[int]Family{787: FamilyBounds, 772: FamilyLeak, 362: FamilyLock, 134: FamilyOther} {
		if got := FamilyOf(id); got != want {
			t.Errorf("CWE-%d is in %s, want %s", id, got, want)
		}
	}
}

func TestLinesChanged(t *testing.T) {
	const before = "{\n\tif (n > 4)\n\t\treturn;\n\n\tuse(n);\n}\n"
	for after, want := range map[string]int{
		"{\r\n if (n > 4)\r\n return;\r\n use(n);\r\n}": 0,
		"{\nif (n > 5)\nreturn;\nuse(n);\n}":            1,
		"{\nuse(n);\n}":                                 2,
		"{\nuse(n);\nif (n > 4)\nreturn;\n}":            2,
	} {
		if got := LinesChanged(before, after); got != want {
			t.Errorf("%q: %d lines, want %d", after, got, want)
		}
	}
}
