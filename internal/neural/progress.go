package neural

import (
	"fmt"
	"time"
)

// Result tells how training went.
type Result struct {
	Device string `json:"device"`
	// Epochs has a fraction if time ran out.
	Epochs    float64 `json:"epochs"`
	Stopped   string  `json:"stopped"`
	ValidLoss float64 `json:"valid_loss"`
	Weights   int     `json:"weights"`
	Seconds   float64 `json:"seconds"`
	// PerSecond is the number of training examples a second, without the time for validation.
	PerSecond float64 `json:"examples_per_second"`
	// KernelShare and CompileShare are the parts of the time spent running and building graphs.
	KernelShare  float64 `json:"kernel_share"`
	CompileShare float64 `json:"compile_share"`
}

// progress is all that a run has to remember beside its arrays.
type progress struct {
	// Epoch and Batches count what is done.
	Epoch, Batches, Updates, Examples int
	CurrentRate, EpochLoss, BestLoss  float64
	// GainEpoch and GainUpdate say when the validation loss last fell enough, or the rate was halved.
	GainEpoch, GainUpdate, Halvings int
	Elapsed, Learning               time.Duration
	Running, Compiling              time.Duration
}

// tick brings the times up to date, and returns how long it is since the last tick.
func (t *trainer) tick() time.Duration {
	passed := time.Since(t.ticked)
	t.Elapsed, t.ticked = t.Elapsed+passed, t.ticked.Add(passed)
	t.Running += time.Duration(t.machine.running.Swap(0))
	t.Compiling += time.Duration(t.machine.compiling.Swap(0))
	return passed
}

// report logs a line with the time that all the remaining epochs would take.
func (t *trainer) report(line string) {
	left := time.Duration(float64(t.Elapsed) * (float64(t.Epochs)*float64(len(t.train.Sizes))/float64(t.Examples) - 1))
	if t.MaxUpdates > 0 {
		left = min(left, t.Elapsed/time.Duration(max(t.Updates, 1))*time.Duration(t.MaxUpdates-t.Updates))
	}
	if t.MaxTime > 0 {
		left = min(left, t.MaxTime-t.Elapsed)
	}
	t.Log(fmt.Sprintf("%s; at most %s left", line, max(left, 0).Round(time.Second)))
	t.logged = t.Elapsed
}
