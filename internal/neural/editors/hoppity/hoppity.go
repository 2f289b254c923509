// Package hoppity is the tree editor of Dinella et al. (ICLR 2020), as their code has it rather than
// their paper: a structure2vec encoder and GRU cells, not a graph isomorphism network and an LSTM.
//
// It sees the types of nodes and which of them share a value, and never the text of a name or a literal.
// Each step chooses a location and an operator and then, as the operator needs, a type, a value and a sibling.
package hoppity

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

const maxGlobalValues = 5000

// Architecture describes the editor.
var Architecture = &neuraleditor.Architecture{
	Kind:     "hoppity",
	Defaults: neuraleditor.Settings{Width: 128, Beam: 3, MaxEdits: 40},
	Rate:     1e-3,
	ForRealFixes: func(t *neuraleditor.Training) {
		t.Rate, t.Dropout, t.MaxEdits, t.Width = 0.002, 0.2, 8, 64
	},
	Vocabularies: func(pairs []neuraleditor.Pair) (types, words []string) {
		return neuraleditor.CommonTypes(pairs, tree.Production, tree.Symbol, tree.Valued),
			neuraleditor.CommonWords(pairs, maxGlobalValues, newValues)
	},
	New: func(c neuraleditor.Config) neuraleditor.Trainable {
		return neuraleditor.NewTrainable(&network{
			c.Settings, neural.NewVocabulary(c.Types), neural.NewVocabulary(c.Words),
		})
	},
}

// newValues returns the values that an edit brings in.
func newValues(pair neuraleditor.Pair) []string {
	old := newProgram(pair.Fixed.Flatten())
	return slices.DeleteFunc(newProgram(pair.Vulnerable.Flatten()).values, func(value string) bool {
		return old.valueNodes[value] > 0
	})
}

type network struct {
	neuraleditor.Settings
	types, globals neural.Vocabulary
}

// program is a tree, followed by a node for each of its values: the local value table.
type program struct {
	tree.Flat
	values     []string
	valueNodes map[string]int
}

func newProgram(flat tree.Flat) program {
	p := program{Flat: flat, valueNodes: map[string]int{}}
	for _, spot := range flat {
		if spot.Class() == tree.Valued && p.valueNodes[spot.Value] == 0 {
			p.valueNodes[spot.Value], p.values = p.size(), append(p.values, spot.Value)
		}
	}
	return p
}

func (p program) size() int { return len(p.Flat) + len(p.values) }

// The stages of a step.
const (
	atLocation = iota
	atOperator
	atType
	atValue
	atSibling
	stages
)

// operators is the number of tree operations. Stop is the no-op, and its location is the root.
const operators = int(tree.SetValue) + 1

// step holds the choice at each stage. A value is a global one, or after all those a local one.
// A sibling is the one to the left, counting from 1, or 0 for the parent of a first child.
type step [stages]int

func (s step) operator() tree.Op { return tree.Op(s[atOperator]) }

// needs reports whether a step has a stage, given the choices before it.
func (n *network) needs(s step, stage int) bool {
	switch op := s.operator(); stage {
	case atType:
		return op == tree.Insert || op == tree.SetType
	case atValue:
		return op == tree.SetValue || op == tree.Insert && s[atType] != neural.Unknown &&
			tree.ClassOf(n.types.Word(s[atType])) == tree.Valued
	case atSibling:
		return op == tree.Insert
	}
	return true
}

func (n *network) stepOf(p program, a tree.Action) step {
	s := step{atLocation: a.At, atOperator: int(a.Op), atSibling: a.Place}
	if n.needs(s, atType) {
		s[atType] = int(n.types.Index(a.Node.Type))
	}
	if n.needs(s, atValue) {
		s[atValue] = int(n.globals.Index(a.Node.Value))
		if p.valueNodes[a.Node.Value] > 0 {
			s[atValue] = n.globals.Len() + p.valueNodes[a.Node.Value] - len(p.Flat)
		}
	}
	return s
}

func (n *network) actionOf(p program, s step) tree.Action {
	var nodeType, value string
	if n.needs(s, atType) {
		nodeType = n.types.Word(s[atType])
	}
	if local := s[atValue] - n.globals.Len(); local >= 0 {
		value = p.values[local]
	} else if n.needs(s, atValue) {
		value = n.globals.Word(s[atValue])
	}
	return tree.Action{Op: s.operator(), At: s[atLocation], Place: s[atSibling], Node: tree.New(nodeType, value)}
}

func (n *network) Example(pair neuraleditor.Pair) (neuraleditor.Script, neural.Size, error) {
	differ, values, siblings := tree.Differ{Replaces: true, Naive: n.NaiveDiffer}, 0, 0
	script, size, err := neuraleditor.ScriptOf(pair, differ, n.MaxEdits, pattern,
		func(flat tree.Flat, a tree.Action) neural.Adjacency {
			p := newProgram(flat)
			s := n.stepOf(p, a)
			if n.needs(s, atValue) {
				values += len(p.values)
			}
			if n.needs(s, atSibling) {
				siblings += 1 + len(flat[a.At].Children)
			}
			return n.adjacencyOf(p)
		})
	size.Length, size.Load = neural.Power(size.Length, 256, 4), append(size.Load, values, siblings)
	return script, size, err
}

// Loss has a row for each step of each script.
func (n *network) Loss(scripts []neuraleditor.Script, shape neural.BatchShape) neural.Program {
	feed, load := &neural.Feed{}, neuraleditor.LoadsOf(shape)
	programs, chosen := newGraphs(feed, load.MessagePlan), n.newChoices(feed, shape, load)
	var gold [stages]*neural.Indices
	for stage := range gold {
		gold[stage] = feed.Indices(load.Steps).Fill(-1)
	}
	for _, script := range scripts {
		first, nodes := chosen.steps.Add(len(script.Actions)), n.addGraphs(programs, script.MessagePlan)
		script.Tree.Replay(script.Actions, func(number int, flat tree.Flat, a tree.Action) {
			p := newProgram(flat)
			s := n.stepOf(p, a)
			n.setChoices(chosen, first+number, p, nodes[number], s, number)
			for stage, choice := range s {
				if n.needs(s, stage) {
					gold[stage].Data[first+number] = int32(choice)
				}
			}
		})
	}
	return neural.Program{Name: "loss", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		nodes, wholes := n.encode(g, programs, chosen.locations)
		states, surprise := n.follow(g, chosen, nodes, wholes, g.Zeros(shape.Count, n.Width)),
			graph.Reshape(g.Zeros(load.Steps, 1), -1)
		for stage := range stages {
			p := n.choose(g, chosen, stage, states[stage], nodes)
			surprise = graph.Add(surprise, neural.NegLogLikelihoodAt(p, g.Marks(gold[stage], neural.Width(p))))
		}
		return []*neural.Node{g.ByScript(chosen.steps, surprise)}
	}}
}
