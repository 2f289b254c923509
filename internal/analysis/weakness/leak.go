package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// leak makes the finding for something that is lost at a node.
func (j *Judge) leak(release, lost *node, reason string, quoted ...*node) *Finding {
	cwe := []int{772}
	if j.Callee(release).Traits.Has(idiom.Frees | idiom.Disposes) {
		cwe = []int{401}
	}
	return j.foundOnLeaving(Leak, cwe, lost, reason, quoted...)
}

// released lists what a call may give back, the likeliest first: pointers, handles, and objects by their address.
func (j *Judge) released(call *node) (objects []*node) {
	callee := j.Callee(call)
	if !callee.Traits.Has(idiom.Frees|idiom.Releases|idiom.Disposes) || callee.Traits.Has(idiom.Managed) {
		return nil
	}
	for place, arg := range slices.Backward(call.Args()) {
		if arg = arg.Bare(); arg.Is(syntax.Unary, "&") && len(call.Children) == 2 {
			arg = arg.Children[0]
		}
		if j.PathOf(arg) != nil && !j.IsFixed(arg) && (callee.Frees == 0 || callee.Frees.Has(place)) {
			objects = append(objects, arg)
		}
	}
	return objects
}

// isOnlyWork reports whether the function would do nothing without a call or a store. That is no flaw that anyone
// writes.
func (j *Judge) isOnlyWork(work *node) bool {
	return !j.has(j.Body, func(n *node) bool {
		return !work.Contains(n.Span) &&
			(n.Kind == syntax.Call && !n.IsWrapper() && !j.Callee(n).Traits.Has(idiom.Logs|idiom.Asserts) ||
				n.Kind == syntax.Assign || n.Kind == syntax.Return && len(n.Children) > 0 && !j.IsFixed(n.Children[0]))
	})
}

func (j *Judge) removedRelease(call *node) *Finding {
	if j.Name == "main" || j.isOnlyWork(call) {
		return nil
	}
	own := j.StepOf(call)
	for _, object := range j.released(call) {
		path := j.PathOf(object)
		if !j.Possible(j.Holding(own), j.nonNull(object)) {
			continue
		}
		last := j.endsLife(call, object) && j.mayHold(call, path)
		if !last && (path.Parent == nil || j.freed(call) != object) && j.acquisition(own, call, object) == nil {
			continue
		}
		if lost := j.lostAfter(call, path, last); lost != nil {
			finding := j.leak(call, lost, "%s is never given back on the way to this point: %s is gone.", object, call)
			// Where another function frees a field too, that one may always come first.
			finding.Presumed = path.Parent != nil && endingWords.In(j.Name) && j.Scope.FieldUse(path.Name).Frees > 1
			return finding
		}
	}
	return nil
}

var (
	// endingWords mark the functions whose job it is to give back what they are handed.
	endingWords = idiom.NewVocabulary(
		`free destroy finalize finalise dealloc fini dtor destructor dispose cleanup release deinit uninit`)
	// droppingWords end the names of the functions that give back a handle or a reference.
	droppingWords = idiom.NewVocabulary(
		`put unref decref xdecref close fclose closedir closesocket fput dput iput brelse iounmap`)
	// removingWords mark the calls that may only take something out of a collection, or write it somewhere.
	removingWords = idiom.NewVocabulary(`delete del remove reset clear done drop discard kill finish exit put`)
)

// endsLife reports whether a call surely gives back an object. Nothing else can then do so too, or the original would
// do it twice.
func (j *Judge) endsLife(call, object *node) bool {
	callee, path, words := j.Callee(call), j.PathOf(object), idiom.Words(call.Text)
	switch {
	case path.Variable == nil || path.Variable.Static || len(words) == 0:
		return false
	case object.Parent.Is(syntax.Unary, "&"): // it may hold nothing
		return callee.Defined && path.Parent != nil && !path.OnStack() && endingWords.In(j.Name) &&
			endingWords.In(call.Text)
	case callee.Frees.Has(slices.Index(call.Args(), object.Outer())):
		return true
	case len(call.Children) != 2 || callee.Drops == 0 || call.Children[0].Kind != syntax.Name:
		return false
	}
	last := words[len(words)-1]
	// Given the function's own argument, a call may be one of several steps of taking it apart.
	return droppingWords[last] &&
		(last != "close" || len(words) == 1 && j.scalar(object).Bits > 0 && path.Parent != nil) ||
		words[0] == "put" && len(words) == 2 && callee.Defined ||
		(endingWords[last] || endingWords[words[0]]) && (callee.Defined || callee.Traits.Has(idiom.Frees)) &&
			(path.Parent != nil || !path.Variable.IsParam() || endingWords.In(j.Name) || last == "free")
}

// leavesEmpty reports whether an edge leaves release nothing to give back: the acquisition failed, or another step has
// taken the object.
func (j *Judge) leavesEmpty(edge flow.Edge, release *node, path *flow.Path) bool {
	s, r := edge.From, j.Relation(edge)
	return r != nil && j.PathOf(r.Left) == path && (r.IsZero() || r.IsConstant && r.Order == flow.Less) ||
		j.release(s, aliases{path}) != nil && s.Node != release || j.publishes(s, aliases{path})
}

// mayHold reports whether some route reaches a release with something in a place.
func (j *Judge) mayHold(release *node, path *flow.Path) bool {
	return j.SomeRouteFails(j.StepOf(release), func(edge flow.Edge) flow.Verdict {
		if j.leavesEmpty(edge, release, path) {
			return flow.Settled
		}
		switch def := edge.From.DefOf(path); {
		case def == nil:
			return flow.Open
		case def.Kind == flow.Declared, def.Kind == flow.Escaped && def.Node.Kind != syntax.Call && path.OnStack(),
			def.Kind == flow.Assigned && (j.IsFixed(def.Value) || j.returnsStatic(def.Value.Bare()) ||
				def.Value.Bare().Kind == syntax.InitList),
			def.Kind == flow.Assigned && def.Path != path && j.Callee(def.Value.Bare()).Traits.Has(idiom.Allocates) &&
				j.Callee(def.Value.Bare()).Library != nil:
			return flow.Settled
		}
		return flow.Failed
	})
}

var openingWords = idiom.NewVocabulary(
	`open fopen fdopen opendir popen socket accept dup get fget find lookup parse acquire request
	mmap ioremap bread clone copy`)

// acquisition returns a call that, on some route to a step, gave the function the object that release gives back; or
// nil.
func (j *Judge) acquisition(at *flow.Step, release, object *node) *node {
	path := j.PathOf(object)
	var source *node
	used := false
	j.EveryRoute(at, func(edge flow.Edge) flow.Verdict {
		s := edge.From
		if j.leavesEmpty(edge, release, path) {
			return flow.Settled
		}
		def := s.DefOf(path)
		if def == nil {
			used = used || s.Kind != flow.Test && slices.ContainsFunc(s.Nodes, func(n *node) bool {
				return j.PathOf(n) == path
			}) ||
				j.touch(s, aliases{path}) != nil
			return flow.Open
		}
		if source = j.acquires(def, release, object, used); source != nil {
			return flow.Failed
		}
		if def.Kind == flow.Escaped && object.Parent.Is(syntax.Unary, "&") {
			used = true
			return flow.Open
		}
		return flow.Settled
	})
	return source
}

// acquires returns the call by which a definition gets what release gives back, or nil.
// used says that the object is put to use afterwards, which shows that a call given its address did fill it.
func (j *Judge) acquires(def *flow.Def, release, object *node, used bool) *node {
	releaser, path := j.Callee(release), j.PathOf(object)
	// What it takes for a call's name to be believed.
	plain := len(release.Children) == 2 && (!removingWords.In(release.Text) ||
		releaser.Defined && !releaser.Traits.Has(idiom.Disposes)) && releaser.Drops != 0 ||
		j.freed(release) == object
	switch {
	case def.Path != path:
	case def.Kind == flow.Assigned && def.Value.Bare().Kind == syntax.Call && !object.Parent.Is(syntax.Unary, "&"):
		call := def.Value.Bare()
		switch traits := j.Callee(call).Traits; {
		case traits.Has(idiom.Managed) || j.returnsStatic(call):
		case traits.Has(idiom.Allocates) && !releaser.Traits.Has(idiom.Disposes),
			releaser.Traits.Has(idiom.Releases) && openingWords.In(call.Text),
			plain && !traits.Has(idiom.Pure) && path.OnStack() && j.typeOf(path).scalar().Bits == 0 &&
				(!releaser.Traits.Has(idiom.Disposes) || traits.Has(idiom.Allocates)):
			return call
		}
	case def.Kind == flow.Escaped && def.Node.Is(syntax.Unary, "&") && path.Parent == nil && path.OnStack() && plain &&
		used:
		call := def.Node.Outer().Parent
		if callee := j.Callee(call); call.Kind == syntax.Call && callee.Library == nil &&
			!callee.Traits.Has(idiom.Pure|idiom.Logs) &&
			j.typeOf(path).isPointer() != object.Parent.Is(syntax.Unary, "&") &&
			(releaser.Defined || releaser.Traits.Has(idiom.Frees)) {
			return call
		}
	}
	return nil
}

// returnsStatic reports whether a call gives an object that is always there, so that giving it back does nothing.
func (j *Judge) returnsStatic(call *node) bool {
	callee := j.Callee(call)
	return callee.Defined && len(call.Children) == 1 &&
		!callee.Does.Has(syntax.ReturnsFresh|syntax.ReturnsNull|syntax.ReturnsField|syntax.IsMacro)
}

// publishes reports whether a step stores one of the values where it outlives the function.
func (j *Judge) publishes(s *flow.Step, held aliases) bool {
	return slices.ContainsFunc(s.Defs, func(def flow.Def) bool {
		if def.Kind != flow.Assigned {
			return false
		}
		// The address of a field is as good a reference as the pointer, and is not followed further.
		if value := def.Value.Bare(); value.Is(syntax.Unary, "&") && !def.Path.OnStack() {
			return slices.ContainsFunc(held, j.PathOf(value.Children[0]).Within)
		}
		return held.hold(j, def.Value) && !def.Path.OnStack()
	})
}

// lostAfter returns the place where the last reference to a resource that was not given back is lost, or nil.
// last says that nobody will see to the resource once the function has returned.
func (j *Judge) lostAfter(release *node, path *flow.Path, last bool) *node {
	own := j.StepOf(release)
	type route struct {
		held aliases
		last *node
	}
	owners := aliases{}
	for p := path.Parent; p != nil; p = p.Parent {
		owners = append(owners, p)
	}
	var lost *node
	search(j, own, j.Holding(own), route{aliases{path}, j.Body}, func(s *flow.Step, r route) (route, *Finding, bool) {
		if j.release(s, r.held) != nil || j.publishes(s, r.held) || j.handsOn(s, r.held) {
			return r, nil, false
		}
		switch call := j.release(s, owners); {
		case call != nil && j.freed(call) != nil && j.isPlainFree(call):
			lost = call
		case call != nil || len(owners) > 0 && j.handsOn(s, owners):
			return r, nil, false
		case s == j.Exit && (path.OnStack() || last):
			lost = r.last
		case s.DefOf(path) != nil && s.DefOf(path).Kind == flow.Assigned && s.DefOf(path).Path == path &&
			len(r.held) == 1:
			lost = s.Node
		}
		if lost != nil {
			return r, &Finding{}, false
		}
		if isReturn(s) {
			r.last = s.Node
		}
		r.held = r.held.past(j, s)
		return r, nil, len(r.held) > 0
	}, nil)
	return lost
}

// isPlainFree reports whether a call frees one block and nothing that the block points to.
func (j *Judge) isPlainFree(call *node) bool {
	callee := j.Callee(call)
	return idiom.IsPlainFree(call.Text) || callee.Defined && callee.Frees != 0 && callee.Touches&callee.Frees == 0 &&
		len(idiom.Words(call.Text)) <= 2
}

// handsOn reports whether a step returns one of the values or gives it to a function that may keep it.
func (j *Judge) handsOn(s *flow.Step, held aliases) bool {
	return slices.ContainsFunc(s.Nodes, func(n *node) bool {
		if callee := j.Callee(n); n.Kind != syntax.Return &&
			(n.Kind != syntax.Call || callee.Library != nil || callee.Traits.Has(idiom.Pure|idiom.Logs)) {
			return false
		}
		return slices.ContainsFunc(n.Children, func(child *node) bool { return held.hold(j, child) })
	})
}
