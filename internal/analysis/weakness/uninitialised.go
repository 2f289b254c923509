package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// isUnset reports whether, on some route to a step, a local variable has been given no value at all.
func (j *Judge) isUnset(at *flow.Step, variable *flow.Path) bool {
	return j.SomeRouteFails(at, func(edge flow.Edge) flow.Verdict {
		s := edge.From
		if def := s.DefOf(variable); def != nil && def.Kind == flow.Declared {
			return flow.Failed
		}
		if s != at && slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return n.Kind != syntax.Assign && j.PathOf(n) == variable
		}) ||
			s.DefOf(variable) != nil {
			return flow.Settled
		}
		return flow.Open
	})
}

// removedInitialisation handles a declarator or an assignment that no longer gives a variable its first value.
func (j *Judge) removedInitialisation(n, value *node) *Finding {
	variable, own := j.localVariable(n), j.StepOf(n)
	if variable == nil || !j.Reachable(own) || len(own.Next) != 1 || n.Kind == syntax.Assign &&
		!j.isUnset(own, variable) {
		return nil
	}
	if value.Bare().Kind == syntax.InitList {
		if value.Len() > 5 || variable.Variable.Array && variable.Variable.Length.Len() == 0 {
			return nil
		}
		return j.readsGarbage(own.Next[0], j.Holding(own), variable, n)
	}
	// A variable that is never set again is a named constant, and no default.
	isPlain := j.IsFixed(value) || value.Kind == syntax.String && !variable.Variable.Array
	if !isPlain && !j.isDefault(n, value) || n.Parent.Role == syntax.RoleInit || !j.has(j.Body, func(m *node) bool {
		return m.Kind == syntax.Name && j.PathOf(m) == variable && j.StepOf(m) != own &&
			j.StepOf(m).DefOf(variable) != nil
	}) {
		return nil
	}
	return j.readsUnset(own.Next[0], j.Holding(own), variable, func(read *node) *Finding {
		// Any other value is a default only if another may take its place before the read.
		if defs, _ := j.Reaching(j.StepOf(read), variable); !isPlain && (enclosingLoop(read) != nil ||
			!slices.ContainsFunc(defs, func(def *flow.Def) bool {
				return def.Node != n && def.Kind == flow.Assigned
			})) {
			return nil
		}
		if constant, ok := j.Constant(value); ok && constant == 0 && j.mayBeReadOnlyWhenSet(read, n) {
			return nil
		}
		return found(Uninitialised, []int{457}, read, "%s can be read before it is set: %s is gone.", read, n)
	})
}

// isDefault reports whether a value that is no constant can be forgotten: it is a plain copy, or all that an else does.
func (j *Judge) isDefault(store, value *node) bool {
	return j.PathOf(value) != nil && value.Bare().Kind != syntax.Assign && value.Bare().Kind != syntax.Update ||
		j.edit.Kind == edit.DropElse && store.Kind == syntax.Assign && idiom.IsPure(j.Function, value)
}

// mayBeReadOnlyWhenSet reports whether a read stands under a condition on something that is tested or set where the
// variable is set. The two may go together in a way that the flow cannot see, so that the variable starts as zero only
// to quiet the compiler.
func (j *Judge) mayBeReadOnlyWhenSet(read, initial *node) bool {
	variable := j.PathOf(read)
	if initial.Kind != syntax.Declarator || j.StepOf(read).DefOf(variable) != nil {
		return false
	}
	var asked []*flow.Path
	for n := read; !n.Parent.Contains(initial.Span); n = n.Parent {
		if guard := n.Parent; n != guard.Children[0] && (guard.IsLogical() || guard.Kind == syntax.If ||
			guard.Kind == syntax.Switch || guard.Kind == syntax.Ternary) {
			for _, m := range j.within(guard.Children[0]) {
				if path := j.PathOf(m); path != nil && path != variable && !j.IsFixed(m) && !j.isBase(m) {
					asked = append(asked, path)
				}
			}
		}
	}
	return len(asked) > 0 && j.has(j.Body, func(n *node) bool {
		if n.Kind != syntax.Name || j.PathOf(n) != variable || flow.IsRead(n) {
			return false
		}
		for n.Parent.Kind != syntax.If && n.Parent.Kind != syntax.Switch && !n.Parent.Contains(read.Span) {
			n = n.Parent
		}
		branching := n.Parent
		return !branching.Contains(read.Span) && j.has(branching, func(m *node) bool {
			return (m.Kind == syntax.Assign || branching.Children[0].Contains(m.Span)) &&
				slices.Contains(asked, j.PathOf(m))
		})
	})
}

// inOutPlaces gives the argument that each standard function reads through before it writes, if it writes at all.
var inOutPlaces = map[string]int{
	"getsockopt": 4, "setsockopt": 3, "getsockname": 2, "getpeername": 2, "accept": 2, "accept4": 2, "recvfrom": 5,
	"sysctl":       3,
	"sysctlbyname": 2, "getline": 0, "getdelim": 0,
}

// isReadThrough reports whether a variable's address is given to a function that needs its value.
func (j *Judge) isReadThrough(variable *node) bool {
	call, place := j.givenAddress(variable)
	if call == nil {
		return false
	}
	if inOut, ok := inOutPlaces[call.Text]; ok {
		return place == inOut
	}
	return j.Callee(call).Reads.Has(place) && !j.isDebugOnly(call) && !strings.Contains(variable.Text, "dummy")
}

// mayBeLeftUnset reports whether a variable's address is given to a call that can fail to set it, and whose result
// nobody looks at.
func (j *Judge) mayBeLeftUnset(variable *node) bool {
	call, place := j.givenAddress(variable)
	if call == nil || call.Outer().Parent.Kind != syntax.ExprStmt || j.isTrial() ||
		j.edit.Kind != edit.DropInitialiser || j.typeOf(j.PathOf(variable)).isArray {
		return false
	}
	callee := j.Callee(call)
	return callee.Defined && (callee.Skips &^ callee.Sets).Has(place) &&
		!callee.Does.Has(syntax.ReturnsSame|syntax.IsMacro) && callee.Drops == 0
}

// readsUnset searches for a read of a variable with no write before it.
func (j *Judge) readsUnset(start *flow.Step, facts *flow.Facts, variable *flow.Path,
	report func(read *node) *Finding) *Finding {
	return search(j, start, facts, false, func(s *flow.Step, _ bool) (bool, *Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind != syntax.Name || j.PathOf(n) != variable {
				continue
			}
			if j.isReadThrough(n) {
				return false, report(n), false
			}
			if j.mayBeLeftUnset(n) {
				return false, nil, true
			}
			def := s.DefOf(variable)
			if !flow.IsRead(n) || def != nil && def.Kind == flow.Escaped {
				return false, nil, false
			}
			user := n.Outer().Parent
			if user.Kind == syntax.ExprStmt || j.isDebugOnly(n) {
				continue
			}
			// The name of an array is its address.
			if variable.Variable.Array && strings.IndexByte("rso", j.Callee(user).Library.Role(user, n.Outer())) < 0 &&
				(user.Kind != syntax.Index || !flow.IsRead(user)) {
				return false, nil, false
			}
			return false, report(n), false
		}
		// A macro may set a variable that it is not given.
		call := s.Node
		return false, nil, s.DefOf(variable) == nil && (call == nil || call.Kind != syntax.Call || !j.setsUnseen(call))
	}, func(edge flow.Edge, _ bool) (bool, bool) {
		// A switch without a default may well have a case for every value.
		s := edge.From
		return false, s.Kind != flow.Choice || s.Node != nil && s.Node.Parent.Kind != syntax.Switch ||
			s.Next[edge.Branch].Node != nil && s.Next[edge.Branch].Node.Kind == syntax.Case
	})
}

func (j *Judge) setsUnseen(call *node) bool {
	if callee := j.Callee(call); callee.Defined {
		return callee.Does.Has(syntax.AssignsOther)
	}
	return j.Scope.IsMacro(call.Text)
}
