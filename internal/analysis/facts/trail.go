package facts

import (
	"iter"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/project"
)

// The two things that can come from outside.
const ofValue, ofContent = 0, 1

// trail is the way by which a cause has come to a node's value or content.
type trail struct {
	node  int32
	part  int
	cause Cause
}

// before returns the trail that a flow from a node continues.
func (t trail) before(node int32, how Transfer) trail {
	t.node = node
	switch how {
	case Loaded, Shared:
		t.part = ofContent
	case Derived, Stored:
		t.part = ofValue
	default:
	}
	return t
}

func (s *Solution) lastStep(t trail) *int32 { return &s.trails[t.node][t.part][t.cause] }

// maxTrail is the most steps that are looked back.
const maxTrail = 64

// extendTrail makes an edge the last step of a trail. One that has brought more replaces the first, unless that would
// close a cycle.
func (s *Solver) extendTrail(at int32, t trail) {
	last := s.lastStep(t)
	for step, back, length := at+1, t, 0; *last != 0 && step != 0; length++ {
		e := s.edges.at(step - 1)
		if back = back.before(e.from, s.how(e)); back == t || length == maxTrail {
			return
		}
		step = *s.lastStep(back)
	}
	*last = at + 1
}

// Step is one flow on the way from where a value enters.
type Step struct {
	// Function and At, a byte of its text, place it.
	Function project.ID
	At       int32
	// Passes is set if it is a call that hands the value on.
	Passes bool

	how  Transfer
	from int32
}

// keepTrails copies the edges that trails use, so that the others can go.
func (s *Solver) keepTrails() {
	kept := make([]int32, s.edges.count+1)
	for node := range s.nodes.count {
		for part := range s.trails[node] {
			for cause := range Failure {
				last := s.lastStep(trail{node, part, cause})
				if *last != 0 && kept[*last] == 0 {
					e := s.edges.at(*last - 1)
					step := Step{e.function, e.at, s.nodes.at(e.to).key.IsParameter(), s.how(e), e.from}
					kept[*last] = s.steps.add(step) + 1
				}
				*last = kept[*last]
			}
		}
	}
}

// mostSteps is the most that are returned of a trail, beside its first.
const mostSteps = 256

// Trail returns the steps by which a cause outside gets to the start of a flow, from where it enters. It leaves out
// the middle of a very long way.
func (s *Solution) Trail(flow *Flow, cause Cause) (steps []Step) {
	node, found := s.find(flow.From)
	if !found {
		return nil
	}
	for t, step := range s.backwards(trail{node, ofValue, cause}.before(node, flow.How)) {
		if len(steps) == mostSteps {
			steps = append(steps, s.entryOf(t))
			break
		}
		steps = append(steps, step)
	}
	slices.Reverse(steps)
	return steps
}

// backwards yields the steps of a trail that have a place, from the last, each with the trail that it ends.
func (s *Solution) backwards(t trail) iter.Seq2[trail, Step] {
	return func(yield func(trail, Step) bool) {
		for *s.lastStep(t) != 0 {
			step := *s.steps.at(*s.lastStep(t) - 1)
			if step.Function != 0 && !yield(t, step) {
				return
			}
			t = t.before(step.from, step.how)
		}
	}
}

// entryOf returns a trail's first step. It remembers that, or a long chain of calls would take quadratic time.
func (s *Solution) entryOf(t trail) (first Step) {
	var passed []trail
	for own, step := range s.backwards(t) {
		if known, isKnown := s.entries.Load(own); isKnown {
			first = known.(Step)
			break
		}
		first, passed = step, append(passed, own)
	}
	for _, own := range passed {
		s.entries.Store(own, first)
	}
	return first
}
