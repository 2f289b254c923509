package neural

import (
	"github.com/gomlx/gomlx/core/graph"
)

// A recurrent layer is unrolled into thousands of small operations, and a GPU's time goes by their number.
// Left to itself, the gradient takes several at each step for every matrix that the steps share and for every
// slice. Here the steps only note their slopes, and the gradient is made of those once; the backends drop
// what is then unused. This relies on gradients being built from the last node back to the first.

// instead returns x, with another gradient than the one that reaches it.
func instead(x *Node, gradient func() *Node) *Node {
	return graph.IdentityWithCustomGradient(x, func(_, _ *Node) *Node { return gradient() })
}

// noting returns x, and tells the gradient that reaches it.
func noting(x *Node, note func(slope *Node)) *Node {
	return graph.IdentityWithCustomGradient(x, func(_, slope *Node) *Node {
		note(slope)
		return slope
	})
}

// Cut cuts a matrix into equal parts along an axis.
func (g *Graph) Cut(x *Node, axis, count int) []*Node {
	if !g.training || count == 1 {
		return graph.Split(x, axis, count)
	}
	slopes := make([]*Node, count)
	parts := graph.Split(instead(x, func() *Node { return graph.Concatenate(slopes, axis) }), axis, count)
	for i, part := range parts {
		slopes[i] = g.Zeros(Rows(part), Width(part))
		parts[i] = noting(part, func(slope *Node) { slopes[i] = slope })
	}
	return parts
}

// shared is one matrix for each of some groups of rows, by which many steps multiply.
type shared struct {
	matrices, bias *Node
	inputs, slopes []*Node
}

func newShared(matrices, bias *Node) *shared {
	s := &shared{}
	s.matrices = instead(matrices, func() *Node {
		return graph.Einsum("gqk,gqw->gkw", graph.Concatenate(s.inputs, 1), graph.Concatenate(s.slopes, 1))
	})
	if bias != nil {
		s.bias = instead(bias, func() *Node { return graph.ReduceSum(graph.Concatenate(s.slopes, 1), 0, 1) })
	}
	return s
}

func (s *shared) times(x *Node) *Node {
	groups, y := Rows(s.matrices), Blend(x, s.matrices)
	if s.bias != nil {
		y = graph.Add(y, graph.ExpandAxes(s.bias, 0))
	}
	return noting(y, func(slope *Node) {
		s.inputs = append(s.inputs, graph.Reshape(x, groups, -1, Width(x)))
		s.slopes = append(s.slopes, graph.Reshape(slope, groups, -1, Width(slope)))
	})
}

// Blender returns [Blend] for values that are the same at every step.
func (g *Graph) Blender(values *Node) func(shares *Node) *Node {
	if !g.training {
		return func(shares *Node) *Node { return Blend(shares, values) }
	}
	return newShared(values, nil).times
}

// Loop unrolls so many steps, whose dense layers are small and the same at each.
func (g *Graph) Loop(steps int, body func(step int)) {
	if g.training {
		g.looped = map[string]*shared{}
	}
	for step := range steps {
		body(step)
	}
	g.looped = nil
}
