// Package devign is the detector of Zhou et al. (NeurIPS 2019), as the study of Nong et al. ran it: two
// stacks of convolutions over the nodes' states, whose outputs are multiplied and averaged.
package devign

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// Architecture is Devign.
var Architecture = &detector.Architecture{
	Kind: "devign", Stages: 1,
	Fit: func(ctx context.Context, task detector.Task) (detector.Stages, []neural.Result, error) {
		weights, result, err := task.Fit(ctx, readout)
		return detector.Stages{weights}, []neural.Result{result}, err
	},
	Logits: func(ctx context.Context, encoder *detector.Encoder, stages detector.Stages,
		functions []detector.Function) ([]float32, error) {
		rows, err := encoder.Run(ctx, readout, stages[0], functions)
		return slices.Concat(rows...), err
	},
}

// An output of a stack sees span nodes, and the next starts stride nodes on.
const window, span, stride = 3, 7, 4

// outputs is how many it takes to see every node. What they see past the last is zeros.
func outputs(nodes int) int { return 1 + (max(nodes-span, 0)+stride-1)/stride }

// rows leaves room after a function's outputs, so that none of them sees the next function.
func rows(nodes int) int { return stride * (outputs(nodes) + 1) }

var readout = detector.Readout{Name: "devign", Rows: rows,
	Prepare: func(b *detector.Batch) func(*neural.Graph, *neural.Node, *neural.Node) *neural.Node {
		windows := neural.Links{Indices: b.Feed.Indices(b.Own * window).Fill(int32(b.Nodes))}
		owners, shares := b.Feed.Indices(b.Own/stride), b.Feed.Floats(b.Own/stride, 1)
		row := 0
		for function, first := range b.Starts[:len(b.Starts)-1] {
			nodes := b.Starts[function+1] - first
			for node := range nodes {
				for offset := range min(window, nodes-node) {
					windows.Data[(row+node)*window+offset] = int32(first + node + offset)
				}
			}
			for output := range outputs(nodes) {
				owners.Data[row/stride+output], shares.Data[row/stride+output] = int32(function),
					1/float32(outputs(nodes))
			}
			row += rows(nodes)
		}
		return func(g *neural.Graph, features, states *neural.Node) *neural.Node {
			inWindows := func(x *neural.Node) *neural.Node { return graph.Reshape(g.Along(x, windows)[0], b.Own, -1) }
			states = inWindows(states)
			product := graph.Mul(stack(g, "states", states), stack(g, "both", neural.Join(states, inWindows(features))))
			return g.SumInto(b.Count, owners, graph.Mul(product, g.In(shares)))
		}
	}}

// stack is a convolution of width 3, a max-pool of 3 with stride 2, one of width 1, a max-pool of 2, and a linear map.
func stack(g *neural.Graph, name string, windows *neural.Node) *neural.Node {
	width := neural.Width(windows) / window
	inTwos := func(x *neural.Node) (even, odd *neural.Node) {
		x = graph.Reshape(x, -1, 2*width)
		return neural.Columns(x, 0, width), neural.Columns(x, width, 2*width)
	}
	even, odd := inTwos(g.Dense(name+"/wide", windows, width, neural.ReLU))
	next := neural.Stack(graph.SliceAxis(even, 0, graph.AxisRangeToEnd(1)), g.Zeros(1, width))
	even, odd = inTwos(g.Dense(name+"/narrow", graph.Max(graph.Max(even, odd), next), width, neural.ReLU))
	return g.Dense(name+"/output", graph.Max(even, odd), 1, neural.Linear)
}
