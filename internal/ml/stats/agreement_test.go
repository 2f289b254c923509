package stats

import (
	"math"
	"strings"
	"testing"
)

// The four raters and twelve units of Krippendorff's "Computing Krippendorff's Alpha-Reliability" (2011).
func TestAlphaMatchesThePublishedExample(t *testing.T) {
	units := [][]int{
		{1, 1, 1}, {2, 2, 3, 2}, {3, 3, 3, 3}, {3, 3, 3, 3}, {2, 2, 2, 2}, {1, 2, 3, 4},
		{4, 4, 4, 4}, {1, 1, 2, 1}, {2, 2, 2, 2}, {5, 5, 5}, {1, 1}, {3},
	}
	for scale, want := range map[Scale]float64{Nominal: 0.743, Ordinal: 0.815} {
		if got, defined := KrippendorffsAlpha(units, scale); !defined || math.Abs(got-want) > 0.0005 {
			t.Errorf("scale %d: %v, not %v", scale, got, want)
		}
	}
	if _, defined := KrippendorffsAlpha([][]int{{1, 1}, {2}}, Nominal); defined {
		t.Error("alpha is defined for one value")
	}
}

func TestKappa(t *testing.T) {
	// They agree on 35 of 50, and would on 25 by chance.
	x := strings.Repeat("y", 25) + strings.Repeat("n", 25)
	y := strings.Repeat("y", 20) + strings.Repeat("n", 5) + strings.Repeat("y", 10) + strings.Repeat("n", 15)
	if got, defined := CohensKappa([]byte(x), []byte(y)); !defined || got != 0.4 {
		t.Error(got)
	}
	if _, defined := CohensKappa([]byte("yy"), []byte("yy")); defined {
		t.Error("kappa is defined for one value")
	}
}
