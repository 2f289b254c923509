package graph2edit

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/editor/tree"
	"github.com/flawgraft/flawgraft/internal/neural"
)

// stepsPerBlock is the number of rounds of messages in each of the encoder's two blocks.
const stepsPerBlock = 5

// forest holds trees, each padded to length nodes.
type forest struct {
	length int
	// sources says where each node's first state is, among types, words and the BiLSTM's outputs.
	sources                *neural.Indices
	parent, previous, next neural.Links
	// shares is each node's share in the mean of its tree.
	shares *neural.Floats
}

func newForest(feed *neural.Feed, count, length int) forest {
	nodes := count * length
	return forest{length, feed.Indices(nodes), feed.Links(nodes), feed.Links(nodes), feed.Links(nodes), feed.Floats(count, length)}
}

// setTree puts in a tree whose original tokens are one of the sequences.
func (n *network) setTree(f forest, row int, flat tree.Flat, tokens neural.Sequences, sequence int) {
	first := row * f.length
	for i, spot := range flat {
		switch source := &f.sources.Data[first+i]; {
		case spot.Origin > 0:
			*source = int32(n.firstLeaf()) + tokens.Row(sequence, int(spot.Origin)-1)
		case spot.Class() == tree.Production:
			*source = n.types.Index(spot.Type)
		default:
			*source = int32(n.firstWord()) + n.words.Index(spot.Word())
		}
		f.parent.Set(first, i, spot.Parent)
		f.previous.Set(first, i, spot.Previous)
		f.next.Set(first, i, spot.Next)
		f.shares.Data[first+i] = 1 / float32(len(flat))
	}
}

// read gives each token a state.
func (n *network) read(g *neural.Graph, tokens neural.Sequences) *neural.Node {
	return neural.Join(g.BiLSTM("reader", g.Embed("words", tokens.Words, n.words.Len(), n.Width), tokens, n.Width))
}

// encode returns the state of each node, and the mean of each tree.
func (n *network) encode(g *neural.Graph, f forest, read *neural.Node) (nodes, means *neural.Node) {
	table := neural.Stack(g.Table("types", n.types.Len(), n.Width), g.Table("words", n.words.Len(), n.Width), read)
	initial := graph.Gather(table, g.In(f.sources))
	nodes = initial
	for block, name := range []string{"block1", "block2"} {
		drop := g.Dropout(n.Dropout, neural.Rows(nodes), n.Width)
		for range stepsPerBlock {
			// One map over the four kinds of neighbour is the sum of a map for each.
			neighbours := append(g.Along(nodes, f.parent, f.previous, f.next), g.Against(nodes, f.parent))
			messages := drop(g.Dense(name+"/edges", neural.Join(neighbours...), n.Width, neural.Linear))
			if block > 0 {
				messages = neural.Join(initial, messages)
			}
			nodes = g.GRU(name, messages, nodes)
		}
	}
	return nodes, neural.Blend(g.In(f.shares), graph.Reshape(nodes, -1, f.length, n.Width))
}

func (n *network) controlWidth() int { return 2 * n.Width }

func (n *network) control(g *neural.Graph, means *neural.Node, memory neural.Memory) (*neural.Node, neural.Memory) {
	return g.LSTM("controller", means, memory)
}

// choices holds, for each row, what is chosen so far and what may be chosen.
type choices struct {
	length                                 int
	operator, node, field                  *neural.Indices
	operators, positions, leaves, subtrees *neural.Floats
}

func newChoices(feed *neural.Feed, rows, length, originalLength int) choices {
	return choices{
		length, feed.Indices(rows), feed.Indices(rows), feed.Indices(rows),
		feed.Floats(rows, operators), feed.Mask(rows, length*slots), feed.Mask(rows, wordRoom(originalLength)), feed.Mask(rows, originalLength),
	}
}

func (n *network) setChoices(c choices, row int, o original, flat tree.Flat, step, operator, position int) {
	c.operator.Data[row], c.node.Data[row] = int32(operator), int32(row*c.length+position/slots)
	if parent, place := placeOf(flat, position); parent >= 0 {
		c.field.Data[row] = tree.Field(n.types.Index(flat[parent].Type), place)*slots + int32(position%slots)
	}
	if step == 0 {
		c.operators.Row(row)[stop] = neural.Forbidden
	}
	if len(flat) == 1 {
		c.operators.Row(row)[remove] = neural.Forbidden
	}
	positions := c.positions.Row(row)
	for i, spot := range flat {
		if i > 0 {
			positions[i*slots+atNode] = 0
		}
		if operator != remove && spot.Class() == tree.Production {
			positions[i*slots+afterKids] = 0
		}
	}
	clear(c.leaves.Row(row)[:len(o.leaves)])
	for i, spot := range o.flat {
		if i > 0 && len(spot.Kids) > 0 {
			c.subtrees.Row(row)[i] = 0
		}
	}
}

// choose returns the probabilities of the operator, the position and the content, each given the choices before it.
// The original's tokens and nodes come in one group for each script.
func (n *network) choose(g *neural.Graph, c choices, control, nodes, leaves, originals *neural.Node) [3]*neural.Node {
	rows, small := neural.Rows(control), n.Width/4
	operator := g.Choose(g.Dense("operator", control, operators, neural.Linear), c.operators)

	pointer := g.Dense("position", neural.Join(control, g.Embed("operators", c.operator, operators, small)), slots*n.Width, neural.Tanh)
	scores := neural.Point(graph.Reshape(pointer, -1, n.Width), graph.Reshape(nodes, rows, c.length, n.Width))
	position := g.Choose(graph.Reshape(graph.Transpose(graph.Reshape(scores, rows, slots, c.length), 1, 2), rows, -1), c.positions)

	field := g.Embed("fields", c.field, n.types.Len()*tree.Fields*slots, small)
	query := g.Drop(n.Dropout, g.Dense("query", neural.Join(control, field, graph.Gather(nodes, g.In(c.node))), n.controlWidth(), neural.Tanh))
	readout := g.Dense("readout", query, n.Width, neural.Tanh)
	routes := graph.Split(graph.Softmax(g.Dense("route", query, 3, neural.Linear)), 1, 3)
	leaves = graph.Reshape(leaves, neural.Rows(originals), -1, n.Width)
	content := neural.Join(
		graph.Mul(routes[0], graph.Softmax(g.Dense("production", readout, n.types.Len(), neural.Linear))),
		graph.Mul(routes[1], graph.Softmax(g.Dense("word", readout, n.words.Len(), neural.Linear))),
		graph.Mul(routes[2], g.Choose(neural.Point(g.Project("leaf", query, n.Width), leaves), c.leaves)),
		g.Choose(neural.Point(g.Project("subtree", query, n.Width), originals), c.subtrees),
	)
	return [3]*neural.Node{operator, position, content}
}
