package neural

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Pattern says how a graph network passes messages.
type Pattern struct {
	// In each of Rounds a node hears from its one neighbour of each of Kinds, and then, for the first
	// Summed of the kinds, from all the nodes whose neighbour it is.
	Rounds, Kinds, Summed int
}

// Adjacency is a graph as each node's neighbours.
type Adjacency struct {
	// Sources says what each node's first state is. Nodes with one source have the same.
	Sources []int32
	// Neighbours holds, for each kind, each node's neighbour, or -1.
	Neighbours [][]int32
}

// Adjacency returns a graph whose nodes have yet to be linked.
func (p Pattern) Adjacency(nodes int) Adjacency {
	adjacency := Adjacency{Sources: make([]int32, nodes)}
	for range p.Kinds {
		adjacency.Neighbours = append(adjacency.Neighbours, slices.Repeat([]int32{-1}, nodes))
	}
	return adjacency
}

// Link gives a node its neighbours of the first kinds.
func (w Adjacency) Link(node int, neighbours ...int) {
	for kind, neighbour := range neighbours {
		w.Neighbours[kind][node] = int32(neighbour)
	}
}

// MessagePlan plans the encoding of several graphs so that no state is computed twice. After k rounds a node's
// state depends only on what lies within k links of it, and most of that is the same in each tree of an edit.
// It holds at most 65,535 nodes in all.
type MessagePlan struct {
	sources []int32
	rounds  []round
	// last holds each node's row after the last round.
	last [][]uint16
}

// round lists the distinct states of a round by the rows of the round before.
type round struct {
	own        []uint16
	neighbours [][]uint16
	edges      [][]edge
}

type edge struct{ from, to uint16 }

const noRow = 1<<16 - 1

// MessagePlan makes the plan for some graphs.
func (p Pattern) MessagePlan(graphs ...Adjacency) MessagePlan {
	var w MessagePlan
	known := map[int32]uint16{}
	for _, adjacency := range graphs {
		rows := make([]uint16, len(adjacency.Sources))
		for node, source := range adjacency.Sources {
			row, seen := known[source]
			if !seen {
				row, w.sources = uint16(len(w.sources)), append(w.sources, source)
				known[source] = row
			}
			rows[node] = row
		}
		w.last = append(w.last, rows)
	}
	states := map[uint64]uint16{}
	for range p.Rounds {
		r := round{neighbours: make([][]uint16, p.Kinds), edges: make([][]edge, p.Summed)}
		clear(states)
		for i, adjacency := range graphs {
			w.last[i] = r.add(adjacency, w.last[i], states)
		}
		w.rounds = append(w.rounds, r)
	}
	return w
}

// add takes in a graph whose nodes have some rows, and returns their next rows.
func (r *round) add(adjacency Adjacency, rows []uint16, states map[uint64]uint16) []uint16 {
	rowOf := func(node int32) uint16 {
		if node < 0 {
			return noRow
		}
		return rows[node]
	}
	heard := make([]uint64, len(rows))
	for kind, neighbours := range adjacency.Neighbours[:len(r.edges)] {
		for node, to := range neighbours {
			if to >= 0 {
				heard[to] += syntax.Mix(syntax.Mix(uint64(kind+1)<<32, uint64(rows[node])), 0)
			}
		}
	}
	next, isNew := make([]uint16, len(rows)), make([]bool, len(rows))
	for node, own := range rows {
		state := syntax.Mix(heard[node], uint64(own))
		for _, neighbours := range adjacency.Neighbours {
			state = syntax.Mix(state, uint64(rowOf(neighbours[node]))+1<<32)
		}
		row, seen := states[state]
		if !seen {
			row, r.own = uint16(len(r.own)), append(r.own, own)
			states[state] = row
			for kind, neighbours := range adjacency.Neighbours {
				r.neighbours[kind] = append(r.neighbours[kind], rowOf(neighbours[node]))
			}
		}
		next[node], isNew[node] = row, !seen
	}
	for kind, neighbours := range adjacency.Neighbours[:len(r.edges)] {
		for node, to := range neighbours {
			if to >= 0 && isNew[to] {
				r.edges[kind] = append(r.edges[kind], edge{rows[node], next[to]})
			}
		}
	}
	return next
}

// Load counts the sources, and then each round's states and edges.
func (w MessagePlan) Load() []int {
	load := []int{len(w.sources)}
	for _, r := range w.rounds {
		load = append(load, len(r.own))
		for _, edges := range r.edges {
			load = append(load, len(edges))
		}
	}
	return load
}

// MessageBatch holds plans end to end.
type MessageBatch struct {
	// Sources holds those of the plans so far. The caller makes a first state of each.
	Sources []int32
	rounds  []batchRound
}

type batchRound struct {
	own        *Indices
	neighbours []Links
	sums       []batchSum
	filled     int
}

type batchSum struct {
	from   *Indices
	to     Links
	filled int
}

// MessageBatch adds room for plans whose loads add up to at most load.
func (f *Feed) MessageBatch(p Pattern, load []int) *MessageBatch {
	l, before := &MessageBatch{}, load[0]
	for load = load[1:]; len(l.rounds) < p.Rounds; load = load[1+p.Summed:] {
		r := batchRound{own: f.Indices(load[0])}
		for range p.Kinds {
			r.neighbours = append(r.neighbours, f.LinksTo(load[0], before))
		}
		for _, edges := range load[1 : 1+p.Summed] {
			r.sums = append(r.sums, batchSum{from: f.Indices(edges), to: f.LinksTo(edges, load[0])})
		}
		l.rounds, before = append(l.rounds, r), load[0]
	}
	return l
}

// LoadOfOne is room for any one graph of at most so many nodes.
func (p Pattern) LoadOfOne(nodes int) []int {
	return slices.Repeat([]int{nodes}, 1+p.Rounds*(1+p.Summed))
}

// Add puts in a plan, and returns the row that each node of each graph has after the last round.
func (l *MessageBatch) Add(w MessagePlan) [][]int32 {
	before := int32(len(l.Sources))
	l.Sources = append(l.Sources, w.sources...)
	for k, r := range w.rounds {
		into := &l.rounds[k]
		first := into.filled
		for i, own := range r.own {
			into.own.Data[first+i] = before + int32(own)
		}
		for kind, neighbours := range r.neighbours {
			for i, row := range neighbours {
				if row != noRow {
					into.neighbours[kind].Data[first+i] = before + int32(row)
				}
			}
		}
		for kind, edges := range r.edges {
			sum := &into.sums[kind]
			for i, e := range edges {
				sum.from.Data[sum.filled+i], sum.to.Data[sum.filled+i] = before+int32(e.from), int32(first+int(e.to))
			}
			sum.filled += len(edges)
		}
		into.filled, before = first+len(r.own), int32(first)
	}
	rows := make([][]int32, len(w.last))
	for adjacency, last := range w.last {
		rows[adjacency] = make([]int32, len(last))
		for node, row := range last {
			rows[adjacency][node] = before + int32(row)
		}
	}
	return rows
}

// MostRows is the number of states in the largest round.
func (l *MessageBatch) MostRows() (most int) {
	for _, r := range l.rounds {
		most = max(most, len(r.own.Data))
	}
	return most
}

// Carry returns, for each row of a round, what its node had in the round before.
func (g *Graph) Carry(l *MessageBatch, round int, before *Node) *Node {
	return graph.Gather(before, g.In(l.rounds[round].own))
}

// Messages returns what each row of a round hears, in the order that Pattern gives.
func (g *Graph) Messages(l *MessageBatch, round int, before *Node) []*Node {
	r := l.rounds[round]
	messages := g.Along(before, r.neighbours...)
	for _, sum := range r.sums {
		messages = append(messages, g.Against(graph.Gather(before, g.In(sum.from)), sum.to))
	}
	return messages
}
