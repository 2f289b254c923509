// Package sequencer is SequenceR (Chen et al., TSE 2019): a BiLSTM reads a function's tokens, and an LSTM
// with attention and a copy mechanism writes the whole function again.
package sequencer

import (
	"cmp"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

const (
	maxWords  = 1000
	maxTokens = 1024
	// maxLessonTokens is lower, since the time to compile a graph for a GPU grows with the square of its steps.
	maxLessonTokens = 512
	tokensPerPlace  = 384
	// The whole function is the region to change. The markers also start and end the output.
	startMark, endMark = "<START_BUG>", "<END_BUG>"
)

// Architecture describes the editor.
var Architecture = &neuraleditor.Architecture{
	Kind:     "sequencer",
	Defaults: neuraleditor.Settings{Width: 128, Dropout: 0.1, Beam: 3},
	Rate:     5e-3,
	ForRealFixes: func(t *neuraleditor.Training) {
		t.Dropout, t.Batch = 0.3, 128
	},
	Vocabularies: func(pairs []neuraleditor.Pair) (types, words []string) {
		return nil, append([]string{startMark, endMark},
			neuraleditor.CommonWords(pairs, maxWords, func(p neuraleditor.Pair) []string {
				return slices.Concat(p.Fixed.Words(), p.Vulnerable.Words())
			})...)
	},
	New: func(c neuraleditor.Config) neuraleditor.Trainable {
		return neuraleditor.NewTrainable(&network{c.Settings, neural.NewVocabulary(c.Words)})
	},
}

type network struct {
	neuraleditor.Settings
	words neural.Vocabulary
}

func marked(function *tree.Node) []string {
	return slices.Concat([]string{startMark}, function.Words(), []string{endMark})
}

type example struct {
	source, target []string
	// kept is the place in the source of each word of the target that the edit leaves alone, or -1.
	kept []int
}

func (n *network) Example(pair neuraleditor.Pair) (example, neural.Size, error) {
	l := example{source: marked(pair.Fixed), target: marked(pair.Vulnerable)}
	if max(len(l.source), len(l.target)) > maxLessonTokens {
		return l, neural.Size{}, neuraleditor.ErrTooLarge
	}
	at := 0
	keepUpTo := func(end int) {
		for ; at < end; at++ {
			l.kept = append(l.kept, at)
		}
	}
	for _, diff := range lcs.DiffLines(l.source, l.target) {
		keepUpTo(diff.Start)
		l.kept, at = append(l.kept, slices.Repeat([]int{-1}, diff.ReplEnd-diff.ReplStart)...), diff.End
	}
	keepUpTo(len(l.source))
	length := neural.CoarseBucket(max(len(l.source), len(l.target), 32))
	return l, neural.Size{Length: length, Steps: length, Places: length / tokensPerPlace}, nil
}

// Loss has a row for each step of each example, ordered by step. Beside the likelihood it has a guide, which
// draws attention to the place that an unchanged word comes from.
func (n *network) Loss(encoded []example, size neural.BatchShape) neural.Program {
	feed, count, rows := &neural.Feed{}, size.Count, size.Count*size.Steps
	sources, previous := newSources(feed, count, size.Length), feed.Indices(rows)
	// A word outside the vocabulary is credited only by copying, if it can be copied.
	word, writable, present := feed.Indices(rows), feed.Floats(rows, 1), feed.Floats(rows, 1)
	// A word of a source is known by the first place that has it, from 1.
	offered, copied, kept := feed.Indices(count*size.Length).Fill(-1), feed.Indices(rows), feed.Indices(rows).Fill(-1)
	for i, l := range encoded {
		n.setSource(sources, i, l.source)
		places := map[string]int32{}
		for place, word := range l.source {
			places[word] = cmp.Or(places[word], int32(place+1))
			offered.Data[i*size.Length+place] = places[word]
		}
		for step, wanted := range l.target[1:] {
			row, index := step*count+i, n.words.Index(wanted)
			previous.Data[row], word.Data[row], present.Data[row] = n.words.Index(l.target[step]),
				int32(row*n.words.Len())+index, 1
			copied.Data[row], kept.Data[row] = places[wanted], int32(l.kept[step+1])
			if index != neural.Unknown || places[wanted] == 0 {
				writable.Data[row] = 1
			}
		}
	}
	return neural.Program{Name: "loss", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		guide := g.Marks(kept, size.Length)
		copies := g.Matches(graph.Reshape(g.In(copied), size.Steps, count, 1),
			graph.Reshape(g.In(offered), 1, count, size.Length))
		memory, state := n.encode(g, sources)
		attention, outputs := n.write(g, memory, sources.mask, guide, previous, &state)
		writing, copying := n.predict(g, attention, outputs)
		likelihood := graph.Add(
			graph.Mul(graph.Gather(graph.Reshape(writing, -1, 1), g.In(word)), g.In(writable)),
			graph.ReduceAndKeep(graph.Mul(copying, graph.Reshape(copies, rows, size.Length)), graph.ReduceSum, 1))
		perLesson := func(loss *neural.Node) *neural.Node {
			return graph.ReduceSum(graph.Reshape(loss, size.Steps, count), 0)
		}
		return []*neural.Node{
			perLesson(graph.Mul(neural.NegLog(likelihood), g.In(present))),
			perLesson(neural.NegLogLikelihoodAt(attention, guide)),
		}
	}}
}
