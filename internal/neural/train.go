package neural

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

const (
	logEvery  = 15 * time.Second
	saveEvery = 2 * time.Minute
)

type trainer struct {
	Schedule
	progress
	train, valid TrainingSet
	machine      *Machine
	adam         *adam
	best         []float32
	// ticked is when Elapsed was last brought up to date; logged and saved are values of Elapsed.
	ticked        time.Time
	logged, saved time.Duration
}

// Train returns the weights that did best on the validation examples, or without any the last. Without a
// limit on time, the same examples and schedule give the same weights on one core, however often the
// run is resumed. Several trainings may run at once.
func Train(ctx context.Context, device *Device, train, valid TrainingSet, s Schedule) ([]Weight, Result, error) {
	device, giveBack, err := device.lease()
	if err != nil {
		return nil, Result{}, err
	}
	defer giveBack()
	t := &trainer{
		Schedule: s, progress: progress{CurrentRate: s.Rate, BestLoss: math.Inf(1)}, train: train, valid: valid,
		ticked: time.Now(),
	}
	if err := guard(func() { t.start(device) }); err != nil {
		return nil, Result{}, err
	}
	defer t.adam.close()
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
		Device: device.Name, Epochs: float64(t.Examples) / float64(len(train.Sizes)), Stopped: stopped,
		ValidLoss: t.BestLoss,
		Seconds:   t.Elapsed.Seconds(), PerSecond: float64(t.Examples) / t.Learning.Seconds(),
		KernelShare: float64(t.Running) / float64(t.Elapsed), CompileShare: float64(t.Compiling) / float64(t.Elapsed),
	}
	for _, s := range t.machine.layout {
		r.Weights += product(s.dims)
	}
	return t.machine.layout.weights(t.best), r, nil
}

// start makes the weights, by way of the graph that is quickest to build.
func (t *trainer) start(device *Device) {
	shortest := slices.MinFunc(Batches(t.train.Sizes, 1), func(a, b Batch) int {
		return a.Shape.Length + a.Shape.Steps - b.Shape.Length - b.Shape.Steps
	})
	l, values := joinWeights(device, t.Seed, t.train.objective(shortest, 1).Program)
	if t.Init != nil {
		values = l.join(t.Init)
	}
	t.machine = newJoinedMachine(device, l)
	t.adam = newAdam(t.machine, values, t.Decay)
}

// compile builds the graphs of all batch shapes side by side. A GPU's take long, and it would idle through each in
// turn.
func (t *trainer) compile(ctx context.Context) {
	var programs []Program
	for _, b := range oneForEachShape(t.train.Sizes, t.Batch) {
		programs = append(programs, t.train.objective(b, 1).gradientProgram())
	}
	for _, b := range oneForEachShape(t.valid.Sizes, t.Batch) {
		programs = append(programs, t.valid.objective(b, 1).Program)
	}
	for err := range parallel.Map(slices.Values(programs), 0, func(p Program) error {
		return guard(func() { t.machine.compile(p) })
	}) {
		must(err)
		if ctx.Err() != nil {
			break
		}
	}
	t.machine.compiling.Store(0)
	t.Compiling += t.tick()
}

// prepared makes the arrays of batches while the device works on earlier ones.
func prepared(c TrainingSet, batches []Batch, share float32) iter.Seq[objective] {
	return parallel.Map(slices.Values(batches), 1, func(b Batch) objective { return c.objective(b, share) })
}

// run returns why training ended, or nothing if it was interrupted.
func (t *trainer) run(ctx context.Context) string {
	if t.machine.device.GPU() {
		t.compile(ctx)
	}
	for {
		t.learn(ctx)
		loss := t.validate(ctx)
		if ctx.Err() != nil {
			return ""
		}
		line := fmt.Sprintf("epoch %d: loss %.3f", t.Epoch+1,
			t.EpochLoss/float64(max(t.Examples-t.Epoch*len(t.train.Sizes), 1)))
		t.Epoch, t.Batches, t.EpochLoss = t.Epoch+1, 0, 0
		if len(t.valid.Sizes) == 0 {
			t.report(line)
			if stopped := t.limit(); stopped != "" {
				t.best, t.BestLoss = t.adam.values(), 0
				return stopped
			}
			continue
		}
		t.report(fmt.Sprintf("%s, validation loss %.3f", line, loss))
		if stopped := t.judge(loss); stopped != "" {
			return stopped
		}
	}
}

// learn goes through the rest of the epoch.
func (t *trainer) learn(ctx context.Context) {
	batches := shuffledBatches(t.train.Sizes, t.Batch, rand.New(rand.NewPCG(t.Seed, uint64(t.Epoch))))
	for o := range prepared(t.train, batches[t.Batches:], 1/float32(t.Batch)) {
		if ctx.Err() != nil || t.limit() != "" {
			return
		}
		t.Updates++
		t.EpochLoss += sum(t.adam.update(o, t.rate(), t.Seed<<32+uint64(t.Updates)))
		t.Batches, t.Examples, t.Learning = t.Batches+1, t.Examples+o.examples, t.Learning+t.tick()
		if t.Elapsed >= t.logged+logEvery {
			t.report(fmt.Sprintf("epoch %d: batch %d of %d", t.Epoch+1, t.Batches, len(batches)))
		}
		if t.Elapsed >= t.saved+saveEvery {
			must(t.save())
		}
	}
}

func sum(values []float32) (total float64) {
	for _, value := range values {
		total += float64(value)
	}
	return total
}

// validate returns the mean loss of the validation examples.
func (t *trainer) validate(ctx context.Context) float64 {
	total := 0.0
	for o := range prepared(t.valid, Batches(t.valid.Sizes, t.Batch), 1) {
		if ctx.Err() != nil {
			break
		}
		losses, err := t.machine.Run(o.Program)
		must(err)
		total += sum(losses[0].Data[:o.examples])
	}
	t.tick()
	return max(total, 0) / float64(len(t.valid.Sizes))
}
