package lines

import (
	"errors"
	"math"
	"strconv"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
)

// Settings are the sizes of the network, which a model keeps.
type Settings struct {
	Width  int `json:"width"`
	Layers int `json:"layers"`
	// Buckets is the number of embeddings that the hashed features share.
	Buckets int `json:"buckets"`
}

// Check says what is wrong with settings.
func (s Settings) Check() error {
	const mostWidth, mostLayers = 1024, 32
	switch {
	case s.Width < 8 || s.Width > mostWidth || s.Width%8 != 0:
		return errors.New("the width must be a multiple of 8, up to " + strconv.Itoa(mostWidth))
	case s.Layers < 1 || s.Layers > mostLayers:
		return errors.New("the layers must be from 1 to " + strconv.Itoa(mostLayers))
	case s.Buckets < 1:
		return errors.New("there must be a bucket")
	}
	return nil
}

const (
	// directions is the number of types of message: each relation, forwards and backwards.
	directions = 2 * relations
	// spare rows take the features and edges that fill a batch up. A GPU would queue at a single one.
	spare = 64
	// scoreBound keeps the exponentials of scores finite, so that a softmax over packed nodes needs no maximum.
	scoreBound = 15
)

// batch is the arrays of some functions, whose nodes are packed end to end. Each function has a slot.
type batch struct {
	Settings
	feed         *neural.Feed
	slots, nodes int
	// features and featureNodes have a row for each feature, and senders and inboxes one for each message. An inbox
	// is a node's sum of one type of message.
	features, featureNodes, senders, inboxes *neural.Indices
	// nodeSlots gives each node its function. Padding has the slots after the last.
	nodeSlots                            *neural.Indices
	featureShares, inboxShares, poolings *neural.Floats
	node, feature, message               int
}

func (s Settings) newBatch(slots int, load []int) *batch {
	feed, nodes, features, messages := &neural.Feed{}, load[0]+spare, load[1], 2*load[2]
	b := &batch{
		Settings: s, feed: feed, slots: slots, nodes: nodes,
		features: feed.Indices(features), featureNodes: feed.Indices(features),
		senders: feed.Indices(messages), inboxes: feed.Indices(messages), nodeSlots: feed.Indices(nodes),
		featureShares: feed.Floats(nodes, 1), inboxShares: feed.Floats(nodes*directions, 1),
		poolings: feed.Floats(slots+spare, 1),
	}
	for i := range features {
		b.features.Data[i], b.featureNodes.Data[i] = int32(i%s.Buckets), int32(load[0]+i%spare)
	}
	for i := range messages {
		b.senders.Data[i], b.inboxes.Data[i] = int32(load[0]+i%spare), int32(load[0]*directions+i%(spare*directions))
	}
	for i := range nodes {
		b.nodeSlots.Data[i] = int32(slots + i%spare)
	}
	return b
}

func inverseRoot(count float32) float32 { return float32(1 / math.Sqrt(float64(max(count, 1)))) }

// add puts a function in a slot, and returns the row of its first node.
func (b *batch) add(slot int, f encoded) (first int) {
	first, b.node = b.node, b.node+f.nodes()
	b.poolings.Data[slot] = 1 / float32(max(f.nodes(), 1))
	features := f.features
	for node, count := range f.counts {
		b.nodeSlots.Data[first+node], b.featureShares.Data[first+node] = int32(slot), inverseRoot(float32(count))
		for _, hash := range features[:count] {
			b.features.Data[b.feature], b.featureNodes.Data[b.feature] = int32(int(hash)%b.Buckets), int32(first+node)
			b.feature++
		}
		features = features[count:]
	}
	for i := 0; i < len(f.edges); i += valuesPerEdge {
		from, to, relation := first+int(f.edges[i]), first+int(f.edges[i+1]), int(f.edges[i+2])
		b.send(from, to, relation)
		b.send(to, from, relations+relation)
	}
	for inbox := first * directions; inbox < b.node*directions; inbox++ {
		b.inboxShares.Data[inbox] = inverseRoot(b.inboxShares.Data[inbox])
	}
	return first
}

func (b *batch) send(from, to, direction int) {
	inbox := to*directions + direction
	b.senders.Data[b.message], b.inboxes.Data[b.message] = int32(from), int32(inbox)
	b.inboxShares.Data[inbox]++
	b.message++
}

// sum adds up the rows of each slot's nodes.
func (b *batch) sum(g *neural.Graph, x *neural.Node) *neural.Node {
	return g.SumInto(b.slots+spare, b.nodeSlots, x)
}

func (b *batch) mean(g *neural.Graph, x *neural.Node) *neural.Node {
	return graph.Mul(b.sum(g, x), g.In(b.poolings))
}

// layer is one round of a relational graph convolution, as a pre-norm residual block. Each node hears from its
// neighbours by type, and from its whole function.
func (b *batch) layer(g *neural.Graph, name string, states *neural.Node) *neural.Node {
	const leastMessageWidth = 16
	own := g.Normalise(name+"/norm", states)
	sent := g.Project(name+"/send", own, max(b.Width/4, leastMessageWidth))
	inboxes := g.SumInto(b.nodes*directions, b.inboxes, graph.Gather(sent, g.In(b.senders)))
	heard := graph.Reshape(graph.Mul(inboxes, g.In(b.inboxShares)), b.nodes, -1)
	whole := graph.Gather(b.mean(g, sent), g.In(b.nodeSlots))
	hidden := g.Dense(name+"/hidden", neural.Join(own, heard, whole), 2*b.Width, neural.ReLU)
	return g.Dense(name+"/output", hidden, b.Width, neural.Linear)
}

// outputs are the logits of a softmax over a function's statements and "none".
type outputs struct {
	// scores has a row for each node. The others have one for each slot.
	scores *neural.Node
	// total is the log-sum-exp of a function's scores, and logit the log-odds that any statement beats "none".
	total, logit *neural.Node
}

func (b *batch) forward(g *neural.Graph, dropout float64) outputs {
	embedded := g.EmbedSparse("features", b.features, b.Buckets, b.Width)
	if dropout > 0 {
		embedded = graph.Mul(embedded, g.Drop(dropout, graph.OneMinus(g.Zeros(neural.Rows(embedded), 1))))
	}
	states := g.Normalise("input", graph.Mul(g.SumInto(b.nodes, b.featureNodes, embedded), g.In(b.featureShares)))
	for i := range b.Layers {
		change := b.layer(g, "layer "+strconv.Itoa(i), states)
		states = graph.Add(states, graph.MulScalar(change, 1/math.Sqrt(float64(2*b.Layers))))
	}
	states = g.Normalise("last", states)
	scores := graph.MulScalar(graph.Tanh(graph.DivScalar(g.Project("score", states, 1), scoreBound)), scoreBound)
	total := graph.Neg(neural.NegLog(neural.Head(b.sum(g, graph.Exp(scores)), b.slots)))
	none := g.Dense("none", neural.Head(b.mean(g, states), b.slots), 1, neural.Linear)
	return outputs{scores, total, graph.Sub(total, none)}
}
