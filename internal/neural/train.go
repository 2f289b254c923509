package neural

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gomlx/gomlx/core/tensors"
)

// Schedule says how to train.
type Schedule struct {
	// Epochs is the most passes over the examples, and Batch the number of places in a batch.
	Epochs, Batch int
	Rate          float64
	Seed          uint64
	// MaxTime, unless 0, ends training after so long, counting the runs that this one resumes.
	MaxTime time.Duration
	// Checkpoint, unless empty, is the file that lets a stopped run go on. It is left for the caller to remove.
	Checkpoint string
	// Identity stands for the data and settings. A checkpoint with another is refused.
	Identity uint64
	Log      func(line string)
}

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

const (
	// solvedLoss leaves nothing worth learning: the right answer has a probability of about 97%.
	solvedLoss = 0.03
	// The rate is halved when the validation loss has not fallen by leastGain in both so many epochs and
	// so many updates. The next such pause after maxHalvings ends training.
	leastGain      = 0.01
	patientEpochs  = 2
	patientUpdates = 100
	maxHalvings    = 2

	logEvery  = 15 * time.Second
	saveEvery = 2 * time.Minute
)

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

type trainer struct {
	Schedule
	progress
	train, valid Course
	machine      *Machine
	optimiser    adam
	best         []Weight
	// ticked is when Elapsed was last brought up to date; logged and saved are values of Elapsed.
	ticked        time.Time
	logged, saved time.Duration
}

// Train returns the weights that did best on the validation examples. Without a limit on time, the same
// examples and schedule give the same weights on one kind of machine, however often the run is resumed.
func Train(ctx context.Context, device *Device, train, valid Course, s Schedule) ([]Weight, Result, error) {
	t := &trainer{
		Schedule: s, progress: progress{CurrentRate: s.Rate, BestLoss: math.Inf(1)}, train: train, valid: valid,
		machine: NewMachine(device, s.Seed), optimiser: adam{moments: map[string]*tensors.Tensor{}}, ticked: time.Now(),
	}
	defer t.free()
	if err := t.resume(); err != nil {
		return nil, Result{}, err
	}
	t.Log("training on " + device.Name)
	var stopped string
	if err := guard(func() { stopped = t.run(ctx) }); err != nil {
		return nil, Result{}, err
	}
	if stopped == "" {
		return nil, Result{}, t.pause(ctx)
	}
	t.tick()
	r := Result{
		Device: device.Name, Epochs: float64(t.Examples) / float64(len(train.Sizes)), Stopped: stopped, ValidLoss: t.BestLoss,
		Seconds: t.Elapsed.Seconds(), PerSecond: float64(t.Examples) / t.Learning.Seconds(),
		KernelShare: float64(t.Running) / float64(t.Elapsed), CompileShare: float64(t.Compiling) / float64(t.Elapsed),
	}
	for _, w := range t.best {
		r.Weights += product(w.Dims)
	}
	return t.best, r, nil
}

// free gives the backend its memory back, for the next model in the same process.
func (t *trainer) free() {
	release(slices.AppendSeq(slices.Collect(maps.Values(t.machine.weights)), maps.Values(t.optimiser.moments)))
	for _, c := range t.machine.cache {
		c.graph.Finalize()
	}
}

// run returns why training ended, or nothing if it was interrupted.
func (t *trainer) run(ctx context.Context) string {
	for {
		t.learn(ctx)
		loss := t.validate(ctx)
		if ctx.Err() != nil {
			return ""
		}
		seen := t.Examples - t.Epoch*len(t.train.Sizes)
		t.Epoch, t.Batches = t.Epoch+1, 0
		t.report(fmt.Sprintf("epoch %d: loss %.3f, validation loss %.3f", t.Epoch, t.EpochLoss/float64(max(seen, 1)), loss))
		t.EpochLoss = 0
		if stopped := t.judge(loss); stopped != "" {
			return stopped
		}
	}
}

// learn goes through the rest of the epoch.
func (t *trainer) learn(ctx context.Context) {
	batches := t.train.shuffledBatches(t.Batch, rand.New(rand.NewPCG(t.Seed, uint64(t.Epoch))))
	for t.Batches < len(batches) && ctx.Err() == nil && !t.outOfTime() {
		began, b := time.Now(), batches[t.Batches]
		t.Updates++
		losses, gradients := t.machine.gradients(t.train.objective(b, 1/float32(t.Batch)), t.Seed<<32+uint64(t.Updates))
		t.optimiser.update(t.machine, gradients, t.rate(), t.Updates)
		t.EpochLoss += sum(losses[:b.count])
		t.Batches, t.Examples, t.Learning = t.Batches+1, t.Examples+b.count, t.Learning+time.Since(began)
		if t.tick(); t.Elapsed >= t.logged+logEvery {
			t.report(fmt.Sprintf("epoch %d: batch %d of %d", t.Epoch+1, t.Batches, len(batches)))
		}
		if t.Elapsed >= t.saved+saveEvery {
			must(t.save())
		}
	}
}

// rate falls over the last third of the time allowed, so that a run that is cut short ends settled.
func (t *trainer) rate() float64 {
	if t.MaxTime == 0 {
		return t.CurrentRate
	}
	return t.CurrentRate * min(1, max(0.02, 3*(1-float64(t.Elapsed)/float64(t.MaxTime))))
}

func (t *trainer) outOfTime() bool { return t.MaxTime > 0 && t.Elapsed >= t.MaxTime && t.Updates > 0 }

func sum(values []float32) (total float64) {
	for _, value := range values {
		total += float64(value)
	}
	return total
}

// validate returns the mean loss of the validation examples.
func (t *trainer) validate(ctx context.Context) float64 {
	total := 0.0
	for _, b := range t.valid.batches(t.Batch) {
		if ctx.Err() != nil {
			break
		}
		losses, err := t.machine.Run(t.valid.objective(b, 1).Program)
		must(err)
		total += sum(losses[0].Data[:b.count])
	}
	t.tick()
	return max(total, 0) / float64(len(t.valid.Sizes))
}

// judge keeps the best weights, slows down when they stop getting better, and says why to stop, if it is time.
func (t *trainer) judge(loss float64) string {
	if loss < t.BestLoss*(1-leastGain) {
		t.GainEpoch, t.GainUpdate = t.Epoch, t.Updates
	}
	if loss < t.BestLoss {
		t.BestLoss, t.best = loss, pack(t.machine.weights)
	}
	stalled := t.Epoch-t.GainEpoch >= patientEpochs && t.Updates-t.GainUpdate >= patientUpdates
	switch {
	case t.best == nil:
		panic(errDiverged)
	case loss < solvedLoss:
		return "the validation pairs are solved"
	case t.outOfTime():
		return "time ran out"
	case stalled && t.Halvings == maxHalvings:
		return "the validation loss stopped falling"
	case t.Epoch >= t.Epochs:
		return "the last epoch is done"
	case stalled:
		t.CurrentRate /= 2
		t.GainEpoch, t.GainUpdate, t.Halvings = t.Epoch, t.Updates, t.Halvings+1
		release(slices.Collect(maps.Values(t.machine.weights)))
		var err error
		t.machine.weights, err = unpack(t.best)
		must(err)
		t.Log(fmt.Sprintf("back to the best weights, at the rate %.2g", t.CurrentRate))
	}
	return ""
}

func (t *trainer) tick() {
	now := time.Now()
	t.Elapsed, t.ticked = t.Elapsed+now.Sub(t.ticked), now
	t.Running += time.Duration(t.machine.running.Swap(0))
	t.Compiling += time.Duration(t.machine.compiling.Swap(0))
}

// report logs a line with the time that all the remaining epochs would take.
func (t *trainer) report(line string) {
	left := time.Duration(float64(t.Elapsed) * (float64(t.Epochs)*float64(len(t.train.Sizes))/float64(t.Examples) - 1))
	if t.MaxTime > 0 {
		left = min(left, t.MaxTime-t.Elapsed)
	}
	t.Log(fmt.Sprintf("%s; at most %s left", line, max(left, 0).Round(time.Second)))
	t.logged = t.Elapsed
}
