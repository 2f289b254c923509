package transfer

import (
	"math"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector/lines"
)

// Design is what every figure depends on. A folder keeps the one that it was begun with.
type Design struct {
	Network lines.Settings `json:"network"`
	// PreTraining is the stage on samples or a control, and FineTuning that on real fixes after it.
	PreTraining Stage `json:"pre_training"`
	FineTuning  Stage `json:"fine_tuning"`
	RealAlone   Stage `json:"real_alone"`
	// TestOn is OnValid or OnTest.
	TestOn string `json:"test_on"`
	Seed   uint64 `json:"seed"`
	// Data is a digest of the real pairs and the exclusions. Run sets it.
	Data string `json:"data"`
}

// Stage is one training's schedule.
type Stage struct {
	lines.Objective
	Epochs int     `json:"epochs"`
	Batch  int     `json:"batch"`
	Rate   float64 `json:"rate"`
}

func (s Stage) schedule(examples int) neural.Schedule {
	return neural.Schedule{
		Epochs: s.Epochs, Batch: lines.BatchFor(examples, s.Batch), Rate: s.Rate, Log: func(string) {},
	}
}

// All is a size that stands for all the samples.
const All = math.MaxInt32

// Quick returns the options of a study that takes minutes on a CPU, and is for use on the validation pairs.
func Quick() Options {
	return Options{
		Design: Design{
			Network:     lines.Small,
			PreTraining: Stage{Objective: lines.Objective{}, Epochs: 2, Batch: 32, Rate: 5e-3},
			FineTuning:  Stage{Objective: lines.Objective{}, Epochs: 2, Batch: 32, Rate: 2e-3},
			RealAlone:   Stage{Objective: lines.Objective{}, Epochs: 3, Batch: 32, Rate: 5e-3},
			TestOn:      OnValid,
		},
		Sizes: []int{5_000, 20_000}, Seeds: 1,
	}
}

// Full returns the options of the whole study, which wants a GPU. Its stages did best on validation pairs.
func Full() Options {
	return Options{
		Design: Design{
			Network:     lines.Large,
			PreTraining: Stage{Objective: lines.Objective{Dropout: 0.1}, Epochs: 2, Batch: 256, Rate: 2e-3},
			FineTuning:  Stage{Objective: lines.Objective{Dropout: 0.3}, Epochs: 4, Batch: 32, Rate: 5e-4},
			RealAlone:   Stage{Objective: lines.Objective{Dropout: 0.4}, Epochs: 6, Batch: 32, Rate: 1e-3},
			TestOn:      OnTest,
		},
		Sizes: []int{10_000, 100_000, All}, Seeds: 3,
	}
}
