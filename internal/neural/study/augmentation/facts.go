package augmentation

import (
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// facts is all that a report needs to know of an experiment's data.
type facts struct {
	// Identity stands for the training, validation, test and normal functions.
	Identity uint64          `json:"identity"`
	Train    detector.Census `json:"train"`
	// Skipped counts the training records that were left out, such as near copies of test functions.
	Skipped schema.Tally `json:"skipped"`
	// Tests begin with the validation functions.
	Tests []test `json:"tests"`
}

type test struct {
	Name      string              `json:"name"`
	Census    detector.Census     `json:"census"`
	Baselines []detection.Figures `json:"baselines"`
	// Labels has a letter for each function: 0, 1, or p for the vulnerable side of a pair.
	Labels string `json:"labels"`
	// Groups numbers what is resampled together: the functions of one fix, and copies.
	Groups []int32 `json:"groups"`
}

const factsFile = "data.json"

// record stores the facts, or makes sure that those stored are of the same functions.
func (s *setting) record(names []string, normal []detector.Function, skipped schema.Tally) (err error) {
	var identity uint64
	for _, functions := range append(slices.Clip(s.tested), s.base, normal) {
		for _, f := range functions {
			identity = syntax.Mix(identity, f.Hash+uint64(f.Label))
		}
	}
	s.facts, err = output.Once(s.path(factsFile), func() (facts, error) {
		all := facts{Identity: identity, Train: detector.Count(s.base), Skipped: skipped}
		baselines := detection.FitBaselines(detector.Examples(s.base), detector.Examples(s.tested[0]), s.Seed)
		for i, functions := range s.tested {
			all.Tests = append(all.Tests, newTest(names[i], functions, baselines))
		}
		return all, nil
	})
	if err == nil && s.facts.Identity != identity {
		err = fmt.Errorf("%s holds results for other training, test or normal functions; choose another folder",
			s.path())
	}
	return err
}

func newTest(name string, functions []detector.Function, baselines detection.Baselines) test {
	t := test{Name: name, Census: detector.Count(functions)}
	examples := detector.Examples(functions)
	for _, answers := range baselines.Answers(examples) {
		t.Baselines = append(t.Baselines, detection.Measure(examples, answers))
	}
	labels, numbers := make([]byte, len(functions)), map[uint64]int32{}
	for i, f := range functions {
		labels[i] = '0' + byte(f.Target())
		if f.Paired {
			labels[i] = 'p'
		}
		if _, numbered := numbers[f.Group]; !numbered {
			numbers[f.Group] = int32(len(numbers))
		}
		t.Groups = append(t.Groups, numbers[f.Group])
	}
	t.Labels = string(labels)
	return t
}

// functions returns the test's functions, with no more than their labels.
func (t test) functions() []detection.Example {
	functions := make([]detection.Example, len(t.Labels))
	for i := range functions {
		functions[i].Label, functions[i].Paired = schema.LabelNormal, t.Labels[i] == 'p'
		if t.Labels[i] != '0' {
			functions[i].Label = schema.LabelVulnerable
		}
	}
	return functions
}
