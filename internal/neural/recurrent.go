package neural

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
)

// GRU is one step of a gated recurrent unit.
func (g *Graph) GRU(name string, input, state *Node) *Node {
	both, width := Join(input, state), Width(state)
	reset := g.Dense(name+"/reset", both, width, Sigmoid)
	update := g.Dense(name+"/update", both, width, Sigmoid)
	candidate := g.Dense(name+"/candidate", Join(input, graph.Mul(reset, state)), width, Tanh)
	return graph.Add(state, graph.Mul(update, graph.Sub(candidate, state)))
}

// Memory is the state of an LSTM.
type Memory struct{ Output, Cell *Node }

// Gates is the width of the input that Step takes, for each unit of memory.
const Gates = 4

// Step moves an LSTM on, given the sums that reach its gates.
func (g *Graph) Step(m Memory, sums *Node) Memory {
	gates := g.Cut(activation.Apply(Sigmoid, sums), 1, Gates)
	// 2σ(x)-1 is tanh(x/2), which lets one activation serve all four.
	candidate := graph.AddScalar(graph.MulScalar(gates[0], 2), -1)
	cell := graph.Add(graph.Mul(gates[1], m.Cell), graph.Mul(gates[2], candidate))
	return Memory{graph.Mul(gates[3], activation.Apply(Tanh, cell)), cell}
}

// GateInputs maps inputs to their share of the sums that Step takes. The forget gate starts open.
func (g *Graph) GateInputs(name string, inputs *Node, width int) *Node {
	open := make([]float32, Gates*width)
	for i := range width {
		open[width+i] = 1
	}
	offset := graph.ConvertDType(graph.Const(g.graph, [][]float32{open}), g.machine.float)
	return graph.Add(g.Dense(name, inputs, Gates*width, Linear), offset)
}

// Blank is the memory of an LSTM that has read nothing.
func (g *Graph) Blank(rows, width int) Memory {
	return Memory{g.Zeros(rows, width), g.Zeros(rows, width)}
}

// LSTM reads inputs, whose rows are ordered by step and then by sequence. It returns its outputs in the
// same order, and its last memory.
func (g *Graph) LSTM(name string, inputs *Node, memory Memory) (*Node, Memory) {
	width := Width(memory.Output)
	return g.unroll(g.GateInputs(name+"/input", inputs, width),
		graph.ExpandAxes(g.matrix(name+"/state", width, Gates*width), 0), memory)
}

// unroll runs one LSTM for each matrix, on its group of the memory's rows.
func (g *Graph) unroll(sums, matrices *Node, memory Memory) (*Node, Memory) {
	outputs, recall := g.Cut(sums, 0, Rows(sums)/Rows(memory.Output)), g.Blender(matrices)
	for i, input := range outputs {
		memory = g.Step(memory, graph.Add(input, recall(memory.Output)))
		outputs[i] = memory.Output
	}
	return Stack(outputs...), memory
}

// Sequences are words, ordered by place and then by sequence, and padded at the end.
type Sequences struct {
	Words *Indices
	Count int
	// reversed turns each sequence round and leaves its padding behind it, where it does no harm.
	reversed *Indices
}

// Sequences adds room for count sequences.
func (f *Feed) Sequences(count, length int) Sequences {
	return Sequences{f.Indices(count * length), count, f.Indices(count * length)}
}

// Row is the row that holds a place of a sequence.
func (s Sequences) Row(sequence, place int) int32 { return int32(place*s.Count + sequence) }

// Rows returns the rows of a sequence's first places.
func (s Sequences) Rows(sequence, places int) []int32 {
	rows := make([]int32, places)
	for place := range rows {
		rows[place] = s.Row(sequence, place)
	}
	return rows
}

// Set puts a sequence in.
func (s Sequences) Set(sequence int, words []int32) {
	for place, word := range words {
		s.Words.Data[s.Row(sequence, place)] = word
		s.reversed.Data[s.Row(sequence, place)] = s.Row(sequence, len(words)-1-place)
	}
}

// BiLSTM reads the inputs of sequences in both directions, each with half of the width.
// The two take their steps together, as a step costs a GPU the same however many rows it has.
func (g *Graph) BiLSTM(name string, inputs *Node, s Sequences, width int) (forward, backward *Node) {
	half, length := width/2, Rows(inputs)/s.Count
	var sums, matrices []*Node
	for i, way := range []*Node{inputs, graph.Gather(inputs, g.In(s.reversed))} {
		name := name + [...]string{"/forward", "/backward"}[i]
		sums = append(sums, graph.Reshape(g.GateInputs(name+"/input", way, half), length, -1))
		matrices = append(matrices, graph.ExpandAxes(g.matrix(name+"/state", half, Gates*half), 0))
	}
	outputs, _ := g.unroll(graph.Reshape(Join(sums...), -1, Gates*half), Stack(matrices...), g.Blank(2*s.Count, half))
	ways := g.Cut(graph.Reshape(outputs, length, -1), 1, 2)
	return graph.Reshape(ways[0], -1, half), graph.Gather(graph.Reshape(ways[1], -1, half), g.In(s.reversed))
}
