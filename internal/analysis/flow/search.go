package flow

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// searchBudget is the number of steps that one search may visit.
const searchBudget = 1000

// Verdict is what one edge says of a route that is being traced backwards.
type Verdict uint8

// The verdicts.
const (
	Open    Verdict = iota // nothing yet: go on
	Settled                // the route has the property
	Failed                 // the route lacks it
)

// EveryRoute reports whether every route to a step, traced backwards, is Settled before it fails or
// reaches the entry. It is also false when the budget runs out.
func (g *Graph) EveryRoute(to *Step, judge func(Edge) Verdict) bool {
	all, _ := g.routes(to, judge)
	return all
}

// SomeRouteFails is the opposite of EveryRoute, but false too when the budget runs out: it is true only
// when a route without the property was really found.
func (g *Graph) SomeRouteFails(to *Step, judge func(Edge) Verdict) bool {
	all, complete := g.routes(to, judge)
	return !all && complete
}

func (g *Graph) routes(to *Step, judge func(Edge) Verdict) (all, complete bool) {
	var room [16]*Step
	seen := g.borrowVisits()
	defer g.returnVisits(seen)
	stack := append(room[:0], to)
	for budget := searchBudget; len(stack) > 0; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if s == g.Entry {
			return false, true
		}
		for _, edge := range s.Prev {
			if budget--; budget < 0 {
				return false, false
			}
			verdict := judge(edge)
			if verdict == Failed {
				return false, true
			}
			if verdict == Open && seen.counts[edge.From.ID] == 0 {
				seen.add(edge.From)
				stack = append(stack, edge.From)
			}
		}
	}
	return true, true
}

// Walker follows routes forwards, and carries a value of its own along each.
type Walker[T any] struct {
	// Visit sees a step before its definitions take effect, and says whether this route goes on.
	Visit func(s *Step, carried T) (T, bool)
	// Cross, if set, sees an edge that the facts allow, and says whether the route takes it.
	Cross func(edge Edge, carried T) (T, bool)
	// Skip, if set, names the steps that an edit has removed.
	Skip func(s *Step) bool
	// Done ends the walk when it returns true.
	Done func() bool
}

// chosenCase returns the one label that a switch can go to, if the facts give its value as that label spells it.
func (g *Graph) chosenCase(s *Step, facts *Facts) *Step {
	if s.Kind != Choice || s.Node == nil || s.Node.Parent.Kind != syntax.Switch {
		return nil
	}
	for fact := range facts.All() {
		if fact.Order != Equal || fact.Right == nil || fact.leftKey != g.Key(s.Node) {
			continue
		}
		for _, next := range s.Next[:min(len(s.Next), searchBudget)] {
			if label := next.Node; label.Is(syntax.Case, "case") &&
				g.Same(syntax.Span{First: label.First + 1, End: label.End - 1}, fact.Right.Span) {
				return next
			}
		}
	}
	return nil
}

// visitsPerStep lets a step be reached again with other facts, as after a loop's first round.
const visitsPerStep = 3

// Walk explores from a step, nearest steps first, along the edges that the facts do not rule out.
// Facts are updated on the way, so two tests of the same condition are never taken differently.
func (w Walker[T]) Walk(g *Graph, start *Step, facts *Facts, carried T) {
	type route struct {
		step    *Step
		facts   *Facts
		carried T
	}
	visits := g.borrowVisits()
	defer g.returnVisits(visits)
	queue := append(make([]route, 0, 16), route{start, facts, carried})
	for at := 0; at < len(queue) && at < searchBudget; at++ {
		r, s := queue[at], queue[at].step
		if w.Skip == nil || !w.Skip(s) {
			var more bool
			r.carried, more = w.Visit(s, r.carried)
			if w.Done() {
				return
			}
			if !more {
				continue
			}
			r.facts = g.Past(r.facts, s)
		}
		only := g.chosenCase(s, r.facts)
		for branch, next := range s.Next {
			if visits.counts[next.ID] >= visitsPerStep || only != nil && next != only {
				continue
			}
			edge, onward := Edge{s, branch}, route{next, r.facts, r.carried}
			relation := g.Relation(edge)
			if relation != nil && !g.Possible(r.facts, relation) {
				continue
			}
			if w.Cross != nil {
				var taken bool
				if onward.carried, taken = w.Cross(edge, r.carried); !taken {
					continue
				}
			}
			if relation != nil {
				onward.facts = g.assume(r.facts, s, relation)
			}
			visits.add(next)
			queue = append(queue, onward)
		}
	}
}
