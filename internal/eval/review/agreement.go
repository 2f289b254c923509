package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
)

// Agreement is Krippendorff's alpha, with what it rests on.
type Agreement struct {
	// Alpha is nil if it is not defined.
	Alpha *float64 `json:"alpha,omitempty"`
	// AlphaItems counts the items with two or more independent answers, and AlphaRaters those who gave them.
	AlphaItems  int `json:"alpha_items"`
	AlphaRaters int `json:"alpha_raters"`
}

// agreementOf takes, for each item, each rater's answer.
func agreementOf[T cmp.Ordered](items []map[string]T, scale stats.Scale) Agreement {
	var units [][]T
	raters := map[string]T{}
	for _, answers := range items {
		if len(answers) > 1 {
			units = append(units, slices.Sorted(maps.Values(answers)))
			maps.Copy(raters, answers)
		}
	}
	return Agreement{ifDefined(stats.KrippendorffsAlpha(units, scale)), len(units), len(raters)}
}

// fewItems is the number below which one more disagreement moves a coefficient by about 0.1 or more.
const fewItems = 20

func (a Agreement) alphaInWords() string {
	if a.AlphaItems == 0 {
		return "No item has two independent answers, so there is no figure of agreement."
	}
	text := fmt.Sprintf("Krippendorff's alpha is %s, from %s and %d raters", coefficient(a.Alpha),
		report.Counted(a.AlphaItems, "item"), a.AlphaRaters)
	if a.AlphaItems < fewItems {
		text += ", which is too few items to rely on"
	}
	return text + "."
}

func ifDefined(value float64, defined bool) *float64 {
	if !defined {
		return nil
	}
	return &value
}

func coefficient(value *float64) string {
	if value == nil {
		return "not defined"
	}
	return fmt.Sprintf("%.3f", *value)
}

// independentVerdicts has, by rater, those given before seeing another's.
func independentVerdicts(labels []label.Label) map[string]label.Verdict {
	verdicts := map[string]label.Verdict{}
	for _, l := range labels {
		if l.Independent != "" {
			verdicts[l.Name] = l.Independent
		}
	}
	return verdicts
}

// Pairing is how the independent verdicts of two raters agree.
type Pairing struct {
	Raters [2]label.Rater `json:"raters"`
	Same   evaluate.Share `json:"same_verdict"`
	// Kappa is Cohen's, or nil if it is not defined.
	Kappa *float64 `json:"kappa,omitempty"`
}

func pairingsOf(labels *label.Set, drawn []*entry) (pairings []Pairing) {
	items := make([]map[string]label.Verdict, len(drawn))
	for i, e := range drawn {
		items[i] = independentVerdicts(labels.Of(label.TaskVerdict, e.key))
	}
	for i, first := range labels.Raters {
		for _, second := range labels.Raters[i+1:] {
			var x, y []label.Verdict
			same := 0
			for _, verdicts := range items {
				a, b := verdicts[first.Name], verdicts[second.Name]
				if a == "" || b == "" {
					continue
				}
				x, y = append(x, a), append(y, b)
				if a == b {
					same++
				}
			}
			if len(x) > 0 {
				pairings = append(pairings, Pairing{
					[2]label.Rater{first, second}, evaluate.NewShare(same, len(x)), ifDefined(stats.CohensKappa(x, y)),
				})
			}
		}
	}
	return pairings
}

func pairingsSection(pairings []Pairing) report.Section {
	table := report.NewTable("Raters", "Same verdict", "Cohen's kappa")
	for _, p := range pairings {
		table.Add(p.Raters[0].String()+" and "+p.Raters[1].String(), shareCell(p.Same),
			report.Cell{Text: coefficient(p.Kappa), Aside: report.Counted(p.Same.Of, "item")})
	}
	return report.Section{
		Title: "Agreement between raters", Table: table, Half: true,
		Note: "Only verdicts given before seeing another rater's count here.",
	}
}
