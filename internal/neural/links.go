package neural

import "github.com/gomlx/gomlx/core/graph"

// Links give each row of one matrix at most one row of another, such as each node of a graph a neighbour.
type Links struct {
	*Indices
	targets int
}

// blanks is the number of rows of zeros that stand for "none". With one, a GPU would queue up to add to its gradient.
const blanks = 16

// LinksTo adds links from so many rows to a matrix with so many targets. None leads anywhere yet.
func (f *Feed) LinksTo(rows, targets int) Links {
	l := Links{f.Indices(rows), targets}
	for i := range l.Data {
		l.Data[i] = int32(targets + i%blanks)
	}
	return l
}

// Set links two nodes of the graph that starts at first. A negative neighbour is none.
func (l Links) Set(first, node, neighbour int) {
	if neighbour >= 0 {
		l.Data[first+node] = int32(first + neighbour)
	}
}

// Along returns, for each set of links, the state that each leads to, or zeros.
func (g *Graph) Along(states *Node, links ...Links) []*Node {
	padded := Stack(states, g.Zeros(blanks, Width(states)))
	neighbours := make([]*Node, len(links))
	for i, l := range links {
		neighbours[i] = graph.Gather(padded, g.In(l.Indices))
	}
	return neighbours
}

// Against returns for each target the sum of the states that link to it.
func (g *Graph) Against(states *Node, links Links) *Node {
	return Head(g.SumInto(links.targets+blanks, links.Indices, states), links.targets)
}

// Timeline leads between the steps of some scripts, packed end to end, and the order in which a recurrent
// layer reads them: by step and then by script, with zeros after a script's end.
type Timeline struct {
	Count         int
	byStep, byRow Links
	scripts, rows int
}

// Timeline adds room for count scripts of at most so many steps, and so many rows in all.
func (f *Feed) Timeline(count, steps, rows int) *Timeline {
	return &Timeline{Count: count, byStep: f.LinksTo(count*steps, rows), byRow: f.LinksTo(rows, count*steps)}
}

// Add puts in the next script, and returns its first row.
func (t *Timeline) Add(steps int) (first int) {
	for step := range steps {
		row, place := t.rows+step, step*t.Count+t.scripts
		t.byStep.Data[place], t.byRow.Data[row] = int32(row), int32(place)
	}
	t.scripts, t.rows = t.scripts+1, t.rows+steps
	return t.rows - steps
}

// ByStep unpacks rows.
func (g *Graph) ByStep(t *Timeline, rows *Node) *Node { return g.Along(rows, t.byStep)[0] }

// ByRow packs them again.
func (g *Graph) ByRow(t *Timeline, steps *Node) *Node { return g.Along(steps, t.byRow)[0] }

// ByScript adds up a value of each row over each script.
func (g *Graph) ByScript(t *Timeline, values *Node) *Node {
	return graph.ReduceSum(graph.Reshape(g.ByStep(t, graph.Reshape(values, -1, 1)), -1, t.Count), 0)
}
