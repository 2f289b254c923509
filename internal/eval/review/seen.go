package review

import (
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/label"
)

// showing records that a viewer is about to be shown some of the folder's samples, and with them the labels of some
// raters. All that gives out samples, labels or figures calls it, so no label need take a page's word for being blind
// or independent.
func (r *Review) showing(v label.Viewer, labelsOf []string, items ...label.Key) {
	if r.task == label.TaskRealism {
		return
	}
	err := r.seen.Record(v, label.Sight{Details: !r.Blind, LabelsOf: labelsOf}, items...)
	if err == nil && !r.Blind && r.realism != nil {
		// Whoever can look through the samples can tell which of the study's flaws are among them.
		err = r.seen.Record(v, label.Sight{Details: true}, r.realism.Items()...)
	}
	if err != nil { // a folder that is read-only can still be browsed
		r.unrecorded.CompareAndSwap(nil, &err)
	}
}

// Unrecorded is not nil if something was shown that could not be put on record.
func (r *Review) Unrecorded() error {
	if err := r.unrecorded.Load(); err != nil {
		return fmt.Errorf("what was shown could not be recorded, so later labels may pass for blind or "+
			"independent: %w", *err)
	}
	return nil
}

// showingVerdicts records that all verdicts can be told, as from which samples pass a filter on them.
func (r *Review) showingVerdicts(v label.Viewer) error {
	byRater := map[string][]label.Key{}
	err := r.labels.View(func(labels *label.Set) {
		for l := range labels.Given(label.TaskVerdict) {
			byRater[l.Name] = append(byRater[l.Name], l.Item)
		}
	})
	for name, items := range byRater {
		r.showing(v, []string{name}, items...)
	}
	return err
}

// witness sets what a new label says of how it was given, from what its rater has been shown.
func (r *Review) witness(l *label.Label, sights map[label.Key]label.Sight) error {
	l.Blind, l.SawOthers = r.Blind && !sights[l.Item].Details, sights[l.Item].ShowsOthers(l.Name)
	if r.task != label.TaskRealism {
		return nil
	}
	// A function that was met in any other way is known to be one of the folder's.
	rated, err := r.realismItem(l.Item)
	entries, _ := r.index.all()
	for key := range sights {
		at, isSample := r.index.byKey[key]
		if !l.Blind || !isSample || !strings.Contains(rated.diff.Before, entries[at].function) {
			continue
		}
		s, err := r.index.sample(int(at))
		if err != nil {
			return err
		}
		l.Blind = uniform(s.Fixed) != rated.diff.Before
	}
	return err
}

// metFunctions has the name of each function that anyone has labelled or been shown.
func (r *Review) metFunctions(labels *label.Set) (map[string]bool, error) {
	items, err := r.seen.Items()
	for _, seen := range labels.Sightings(label.TaskVerdict) {
		items = append(items, seen.Item)
	}
	entries, _ := r.index.all()
	names := map[string]bool{}
	for _, item := range items {
		if at, present := r.index.byKey[item]; present {
			names[entries[at].functionID()] = true
		}
	}
	return names, err
}

// labelledFunctions has the original, in the uniform layout, of each sample that was ever given a verdict.
func (r *Review) labelledFunctions(labels *label.Set) (map[label.Key]string, error) {
	functions := map[label.Key]string{}
	for _, seen := range labels.Sightings(label.TaskVerdict) {
		if at, present := r.index.byKey[seen.Item]; present && functions[seen.Item] == "" {
			s, err := r.index.sample(int(at))
			if err != nil {
				return nil, err
			}
			functions[seen.Item] = uniform(s.Fixed)
		}
	}
	return functions, nil
}
