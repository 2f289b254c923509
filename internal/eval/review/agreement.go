package review

import (
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/report"
)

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
		items[i] = label.IndependentVerdicts(labels.Of(label.TaskVerdict, e.key))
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
			if len(x) == 0 {
				continue
			}
			p := Pairing{Raters: [2]label.Rater{first, second}, Same: evaluate.NewShare(same, len(x))}
			if kappa, defined := stats.CohensKappa(x, y); defined {
				p.Kappa = &kappa
			}
			pairings = append(pairings, p)
		}
	}
	return pairings
}

func pairingsSection(pairings []Pairing) report.Section {
	table := report.NewTable("Raters", "Same verdict", "Cohen's kappa")
	for _, p := range pairings {
		table.Add(p.Raters[0].String()+" and "+p.Raters[1].String(), shareCell(p.Same),
			report.Cell{Text: report.Coefficient(p.Kappa), Aside: report.Counted(p.Same.Of, "item")})
	}
	return report.Section{
		Title: "Agreement between raters", Table: table, Half: true,
		Note: "Only verdicts given before seeing another rater's count here.",
	}
}
