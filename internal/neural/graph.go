package neural

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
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
	// looped holds the dense layers of the loop that is being unrolled for training.
	looped   map[string]*shared
	training bool
	random   *Node
}

func newGraph(m *Machine, p Program) *Graph {
	return &Graph{
		graph: graph.NewGraph(m.device.backend, p.Name), machine: m, feed: p.Feed, nodes: map[argument]*Node{},
		parts: map[string]*Node{},
	}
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
	n := s.of(g.parameter(argument{feed: input.dtype()}, func() shapes.Shape {
		return shapes.Make(input.dtype(), length)
	}))
	if n.DType().IsFloat() {
		return graph.ConvertDType(n, g.machine.float)
	}
	return n
}

func (g *Graph) weight(name string, s start, dims ...int) *Node {
	if g.machine.layout == nil {
		return g.parameter(argument{array: name}, func() shapes.Shape {
			return g.machine.weight(name, s, dims).Shape()
		})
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

// Blend adds up the values [groups, values, width] by each row of shares, of which each group has equally many.
func Blend(shares, values *Node) *Node {
	sums := graph.Einsum("gqk,gkw->gqw", graph.Reshape(shares, Rows(values), -1, Width(shares)), values)
	return graph.Reshape(sums, Rows(shares), -1)
}

// Head returns the first rows of a matrix.
func Head(x *Node, rows int) *Node { return graph.SliceAxis(x, 0, graph.AxisRange(0, rows)) }

// SumInto adds each row of x to the row, of so many, that its index names.
func (g *Graph) SumInto(rows int, indices *Indices, x *Node) *Node {
	return graph.ScatterSum(g.Zeros(rows, Width(x)), g.In(indices), x, false, false)
}

// places numbers the columns of a matrix.
func (g *Graph) places(rows, width int) *Node {
	return graph.Iota(g.graph, shapes.Make(dtypes.Int32, rows, width), 1)
}

func (g *Graph) marks(conditions *Node) *Node {
	return graph.StopGradient(graph.ConvertDType(conditions, g.machine.float))
}

// Marks returns a row for each index, with a 1 in that column. A negative index marks none.
func (g *Graph) Marks(indices *Indices, width int) *Node {
	return g.marks(graph.Equal(g.places(len(indices.Data), width), g.In(indices)))
}

// Matches marks the places at which two arrays of indices are equal.
func (g *Graph) Matches(a, b *Node) *Node { return g.marks(graph.Equal(a, b)) }
