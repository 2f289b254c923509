package review

import "github.com/flawgraft/flawgraft/internal/data/label"

// resume goes on with a blind study that is not finished, so that a forgotten flag does not show its raters what it
// hides. Of two such studies it takes the one that was last worked on.
func (r *Review) resume(o Options) error {
	labels, err := label.Read(r.folder)
	if err != nil {
		return err
	}
	verdicts := progressOf(labels, label.TaskVerdict)
	inVerdicts := false
	if len(verdicts.blindRaters) > 0 { // only then is the whole file waited for
		rows, err := r.asked()
		if err != nil {
			return err
		}
		inVerdicts = verdicts.hasLeft(listing{Rows: rows}.items())
	}
	if r.realism != nil && o.over(r.realism.Draw) == r.realism.Draw {
		ratings := progressOf(labels, label.TaskRealism)
		isLater := !inVerdicts || ratings.latest > verdicts.latest
		if ratings.latest == 0 || isLater && ratings.hasLeft(r.realism.Items()) {
			r.task, r.Blind, r.Resumed = label.TaskRealism, true, true
			return nil
		}
	}
	if inVerdicts && !r.Blind {
		r.Blind, r.Resumed = true, true
	}
	return nil
}

// progress is how far the blind work on a task has come.
type progress struct {
	labels *label.Set
	task   label.Task
	// blindRaters has the items that each rater has answered in a blind review.
	blindRaters map[string]map[label.Key]bool
	// latest is the place in the file of the last such answer, or 0.
	latest int
}

func progressOf(labels *label.Set, task label.Task) progress {
	p := progress{labels: labels, task: task, blindRaters: map[string]map[label.Key]bool{}}
	for l := range labels.Given(task) {
		if !l.Blind && task != label.TaskRealism {
			continue
		}
		if p.blindRaters[l.Name] == nil {
			p.blindRaters[l.Name] = map[label.Key]bool{}
		}
		p.blindRaters[l.Name][l.Item], p.latest = true, max(p.latest, l.Order)
	}
	return p
}

// hasLeft reports whether some rater has answered one of the items blind, and has yet to answer another.
func (p progress) hasLeft(items []label.Key) bool {
	for rater, answered := range p.blindRaters {
		begun, left := false, false
		for _, item := range items {
			begun, left = begun || answered[item], left || !p.labels.AnswerOf(rater, p.task, item).IsGiven()
		}
		if begun && left {
			return true
		}
	}
	return false
}
