// Package augmentation measures whether added samples make a detector better: RQ3 of Nong et al. (ESEC/FSE 2022),
// with the controls that it lacked.
//
// Each set of samples and each training is a file in one folder, and is made only if it is missing, so a
// study that was stopped goes on from where it was. The report depends on that folder alone.
package augmentation

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Design is what every figure depends on. A folder keeps the one that it was begun with.
type Design struct {
	// Each graph network gets so many updates, so that a larger set does not also mean longer training.
	Updates int     `json:"updates"`
	Batch   int     `json:"batch"`
	Rate    float64 `json:"rate"`
	Seed    uint64  `json:"seed"`
}

// Experiment is a training set, and the sets that what learns from it is tested on.
type Experiment struct {
	Train string
	// Valid gives the thresholds. Without it a tenth of Train does.
	Valid string
	Tests []string
}

// Options say what to study.
type Options struct {
	Design
	Folder      string
	Experiments []Experiment
	// Pairs are the real fixes that the editors learn from, as train, valid and test. They may be empty.
	Pairs [3]string
	// Editor is the kind of editor whose output the paper's arms add.
	Editor string
	// Juliet gives the synthetic samples, Normal the functions that keep the class ratio, and Hosts those that graft
	// edits.
	Juliet        string
	Normal, Hosts []string
	// Samples are the user's own. Each gives the arms with its name.
	Samples   []string
	Arms      []Recipe
	Detectors []string
	// Seeds is the number of trainings of each arm. With 0 the samples are made and nothing is trained.
	Seeds int
	// Jobs is the number of trainings side by side; 0 to suit the device.
	Jobs int
	// MaxTime, unless 0, is when to start no more trainings.
	MaxTime time.Duration
	// Mine, if set, says which trainings to do, by their number.
	Mine func(training int) bool
	// NewLoader returns a loader that has counted nothing.
	NewLoader func() *dataset.Loader
	Log       func(line string)
}

// NameOf is what a dataset is called in folders, arms and tables: its file's name without extensions.
func NameOf(path string) string {
	absolute, _ := filepath.Abs(path)
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(absolute), "."), ".")
	return name
}

const designFile = "design.json"

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// claimFolder makes sure that the folder is new, empty, or that of the same study.
func (o *Options) claimFolder() error {
	path := filepath.Join(o.Folder, designFile)
	if names, _ := output.Names(o.Folder); len(names) > 0 && !exists(path) {
		return fmt.Errorf("%s already exists and holds no study of detectors; choose a new or empty folder", o.Folder)
	}
	begun, err := output.Once(path, func() (Design, error) { return o.Design, nil })
	if err == nil && begun != o.Design {
		return fmt.Errorf("%s holds a study with other options (see %s); repeat them or choose another folder",
			o.Folder, designFile)
	}
	return err
}

// gpuJobs keeps a GPU busy while some trainings wait for the CPU.
const gpuJobs = 12

// Run does the trainings that remain: one experiment after the other, and in each every arm before the next seed.
func Run(ctx context.Context, o Options) error {
	device, err := neural.Fastest()
	if err = cmp.Or(err, o.claimFolder()); err != nil {
		return err
	}
	o.Log("training on " + device.Name)
	if device.GPU() {
		o.Jobs = cmp.Or(o.Jobs, gpuJobs)
	}
	began := time.Now()
	inTime := func() bool { return o.MaxTime == 0 || time.Since(began) < o.MaxTime }
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(o.Jobs, 1))
	number := 0
	for _, experiment := range o.Experiments {
		if !inTime() {
			break
		}
		s, err := o.prepare(ctx, experiment, device)
		if err != nil {
			return cmp.Or(group.Wait(), fmt.Errorf("%s: %w", NameOf(experiment.Train), err))
		}
		for _, t := range o.trainings() {
			number++
			if exists(s.resultPath(t)) || o.Mine != nil && !o.Mine(number-1) {
				continue
			}
			group.Go(func() error {
				if ctx.Err() != nil || !inTime() {
					return ctx.Err()
				}
				return s.train(ctx, t)
			})
		}
	}
	return group.Wait()
}

// training is one detector on one arm with one seed, which counts from 1.
type training struct {
	detector string
	arm      Recipe
	seed     int
}

func (o *Options) trainings() (all []training) {
	for seed := range o.Seeds {
		for _, arm := range o.Arms {
			for _, detector := range o.Detectors {
				all = append(all, training{detector, arm, seed + 1})
			}
		}
	}
	return all
}
