package detector

import (
	"context"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/neural/detector/wordvec"
)

// The published sizes of the first stage.
const (
	nodeKinds = 69
	// Width is that of a node's state.
	Width = 200
	steps = 6
)

// Encoder is the first stage of both detectors: a gated graph network over each node's kind and mean token vector.
type Encoder struct {
	device *neural.Device
	rows   map[uint32]int32
	table  []float32
}

// NewEncoder returns an encoder that runs on a device.
func NewEncoder(device *neural.Device, vectors wordvec.Vectors) *Encoder {
	return &Encoder{device, vectors.Rows(), vectors.Table()}
}

// Device is where the encoder runs.
func (e *Encoder) Device() *neural.Device { return e.device }

// Batch is some functions whose nodes are packed end to end.
type Batch struct {
	Feed *neural.Feed
	// Starts has each function's first node, and then the end of the last.
	Starts []int
	// Count is the most functions, Nodes the rows of the states, and Own the rows that the readout asked for.
	// Rows past the last function's mean nothing.
	Count, Nodes, Own int
}

// Readout turns the nodes of each function into one row.
type Readout struct {
	Name string
	// Rows, if set, is how many rows a function of so many nodes takes in the readout's own arrays.
	Rows func(nodes int) int
	// Prepare adds those arrays to a batch. It returns what builds b.Count rows from the features and the last states.
	Prepare func(b *Batch) func(g *neural.Graph, features, states *neural.Node) *neural.Node
}

func (r Readout) sizes(functions []Function) []neural.Size {
	sizes := make([]neural.Size, len(functions))
	for i, f := range functions {
		sizes[i].Load = []int{len(f.Nodes), len(f.Edges), len(f.Words), 0}
		if r.Rows != nil {
			sizes[i].Load[3] = r.Rows(len(f.Nodes))
		}
	}
	return sizes
}

// spareNodes take the edges and words that fill a batch up. A GPU would queue at a single one.
const spareNodes = 8

func (e *Encoder) program(r Readout, functions []Function, chosen []int, shape neural.BatchShape) neural.Program {
	b := &Batch{
		Feed: &neural.Feed{}, Starts: []int{0}, Count: shape.Count, Nodes: shape.Load[0] + spareNodes,
		Own: shape.Load[3],
	}
	kinds, shares := b.Feed.Indices(b.Nodes), b.Feed.Floats(b.Nodes, 1)
	edges, words, owners := b.Feed.TypedEdges(shape.Load[1], int(statement.Relations)), b.Feed.Indices(shape.Load[2]+1),
		b.Feed.Indices(shape.Load[2]+1)
	node, edge, word := 0, 0, 0
	for _, i := range chosen {
		f := functions[i]
		for _, e := range f.Edges {
			edges.Set(edge, node+int(e.From), node+int(e.To), int(e.Relation))
			edge++
		}
		for at, hash := range f.Words {
			words.Data[word+at] = e.rows[hash]
		}
		for _, n := range f.Nodes {
			kinds.Data[node], shares.Data[node] = int32(n.Kind), 1/float32(max(n.Words, 1))
			for range n.Words {
				owners.Data[word], word = int32(node), word+1
			}
			node++
		}
		b.Starts = append(b.Starts, node)
	}
	for spare := b.Nodes - node; edge < shape.Load[1]; edge++ {
		edges.Set(edge, node+edge%spare, node+edge%spare, 0)
	}
	for spare := b.Nodes - node; word < len(owners.Data); word++ {
		owners.Data[word] = int32(node + word%spare)
	}
	readOut := r.Prepare(b)
	return neural.Program{Name: r.Name, Feed: b.Feed, Build: func(g *neural.Graph) []*neural.Node {
		means := graph.Mul(g.SumInto(b.Nodes, owners, g.Lookup(e.table, wordvec.Width, words)), g.In(shares))
		features := neural.Join(g.Marks(kinds, nodeKinds), means)
		states := g.Propagate("graph", neural.Join(features, g.Zeros(b.Nodes, Width-neural.Width(features))), edges,
			steps)
		return []*neural.Node{readOut(g, features, states)}
	}}
}

// TrainingSet has the cross-entropy of each function, for a readout that gives logits.
func (e *Encoder) TrainingSet(r Readout, functions []Function) neural.TrainingSet {
	return neural.TrainingSet{Sizes: r.sizes(functions),
		Loss: func(chosen []int, shape neural.BatchShape) neural.Program {
			p := e.program(r, functions, chosen, shape)
			logits, truth := p.Build, p.Feed.Floats(shape.Count)
			for at, i := range chosen {
				truth.Data[at] = functions[i].Target()
			}
			p.Build = func(g *neural.Graph) []*neural.Node {
				return []*neural.Node{g.CrossEntropy(logits(g)[0], truth)}
			}
			return p
		}}
}

// Fit trains the encoder together with a readout that gives logits.
func (l Task) Fit(ctx context.Context, r Readout) ([]neural.Weight, neural.Result, error) {
	if l.Schedule.MaxUpdates > 0 {
		l.Valid = nil
	}
	return neural.Train(ctx, l.device, l.TrainingSet(r, l.Train), l.TrainingSet(r, l.Valid), l.Schedule)
}

// Run returns the readout's row for each function.
func (e *Encoder) Run(ctx context.Context, r Readout, weights []neural.Weight,
	functions []Function) ([][]float32, error) {
	rows := make([][]float32, len(functions))
	prepare := func(b neural.Batch) (neural.Program, neural.Receiver) {
		return e.program(r, functions, b.Examples, b.Shape), func(results []*neural.Floats) {
			for at, i := range b.Examples {
				rows[i] = results[0].Row(at)
			}
		}
	}
	return rows, neural.Infer(ctx, e.device, weights, r.sizes(functions), prepare)
}
