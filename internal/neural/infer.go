package neural

import (
	"cmp"
	"context"
	"slices"

	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// A batch to score has so many examples: on the CPU, few enough for its states to stay in the cache.
const cpuInferenceBatch, gpuInferenceBatch = 16, 512

// Receiver takes the results of a program.
type Receiver func(results []*Floats)

// Infer runs a trained network over examples of some sizes. Batches are prepared and received side by side.
func Infer(ctx context.Context, device *Device, weights []Weight, sizes []Size,
	prepare func(Batch) (Program, Receiver)) error {
	machine, err := LoadMachine(device, weights)
	if err != nil {
		return err
	}
	defer machine.Close()
	places, jobs := cpuInferenceBatch, 0
	if device.GPU() {
		places, jobs = gpuInferenceBatch, 1
	}
	for err := range parallel.Map(slices.Values(Batches(sizes, places)), jobs, func(b Batch) error {
		program, receive := prepare(b)
		results, err := machine.Run(program)
		if err == nil {
			receive(results)
		}
		return cmp.Or(err, ctx.Err())
	}) {
		if err != nil {
			return err
		}
	}
	return nil
}
