package hoppity

import (
	"strconv"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/flawgraft/flawgraft/internal/editor/tree"
	"github.com/flawgraft/flawgraft/internal/neural"
)

const layers = 4

var stageNames = [stages]string{"location", "operator", "type", "value", "sibling"}

// graphs holds programs, each padded to length nodes.
type graphs struct {
	length                                int
	types, fields                         *neural.Indices
	parent, value, previousLeaf, nextLeaf neural.Links
	present                               *neural.Floats
}

func newGraphs(feed *neural.Feed, count, length int) graphs {
	nodes := count * length
	return graphs{
		length, feed.Indices(nodes), feed.Indices(nodes),
		feed.Links(nodes), feed.Links(nodes), feed.Links(nodes), feed.Links(nodes), feed.Floats(count, length),
	}
}

func (n *network) setGraph(all graphs, row int, p program) {
	first, lastLeaf := row*all.length, -1
	for i := range p.size() {
		all.types.Data[first+i], all.present.Data[first+i] = int32(n.types.Len()), 1 // a value node, unless set below
	}
	for i, spot := range p.Flat {
		if all.types.Data[first+i] = n.types.Index(spot.Type); i > 0 {
			all.fields.Data[first+i] = tree.Field(all.types.Data[first+spot.Parent], spot.Place)
		}
		all.parent.Set(first, i, spot.Parent)
		if spot.Class() == tree.Valued {
			all.value.Set(first, i, p.valueNodes[spot.Value])
		}
		if len(spot.Kids) > 0 {
			continue
		}
		if all.previousLeaf.Set(first, i, lastLeaf); lastLeaf >= 0 {
			all.nextLeaf.Set(first, lastLeaf, i)
		}
		lastLeaf = i
	}
}

// encode returns the vector of each node and of each whole program.
func (n *network) encode(g *neural.Graph, all graphs) (nodes, wholes *neural.Node) {
	nodes = g.Normalise("input", graph.Add(
		g.Embed("types", all.types, n.types.Len()+1, n.Width), g.Embed("fields", all.fields, n.types.Len()*tree.Fields, n.Width)))
	for layer := range layers {
		name := "layer" + strconv.Itoa(layer+1)
		messages := append(g.Along(nodes, all.parent, all.value, all.previousLeaf, all.nextLeaf), g.Against(nodes, all.parent), g.Against(nodes, all.value))
		for edge, sum := range messages {
			messages[edge] = g.Dense(name+"/edge"+strconv.Itoa(edge+1), sum, n.Width, neural.Tanh)
		}
		merged := g.Drop(n.Dropout, g.Normalise(name+"/merged", g.Dense(name+"/merge", neural.Join(messages...), n.Width, neural.Linear)))
		nodes = g.Normalise(name+"/state", activation.Apply(neural.Tanh, graph.Add(g.Dense(name+"/update", merged, n.Width, neural.Linear), nodes)))
	}
	nodes = g.Dense("output", nodes, n.Width, neural.Tanh)
	return nodes, g.Normalise("whole", neural.Blend(g.In(all.present), graph.Reshape(nodes, -1, all.length, n.Width)))
}

// choices holds, for each stage and row, what is chosen, whether the stage is taken, and what it allows.
type choices struct {
	length       int
	chosen       [stages]*neural.Indices
	taken, masks [stages]*neural.Floats
}

// widths returns the number of choices at each stage.
func (n *network) widths(length int) [stages]int {
	return [stages]int{length, operators, n.types.Len(), n.globals.Len() + length, length}
}

func (n *network) newChoices(feed *neural.Feed, rows, length int) choices {
	c := choices{length: length}
	for stage, width := range n.widths(length) {
		c.chosen[stage], c.taken[stage], c.masks[stage] = feed.Indices(rows), feed.Floats(rows, 1), feed.Mask(rows, width)
	}
	return c
}

// setChoices puts in the step with this number.
func (n *network) setChoices(c choices, row int, p program, s step, number int) {
	for stage, choice := range s {
		if stage == atLocation || stage == atSibling || stage == atValue && choice >= n.globals.Len() {
			choice += row * c.length
		}
		if c.chosen[stage].Data[row] = int32(choice); n.needs(s, stage) {
			c.taken[stage].Data[row] = 1
		}
	}
	allow := func(stage, choice int, allowed bool) {
		if allowed {
			c.masks[stage].Row(row)[choice] = 0
		}
	}
	location := s[atLocation]
	class := p.Flat[location].Class()
	for i, spot := range p.Flat {
		allow(atLocation, i, true)
		allow(atSibling, i, i == location || spot.Parent == location)
	}
	allow(atOperator, int(tree.Stop), location == 0 && number > 0)
	allow(atOperator, int(tree.Delete), location > 0)
	allow(atOperator, int(tree.Insert), class == tree.Production)
	allow(atOperator, int(tree.SetType), location > 0)
	allow(atOperator, int(tree.SetValue), class == tree.Valued)
	for i := range n.types.Len() {
		allow(atType, i, i == neural.Unknown || s.operator() != tree.SetType || tree.ClassOf(n.types.Word(i)) == class)
	}
	values := c.masks[atValue].Row(row)
	clear(values[:n.globals.Len()])
	for _, value := range p.values {
		// A value in both tables is taken from the local one.
		if global := n.globals.Index(value); global != neural.Unknown {
			values[global] = neural.Forbidden
		}
		values[n.globals.Len()+p.valueNodes[value]] = 0
	}
}

// follow runs the controller through the steps. It returns its state before each stage, and after the last.
func (n *network) follow(g *neural.Graph, c choices, nodes, wholes, state *neural.Node) [stages + 1]*neural.Node {
	steps := neural.Rows(wholes) / neural.Rows(state)
	tables := [stages]*neural.Node{
		nodes, g.Table("chosen operators", operators, n.Width), g.Table("chosen types", n.types.Len(), n.Width),
		neural.Stack(g.Table("chosen values", n.globals.Len(), n.Width), nodes), nodes,
	}
	var vectors, taken [stages][]*neural.Node
	for stage, table := range tables {
		vectors[stage] = neural.Unstack(graph.Gather(table, g.In(c.chosen[stage])), steps)
		taken[stage] = neural.Unstack(g.In(c.taken[stage]), steps)
	}
	var history [stages + 1][]*neural.Node
	for step, whole := range neural.Unstack(wholes, steps) {
		state = g.GRU("after whole", whole, state)
		for stage, name := range stageNames {
			history[stage] = append(history[stage], state)
			change := graph.Sub(g.GRU("after "+name, vectors[stage][step], state), state)
			state = graph.Add(state, graph.Mul(change, taken[stage][step]))
		}
		history[stages] = append(history[stages], state)
	}
	var states [stages + 1]*neural.Node
	for stage, parts := range history {
		states[stage] = neural.Stack(parts...)
	}
	return states
}

// choose returns the probabilities at a stage.
func (n *network) choose(g *neural.Graph, c choices, stage int, state, nodes *neural.Node) *neural.Node {
	name := stageNames[stage]
	classify := func(classes int) *neural.Node {
		return g.Dense(name+"/classes", g.Dense(name+"/hidden", state, n.Width, neural.Tanh), classes, neural.Linear)
	}
	var scores *neural.Node
	switch stage {
	case atLocation, atSibling:
		scores = n.score(g, name, state, nodes)
	case atValue:
		scores = neural.Join(classify(n.globals.Len()), n.score(g, name, state, nodes))
	default:
		scores = classify(n.widths(c.length)[stage])
	}
	return g.Choose(scores, c.masks[stage])
}

// score is a perceptron on each pair of a state and a node of its program.
func (n *network) score(g *neural.Graph, name string, state, nodes *neural.Node) *neural.Node {
	rows, width := neural.Rows(state), 2*n.Width
	pairs := graph.Add(
		graph.Reshape(g.Project(name+"/node", nodes, width), rows, -1, width),
		graph.Reshape(g.Dense(name+"/state", state, width, neural.Linear), rows, 1, width))
	hidden := g.Dense(name+"/pair", activation.Apply(neural.SiLU, graph.Reshape(pairs, -1, width)), width, neural.SiLU)
	return graph.Reshape(g.Project(name+"/score", hidden, 1), rows, -1)
}
