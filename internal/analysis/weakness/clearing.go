package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// removedClearing handles the deletion of memset(&object, 0, ...) on a fresh object.
func (j *Judge) removedClearing(call *node) *Finding {
	if len(call.Children) < 3 {
		return nil
	}
	target, own := call.Children[1].Bare(), j.StepOf(call)
	object := j.PathOf(target)
	if target.Is(syntax.Unary, "&") || j.bufferOf(target).isArray {
		if target.Kind == syntax.Unary {
			target = target.Children[0]
		}
		if object = j.localVariable(target); object == nil || !j.isUnset(own, object) {
			return nil
		}
	} else if source := j.allocation(j.bufferOf(target)); object == nil || source == nil ||
		j.Callee(source).Library == nil ||
		j.Callee(source).Traits.Has(idiom.Zeroes|idiom.Grows) {
		return nil
	}
	if finding := j.readsGarbage(own, j.Holding(own), object, call); finding != nil || !j.typeOf(object).isPointer() {
		return finding
	}
	return j.leavesUnset(target, call)
}

// readsGarbage searches for a read of a part of an object that was never written, or for the whole being sent outside.
func (j *Judge) readsGarbage(start *flow.Step, facts *flow.Facts, object *flow.Path, cleared *node) *Finding {
	return search(j, start, facts, nil, func(s *flow.Step, written []*flow.Path) ([]*flow.Path, *Finding, bool) {
		for _, n := range s.Nodes {
			path := j.PathOf(n)
			if path == nil || !path.Within(object) || n.IsWrapper() || n.Kind == syntax.Assign ||
				n.Kind == syntax.Update || j.isBase(n) {
				continue
			}
			if path == object {
				finding, more := j.wholeUse(n, cleared)
				if finding == nil && !more {
					finding = j.passedPartlySet(n, written, cleared)
				}
				if finding != nil || !more {
					return nil, finding, false
				}
				continue
			}
			part := path
			for part.Parent != object {
				part = part.Parent
			}
			unset := !slices.ContainsFunc(written, func(p *flow.Path) bool {
				return p == part || p.Kind == syntax.Index
			})
			// A field that is handed to a call or copied may be an array that is being filled.
			byValue := n.Outer().Parent.Kind != syntax.Call && !n.Outer().Parent.Is(syntax.Assign, "=") &&
				n.Outer().Parent.Kind != syntax.Declarator &&
				!n.Outer().Parent.Is(syntax.Binary, "+")
			if unset && flow.IsRead(n) && byValue {
				return nil, found(Uninitialised, []int{908, 457}, n,
					"%s is read before it is set: %s no longer clears it.", n, cleared), false
			}
			written = append(slices.Clip(written), part)
		}
		return written, nil, true
	}, nil)
}

// wholeUse judges a mention of a whole object. Unless it is sent outside or just tested, it may be filled from there
// on.
func (j *Judge) wholeUse(n, cleared *node) (finding *Finding, more bool) {
	arg := n.Outer()
	if arg.Parent.Is(syntax.Unary, "&") {
		arg = arg.Parent.Outer()
	}
	call := arg.Parent
	if j.StepOf(n).Kind == flow.Test && call.Kind != syntax.Call {
		return nil, true
	}
	if call.Kind != syntax.Call || j.Callee(call).Library.Role(call, arg) != 'o' {
		return nil, false
	}
	if size := j.Callee(call).Library.Arg(call, "n"); size == nil ||
		!j.IsFixed(size) && !j.has(cleared, func(m *node) bool { return j.Equal(m, size) }) {
		return nil, false // only the part that was filled is sent
	}
	return found(Disclosure, []int{200, 908}, call, "%s sends out padding and unset parts: %s no longer clears them.",
		call, cleared), false
}
