package review

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/evaluate"
)

// Figures are what a folder's labels show. Those of people and of models are never mixed, and each is nil unless
// such raters gave any.
type Figures struct {
	Samples int        `json:"samples"`
	Draw    label.Draw `json:"draw"`
	// Drawn counts the items to be labelled. No other label enters a figure, since a rater chose its sample.
	Drawn int `json:"drawn"`
	// OtherDraws are the other random samples that have verdicts too.
	OtherDraws []label.Draw `json:"other_draws,omitempty"`
	People     *Panel       `json:"people,omitempty"`
	Models     *Panel       `json:"models,omitempty"`
	// Pairings compare each two raters that gave verdicts on the same samples.
	Pairings []Pairing `json:"pairings,omitempty"`
	// Truth is what undoing the real fixes of a comparison does to lines.
	Truth *evaluate.Changes `json:"lines_of_truth,omitempty"`

	// items are those that were drawn.
	items []label.Key
}

// Panel is the figures of all people, or of all models. Its verdict on a sample is that of their majority.
type Panel struct {
	LabelledBy string `json:"labelled_by"`
	Verdicts
	label.Conditions
	Raters  []Group         `json:"raters,omitempty"`
	ByCWE   []Group         `json:"by_cwe,omitempty"`
	Editors []EditorFigures `json:"editors,omitempty"`
	Realism *realism.Result `json:"realism,omitempty"`
}

// The values of LabelledBy.
const (
	byPeople = "people"
	byModels = "models"
)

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

// Figures computes the figures from the labels as they are now.
func (r *Review) Figures() (*Figures, error) {
	entries, err := r.index.all()
	if err != nil {
		return nil, err
	}
	labels, err := label.Read(r.folder)
	if err != nil {
		return nil, err
	}
	keyAt := func(i int) label.Key { return entries[i].key }
	f := &Figures{Samples: len(entries), Draw: r.Draw}
	if r.comparison == nil && !r.sizeIsFixed {
		f.Draw = labels.Widen(r.Draw, len(entries), keyAt)
	}
	for _, d := range labels.Draws() {
		if d.Seed == f.Draw.Seed {
			d = f.Draw
		}
		if d = labels.Widen(d, len(entries), keyAt); d != f.Draw && r.comparison == nil {
			f.OtherDraws = append(f.OtherDraws, d)
		}
	}
	var drawn []*entry
	for _, at := range r.placesOf(f.Draw, entries) {
		drawn, f.items = append(drawn, &entries[at]), append(f.items, keyAt(at))
	}
	f.Drawn = len(drawn)
	if r.comparison != nil {
		var changes []evaluate.Change
		for _, input := range r.comparison.Inputs {
			changes = append(changes, input.Change)
		}
		f.Truth = new(evaluate.Divide(changes))
	}
	var functions map[label.Key]string
	if r.realism != nil {
		if functions, err = r.labelledFunctions(labels); err != nil {
			return nil, err
		}
	}
	f.People, f.Models = r.panel(labels, drawn, false, functions), r.panel(labels, drawn, true, functions)
	f.Pairings = pairingsOf(labels, drawn)
	return f, nil
}

// FiguresOf computes the figures of a folder, for the random sample that its raters last worked on.
func FiguresOf(folder string) (*Figures, error) {
	r, err := Open(folder, Options{AsGiven: true})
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

// panel is nil unless such raters gave a verdict in the random sample, or rated realism.
func (r *Review) panel(labels *label.Set, drawn []*entry, models bool, functions map[label.Key]string) *Panel {
	votesOn := func(key label.Key) []label.Label { return label.Among(labels.Of(label.TaskVerdict, key), models) }
	p := &Panel{LabelledBy: byPeople}
	if models {
		p.LabelledBy = byModels
	}
	if r.realism != nil {
		p.Realism = r.realism.Result(labels, models, functions)
	}
	var majorities []label.Answer
	var allVotes [][]label.Label
	byRater, byCWE := map[string][]label.Answer{}, map[string][]label.Answer{}
	for _, e := range drawn {
		votes := votesOn(e.key)
		for _, l := range votes {
			byRater[l.Name] = append(byRater[l.Name], l.Answer)
		}
		allVotes = append(allVotes, votes)
		majorities = append(majorities, label.Majority(votes))
		if len(votes) > 0 && len(e.cwe) > 0 {
			byCWE[e.cwe[0]] = append(byCWE[e.cwe[0]], label.Majority(votes))
		}
	}
	if len(byRater) == 0 {
		if p.Realism == nil {
			return nil
		}
		p.Blind = p.Realism.Known == 0
		return p
	}
	p.Verdicts, p.Raters, p.ByCWE = verdictsOf(majorities), groupsOf(byRater), groupsOf(byCWE)
	p.Conditions = label.ConditionsOf(allVotes)
	if r.comparison != nil {
		for _, e := range r.comparison.Editors {
			p.Editors = append(p.Editors, e.figures(func(key label.Key) label.Answer {
				return label.Majority(votesOn(key))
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
		switch said.Verdict {
		case label.Vulnerable:
			inexact = append(inexact, a.Change)
		case "":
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
