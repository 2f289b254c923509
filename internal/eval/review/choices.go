package review

import (
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
)

// choice is a value that a filter can have.
type choice struct {
	Value string `json:"value"`
	Title string `json:"title"`
	Count int    `json:"count"`
}

// choices has the values of each filter, the commonest first.
type choices struct {
	CWE      []choice `json:"cwe"`
	Evidence []choice `json:"evidence"`
	Trigger  []choice `json:"trigger"`
	Assumes  []choice `json:"assumes"`
	Project  []choice `json:"project"`
	Edit     []choice `json:"edit"`
}

func (x *index) choices() (choices, error) {
	entries, err := x.all()
	cwe, project, edit, assumes := schema.Tally{}, schema.Tally{}, schema.Tally{}, schema.Tally{}
	level, outcome, trigger := schema.Tally{}, schema.Tally{}, schema.Tally{}
	for i := range entries {
		e := &entries[i]
		for _, name := range e.cwe {
			cwe[name]++
		}
		level[string(e.level)]++
		outcome[string(e.outcome)]++
		trigger[string(e.trigger)]++
		assumes[e.assumes]++
		project[e.project]++
		edit[e.edit]++
	}
	delete(outcome, string(schema.OutcomeConfirmed)) // which is a level too
	return choices{
		CWE:      choicesOf(cwe, report.Weakness),
		Evidence: append(choicesOf(level, report.LevelName), choicesOf(outcome, report.OutcomeName)...),
		Trigger:  choicesOf(trigger, report.TriggerName),
		Assumes:  choicesOf(assumes, func(what string) string { return "assumes " + what }),
		Project:  choicesOf(project, func(name string) string { return name }),
		Edit:     choicesOf(edit, report.EditName),
	}, err
}

func choicesOf[Value ~string](t schema.Tally, title func(Value) string) (list []choice) {
	delete(t, "")
	for _, value := range t.CommonestFirst() {
		list = append(list, choice{value, title(Value(value)), t[value]})
	}
	return list
}
