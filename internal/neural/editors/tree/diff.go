package tree

// Differ finds gold scripts. Every action costs 1, and the trees are compared from the root down.
type Differ struct {
	// Copies lets one action insert a subtree of the original.
	Copies bool
	// Replaces lets a node's type and value be set in place.
	Replaces bool
	// Naive pairs children by position instead of aligning them, so that deleting one statement
	// rewrites each later one into the next.
	Naive bool
}

// Script returns the actions that turn a into b, ending with Stop. Unless the differ is naive, none is shorter.
func (d Differ) Script(a, b *Node) []Action {
	s := scriptWriter{Differ: d, originals: map[uint64]*Node{}}
	if d.Copies {
		for _, spot := range a.Flatten()[1:] {
			if len(spot.Children) > 0 && s.originals[spot.hash] == nil {
				s.originals[spot.hash] = spot.Node
			}
		}
	}
	s.edit(a, b, 0)
	return append(s.script, Action{Op: Stop})
}

type scriptWriter struct {
	Differ
	originals map[uint64]*Node
	script    []Action
}

const never = 1 << 28

func (s *scriptWriter) insertCost(y *Node) int {
	if !s.Copies {
		return y.Size()
	}
	cost := 1
	if s.originals[y.hash] == nil {
		for _, child := range y.Children {
			cost += s.insertCost(child)
		}
	}
	return cost
}

// relabelCost is the cost of giving x the type and value of y.
func (s *scriptWriter) relabelCost(x, y *Node) int {
	cost := 0
	if x.Type != y.Type {
		cost++
	}
	if x.Value != y.Value {
		cost++
	}
	if cost > 0 && (!s.Replaces || x.Class() != y.Class()) {
		return never
	}
	return cost
}

func (s *scriptWriter) distance(x, y *Node) int {
	if x.hash == y.hash {
		return 0
	}
	cost := s.relabelCost(x, y)
	if cost < never && len(x.Children)+len(y.Children) > 0 {
		cost += s.align(x.Children, y.Children)[0].cost
	}
	return cost
}

type move uint8

const (
	drop move = iota
	add
	pair
)

type cell struct {
	cost int
	move move
}

// align returns the table whose cell i*(len(ys)+1)+j says how best to edit xs[i:] into ys[j:].
func (s *scriptWriter) align(xs, ys []*Node) []cell {
	width := len(ys) + 1
	table := make([]cell, (len(xs)+1)*width)
	for j := len(ys); j >= 0; j-- {
		insert := never
		if j < len(ys) {
			insert = s.insertCost(ys[j])
		}
		for i := len(xs); i >= 0; i-- {
			at, best := i*width+j, cell{cost: never}
			if i < len(xs) {
				best = cell{table[at+width].cost + 1, drop}
			} else if j == len(ys) {
				continue
			}
			// Without copies, adding comes first, while the values of what will go can still be pointed at.
			if j < len(ys) {
				if cost := table[at+1].cost + insert; cost < best.cost || cost == best.cost && !s.Copies {
					best = cell{cost, add}
				}
			}
			if i < len(xs) && j < len(ys) && table[at+width+1].cost < best.cost {
				if cost := table[at+width+1].cost + s.distance(xs[i], ys[j]); cost < best.cost {
					best = cell{cost, pair}
				}
			}
			table[at] = best
		}
	}
	return table
}

// moves returns what to do next, given how many children of x and of y are dealt with.
func (s *scriptWriter) moves(x, y *Node) func(i, j int) move {
	if !s.Naive {
		table := s.align(x.Children, y.Children)
		return func(i, j int) move { return table[i*(len(y.Children)+1)+j].move }
	}
	return func(i, j int) move {
		switch {
		case j == len(y.Children) || i < j && i < len(x.Children):
			return drop
		case i == len(x.Children) || s.relabelCost(x.Children[i], y.Children[j]) == never:
			return add
		}
		return pair
	}
}

// edit writes the actions for x, which has the number at. They run from left to right, so all before it is final.
func (s *scriptWriter) edit(x, y *Node, at int) {
	if x.hash == y.hash {
		return
	}
	if x.Type != y.Type {
		s.script = append(s.script, Action{Op: SetType, At: at, Node: y})
	}
	if x.Value != y.Value {
		s.script = append(s.script, Action{Op: SetValue, At: at, Node: y})
	}
	moveAt, next := s.moves(x, y), at+1
	for i, j := 0, 0; i < len(x.Children) || j < len(y.Children); {
		switch moveAt(i, j) {
		case drop:
			s.script = append(s.script, Action{Op: Delete, At: next})
			i++
			continue
		case add:
			s.insert(y.Children[j], at, j, next)
		case pair:
			s.edit(x.Children[i], y.Children[j], next)
			i++
		}
		next, j = next+y.Children[j].Size(), j+1
	}
}

// insert writes the actions that build y, which will have the number at.
func (s *scriptWriter) insert(y *Node, parent, place, at int) {
	if original := s.originals[y.hash]; original != nil {
		s.script = append(s.script, Action{Insert, parent, place, original})
		return
	}
	s.script = append(s.script, Action{Insert, parent, place, New(y.Type, y.Value)})
	next := at + 1
	for i, child := range y.Children {
		s.insert(child, at, i, next)
		next += child.Size()
	}
}
