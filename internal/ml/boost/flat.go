package boost

import "math"

// Flat is a forest laid out for prediction. Which way a row goes cannot be foreseen, so it takes one step in each of
// many trees at a time, and without a branch.
type Flat struct {
	// nodes starts with the roots, and goes on with the two children of each split.
	nodes []flatNode
	trees int
}

// flatNode sends a row to the node next if its feature is from low to low+width, and else to the one after.
type flatNode struct {
	feature, low, width uint8
	// inner is 1 for a split, and 0 for a leaf, which has the bits of its value in next.
	inner uint8
	next  uint32
}

// Flat lays out a valid forest.
func (f Forest) Flat() *Flat {
	size := len(f)
	for _, tree := range f {
		size += 2 * len(tree.Splits)
	}
	flat := &Flat{nodes: make([]flatNode, len(f), size), trees: len(f)}
	for i, tree := range f {
		first := len(flat.nodes)
		node := func(index int16) flatNode {
			if index < 0 {
				return flatNode{next: math.Float32bits(tree.Leaves[^index])}
			}
			split := &tree.Splits[index]
			n := flatNode{feature: split.Feature, width: split.Value, inner: 1, next: uint32(first + 2*int(index))}
			if split.Equal {
				n.low, n.width = split.Value, 0
			}
			return n
		}
		flat.nodes[i] = node(int16(min(len(tree.Splits), 1) - 1))
		for _, split := range tree.Splits {
			flat.nodes = append(flat.nodes, node(split.Left), node(split.Right))
		}
	}
	return flat
}

// lanes is how many trees are walked at once.
const lanes = 256

// Predict returns the sum of the trees' values for a row.
func (f *Flat) Predict(features []uint8) (sum float32) {
	var row [256]uint8
	copy(row[:], features)
	// at has each lane's node, and in the end its value. open lists the lanes that have not reached a leaf.
	var at [lanes]uint32
	var open [lanes]uint8
	nodes := f.nodes
	for first := 0; first < f.trees; first += lanes {
		trees := min(lanes, f.trees-first)
		for lane := range trees {
			at[lane], open[lane] = uint32(first+lane), uint8(lane)
		}
		for count := trees; count > 0; {
			left := 0
			for _, lane := range open[:count] {
				n := &nodes[at[lane]]
				at[lane] = n.next + (uint32(n.width)-uint32(row[n.feature]-n.low))>>31&uint32(n.inner)
				open[uint8(left)] = lane
				left += int(n.inner)
			}
			count = left
		}
		for _, value := range at[:trees] {
			sum += math.Float32frombits(value)
		}
	}
	return sum
}
