package neural

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

const (
	meanDecay   = 0.9
	squareDecay = 0.99
	maxNorm     = 5
)

var errDiverged = errors.New("the gradient is not finite; lower the learning rate")

// adam is the optimiser. It is a graph of its own, so that it is not compiled again for each shape of batch.
type adam struct {
	// moments holds the running means of each gradient and of its square.
	moments map[string]*tensors.Tensor
	graph   *graph.Graph
}

// update takes the step with this number, from 1, along gradients that are first clipped to maxNorm.
func (a *adam) update(m *Machine, gradients []*tensors.Tensor, rate float64, step int) {
	type slot struct {
		in   map[string]*tensors.Tensor
		name string
	}
	var slots []slot
	var state []*tensors.Tensor
	for i, name := range m.names() {
		for _, s := range []slot{{m.weights, name}, {a.moments, name + " mean"}, {a.moments, name + " square"}} {
			if s.in[s.name] == nil {
				s.in[s.name] = tensors.FromShape(gradients[i].Shape())
			}
			slots, state = append(slots, s), append(state, s.in[s.name])
		}
	}
	unbiased := rate * math.Sqrt(1-math.Pow(squareDecay, float64(step))) / (1 - math.Pow(meanDecay, float64(step)))
	inputs := slices.Concat([]*tensors.Tensor{tensors.FromScalar(float32(unbiased))}, gradients, state)
	defer release(inputs)
	outputs := a.run(m, inputs)
	for i, s := range slots {
		s.in[s.name] = outputs[1+i]
	}
	if norm := float64(tensors.ToScalar[float32](outputs[0])); math.IsNaN(norm) || math.IsInf(norm, 0) {
		panic(errDiverged)
	}
}

func (a *adam) run(m *Machine, inputs []*tensors.Tensor) []*tensors.Tensor {
	if a.graph == nil {
		a.graph = graph.NewGraph(m.device.backend, "adam")
		parameters := make([]*Node, len(inputs))
		for i, t := range inputs {
			parameters[i] = graph.Parameter(a.graph, "p"+strconv.Itoa(i), t.Shape())
		}
		must(a.graph.Compile(adamStep(parameters)...))
	}
	values := make([]any, len(inputs))
	for i, t := range inputs {
		values[i] = t
	}
	defer addTime(&m.running, time.Now())
	return a.graph.Run(values...)
}

// adamStep takes the rate, n gradients, and n times a weight and its two moments. It returns the
// gradients' norm and the new weights and moments.
func adamStep(inputs []*Node) []*Node {
	n := (len(inputs) - 1) / 4
	rate, gradients, state := inputs[0], inputs[1:1+n], inputs[1+n:]
	squares := graph.ZerosLike(rate)
	for _, gradient := range gradients {
		squares = graph.Add(squares, graph.ReduceAllSum(graph.Square(gradient)))
	}
	norm := graph.Sqrt(squares)
	clip := graph.Reciprocal(graph.MaxScalar(graph.DivScalar(norm, maxNorm), 1))
	outputs := []*Node{norm}
	for i, gradient := range gradients {
		gradient = graph.Mul(gradient, clip)
		mean := graph.Add(graph.MulScalar(state[3*i+1], meanDecay), graph.MulScalar(gradient, 1-meanDecay))
		square := graph.Add(graph.MulScalar(state[3*i+2], squareDecay), graph.MulScalar(graph.Square(gradient), 1-squareDecay))
		step := graph.Div(graph.Mul(mean, rate), graph.AddScalar(graph.Sqrt(square), 1e-8))
		outputs = append(outputs, graph.Sub(state[3*i], step), mean, square)
	}
	return outputs
}
