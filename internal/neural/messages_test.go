package neural

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"pgregory.net/rapid"
)

// Sharing states between graphs, and packing plans together, must change no node's state.
func TestAWeaveEncodesEachWebAsIfAlone(t *testing.T) {
	const nodes, width, room = 7, 8, 96
	pattern, m := Pattern{Rounds: 3, Kinds: 2, Summed: 1}, NewMachine(device(t), 1)
	mix := func(g *Graph, own *Node, messages []*Node) *Node {
		return g.Dense("mix", Join(append(messages, own)...), width, Tanh)
	}
	rapid.Check(t, func(t *rapid.T) {
		list := func(least, most int32) []int32 {
			return rapid.SliceOfN(rapid.Int32Range(least, most), nodes, nodes).Draw(t, "list")
		}
		graphs := []Adjacency{{list(0, 2), [][]int32{list(-1, nodes-1), list(-1, nodes-1)}}}
		for range 3 {
			last := graphs[len(graphs)-1]
			next := Adjacency{
				last.Sources, [][]int32{slices.Clone(last.Neighbours[0]), slices.Clone(last.Neighbours[1])},
			}
			next.Neighbours[rapid.IntRange(0, 1).Draw(t, "kind")][rapid.IntRange(0, nodes-1).Draw(t,
				"node")] = rapid.Int32Range(-1, nodes-1).Draw(t, "to")
			graphs = append(graphs, next)
		}
		feed := &Feed{}
		batch, sources := feed.MessageBatch(pattern, pattern.LoadOfOne(room)), feed.Indices(room)
		rows := append(batch.Add(pattern.MessagePlan(graphs[0])), batch.Add(pattern.MessagePlan(graphs[1:]...))...)
		copy(sources.Data, batch.Sources)
		all := len(graphs) * nodes
		plain, links := feed.Indices(all), []Links{feed.LinksTo(all, all), feed.LinksTo(all, all)}
		for i, adjacency := range graphs {
			copy(plain.Data[i*nodes:], adjacency.Sources)
			for kind, neighbours := range adjacency.Neighbours {
				for node, to := range neighbours {
					links[kind].Set(i*nodes, node, int(to))
				}
			}
		}
		results, err := m.Run(Program{"both", feed, func(g *Graph) []*Node {
			woven, alone := g.Embed("sources", sources, 3, width), g.Embed("sources", plain, 3, width)
			for round := range pattern.Rounds {
				woven = mix(g, g.Carry(batch, round, woven), g.Messages(batch, round, woven))
				alone = mix(g, alone, append(g.Along(alone, links...), g.Against(alone, links[0])))
			}
			return []*Node{woven, alone}
		}})
		if err != nil {
			t.Fatal(err)
		}
		for node, row := range slices.Concat(rows...) {
			if got, want := results[0].Row(int(row)), results[1].Row(node); !slices.EqualFunc(got, want, near) {
				t.Fatalf("node %d has %v, not %v", node, got, want)
			}
		}
		if twice := pattern.MessagePlan(graphs[0], graphs[0]); !slices.Equal(twice.Load(),
			pattern.MessagePlan(graphs[0]).Load()) {
			t.Fatal("a repeated graph takes room")
		}
	})
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }

func TestARowChoosesAmongItsOwnOptions(t *testing.T) {
	feed := &Feed{}
	c, table, queries := feed.Choice(3, 3, 8, 1), feed.Floats(4, 1), feed.Floats(3, 1).Fill(1)
	copy(table.Data, []float32{0, float32(math.Log(3)), 5, 9})
	c.Offer(0, []int32{0, 1})
	c.Mask.Data[c.Offer(2, []int32{3, 2, 2})] = Forbidden
	results, err := NewMachine(device(t), 1).Run(Program{"choose", feed, func(g *Graph) []*Node {
		return []*Node{graph.Softmax(g.Scores(c, g.Products(c, g.In(queries), g.In(table)))), g.Sum(c, g.In(table))}
	}})
	if err != nil {
		t.Fatal(err)
	}
	p, sums := results[0], results[1].Data
	if !slices.EqualFunc(slices.Concat(p.Row(0), p.Row(2), sums[1:]), []float32{0.25, 0.75, 0, 0, 0.5, 0.5, 0, 19},
		near) {
		t.Errorf("probabilities %v, sums %v", p.Data, sums)
	}
}
