package graph2edit

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// The stages of an action.
const (
	atOperator = iota
	atPosition
	atContent
)

// state is a tree, and the next action as far as it is chosen.
type state struct {
	flat                            tree.Flat
	step, stage, operator, position int
	// nodes, output and cell are those of the step before until the stage atOperator is weighed.
	nodes, output, cell *neural.Floats
	rows                []int32
}

type decoder struct {
	*network
	machine *neural.Machine
	original
	length           int
	from             sources
	read, firstNodes *neural.Floats
}

func (n *network) Decode(m *neural.Machine, function *tree.Node) ([]neuraleditor.Output, error) {
	if function.Size() > neuraleditor.MaxNodes {
		return nil, nil
	}
	d := &decoder{network: n, machine: m, original: newOriginal(function)}
	d.length = neural.Bucket(max(len(d.flat), lengthFor(d.leaves)))
	feed := &neural.Feed{}
	tokens := feed.Sequences(1, wordCapacity(d.length))
	tokens.Set(0, n.words.Indices(d.leaves))
	read, err := m.Run(neural.Program{Name: "read", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		return []*neural.Node{n.read(g, tokens)}
	}})
	if err != nil {
		return nil, err
	}
	d.read, d.from.leaves = read[0], tokens.Rows(0, len(d.leaves))
	paths, err := neural.Search(d, &state{
		flat: d.flat, output: neural.Zeros(1, n.controlWidth()), cell: neural.Zeros(1, n.controlWidth()),
	}, n.Beam)
	return neuraleditor.Outputs(paths, func(s *state) []string { return s.flat[0].Words() }), err
}

func (d *decoder) lengthFor(s *state) int { return max(d.length, neural.Bucket(len(s.flat))) }

// look encodes a state's tree and moves the controller on.
func (d *decoder) look(s *state) error {
	feed := &neural.Feed{}
	feed.Add(d.read, s.output, s.cell)
	length := d.lengthFor(s)
	trees, whole := newForest(feed, pattern.LoadOfOne(length)), feed.Choice(1, length, length, 1)
	s.rows = d.plant(trees, pattern.MessagePlan(d.adjacencyOf(s.flat)), d.from.leaves)[0]
	whole.Offer(0, s.rows)
	results, err := d.machine.Run(neural.Program{Name: "look", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		nodes := d.encode(g, trees, g.In(d.read))
		_, memory := d.control(g, g.Mean(whole, nodes), neural.Memory{Output: g.In(s.output), Cell: g.In(s.cell)})
		return []*neural.Node{nodes, memory.Output, memory.Cell}
	}})
	if err != nil {
		return err
	}
	s.nodes, s.output, s.cell = results[0], results[1], results[2]
	if s.step == 0 {
		d.firstNodes, d.from.subtrees = s.nodes.Clone(), s.rows
	}
	return nil
}

func (d *decoder) Weigh(states []*state) ([][]float32, error) {
	return neural.WeighEach(states, d.weigh)
}

func (d *decoder) weigh(s *state) ([]float32, error) {
	if s.stage == atOperator {
		if err := d.look(s); err != nil {
			return nil, err
		}
	}
	feed := &neural.Feed{}
	feed.Add(d.read, d.firstNodes, s.nodes, s.output)
	load := neuraleditor.Loads{Steps: 1, Nodes: d.lengthFor(s), Pointers: [2]int{wordCapacity(d.length), d.length}}
	chosen := newChoices(feed, load, load.Nodes, d.length)
	d.setChoices(chosen, 0, s.flat, s.rows, s.step, s.operator, s.position)
	chosen.leaves.Offer(0, d.from.leaves)
	chosen.offerSubtrees(0, d.original, d.from.subtrees)
	results, err := d.machine.Run(neural.Program{Name: "choose" + strconv.Itoa(s.stage), Feed: feed,
		Build: func(g *neural.Graph) []*neural.Node {
			p := d.choose(g, chosen, g.In(s.output), g.In(s.nodes), g.In(d.read), g.In(d.firstNodes))
			return p[s.stage : s.stage+1]
		}})
	if err != nil {
		return nil, err
	}
	if s.stage == atContent {
		return d.contents(s.operator, results[0].Data), nil
	}
	return results[0].Data, nil
}

// contents keeps the contents that an operator can insert, each with the probability of all its routes.
func (d *decoder) contents(operator int, p []float32) []float32 {
	summed := make([]float32, len(p))
	if operator == copySubtree {
		first := map[uint64]int{}
		for i, spot := range d.flat {
			if first[spot.Hash()] == 0 {
				first[spot.Hash()] = d.firstSubtree(d.length) + i
			}
			summed[first[spot.Hash()]] += p[d.firstSubtree(d.length)+i]
		}
		return summed
	}
	copy(summed, p[:d.firstLeaf()])
	summed[neural.Unknown] = 0
	d.words.PoolCopies(summed[d.firstWord():], d.leaves, p[d.firstLeaf():])
	return summed
}

func (d *decoder) content(choice int) *tree.Node {
	switch {
	case choice < d.firstWord():
		return tree.New(d.types.Word(choice), "")
	case choice < d.firstSubtree(d.length):
		return tree.Leaf(d.words.WordOrCopy(choice-d.firstWord(), d.leaves))
	}
	return d.flat[choice-d.firstSubtree(d.length)].Node
}

func (d *decoder) Take(before *state, choice int) (*state, bool) {
	s := *before
	action := tree.Action{Op: tree.Delete, At: choice / slots}
	switch s.stage++; {
	case before.stage == atOperator:
		s.operator = choice
		return &s, choice == stop
	case before.stage == atPosition && s.operator != remove:
		s.position = choice
		return &s, false
	case before.stage == atContent:
		action = tree.Action{Op: tree.Insert, Node: d.content(choice)}
		action.At, action.Place = placeOf(s.flat, s.position)
	}
	s.flat, s.step, s.stage, s.position = s.flat[0].Apply(action).Flatten(), s.step+1, atOperator, 0
	// Copies could otherwise make a tree of any size.
	return &s, s.step >= d.MaxEdits || len(s.flat) > 2*d.length+d.MaxEdits
}
