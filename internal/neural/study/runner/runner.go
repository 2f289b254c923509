// Package runner carries out the trainings of a study side by side, in a folder that lets it be resumed.
//
// A study stores each result as a file, and makes it only if it is missing. The folder remembers the design that it
// was begun with, so results of two designs are never mixed. Two processes must not do the same task at once.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Runner is what every study needs beside its design and its data.
type Runner struct {
	Folder string
	// Jobs is how many tasks run at once. 0 leaves that to the device.
	Jobs int
	// StartWithin, unless 0, is the time after which no more tasks start.
	StartWithin time.Duration
	// NewLoader returns a loader that has counted nothing. Several may read at once.
	NewLoader func() *dataset.Loader
	Log       func(line string)
}

// Path names a file in the study's folder.
func (r Runner) Path(names ...string) string { return filepath.Join(r.Folder, filepath.Join(names...)) }

// Logf logs a formatted line.
func (r Runner) Logf(format string, values ...any) { r.Log(fmt.Sprintf(format, values...)) }

// LogSkipped logs what was left out of some data, by reason.
func (r Runner) LogSkipped(what string, skipped schema.Tally) {
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		r.Logf("%s: skipped %d: %s", what, skipped[reason], reason)
	}
}

// Exists reports whether a step has left its file.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// NameOf is what a dataset is called in folders and tables: its file's name without extensions.
func NameOf(path string) string {
	absolute, _ := filepath.Abs(path)
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(absolute), "."), ".")
	return name
}

// Parts are the files of a split.
type Parts struct{ Train, Valid, Test string }

// PartsIn finds the files of train, valid and test in a folder.
func PartsIn(folder string) (p Parts, err error) {
	for i, path := range []*string{&p.Train, &p.Valid, &p.Test} {
		*path, err = dataset.FileNamed(folder, [...]string{"train", "valid", "test"}[i])
		if err != nil {
			return p, fmt.Errorf("%w; the split command writes such a folder", err)
		}
	}
	return p, nil
}

// Claim makes sure that the folder is new, empty, or holds the same design in a file of the given name.
func Claim[Design comparable](r Runner, file string, design Design) error {
	entries, err := output.Names(r.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 && !Exists(r.Path(file)) {
		return fmt.Errorf("%s already exists and holds no study of this kind; choose a new or empty folder", r.Folder)
	}
	begun, err := output.Once(r.Path(file), func() (Design, error) { return design, nil })
	if err == nil && begun != design {
		return fmt.Errorf("%s holds a study with other options (see %s); repeat them or choose another folder",
			r.Folder, file)
	}
	return err
}

// Task is one training with its measurements.
type Task struct {
	Name string
	Do   func() error
}

// jobs looks for a GPU only if the number is left to the device, since that starts its driver.
func (r Runner) jobs(onGPU int) int {
	if r.Jobs > 0 {
		return r.Jobs
	}
	if device, err := neural.Fastest(); err == nil && device.GPU() {
		return onGPU
	}
	return 1
}

// Run starts tasks in order: one at a time on the CPU, and gpuJobs on a GPU, unless Jobs is set. One that fails does
// not stop the others, whose results are kept.
func (r Runner) Run(ctx context.Context, gpuJobs int, tasks iter.Seq[Task]) error {
	var (
		group    errgroup.Group
		mutex    sync.Mutex
		failures []error
	)
	group.SetLimit(r.jobs(gpuJobs))
	began := time.Now()
	mayStart := func() bool { return ctx.Err() == nil && (r.StartWithin == 0 || time.Since(began) < r.StartWithin) }
	for task := range tasks {
		if !mayStart() {
			break
		}
		group.Go(func() error {
			if !mayStart() {
				return nil
			}
			err := task.Do()
			mutex.Lock()
			defer mutex.Unlock()
			// Tasks that share their data fail alike, which is said once.
			if err != nil && !slices.ContainsFunc(failures, func(f error) bool { return errors.Is(f, err) }) {
				failures = append(failures, fmt.Errorf("%s: %w", task.Name, err))
			}
			return nil
		})
	}
	_ = group.Wait() // the failures are in the list
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(failures...)
}
