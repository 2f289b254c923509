package neural

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/tensors"
)

// GradientCheck is how fast the loss changes along a random direction of one weight, found in two ways.
type GradientCheck struct {
	Weight                 string
	ByGradient, Difference float64
	// Norm is the length of the weight's gradient, and so the size of a typical slope.
	Norm float64
}

// CheckGradients compares the gradients that training uses, dropout and all, with central differences in double
// precision.
func CheckGradients(device *Device, set TrainingSet) (slopes []GradientCheck, err error) {
	if len(set.Sizes) == 0 {
		return nil, errors.New("no examples")
	}
	err = guard(func() {
		const noise, step = 7, 1e-6
		o := set.objective(Batches(set.Sizes, len(set.Sizes))[0], 1)
		l, values := joinWeights(device, 1, o.Program)
		single, double := newJoinedMachine(device, l), newJoinedMachine(device, l)
		single.replace(joinedWeights, vector(values))
		gradient := tensors.MustCopyFlatData[float32](single.execute(o.gradientProgram(), noise)[0])
		double.float = dtypes.Float64
		precise := make([]float64, len(values))
		for i, value := range values {
			precise[i] = float64(value)
		}
		lossAt := func(s span, direction []float64, by float64) float64 {
			moved := slices.Clone(precise)
			for i, along := range direction {
				moved[s.start+i] += by * along
			}
			double.replace(joinedWeights, vector(moved))
			return tensors.ToScalar[float64](double.execute(Program{o.Name, o.Feed, func(g *Graph) []*Node {
				total, _ := o.total(g)
				return []*Node{total}
			}}, noise)[0])
		}
		random := rand.New(rand.NewPCG(1, 2))
		for _, name := range l.names() {
			slope, s := GradientCheck{Weight: name}, l[name]
			var direction []float64
			for _, part := range gradient[s.start:s.end()] {
				along := random.NormFloat64()
				direction = append(direction, along)
				slope.ByGradient += along * float64(part)
				slope.Norm = math.Hypot(slope.Norm, float64(part))
			}
			slope.Difference = (lossAt(s, direction, step) - lossAt(s, direction, -step)) / (2 * step)
			slopes = append(slopes, slope)
		}
	})
	return slopes, err
}
