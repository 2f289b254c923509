package lines

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

// example is a flawed function, a safe one, or the two sides of a pair. What is missing has no nodes.
type example struct {
	flawed, safe encoded
	// touched has the first node of flawed that its fix changes, and unsafe those on its flaw lines.
	touched, unsafe []uint16
}

var (
	errUnread    = errors.New(string(statement.Unread))
	errUnchanged = errors.New("both sides have the same tokens")
)

// exampleOf encodes a record. It also returns the graph of each side that it read.
func exampleOf(r detector.Sides, withTwin bool) (e example, graphs []*statement.Graph, err error) {
	if !r.IsPair() && r.Label == schema.LabelUnknown {
		return e, nil, detector.ErrUnlabelled
	}
	if len(r.Tokens[0]) == 0 || r.IsPair() && len(r.Tokens[1]) == 0 {
		return e, nil, errUnread
	}
	o := statement.ReadOutline(r.Tokens[0])
	graphs = append(graphs, o.Graph)
	if !r.IsPair() && r.Label == schema.LabelNormal {
		return example{safe: encode(o)}, graphs, nil
	}
	e.flawed, e.unsafe = encode(o), narrow(statement.NodesOn(o.Lines(r.Texts()[0]), r.FlawLines...))
	if !r.IsPair() {
		return e, graphs, nil
	}
	touched, changed := o.FirstTouched(r.Tokens[0], r.Tokens[1])
	if !changed {
		return e, nil, errUnchanged
	}
	e.touched = narrow([]int{touched})
	if withTwin {
		twin := statement.ReadOutline(r.Tokens[1])
		e.safe, graphs = encode(twin), append(graphs, twin.Graph)
	}
	return e, graphs, nil
}

// narrow cannot overflow, since a graph has at most statement.MaxNodes nodes.
func narrow(nodes []int) []uint16 {
	short := make([]uint16, len(nodes))
	for i, node := range nodes {
		short[i] = uint16(node)
	}
	return short
}

func (e *example) arrays() []*[]uint16 {
	return []*[]uint16{
		&e.flawed.counts, &e.flawed.features, &e.flawed.edges, &e.safe.counts, &e.safe.features, &e.safe.edges,
		&e.touched, &e.unsafe,
	}
}

// load counts the rows that an example takes in a batch: nodes, features and edges.
func (e *example) load() []int {
	return []int{
		e.flawed.nodes() + e.safe.nodes(), len(e.flawed.features) + len(e.safe.features),
		(len(e.flawed.edges) + len(e.safe.edges)) / valuesPerEdge,
	}
}

func (e *example) marshal() (data []byte) {
	for _, array := range e.arrays() {
		data = binary.LittleEndian.AppendUint32(slices.Grow(data, 4+2*len(*array)), uint32(len(*array)))
		for _, value := range *array {
			data = binary.LittleEndian.AppendUint16(data, value)
		}
	}
	return data
}

func unmarshal(data []byte) (e example) {
	for _, array := range e.arrays() {
		*array, data = make([]uint16, binary.LittleEndian.Uint32(data)), data[4:]
		for i := range *array {
			(*array)[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
		data = data[2*len(*array):]
	}
	return e
}
