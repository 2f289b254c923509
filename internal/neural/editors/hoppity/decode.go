package hoppity

import (
	"strconv"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/neuraleditor"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// state is a program, and the next step as far as it is chosen.
type state struct {
	program
	number, stage int
	step          step
	// control is the controller's state before this step. It, nodes and whole are set when the location is weighed.
	control, nodes, whole *neural.Floats
	rows                  []int32
	// before is the state in which the last step was complete.
	before *state
}

type decoder struct {
	*network
	machine *neural.Machine
}

func (n *network) Decode(m *neural.Machine, function *tree.Node) ([]neuraleditor.Output, error) {
	if function.Size() > neuraleditor.MaxNodes {
		return nil, nil
	}
	paths, err := neural.Search(decoder{n, m}, &state{
		program: newProgram(function.Flatten()), control: neural.Zeros(1, n.Width),
	}, n.Beam)
	return neuraleditor.Outputs(paths, func(s *state) []string { return s.Flat[0].Words() }), err
}

// look takes in the last step, and encodes the program that it left.
func (d decoder) look(s *state) (err error) {
	if s.before != nil {
		if s.control, err = d.ask(s.before, stages); err != nil {
			return err
		}
	}
	feed := &neural.Feed{}
	length := neural.Bucket(s.size())
	programs, all := newGraphs(feed, pattern.LoadOfOne(length)), feed.Choice(1, length, length, 1)
	s.rows = d.addGraphs(programs, pattern.MessagePlan(d.adjacencyOf(s.program)))[0]
	all.Offer(0, s.rows)
	results, err := d.machine.Run(neural.Program{Name: "look", Feed: feed, Build: func(g *neural.Graph) []*neural.Node {
		nodes, whole := d.encode(g, programs, all)
		return []*neural.Node{nodes, whole}
	}})
	if err == nil {
		s.nodes, s.whole, s.before = results[0], results[1], nil
	}
	return err
}

// ask returns the probabilities at a stage, or the controller's state after the last.
func (d decoder) ask(s *state, stage int) (*neural.Floats, error) {
	feed := &neural.Feed{}
	feed.Add(s.nodes, s.whole, s.control)
	length := neural.Bucket(s.size())
	// Most functions have few values and short lists of children, and each costs as much to score as a location.
	few := neural.Power(max(len(s.values), len(s.Flat[s.step[atLocation]].Children)+1), length/4, 4)
	chosen := d.newChoices(feed, neural.BatchShape{Count: 1, Steps: 1, Length: length}, neuraleditor.Loads{
		Steps: 1, Nodes: length, Pointers: [2]int{few, few},
	})
	d.setChoices(chosen, chosen.steps.Add(1), s.program, s.rows, s.step, s.number)
	results, err := d.machine.Run(neural.Program{Name: "ask" + strconv.Itoa(stage), Feed: feed,
		Build: func(g *neural.Graph) []*neural.Node {
			answer := d.follow(g, chosen, g.In(s.nodes), g.In(s.whole), g.In(s.control))[stage]
			if stage < stages {
				answer = d.choose(g, chosen, stage, answer, g.In(s.nodes))
			}
			return []*neural.Node{answer}
		}})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func (d decoder) Weigh(states []*state) ([][]float32, error) {
	return neural.WeighEach(states, d.weigh)
}

func (d decoder) weigh(s *state) ([]float32, error) {
	if s.stage == atLocation {
		if err := d.look(s); err != nil {
			return nil, err
		}
	}
	p, err := d.ask(s, s.stage)
	if err != nil {
		return nil, err
	}
	if s.stage == atType || s.stage == atValue {
		p.Data[neural.Unknown] = 0
	}
	return p.Data, nil
}

func (d decoder) Take(before *state, choice int) (*state, bool) {
	s := *before
	s.step[s.stage] = choice
	for s.stage++; s.stage < stages; s.stage++ {
		if d.needs(s.step, s.stage) {
			return &s, false
		}
	}
	edited := s.Flat[0].Apply(d.actionOf(s.program, s.step))
	return &state{program: newProgram(edited.Flatten()), number: s.number + 1, before: &s},
		s.step.operator() == tree.Stop || s.number+1 >= d.MaxEdits
}
