package graph2edit

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// stepsPerBlock is the number of rounds of messages in each of the encoder's two blocks.
const stepsPerBlock = 5

// A node hears from its parent, the sibling on each side, and its children.
var pattern = neural.Pattern{Rounds: 2 * stepsPerBlock, Kinds: 3, Summed: 1}

// adjacencyOf takes a node's first state from its production, from its word, or for an original token from the BiLSTM.
func (n *network) adjacencyOf(flat tree.Flat) neural.Adjacency {
	adjacency := pattern.Adjacency(len(flat))
	for i, spot := range flat {
		switch {
		case spot.Origin > 0:
			adjacency.Sources[i] = int32(n.firstLeaf()) + spot.Origin - 1
		case spot.Class() == tree.Production:
			adjacency.Sources[i] = n.types.Index(spot.Type)
		default:
			adjacency.Sources[i] = int32(n.firstWord()) + n.words.Index(spot.Word())
		}
		adjacency.Link(i, spot.Parent, spot.Previous, spot.Next)
	}
	return adjacency
}

// forest holds trees.
type forest struct {
	*neural.MessageBatch
	// sources says where each first state is, among types, words and the BiLSTM's outputs.
	sources *neural.Indices
}

func newForest(feed *neural.Feed, load []int) forest {
	return forest{feed.MessageBatch(pattern, load), feed.Indices(load[0])}
}

// plant puts in the trees of a function whose tokens have some rows of the BiLSTM's outputs. It returns their nodes'
// rows.
func (n *network) plant(f forest, plan neural.MessagePlan, leaves []int32) [][]int32 {
	first, firstLeaf := len(f.Sources), int32(n.firstLeaf())
	nodes := f.Add(plan)
	for i, source := range f.Sources[first:] {
		if source >= firstLeaf {
			source = firstLeaf + leaves[source-firstLeaf]
		}
		f.sources.Data[first+i] = source
	}
	return nodes
}

// read gives each token a state.
func (n *network) read(g *neural.Graph, tokens neural.Sequences) *neural.Node {
	return neural.Join(g.BiLSTM("reader", g.Embed("words", tokens.Words, n.words.Len(), n.Width), tokens, n.Width))
}

// encode returns the states of the nodes.
func (n *network) encode(g *neural.Graph, f forest, read *neural.Node) *neural.Node {
	table := neural.Stack(g.Table("types", n.types.Len(), n.Width), g.Table("words", n.words.Len(), n.Width), read)
	sources, drop := g.In(f.sources), g.Dropout(n.Dropout, f.MostRows(), n.Width)
	nodes := graph.Gather(table, sources)
	for round := range pattern.Rounds {
		name := [...]string{"block1", "block2"}[round/stepsPerBlock]
		// One map over the four kinds of neighbour is the sum of a map for each.
		messages := drop(g.Dense(name+"/edges", neural.Join(g.Messages(f.MessageBatch, round, nodes)...), n.Width,
			neural.Linear))
		sources = g.Carry(f.MessageBatch, round, sources)
		if round >= stepsPerBlock {
			messages = neural.Join(graph.Gather(table, sources), messages)
		}
		nodes = g.GRU(name, messages, g.Carry(f.MessageBatch, round, nodes))
	}
	return nodes
}

func (n *network) controlWidth() int { return 2 * n.Width }

func (n *network) control(g *neural.Graph, means *neural.Node, memory neural.Memory) (*neural.Node, neural.Memory) {
	return g.LSTM("controller", means, memory)
}

// choices holds, for each row, what is chosen so far and what may be chosen.
type choices struct {
	operator, node, field       *neural.Indices
	operators                   *neural.Floats
	positions, leaves, subtrees *neural.Choice
}

// sources are the rows of an original's tokens and of its nodes.
type sources struct{ leaves, subtrees []int32 }

func newChoices(feed *neural.Feed, load neuraleditor.Loads, length, originalLength int) choices {
	rows := load.Steps
	return choices{
		feed.Indices(rows), feed.Indices(rows), feed.Indices(rows), feed.Floats(rows, operators),
		feed.Choice(rows, length, load.Nodes, slots),
		feed.Choice(rows, wordCapacity(originalLength), load.Pointers[0], 1),
		feed.Choice(rows, originalLength, load.Pointers[1], 1),
	}
}

// setChoices puts in a step on a tree whose nodes have some rows, and returns the number of its first position.
func (n *network) setChoices(c choices, row int, flat tree.Flat, nodes []int32, step, operator,
	position int) (first int) {
	c.operator.Data[row], c.node.Data[row] = int32(operator), nodes[position/slots]
	if parent, place := placeOf(flat, position); parent >= 0 {
		c.field.Data[row] = tree.Field(n.types.Index(flat[parent].Type), place)*slots + int32(position%slots)
	}
	if step == 0 {
		c.operators.Row(row)[stop] = neural.Forbidden
	}
	if len(flat) == 1 {
		c.operators.Row(row)[remove] = neural.Forbidden
	}
	first = c.positions.Offer(row, nodes) * slots
	mask := c.positions.Mask.Data[first:]
	mask[atNode] = neural.Forbidden
	for i, spot := range flat {
		if operator == remove || spot.Class() != tree.Production {
			mask[i*slots+afterChildren] = neural.Forbidden
		}
	}
	return first
}

func (c choices) offerSubtrees(row int, o original, nodes []int32) (first int) {
	first = c.subtrees.Offer(row, nodes)
	for i, spot := range o.flat {
		if i == 0 || len(spot.Children) == 0 {
			c.subtrees.Mask.Data[first+i] = neural.Forbidden
		}
	}
	return first
}

// choose returns the probabilities of the operator, the position and the content, each given the choices before it.
func (n *network) choose(g *neural.Graph, c choices, control, nodes, leaves, originals *neural.Node) [3]*neural.Node {
	small := n.Width / 4
	point := func(c *neural.Choice, queries, keys *neural.Node) *neural.Node {
		return graph.Softmax(g.Scores(c, g.Products(c, queries, keys)))
	}
	operator := g.Choose(g.Dense("operator", control, operators, neural.Linear), c.operators)
	pointer := g.Dense("position", neural.Join(control, g.Embed("operators", c.operator, operators, small)),
		slots*n.Width, neural.Tanh)

	field := g.Embed("fields", c.field, n.types.Len()*tree.Fields*slots, small)
	query := g.Drop(n.Dropout, g.Dense("query", neural.Join(control, field, graph.Gather(nodes, g.In(c.node))),
		n.controlWidth(), neural.Tanh))
	readout := g.Dense("readout", query, n.Width, neural.Tanh)
	routes := graph.Split(graph.Softmax(g.Dense("route", query, 3, neural.Linear)), 1, 3)
	content := neural.Join(
		graph.Mul(routes[0], graph.Softmax(g.Dense("production", readout, n.types.Len(), neural.Linear))),
		graph.Mul(routes[1], graph.Softmax(g.Dense("word", readout, n.words.Len(), neural.Linear))),
		graph.Mul(routes[2], point(c.leaves, g.Project("leaf", query, n.Width), leaves)),
		point(c.subtrees, g.Project("subtree", query, n.Width), originals),
	)
	return [3]*neural.Node{operator, point(c.positions, pointer, nodes), content}
}
