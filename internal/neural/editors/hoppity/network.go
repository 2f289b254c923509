package hoppity

import (
	"strconv"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// The kinds of neighbour. A parent also hears from its children, and a value from its uses.
const (
	toParent = iota
	toValue
	toPreviousLeaf
	toNextLeaf
	kinds
)

var (
	pattern    = neural.Pattern{Rounds: 4, Kinds: kinds, Summed: 2}
	stageNames = [stages]string{"location", "operator", "type", "value", "sibling"}
)

// adjacencyOf numbers a node's first state by its field and its type. A value node has a type after all the others.
func (n *network) adjacencyOf(p program) neural.Adjacency {
	adjacency, lastLeaf, types := pattern.Adjacency(p.size()), -1, int32(n.types.Len()+1)
	for i := len(p.Flat); i < p.size(); i++ {
		adjacency.Sources[i] = types - 1
	}
	for i, spot := range p.Flat {
		adjacency.Sources[i] = n.types.Index(spot.Type)
		if i > 0 {
			adjacency.Sources[i] += tree.Field(adjacency.Sources[spot.Parent]%types, spot.Place) * types
		}
		adjacency.Link(i, spot.Parent)
		if spot.Class() == tree.Valued {
			adjacency.Neighbours[toValue][i] = int32(p.valueNodes[spot.Value])
		}
		if len(spot.Children) > 0 {
			continue
		}
		adjacency.Neighbours[toPreviousLeaf][i] = int32(lastLeaf)
		if lastLeaf >= 0 {
			adjacency.Neighbours[toNextLeaf][lastLeaf] = int32(i)
		}
		lastLeaf = i
	}
	return adjacency
}

// graphs holds programs.
type graphs struct {
	*neural.MessageBatch
	types, fields *neural.Indices
}

func newGraphs(feed *neural.Feed, load []int) graphs {
	return graphs{feed.MessageBatch(pattern, load), feed.Indices(load[0]), feed.Indices(load[0])}
}

// addGraphs returns the rows of the nodes of each program.
func (n *network) addGraphs(all graphs, plan neural.MessagePlan) [][]int32 {
	first, types := len(all.Sources), int32(n.types.Len()+1)
	nodes := all.Add(plan)
	for i, source := range all.Sources[first:] {
		all.types.Data[first+i], all.fields.Data[first+i] = source%types, source/types
	}
	return nodes
}

// encode returns the vector of each node, and of each whole program that members lists.
func (n *network) encode(g *neural.Graph, all graphs, members *neural.Choice) (nodes, wholes *neural.Node) {
	nodes = g.Normalise("input", graph.Add(
		g.Embed("types", all.types, n.types.Len()+1, n.Width),
		g.Embed("fields", all.fields, n.types.Len()*tree.Fields, n.Width)))
	for layer := range pattern.Rounds {
		name, messages := "layer"+strconv.Itoa(layer+1), g.Messages(all.MessageBatch, layer, nodes)
		for edge, sum := range messages {
			messages[edge] = g.Dense(name+"/edge"+strconv.Itoa(edge+1), sum, n.Width, neural.Tanh)
		}
		merged := g.Drop(n.Dropout,
			g.Normalise(name+"/merged", g.Dense(name+"/merge", neural.Join(messages...), n.Width, neural.Linear)))
		updated := graph.Add(g.Dense(name+"/update", merged, n.Width, neural.Linear),
			g.Carry(all.MessageBatch, layer, nodes))
		nodes = g.Normalise(name+"/state", activation.Apply(neural.Tanh, updated))
	}
	nodes = g.Dense("output", nodes, n.Width, neural.Tanh)
	return nodes, g.Normalise("whole", g.Sum(members, nodes))
}

// choices holds, for each stage and row, what is chosen, whether the stage is taken, and what it allows.
type choices struct {
	steps                       *neural.Timeline
	chosen                      [stages]*neural.Indices
	taken                       [stages]*neural.Floats
	operators, types            *neural.Floats
	locations, values, siblings *neural.Choice
	// shadowed leads from each local value to its place among the global ones of all rows.
	shadowed neural.Links
}

func (n *network) newChoices(feed *neural.Feed, shape neural.BatchShape, load neuraleditor.Loads) choices {
	rows, values := load.Steps, max(load.Pointers[0], 1)
	c := choices{
		steps: feed.Timeline(shape.Count, shape.Steps, rows), operators: feed.Mask(rows, operators),
		types:     feed.Mask(rows, n.types.Len()),
		locations: feed.Choice(rows, shape.Length, load.Nodes, 1), values: feed.Choice(rows, shape.Length, values, 1),
		siblings: feed.Choice(rows, shape.Length, load.Pointers[1], 1),
		shadowed: feed.LinksTo(values, rows*n.globals.Len()),
	}
	for stage := range stages {
		c.chosen[stage], c.taken[stage] = feed.Indices(rows), feed.Floats(rows, 1)
	}
	return c
}

// setChoices puts in the step with this number, on a program whose nodes have some rows.
func (n *network) setChoices(c choices, row int, p program, nodes []int32, s step, number int) {
	for stage, choice := range s {
		c.chosen[stage].Data[row] = int32(choice)
		if n.needs(s, stage) {
			c.taken[stage].Data[row] = 1
		}
	}
	location, first := s[atLocation], c.locations.Offer(row, nodes)
	c.chosen[atLocation].Data[row] = nodes[location]
	for value := len(p.Flat); value < p.size(); value++ {
		c.locations.Mask.Data[first+value] = neural.Forbidden
	}
	allow := func(mask *neural.Floats, choice int, allowed bool) {
		if allowed {
			mask.Row(row)[choice] = 0
		}
	}
	class := p.Flat[location].Class()
	allow(c.operators, int(tree.Stop), location == 0 && number > 0)
	allow(c.operators, int(tree.Delete), location > 0)
	allow(c.operators, int(tree.Insert), class == tree.Production)
	allow(c.operators, int(tree.SetType), location > 0)
	allow(c.operators, int(tree.SetValue), class == tree.Valued)
	for i := range n.types.Len() {
		allow(c.types, i, i == neural.Unknown || s.operator() != tree.SetType || tree.ClassOf(n.types.Word(i)) == class)
	}
	if n.needs(s, atValue) {
		n.offerValues(c, row, p, nodes[len(p.Flat):], s[atValue]-n.globals.Len())
	}
	if n.needs(s, atSibling) {
		siblings := []int32{nodes[location]}
		for child := location + 1; len(siblings) <= len(p.Flat[location].Children); child = p.Flat[child].Next {
			siblings = append(siblings, nodes[child])
		}
		c.siblings.Offer(row, siblings)
		c.chosen[atSibling].Data[row] = siblings[s[atSibling]]
	}
}

// offerValues puts in the local values, of which one is chosen unless local is negative.
func (n *network) offerValues(c choices, row int, p program, values []int32, local int) {
	first := c.values.Offer(row, values)
	for i, value := range p.values {
		// A value in both tables is taken from the local one.
		if global := n.globals.Index(value); global != neural.Unknown {
			c.shadowed.Data[first+i] = int32(row*n.globals.Len()) + global
		}
	}
	if local >= 0 {
		c.chosen[atValue].Data[row] = int32(n.globals.Len()) + values[local]
	}
}

// follow runs the controller through the steps. It returns its state before each stage, and after the last.
func (n *network) follow(g *neural.Graph, c choices, nodes, wholes, state *neural.Node) [stages + 1]*neural.Node {
	byStep := func(rows *neural.Node) []*neural.Node {
		rows = g.ByStep(c.steps, rows)
		return g.Cut(rows, 0, neural.Rows(rows)/c.steps.Count)
	}
	tables := [stages]*neural.Node{
		nodes, g.Table("chosen operators", operators, n.Width), g.Table("chosen types", n.types.Len(), n.Width),
		neural.Stack(g.Table("chosen values", n.globals.Len(), n.Width), nodes), nodes,
	}
	var vectors, taken [stages][]*neural.Node
	for stage, table := range tables {
		vectors[stage], taken[stage] = byStep(graph.Gather(table, g.In(c.chosen[stage]))), byStep(g.In(c.taken[stage]))
	}
	var history [stages + 1][]*neural.Node
	programs := byStep(wholes)
	g.Loop(len(programs), func(step int) {
		state = g.GRU("after whole", programs[step], state)
		for stage, name := range stageNames {
			history[stage] = append(history[stage], state)
			change := graph.Sub(g.GRU("after "+name, vectors[stage][step], state), state)
			state = graph.Add(state, graph.Mul(change, taken[stage][step]))
		}
		history[stages] = append(history[stages], state)
	})
	var states [stages + 1]*neural.Node
	for stage, parts := range history {
		states[stage] = g.ByRow(c.steps, neural.Stack(parts...))
	}
	return states
}

// choose returns the probabilities at a stage.
func (n *network) choose(g *neural.Graph, c choices, stage int, state, nodes *neural.Node) *neural.Node {
	name := stageNames[stage]
	classify := func(classes int) *neural.Node {
		return g.Dense(name+"/classes", g.Dense(name+"/hidden", state, n.Width, neural.Tanh), classes, neural.Linear)
	}
	switch stage {
	case atLocation:
		return graph.Softmax(n.score(g, name, c.locations, state, nodes))
	case atOperator:
		return g.Choose(classify(operators), c.operators)
	case atType:
		return g.Choose(classify(n.types.Len()), c.types)
	case atValue:
		forbidden := g.Against(graph.AddScalar(g.Zeros(len(c.shadowed.Data), 1), neural.Forbidden), c.shadowed)
		globals := graph.Add(classify(n.globals.Len()), graph.Reshape(forbidden, -1, n.globals.Len()))
		return graph.Softmax(neural.Join(globals, n.score(g, name, c.values, state, nodes)))
	}
	return graph.Softmax(n.score(g, name, c.siblings, state, nodes))
}

// score is a perceptron on each pair of a state and a node that it may choose.
func (n *network) score(g *neural.Graph, name string, c *neural.Choice, state, nodes *neural.Node) *neural.Node {
	width := 2 * n.Width
	pairs := graph.Add(g.Project(name+"/node", g.Keys(c, nodes), width),
		g.Queries(c, g.Dense(name+"/state", state, width, neural.Linear)))
	hidden := g.Dense(name+"/pair", activation.Apply(neural.SiLU, pairs), width, neural.SiLU)
	return g.Scores(c, g.Project(name+"/score", hidden, 1))
}
