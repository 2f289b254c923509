package stats

import (
	"math"
	"testing"
)

// The expected values are those of SciPy 1.18's wilcoxon, and 2U/(mn)-1 for the U of its mannwhitneyu.
func TestRanksMatchSciPy(t *testing.T) {
	for _, c := range []struct {
		name                string
		x, y                []float64
		statistic, p, delta float64
	}{
		{
			"Darwin's maize", []float64{6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75},
			[]float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 24.0, 0.041259765625, 0.7333333333333334,
		},
		{
			"few, with ties and equal pairs", []float64{
				2.0, 2.0, 3.0, 4.0, 1.0, 1.0, 4.0, 3.0, 2.0, 2.0, 4.0, 4.0,
			}, []float64{4.0, 2.0, 2.0, 2.0, 4.0, 1.0, 1.0, 2.0, 1.0, 3.0, 1.0, 3.0}, 18.5, 0.423828125, 0.25,
		},
		{
			"twenty, with ties and equal pairs", []float64{
				2.75, 3.25, 3.75, 2.5, 3.75, 4.0, 2.5, 2.5, 3.75, 4.0, 3.25, 2.75, 1.5, 2.25, 1.25, 1.0, 1.5, 2.75,
				1.75, 2.0,
			}, []float64{
				4, 3.0, 4, 4, 2.5, 3.0, 3.5, 3.0, 3.75, 2.75, 3.5, 3.75, 3.0, 3.75, 2.25, 2.75, 4, 1.5, 2.5, 3.75,
			}, 44.0, 0.03955155657434066, -0.36749999999999994,
		},
		{
			"many, without ties", []float64{
				1, 2, -3, 4, 5, -6, 7, 8, -9, 10, 11, -12, 13, 14, -15, 16, 17, -18, 19, 20, -21, 22, 23, -24, 25, 26,
				-27, 28, 29, -30, 31, 32, -33, 34, 35, -36, 37, 38, -39, 40, 41, -42, 43, 44, -45, 46, 47, -48, 49, 50,
				-51, 52,
			}, []float64{
				0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
				0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
			}, 459.0, 0.03620737986131808, 0.34615384615384626,
		},
	} {
		got, delta := Wilcoxon(c.x, c.y), CliffsDelta(c.x, c.y)
		if got.Statistic != c.statistic || math.Abs(got.P-c.p) > 1e-12 || math.Abs(delta-c.delta) > 1e-12 {
			t.Errorf("%s: %+v, delta %v", c.name, got, delta)
		}
	}
	if got := Wilcoxon([]float64{4.0/3 - 1}, []float64{1.0 / 3}); got.P != 1 {
		t.Errorf("equal pairs: %+v", got)
	}
}
