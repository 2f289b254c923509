package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// GuardAt returns the guard of an original whose condition or exit some tokens touch, or 0. Of several it is the first
// that a warrant rests on.
func (r *Run) GuardAt(span ir.Span) (found ir.GuardID) {
	touches := func(own ir.Span) bool { return own.First < span.End && span.First < own.End }
	for i := range r.Function.Guards {
		g, id := &r.Function.Guards[i], ir.GuardID(i)
		if g.Role == ir.Callee || !touches(g.Span) && !touches(g.Exit) {
			continue
		}
		if slices.ContainsFunc(r.entries, func(e entry) bool { return r.edgeIn(&e, id) != 0 }) {
			return id
		} else if found == 0 {
			found = id
		}
	}
	return found
}

// edgeIn returns the edge of a guard by which an obligation holds on every path, or 0.
func (r *Run) edgeIn(e *entry, id ir.GuardID) Edge {
	for _, edge := range e.warrant.Support {
		if !e.failed && edge.Guard() != 0 && r.testOf(edge.Guard()) == id {
			return edge
		}
	}
	return 0
}

// SiteTraits says what an original shows by itself of the flaws that the loss of a guard would give.
func (r *Run) SiteTraits(id ir.GuardID) (traits []string) {
	defer func(start checkpoint, s *State) { r.restore(start); r.State = s }(r.checkpoint(), r.State)
	r.State = &State{Table: r.Table}
	add := func(trait string) {
		if !slices.Contains(traits, trait) {
			traits = append(traits, trait)
		}
	}
	var safe Edge
	for i := range r.entries {
		e := &r.entries[i]
		edge := r.edgeIn(e, id)
		if edge == 0 {
			continue
		}
		safe = edge
		name := "proves:" + propertyNames[e.Property]
		if add(name); e.warrant.Basis != "" {
			add(name + "/" + e.warrant.Basis)
			add("slack:" + Magnitude(e.warrant.Slack))
			add("buffer:" + r.Symbol(e.warrant.Base).Kind.String())
		}
		isOtherGuard := func(other Edge) bool { return other != edge && other.Guard() != 0 }
		if !slices.ContainsFunc(e.warrant.Support[:], isOtherGuard) {
			add(name + "/alone")
		}
	}
	if safe == 0 {
		return append(r.appendGuard(traits, id), "proves:nothing")
	}
	reach := r.reachOfEdge(r, -safe)
	return append(r.appendReach(r.appendGuard(traits, id), "edge", &reach), r.guards[id].shape(r.Table, safe < 0))
}

// appendGuard adds the traits of one of an original's guards.
func (r *Run) appendGuard(traits []string, id ir.GuardID) []string {
	guard := &r.Function.Guards[id]
	if guard.Aborts {
		traits = append(traits, "guard-aborts")
	} else if guard.Complains {
		traits = append(traits, "guard-complains")
	}
	return append(traits, "guard:"+guard.Role.String(), "tested:"+r.Origin(r.guards[id].tested()))
}
