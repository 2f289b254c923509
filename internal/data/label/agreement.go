package label

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Agreement is Krippendorff's alpha, with what it rests on.
type Agreement struct {
	// Alpha is nil if it is not defined.
	Alpha *float64 `json:"alpha,omitempty"`
	// AlphaItems counts the items with two or more independent answers, and AlphaRaters those who gave them.
	AlphaItems  int `json:"alpha_items"`
	AlphaRaters int `json:"alpha_raters"`
	// Unanimous counts those of the items whose independent answers are all the same.
	Unanimous int `json:"unanimous_items"`
}

// AgreementOf takes, for each item, each rater's answer.
func AgreementOf[T cmp.Ordered](items []map[string]T, scale stats.Scale) (a Agreement) {
	var units [][]T
	raters := map[string]T{}
	for _, answers := range items {
		if len(answers) < 2 {
			continue
		}
		unit := slices.Sorted(maps.Values(answers))
		if unit[0] == unit[len(unit)-1] {
			a.Unanimous++
		}
		units = append(units, unit)
		maps.Copy(raters, answers)
	}
	if alpha, defined := stats.KrippendorffsAlpha(units, scale); defined {
		a.Alpha = &alpha
	}
	a.AlphaItems, a.AlphaRaters = len(units), len(raters)
	return a
}

// IndependentVerdicts has, by rater, those given before seeing another's.
func IndependentVerdicts(labels []Label) map[string]Verdict {
	verdicts := map[string]Verdict{}
	for _, l := range labels {
		if l.Independent != "" {
			verdicts[l.Name] = l.Independent
		}
	}
	return verdicts
}

// Conditions say how the verdicts on some items were given, and how far they agree.
type Conditions struct {
	// Blind is set if every verdict was given on the code alone. NotBlind counts those that were not.
	Blind    bool `json:"blind"`
	NotBlind int  `json:"not_blind"`
	// NotIndependent counts the verdicts given after seeing another rater's. Agreement leaves them out.
	NotIndependent int `json:"not_independent"`
	Agreement
}

// ConditionsOf takes the verdicts on each item.
func ConditionsOf(items [][]Label) (c Conditions) {
	var independent []map[string]Verdict
	for _, votes := range items {
		independent = append(independent, IndependentVerdicts(votes))
		for _, l := range votes {
			if !l.Blind {
				c.NotBlind++
			}
			if l.SawOthers {
				c.NotIndependent++
			}
		}
	}
	c.Blind, c.Agreement = c.NotBlind == 0, AgreementOf(independent, stats.Nominal)
	return c
}
