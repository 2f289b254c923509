package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func (j *Judge) liftedNullCheck(c check) *Finding {
	pointer, state := c.bad.Left.Bare(), "null"
	if pointer.Kind == syntax.Call {
		if len(pointer.Children) != 2 || !strings.HasPrefix(pointer.Text, "IS_ERR") || c.bad.IsZero() {
			return nil
		}
		pointer, state = pointer.Children[1].Bare(), "an error pointer"
	}
	if finding := j.followedWhileNull(c, pointer, state); finding != nil || state != "null" {
		return finding
	}
	return j.keptWhileNull(c, pointer)
}

// keptWhileNull handles a failed allocation that is now left in a field, which no other function checks.
func (j *Judge) keptWhileNull(c check, pointer *node) *Finding {
	field, guard := j.PathOf(pointer), c.test.Node.Statement()
	if field == nil || field.Kind != syntax.Arrow || !j.Scope.HasProgram() || !c.rejects || !c.alone ||
		guard.Kind != syntax.If || guard.Children[0].Bare().IsLogical() {
		return nil
	}
	source := j.Source(pointer)
	if source == nil || !j.Callee(source).Traits.Has(idiom.Allocates) || j.Callee(source).Sizes == 0 ||
		j.Scope.FieldUse(field.Name).Checkers > 1 {
		return nil
	}
	return j.seek(c.resume, j.facts(c), func(s *flow.Step) (*Finding, bool) {
		if isReturn(s) && !j.has(guard, func(n *node) bool {
			return n.Kind == syntax.Return && j.Same(n.Span, s.Node.Span)
		}) {
			return found(Null, []int{476, 252}, s.Node,
				"%s can be null although %s reports success, and its users do not test it: the check %s is gone.",
				pointer, s.Node, c.test.Node), false
		}
		return nil, s.DefOf(field) == nil && !j.askedAbout(s, func(arg *node) bool { return j.ownerOf(arg, field) })
	})
}

// followedWhileNull searches for a dereference of a pointer that a check found in a bad state.
func (j *Judge) followedWhileNull(c check, pointer *node, state string) *Finding {
	path := j.PathOf(pointer)
	if path == nil || !j.usage(pointer).has(followed|copied) || j.bufferOf(pointer).isArray {
		return nil
	}
	finding := search(j, c.resume, j.facts(c), aliases{path},
		func(s *flow.Step, held aliases) (aliases, *Finding, bool) {
			if slices.ContainsFunc(held, func(p *flow.Path) bool { return j.asserts(s, p) }) {
				return nil, nil, false
			}
			if use := j.dereference(s, held); use != nil {
				return nil, found(Null, []int{476}, use, "%s can be "+state+" at %s: the check %s is gone.", pointer,
					use,
					c.test.Node), false
			}
			if j.askedAbout(s, func(arg *node) bool {
				return held.hold(j, arg) || c.repair != nil && j.ownerOf(arg, path)
			}) {
				return nil, nil, false
			}
			held = held.past(j, s)
			return held, nil, len(held) > 0
		}, nil)
	if finding == nil || !j.mayBeNull(c.test, path, state != "null") ||
		j.isCheckedAsCopy(path, j.StepOf(j.NodeAt(finding.Token))) {
		return nil
	}
	return finding
}

// removedCheckingMacro handles the deletion of a macro that leaves the function if a pointer is null.
func (j *Judge) removedCheckingMacro(call *node) *Finding {
	own := j.StepOf(call)
	for place, pointer := range call.Args() {
		if path := j.PathOf(pointer); path == nil || !j.Callee(call).Rejects.Has(place) || len(own.Next) != 1 ||
			!idiom.IsPure(j.Function, pointer) {
			continue
		}
		null := j.Relate(pointer, flow.Equal, nil)
		if finding := j.followedWhileNull(check{test: own, resume: own.Next[0], bad: null}, pointer,
			"null"); finding != nil && j.Possible(j.Holding(own), null) {
			return finding.given(j.nullChance(own, pointer, false, 0))
		}
	}
	return nil
}

// isCheckedAsCopy reports whether a step is reached only when another variable that holds the same pointer is not null.
func (j *Judge) isCheckedAsCopy(path *flow.Path, at *flow.Step) bool {
	if at == nil {
		return false
	}
	for fact := range j.Holding(at).All() {
		if other := fact.Left.Bare(); other.Kind == syntax.Name && fact.Negated().IsZero() && j.PathOf(other) != path &&
			slices.Contains(j.origins(other), path) {
			return true
		}
	}
	return false
}

// mayBeNull reports whether some route reaches a step with nothing showing that a pointer is valid.
func (j *Judge) mayBeNull(at *flow.Step, path *flow.Path, errorPointer bool) bool {
	held := aliases{path}
	return j.SomeRouteFails(at, func(edge flow.Edge) flow.Verdict {
		s := edge.From
		if r := j.Relation(edge); r != nil {
			left := r.Left.Bare()
			if !errorPointer && held.hold(j, left) && r.Negated().IsZero() {
				return flow.Settled
			}
			if left.Kind == syntax.Call && slices.ContainsFunc(left.Args(), func(arg *node) bool {
				return held.hold(j, arg)
			}) &&
				(left.Text != "IS_ERR" || errorPointer) {
				return flow.Settled // a predicate has passed it
			}
		}
		if def := s.DefOf(path); def != nil {
			if def.Path == path && (def.Kind == flow.Modified || def.Kind == flow.Assigned && j.neverNull(def.Value) &&
				(!errorPointer || !j.Callee(def.Value.Bare()).Defined) ||
				def.Node.Parent.Kind == syntax.MacroLoop || def.Kind == flow.Escaped &&
				strings.HasPrefix(def.Node.Outer().Parent.Text, "strto")) {
				return flow.Settled
			}
			return flow.Failed
		}
		if j.dereference(s, held) != nil || j.asserts(s, path) {
			return flow.Settled
		}
		return flow.Open
	})
}

func (j *Judge) neverNull(value *node) bool {
	switch value = value.Bare(); value.Kind {
	case syntax.String, syntax.Binary:
		return true
	case syntax.Unary:
		return value.Text == "&"
	case syntax.Call:
		return !j.Callee(value).Does.Has(syntax.ReturnsNull|syntax.ReturnsField) ||
			strings.HasPrefix(value.Text, "list_") && strings.HasSuffix(value.Text, "entry") ||
			j.names(value, func(name string) bool { return name == "__GFP_NOFAIL" })
	case syntax.Ternary:
		return len(value.Children) == 3 && j.neverNull(value.Children[1]) && j.neverNull(value.Children[2])
	default:
		if j.bufferOf(value).isArray {
			return true
		}
		// A copy of a pointer that has been checked.
		return j.PathOf(value) != nil && j.StepOf(value) != nil &&
			!j.Possible(j.Holding(j.StepOf(value)), j.Relate(value, flow.Equal, nil))
	}
}
