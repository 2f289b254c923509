package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// upperTail is the quantile at which a two-sided 95% interval ends.
const upperTail = 0.975

// Doubt is one source of error in an estimate: its variance, and the degrees of freedom that this is known with.
type Doubt struct {
	Variance float64
	Freedom  int
}

// Mean is 0 for no values.
func Mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// SpreadOf is the doubt of one value, given some that were drawn as it was.
func SpreadOf(values []float64) (d Doubt) {
	mean := Mean(values)
	d.Freedom = max(len(values)-1, 0)
	for _, value := range values {
		d.Variance += (value - mean) * (value - mean) / float64(max(d.Freedom, 1))
	}
	return d
}

// DoubtOfMean is the doubt of the mean of independent values.
func DoubtOfMean(values []float64) Doubt {
	d := SpreadOf(values)
	d.Variance /= float64(max(len(values), 1))
	return d
}

// Within gives a value its 95% interval under independent doubts, by Student's t with the degrees of
// freedom of Welch and Satterthwaite. A bootstrap of five seeds would be too narrow.
func Within(value float64, doubts ...Doubt) Estimate {
	var variance, squares float64
	for _, d := range doubts {
		if d.Freedom > 0 {
			variance, squares = variance+d.Variance, squares+d.Variance*d.Variance/float64(d.Freedom)
		}
	}
	if squares == 0 {
		return Estimate{value, value, value}
	}
	reach := distuv.StudentsT{Sigma: math.Sqrt(variance), Nu: variance * variance / squares}.Quantile(upperTail)
	return Estimate{value, value - reach, value + reach}
}
