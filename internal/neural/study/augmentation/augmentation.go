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

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/study/runner"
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
	runner.Runner
	Design
	Experiments []Experiment
	// Pairs are the real fixes that the editors learn from. They may be empty.
	Pairs runner.Parts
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
	// Mine, if set, says which trainings to do, by their number.
	Mine func(training int) bool
}

const designFile = "design.json"

// gpuJobs keeps a GPU busy while some trainings wait for the CPU.
const gpuJobs = 12

// Run does the trainings that remain: one experiment after the other, and in each every arm before the next seed.
func Run(ctx context.Context, o Options) error {
	device, err := neural.Fastest()
	if err = cmp.Or(err, runner.Claim(o.Runner, designFile, o.Design)); err != nil {
		return err
	}
	o.Log("training on " + device.Name)
	var unprepared error
	err = o.Run(ctx, gpuJobs, func(yield func(runner.Task) bool) {
		number := -1
		for _, experiment := range o.Experiments {
			s, err := o.prepare(ctx, experiment, device)
			if err != nil {
				unprepared = fmt.Errorf("%s: %w", runner.NameOf(experiment.Train), err)
				return
			}
			for _, t := range o.trainings() {
				number++
				if runner.Exists(s.resultPath(t)) || o.Mine != nil && !o.Mine(number) {
					continue
				}
				name := fmt.Sprintf("%s on %s", t.detector, t.arm)
				if !yield(runner.Task{Name: name, Do: func() error { return s.train(ctx, t) }}) {
					return
				}
			}
		}
	})
	return cmp.Or(err, unprepared)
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
