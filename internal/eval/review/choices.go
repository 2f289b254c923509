package review

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
)

// traits are those of a sample that the filters with a list of choices look at.
type traits struct {
	cwe []string
	singleTraits
}

type singleTraits struct {
	level   schema.Level
	outcome schema.Outcome
	trigger schema.Trigger
	// assumes is empty where the evidence does not say.
	assumes       string
	project, edit string
}

// selection has the value of each such filter. An empty one admits all.
type selection struct {
	cwe, project, edit, trigger string
	// evidence is a level, or an outcome of verify.
	evidence string
	// assumes is assumesNothing or assumesSomething.
	assumes string
}

func (s *selection) admits(t *traits) bool {
	return (s.cwe == "" || slices.Contains(t.cwe, s.cwe)) &&
		(s.project == "" || t.project == s.project) &&
		(s.edit == "" || t.edit == s.edit) &&
		(s.trigger == "" || string(t.trigger) == s.trigger) &&
		(s.assumes == "" || t.assumes == s.assumes) &&
		(s.evidence == "" || string(t.level) == s.evidence || string(t.outcome) == s.evidence)
}

// profiles groups the samples by their traits. There are few groups, so the choices are counted over those.
type profiles struct {
	traits []*traits
	// of has each sample's place in traits.
	of []int32
}

func profilesOf(entries []entry) profiles {
	type key struct {
		cwe string
		singleTraits
	}
	p, places := profiles{of: make([]int32, len(entries))}, map[key]int32{}
	for i := range entries {
		t := &entries[i].traits
		k := key{strings.Join(t.cwe, "\n"), t.singleTraits}
		at, known := places[k]
		if !known {
			at = int32(len(p.traits))
			places[k], p.traits = at, append(p.traits, t)
		}
		p.of[i] = at
	}
	return p
}

// choice is a value that a filter can have. Count is the samples that it would leave, with the other filters as set.
type choice struct {
	Value string `json:"value"`
	Title string `json:"title"`
	Count int    `json:"count"`
}

// choices has the values of each filter, the commonest in the folder first.
type choices struct {
	CWE      []choice `json:"cwe"`
	Evidence []choice `json:"evidence"`
	Trigger  []choice `json:"trigger"`
	Assumes  []choice `json:"assumes"`
	Project  []choice `json:"project"`
	Edit     []choice `json:"edit"`
}

// counter has, for each profile, the number of its samples, and of those that pass all filters but the selection.
type counter struct {
	profiles
	all, passing []int
}

func (r *Review) choices(q query) (choices, error) {
	entries, err := r.index.all()
	if err != nil {
		return choices{}, err
	}
	matches, err := r.searcher.find(r.index, q.phrase)
	if err != nil {
		return choices{}, err
	}
	r.index.grouping.Do(func() { r.index.profiles = profilesOf(entries) })
	c := counter{profiles: r.index.profiles}
	c.all, c.passing = make([]int, len(c.traits)), make([]int, len(c.traits))
	err = r.labels.View(func(labels *label.Set) {
		for at, profile := range c.of {
			c.all[profile]++
			if (matches == nil || matches[at] != noMatch) && q.admitsBesideTraits(&entries[at], labels) {
				c.passing[profile]++
			}
		}
	})
	// but is the selection without one of its filters.
	but := func(filter *string) selection {
		value := *filter
		*filter = ""
		others := q.selection
		*filter = value
		return others
	}
	outcomes := choicesOf(c, but(&q.evidence), report.OutcomeName, func(t *traits) []schema.Outcome {
		if t.outcome == schema.OutcomeConfirmed { // which is a level too
			return nil
		}
		return []schema.Outcome{t.outcome}
	})
	return choices{
		CWE: choicesOf(c, but(&q.cwe), report.Weakness, func(t *traits) []string { return t.cwe }),
		Evidence: append(choicesOf(c, but(&q.evidence), report.LevelName,
			func(t *traits) []schema.Level { return []schema.Level{t.level} }), outcomes...),
		Trigger: choicesOf(c, but(&q.trigger), report.TriggerName,
			func(t *traits) []schema.Trigger { return []schema.Trigger{t.trigger} }),
		Assumes: choicesOf(c, but(&q.assumes), func(what string) string { return "assumes " + what },
			func(t *traits) []string { return []string{t.assumes} }),
		Project: choicesOf(c, but(&q.project), func(name string) string { return name },
			func(t *traits) []string { return []string{t.project} }),
		Edit: choicesOf(c, but(&q.edit), report.EditName, func(t *traits) []string { return []string{t.edit} }),
	}, err
}

func choicesOf[V ~string](c counter, others selection, title func(V) string, of func(*traits) []V) (list []choice) {
	all, left := schema.Tally{}, schema.Tally{}
	for profile, t := range c.traits {
		for _, value := range of(t) {
			all[string(value)] += c.all[profile]
			if others.admits(t) {
				left[string(value)] += c.passing[profile]
			}
		}
	}
	delete(all, "")
	for _, value := range all.CommonestFirst() {
		list = append(list, choice{value, title(V(value)), left[value]})
	}
	return list
}
