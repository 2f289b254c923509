package lines

import (
	"cmp"
	"context"

	"github.com/flawgraft/flawgraft/internal/neural"
)

func (o Objective) trainingSet(s Settings, entries []Entry) neural.TrainingSet {
	sizes := make([]neural.Size, len(entries))
	for i, e := range entries {
		sizes[i].Load = e.load
	}
	return neural.TrainingSet{Sizes: sizes, Loss: func(chosen []int, shape neural.BatchShape) neural.Program {
		examples := make([]example, len(chosen))
		var failure error
		for at, i := range chosen {
			var err error
			examples[at], err = entries[i].read()
			failure = cmp.Or(failure, err)
		}
		p := o.loss(s, examples, shape)
		p.Feed.Err = failure
		return p
	}}
}

// Recipe is a network's sizes, and how to train it.
type Recipe struct {
	Settings
	Objective
	neural.Schedule
}

// Network is a trained network.
type Network struct {
	Settings
	Weights []neural.Weight
}

// Fit trains a network. With validation examples it keeps the weights of the best epoch.
func (r Recipe) Fit(ctx context.Context, train, valid []Entry) (Network, neural.Result, error) {
	device, err := neural.Fastest()
	if err != nil {
		return Network{}, neural.Result{}, err
	}
	r.Anneal = true
	weights, result, err := neural.Train(ctx, device, r.trainingSet(r.Settings, train),
		r.trainingSet(r.Settings, valid), r.Schedule)
	return Network{r.Settings, weights}, result, err
}
