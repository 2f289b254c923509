package flow

import (
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// Facts are relations that all hold at one point, oldest first. A value is never changed in place.
type Facts []Relation

// maxFacts bounds what a search remembers.
const maxFacts = 24

// With adds a relation. When there is no room the new one is dropped, so assumptions made first stay.
func (facts Facts) With(r Relation) Facts {
	if len(facts) >= maxFacts {
		return facts
	}
	return append(slices.Clip(facts), r)
}

// Assume adds a relation, unless it is about a call that may give another result next time.
func (g *Graph) Assume(facts Facts, r Relation) Facts {
	if !g.repeatable(r.Left) || r.Right != nil && !g.repeatable(r.Right) {
		return facts
	}
	return facts.With(r)
}

func (g *Graph) repeatable(n *csyntax.Node) bool {
	n = n.Bare()
	if n.Kind == csyntax.Assign || n.Kind == csyntax.Update {
		return n.Kind == csyntax.Assign || n.First != n.Kids[0].First
	}
	return n.Kind == csyntax.Name || n.Kind == csyntax.Declarator || idiom.IsPure(g.Function, n)
}

// Possible reports whether r can be true given the facts.
func (g *Graph) Possible(facts Facts, r Relation) bool {
	if r.IsConstant {
		if value, ok := g.Constant(r.Left); ok {
			return r.Allows(value)
		}
	}
	values := everyValue
	if r.IsConstant {
		values = values.narrowed(r)
		if path := g.PathOf(r.Left); r.Value <= 1 && path != nil && path.Parent == nil && r.Left.Kind != csyntax.Cast &&
			idiom.ScalarOfVariable(g.Function, path.Variable).Unsigned && r.Value >= 0 {
			values.low = max(values.low, 0)
		}
	}
	order := r.Order
	for i := range facts {
		switch fact := &facts[i]; {
		case fact.leftKey == r.leftKey && fact.IsConstant && r.IsConstant:
			values = values.narrowed(*fact)
		case fact.leftKey == r.leftKey && fact.rightKey == r.rightKey:
			order &= fact.Order
		case fact.leftKey == r.rightKey && fact.rightKey == r.leftKey:
			order &= fact.Order.Flipped()
		case fact.leftKey == r.leftKey && fact.Order == Equal && r.Right != nil && !r.IsConstant && g.IsFixed(r.Right):
			if fact.IsZero() && r.Order&(Less|Greater) != Less|Greater && r.Order != Equal {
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
	return r.Allows(values.low) && !slices.ContainsFunc(facts, func(fact Relation) bool {
		return fact.leftKey == r.leftKey && fact.IsConstant && !fact.Allows(values.low)
	})
}

type interval struct{ low, high int64 }

var everyValue = interval{math.MinInt64, math.MaxInt64}

func (v interval) narrowed(r Relation) interval {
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

func (g *Graph) concerns(r Relation, path *Path) bool {
	return g.Mentions(r.Left, path) || r.Right != nil && !r.IsConstant && g.Mentions(r.Right, path)
}

// Past returns the facts as they are after a step's definitions.
func (g *Graph) Past(facts Facts, s *Step) Facts {
	for i := range s.Defs {
		def := &s.Defs[i]
		learnt := g.learn(facts, def)
		stale := func(r Relation) bool { return g.concerns(r, def.Path) }
		if slices.ContainsFunc(facts, stale) {
			facts = slices.DeleteFunc(slices.Clone(facts), stale)
		}
		if learnt.Order != 0 {
			facts = facts.With(learnt)
		}
	}
	return facts
}

// learn returns what an assignment tells of its target: a constant, or what was known of the value.
func (g *Graph) learn(facts Facts, def *Def) Relation {
	if def.Kind != Assigned {
		return Relation{}
	}
	value := def.Value.Bare()
	for value.Is(csyntax.Assign, "=") {
		value = value.Kids[1].Bare()
	}
	switch {
	case g.IsFixed(value):
		return g.Relate(def.Node, Equal, value)
	case value.Is(csyntax.Unary, "&") || value.Kind == csyntax.String || value.Is(csyntax.Call, "ERR_PTR"):
		return g.Relate(def.Node, Less|Greater, nil)
	case value.Is(csyntax.Call, "PTR_ERR"):
		return g.Relate(def.Node, Less, nil)
	}
	key := g.Key(value)
	for _, fact := range facts {
		if fact.leftKey == key && fact.IsConstant {
			fact.Left, fact.leftKey = def.Node, def.Path.key
			return fact
		}
	}
	return Relation{}
}

// Holding returns conditions that hold whenever a step starts: the outcomes of the tests, and the
// constants assigned, on every route to it, that nothing has changed since. The nearest come first.
func (g *Graph) Holding(s *Step) Facts {
	var facts Facts
	var written []*Path
	add := func(r Relation) {
		if r.Order != 0 && len(facts) < maxFacts/2 && !slices.ContainsFunc(written, func(p *Path) bool { return g.concerns(r, p) }) {
			facts = g.Assume(facts, r)
		}
	}
	note := func(s *Step) {
		for _, def := range s.Defs {
			if !slices.Contains(written, def.Path) {
				written = append(written, def.Path)
			}
		}
	}
	for budget := searchBudget / 4; budget > 0 && len(facts) < maxFacts/2; budget-- {
		dominator := g.Dominator(s)
		if dominator == nil {
			break
		}
		if len(s.Prev) == 1 {
			if r, ok := g.Relation(s.Prev[0]); ok {
				add(r)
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
		if len(dominator.Defs) == 1 {
			add(g.learn(nil, &dominator.Defs[0]))
		}
		note(dominator)
		s = dominator
	}
	return facts
}
