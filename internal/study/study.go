// Package study repeats the experiments of Nong et al. (ESEC/FSE 2022) on code editors.
//
// Each split, model and measurement is a file in one folder, and is made only if it is missing, so a
// study that was stopped goes on from where it was.
package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/output"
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
	Design
	Folder string
	// Juliet is the synthetic dataset, and Pairs a folder with train, valid and test. Either may be empty.
	Juliet, Pairs string
	// Editors are some of [Editors].
	Editors []string
	// Jobs is how many experiments run at once. 0 leaves that to the device.
	Jobs int
	// Loader reads the datasets.
	Loader *dataset.Loader
	Log    func(line string)
}

// Report is the outcome of a study.
type Report struct {
	Design Design  `json:"design"`
	Tables []Table `json:"tables"`
}

// Run does what remains of a study, and writes its tables.
func Run(ctx context.Context, o Options) (*Report, error) {
	sets, err := o.sets()
	if err != nil {
		return nil, err
	}
	if err := o.claimFolder(); err != nil {
		return nil, err
	}
	var trials []trial
	for _, set := range sets {
		if err := o.checkSource(set); err != nil {
			return nil, err
		}
		for _, c := range contenders {
			if slices.Contains(o.Editors, c.name) && (!c.variation || set.name != julietByFamily) {
				trials = append(trials, trial{set, c})
			}
		}
	}
	results, err := o.carryOut(ctx, trials)
	if err != nil {
		return nil, err
	}
	report := &Report{o.Design, tablesOf(results)}
	for _, table := range report.Tables {
		name := o.path("tables", table.Name)
		if err := errors.Join(writeJSON(name+".json", table), output.Replace(name+".md", []byte(table.Markdown()))); err != nil {
			return nil, err
		}
	}
	return report, output.Replace(o.path("report.md"), []byte(report.Markdown()))
}

func (o *Options) path(names ...string) string {
	return filepath.Join(o.Folder, filepath.Join(names...))
}

// claimFolder makes sure that the folder is new, empty, or that of the same study.
func (o *Options) claimFolder() error {
	const name = "study.json"
	entries, err := os.ReadDir(o.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 && !exists(o.path(name)) {
		return fmt.Errorf("%s already exists and holds no study; choose a new or empty folder", o.Folder)
	}
	begun, err := once(o.path(name), func() (Design, error) { return o.Design, nil })
	if err == nil && begun != o.Design {
		return fmt.Errorf("%s holds a study with other options (see %s); repeat them or choose another folder", o.Folder, name)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// once returns the value in a JSON file, which it first makes if there is none.
func once[T any](path string, produce func() (T, error)) (value T, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if value, err = produce(); err == nil {
			err = writeJSON(path, value)
		}
	} else if err == nil && json.Unmarshal(data, &value) != nil {
		err = fmt.Errorf("%s is damaged; remove it to have it made again", path)
	}
	return value, err
}

func writeJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return output.Replace(path, append(data, '\n'))
}
