// Package graph2edit is the tree editor of Yao et al. (ICLR 2021), without its edit encoder.
//
// A BiLSTM reads the tokens, a gated graph network encodes the tree anew after every action, and an
// LSTM controller chooses the next: an operator, a position and, to add or copy, what goes there.
package graph2edit

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

const maxWords = 10_000

// Architecture describes the editor.
var Architecture = &neuraleditor.Architecture{
	Kind:     "graph2edit",
	Defaults: neuraleditor.Settings{Width: 128, Dropout: 0.1, Beam: 3, MaxEdits: 70},
	Rate:     3e-3,
	ForRealFixes: func(t *neuraleditor.Training) {
		t.Rate, t.Dropout, t.MaxEdits, t.Batch = 0.001, 0.3, 8, 32
	},
	Vocabularies: func(pairs []neuraleditor.Pair) (types, words []string) {
		return neuraleditor.CommonTypes(pairs, tree.Production),
			neuraleditor.CommonWords(pairs, maxWords, func(p neuraleditor.Pair) []string {
				return slices.Concat(p.Fixed.Flatten().Leaves(), p.Vulnerable.Flatten().Leaves())
			})
	},
	New: func(c neuraleditor.Config) neuraleditor.Trainable {
		return neuraleditor.NewTrainable(&network{
			c.Settings, neural.NewVocabulary(c.Types), neural.NewVocabulary(c.Words),
		})
	},
}

type network struct {
	neuraleditor.Settings
	types, words neural.Vocabulary
}

// The operators.
const (
	stop = iota
	remove
	add
	copySubtree
	operators
)

// A position is a node and one of these slots. The second stands for the placeholder at the end of a list.
const (
	atNode = iota
	afterChildren
	slots
)

// wordCapacity is the number of tokens that fit beside so many nodes. Tying the two keeps the shapes few.
func wordCapacity(length int) int { return length * 5 / 8 }

// lengthFor is the least length with room for a function's tokens.
func lengthFor(leaves []string) int { return (len(leaves)*8 + 4) / 5 }

// original is a function before any edit: what tokens and subtrees are copied from.
type original struct {
	flat   tree.Flat
	leaves []string
}

func newOriginal(function *tree.Node) original {
	flat := function.Flatten()
	return original{flat, flat.Leaves()}
}

// The contents that can be inserted are numbered: productions, known words, the original's tokens, its subtrees.
func (n *network) firstWord() int              { return n.types.Len() }
func (n *network) firstLeaf() int              { return n.firstWord() + n.words.Len() }
func (n *network) firstSubtree(length int) int { return n.firstLeaf() + wordCapacity(length) }

// choiceOf returns the operator and the position of an action.
func choiceOf(flat tree.Flat, a tree.Action) (operator, position int) {
	switch a.Op {
	case tree.Stop:
		return stop, 0
	case tree.Delete:
		return remove, a.At * slots
	}
	operator = add
	if insertsSubtree(a) {
		operator = copySubtree
	}
	if a.Place == len(flat[a.At].Children) {
		return operator, a.At*slots + afterChildren
	}
	return operator, flat.Child(a.At, a.Place) * slots
}

// placeOf returns the parent and the place among its children that a position stands for.
func placeOf(flat tree.Flat, position int) (parent, place int) {
	spot := flat[position/slots]
	if position%slots == afterChildren {
		return position / slots, len(spot.Children)
	}
	return spot.Parent, spot.Place
}

func (n *network) Example(pair neuraleditor.Pair) (neuraleditor.Script, neural.Size, error) {
	o, leaves, subtrees := newOriginal(pair.Fixed), 0, 0
	script, size, err := neuraleditor.ScriptOf(pair, tree.Differ{Copies: true}, n.MaxEdits, pattern,
		func(flat tree.Flat, a tree.Action) neural.Adjacency {
			if insertsSubtree(a) {
				subtrees += len(o.flat)
			} else if insertsToken(a) {
				leaves += len(o.leaves)
			}
			return n.adjacencyOf(flat)
		})
	size.Length, size.Load = neural.Power(max(size.Length, lengthFor(o.leaves)), 64, 2),
		append(size.Load, leaves, subtrees)
	return script, size, err
}

func insertsSubtree(a tree.Action) bool { return a.Op == tree.Insert && len(a.Node.Children) > 0 }

func insertsToken(a tree.Action) bool {
	return a.Op == tree.Insert && a.Node.Class() != tree.Production
}

// markContent marks the copies that give what an action inserts. It returns the production or known word that does, or
// -1.
func (n *network) markContent(c choices, row int, o original, from sources, a tree.Action) (known int32) {
	switch {
	case insertsSubtree(a):
		first := c.offerSubtrees(row, o, from.subtrees)
		for i, spot := range o.flat {
			if spot.Hash() == a.Node.Hash() {
				c.subtrees.Gold.Data[first+i] = 1
			}
		}
	case insertsToken(a):
		first := c.leaves.Offer(row, from.leaves)
		for i, word := range o.leaves {
			if word == a.Node.Word() {
				c.leaves.Gold.Data[first+i] = 1
			}
		}
		if index := n.words.Index(a.Node.Word()); index != neural.Unknown || !slices.Contains(o.leaves, a.Node.Word()) {
			return int32(n.firstWord()) + index
		}
	case a.Op == tree.Insert:
		return n.types.Index(a.Node.Type)
	}
	return -1
}

// Loss has a row for each step of each script.
func (n *network) Loss(scripts []neuraleditor.Script, shape neural.BatchShape) neural.Program {
	feed, load := &neural.Feed{}, neuraleditor.LoadsOf(shape)
	tokens, steps := feed.Sequences(shape.Count, wordCapacity(shape.Length)),
		feed.Timeline(shape.Count, shape.Steps, load.Steps)
	trees, chosen := newForest(feed, load.MessagePlan), newChoices(feed, load, shape.Length, shape.Length)
	goldOperator, goldKnown := feed.Indices(load.Steps).Fill(-1), feed.Indices(load.Steps).Fill(-1)
	for i, script := range scripts {
		o, first := newOriginal(script.Tree), steps.Add(len(script.Actions))
		tokens.Set(i, n.words.Indices(o.leaves))
		leaves := tokens.Rows(i, len(o.leaves))
		nodes := n.plant(trees, script.MessagePlan, leaves)
		script.Tree.Replay(script.Actions, func(step int, flat tree.Flat, a tree.Action) {
			row := first + step
			operator, position := choiceOf(flat, a)
			firstPosition := n.setChoices(chosen, row, flat, nodes[step], step, operator, position)
			goldOperator.Data[row] = int32(operator)
			if operator != stop {
				chosen.positions.Gold.Data[firstPosition+position] = 1
			}
			goldKnown.Data[row] = n.markContent(chosen, row, o, sources{leaves, nodes[0]}, a)
		})
	}
	return neural.Program{Name: "loss", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		read := n.read(g, tokens)
		nodes := n.encode(g, trees, read)
		control, _ := n.control(g, g.ByStep(steps, g.Mean(chosen.positions, nodes)),
			g.Blank(shape.Count, n.controlWidth()))
		p := n.choose(g, chosen, g.ByRow(steps, control), nodes, read, nodes)
		goldContent := neural.Join(g.Marks(goldKnown, n.firstLeaf()), g.Gold(chosen.leaves), g.Gold(chosen.subtrees))
		surprise := neural.NegLogLikelihoodAt(p[0], g.Marks(goldOperator, operators))
		surprise = graph.Add(surprise, neural.NegLogLikelihoodAt(p[1], g.Gold(chosen.positions)))
		return []*neural.Node{g.ByScript(steps, graph.Add(surprise, neural.NegLogLikelihoodAt(p[2], goldContent)))}
	}}
}
