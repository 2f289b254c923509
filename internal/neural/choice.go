package neural

import "github.com/gomlx/gomlx/core/graph"

// Choice lists, for each row, the keys that it may point at. The lists are packed end to end, so a network
// scores no padding. A key is a row of some table, and can be pointed at in several ways: its slots.
type Choice struct {
	// Mask and Gold have a row for each option and a column for each slot.
	Mask, Gold           *Floats
	owners               Links
	keys, starts, counts *Indices
	most, filled         int
}

// Choice adds room for so many rows with at most so many options each, and so many in all.
func (f *Feed) Choice(rows, most, options, slots int) *Choice {
	f.bounds, options = append(f.bounds, most), max(options, 1)
	return &Choice{
		Mask: f.Floats(options, slots), Gold: f.Floats(options, slots), owners: f.LinksTo(options, rows),
		keys: f.Indices(options), starts: f.Indices(rows), counts: f.Indices(rows), most: most,
	}
}

// Offer gives a row its options, all allowed, and returns the number of the first.
func (c *Choice) Offer(row int, keys []int32) (first int) {
	first, c.filled = c.filled, c.filled+len(keys)
	c.starts.Data[row], c.counts.Data[row] = int32(first), int32(len(keys))
	for i, key := range keys {
		c.owners.Data[first+i], c.keys.Data[first+i] = int32(row), key
	}
	return first
}

// Keys returns each option's row of a table.
func (g *Graph) Keys(c *Choice, table *Node) *Node { return graph.Gather(table, g.In(c.keys)) }

// Queries returns, for each option, the query of the row that has it.
func (g *Graph) Queries(c *Choice, queries *Node) *Node { return g.Along(queries, c.owners)[0] }

// Sum adds up the keys of each row.
func (g *Graph) Sum(c *Choice, table *Node) *Node { return g.Against(g.Keys(c, table), c.owners) }

// Mean is their average.
func (g *Graph) Mean(c *Choice, table *Node) *Node {
	return graph.Div(g.Sum(c, table),
		graph.StopGradient(graph.MaxScalar(graph.ConvertDType(g.In(c.counts), g.machine.float), 1)))
}

// Products scores options by the dot products of their keys with queries, which have one after another for each slot.
func (g *Graph) Products(c *Choice, queries, table *Node) *Node {
	keys := g.Keys(c, table)
	pairs := graph.Mul(graph.Reshape(g.Queries(c, queries), Rows(keys), -1, Width(keys)), graph.ExpandAxes(keys, 1))
	return graph.ReduceSum(pairs, 2)
}

// Scores lays the scores of options out in their rows, by option and then by slot. What is masked or absent is
// Forbidden.
func (g *Graph) Scores(c *Choice, scores *Node) *Node {
	return g.spread(c, graph.Add(scores, g.In(c.Mask)), Forbidden)
}

// Gold lays the marks of the right options out likewise.
func (g *Graph) Gold(c *Choice) *Node { return g.spread(c, g.In(c.Gold), 0) }

func (g *Graph) spread(c *Choice, values *Node, absent float64) *Node {
	rows := len(c.starts.Data)
	places := g.places(rows, c.most)
	// Past a row's end this reads other rows' values, which are then dropped.
	options := graph.MinScalar(graph.Add(places, g.In(c.starts)), Rows(values)-1)
	present := graph.ExpandAxes(g.marks(graph.LessThan(places, g.In(c.counts))), -1)
	kept := graph.Mul(graph.Gather(values, graph.ExpandAxes(options, -1)), present)
	return graph.Reshape(graph.Add(kept, graph.MulScalar(graph.OneMinus(present), absent)), rows, -1)
}
