package edit

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Diff returns the cheapest script that turns a into b, among those that align the two trees from the
// root down. Deleting or copying a subtree is one step and adding a token is another; size breaks ties.
func Diff(a, b *syntax.Function) Script {
	d := newDiffer(a, b)
	d.emit(a.Nodes[0], b.Nodes[0])
	d.markMoves()
	return d.script
}

// Hunk is a place where two functions differ, with the smallest pair of nodes around it.
type Hunk struct {
	Op            Op
	Before, After *syntax.Node
}

// Hunks is like Diff, and also says which nodes correspond at each operation.
func Hunks(a, b *syntax.Function) []Hunk {
	d := newDiffer(a, b)
	d.emit(a.Nodes[0], b.Nodes[0])
	for i := range d.hunks {
		d.hunks[i].Op = d.script[i]
	}
	return d.hunks
}

const (
	stepCost = 16
	// Past these many comparisons only equal subtrees are matched, and past maxCells in one list none
	// are: the script stays right, and may be longer than it need be.
	maxWork  = 4_000_000
	maxCells = 4_000_000
)

// item is one child of a node: a subtree, a token of the node's own, or a whole directive.
type item struct {
	syntax.Span
	node *syntax.Node
	hash uint64
}

type side struct {
	*syntax.Function
	hasher *Hasher
	known  [][]item // by node
}

func newSide(f *syntax.Function) side {
	return side{f, NewHasher(f.Tokens), make([][]item, len(f.Nodes))}
}

func (s side) items(n *syntax.Node) []item {
	if s.known[n.ID] != nil {
		return s.known[n.ID]
	}
	items := make([]item, 0, 2*len(n.Children)+2)
	add := func(span syntax.Span, node *syntax.Node) {
		items = append(items, item{span, node, s.hasher.Span(span)})
	}
	at := n.First
	tokensUpTo := func(end int) {
		for at < end {
			next := at + 1
			for next < end && s.Tokens[at].InDirective && s.Tokens[next].InDirective &&
				!s.Tokens[next].StartsDirective {
				next++
			}
			add(syntax.Span{First: at, End: next}, nil)
			at = next
		}
	}
	for _, child := range n.Children {
		if child.First >= at && child.Len() > 0 {
			tokensUpTo(child.First)
			add(child.Span, child)
			at = child.End
		}
	}
	tokensUpTo(n.End)
	s.known[n.ID] = items
	return items
}

type differ struct {
	a, b     side
	subtrees map[uint64]*syntax.Node // of a, by hash; the first of equals
	distance map[[2]int32]int
	inserts  []int // the cost of inserting each node of b; 0 until it is known
	work     int
	script   Script
	hunks    []Hunk
}

func newDiffer(a, b *syntax.Function) *differ {
	d := &differ{
		a: newSide(a), b: newSide(b),
		subtrees: make(map[uint64]*syntax.Node, len(a.Nodes)), distance: map[[2]int32]int{},
		inserts: make([]int, len(b.Nodes)),
	}
	for i := len(a.Nodes) - 1; i > 0; i-- {
		if n := a.Nodes[i]; n.Len() > 1 && a.Plain(n.Span) {
			d.subtrees[d.a.hasher.Span(n.Span)] = n
		}
	}
	return d
}

// original returns the subtree of a that an item of b can be copied from, or nil.
func (d *differ) original(it item) *syntax.Node {
	if n := d.subtrees[it.hash]; it.node != nil && n != nil &&
		syntax.SameTokens(d.a.TokensOf(n.Span), d.b.TokensOf(it.Span)) {
		return n
	}
	return nil
}

func deleteCost(it item) int { return stepCost + it.Len() }

func (d *differ) insertCost(it item) int {
	if it.node == nil || it.Len() == 1 {
		return stepCost + it.Len()
	}
	if d.inserts[it.node.ID] == 0 {
		cost := stepCost + it.Len()
		if d.original(it) == nil {
			cost = 0
			for _, child := range d.b.items(it.node) {
				cost += d.insertCost(child)
			}
		}
		d.inserts[it.node.ID] = cost
	}
	return d.inserts[it.node.ID]
}

func (d *differ) equal(x, y item) bool {
	return x.hash == y.hash && syntax.SameTokens(d.a.TokensOf(x.Span), d.b.TokensOf(y.Span))
}

const unmatched = 1 << 40

// matchCost is the cost of editing x into y in place.
func (d *differ) matchCost(x, y item) int {
	if d.equal(x, y) {
		return 0
	}
	if x.node == nil || y.node == nil || x.node.Kind != y.node.Kind || x.Len() == 1 {
		return unmatched
	}
	key := [2]int32{x.node.ID, y.node.ID}
	cost, known := d.distance[key]
	if !known {
		if d.work > maxWork {
			return unmatched
		}
		xs, ys := d.differing(x.node, y.node)
		cost = d.align(xs, ys)[0]
		d.distance[key] = cost
	}
	return cost
}

// differing returns the children of two nodes without those that are equal at either end.
func (d *differ) differing(x, y *syntax.Node) (xs, ys []item) {
	xs, ys = d.a.items(x), d.b.items(y)
	for len(xs) > 0 && len(ys) > 0 && d.equal(xs[0], ys[0]) {
		xs, ys = xs[1:], ys[1:]
	}
	for len(xs) > 0 && len(ys) > 0 && d.equal(xs[len(xs)-1], ys[len(ys)-1]) {
		xs, ys = xs[:len(xs)-1], ys[:len(ys)-1]
	}
	return xs, ys
}

// align returns the table whose cell i*(len(ys)+1)+j is the cost of editing xs[i:] into ys[j:].
func (d *differ) align(xs, ys []item) []int {
	if len(xs)*len(ys) > maxCells {
		return []int{unmatched}
	}
	d.work += len(xs) * len(ys)
	width := len(ys) + 1
	table := make([]int, (len(xs)+1)*width)
	before, most := d.bounds(xs, ys)
	for i := len(xs); i >= 0; i-- {
		for j := len(ys); j >= 0; j-- {
			best := 0
			switch at := i*width + j; {
			case i < len(xs) && j < len(ys):
				best = min(table[at+width]+deleteCost(xs[i]), table[at+1]+d.insertCost(ys[j]))
				if rest := table[at+width+1]; rest+leastCost(xs[i], ys[j]) < best &&
					(before == nil || before[at]+leastCost(xs[i], ys[j])+rest <= most) {
					best = min(best, rest+d.matchCost(xs[i], ys[j]))
				}
			case i < len(xs):
				best = table[at+width] + deleteCost(xs[i])
			case j < len(ys):
				best = table[at+1] + d.insertCost(ys[j])
			}
			table[i*width+j] = best
		}
	}
	return table
}

// leastCost is a lower bound of matchCost that needs no recursion.
func leastCost(x, y item) int {
	if x.hash == y.hash {
		return 0
	}
	return stepCost + max(x.Len()-y.Len(), y.Len()-x.Len())
}

// bounds lets align skip the comparisons that no cheapest script can use. It returns a lower bound of
// the cost of reaching each cell, and the cost of a script that matches only equal items.
func (d *differ) bounds(xs, ys []item) (least []int, most int) {
	if len(xs)*len(ys) < 16 {
		return nil, 0
	}
	width := len(ys) + 1
	least, plain := make([]int, (len(xs)+1)*width), make([]int, (len(xs)+1)*width)
	for at := 1; at < len(least); at++ {
		i, j := at/width-1, at%width-1
		least[at], plain[at] = unmatched, unmatched
		if i >= 0 {
			least[at], plain[at] = least[at-width]+deleteCost(xs[i]), plain[at-width]+deleteCost(xs[i])
		}
		if j >= 0 {
			cost := d.insertCost(ys[j])
			least[at], plain[at] = min(least[at], least[at-1]+cost), min(plain[at], plain[at-1]+cost)
		}
		if i >= 0 && j >= 0 {
			least[at] = min(least[at], least[at-width-1]+leastCost(xs[i], ys[j]))
			if xs[i].hash == ys[j].hash {
				plain[at] = min(plain[at], plain[at-width-1])
			}
		}
	}
	return least, plain[len(plain)-1]
}
