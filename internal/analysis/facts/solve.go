package facts

import "github.com/flawgraft/flawgraft/internal/c/project"

// Solver takes the surveys of a project one by one, and keeps of each only what can change a fact.
type Solver struct {
	solution *Solution
	isOpen   func(project.ID) bool
	nodes    chunks[node]
	edges    chunks[edge]
	// duties counts those who have each duty, and claims has the relations that none of them had failed to claim when
	// one last did.
	duties  map[Key]int32
	claims  map[Key]claimed
	targets []Target
	// hooks lists the places that are called through, and isLinked says which of them hold a function.
	hooks    []Key
	isLinked map[Key]bool
	// outgoing lists the edges from each node, from firstOut[node] to firstOut[node+1].
	outgoing, firstOut []int32
}

// node is what the solver needs of a place, beside its fact.
type node struct {
	key       Key
	isWritten bool
	// steps counts how often a flow that adds or multiplies has changed its fact.
	steps uint8
}

// edge is a [Flow] between numbered nodes.
type edge struct {
	from, to int32
	limit    Interval
	offset   int32
	times    int16
	how      Transfer
	checked  Sides
	function project.ID
	at       int32
}

type claimed struct {
	duty  Key
	count int32
}

// NewSolver starts on a project. isOpen says whether a function is known to have callers that no survey shows. Its
// answer may turn to true until [Solver.Solve] is called.
func NewSolver(isOpen func(project.ID) bool) *Solver {
	s := &Solver{
		solution: &Solution{at: map[Key]int32{}, demands: map[Key][]Demand{}}, isOpen: isOpen,
		duties: map[Key]int32{}, claims: map[Key]claimed{}, isLinked: map[Key]bool{},
	}
	s.fact(s.node(0)).Range = Everything
	for _, cause := range Causes {
		*s.fact(s.node(Origin(cause))) = originFact(cause)
	}
	return s
}

// Solve returns the facts, which depend on the order in which the surveys were added.
func (s *Solver) Solve() *Solution {
	s.keepRelations()
	s.index()
	s.linkTargets()
	s.index()
	s.seed()
	s.spread()
	s.keepTrails()
	return s.solution
}

func (s *Solver) fact(node int32) *Fact { return s.solution.facts.at(node) }

func (s *Solver) node(key Key) int32 {
	at, found := s.solution.at[key]
	if !found {
		at = s.solution.facts.add(Fact{})
		s.solution.at[key] = s.nodes.add(node{key: key})
	}
	return at
}

func (s *Solver) link(f *Flow) {
	from, to := s.node(f.From), s.node(f.To)
	s.nodes.at(to).isWritten = true
	// Most flows bring a constant or a range, which never changes and leaves no trail.
	if f.How == Bounds || f.From == Origin(Literal) && f.Times == 1 && f.Offset == 0 {
		s.fact(to).receive(f, s.fact(from))
	} else {
		s.edges.add(edge{from, to, f.Limit, f.Offset, f.Times, f.How, f.Checked, f.Function, f.At})
	}
}

// Add takes the next survey.
func (s *Solver) Add(survey *Survey) {
	s.addClaims(survey)
	for i := range survey.Flows {
		if f := &survey.Flows[i]; f.How != Bounds || f.To.kind() != relation || s.claims[f.To].count > 0 {
			s.link(f)
		}
	}
	for _, u := range survey.Uses {
		if count := &s.fact(s.node(u.Place)).Uses[u.Use]; *count < 1<<8-1 {
			*count++
		}
	}
	const mostDemands = 8
	for _, d := range survey.Demands {
		if demands := s.solution.demands; len(demands[d.Field]) < mostDemands {
			demands[d.Field] = append(demands[d.Field], d)
		}
	}
	s.targets = append(s.targets, survey.Targets...)
	for _, hook := range survey.Hooks {
		if _, isKnown := s.isLinked[hook]; !isKnown {
			s.isLinked[hook], s.hooks = false, append(s.hooks, hook)
		}
	}
}

func (s *Solver) addClaims(survey *Survey) {
	for _, duty := range survey.Duties {
		s.duties[duty]++
	}
	for _, c := range survey.Claims {
		if own := (claimed{c.Duty, s.claims[c.Relation].count + 1}); s.isKept(own) {
			s.claims[c.Relation] = own
		} else {
			delete(s.claims, c.Relation)
		}
	}
}

// isKept reports whether all who have a relation's duty have claimed it so far.
func (s *Solver) isKept(c claimed) bool {
	return c.count == s.duties[c.duty] && (c.duty.kind() != function || !s.isOpen(c.duty.id()))
}

func (s *Solver) keepRelations() {
	for relation, c := range s.claims {
		if at, found := s.solution.at[relation]; found {
			s.fact(at).IsKept = s.isKept(c)
		}
	}
	s.claims, s.duties = nil, nil
}

// index sorts the edges by the node that they leave.
func (s *Solver) index() {
	s.firstOut, s.outgoing = make([]int32, s.nodes.count+2), make([]int32, s.edges.count)
	for i := range s.edges.count {
		s.firstOut[s.edges.at(i).from+2]++
	}
	for i := 1; i < len(s.firstOut); i++ {
		s.firstOut[i] += s.firstOut[i-1]
	}
	for i := range s.edges.count {
		next := &s.firstOut[s.edges.at(i).from+1]
		s.outgoing[*next] = i
		*next++
	}
}

func (s *Solver) from(node int32) []int32 { return s.outgoing[s.firstOut[node]:s.firstOut[node+1]] }

// seed gives the nodes what no flow brings: what unknown callers and writers may put there.
func (s *Solver) seed() {
	for at := range s.nodes.count {
		switch f, n := s.fact(at), s.nodes.at(at); n.key.kind() {
		case origin:
		case field:
			// Objects start as zeros, and a store through a pointer of unknown type may be to any field of its name.
			f.Range = f.Range.Hull(Between(0, 0))
			if untyped, found := s.solution.at[n.key.untyped()]; found && s.nodes.at(untyped).isWritten {
				f.Range = Everything
			}
			if !n.isWritten {
				counts := f.Uses
				*f = originFact(Foreign)
				f.Uses = counts
			}
		case parameter:
			if !n.isWritten {
				*f = originFact(Foreign)
			} else if s.isOpen(n.key.id()) {
				f.Range = Everything
			}
		default:
			if !f.IsKept {
				f.Range = Everything
			}
		}
	}
}

// patience is how many steps a node takes before they are widened, so that counting around a cycle ends.
const patience = 12

func (s *Solver) spread() {
	queue, isQueued := make([]int32, s.nodes.count), make([]bool, s.nodes.count)
	for at := range queue {
		queue[at], isQueued[at] = int32(at), true
	}
	for next := []int32(nil); len(queue) > 0; queue, next = next, queue[:0] {
		for _, node := range queue {
			isQueued[node] = false
			for _, at := range s.from(node) {
				if to := s.edges.at(at).to; s.pass(at) && !isQueued[to] {
					next, isQueued[to] = append(next, to), true
				}
			}
		}
	}
}

// pass sends facts along an edge, and reports whether they were news.
func (s *Solver) pass(at int32) bool {
	e := s.edges.at(at)
	flow := Flow{Limit: e.limit, Offset: e.offset, Times: e.times, How: e.how, Checked: e.checked}
	to, from := s.fact(e.to), *s.fact(e.from)
	isStep := (e.how == Exact || e.how == Copy) && (e.offset != 0 || e.times != 1)
	if isStep && (e.from == e.to || s.nodes.at(e.to).steps == patience) {
		from.widen(&flow, e.from == e.to)
	}
	c := to.receive(&flow, &from)
	if c.any && isStep && s.nodes.at(e.to).steps < patience {
		s.nodes.at(e.to).steps++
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
