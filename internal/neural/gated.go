package neural

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"
)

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
				return graph.AddScalar(graph.MulScalar(nn.Dense(x, matrix, bias, compute.DenseLayoutInputOutputs, Tanh),
					0.5), 0.5)
			}
		}
		return func(x *Node) *Node { return nn.Dense(x, matrix, bias, compute.DenseLayoutInputOutputs, then) }
	}
	send := layer(name+"/edges", width, edges.types*width, Linear)
	reset := layer(name+"/reset", 2*width, width, Sigmoid, "/state bias")
	update := layer(name+"/update", 2*width, width, Sigmoid, "/state bias")
	ofMessages, ofState := layer(name+"/messages", width, width, Linear), layer(name+"/state", width, width, Linear)
	for range steps {
		messages := g.SumInto(Rows(states), edges.to,
			graph.Gather(graph.Reshape(send(states), -1, width), g.In(edges.from)))
		both := Join(messages, states)
		candidate := activation.Apply(Tanh, graph.Add(ofMessages(messages), graph.Mul(reset(both), ofState(states))))
		states = graph.Add(candidate, graph.Mul(update(both), graph.Sub(states, candidate)))
	}
	return states
}
