package stats

import (
	"math"
	"testing"
)

func TestWithinUsesStudentsT(t *testing.T) {
	// The mean has the variance 0.5 on 4 degrees of freedom, where tables give t = 2.7764.
	got, reach := Within(3, DoubtOfMean([]float64{1, 2, 3, 4, 5})), 2.7764*math.Sqrt(0.5)
	if math.Abs(got.High-3-reach) > 1e-4 || math.Abs(3-got.Low-reach) > 1e-4 {
		t.Errorf("got %+v, want 3 give or take %.4f", got, reach)
	}
	if got := Within(3, DoubtOfMean([]float64{3})); got != (Estimate{3, 3, 3}) {
		t.Errorf("one value gave the interval %+v", got)
	}
}
