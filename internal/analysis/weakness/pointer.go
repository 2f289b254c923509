package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// aliases are the places that hold one value along a route.
type aliases []*flow.Path

func (a aliases) hold(j *Judge, n *node) bool {
	path := j.PathOf(n)
	return path != nil && slices.Contains(a, path)
}

// past returns the aliases after a step's definitions.
func (a aliases) past(j *Judge, s *flow.Step) aliases {
	for _, def := range s.Defs {
		copied := def.Kind == flow.Assigned && a.hold(j, def.Value)
		stale := func(p *flow.Path) bool { return p.Within(def.Path) }
		if slices.ContainsFunc(a, stale) {
			a = slices.DeleteFunc(slices.Clone(a), stale)
		}
		if copied {
			a = append(slices.Clip(a), def.Path)
		}
	}
	return a
}

// dereference returns the first operation of a step that follows one of the pointers even if it is null, or nil.
func (j *Judge) dereference(s *flow.Step, pointers aliases) *node {
	return j.access(s, pointers, func(c *idiom.Callee) syntax.Params { return c.Follows })
}

// touch returns the first operation of a step that uses what one of the pointers points to, or nil.
func (j *Judge) touch(s *flow.Step, pointers aliases) *node {
	return j.access(s, pointers, func(c *idiom.Callee) syntax.Params { return c.Touches })
}

func (j *Judge) access(s *flow.Step, pointers aliases, followed func(*idiom.Callee) syntax.Params) *node {
	for _, n := range s.Nodes {
		switch {
		case n.Kind == syntax.Arrow || n.Kind == syntax.Index || n.Is(syntax.Unary, "*"):
			if pointers.hold(j, n.Children[0]) && j.touchesMemory(n) {
				return n
			}
		case n.Kind == syntax.Call:
			if pointers.hold(j, n.Children[0]) {
				return n
			}
			for place, arg := range n.Args() {
				if followed(j.Callee(n)).Has(place) && pointers.hold(j, arg) && !j.isDebugOnly(n) {
					return n
				}
			}
		}
	}
	return nil
}

// touchesMemory tells an access from the computing of an address that is only kept.
func (j *Judge) touchesMemory(access *node) bool {
	if !flow.IsAddressed(access) {
		return !flow.IsElementCount(access.Outer().Parent) && !j.isDebugOnly(access)
	}
	user := access.Parent
	for user.Kind != syntax.Unary {
		user = user.Parent
	}
	user = user.Outer().Parent
	return user.Kind == syntax.Call &&
		(j.Callee(user).Library != nil || j.Callee(user).Traits.Has(idiom.Locks|idiom.Unlocks) ||
			touchingWords.In(user.Text))
}

var (
	touchingWords = idiom.NewVocabulary(`init atomic add del inc dec set`)
	debugWords    = idiom.NewVocabulary(`dbg debug trace tracev dprintk assert`)
)

// isDebugOnly reports whether an expression is in a call of a kind that a normal build leaves out, arguments and all.
func (j *Judge) isDebugOnly(n *node) bool {
	call := callIn(n.Statement())
	return call != nil && debugWords.In(call.Text) && (!j.isTrial() || !j.Callee(call).Traits.Has(idiom.Asserts))
}

// ownerOf reports whether an expression names something that path is a part of.
func (j *Judge) ownerOf(n *node, path *flow.Path) bool {
	owner := j.PathOf(n)
	return owner != nil && path.Within(owner)
}
