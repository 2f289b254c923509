// Package boost fits gradient-boosted decision trees to rows of small integers.
//
// Trees grow best split first, from histograms of first and second derivatives, on rows sampled by their gradient. The
// caller supplies the loss, and bins each feature to fewer than [Bins] values; there are at most 256 features.
package boost

// Bins is the number of values that a feature can take.
const Bins = 64

// Split is an inner node of a tree. A row goes left if its feature is at most Value or, with Equal, just Value.
type Split struct {
	Feature, Value uint8
	Equal          bool
	// Left and Right index a tree's Splits, or if negative its Leaves, by their complement.
	Left, Right int16
}

func (s *Split) goesLeft(row []uint8) bool {
	value := row[s.Feature]
	return value == s.Value || !s.Equal && value < s.Value
}

// Tree is one decision tree. Its root is its first split, if it has any.
type Tree struct {
	Splits []Split
	Leaves []float32
}

// Predict returns the value of the leaf that a row falls in.
func (t *Tree) Predict(row []uint8) float32 {
	if len(t.Splits) == 0 {
		return t.Leaves[0]
	}
	at := int16(0)
	for at >= 0 {
		split := &t.Splits[at]
		at = split.Right
		if split.goesLeft(row) {
			at = split.Left
		}
	}
	return t.Leaves[^at]
}

// Forest is a sum of trees.
type Forest []Tree

// Valid reports whether every row of that width ends in a leaf of every tree.
func (f Forest) Valid(width int) bool {
	for _, tree := range f {
		leads := func(from int, to int16) bool {
			return to < 0 && int(^to) < len(tree.Leaves) || int(to) > from && int(to) < len(tree.Splits)
		}
		for i, split := range tree.Splits {
			if int(split.Feature) >= width || !leads(i, split.Left) || !leads(i, split.Right) {
				return false
			}
		}
		if len(tree.Leaves) == 0 {
			return false
		}
	}
	return true
}
