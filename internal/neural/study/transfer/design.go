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

// Stage is one schedule of the line detector. Only the statement is learnt: twins and flaw lines gave no gain in MRR.
type Stage struct {
	Epochs int `json:"epochs"`
	// Rate is for the width of lines.Small, and is scaled to the network's.
	Rate    float64 `json:"rate"`
	Dropout float64 `json:"dropout"`
}

func (s Stage) recipe(network lines.Settings, examples int) lines.Recipe {
	return lines.Recipe{Settings: network, Objective: lines.Objective{Dropout: s.Dropout}, Schedule: neural.Schedule{
		Epochs: s.Epochs, Batch: lines.BatchFor(examples), Rate: network.ScaledRate(s.Rate), Log: func(string) {},
	}}
}

// designOf has the stages that did best on validation pairs with the small network.
func designOf(network lines.Settings, testOn string) Design {
	return Design{
		Network: network, TestOn: testOn,
		PreTraining: Stage{Epochs: 2, Rate: lines.DefaultRate},
		FineTuning:  Stage{Epochs: 2, Rate: lines.FineTuningRate, Dropout: 0.1},
		RealAlone:   Stage{Epochs: 3, Rate: 8e-3, Dropout: 0.2},
	}
}

// All is a size that stands for all the samples, or all the real fixes.
const All = math.MaxInt32

// RealSizes are the numbers of real fixes that users typically have.
var RealSizes = []int{100, 300, 1_000, All}

// Quick returns the options of a study that takes minutes on a CPU, and is for use on the validation pairs.
func Quick() Options {
	return Options{Design: designOf(lines.Small, OnValid), Sizes: []int{5_000, 20_000}, Seeds: 1}
}

// Full returns the options of the whole study, which wants a GPU.
func Full() Options {
	return Options{Design: designOf(lines.Large, OnTest), Sizes: []int{10_000, 100_000, All}, Seeds: 3}
}
