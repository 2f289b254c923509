package neural

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/gomlx/gomlx/core/tensors"
)

// Weight is a named array as it is stored.
type Weight struct {
	Name string
	Dims []int
	// Values are little-endian 32-bit floats.
	Values []byte
}

// NewerVersion is the error for stored weights that a later release wrote.
func NewerVersion(stored, known int) error {
	return fmt.Errorf("the network has version %d, and this flawgraft knows version %d; upgrade flawgraft",
		stored, known)
}

// LoadMachine returns a machine with stored weights.
func LoadMachine(device *Device, weights []Weight) (*Machine, error) {
	m := NewMachine(device, 0)
	m.sealed = true
	for _, w := range weights {
		if len(w.Dims) == 0 || slices.Min(w.Dims) < 1 || len(w.Values) != 4*product(w.Dims) {
			return nil, fmt.Errorf("%w: %s", ErrWeights, w.Name)
		}
		var err error
		if m.weights[w.Name], err = w.tensor(); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (w Weight) tensor() (*tensors.Tensor, error) {
	values := make([]float32, product(w.Dims))
	_, err := binary.Decode(w.Values, binary.LittleEndian, values)
	return tensors.FromFlatDataAndDimensions(values, w.Dims...), err
}

func newWeight(name string, dims []int, values []float32) Weight {
	stored, _ := binary.Append(nil, binary.LittleEndian, values) // fails only on a type without a size
	return Weight{name, dims, stored}
}

// start says how a weight begins: uniform within spread of centre.
type start struct{ centre, spread float64 }

// weight returns a weight, which it makes if need be. Its first values depend on its name and the seed alone.
func (m *Machine) weight(name string, s start, dims []int) *tensors.Tensor {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	t := m.weights[name]
	if t == nil && !m.sealed {
		random, values := rand.New(rand.NewPCG(m.seed, xxhash.Sum64String(name))), make([]float32, product(dims))
		for i := range values {
			values[i] = float32(s.centre + s.spread*(2*random.Float64()-1))
		}
		t = tensors.FromFlatDataAndDimensions(values, dims...)
		m.weights[name] = t
	}
	if t == nil || !slices.Equal(t.Shape().Dimensions, dims) {
		panic(fmt.Errorf("%w: %s should have the shape %v", ErrWeights, name, dims))
	}
	// GoMLX would move it to the device at the first run, while other runs look at it without its lock.
	_, err := t.Buffer(m.device.backend, 0)
	must(err)
	return t
}
