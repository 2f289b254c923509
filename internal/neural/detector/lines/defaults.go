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
	DefaultEpochs, leastUpdates, mostEpochs = 4, 400, 60
	// The best rate falls with the width. Fine-tuning takes a share of it.
	rateTimesWidth, fineTuningShare = 0.16, 0.4
	// A small set gets smaller batches, so that an epoch has about so many updates.
	leastBatch, mostBatch, updatesInEpoch = 16, 256, 300
)

// DefaultObjective is what train learns.
var DefaultObjective = Objective{Unsafe: 0.5, Detection: 0.5, Pair: 0.25, Dropout: 0.2}

// Sized returns the settings for a width and a depth.
func Sized(width, layers int) Settings {
	return Settings{Width: width, Layers: layers, Buckets: min(bucketsPerUnit*width, mostBuckets)}
}

// BatchFor is the batch for so many examples, up to a limit.
func BatchFor(examples, most int) int { return min(max(examples/updatesInEpoch, leastBatch), most) }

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
	rateShare := fineTuningShare
	if r.Init == nil {
		r.Settings, rateShare = Sized(cmp.Or(r.Width, usual.Width), cmp.Or(r.Layers, usual.Layers)), 1
	}
	r.Batch = cmp.Or(r.Batch, BatchFor(examples, mostBatch))
	r.Rate = cmp.Or(r.Rate, rateShare*rateTimesWidth/float64(r.Width))
	r.Epochs = cmp.Or(r.Epochs, r.MaxUpdates, min(max(DefaultEpochs, leastUpdates*r.Batch/examples), mostEpochs))
	return r.Check()
}
