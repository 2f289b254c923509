package neural

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// objective is a batch's losses, each with one value an example, and what each example counts for.
type objective struct {
	Program
	shares *Floats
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

// names lists the weights in the order in which gradients come.
func (m *Machine) names() []string { return slices.Sorted(maps.Keys(m.weights)) }

// gradients returns the first loss of each example, and the gradient of every weight.
func (m *Machine) gradients(o objective, noise uint64) ([]float32, []*tensors.Tensor) {
	outputs := m.execute(Program{"gradients of " + o.Name, o.Feed, func(g *Graph) []*Node {
		total, first := o.total(g)
		var weights []*Node
		for _, name := range m.names() {
			weights = append(weights, g.weight(name, start{}, m.weights[name].Shape().Dimensions...))
		}
		return append(autodiff.Gradient(total, weights...), first)
	}}, noise)
	last := len(outputs) - 1
	defer release(outputs[last:])
	return tensors.MustCopyFlatData[float32](outputs[last]), outputs[:last]
}

// Slope is how fast the loss changes along a random direction of one weight, found in two ways.
type Slope struct {
	Weight                 string
	ByGradient, Difference float64
	// Norm is the length of the weight's gradient, and so the size of a typical slope.
	Norm float64
}

// Slopes compares the gradients that training uses, dropout and all, with central differences in double precision.
func Slopes(device *Device, course Course) (slopes []Slope, err error) {
	if len(course.Sizes) == 0 {
		return nil, errors.New("no examples")
	}
	err = guard(func() {
		const noise, step = 7, 1e-6
		o := course.objective(course.batches(len(course.Sizes))[0], 1)
		single, double := NewMachine(device, 1), NewMachine(device, 1)
		_, gradients := single.gradients(o, noise)
		double.float = dtypes.Float64
		move := func(name string, direction []float64, by float64) {
			values := make([]float64, len(direction))
			for i, value := range tensors.MustCopyFlatData[float32](single.weights[name]) {
				values[i] = float64(value) + by*direction[i]
			}
			double.weights[name] = tensors.FromFlatDataAndDimensions(values, single.weights[name].Shape().Dimensions...)
		}
		for name, t := range single.weights {
			move(name, make([]float64, t.Size()), 0)
		}
		lossAt := func(name string, direction []float64, by float64) float64 {
			move(name, direction, by)
			defer move(name, direction, 0)
			return tensors.ToScalar[float64](double.execute(Program{o.Name, o.Feed, func(g *Graph) []*Node {
				total, _ := o.total(g)
				return []*Node{total}
			}}, noise)[0])
		}
		random := rand.New(rand.NewPCG(1, 2))
		for i, name := range single.names() {
			slope := Slope{Weight: name}
			var direction []float64
			for _, gradient := range tensors.MustCopyFlatData[float32](gradients[i]) {
				along := random.NormFloat64()
				direction = append(direction, along)
				slope.ByGradient += along * float64(gradient)
				slope.Norm = math.Hypot(slope.Norm, float64(gradient))
			}
			slope.Difference = (lossAt(name, direction, step) - lossAt(name, direction, -step)) / (2 * step)
			slopes = append(slopes, slope)
		}
	})
	return slopes, err
}
