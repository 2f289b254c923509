package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// release returns the call of a step that gives back one of the values, or nil.
func (j *Judge) release(s *flow.Step, held aliases) *node {
	for _, n := range s.Nodes {
		if j.Callee(n).Traits.Has(idiom.Frees|idiom.Releases) && slices.ContainsFunc(n.Args(), func(arg *node) bool {
			return held.hold(j, arg) || arg.Is(csyntax.Unary, "&") && held.hold(j, arg.Kids[0])
		}) {
			return n
		}
	}
	return nil
}

// freed returns the pointer that a call of free or one of its plain equivalents frees, or nil.
func (j *Judge) freed(call *node) *node {
	if call == nil || !j.Callee(call).Traits.Has(idiom.Frees) || len(call.Kids) < 2 || len(call.Kids) > 3 ||
		!strings.HasSuffix(strings.ToLower(call.Text), "free") || csyntax.IsUpper(call.Text) || j.Scope.IsMacro(call.Text) {
		return nil
	}
	if pointer := call.Kids[len(call.Kids)-1]; j.PathOf(pointer) != nil && (len(call.Kids) == 2 || !j.names(pointer, idiom.IsLength)) {
		return pointer
	}
	return nil
}

// destroyed is freed, but only where the block itself is gone: list_free(l) may free no more than what l holds.
func (j *Judge) destroyed(call *node) *node {
	pointer := j.freed(call)
	if pointer == nil || len(idiom.Words(call.Text)) > 2 && call.Text != "kmem_cache_free" && j.allocation(j.bufferOf(pointer)) == nil {
		return nil
	}
	return pointer
}

func (j *Judge) removedRelease(call *node) *Finding {
	callee, own := j.Callee(call), j.StepOf(call)
	if callee.Traits.Has(idiom.Managed) || j.Name == "main" {
		return nil
	}
	cwe := []int{772}
	if callee.Traits.Has(idiom.Frees) {
		cwe = []int{401}
	}
	for _, arg := range slices.Backward(call.Args()) {
		path := j.PathOf(arg)
		if path == nil || j.IsFixed(arg) || !j.Possible(j.Holding(own), j.Relate(arg, flow.Less|flow.Greater, nil)) {
			continue
		}
		source := j.acquisition(call, path)
		if source == nil && (path.Parent == nil || j.freed(call) != arg) {
			continue
		}
		if lost := j.lostAfter(call, path); lost != nil {
			finding := found(Leak, cwe, lost, "%s is never given back on the way to this point: %s is gone.", arg, call)
			if lost == j.Body {
				finding.Token = lost.End - 1
			}
			return finding
		}
	}
	return nil
}

var openingWords = idiom.NewVocabulary(`open fopen fdopen opendir popen socket accept dup get fget find lookup parse acquire request
	mmap ioremap bread clone copy`)

// acquisition returns a call that gave the function the resource in path on some route to its release, or nil.
func (j *Judge) acquisition(release *node, path *flow.Path) *node {
	var source *node
	j.EveryRoute(j.StepOf(release), func(edge flow.Edge) flow.Verdict {
		s := edge.From
		if r := j.Relation(edge); r != nil && j.PathOf(r.Left) == path && (r.IsZero() || r.IsConstant && r.Order == flow.Less) {
			return flow.Settled // the acquisition failed on this route
		}
		if j.release(s, aliases{path}) != nil && s.Node != release || j.publishes(s, aliases{path}) {
			return flow.Settled
		}
		def := s.DefOf(path)
		if def == nil {
			return flow.Open
		}
		if def.Kind == flow.Assigned && def.Path == path && j.hands(def.Value.Bare(), release) {
			source = def.Value.Bare()
			return flow.Failed
		}
		return flow.Settled
	})
	return source
}

// hands reports whether a call returns something that release gives back.
func (j *Judge) hands(call, release *node) bool {
	traits := j.Callee(call).Traits
	if call.Kind != csyntax.Call || traits.Has(idiom.Managed) {
		return false
	}
	if traits.Has(idiom.Allocates) {
		return true
	}
	if j.Callee(release).Traits.Has(idiom.Releases) {
		return openingWords.In(call.Text)
	}
	return !traits.Has(idiom.Pure) && j.freed(release) != nil
}

// publishes reports whether a step stores one of the values where it outlives the function.
func (j *Judge) publishes(s *flow.Step, held aliases) bool {
	return slices.ContainsFunc(s.Defs, func(def flow.Def) bool {
		if def.Kind != flow.Assigned {
			return false
		}
		// The address of a field is as good a reference as the pointer, and is not followed further.
		if value := def.Value.Bare(); value.Is(csyntax.Unary, "&") && !def.Path.OnStack() {
			return slices.ContainsFunc(held, j.PathOf(value.Kids[0]).Within)
		}
		return held.hold(j, def.Value) && !def.Path.OnStack()
	})
}

// lostAfter returns the place where the last reference to a resource that was not given back is lost, or nil.
func (j *Judge) lostAfter(release *node, path *flow.Path) *node {
	own := j.StepOf(release)
	type route struct {
		held aliases
		last *node
	}
	var lost *node
	facts := j.Holding(own)
	search(j, own, facts, route{aliases{path}, j.Body}, func(s *flow.Step, r route) (route, *Finding, bool) {
		if j.release(s, r.held) != nil || j.publishes(s, r.held) || j.handsOn(s, r.held) {
			return r, nil, false
		}
		owners := aliases{}
		for p := path.Parent; p != nil; p = p.Parent {
			owners = append(owners, p)
		}
		switch call := j.release(s, owners); {
		case call != nil && j.freed(call) != nil && idiom.IsPlainFree(call.Text):
			lost = call
		case call != nil || len(owners) > 0 && j.handsOn(s, owners):
			return r, nil, false
		case s == j.Exit && path.OnStack():
			lost = r.last
		case s.DefOf(path) != nil && s.DefOf(path).Kind == flow.Assigned && s.DefOf(path).Path == path && len(r.held) == 1:
			lost = s.Node
		}
		if lost != nil {
			return r, &Finding{}, false
		}
		if s.Node != nil && s.Node.Kind == csyntax.Return {
			r.last = s.Node
		}
		r.held = r.held.past(j, s)
		return r, nil, len(r.held) > 0
	}, nil)
	return lost
}

// handsOn reports whether a step returns one of the values or gives it to a function that may keep it.
func (j *Judge) handsOn(s *flow.Step, held aliases) bool {
	return slices.ContainsFunc(s.Nodes, func(n *node) bool {
		if callee := j.Callee(n); n.Kind != csyntax.Return && (n.Kind != csyntax.Call || callee.Library != nil || callee.Traits.Has(idiom.Pure|idiom.Logs)) {
			return false
		}
		return slices.ContainsFunc(n.Kids, func(kid *node) bool { return held.hold(j, kid) })
	})
}

// usedAfterFree searches for a use or a second release of a pointer that has been freed.
func (j *Judge) usedAfterFree(start *flow.Step, facts *flow.Facts, path *flow.Path, rule Rule, reason string, cause *node) *Finding {
	return search(j, start, facts, aliases{path}, func(s *flow.Step, held aliases) (aliases, *Finding, bool) {
		if use := j.dereference(s, held); use != nil {
			return nil, found(rule, []int{416}, use, "%s uses freed memory: "+reason+".", use, cause), false
		}
		if again := j.release(s, held); again != nil {
			return nil, found(rule, []int{415}, again, "%s frees it a second time: "+reason+".", again, cause), false
		}
		held = held.past(j, s)
		return held, nil, len(held) > 0
	}, nil)
}

// removedNulling handles the deletion of "p = NULL" after p was freed.
func (j *Judge) removedNulling(assignment *node) *Finding {
	path, own := j.PathOf(assignment), j.StepOf(assignment)
	if value, ok := j.Constant(assignment.Kids[1]); !ok || value != 0 || path == nil {
		return nil
	}
	var free *node
	if !j.EveryRoute(own, func(edge flow.Edge) flow.Verdict {
		if r := j.Relation(edge); r != nil && r.IsZero() && j.PathOf(r.Left) == path {
			return flow.Settled
		}
		if call := j.release(edge.From, aliases{path}); call != nil && j.Callee(call).Traits.Has(idiom.Frees) && edge.From.DefOf(path) == nil {
			free = call
			return flow.Settled
		}
		if edge.From.DefOf(path) != nil {
			return flow.Failed
		}
		return flow.Open
	}) || free == nil {
		return nil
	}
	facts := j.With(j.Holding(own), j.Relate(assignment, flow.Less|flow.Greater, nil))
	if finding := j.usedAfterFree(own, facts, path, DanglingPointer, "%s is gone", assignment); finding != nil {
		return finding
	}
	// "if (s->p) { free(s->p); s->p = NULL; }" shows that the function expects to be called with nothing to free.
	guard := assignment.Parent.Parent.Parent
	if path.OnStack() || destructorWords.In(j.Name) || guard.Kind != csyntax.If || !guard.Contains(free.Span) || j.PathOf(j.RelationOf(guard.Kids[0]).Left) != path {
		return nil
	}
	return j.seekAfter(assignment, func(s *flow.Step) (*Finding, bool) {
		if s == j.Exit {
			finding := found(DanglingPointer, []int{415, 416}, free,
				"The pointer outlives the call and still passes the test %s, so the next call frees it again: %s is gone.", guard.Kids[0], assignment)
			finding.Presumed = true
			return finding, false
		}
		return nil, s.DefOf(path) == nil && !slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return n.Kind == csyntax.Call && (j.Callee(n).Traits.Has(idiom.Frees) || n.Text == "memset") &&
				slices.ContainsFunc(n.Args(), func(arg *node) bool { return j.ownerOf(arg, path) })
		})
	})
}

// destructorWords mark functions that are the last to see their object.
var destructorWords = idiom.NewVocabulary(`free destroy finalize finalise delete release dealloc exit fini remove dtor destructor`)

var notCountedWords = idiom.NewVocabulary(`pm runtime clk power user cpu random bytes`)

// removedReference handles the deletion of get(p) where the function still puts p.
func (j *Judge) removedReference(call *node) *Finding {
	if len(call.Kids) != 2 || notCountedWords.In(call.Text) {
		return nil
	}
	object := call.Kids[1].Bare()
	if object.Is(csyntax.Unary, "&") {
		object = object.Kids[0]
	}
	path := j.PathOf(object)
	if path == nil {
		return nil
	}
	stem := strings.NewReplacer("get", "", "hold", "", "incref", "", "ref", "", "retain", "").Replace(strings.ToLower(call.Text))
	return j.seekAfter(call, func(s *flow.Step) (*Finding, bool) {
		if put := j.release(s, aliases{path}); put != nil && strings.Contains(strings.ToLower(put.Text), strings.Trim(stem, "_")) {
			return found(Reference, []int{416}, put, "%s drops a reference that was never taken, and frees what others still use: %s is gone.", put, call), false
		}
		return nil, s.DefOf(path) == nil
	})
}

// swapped handles two statements that changed places: earlier now runs after later.
func (j *Judge) swapped(earlier, later *node) *Finding {
	call := callIn(later)
	if call == nil || !j.Reachable(j.StepOf(call)) || earlier.Kind == csyntax.If || len(earlier.Kids) == 0 {
		return nil
	}
	work := earlier.Kids[len(earlier.Kids)-1] // an expression, or a declaration's last declarator
	if j.Callee(call).Traits.Has(idiom.Unlocks) {
		return j.movedOutOfLock(work, call)
	}
	pointer, moved := j.destroyed(call), j.StepOf(work)
	if pointer != nil && earlier.Kind == csyntax.Declaration && j.PathOf(pointer).Variable != nil && earlier.Contains(j.PathOf(pointer).Variable.Node.Span) {
		return nil
	}
	if pointer == nil || moved == nil {
		return nil
	}
	if use := j.dereference(moved, aliases{j.PathOf(pointer)}); use != nil && moved.DefOf(j.PathOf(pointer)) == nil {
		return found(FreeOrder, []int{416}, use, "%s uses freed memory: it now comes after %s.", use, call)
	}
	return nil
}
