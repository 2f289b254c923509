package boost

import "math"

// Flat is a forest laid out for prediction. Which way a row goes cannot be foreseen, so it walks several trees at
// once and without a branch.
type Flat struct {
	nodes  []flatNode
	values []float32
	roots  []int32
}

// flatNode sends a row to next[0] if its feature is from low to low+width, and else to next[1]. A leaf leads to itself.
type flatNode struct {
	feature, low, width uint8
	// inner is 1 for a split, and 0 for a leaf.
	inner uint8
	next  [2]int32
}

const lanes = 4

// Flat lays out a valid forest.
func (f Forest) Flat() *Flat {
	size := 1
	for _, tree := range f {
		size += len(tree.Splits) + len(tree.Leaves)
	}
	// The first node is a leaf without a value, which fills the last lanes.
	flat := &Flat{nodes: make([]flatNode, 1, size), values: make([]float32, size)}
	for _, tree := range f {
		root := int32(len(flat.nodes))
		place := func(index int16) int32 {
			if index < 0 {
				return root + int32(len(tree.Splits)) + int32(^index)
			}
			return root + int32(index)
		}
		for _, split := range tree.Splits {
			n := flatNode{
				feature: split.Feature, width: split.Value, inner: 1,
				next: [2]int32{place(split.Left), place(split.Right)},
			}
			if split.Equal {
				n.low, n.width = split.Value, 0
			}
			flat.nodes = append(flat.nodes, n)
		}
		for _, value := range tree.Leaves {
			at := int32(len(flat.nodes))
			flat.nodes, flat.values[at] = append(flat.nodes, flatNode{
				width: math.MaxUint8, next: [2]int32{at, at},
			}), value
		}
		flat.roots = append(flat.roots, root)
	}
	flat.roots = append(flat.roots, make([]int32, -len(f)&(lanes-1))...)
	return flat
}

func (n *flatNode) step(row *[256]uint8) int32 {
	return n.next[(uint32(n.width)-uint32(row[n.feature]-n.low))>>31]
}

// Predict returns the sum of the trees' values for a row.
func (f *Flat) Predict(features []uint8) (sum float32) {
	var row [256]uint8
	copy(row[:], features)
	nodes := f.nodes
	for i := 0; i < len(f.roots); i += lanes {
		a, b, c, d := f.roots[i], f.roots[i+1], f.roots[i+2], f.roots[i+3]
		for {
			p, q, r, s := &nodes[a], &nodes[b], &nodes[c], &nodes[d]
			if p.inner|q.inner|r.inner|s.inner == 0 {
				break
			}
			a, b, c, d = p.step(&row), q.step(&row), r.step(&row), s.step(&row)
		}
		sum = sum + f.values[a] + f.values[b] + f.values[c] + f.values[d]
	}
	return sum
}
