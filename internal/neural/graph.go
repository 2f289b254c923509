package neural

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

// Node is a value in a graph. Unless said otherwise it is a matrix with one row for each item.
type Node = graph.Node

// Graph is a program's graph while it is built. Layers with the same name share their weights.
type Graph struct {
	graph     *graph.Graph
	machine   *Machine
	feed      *Feed
	arguments []argument
	nodes     map[argument]*Node
	// parts holds the joined weights that are in use, by name.
	parts map[string]*Node
	// spent names the machine's arrays that a run may overwrite.
	spent []string
	// looped holds the dense layers of the loop that is being unrolled for training.
	looped   map[string]*shared
	training bool
	random   *Node
}

func newGraph(m *Machine, p Program) *Graph {
	return &Graph{graph: graph.NewGraph(m.device.backend, p.Name), machine: m, feed: p.Feed, nodes: map[argument]*Node{}, parts: map[string]*Node{}}
}

func (g *Graph) parameter(a argument, shape func() shapes.Shape) *Node {
	if g.nodes[a] == nil {
		g.nodes[a] = graph.Parameter(g.graph, "p"+strconv.Itoa(len(g.arguments)), shape())
		g.arguments = append(g.arguments, a)
	}
	return g.nodes[a]
}

// In returns an array of the feed.
func (g *Graph) In(input Input) *Node {
	spans, length := g.feed.spans(input.dtype())
	s, fed := spans[input]
	if !fed {
		panic("neural: an array is not in its program's feed")
	}
	n := s.of(g.parameter(argument{feed: input.dtype()}, func() shapes.Shape { return shapes.Make(input.dtype(), length) }))
	if n.DType().IsFloat() {
		return graph.ConvertDType(n, g.machine.float)
	}
	return n
}

func (g *Graph) weight(name string, s start, dims ...int) *Node {
	if g.machine.layout == nil {
		return g.parameter(argument{array: name}, func() shapes.Shape { return g.machine.weight(name, s, dims).Shape() })
	}
	if g.parts[name] == nil {
		if !slices.Equal(g.machine.layout[name].dims, dims) {
			panic(fmt.Errorf("%w: %s differs between batches", ErrWeights, name))
		}
		g.parts[name] = g.machine.layout[name].of(g.array(joinedWeights))
	}
	return g.parts[name]
}

func (g *Graph) array(name string) *Node {
	return g.parameter(argument{array: name}, g.machine.weights[name].Shape)
}

// Zeros returns a matrix of zeros.
func (g *Graph) Zeros(rows, width int) *Node {
	return graph.Zeros(g.graph, shapes.Make(g.machine.float, rows, width))
}

// Rows is the length of a value's first axis.
func Rows(x *Node) int { return x.Shape().Dim(0) }

// Width is the length of a value's last axis.
func Width(x *Node) int { return x.Shape().Dim(-1) }

// Join sets matrices side by side.
func Join(parts ...*Node) *Node { return graph.Concatenate(parts, -1) }

// Stack sets matrices one below the other.
func Stack(parts ...*Node) *Node { return graph.Concatenate(parts, 0) }

// Columns returns the columns [from, end) of a matrix.
func Columns(x *Node, from, end int) *Node { return graph.SliceAxis(x, 1, graph.AxisRange(from, end)) }

// Regroup turns rows that come in so many equal groups into groups that hold one row of each.
func Regroup(x *Node, groups int) *Node {
	return graph.Reshape(graph.Transpose(graph.Reshape(x, groups, -1, Width(x)), 0, 1), -1, Width(x))
}

// Table returns a table of embeddings.
func (g *Graph) Table(name string, entries, width int) *Node {
	return g.weight(name, start{spread: 0.5}, entries, width)
}

// Embed looks indices up in a table of embeddings.
func (g *Graph) Embed(name string, indices *Indices, entries, width int) *Node {
	return graph.Gather(g.Table(name, entries, width), g.In(indices))
}

// The activations of a dense layer.
const (
	Linear  = activation.TypeNone
	Tanh    = activation.TypeTanh
	Sigmoid = activation.TypeSigmoid
	SiLU    = activation.TypeSilu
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
	return nn.LayerNorm(x, []int{1}, 1e-5, g.weight(name+"/gain", start{centre: 1}, Width(x)), g.weight(name+"/bias", start{}, Width(x)), nil)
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
		return graph.Mul(x, graph.SliceAxis(mask, 0, graph.AxisRange(0, Rows(x))))
	}
}

// Drop is dropout for one matrix.
func (g *Graph) Drop(share float64, x *Node) *Node { return g.Dropout(share, Rows(x), Width(x))(x) }

// Choose turns scores into probabilities over the choices that a mask allows.
func (g *Graph) Choose(scores *Node, mask *Floats) *Node {
	return graph.Softmax(graph.Add(scores, graph.Reshape(g.In(mask), scores.Shape().Dimensions...)))
}

// Point scores keys [groups, keys, width] against queries, of which each group has equally many.
func Point(queries, keys *Node) *Node {
	scores := graph.Einsum("gqw,gkw->gqk", graph.Reshape(queries, Rows(keys), -1, Width(keys)), keys)
	return graph.Reshape(scores, Rows(queries), -1)
}

// Blend is the reverse of Point: it adds up the values [groups, values, width] by each row of shares.
func Blend(shares, values *Node) *Node {
	sums := graph.Einsum("gqk,gkw->gqw", graph.Reshape(shares, Rows(values), -1, Width(shares)), values)
	return graph.Reshape(sums, Rows(shares), -1)
}

// Surprise is the negated logarithm of a probability, and stays finite at 0.
func Surprise(probability *Node) *Node {
	return graph.Neg(graph.Log(graph.AddScalar(probability, 1e-15)))
}

// SurpriseAt is, for each row, the surprise at the choices that gold marks with 1, or 0 if it marks none.
func (g *Graph) SurpriseAt(probabilities *Node, gold *Floats) *Node {
	return SurpriseAtMarks(probabilities, g.In(gold))
}

// SurpriseAtMarks is the same for marks that the graph has made.
func SurpriseAtMarks(probabilities, marks *Node) *Node {
	marks = graph.StopGradient(marks)
	return graph.Mul(Surprise(graph.ReduceSum(graph.Mul(probabilities, marks), 1)), graph.ReduceMax(marks, 1))
}
