package sequencer

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// state is an output so far, as a list from its last word back.
type state struct {
	word   string
	before *state
	length int
	// writer has yet to take word in, until the state is weighed.
	writer []float32
}

func (s *state) words() []string {
	var words []string
	for ; s.before != nil; s = s.before {
		if s.word != endMark {
			words = append(words, s.word)
		}
	}
	slices.Reverse(words)
	return words
}

type decoder struct {
	*network
	machine      *neural.Machine
	source       []string
	memory, mask *neural.Floats
}

func (n *network) Decode(m *neural.Machine, function *tree.Node) ([]neuraleditor.Output, error) {
	source := marked(function)
	if len(source) > maxTokens {
		return nil, nil
	}
	feed := &neural.Feed{}
	sources := newSources(feed, 1, neural.Bucket(len(source)))
	n.setSource(sources, 0, source)
	results, err := m.Run(neural.Program{Name: "read", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		memory, w := n.encode(g, sources)
		return []*neural.Node{memory, w.joined()}
	}})
	if err != nil {
		return nil, err
	}
	paths, err := neural.Search(decoder{n, m, source, results[0], sources.mask},
		&state{word: startMark, writer: results[1].Data}, n.Beam)
	return neuraleditor.Outputs(paths, (*state).words), err
}

func (d decoder) Weigh(states []*state) ([][]float32, error) {
	feed := &neural.Feed{}
	feed.Add(d.memory, d.mask)
	previous, writers := feed.Indices(len(states)), feed.Floats(len(states), len(states[0].writer))
	for i, s := range states {
		previous.Data[i] = d.words.Index(s.word)
		copy(writers.Row(i), s.writer)
	}
	results, err := d.machine.Run(neural.Program{Name: "write", Feed: feed,
		Build: func(g *neural.Graph) []*neural.Node {
			w := d.writerOf(g.In(writers))
			attention, outputs := d.write(g, g.In(d.memory), d.mask, nil, previous, &w)
			writing, copying := d.predict(g, attention, outputs)
			return []*neural.Node{writing, copying, w.joined()}
		}})
	if err != nil {
		return nil, err
	}
	weights := make([][]float32, len(states))
	for i, s := range states {
		s.writer, weights[i] = results[2].Row(i), slices.Concat(results[0].Row(i), make([]float32, len(d.source)))
		d.words.PoolCopies(weights[i], d.source, results[1].Row(i))
		weights[i][d.words.Index(startMark)] = 0
	}
	return weights, nil
}

// Take ends an output that has grown to half as long again as its source, and then some.
func (d decoder) Take(before *state, choice int) (*state, bool) {
	s := &state{d.words.WordOrCopy(choice, d.source), before, before.length + 1, before.writer}
	return s, s.word == endMark || s.length > len(d.source)*3/2+32
}
