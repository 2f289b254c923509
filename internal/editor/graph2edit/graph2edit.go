// Package graph2edit is the tree editor of Yao et al. (ICLR 2021), without its edit encoder.
//
// A BiLSTM reads the tokens, a gated graph network encodes the tree anew after every action, and an
// LSTM controller chooses the next: an operator, a position and, to add or copy, what goes there.
package graph2edit

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/editor/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/editor/tree"
	"github.com/flawgraft/flawgraft/internal/neural"
)

const maxWords = 10_000

// Architecture describes the editor.
var Architecture = &neuraleditor.Architecture{
	Kind:     "graph2edit",
	Defaults: neuraleditor.Settings{Width: 128, Dropout: 0.1, Beam: 3, MaxEdits: 70},
	Rate:     1e-3,
	Vocabularies: func(pairs []neuraleditor.Pair) (types, words []string) {
		return neuraleditor.CommonTypes(pairs, tree.Production), neuraleditor.CommonWords(pairs, maxWords, func(p neuraleditor.Pair) []string {
			return slices.Concat(p.Fixed.Flatten().Leaves(), p.Vulnerable.Flatten().Leaves())
		})
	},
	New: func(c neuraleditor.Config) neuraleditor.Pupil {
		return neuraleditor.Teach(&network{c.Settings, neural.NewVocabulary(c.Types), neural.NewVocabulary(c.Words)})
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
	afterKids
	slots
)

// wordRoom is the number of tokens that fit beside so many nodes. Tying the two keeps the shapes few.
func wordRoom(length int) int { return length * 3 / 4 }

func lengthOf(flat tree.Flat) int { return max(len(flat), (len(flat.Leaves())*4+2)/3) }

// original is a function before any edit: what tokens and subtrees are copied from.
type original struct {
	flat   tree.Flat
	leaves []string
	length int
}

func newOriginal(function *tree.Node, length int) original {
	flat := function.Flatten()
	return original{flat, flat.Leaves(), length}
}

// The contents that can be inserted are numbered: productions, known words, the original's tokens, its subtrees.
func (n *network) firstWord() int              { return n.types.Len() }
func (n *network) firstLeaf() int              { return n.firstWord() + n.words.Len() }
func (n *network) firstSubtree(length int) int { return n.firstLeaf() + wordRoom(length) }

// routes returns the numbers of all the contents that give a node.
func (n *network) routes(o original, node *tree.Node) []int {
	var routes []int
	switch {
	case len(node.Kids) > 0:
		for i, spot := range o.flat {
			if spot.Hash() == node.Hash() {
				routes = append(routes, n.firstSubtree(o.length)+i)
			}
		}
	case node.Class() == tree.Production:
		routes = append(routes, int(n.types.Index(node.Type)))
	default:
		for i, word := range o.leaves {
			if word == node.Word() {
				routes = append(routes, n.firstLeaf()+i)
			}
		}
		if index := n.words.Index(node.Word()); index != neural.Unknown || routes == nil {
			routes = append(routes, n.firstWord()+int(index))
		}
	}
	return routes
}

// choiceOf returns the operator and the position of an action.
func choiceOf(flat tree.Flat, a tree.Action) (operator, position int) {
	switch a.Op {
	case tree.Stop:
		return stop, 0
	case tree.Delete:
		return remove, a.At * slots
	}
	if operator = add; len(a.Node.Kids) > 0 {
		operator = copySubtree
	}
	if a.Place == len(flat[a.At].Kids) {
		return operator, a.At*slots + afterKids
	}
	return operator, flat.Child(a.At, a.Place) * slots
}

// placeOf returns the parent and the place among its children that a position stands for.
func placeOf(flat tree.Flat, position int) (parent, place int) {
	spot := flat[position/slots]
	if position%slots == afterKids {
		return position / slots, len(spot.Kids)
	}
	return spot.Parent, spot.Place
}

func (n *network) Lesson(pair neuraleditor.Pair) (neuraleditor.Script, neural.Size, error) {
	return neuraleditor.ScriptOf(pair, tree.Differ{Copies: true}, n.MaxEdits, lengthOf)
}

// Loss has a row for each step of each script, ordered by script.
func (n *network) Loss(scripts []neuraleditor.Script, size neural.Size) neural.Program {
	feed, count, rows := &neural.Feed{}, len(scripts), len(scripts)*size.Steps
	tokens := feed.Sequences(count, wordRoom(size.Length))
	trees := newForest(feed, rows, size.Length)
	chosen := newChoices(feed, rows, size.Length, size.Length)
	goldOperator, goldPosition := feed.Floats(rows, operators), feed.Floats(rows, size.Length*slots)
	goldContent := feed.Floats(rows, n.firstSubtree(size.Length)+size.Length)
	for i, script := range scripts {
		o := newOriginal(script.Tree, size.Length)
		tokens.Set(i, n.words.Indices(o.leaves))
		script.Tree.Replay(script.Actions, func(step int, flat tree.Flat, a tree.Action) {
			row := i*size.Steps + step
			operator, position := choiceOf(flat, a)
			n.setTree(trees, row, flat, tokens, i)
			n.setChoices(chosen, row, o, flat, step, operator, position)
			if goldOperator.Row(row)[operator] = 1; operator != stop {
				goldPosition.Row(row)[position] = 1
			}
			if a.Op == tree.Insert {
				for _, route := range n.routes(o, a.Node) {
					goldContent.Row(row)[route] = 1
				}
			}
		})
	}
	return neural.Program{Name: "loss", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		read := n.read(g, tokens)
		nodes, means := n.encode(g, trees, read)
		control, _ := n.control(g, neural.Regroup(means, count), g.Blank(count, n.controlWidth()))
		firstTrees := graph.SliceAxis(graph.Reshape(nodes, count, -1, n.Width), 1, graph.AxisRange(0, size.Length))
		p := n.choose(g, chosen, neural.Regroup(control, size.Steps), nodes, neural.Regroup(read, wordRoom(size.Length)), firstTrees)
		surprise := graph.Add(graph.Add(g.SurpriseAt(p[0], goldOperator), g.SurpriseAt(p[1], goldPosition)), g.SurpriseAt(p[2], goldContent))
		return []*neural.Node{graph.ReduceSum(graph.Reshape(surprise, count, size.Steps), 1)}
	}}
}
