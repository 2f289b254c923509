package lines

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/neural"
)

// Objective weighs what is learnt. The first statement that a fix touches has the weight 1.
type Objective struct {
	// Unsafe is shared among the statements on the flaw lines.
	Unsafe float32 `json:"unsafe"`
	// Detection weighs telling flawed functions from safe ones, and Pair scoring a function above its own twin.
	Detection float32 `json:"detection"`
	Pair      float32 `json:"pair"`
	// Dropout is the share of features to hide.
	Dropout float64 `json:"dropout"`
}

// setTargets spreads a probability of 1 over an example's statements, and reports whether it knows any.
func (o Objective) setTargets(targets []float32, e *example) bool {
	var total float32
	share := func(nodes []uint16, weight float32) {
		for _, node := range nodes {
			targets[node] += weight / float32(len(nodes))
			total += weight / float32(len(nodes))
		}
	}
	if len(e.touched) > 0 {
		share(e.touched, 1)
		share(e.unsafe, o.Unsafe)
	} else {
		share(e.unsafe, 1)
	}
	for node := 0; node < len(targets) && total > 0; node++ {
		targets[node] /= total
	}
	return total > 0
}

func present(f encoded) float32 { return float32(min(f.nodes(), 1)) }

// loss has the flawed functions in the first half of the slots, and the safe ones in the second.
func (o Objective) loss(s Settings, examples []example, shape neural.BatchShape) neural.Program {
	count := shape.Count
	b := s.newBatch(2*count, shape.Load)
	targets, located := b.feed.Floats(b.nodes, 1), b.feed.Floats(count, 1)
	hasFlawed, hasSafe := b.feed.Floats(count, 1), b.feed.Floats(count, 1)
	for i := range examples {
		e := &examples[i]
		first := b.add(i, e.flawed)
		if o.setTargets(targets.Data[first:b.node], e) {
			located.Data[i] = 1
		}
		b.add(count+i, e.safe)
		hasFlawed.Data[i], hasSafe.Data[i] = present(e.flawed), present(e.safe)
	}
	return neural.Program{Name: "loss", Feed: b.feed, Build: func(g *neural.Graph) []*neural.Node {
		out := b.forward(g, o.Dropout)
		atTargets := neural.Head(b.sum(g, graph.Mul(out.scores, g.In(targets))), count)
		loss := graph.Sub(graph.Mul(neural.Head(out.total, count), g.In(located)), atTargets)
		flawed, safe := neural.Head(out.logit, count), graph.SliceAxis(out.logit, 0, graph.AxisRangeToEnd(count))
		penalise := func(logit, applies *neural.Node, weight float32) {
			loss = graph.Add(loss, graph.MulScalar(graph.Mul(graph.Softplus(logit), applies), weight))
		}
		penalise(graph.Neg(flawed), g.In(hasFlawed), o.Detection)
		penalise(safe, g.In(hasSafe), o.Detection)
		penalise(graph.Sub(safe, flawed), graph.Mul(g.In(hasFlawed), g.In(hasSafe)), o.Pair)
		return []*neural.Node{graph.Reshape(loss, -1)}
	}}
}
