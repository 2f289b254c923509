package stats

import (
	"cmp"
	"math"
	"slices"
)

// SignedRank is the result of Wilcoxon's signed-rank test.
type SignedRank struct {
	// Statistic is the smaller of the sums of the ranks of the positive and the negative differences.
	Statistic float64 `json:"statistic"`
	// P is two-sided. It is 1 if no pair differs.
	P float64 `json:"p"`
}

// Wilcoxon tests whether x[i] and y[i] tend to differ in one direction, by the rules that SciPy 1.18 has as its
// defaults: equal pairs are dropped; P is exact for up to 13 pairs, or 50 without ties; and it is otherwise from
// the normal curve, corrected for ties but not for continuity.
func Wilcoxon(x, y []float64) SignedRank {
	var differences []float64
	for i := range x {
		// Rounding lets 4/3-1 tie with 1/3.
		if d := math.Round((x[i] - y[i]) * 1e9); d != 0 {
			differences = append(differences, d)
		}
	}
	if len(differences) == 0 {
		return SignedRank{P: 1}
	}
	slices.SortFunc(differences, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	// Ranks are doubled, so that the mean rank of a tie is whole.
	n, positive, ties := len(differences), 0, 0.0
	ranks := make([]int, n)
	for first, end := 0, 0; first < n; first = end {
		for end < n && math.Abs(differences[end]) == math.Abs(differences[first]) {
			end++
		}
		for i := first; i < end; i++ {
			ranks[i] = first + 1 + end
			if differences[i] > 0 {
				positive += ranks[i]
			}
		}
		size := float64(end - first)
		ties += size*size*size - size
	}
	smaller := min(positive, n*(n+1)-positive)
	result := SignedRank{Statistic: float64(smaller) / 2}
	if len(x) <= 13 || len(x) <= 50 && ties == 0 && n == len(x) {
		result.P = min(2*chanceOfAtMost(smaller, ranks), 1)
		return result
	}
	m := float64(n)
	deviation := math.Sqrt(m*(m+1)*(2*m+1)/24 - ties/48)
	result.P = math.Erfc((m*(m+1)/4 - result.Statistic) / deviation / math.Sqrt2)
	return result
}

// chanceOfAtMost is the chance that the ranks which a coin picks add up to no more than sum.
func chanceOfAtMost(sum int, ranks []int) (chance float64) {
	ways := make([]float64, sum+1)
	ways[0] = 1
	for _, rank := range ranks {
		for total := sum; total >= rank; total-- {
			ways[total] += ways[total-rank]
		}
	}
	for _, count := range ways {
		chance += count
	}
	return math.Ldexp(chance, -len(ranks))
}

// CliffsDelta is the chance that a value of x exceeds one of y, less the chance of the reverse. Neither may be empty.
func CliffsDelta(x, y []float64) float64 {
	balance := 0
	for _, a := range x {
		for _, b := range y {
			balance += cmp.Compare(a, b)
		}
	}
	return float64(balance) / float64(len(x)*len(y))
}
