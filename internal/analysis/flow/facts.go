package flow

import (
	"iter"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Facts is a list of relations that all hold at one point; nil is the empty list. Lists share their tails.
type Facts struct {
	relation *Relation
	rest     *Facts
	length   int
	// places and subjects are Bloom filters over the whole list, which spare most searches of it.
	places, subjects uint64
}

// maxFacts bounds what a search remembers.
const maxFacts = 48

func subjectBit(key uint64) uint64 { return 1 << (key % 64) }

// All yields the relations, newest first.
func (facts *Facts) All() iter.Seq[*Relation] {
	return func(yield func(*Relation) bool) {
		for facts != nil && yield(facts.relation) {
			facts = facts.rest
		}
	}
}

// With adds relations. When there is no room the new ones are dropped, so assumptions made first stay.
func (g *Graph) With(facts *Facts, relations ...*Relation) *Facts {
	for _, r := range relations {
		if facts != nil && facts.length >= maxFacts {
			break
		}
		if len(g.spareFacts) == 0 {
			g.spareFacts = make([]Facts, 32)
		}
		added := &g.spareFacts[0]
		g.spareFacts = g.spareFacts[1:]
		if facts != nil {
			*added = *facts
		}
		added.relation, added.rest, added.length = r, facts, added.length+1
		added.places, added.subjects = added.places|r.places, added.subjects|subjectBit(r.leftKey)
		facts = added
	}
	return facts
}

// assume adds a test's outcome, unless it is about a call that may give another result next time.
func (g *Graph) assume(facts *Facts, test *Step, r *Relation) *Facts {
	if test.volatile {
		return facts
	}
	return g.With(facts, r)
}

func (g *Graph) repeatable(n *syntax.Node) bool {
	n = n.Bare()
	if n.Kind == syntax.Assign || n.Kind == syntax.Update {
		return n.Kind == syntax.Assign || n.First != n.Children[0].First
	}
	return n.Kind == syntax.Name || n.Kind == syntax.Declarator || idiom.IsPure(g.Function, n)
}

// Possible reports whether r can be true given the facts.
func (g *Graph) Possible(facts *Facts, r *Relation) bool {
	if r.IsConstant {
		if value, ok := g.Constant(r.Left); ok {
			return r.Allows(value)
		}
	}
	values := everyValue
	if r.IsConstant {
		values = values.narrowed(r)
		if path := g.PathOf(r.Left); r.Value <= 1 && path != nil && path.Parent == nil && r.Left.Kind != syntax.Cast &&
			idiom.ScalarOfVariable(g.Function, path.Variable).Unsigned && r.Value >= 0 {
			values.low = max(values.low, 0)
		}
	}
	order := r.Order
	if facts != nil && facts.subjects&(subjectBit(r.leftKey)|subjectBit(r.rightKey)) == 0 {
		facts = nil
	}
	for fact := range facts.All() {
		switch {
		case fact.leftKey == r.leftKey && fact.IsConstant && r.IsConstant:
			values = values.narrowed(fact)
		case fact.leftKey == r.leftKey && fact.rightKey == r.rightKey:
			order &= fact.Order
		case fact.leftKey == r.rightKey && fact.rightKey == r.leftKey:
			order &= fact.Order.Flipped()
		case fact.leftKey == r.leftKey && fact.Order == Equal && r.Right != nil && !r.IsConstant && g.IsFixed(r.Right):
			if fact.IsZero() && r.Order&Unequal != Unequal && r.Order != Equal {
				order &= Less // the bound of a loop, such as ARRAY_SIZE(a), is positive
			} else if fact.Right != nil && !fact.IsConstant && g.IsFixed(fact.Right) {
				order &^= Equal // two names are two values
			}
		}
	}
	if order == 0 || values.low > values.high {
		return false
	}
	if !r.IsConstant || values.low < values.high {
		return true
	}
	for fact := range facts.All() {
		if fact.leftKey == r.leftKey && fact.IsConstant && !fact.Allows(values.low) {
			return false
		}
	}
	return r.Allows(values.low)
}

type interval struct{ low, high int64 }

var everyValue = interval{math.MinInt64, math.MaxInt64}

func (v interval) narrowed(r *Relation) interval {
	gap := int64(1)
	if r.Order&Equal != 0 || r.Value == math.MaxInt64 || r.Value == math.MinInt64 {
		gap = 0
	}
	if r.Order&Less == 0 {
		v.low = max(v.low, r.Value+gap)
	}
	if r.Order&Greater == 0 {
		v.high = min(v.high, r.Value-gap)
	}
	return v
}

func (g *Graph) concerns(r *Relation, path *Path) bool {
	return r.places&path.bit != 0 && (g.Mentions(r.Left, path) || r.Right != nil && g.Mentions(r.Right, path))
}

// without returns the facts that a write to path leaves true.
func (g *Graph) without(facts *Facts, path *Path) *Facts {
	if facts == nil || facts.places&path.bit == 0 {
		return facts
	}
	rest := g.without(facts.rest, path)
	switch {
	case g.concerns(facts.relation, path):
		return rest
	case rest == facts.rest:
		return facts
	}
	return g.With(rest, facts.relation)
}

// Past returns the facts as they are after a step's definitions.
func (g *Graph) Past(facts *Facts, s *Step) *Facts {
	for i := range s.Defs {
		def := &s.Defs[i]
		learnt := g.learn(facts, def)
		if facts = g.without(facts, def.Path); learnt != nil {
			facts = g.With(facts, learnt)
		}
	}
	return facts
}

// learn returns what an assignment tells of its target: a constant, or what was known of the value. It may be nil.
func (g *Graph) learn(facts *Facts, def *Def) *Relation {
	if def.Kind != Assigned || def.learnt != nil {
		return def.learnt
	}
	value := def.Value.Bare()
	for value.Is(syntax.Assign, "=") {
		value = value.Children[1].Bare()
	}
	switch {
	case g.IsFixed(value):
		def.learnt = g.Relate(def.Node, Equal, value)
	case value.Is(syntax.Unary, "&") || value.Kind == syntax.String || value.Is(syntax.Call, "ERR_PTR"):
		def.learnt = g.Relate(def.Node, Unequal, nil)
	case value.Is(syntax.Call, "PTR_ERR"):
		def.learnt = g.Relate(def.Node, Less, nil)
	case g.PathOf(value) != nil:
		for fact := range facts.All() {
			if fact.leftKey == g.PathOf(value).key && fact.IsConstant {
				return g.Relate(def.Node, fact.Order, fact.Right)
			}
		}
	}
	return def.learnt
}

// holdingBudget bounds the steps that Holding looks back over, and maxHolding the facts that it gathers.
const (
	holdingBudget = 200
	maxHolding    = 16
)

// Holding returns conditions that hold whenever a step starts: the outcomes of the tests, and the
// constants assigned, on every route to it, that nothing has changed since.
func (g *Graph) Holding(s *Step) *Facts {
	if !s.surveyed {
		s.holding, s.surveyed = g.lookBack(s), true
	}
	return s.holding
}

func (g *Graph) lookBack(s *Step) (facts *Facts) {
	written := make([]*Path, 0, 32)
	survives := func(r *Relation) bool {
		return r != nil && !slices.ContainsFunc(written, func(p *Path) bool { return g.concerns(r, p) })
	}
	note := func(s *Step) {
		for i := range s.Defs {
			if path := s.Defs[i].Path; !slices.Contains(written, path) {
				written = append(written, path)
			}
		}
	}
	for budget := holdingBudget; budget > 0 && (facts == nil || facts.length < maxHolding); budget-- {
		dominator := g.Dominator(s)
		if dominator == nil {
			break
		}
		if len(s.Prev) == 1 {
			if r := g.Relation(s.Prev[0]); survives(r) {
				facts = g.assume(facts, dominator, r)
			}
		} else if !g.EveryRoute(s, func(edge Edge) Verdict {
			if budget--; edge.From == dominator {
				return Settled
			}
			note(edge.From)
			return Open
		}) {
			break
		}
		if len(dominator.Defs) == 1 && survives(g.learn(nil, &dominator.Defs[0])) {
			facts = g.With(facts, dominator.Defs[0].learnt)
		}
		note(dominator)
		s = dominator
	}
	return facts
}
