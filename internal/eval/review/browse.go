package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
)

// query chooses samples. An empty field admits all.
type query struct {
	cwe, project, edit string
	// evidence is a level, or an outcome of verify.
	evidence           string
	minScore, maxScore float64
	// labelled is a verdict, or one of the states below.
	labelled string
	phrase   string
	byScore  bool
	// from is the place in the order at which the list goes on.
	from int
}

// The states of a sample's labels that can be asked for, beside a verdict.
const (
	stateUnlabelled = "unlabelled"
	stateDisputed   = "disputed"
	stateNoted      = "noted"
)

func (q *query) admits(e *entry, labels *label.Set) bool {
	switch {
	case e.score < q.minScore || e.score > q.maxScore,
		q.cwe != "" && !slices.Contains(e.cwe, q.cwe),
		q.project != "" && e.project != q.project,
		q.edit != "" && e.edit != q.edit,
		q.evidence != "" && string(e.level) != q.evidence && string(e.outcome) != q.evidence:
		return false
	case q.labelled == "":
		return true
	}
	given := labels.Of(label.TaskVerdict, e.key)
	switch {
	case len(given) == 0:
		return q.labelled == stateUnlabelled
	case q.labelled == stateNoted:
		return slices.ContainsFunc(given, func(l label.Label) bool { return l.Note != "" })
	case q.labelled == stateDisputed:
		given = slices.Concat(label.Among(given, false), label.Among(given, true))
		return slices.ContainsFunc(given, func(l label.Label) bool { return l.Verdict != given[0].Verdict })
	}
	return q.labelled == cmp.Or(string(labels.Verdict(e.key)), stateUnlabelled)
}

// listing is a part of a list of items.
type listing struct {
	Rows  []listed `json:"rows"`
	Total int      `json:"total"`
	// Next is where the list goes on, or 0 at its end.
	Next int `json:"next"`
	// Read is the share of the file that has been read. Below 1 the list can still grow.
	Read float64 `json:"read"`
}

// listed is an item in a list. In a blind review it has Item and Answer alone.
type listed struct {
	Item   label.Key    `json:"item"`
	Answer label.Answer `json:"answer"`
	// Number is the sample's place in its file, from 1.
	Number   int      `json:"number,omitzero"`
	Function string   `json:"function,omitzero"`
	File     string   `json:"file,omitzero"`
	CWE      []string `json:"cwe,omitempty"`
}

func (e *entry) listed(at int) listed {
	return listed{Item: e.key, Number: at + 1, Function: e.function, File: e.file, CWE: e.cwe}
}

const pageRows = 50

func (r *Review) browse(q query, rater string) (list listing, err error) {
	var found []bool
	if q.phrase != "" {
		found, err = r.searcher.find(r.index, q.phrase)
	} else if q.byScore {
		_, err = r.index.all()
	}
	if err != nil {
		return list, err
	}
	p, complete := r.index.soFar()
	list = (listing{Rows: []listed{}, Read: 1})
	if !complete {
		list.Read = min(float64(p.bytes)/float64(r.index.size), 0.99)
	} else if r.index.err != nil {
		return list, r.index.err
	}
	err = r.labels.View(func(labels *label.Set) {
		for place := range p.entries {
			at := place
			if q.byScore {
				at = int(r.index.byScore[place])
			}
			if found != nil && !found[at] || !q.admits(&p.entries[at], labels) {
				continue
			}
			list.Total++
			if place >= q.from && len(list.Rows) < pageRows {
				row := p.entries[at].listed(at)
				row.Answer = labels.AnswerOf(rater, label.TaskVerdict, row.Item)
				list.Rows = append(list.Rows, row)
			} else if place >= q.from && list.Next == 0 {
				list.Next = place
			}
		}
	})
	return list, err
}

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
	Project  []choice `json:"project"`
	Edit     []choice `json:"edit"`
}

func (x *index) choices() (choices, error) {
	entries, err := x.all()
	cwe, evidence, project, edit := schema.Tally{}, schema.Tally{}, schema.Tally{}, schema.Tally{}
	for i := range entries {
		e := &entries[i]
		for _, name := range e.cwe {
			cwe[name]++
		}
		evidence[string(e.level)]++
		if e.outcome != schema.OutcomeConfirmed {
			evidence[string(e.outcome)]++
		}
		project[e.project]++
		edit[e.edit]++
	}
	evidenceTitle := func(name string) string {
		if slices.Contains(schema.Levels, schema.Level(name)) {
			return name
		}
		return "tests: " + name
	}
	return choices{
		choicesOf(cwe, report.Weakness), choicesOf(evidence, evidenceTitle), choicesOf(project, strings.TrimSpace),
		choicesOf(edit, strings.TrimSpace),
	}, err
}

func choicesOf(t schema.Tally, title func(string) string) (list []choice) {
	delete(t, "")
	for _, name := range t.CommonestFirst() {
		list = append(list, choice{name, title(name), t[name]})
	}
	return list
}
