package choose

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Request says which variants of a function are wanted.
type Request struct {
	// Limit is the most variants of one function.
	Limit int
	// AnyEdit admits edits in which no flaw is shown, and takes them in the editor's order.
	AnyEdit bool
	// CWE, if not empty, admits only flaws of these weaknesses.
	CWE []int
	// Triggers, if not empty, admits only flaws that have one of them.
	Triggers []schema.Trigger
	// MinConfidence, if set, replaces the default.
	MinConfidence *float64
	// KeepsAll turns off the preference for the kinds of real fixes, and the thinning of the others.
	KeepsAll bool
}

// allTriggers is the word for every trigger.
const allTriggers = "all"

// NewRequest makes a request from what a user writes: a level of evidence, weaknesses such as "CWE-476" or "476", and
// triggers.
func NewRequest(limit int, minEvidence string, weaknesses, triggers []string) (Request, error) {
	r := Request{Limit: limit, AnyEdit: strings.EqualFold(minEvidence, string(schema.LevelNone))}
	if limit < 1 {
		return r, errors.New("the number of samples for a function must be at least 1")
	}
	if !r.AnyEdit && !strings.EqualFold(minEvidence, string(schema.LevelFlow)) {
		return r, fmt.Errorf("the least evidence is none or flow, not %q", minEvidence)
	}
	for _, name := range weaknesses {
		id := cwe.Number(name)
		if cwe.Titles[id] == "" {
			return r, fmt.Errorf("no checker shows the weakness %q; these can be chosen: %v", name,
				slices.Sorted(maps.Keys(cwe.Titles)))
		}
		r.CWE = append(r.CWE, id)
	}
	for _, name := range triggers {
		switch trigger := schema.Trigger(strings.ToLower(strings.TrimSpace(name))); {
		case trigger == allTriggers:
			r.Triggers = append(r.Triggers, schema.Triggers...)
		case slices.Contains(schema.Triggers, trigger):
			r.Triggers = append(r.Triggers, trigger)
		default:
			return r, fmt.Errorf("%q is no trigger; choose from %v, or %s", name, schema.Triggers, allTriggers)
		}
	}
	// Only a flaw has a weakness or a trigger.
	r.AnyEdit = r.AnyEdit && len(r.CWE) == 0 && (len(triggers) == 0 || len(r.Triggers) >= len(schema.Triggers))
	if strings.EqualFold(minEvidence, string(schema.LevelNone)) && len(r.Triggers) == 0 {
		r.Triggers = schema.Triggers
	}
	return r, nil
}

// mayBeOrdinary reports whether a flaw that ordinary use hits can be chosen.
func (r Request) mayBeOrdinary() bool {
	return slices.Contains(r.Triggers, schema.TriggerAlways) || len(r.Triggers) == 0 && len(r.CWE) > 0
}

// isPlain reports whether the user has left the mix of flaws to us.
func (r Request) isPlain() bool { return len(r.CWE)+len(r.Triggers) == 0 && r.Limit == 1 }

func (r Request) admits(f *analysis.Finding) bool {
	switch {
	case !r.isSure(f) || r.rulesOut(f):
		return false
	case len(r.Triggers) > 0:
		return true
	}
	return f.Trigger != schema.TriggerAlways || r.mayBeOrdinary()
}

// rulesOut reports whether the user has chosen other weaknesses or triggers than a finding's.
func (r Request) rulesOut(f *analysis.Finding) bool {
	return len(r.CWE) > 0 && !slices.ContainsFunc(f.CWE, func(id int) bool { return slices.Contains(r.CWE, id) }) ||
		len(r.Triggers) > 0 && !slices.Contains(r.Triggers, f.Trigger)
}

// DefaultConfidence is the least confidence of a sample by default.
const DefaultConfidence = 0.85

func (r Request) isSure(f *analysis.Finding) bool {
	least := DefaultConfidence
	if r.MinConfidence != nil {
		least = *r.MinConfidence
	}
	return f != nil && f.Confidence >= least
}
