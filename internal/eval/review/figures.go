package review

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// Figures are what a folder's labels show. Those of people and of models are never mixed, and each is nil unless
// such raters gave any.
type Figures struct {
	Samples int        `json:"samples"`
	Draw    label.Draw `json:"draw"`
	// Drawn counts the samples to be labelled. No other label enters a figure, since a rater chose its sample.
	Drawn  int    `json:"drawn"`
	People *Panel `json:"people,omitempty"`
	Models *Panel `json:"models,omitempty"`
	// Pairings compare each two raters that gave verdicts on the same samples.
	Pairings []Pairing `json:"pairings,omitempty"`
	// Truth is what undoing the real fixes of a comparison does to lines.
	Truth *evaluate.Changes `json:"lines_of_truth,omitempty"`
}

// Panel is the figures of all people, or of all models. Its verdict on a sample is that of their majority.
type Panel struct {
	LabelledBy string `json:"labelled_by"`
	Verdicts
	// Blind is set if every verdict was given on the code alone.
	Blind bool `json:"blind"`
	// Alpha is Krippendorff's, or nil if it is not defined.
	Alpha   *float64        `json:"alpha,omitempty"`
	Raters  []Group         `json:"raters,omitempty"`
	ByCWE   []Group         `json:"by_cwe,omitempty"`
	Editors []EditorFigures `json:"editors,omitempty"`
	Realism *Realism        `json:"realism,omitempty"`
}

// Verdicts counts some answers. Success is the vulnerable share of them all, so an unsure one counts against it.
type Verdicts struct {
	Success       evaluate.Share `json:"success"`
	NotVulnerable int            `json:"not_vulnerable"`
	Unsure        int            `json:"unsure"`
	// Specific is the domain-specific share of those that were given a domain.
	Specific evaluate.Share `json:"domain_specific"`
}

func verdictsOf(answers []label.Answer) Verdicts {
	verdicts, domains := map[label.Verdict]int{}, map[label.Domain]int{}
	for _, a := range answers {
		verdicts[a.Verdict]++
		domains[a.Domain]++
	}
	return Verdicts{
		Success:       evaluate.NewShare(verdicts[label.Vulnerable], len(answers)-verdicts[""]),
		NotVulnerable: verdicts[label.NotVulnerable],
		Unsure:        verdicts[label.Unsure],
		Specific:      evaluate.NewShare(domains[label.Specific], domains[label.Specific]+domains[label.Generic]),
	}
}

// Group is the verdicts of one rater, or on one weakness.
type Group struct {
	Name string `json:"name"`
	Verdicts
}

func groupsOf(answers map[string][]label.Answer) (groups []Group) {
	sizes := schema.Tally{}
	for name := range answers {
		sizes[name] = len(answers[name])
	}
	for _, name := range sizes.CommonestFirst() {
		groups = append(groups, Group{name, verdictsOf(answers[name])})
	}
	return groups
}

// Pairing is how two raters agree.
type Pairing struct {
	Raters [2]label.Rater `json:"raters"`
	Same   evaluate.Share `json:"same_verdict"`
	// Kappa is Cohen's, or nil if it is not defined.
	Kappa *float64 `json:"kappa,omitempty"`
}

// EditorFigures is how an editor did in a comparison.
type EditorFigures struct {
	Name string `json:"name"`
	// Answered, Exact and Success are shares of all the functions. A success is an exact match or labelled vulnerable.
	Answered evaluate.Share `json:"answered"`
	Exact    evaluate.Share `json:"exact_match"`
	Success  evaluate.Share `json:"success"`
	// Precision is the successes as a share of the answers.
	Precision evaluate.Share `json:"success_of_answered"`
	// Pending counts the answers that still need a label. Until then they are no successes.
	Pending int `json:"pending"`
	// OnExact and OnOthers are the raters' verdicts on the exact matches, and on all other answers.
	OnExact  Verdicts `json:"verdicts_on_exact_matches"`
	OnOthers Verdicts `json:"verdicts_on_others"`
	// These are the rows of the paper's Table 6.
	AllChanges     evaluate.Changes `json:"lines_of_answers"`
	ExactChanges   evaluate.Changes `json:"lines_of_exact_matches"`
	InexactChanges evaluate.Changes `json:"lines_of_other_successes"`
}

// Realism compares the mean confidence that each generated flaw got with that of its real partner.
type Realism struct {
	Raters []string `json:"raters"`
	// Generated and Real have a mean for each couple of which both were rated, out of Couples.
	Couples   int              `json:"couples"`
	Generated []float64        `json:"generated"`
	Real      []float64        `json:"real"`
	Wilcoxon  stats.SignedRank `json:"wilcoxon"`
	// Delta is Cliff's. It is above 0 if real flaws are rated higher.
	Delta float64 `json:"cliffs_delta"`
	// Alpha is Krippendorff's for ordinal values, or nil if it is not defined.
	Alpha *float64 `json:"alpha,omitempty"`
}

// Figures computes the figures from the labels as they are now.
func (r *Review) Figures() (*Figures, error) {
	places, err := r.drawn()
	if err != nil {
		return nil, err
	}
	entries, _ := r.index.all()
	drawn := make([]*entry, len(places))
	for i, at := range places {
		drawn[i] = &entries[at]
	}
	f := &Figures{Samples: len(entries), Draw: r.Draw, Drawn: len(drawn)}
	if r.comparison != nil {
		var changes []evaluate.Change
		for _, input := range r.comparison.Inputs {
			changes = append(changes, input.Change)
		}
		f.Truth = new(evaluate.Divide(changes))
	}
	return f, r.labels.View(func(labels *label.Set) {
		f.People, f.Models, f.Pairings = r.panel(labels, drawn, false), r.panel(labels, drawn, true),
			pairingsOf(labels, drawn)
	})
}

// FiguresOf computes the figures of a folder, for the random sample that its raters last worked on.
func FiguresOf(folder string) (*Figures, error) {
	r, err := Open(folder, Options{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Figures()
}

// Panels lists those that there are.
func (f *Figures) Panels() []*Panel {
	return slices.DeleteFunc([]*Panel{f.People, f.Models}, func(p *Panel) bool { return p == nil })
}

func ifDefined(value float64, defined bool) *float64 {
	if !defined {
		return nil
	}
	return &value
}

func (r *Review) panel(labels *label.Set, drawn []*entry, models bool) *Panel {
	given := func(task label.Task, key label.Key) []label.Label { return label.Among(labels.Of(task, key), models) }
	p := &Panel{
		LabelledBy: map[bool]string{false: "people", true: "models"}[models], Blind: true,
		Realism: r.realism.figures(given),
	}
	var majorities []label.Answer
	var units [][]label.Verdict
	byRater, byCWE := map[string][]label.Answer{}, map[string][]label.Answer{}
	for _, e := range drawn {
		var unit []label.Verdict
		votes := given(label.TaskVerdict, e.key)
		for _, l := range votes {
			unit, byRater[l.Name], p.Blind = append(unit, l.Verdict), append(byRater[l.Name], l.Answer),
				p.Blind && l.Blind
		}
		units, majorities = append(units, unit), append(majorities, label.Majority(votes))
		if len(votes) > 0 && len(e.cwe) > 0 {
			byCWE[e.cwe[0]] = append(byCWE[e.cwe[0]], label.Majority(votes))
		}
	}
	if len(byRater) == 0 && p.Realism == nil {
		return nil
	}
	p.Verdicts, p.Raters, p.ByCWE = verdictsOf(majorities), groupsOf(byRater), groupsOf(byCWE)
	p.Alpha = ifDefined(stats.KrippendorffsAlpha(units, stats.Nominal))
	if r.comparison != nil && len(byRater) > 0 {
		for _, e := range r.comparison.Editors {
			p.Editors = append(p.Editors, e.figures(func(key label.Key) label.Answer {
				return label.Majority(given(label.TaskVerdict, key))
			}))
		}
	}
	return p
}

func (c compared) figures(majority func(label.Key) label.Answer) EditorFigures {
	f := EditorFigures{Name: c.Name}
	var all, exact, inexact []evaluate.Change
	var onExact, onOthers []label.Answer
	for _, a := range c.Answers {
		if a == nil {
			continue
		}
		said := majority(a.Item)
		all = append(all, a.Change)
		if a.Exact {
			exact, onExact = append(exact, a.Change), append(onExact, said)
			continue
		}
		onOthers = append(onOthers, said)
		if said.Verdict == label.Vulnerable {
			inexact = append(inexact, a.Change)
		} else if said.Verdict == "" {
			f.Pending++
		}
	}
	functions, successes := len(c.Answers), len(exact)+len(inexact)
	f.Answered, f.Exact = evaluate.NewShare(len(all), functions), evaluate.NewShare(len(exact), functions)
	f.Success, f.Precision = evaluate.NewShare(successes, functions), evaluate.NewShare(successes, len(all))
	f.OnExact, f.OnOthers = verdictsOf(onExact), verdictsOf(onOthers)
	f.AllChanges, f.ExactChanges, f.InexactChanges = evaluate.Divide(all), evaluate.Divide(exact),
		evaluate.Divide(inexact)
	return f
}

func (s *realismSet) figures(given func(label.Task, label.Key) []label.Label) *Realism {
	if s == nil {
		return nil
	}
	f := &Realism{Couples: len(s.Couples)}
	var units [][]int
	mean := func(labels []label.Label) float64 {
		unit, sum := []int{}, 0
		for _, l := range labels {
			unit, sum, f.Raters = append(unit, l.Realism), sum+l.Realism, append(f.Raters, l.Name)
		}
		units = append(units, unit)
		return float64(sum) / float64(len(labels))
	}
	for _, c := range s.Couples {
		if onGenerated, onReal := given(label.TaskRealism, c.Generated.key()),
			given(label.TaskRealism, c.Real.key()); len(onGenerated) > 0 && len(onReal) > 0 {
			f.Generated, f.Real = append(f.Generated, mean(onGenerated)), append(f.Real, mean(onReal))
		}
	}
	if len(f.Real) == 0 {
		return nil
	}
	f.Raters = slices.Compact(slices.Sorted(slices.Values(f.Raters)))
	f.Wilcoxon, f.Delta = stats.Wilcoxon(f.Real, f.Generated), stats.CliffsDelta(f.Real, f.Generated)
	f.Alpha = ifDefined(stats.KrippendorffsAlpha(units, stats.Ordinal))
	return f
}

func pairingsOf(labels *label.Set, drawn []*entry) (pairings []Pairing) {
	for i, first := range labels.Raters {
		for _, second := range labels.Raters[i+1:] {
			var x, y []label.Verdict
			same := 0
			for _, e := range drawn {
				a, b := labels.AnswerOf(first.Name, label.TaskVerdict, e.key).Verdict,
					labels.AnswerOf(second.Name, label.TaskVerdict, e.key).Verdict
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
