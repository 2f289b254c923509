// Package study repeats the experiments of Nong et al. (ESEC/FSE 2022) on code editors.
//
// Each split, model and measurement is a file in one folder, and is made only if it is missing, so a
// study that was stopped goes on from where it was.
package study

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// Design is what the figures depend on. A folder keeps the one that it was begun with.
type Design struct {
	// MaxTrain and MaxTest, unless 0, are the sizes of random samples of the training and the test pairs.
	MaxTrain int `json:"max_train"`
	MaxTest  int `json:"max_test"`
	// Epochs, Width, Batch and MaxTime, unless 0, replace the defaults of each neural editor.
	Epochs  int           `json:"epochs"`
	Width   int           `json:"width"`
	Batch   int           `json:"batch"`
	MaxTime time.Duration `json:"max_time_ns"`
	Seed    uint64        `json:"seed"`
}

// Options say what to study.
type Options struct {
	runner.Runner
	Design
	// Juliet is the synthetic dataset, and Pairs a folder with train, valid and test. Either may be empty.
	Juliet, Pairs string
	// Editors are some of [Editors].
	Editors []string
	// Reviews are folders whose labels give the figures that need raters.
	Reviews []string
	Shard   shard.Shard
}

// Report is the outcome of a study.
type Report struct {
	Design Design  `json:"design"`
	Tables []Table `json:"tables"`
}

// Run does what remains of a study, and writes its tables. A shard has none, so its report is nil.
func Run(ctx context.Context, o Options) (*Report, error) {
	if err := o.findSources(); err != nil {
		return nil, err
	}
	reviews, err := readReviews(o.Reviews)
	if err != nil {
		return nil, err
	}
	if err := runner.Claim(o.Runner, designFile, o.Design); err != nil {
		return nil, err
	}
	sets := o.sets()
	for _, set := range sets {
		if err := o.checkSource(set); err != nil {
			return nil, err
		}
	}
	results, err := o.carryOut(ctx, shareOf(o.trials(sets), o.Shard))
	if err != nil || o.Shard.IsPart() {
		return nil, err
	}
	return o.writeReport(results, reviews...)
}

func (o *Options) trials(sets []*set) (trials []trial) {
	for _, set := range sets {
		for _, c := range contenders {
			if slices.Contains(o.Editors, c.name) && (!c.variation || set.name != julietByFamily) {
				trials = append(trials, trial{set, c})
			}
		}
	}
	return trials
}

func (o *Options) writeReport(results []result, reviews ...reviewed) (*Report, error) {
	report := &Report{o.Design, append(tablesOf(results), reviewTables(reviews)...)}
	if err := output.Replace(o.Path(pageFile), report.page(results, reviews).HTML()); err != nil {
		return nil, err
	}
	for _, table := range report.Tables {
		name := o.Path("tables", table.Name)
		if err := errors.Join(output.ReplaceJSON(name+".json", table),
			output.Replace(name+".md", []byte(table.Markdown()))); err != nil {
			return nil, err
		}
	}
	return report, output.Replace(o.Path("report.md"), []byte(report.Markdown()))
}

const designFile = "study.json"
