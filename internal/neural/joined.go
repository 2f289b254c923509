package neural

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// A GPU is slow to be handed many small arrays. So those of a feed are joined into one of each type, and
// in training all the weights are one array.

// joinedWeights is the name of that array.
const joinedWeights = "all weights"

// alignment is the number of values to which each part of a joined array is padded.
const alignment = 64

// span is a part of a joined array.
type span struct {
	start int
	dims  []int
}

func (s span) end() int { return s.start + product(s.dims) }

// next is where the following part starts.
func (s span) next() int { return roundUp(s.end(), alignment) }

func (s span) of(joined *Node) *Node {
	return graph.Reshape(graph.Slice(joined, graph.AxisRange(s.start, s.end())), s.dims...)
}

// layout says where each weight is among the joined weights.
type layout map[string]span

func (l layout) names() []string { return slices.Sorted(maps.Keys(l)) }

// joinWeights finds the weights that a program uses, and returns their first values, joined.
func joinWeights(device *Device, seed uint64, p Program) (layout, []float32) {
	m := NewMachine(device, seed)
	defer m.Close()
	g := newGraph(m, p)
	defer g.graph.Finalize()
	p.Build(g)
	l := layout{}
	var values []float32
	for _, name := range slices.Sorted(maps.Keys(m.weights)) {
		l[name] = span{len(values), m.weights[name].Shape().Dimensions}
		values = append(values, tensors.MustCopyFlatData[float32](m.weights[name])...)
		values = append(values, make([]float32, l[name].next()-len(values))...)
	}
	return l, values
}

// join is the reverse of weights.
func (l layout) join(weights []Weight) []float32 {
	length := 0
	for _, s := range l {
		length = max(length, s.next())
	}
	values := make([]float32, length)
	for _, w := range weights {
		s, known := l[w.Name]
		if !known || len(weights) != len(l) || !slices.Equal(s.dims, w.Dims) {
			panic(fmt.Errorf("%w: %s", ErrWeights, w.Name))
		}
		_, err := binary.Decode(w.Values, binary.LittleEndian, values[s.start:s.end()])
		must(err)
	}
	return values
}

// weights takes joined values apart.
func (l layout) weights(values []float32) []Weight {
	var weights []Weight
	for _, name := range l.names() {
		weights = append(weights, newWeight(name, l[name].dims, values[l[name].start:l[name].end()]))
	}
	return weights
}
