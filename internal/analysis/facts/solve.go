package facts

import "github.com/flawgraft/flawgraft/internal/c/project"

// solver holds the graph while facts spread over it.
type solver struct {
	*Solution
	keys  []Key
	edges []edge
	// outgoing lists the edges from each node, from firstOut[node] to firstOut[node+1].
	outgoing, firstOut []int32
	// steps counts how often a flow that adds or multiplies has changed each node's fact.
	steps []uint8
}

// edge is a flow between numbered nodes.
type edge struct {
	*Flow
	from, to int32
}

// Solve joins the surveys of a project. isOpen says whether a function may have callers that none of them shows. The
// result depends on the order of the surveys.
func Solve(surveys []*Survey, isOpen func(project.ID) bool) *Solution {
	s := &solver{Solution: &Solution{at: map[Key]int32{}, demands: map[Key][]Demand{}}}
	s.node(0)
	for _, cause := range Causes {
		s.facts[s.node(Origin(cause))] = originFact(cause)
	}
	s.facts[0].Range = Everything
	total := 0
	for _, survey := range surveys {
		total += len(survey.Flows)
	}
	s.edges = make([]edge, 0, total)
	for _, survey := range surveys {
		s.add(survey)
	}
	s.index()
	s.linkTargets(surveys)
	s.index()
	s.seed(surveys, func(callee Key) bool {
		return callee.kind() == function && isOpen(callee.id())
	})
	s.spread()
	s.keepTrails()
	return s.Solution
}

func (s *solver) node(key Key) int32 {
	at, found := s.at[key]
	if !found {
		at = int32(len(s.facts))
		s.at[key], s.keys, s.facts = at, append(s.keys, key), append(s.facts, Fact{})
	}
	return at
}

func (s *solver) link(flow *Flow) {
	s.edges = append(s.edges, edge{flow, s.node(flow.From), s.node(flow.To)})
}

func (s *solver) add(survey *Survey) {
	for i := range survey.Flows {
		s.link(&survey.Flows[i])
	}
	for _, u := range survey.Uses {
		at := s.node(u.Place)
		if count := &s.facts[at].Uses[u.Use]; *count < 1<<8-1 {
			*count++
		}
	}
	const mostDemands = 8
	for _, d := range survey.Demands {
		if len(s.demands[d.Field]) < mostDemands {
			s.demands[d.Field] = append(s.demands[d.Field], d)
		}
	}
}

// index sorts the edges by the node that they leave.
func (s *solver) index() {
	s.firstOut, s.outgoing = make([]int32, len(s.facts)+2), make([]int32, len(s.edges))
	for _, e := range s.edges {
		s.firstOut[e.from+2]++
	}
	for i := 1; i < len(s.firstOut); i++ {
		s.firstOut[i] += s.firstOut[i-1]
	}
	for i, e := range s.edges {
		s.outgoing[s.firstOut[e.from+1]] = int32(i)
		s.firstOut[e.from+1]++
	}
}

func (s *solver) from(node int32) []int32 { return s.outgoing[s.firstOut[node]:s.firstOut[node+1]] }

// seed gives the nodes what no flow brings: what unknown callers and writers may put there.
func (s *solver) seed(surveys []*Survey, isOpen func(callee Key) bool) {
	s.keepRelations(surveys, isOpen)
	isWritten := make([]bool, len(s.facts))
	for _, e := range s.edges {
		isWritten[e.to] = true
	}
	for at, key := range s.keys {
		switch f := &s.facts[at]; key.kind() {
		case origin:
		case field:
			// Objects start as zeros, and a store through a pointer of unknown type may be to any field of its name.
			f.Range = Between(0, 0)
			if untyped, found := s.at[key.untyped()]; found && isWritten[untyped] {
				f.Range = Everything
			}
			if !isWritten[at] {
				counts := f.Uses
				*f = originFact(Foreign)
				f.Uses = counts
			}
		case parameter:
			if !isWritten[at] {
				*f = originFact(Foreign)
			} else if isOpen(Function(key.id())) {
				f.Range = Everything
			}
		default:
			if !f.IsKept {
				f.Range = Everything
			}
		}
	}
}

func (s *solver) keepRelations(surveys []*Survey, isOpen func(callee Key) bool) {
	duties, claims := map[Key]int32{}, map[Key]int32{}
	for _, survey := range surveys {
		for _, duty := range survey.Duties {
			duties[duty]++
		}
	}
	for _, survey := range surveys {
		for _, c := range survey.Claims {
			claims[c.Relation]++
			if at, found := s.at[c.Relation]; found && claims[c.Relation] == duties[c.Duty] && !isOpen(c.Duty) {
				s.facts[at].IsKept = true
			}
		}
	}
}

// patience is how many steps a node takes before they are widened, so that counting around a cycle ends.
const patience = 12

func (s *solver) spread() {
	s.steps = make([]uint8, len(s.facts))
	queue, isQueued := make([]int32, len(s.facts)), make([]bool, len(s.facts))
	for at := range queue {
		queue[at], isQueued[at] = int32(at), true
	}
	for next := []int32(nil); len(queue) > 0; queue, next = next, queue[:0] {
		for _, node := range queue {
			isQueued[node] = false
			for _, at := range s.from(node) {
				if to := s.edges[at].to; s.pass(at) && !isQueued[to] {
					next, isQueued[to] = append(next, to), true
				}
			}
		}
	}
}

// pass sends facts along an edge, and reports whether they were news.
func (s *solver) pass(at int32) bool {
	e := s.edges[at]
	to, from := &s.facts[e.to], s.facts[e.from]
	isStep := (e.How == Exact || e.How == Copy) && (e.Offset != 0 || e.Times != 1)
	if isStep && (e.from == e.to || s.steps[e.to] == patience) {
		from.widen(e.Flow, e.from == e.to)
	}
	c := to.receive(e.Flow, &from)
	if c.any && isStep && s.steps[e.to] < patience {
		s.steps[e.to]++
	}
	for cause := range Failure {
		if c.value[cause] {
			s.extendTrail(at, trail{e.to, ofValue, cause})
		}
		if c.content[cause] {
			s.extendTrail(at, trail{e.to, ofContent, cause})
		}
	}
	return c.any
}

// widen gives a fact all the values that repeating a flow leads to.
//
//	if (s->count < 16)
//		s->count++; // from 0, this gives 1 to 16 at once
func (f *Fact) widen(flow *Flow, isCounter bool) {
	sides, further := Below|Above, Everything
	if flow.Times == 1 && flow.Offset > 0 {
		sides, further = Above, Between(0, unbounded)
	} else if flow.Times == 1 {
		sides, further = Below, Between(-unbounded, 0)
	}
	f.Range = f.Range.Plus(further)
	for cause := range f.Seen {
		f.Seen[cause] = f.Seen[cause].Plus(further)
	}
	if isCounter {
		f.Grows |= sides
	}
}
