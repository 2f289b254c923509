package neural

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

// ReLU is one more activation of a dense layer.
const ReLU = activation.TypeRelu

// Lookup returns rows of a table that is not learnt. The table is part of the graph, so it stays on the device.
func (g *Graph) Lookup(table []float32, width int, indices *Indices) *Node {
	rows := graph.Gather(graph.ConstTensor(g.graph, tensors.FromFlatDataAndDimensions(table, len(table)/width, width)), g.In(indices))
	return graph.ConvertDType(rows, g.machine.float)
}

// OneHot returns for each index a row of zeros with a 1 at that place.
func (g *Graph) OneHot(indices *Indices, width int) *Node {
	return graph.ConvertDType(graph.OneHot(graph.Reshape(g.In(indices), -1), width, dtypes.Float32), g.machine.float)
}

// SumInto adds each row of x to the row, of so many, that its index names.
func (g *Graph) SumInto(rows int, indices *Indices, x *Node) *Node {
	return graph.ScatterSum(g.Zeros(rows, Width(x)), g.In(indices), x, false, false)
}

// Head returns the first rows of a matrix.
func Head(x *Node, rows int) *Node { return graph.SliceAxis(x, 0, graph.AxisRange(0, rows)) }

// TypedEdges join the nodes of a graph, any number to each.
type TypedEdges struct {
	from, to *Indices
	types    int
}

// TypedEdges adds room for edges of so many types. Each must be set.
func (f *Feed) TypedEdges(count, types int) TypedEdges {
	return TypedEdges{f.Indices(count), f.Indices(count), types}
}

// Set makes one edge.
func (e TypedEdges) Set(edge, from, to, edgeType int) {
	e.from.Data[edge], e.to.Data[edge] = int32(from*e.types+edgeType), int32(to)
}

// Propagate is so many steps of the gated graph network of Li et al., with the weights of PyTorch's GRU cell:
// two biases for each gate, and the reset gate after the state's map.
func (g *Graph) Propagate(name string, states *Node, edges TypedEdges, steps int) *Node {
	width := Width(states)
	s := start{spread: 1 / math.Sqrt(float64(width))}
	layer := func(name string, inputs, outputs int, then activation.Type, biases ...string) func(*Node) *Node {
		matrix, bias := g.weight(name+"/matrix", s, inputs, outputs), g.weight(name+"/bias", s, outputs)
		for _, other := range biases {
			bias = graph.Add(bias, g.weight(name+other, s, outputs))
		}
		if then == Sigmoid && !g.machine.device.GPU() {
			// The CPU backend's sigmoid took half of all the time, and its tanh takes next to none.
			matrix, bias = graph.MulScalar(matrix, 0.5), graph.MulScalar(bias, 0.5)
			return func(x *Node) *Node {
				return graph.AddScalar(graph.MulScalar(nn.Dense(x, matrix, bias, compute.DenseLayoutInputOutputs, Tanh), 0.5), 0.5)
			}
		}
		return func(x *Node) *Node { return nn.Dense(x, matrix, bias, compute.DenseLayoutInputOutputs, then) }
	}
	send := layer(name+"/edges", width, edges.types*width, Linear)
	reset := layer(name+"/reset", 2*width, width, Sigmoid, "/state bias")
	update := layer(name+"/update", 2*width, width, Sigmoid, "/state bias")
	ofMessages, ofState := layer(name+"/messages", width, width, Linear), layer(name+"/state", width, width, Linear)
	for range steps {
		messages := g.SumInto(Rows(states), edges.to, graph.Gather(graph.Reshape(send(states), -1, width), g.In(edges.from)))
		both := Join(messages, states)
		candidate := activation.Apply(Tanh, graph.Add(ofMessages(messages), graph.Mul(reset(both), ofState(states))))
		states = graph.Add(candidate, graph.Mul(update(both), graph.Sub(states, candidate)))
	}
	return states
}

// CrossEntropy is the loss of each logit, given the truth as 0 or 1.
func (g *Graph) CrossEntropy(logits *Node, truth *Floats) *Node {
	logits = graph.Reshape(logits, -1)
	return graph.Sub(graph.Softplus(logits), graph.Mul(logits, g.In(truth)))
}
