package stats

import (
	"math"
	"testing"
)

func TestRanking(t *testing.T) {
	scores, truth := []float64{0.1, 0.9, 0.5, 0.5, 0.8, 0.3}, []bool{false, true, true, false, false, true}
	r := Rank(scores, truth)
	at := r.At(0.5)
	twice := Rank(append(scores[1:], 0.9), append(truth[1:], true))
	for name, values := range map[string][2]float64{
		"PR-AUC":            {r.PRAUC(), (1 + 2.0/4 + 3.0/5) / 3},
		"AUC":               {r.AUC(), (3 + 1.5 + 1) / 9},
		"missed":            {r.Missed(0.005), 2.0 / 3},
		"missed at 2/3":     {r.Missed(0.67), 0},
		"threshold":         {r.BestThreshold(), 0.2},
		"F1":                {at.F1(), 4.0 / 7},
		"MCC":               {r.At(0.85).MCC(), 3 / math.Sqrt(45)},
		"constant's PR-AUC": {Rank(make([]float64, 6), truth).PRAUC(), 0.5},
		"constant's MCC":    {r.At(0).MCC(), 0},
		"resampled":         {r.Resampled([]int32{0, 2, 1, 1, 1, 1}).PRAUC(), twice.PRAUC()},
	} {
		if math.Abs(values[0]-values[1]) > 1e-12 {
			t.Errorf("%s is %g, want %g", name, values[0], values[1])
		}
	}
}

func TestWithin(t *testing.T) {
	seeds := DoubtOfMean([]float64{1, 2, 3, 4, 5})
	// Student's t for 4 degrees of freedom, and for many.
	if e := Within(3, seeds); math.Abs(e.High-3-2.7764*math.Sqrt(0.5)) > 1e-3 {
		t.Errorf("five seeds give %+v", e)
	}
	if e := Within(0, Doubt{4, 100_000}, DoubtOfMean([]float64{7})); math.Abs(e.Low+2*1.96) > 1e-3 {
		t.Errorf("one seed gives %+v", e)
	}
}
