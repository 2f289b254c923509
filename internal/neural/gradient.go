package neural

import (
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
)

// objective is a batch's losses, each with one value an example, and what each example counts for.
type objective struct {
	Program
	examples int
	shares   *Floats
}

// total builds the sum of all the losses, with dropout, and also returns the first loss.
func (o objective) total(g *Graph) (total, first *Node) {
	g.training = true
	losses := o.Build(g)
	total = losses[0]
	for _, loss := range losses[1:] {
		total = graph.Add(total, loss)
	}
	return graph.ReduceAllSum(graph.Mul(total, g.In(o.shares))), losses[0]
}

// gradient builds the gradient of the joined weights, and also returns the first loss.
func (o objective) gradient(g *Graph) (gradient, first *Node) {
	total, first := o.total(g)
	l := g.machine.layout
	names := l.names()
	var weights, parts []*Node
	for _, name := range names {
		weights = append(weights, g.weight(name, start{}, l[name].dims...))
	}
	for i, part := range autodiff.Gradient(total, weights...) {
		parts = append(parts, graph.Reshape(part, -1))
		if s := l[names[i]]; s.next() > s.end() {
			parts = append(parts, graph.Reshape(g.Zeros(1, s.next()-s.end()), -1))
		}
	}
	return Stack(parts...), first
}
