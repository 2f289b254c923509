package neural

import (
	"errors"
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

// Table returns a table of embeddings.
func (g *Graph) Table(name string, entries, width int) *Node {
	return g.weight(name, start{spread: 0.5}, entries, width)
}

// Embed looks indices up in a table of embeddings.
func (g *Graph) Embed(name string, indices *Indices, entries, width int) *Node {
	return graph.Gather(g.Table(name, entries, width), g.In(indices))
}

// EmbedSparse is Embed for a table of which many entries are seldom trained. They start near 0, to add little noise.
func (g *Graph) EmbedSparse(name string, indices *Indices, entries, width int) *Node {
	return graph.Gather(g.weight(name, start{spread: 0.05}, entries, width), g.In(indices))
}

// Lookup returns rows of a table that is not learnt. The table is part of the graph, so it stays on the device.
func (g *Graph) Lookup(table []float32, width int, indices *Indices) *Node {
	rows := graph.Gather(graph.ConstTensor(g.graph, tensors.FromFlatDataAndDimensions(table, len(table)/width, width)),
		g.In(indices))
	return graph.ConvertDType(rows, g.machine.float)
}

// The activations of a dense layer.
const (
	Linear  = activation.TypeNone
	Tanh    = activation.TypeTanh
	Sigmoid = activation.TypeSigmoid
	SiLU    = activation.TypeSilu
	ReLU    = activation.TypeRelu
)

func (g *Graph) matrix(name string, inputs, outputs int) *Node {
	return g.weight(name+"/matrix", start{spread: math.Sqrt(6 / float64(inputs+outputs))}, inputs, outputs)
}

// Dense is an affine map and an activation.
func (g *Graph) Dense(name string, x *Node, width int, then activation.Type) *Node {
	return g.dense(name, x, g.matrix(name, Width(x), width), g.weight(name+"/bias", start{}, width), then)
}

func (g *Graph) dense(name string, x, matrix, bias *Node, then activation.Type) *Node {
	if g.looped == nil {
		return nn.Dense(x, matrix, bias, compute.DenseLayoutInputOutputs, then)
	}
	if g.looped[name] == nil {
		g.looped[name] = newShared(graph.ExpandAxes(matrix, 0), bias)
	}
	return activation.Apply(then, g.looped[name].times(x))
}

// Project is a linear map without a bias.
func (g *Graph) Project(name string, x *Node, width int) *Node {
	return g.dense(name, x, g.matrix(name, Width(x), width), nil, Linear)
}

// Normalise is layer normalisation.
func (g *Graph) Normalise(name string, x *Node) *Node {
	return nn.LayerNorm(x, []int{1}, 1e-5, g.weight(name+"/gain", start{centre: 1}, Width(x)),
		g.weight(name+"/bias", start{}, Width(x)), nil)
}

// CheckDropout says if a share cannot be dropped.
func CheckDropout(share float64) error {
	if share >= 0 && share < 1 {
		return nil
	}
	return errors.New("the dropout must be at least 0 and below 1")
}

// Dropout returns a function that drops the same share, and the same places, of every matrix that it is
// given, with at most so many rows. Outside training it changes nothing.
func (g *Graph) Dropout(share float64, rows, width int) func(*Node) *Node {
	if !g.training || share == 0 {
		return func(x *Node) *Node { return x }
	}
	if g.random == nil {
		g.random = g.parameter(argument{}, func() shapes.Shape { return randomState(0).Shape() })
	}
	var draws *Node
	g.random, draws = graph.RandomUniform(graph.RNGPhilox, g.random, shapes.Make(dtypes.Float32, rows, width))
	kept := graph.GreaterOrEqual(draws, graph.Scalar(g.graph, dtypes.Float32, share))
	mask := graph.StopGradient(graph.DivScalar(graph.ConvertDType(kept, g.machine.float), 1-share))
	return func(x *Node) *Node {
		if Rows(x) == rows {
			return graph.Mul(x, mask)
		}
		return graph.Mul(x, Head(mask, Rows(x)))
	}
}

// Drop is dropout for one matrix.
func (g *Graph) Drop(share float64, x *Node) *Node { return g.Dropout(share, Rows(x), Width(x))(x) }
