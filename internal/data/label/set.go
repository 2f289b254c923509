package label

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Set is the latest answer of each rater to each question.
type Set struct {
	// Raters are in the order of their first labels.
	Raters []Rater
	// Damaged counts the lines that could not be read, such as one that a crash cut short.
	Damaged   int
	labels    map[question][]Label
	exposures map[sighting]exposure
	// lines counts the labels read.
	lines int
}

type question struct {
	task Task
	item Key
}

// sighting is a rater's meeting with a question.
type sighting struct {
	question
	rater Rater
}

// exposure is what a rater has seen of an item. Taking an answer back does not undo it.
type exposure struct {
	// since is the place in the file of the first label.
	since int
	// revision is that of the standing answer, which may be none.
	revision int
	// details is set once the rater has seen more than the code, and others once another rater's label.
	details, others bool
}

func (s *Set) add(l Label) {
	known, ok := s.rater(l.Name)
	switch {
	case !ok:
		s.Raters = append(s.Raters, l.Rater)
	case known.Model != l.Model:
		// Files that were joined may disagree. A model's work must not pass for a person's.
		l.Name += map[bool]string{true: " [model]", false: " [person]"}[l.Model]
		s.add(l)
		return
	default:
		l.Rater = known
	}
	if s.labels == nil {
		s.labels, s.exposures = map[question][]Label{}, map[sighting]exposure{}
	}
	s.lines++
	q := question{l.Task, l.Item}
	seen := s.exposures[sighting{q, l.Rater}]
	before := s.labelOf(l.Name, l.Task, l.Item)
	seen = exposure{
		since:    cmp.Or(seen.since, s.lines),
		revision: Standing{before.Answer, seen.revision}.followedBy(l.Answer, s.lines).Revision,
		details:  seen.details || !l.Blind, others: seen.others || l.SawOthers,
	}
	s.exposures[sighting{q, l.Rater}] = seen

	l.Blind, l.SawOthers, l.Order, l.Independent = !seen.details, seen.others, s.lines, l.Verdict
	if l.SawOthers && l.IsGiven() {
		l.Independent = before.Independent
	}
	if before.IsGiven() && before.Draw.Size > 0 {
		l.Draw, l.Order = before.Draw, before.Order
	}
	s.labels[q] = slices.DeleteFunc(s.labels[q], func(old Label) bool { return old.Rater == l.Rater })
	if l.Answer != (Answer{}) {
		s.labels[q] = append(s.labels[q], l)
	}
}

// Sighting says that a rater first labelled an item at a place in the file, whether or not that label still stands.
type Sighting struct {
	Rater Rater
	Item  Key
	Order int
}

// Sightings lists those of a task, in no order.
func (s *Set) Sightings(task Task) (sightings []Sighting) {
	for at, seen := range s.exposures {
		if at.task == task {
			sightings = append(sightings, Sighting{at.rater, at.item, seen.since})
		}
	}
	return sightings
}

// Revision grows with every label.
func (s *Set) Revision() int { return s.lines }

func (s *Set) rater(name string) (Rater, bool) {
	for _, r := range s.Raters {
		if strings.EqualFold(r.Name, strings.TrimSpace(name)) {
			return r, true
		}
	}
	return Rater{}, false
}

// Admit returns a rater as the labels spell the name. No name serves both a person and a model.
func (s *Set) Admit(r Rater) (Rater, error) {
	known, ok := s.rater(r.Name)
	switch {
	case !ok:
		r.Name = strings.TrimSpace(r.Name)
		return r, checkName(r.Name)
	case known.Model && !r.Model:
		return r, fmt.Errorf("%q has labelled here as a model; choose another name", known.Name)
	case !known.Model && r.Model:
		return r, fmt.Errorf("%q has labelled here as a person; choose another name", known.Name)
	}
	return known, nil
}

// Of returns each rater's label of an item.
func (s *Set) Of(task Task, item Key) []Label { return s.labels[question{task, item}] }

func (s *Set) labelOf(rater string, task Task, item Key) Label {
	for _, l := range s.Of(task, item) {
		if strings.EqualFold(l.Name, strings.TrimSpace(rater)) {
			return l
		}
	}
	return Label{}
}

// AnswerOf is what one rater said of an item.
func (s *Set) AnswerOf(rater string, task Task, item Key) Answer {
	return s.labelOf(rater, task, item).Answer
}

// StandingOf is AnswerOf, with the revision.
func (s *Set) StandingOf(rater string, task Task, item Key) Standing {
	known, _ := s.rater(rater)
	return Standing{s.AnswerOf(rater, task, item), s.exposures[sighting{question{task, item}, known}].revision}
}

// Given yields the labels of a task that have a verdict or a rating, in no order.
func (s *Set) Given(task Task) iter.Seq[Label] {
	return func(yield func(Label) bool) {
		for _, labels := range s.labels {
			for _, l := range labels {
				if l.Task == task && l.IsGiven() && !yield(l) {
					return
				}
			}
		}
	}
}

// Among returns the labels with an answer that models gave, or those that people gave.
func Among(labels []Label, models bool) []Label {
	var chosen []Label
	for _, l := range labels {
		if l.Model == models && l.IsGiven() {
			chosen = append(chosen, l)
		}
	}
	return chosen
}

// Majority is the verdict of more than half of the labels, else Unsure, with the domain that most of them name.
// It is empty if there are none.
func Majority(labels []Label) Answer {
	if len(labels) == 0 {
		return Answer{}
	}
	verdicts, domains := map[Verdict]int{}, map[Domain]int{}
	for _, l := range labels {
		verdicts[l.Verdict]++
		domains[l.Domain]++
	}
	switch {
	case 2*verdicts[NotVulnerable] > len(labels):
		return Answer{Verdict: NotVulnerable}
	case 2*verdicts[Vulnerable] <= len(labels):
		return Answer{Verdict: Unsure}
	case domains[Generic] > domains[Specific]:
		return Answer{Verdict: Vulnerable, Domain: Generic}
	case domains[Specific] > domains[Generic]:
		return Answer{Verdict: Vulnerable, Domain: Specific}
	}
	return Answer{Verdict: Vulnerable}
}

// Verdict is that of the majority of people, or of the models where no person gave one. It may be empty.
func (s *Set) Verdict(item Key) Verdict {
	labels := s.Of(TaskVerdict, item)
	if people := Among(labels, false); len(people) > 0 {
		return Majority(people).Verdict
	}
	return Majority(Among(labels, true)).Verdict
}
