package neural

import (
	"errors"
	"math"
	"time"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/ml/train"
	"github.com/gomlx/gomlx/ml/train/optimizer"
)

// Adam's constants, and the norm that gradients are clipped to.
const (
	meanDecay   = 0.9
	squareDecay = 0.99
	epsilon     = 1e-8
	maxNorm     = 5
)

var errDiverged = errors.New("the gradient is not finite; lower the learning rate")

// adam moves a machine's joined weights with GoMLX's optimiser, which holds them as its one trainable variable.
type adam struct {
	machine *Machine
	store   *model.Store
	weights *model.Variable
	// apply takes the gradient and the rate, and returns the gradient's norm.
	apply *model.Exec
}

// newAdam gives a machine its first weights. Decay is as in [Schedule].
func newAdam(m *Machine, values []float32, decay float64) *adam {
	a := &adam{machine: m, store: model.NewStore()}
	a.weights = a.store.VariableWithValue("/weights", vector(values))
	method := optimizer.Adam().Betas(meanDecay, squareDecay).Epsilon(epsilon).Done().(train.OptimizeWithGradients)
	a.apply = model.MustNewExec(m.device.backend, a.store, func(scope *model.Scope, gradient, rate *Node) *Node {
		norm, weights := graph.L2Norm(gradient), a.weights.NodeValue(gradient)
		gradient = graph.Div(gradient, graph.MaxScalar(graph.DivScalar(norm, maxNorm), 1))
		if decay > 0 {
			gradient = graph.Add(gradient, graph.MulScalar(weights, decay))
		}
		optimizer.LearningRateVar(scope, dtypes.Float32, 0).SetNodeValue(rate)
		method.UpdateGraphWithGradients(scope, []*Node{gradient}, dtypes.Float32)
		return norm
	})
	a.lend()
	return a
}

// lend shows the machine the weights as they now are.
func (a *adam) lend() { a.machine.weights[joinedWeights] = a.weights.MustValue() }

// values returns a copy of the weights.
func (a *adam) values() []float32 { return tensors.MustCopyFlatData[float32](a.weights.MustValue()) }

func (a *adam) setValues(values []float32) {
	must(a.weights.SetValue(vector(values)))
	a.lend()
}

func (a *adam) close() {
	delete(a.machine.weights, joinedWeights)
	a.apply.Finalize()
	a.store.Finalize()
	a.machine.Close()
}

// gradientProgram gives the gradient of the joined weights, and the first loss of each example.
func (o objective) gradientProgram() Program {
	return Program{"gradient of " + o.Name, o.Feed, func(g *Graph) []*Node {
		gradient, losses := o.gradient(g)
		return []*Node{gradient, losses}
	}}
}

// update takes a step, and returns the first loss of each example. Dropout is drawn from noise.
func (a *adam) update(o objective, rate float64, noise uint64) []float32 {
	outputs := a.machine.execute(o.gradientProgram(), noise)
	defer release(outputs)
	defer addTime(&a.machine.running, time.Now())
	norm := a.apply.MustCall1(outputs[0], float32(rate))
	defer norm.MustFinalizeAll()
	a.lend()
	if length := float64(tensors.ToScalar[float32](norm)); math.IsNaN(length) || math.IsInf(length, 0) {
		panic(errDiverged)
	}
	return tensors.MustCopyFlatData[float32](outputs[1])[:o.examples]
}

// state returns the weights, the running means and the count of steps, by their paths in the store.
func (a *adam) state() []Weight {
	var all []Weight
	for v := range a.store.IterVariables() {
		if v.DType() == dtypes.Float32 {
			all = append(all,
				newWeight(v.Path(), v.Shape().Dimensions, tensors.MustCopyFlatData[float32](v.MustValue())))
		}
	}
	return all
}

// restore takes what state returned.
func (a *adam) restore(state []Weight) error {
	for _, w := range state {
		values, err := w.tensor()
		if err != nil {
			return err
		}
		if w.Name != a.weights.Path() {
			a.store.VariableWithValue(w.Name, values).SetTrainable(false)
			continue
		}
		if !values.Shape().Equal(a.weights.Shape()) {
			return ErrWeights
		}
		a.setValues(tensors.MustCopyFlatData[float32](values))
	}
	return nil
}
