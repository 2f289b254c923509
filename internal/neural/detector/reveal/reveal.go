// Package reveal is the detector of Chakraborty et al. (TSE 2021). A graph network learns a vector for each
// function, SMOTE balances the classes, and a small network learns to tell them apart with a triplet loss.
package reveal

import (
	"context"
	"math/rand/v2"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// Architecture is ReVeal.
var Architecture = &detector.Architecture{Kind: "reveal", Stages: 2, Fit: fit, Logits: logits}

func prepareSums(b *detector.Batch) func(g *neural.Graph, _, states *neural.Node) *neural.Node {
	owners := b.Feed.Indices(b.Nodes).Fill(int32(b.Count))
	for function, first := range b.Starts[:len(b.Starts)-1] {
		for node := first; node < b.Starts[function+1]; node++ {
			owners.Data[node] = int32(function)
		}
	}
	return func(g *neural.Graph, _, states *neural.Node) *neural.Node {
		return neural.Head(g.SumInto(b.Count+1, owners, states), b.Count)
	}
}

// sums gives each function's vector, and sumLogits is what the graph network is trained through.
var (
	sums      = detector.Readout{Name: "reveal's vectors", Prepare: prepareSums}
	sumLogits = detector.Readout{Name: "reveal",
		Prepare: func(b *detector.Batch) func(*neural.Graph, *neural.Node, *neural.Node) *neural.Node {
			sum := prepareSums(b)
			return func(g *neural.Graph, features, states *neural.Node) *neural.Node {
				return g.Dense("output", sum(g, features, states), 1, neural.Linear)
			}
		}}
)

// classes holds the vectors of the normal functions, and then of the vulnerable ones.
type classes [2][][]float32

func embed(ctx context.Context, encoder *detector.Encoder, weights []neural.Weight,
	functions []detector.Function) (c classes, err error) {
	vectors, err := encoder.Run(ctx, sums, weights, functions)
	for i, vector := range vectors {
		class := int(functions[i].Target())
		c[class] = append(c[class], vector)
	}
	return c, err
}

// maxVectors bounds the later stages, which are small and have learnt what they can from so many.
const maxVectors = 1 << 15

// sample keeps about maxVectors of the functions, with the classes in proportion and neither lost.
func sample(functions []detector.Function, random *rand.Rand) (kept []detector.Function) {
	var found [2]bool
	for _, f := range functions {
		if class := int(f.Target()); !found[class] || random.IntN(len(functions)) < maxVectors {
			kept, found[class] = append(kept, f), true
		}
	}
	return kept
}

func fit(ctx context.Context, task detector.Task) (detector.Stages, []neural.Result, error) {
	first, result, err := task.Fit(ctx, sumLogits)
	if err != nil {
		return nil, nil, err
	}
	s := task.Schedule
	s.Log("balancing the functions' vectors")
	random := rand.New(rand.NewPCG(s.Seed, 5))
	train, err := embed(ctx, task.Encoder, first, sample(task.Train, random))
	if err != nil {
		return nil, nil, err
	}
	valid, err := embed(ctx, task.Encoder, first, task.Valid)
	if err != nil {
		return nil, nil, err
	}
	train.balance(random)
	schedule := neural.Schedule{
		Epochs: maxEpochs, Batch: min(s.Batch, batch), Rate: rate, Seed: s.Seed, MaxUpdates: s.MaxUpdates, Log: s.Log,
	}
	second, last, err := neural.Train(ctx, task.Device(), train.triplets(s.Seed), valid.evened(), schedule)
	return detector.Stages{first, second}, []neural.Result{result, last}, err
}

func logits(ctx context.Context, encoder *detector.Encoder, stages detector.Stages,
	functions []detector.Function) ([]float32, error) {
	vectors, err := encoder.Run(ctx, sums, stages[0], functions)
	if err != nil {
		return nil, err
	}
	return classify(encoder.Device(), stages[1], vectors)
}
