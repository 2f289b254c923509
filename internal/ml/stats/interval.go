// Package stats holds the statistics that reports share: Wilson and Welch intervals, agreement between raters, rank
// tests, and the curves of a classifier. Every interval is at 95% and, but for Pooled, takes its observations to be
// independent.
package stats

import (
	"fmt"
	"math"
)

// Estimate is a measured share with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (e Estimate) String() string {
	return fmt.Sprintf("%.1f%% (%.1f-%.1f)", 100*e.Value, 100*e.Low, 100*e.High)
}

// Wilson estimates a share by Wilson's score interval, which stays sound near 0 and 1. With no trials it spans
// everything.
func Wilson(successes, trials int) Estimate {
	if trials == 0 {
		return Estimate{High: 1}
	}
	return wilson(float64(successes)/float64(trials), float64(trials))
}

// z is the normal curve's quantile at upperTail.
const z = 1.959963984540054

func wilson(share, n float64) Estimate {
	centre := (share + z*z/(2*n)) / (1 + z*z/n)
	spread := z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n)) / (1 + z*z/n)
	return Estimate{Value: share, Low: min(max(centre-spread, 0), share), High: max(min(centre+spread, 1), share)}
}

// F1 estimates the F1 score. It is 2J/(1+J) of the share J = TP/(TP+FP+FN), so it takes that share's interval.
func F1(truePositives, falsePositives, falseNegatives int) Estimate {
	return F1Of(Wilson(truePositives, truePositives+falsePositives+falseNegatives))
}

// F1Of does so from an estimate of J.
func F1Of(j Estimate) Estimate {
	f := func(share float64) float64 { return 2 * share / (1 + share) }
	return Estimate{Value: f(j.Value), Low: f(j.Low), High: f(j.High)}
}
