package boost

import (
	"math/rand/v2"
	"slices"
	"sync"
)

// Table holds rows of Width features, each below Bins.
type Table struct {
	Width int
	Cells []uint8
}

// Row returns one row.
func (t *Table) Row(i int) []uint8 { return t.Cells[i*t.Width : (i+1)*t.Width] }

// Len is the number of rows.
func (t *Table) Len() int { return len(t.Cells) / t.Width }

// Gradient holds the first and second derivative of the loss by one row's score.
type Gradient struct{ First, Second float32 }

func (g *Gradient) add(other Gradient) {
	g.First, g.Second = g.First+other.First, g.Second+other.Second
}

func (g Gradient) minus(other Gradient) Gradient {
	return Gradient{g.First - other.First, g.Second - other.Second}
}

// Shape limits a tree.
type Shape struct {
	Leaves int
	// Rate shrinks each tree's values.
	Rate float32
	// Ridge is the L2 penalty on a leaf's value, and MinWeight the least second derivative that a leaf may hold.
	Ridge, MinWeight float32
	// FeatureShare is the share of the features that one tree may use.
	FeatureShare float64
}

// sample is a row that takes part in one tree.
type sample struct {
	row      int32
	gradient Gradient
}

type histogram [][Bins]Gradient

// leaf is a leaf of a growing tree, with the best way to split it.
type leaf struct {
	samples   []sample
	total     Gradient
	histogram histogram
	best      Split
	gain      float32
	// parent is the split that points here, and isLeft the side.
	parent int
	isLeft bool
}

type grower struct {
	table    *Table
	shape    Shape
	features []uint8
}

// Grow fits one tree to the gradients, best split first. The result depends on random alone, not on the number of
// cores.
func Grow(table *Table, gradients []Gradient, shape Shape, random *rand.Rand) Tree {
	g := grower{table: table, shape: shape}
	for _, feature := range random.Perm(table.Width)[:max(1, int(shape.FeatureShare*float64(table.Width)))] {
		g.features = append(g.features, uint8(feature))
	}
	slices.Sort(g.features)
	root := &leaf{samples: drawSamples(gradients, random), parent: -1}
	root.histogram = g.count(root.samples)
	g.findSplit(root)

	var tree Tree
	leaves := []*leaf{root}
	for len(leaves) < shape.Leaves {
		at := 0
		for i, l := range leaves {
			if l.gain > leaves[at].gain {
				at = i
			}
		}
		if leaves[at].gain <= 0 {
			break
		}
		tree.attach(leaves[at], int16(len(tree.Splits)))
		tree.Splits = append(tree.Splits, leaves[at].best)
		left, right := g.divide(leaves[at], len(tree.Splits)-1)
		leaves = append(leaves, right)
		leaves[at] = left
	}
	for i, l := range leaves {
		tree.attach(l, ^int16(i))
		tree.Leaves = append(tree.Leaves, -shape.Rate*l.total.First/(l.total.Second+shape.Ridge))
	}
	return tree
}

func (t *Tree) attach(l *leaf, index int16) {
	switch {
	case l.parent < 0:
	case l.isLeft:
		t.Splits[l.parent].Left = index
	default:
		t.Splits[l.parent].Right = index
	}
}

// drawSamples keeps each row with a chance that grows with its gradient, and scales it to keep sums
// unbiased. Most rows are settled already and would only cost time.
func drawSamples(gradients []Gradient, random *rand.Rand) []sample {
	const always = 0.02
	var samples []sample
	for i, g := range gradients {
		chance := min(max(g.First, -g.First, g.Second)/always, 1)
		if chance == 1 || random.Float32() < chance {
			samples = append(samples, sample{int32(i), Gradient{g.First / chance, g.Second / chance}})
		}
	}
	return samples
}

// parts is the number of pieces that a large histogram is counted in. It is fixed so that sums round the same
// everywhere.
const parts = 4

func (g *grower) count(samples []sample) histogram {
	if len(samples) < 4096 {
		return g.countSerially(samples)
	}
	var counted [parts]histogram
	var group sync.WaitGroup
	for part := range parts {
		group.Go(func() {
			counted[part] = g.countSerially(samples[part*len(samples)/parts : (part+1)*len(samples)/parts])
		})
	}
	group.Wait()
	for _, other := range counted[1:] {
		for i := range other {
			for bin := range Bins {
				counted[0][i][bin].add(other[i][bin])
			}
		}
	}
	return counted[0]
}

func (g *grower) countSerially(samples []sample) histogram {
	h := make(histogram, len(g.features))
	for _, s := range samples {
		row := g.table.Row(int(s.row))
		for i, feature := range g.features {
			h[i][row[feature]%Bins].add(s.gradient)
		}
	}
	return h
}

func (g *grower) findSplit(l *leaf) {
	for _, bin := range l.histogram[0] {
		l.total.add(bin)
	}
	worth := func(side Gradient) float32 { return side.First * side.First / (side.Second + g.shape.Ridge) }
	try := func(left Gradient, split Split) {
		right := l.total.minus(left)
		if left.Second < g.shape.MinWeight || right.Second < g.shape.MinWeight {
			return
		}
		if gain := worth(left) + worth(right) - worth(l.total); gain > l.gain {
			l.gain, l.best = gain, split
		}
	}
	for i, feature := range g.features {
		var below Gradient
		for value, bin := range l.histogram[i] {
			below.add(bin)
			try(below, Split{Feature: feature, Value: uint8(value)})
			try(bin, Split{Feature: feature, Value: uint8(value), Equal: true})
		}
	}
}

// divide splits a leaf. Only the smaller side is counted: the other is what remains of the parent.
func (g *grower) divide(l *leaf, index int) (left, right *leaf) {
	var others []sample
	kept := l.samples[:0]
	for _, s := range l.samples {
		if l.best.goesLeft(g.table.Row(int(s.row))) {
			kept = append(kept, s)
		} else {
			others = append(others, s)
		}
	}
	left, right = &leaf{samples: kept, parent: index, isLeft: true}, &leaf{samples: others, parent: index}
	small, large := left, right
	if len(others) < len(kept) {
		small, large = right, left
	}
	small.histogram, large.histogram = g.count(small.samples), l.histogram
	for i := range large.histogram {
		for bin := range Bins {
			large.histogram[i][bin] = large.histogram[i][bin].minus(small.histogram[i][bin])
		}
	}
	g.findSplit(left)
	g.findSplit(right)
	return left, right
}
