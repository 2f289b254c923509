package neural

import (
	"errors"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

const (
	meanDecay   = 0.9
	squareDecay = 0.99
	maxNorm     = 5
)

var errDiverged = errors.New("the gradient is not finite; lower the learning rate")

// adamState names the joined weights, and the running means of their gradient and of its square.
var adamState = [...]string{joinedWeights, "gradient mean", "gradient square"}

// step is one update by Adam.
type step struct {
	// number counts from 1.
	number      int
	rate, decay float64
	noise       uint64
}

// program moves the joined weights against the gradient, which is first clipped to maxNorm. It gives the new
// state, and then the gradient's norm followed by the first loss of each example.
func (s step) program(o objective) Program {
	rate := o.Feed.Floats(1)
	rate.Data[0] = float32(s.rate * math.Sqrt(1-math.Pow(squareDecay, float64(s.number))) / (1 - math.Pow(meanDecay,
		float64(s.number))))
	return Program{"update by " + o.Name, o.Feed, func(g *Graph) []*Node {
		gradient, losses := o.gradient(g)
		g.spent = adamState[:]
		weights, mean, square := g.array(adamState[0]), g.array(adamState[1]), g.array(adamState[2])
		norm := graph.Sqrt(graph.ReduceAllSum(graph.Square(gradient)))
		gradient = graph.Div(gradient, graph.MaxScalar(graph.DivScalar(norm, maxNorm), 1))
		if s.decay > 0 {
			gradient = graph.Add(gradient, graph.MulScalar(weights, s.decay))
		}
		mean = graph.Add(graph.MulScalar(mean, meanDecay), graph.MulScalar(gradient, 1-meanDecay))
		square = graph.Add(graph.MulScalar(square, squareDecay), graph.MulScalar(graph.Square(gradient), 1-squareDecay))
		move := graph.Div(graph.Mul(mean, graph.Reshape(g.In(rate))), graph.AddScalar(graph.Sqrt(square), 1e-8))
		return []*Node{graph.Sub(weights, move), mean, square, Stack(graph.Reshape(norm, 1), graph.Reshape(losses, -1))}
	}}
}

// update takes a step, and returns the first loss of each example.
func (m *Machine) update(o objective, s step) []float32 {
	outputs := m.execute(s.program(o), s.noise)
	for i, name := range adamState {
		m.replace(name, outputs[i])
	}
	defer release(outputs[len(adamState):])
	figures := tensors.MustCopyFlatData[float32](outputs[len(adamState)])
	if norm := float64(figures[0]); math.IsNaN(norm) || math.IsInf(norm, 0) {
		panic(errDiverged)
	}
	return figures[1 : 1+o.examples]
}
