package neural

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/support/exceptions"
)

// Program is a computation over arrays and weights.
type Program struct {
	// Name and the shapes in Feed must between them decide the graph that Build makes.
	Name  string
	Feed  *Feed
	Build func(g *Graph) []*Node
}

// Machine runs programs with one set of weights. It is safe for concurrent use, except while it is trained.
type Machine struct {
	device *Device
	float  dtypes.DType
	// A machine that is not sealed makes each weight from the seed when a graph first asks for it.
	sealed bool
	seed   uint64
	// layout is set if the weights are joined.
	layout layout

	mutex   sync.Mutex
	weights map[string]*tensors.Tensor
	cache   map[string]*entry
	cached  int // operations in the cache
	// running and compiling add up nanoseconds.
	running, compiling atomic.Int64
}

// NewMachine returns a machine with untrained weights.
func NewMachine(device *Device, seed uint64) *Machine {
	return &Machine{
		device: device, float: dtypes.Float32, seed: seed, weights: map[string]*tensors.Tensor{},
		cache: map[string]*entry{},
	}
}

func newJoinedMachine(device *Device, l layout) *Machine {
	m := NewMachine(device, 0)
	m.layout = l
	return m
}

// replace gives one of the machine's arrays new values.
func (m *Machine) replace(name string, values *tensors.Tensor) {
	if old := m.weights[name]; old != nil {
		old.MustFinalizeAll()
	}
	m.weights[name] = values
}

// Close gives the backend its memory back at once.
func (m *Machine) Close() {
	release(slices.Collect(maps.Values(m.weights)))
	for _, e := range m.cache {
		if e.operations > 0 {
			e.get().graph.Finalize()
		}
	}
}

// argument is a parameter of a graph: an array of the machine, the feed's arrays of one type, or else the
// state of the random generator.
type argument struct {
	array string
	feed  dtypes.DType
}

type compiled struct {
	graph     *graph.Graph
	arguments []argument
}

// entry is a graph that is compiled by the first who needs it, while others are compiled beside it.
type entry struct {
	get func() *compiled
	// operations is 0 until it is compiled.
	operations int
}

// maxCachedOperations bounds the memory of compiled graphs to a few gigabytes.
const maxCachedOperations = 2_000_000

func (m *Machine) compile(p Program) *compiled {
	key := p.Name + p.Feed.shapes()
	m.mutex.Lock()
	e := m.cache[key]
	if e == nil {
		e = &entry{}
		e.get = sync.OnceValue(func() *compiled { return m.build(p, e) })
		m.cache[key] = e
	}
	m.mutex.Unlock()
	return e.get()
}

func (m *Machine) build(p Program, e *entry) *compiled {
	defer addTime(&m.compiling, time.Now())
	g := newGraph(m, p)
	outputs := p.Build(g)
	c, operations := &compiled{g.graph, g.arguments}, len(g.graph.Nodes())
	must(g.graph.Compile(outputs...))
	// The backend keeps memory outside the heap for each graph, until it is told that the graph is gone.
	runtime.AddCleanup(c, (*graph.Graph).Finalize, g.graph)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	// Batches come in random order, so no graph is more worth keeping than another.
	for key, other := range m.cache {
		if m.cached+operations > maxCachedOperations && other.operations > 0 {
			m.cached -= other.operations
			delete(m.cache, key)
		}
	}
	e.operations, m.cached = operations, m.cached+operations
	return c
}

func addTime(total *atomic.Int64, since time.Time) { total.Add(int64(time.Since(since))) }

// execute leaves the results on the device. Like all of GoMLX it panics with an error. Dropout is drawn from noise.
func (m *Machine) execute(p Program, noise uint64) []*tensors.Tensor {
	must(p.Feed.Err)
	c := m.compile(p)
	defer runtime.KeepAlive(c)
	values := make([]any, len(c.arguments))
	var own []*tensors.Tensor
	defer func() { release(own) }()
	for i, a := range c.arguments {
		switch {
		case a.array != "":
			values[i] = m.weights[a.array]
			continue
		case a.feed == dtypes.Int32:
			own = append(own, joinFeed[int32](p.Feed))
		case a.feed == dtypes.Float32:
			own = append(own, joinFeed[float32](p.Feed))
		default:
			own = append(own, randomState(noise))
		}
		values[i] = own[len(own)-1]
	}
	defer addTime(&m.running, time.Now())
	return c.graph.Run(values...)
}

func randomState(seed uint64) *tensors.Tensor {
	state, err := graph.RNGStateFromSeed(graph.RNGPhilox, int64(seed))
	must(err)
	return state
}

func release(all []*tensors.Tensor) {
	for _, t := range all {
		t.MustFinalizeAll()
	}
}

// Run carries out a program, without dropout.
func (m *Machine) Run(p Program) (results []*Floats, err error) {
	err = guard(func() {
		outputs := m.execute(p, 0)
		defer release(outputs)
		for _, t := range outputs {
			results = append(results, &Floats{tensors.MustCopyFlatData[float32](t), t.Shape().Dimensions})
		}
	})
	return results, err
}

// ErrWeights is returned when stored weights are not those that a network asks for.
var ErrWeights = errors.New("the weights do not fit the network")

// guard turns GoMLX's panics into errors.
func guard(work func()) error {
	if err := exceptions.TryCatch[error](work); err != nil {
		return fmt.Errorf("neural network: %w", err)
	}
	return nil
}

// must hands an error to the guard around it.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
