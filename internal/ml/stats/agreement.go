package stats

import (
	"cmp"
	"maps"
	"slices"
)

// CohensKappa is how much more than by chance two raters agree, who gave x[i] and y[i] to each unit.
// It is not defined if both always gave the same one value.
func CohensKappa[T comparable](x, y []T) (kappa float64, defined bool) {
	uses, agreed, byChance := map[T]int{}, 0, 0
	for i, value := range x {
		uses[value]++
		if value == y[i] {
			agreed++
		}
	}
	for _, value := range y {
		byChance += uses[value]
	}
	n := len(x)
	if byChance == n*n {
		return 0, false
	}
	return float64(n*agreed-byChance) / float64(n*n-byChance), true
}

// Scale says how far apart two values are.
type Scale uint8

// On a nominal scale all different values are equally far apart. On an ordinal one, those between them count.
const (
	Nominal Scale = iota
	Ordinal
)

// KrippendorffsAlpha is how much more than by chance any number of raters agree. Each unit lists the values that
// it was given, and counts if it has two or more. It is not defined if those are all the same.
func KrippendorffsAlpha[T cmp.Ordered](units [][]T, scale Scale) (alpha float64, defined bool) {
	units = slices.DeleteFunc(slices.Clone(units), func(unit []T) bool { return len(unit) < 2 })
	uses, total := map[T]float64{}, 0.0
	for _, unit := range units {
		for _, value := range unit {
			uses[value]++
			total++
		}
	}
	if len(uses) < 2 {
		return 0, false
	}
	values, meanRank, below := slices.Sorted(maps.Keys(uses)), map[T]float64{}, 0.0
	for _, value := range values {
		meanRank[value], below = below+uses[value]/2, below+uses[value]
	}
	distance := func(a, b T) float64 {
		if scale == Nominal && a != b {
			return 1
		}
		return (meanRank[a] - meanRank[b]) * (meanRank[a] - meanRank[b])
	}
	var observed, expected float64
	for _, unit := range units {
		for _, a := range unit {
			for _, b := range unit {
				observed += distance(a, b) / float64(len(unit)-1)
			}
		}
	}
	for _, a := range values {
		for _, b := range values {
			expected += uses[a] * uses[b] * distance(a, b) / (total - 1)
		}
	}
	return 1 - observed/expected, true
}
