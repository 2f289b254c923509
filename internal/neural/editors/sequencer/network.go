package sequencer

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
)

// sources holds the functions to read.
type sources struct {
	neural.Sequences
	length int
	last   *neural.Indices
	mask   *neural.Floats
}

func newSources(feed *neural.Feed, count, length int) sources {
	return sources{feed.Sequences(count, length), length, feed.Indices(count), feed.Mask(count, length)}
}

func (n *network) setSource(s sources, i int, words []string) {
	s.Set(i, n.words.Indices(words))
	s.last.Data[i] = s.Row(i, len(words)-1)
	clear(s.mask.Row(i)[:len(words)])
}

// writer is the state of the decoder: its two layers, its last output, and a 1 at the place that it last attended to
// most.
type writer struct {
	lower, upper  neural.Memory
	output, focus *neural.Node
}

func (w writer) joined() *neural.Node {
	return neural.Join(w.lower.Output, w.lower.Cell, w.upper.Output, w.upper.Cell, w.output, w.focus)
}

func (n *network) writerOf(joined *neural.Node) writer {
	const states = 5
	parts := graph.Split(neural.Columns(joined, 0, states*n.Width), 1, states)
	focus := neural.Columns(joined, states*n.Width, neural.Width(joined))
	return writer{
		neural.Memory{Output: parts[0], Cell: parts[1]}, neural.Memory{Output: parts[2], Cell: parts[3]}, parts[4],
		focus,
	}
}

// encode returns the states [sources, length, width] to attend to, and the decoder's first state.
func (n *network) encode(g *neural.Graph, s sources) (*neural.Node, writer) {
	states := g.Embed("words", s.Words, n.words.Len(), n.Width)
	var bridged []neural.Memory
	for _, name := range []string{"encoder1", "encoder2"} {
		forward, backward := g.BiLSTM(name, g.Drop(n.Dropout, states), s.Sequences, n.Width)
		final := neural.Join(graph.Gather(forward, g.In(s.last)),
			graph.SliceAxis(backward, 0, graph.AxisRange(0, s.Count)))
		bridged = append(bridged, neural.Memory{
			Output: g.Dense(name+"/bridge output", final, n.Width, neural.Tanh),
			Cell:   g.Dense(name+"/bridge cell", final, n.Width, neural.Linear),
		})
		states = neural.Join(forward, backward)
	}
	onStart := neural.Join(graph.OnePlus(g.Zeros(s.Count, 1)), g.Zeros(s.Count, s.length-1))
	return graph.Reshape(neural.Regroup(states, s.length), s.Count, s.length, n.Width), writer{
		bridged[0], bridged[1], g.Zeros(s.Count, n.Width), onStart,
	}
}

// write moves the decoder past the previous words, and returns the attention and the output at each step.
// A guide, which may be nil, sets the focus at the steps where it has a 1.
func (n *network) write(g *neural.Graph, memory *neural.Node, mask *neural.Floats, guide *neural.Node,
	previous *neural.Indices, w *writer) (attention, outputs *neural.Node) {
	count := neural.Rows(w.output)
	drop := g.Dropout(n.Dropout, count, n.Width)
	inputs := g.GateInputs("decoder1/word", g.Embed("words", previous, n.words.Len(), n.Width), n.Width)
	var attentions, results []*neural.Node
	allowed, match, recall := g.In(mask), g.Blender(graph.Transpose(memory, 1, 2)), g.Blender(memory)
	steps := g.Cut(inputs, 0, neural.Rows(inputs)/count)
	var guides []*neural.Node
	if guide != nil {
		guides = graph.Split(graph.MulScalar(guide, 2), 0, len(steps)) // twice the most that attention can be
	}
	g.Loop(len(steps), func(step int) {
		w.lower = g.Step(w.lower,
			graph.Add(steps[step],
				g.Project("decoder1/state", neural.Join(w.output, w.lower.Output), neural.Gates*n.Width)))
		w.upper = g.Step(w.upper, g.GateInputs("decoder2", neural.Join(drop(w.lower.Output), w.upper.Output), n.Width))
		shares := n.attend(g, w, match, allowed)
		w.focus = graph.StopGradient(shares)
		if guides != nil {
			w.focus = graph.Add(w.focus, guides[step])
		}
		w.focus = graph.StopGradient(graph.ConvertDType(graph.Equal(w.focus,
			graph.ReduceAndKeep(w.focus, graph.ReduceMax, 1)), shares.DType()))
		w.output = g.Dense("attention/output", neural.Join(recall(shares), w.upper.Output), n.Width, neural.Tanh)
		attentions, results = append(attentions, shares), append(results, w.output)
	})
	return neural.Stack(attentions...), neural.Stack(results...)
}

// maxPull is the most that is added to the score of the place after the focus.
const maxPull = 16

// attend weighs the places of the source by their content and, unless attention is plain, by a learnt pull
// to go on from the focus. Without the pull, learning to copy a function takes many times as long.
func (n *network) attend(g *neural.Graph, w *writer, match func(query *neural.Node) *neural.Node,
	mask *neural.Node) *neural.Node {
	scores := graph.Add(match(g.Project("attention/query", w.upper.Output, n.Width)), mask)
	if !n.PlainAttention {
		next := neural.Join(g.Zeros(neural.Rows(scores), 1), neural.Columns(w.focus, 0, neural.Width(scores)-1))
		pull := graph.MulScalar(g.Dense("attention/pull", w.upper.Output, 1, neural.Sigmoid), maxPull)
		scores = graph.Add(scores, graph.Mul(pull, next))
	}
	// This is a softmax. The gradient of the library's own has a step that the CPU backend optimises in time
	// that grows with the whole graph, which made building the graph slower than training it.
	powers := graph.Exp(graph.Sub(scores, graph.StopGradient(graph.ReduceAndKeep(scores, graph.ReduceMax, 1))))
	return graph.Mul(powers, graph.Reciprocal(graph.ReduceAndKeep(powers, graph.ReduceSum, 1)))
}

// predict returns the probabilities of writing each word of the vocabulary and of copying each of the source.
func (n *network) predict(g *neural.Graph, attention, outputs *neural.Node) (writing, copying *neural.Node) {
	outputs = g.Drop(n.Dropout, outputs)
	gate := g.Dense("copy", outputs, 1, neural.Sigmoid)
	return graph.Mul(graph.Softmax(g.Dense("vocabulary", outputs, n.words.Len(), neural.Linear)), graph.OneMinus(gate)),
		graph.Mul(attention, gate)
}
