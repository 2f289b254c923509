package augmentation

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Report is the outcome of all the trainings that a folder holds.
type Report struct {
	Design   Design    `json:"design"`
	Settings []Setting `json:"settings"`
}

// Setting is one detector that learnt from one set, on one test.
type Setting struct {
	Train    string `json:"train"`
	Test     string `json:"test"`
	Detector string `json:"detector"`
	// Trained counts the baseline's training functions, and LeftOut the records that were excluded or unusable.
	Trained detector.Census `json:"trained"`
	LeftOut int             `json:"left_out"`
	Tested  detector.Census `json:"tested"`
	// Baselines are the constant classifier, length alone and the linear model, with nothing added.
	Baselines []detection.Figures `json:"baselines"`
	Arms      []Arm               `json:"arms"`
}

func stored[T any](path string) (T, error) {
	return output.Once(path, func() (none T, err error) { return none, fmt.Errorf("%s is missing", path) })
}

// WriteReport measures every training in a folder, and writes gains.json, report.md and report.html there.
func WriteReport(folder string) (*Report, error) {
	r := &Report{Settings: []Setting{}}
	var err error
	if r.Design, err = stored[Design](filepath.Join(folder, designFile)); err != nil {
		return nil, err
	}
	names, err := output.Names(folder)
	for _, name := range names {
		if err == nil && runner.Exists(filepath.Join(folder, name, resultsFolder)) {
			err = r.add(filepath.Join(folder, name))
		}
	}
	if err != nil {
		return nil, err
	}
	if err := output.Replace(filepath.Join(folder, report.File), r.page().HTML()); err != nil {
		return nil, err
	}
	return r, errors.Join(output.ReplaceJSON(filepath.Join(folder, "gains.json"), r),
		output.Replace(filepath.Join(folder, "report.md"), []byte(r.Markdown())))
}

func readResults(folder string, f facts) ([]*result, error) {
	names, err := output.Names(folder)
	if err != nil {
		return nil, err
	}
	var results []*result
	for _, name := range names {
		r, err := stored[*result](filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		if r == nil || !slices.EqualFunc(r.Logits, f.Tests, func(logits []byte, t test) bool {
			return len(logits) == 2*len(t.Labels) && len(t.Groups) == len(t.Labels)
		}) {
			return nil, fmt.Errorf("%s is not a result for the functions of %s; remove it", filepath.Join(folder, name),
				factsFile)
		}
		results = append(results, r)
	}
	slices.SortStableFunc(results, func(a, b *result) int {
		first, _ := ParseRecipe(a.Arm)
		second, _ := ParseRecipe(b.Arm)
		// As unsigned, the user's own sources come last.
		place := func(r Recipe) uint { return uint(slices.Index(sources, r.Source)) }
		return cmp.Or(strings.Compare(a.Detector, b.Detector), cmp.Compare(place(first), place(second)),
			strings.Compare(first.Source, second.Source), first.Size-second.Size, strings.Compare(a.Arm, b.Arm),
			a.Seed-b.Seed)
	})
	return results, nil
}

// runsOf cuts sorted trials where a key changes.
func runsOf(trials []trial, key func(trial) string) (runs [][]trial) {
	for i, t := range trials {
		if i == 0 || key(t) != key(trials[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], t)
	}
	return runs
}

func (r *Report) add(folder string) error {
	f, err := stored[facts](filepath.Join(folder, factsFile))
	if err != nil {
		return err
	}
	results, err := readResults(filepath.Join(folder, resultsFolder), f)
	for i := 0; i < len(f.Tests) && err == nil; i++ {
		at := (i + 1) % len(f.Tests) // validation last
		for _, trials := range runsOf(f.trials(results, at, r.Design.Seed), func(t trial) string {
			return t.Detector
		}) {
			t := f.Tests[at]
			s := Setting{
				filepath.Base(folder), t.Name, trials[0].Detector, f.Train, f.Skipped.Total(), t.Census, t.Baselines,
				nil,
			}
			base := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.Arm != baseline })
			for _, seeds := range runsOf(trials, func(t trial) string { return t.Arm }) {
				arm := newArm(seeds, base)
				arm.PaperF1 = s.paperF1(arm.Name)
				s.Arms = append(s.Arms, arm)
			}
			judge(s.Arms)
			r.Settings = append(r.Settings, s)
		}
	}
	return err
}
