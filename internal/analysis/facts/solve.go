package facts

import "github.com/flawgraft/flawgraft/internal/c/project"

// Solver takes the surveys of a project one by one, and keeps of each only what can change a fact.
type Solver struct {
	*Solution
	isOpen func(project.ID) bool
	// factAt finds most facts by their hash.
	factAt   map[uint64]int32
	edges    chunks[edge]
	manners  []manner
	mannerAt map[manner]int32
	recent   map[arc]struct{}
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

// edge is a [Flow] between numbered nodes.
type edge struct {
	arc
	function project.ID
	at       int32
}

// arc is all of an edge that decides what it brings.
type arc struct{ from, to, manner int32 }

// manner is what a flow does to a value. Few of them differ.
type manner struct {
	limit   Interval
	offset  int32
	times   int16
	how     Transfer
	checked Sides
}

type claimed struct {
	duty  Key
	count int32
}

// NewSolver starts on a project. isOpen says whether a function is known to have callers that no survey shows. Its
// answer may turn to true until [Solver.Solve] is called.
func NewSolver(isOpen func(project.ID) bool) *Solver {
	s := &Solver{
		Solution: &Solution{demands: map[Key][]Demand{}}, isOpen: isOpen, factAt: map[uint64]int32{},
		mannerAt: map[manner]int32{}, recent: map[arc]struct{}{},
		duties: map[Key]int32{}, claims: map[Key]claimed{}, isLinked: map[Key]bool{},
	}
	s.facts.add(Fact{})
	s.set(s.node(0), unknown)
	for _, cause := range Causes {
		s.set(s.node(Origin(cause)), originFact(cause))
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
	s.outgoing, s.firstOut, s.factAt = nil, nil, nil
	s.keepTrails()
	return s.Solution
}

// set gives a node a fact.
func (s *Solver) set(node int32, f Fact) {
	if f == *s.fact(node) {
		return
	}
	hash := f.hash()
	at, isKnown := s.factAt[hash]
	if !isKnown || *s.facts.at(at) != f {
		at = s.facts.add(f)
		s.factAt[hash] = at
	}
	s.nodes.at(node).fact = at
}

func (s *Solver) link(f *Flow) {
	from, to := s.node(f.From), s.node(f.To)
	s.nodes.at(to).isWritten = true
	// Most flows bring a constant or a range, which never changes and leaves no trail.
	if f.How == Bounds || f.From == Origin(Literal) && f.Times == 1 && f.Offset == 0 {
		own := *s.fact(to)
		own.receive(f, s.fact(from))
		s.set(to, own)
	} else if own := (arc{from, to, s.mannerOf(f)}); !s.isRepeat(own) {
		s.edges.add(edge{own, f.Function, f.At})
	}
}

func (s *Solver) mannerOf(f *Flow) int32 {
	m := manner{f.Limit, f.Offset, f.Times, f.How, f.Checked}
	at, isKnown := s.mannerAt[m]
	if !isKnown {
		at = int32(len(s.manners))
		s.mannerAt[m], s.manners = at, append(s.manners, m)
	}
	return at
}

func (s *Solver) how(e *edge) Transfer { return s.manners[e.manner].how }

// isRepeat reports whether a recent edge brings the same, as those of neighbouring functions often do.
func (s *Solver) isRepeat(a arc) bool {
	const mostRecent = 1 << 15
	if len(s.recent) == mostRecent {
		clear(s.recent)
	}
	before := len(s.recent)
	s.recent[a] = struct{}{}
	return len(s.recent) == before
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
		at := s.node(u.Place)
		f := *s.fact(at)
		f.Uses[u.Use] = min(f.Uses[u.Use], 1<<8-2) + 1
		s.set(at, f)
	}
	const mostDemands = 8
	for _, d := range survey.Demands {
		if len(s.demands[d.Field]) < mostDemands {
			s.demands[d.Field] = append(s.demands[d.Field], d)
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
		if at, found := s.find(relation); found {
			f := *s.fact(at)
			f.IsKept = s.isKept(c)
			s.set(at, f)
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
		f, n := *s.fact(at), s.nodes.at(at)
		switch n.key.kind() {
		case origin:
		case field:
			// Objects start as zeros, and a store through a pointer of unknown type may be to any field of its name.
			f.Range = f.Range.Hull(Between(0, 0))
			if untyped, found := s.find(n.key.untyped()); found && s.nodes.at(untyped).isWritten {
				f.Range = Everything
			}
			if !n.isWritten {
				counts := f.Uses
				f = originFact(Foreign)
				f.Uses = counts
			}
		case parameter:
			if !n.isWritten {
				f = originFact(Foreign)
			} else if s.isOpen(n.key.id()) {
				f.Range = Everything
			}
		default:
			if !f.IsKept {
				f.Range = Everything
			}
		}
		s.set(at, f)
	}
}

// patience is how many steps a node takes before they are widened, so that counting around a cycle ends.
const patience = 12

func (s *Solver) spread() {
	s.trails = make([][2][Failure]int32, s.nodes.count)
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
	m := &s.manners[e.manner]
	flow := Flow{Limit: m.limit, Offset: m.offset, Times: m.times, How: m.how, Checked: m.checked}
	to, from := *s.fact(e.to), *s.fact(e.from)
	isStep := (m.how == Exact || m.how == Copy) && (m.offset != 0 || m.times != 1)
	if isStep && (e.from == e.to || s.nodes.at(e.to).steps == patience) {
		from.widen(&flow, e.from == e.to)
	}
	c := to.receive(&flow, &from)
	if c.any {
		s.set(e.to, to)
	}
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
