package lines

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/neural"
)

// The usual sizes. Small trains in minutes on a CPU, and Large wants a GPU.
var (
	Small = Settings{Width: 32, Layers: 2, Buckets: bucketsPerUnit * 32}
	Large = Settings{Width: 128, Layers: 6, Buckets: bucketsPerUnit * 128}
)

const (
	// bucketsPerUnit ties the number of embeddings to the width, up to the number of distinct hashes.
	bucketsPerUnit, mostBuckets = 256, 1 << 16
	// DefaultEpochs is for a set that is large enough. A smaller one gets as many more as give leastUpdates.
	DefaultEpochs, leastUpdates, mostEpochs = 3, 400, 60
	// DefaultRate is for the Small width, from random weights.
	DefaultRate = 5e-3
	// FineTuningRate is for trained weights.
	FineTuningRate = 1e-3
	// A small set gets smaller batches, so that an epoch has about so many updates.
	leastBatch, mostBatch, updatesInEpoch = 16, 256, 300
)

// DefaultObjective is what train learns.
var DefaultObjective = Objective{Unsafe: 0.5, Detection: 0.5, Pair: 0.25, Dropout: 0.2}

// Sized returns the settings for a width and a depth.
func Sized(width, layers int) Settings {
	return Settings{Width: width, Layers: layers, Buckets: min(bucketsPerUnit*width, mostBuckets)}
}

// BatchFor is the batch for so many examples.
func BatchFor(examples int) int { return min(max(examples/updatesInEpoch, leastBatch), mostBatch) }

// ScaledRate turns a rate for the Small width into one for this width. Adam's best rate falls as layers widen.
func (s Settings) ScaledRate(rate float64) float64 {
	return rate * float64(Small.Width) / float64(s.Width)
}

// complete fills in what a recipe for so many examples leaves open.
func (r *Recipe) complete(examples int) error {
	device, err := neural.Fastest()
	if err != nil {
		return err
	}
	usual := Small
	if device.GPU() {
		usual = Large
	}
	rate := FineTuningRate
	if r.Init == nil {
		r.Settings, rate = Sized(cmp.Or(r.Width, usual.Width), cmp.Or(r.Layers, usual.Layers)), DefaultRate
	}
	r.Batch = cmp.Or(r.Batch, BatchFor(examples))
	r.Rate = cmp.Or(r.Rate, r.ScaledRate(rate))
	r.Epochs = cmp.Or(r.Epochs, r.MaxUpdates, min(max(DefaultEpochs, leastUpdates*r.Batch/examples), mostEpochs))
	return r.Check()
}
