package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var notCountedWords = idiom.NewVocabulary(`pm runtime clk power user cpu random bytes`)

// removedReference handles the deletion of get(p) where the function still puts p.
func (j *Judge) removedReference(call *node) *Finding {
	if len(call.Children) != 2 || notCountedWords.In(call.Text) {
		return nil
	}
	object := firstObject(call)
	path := j.PathOf(object)
	if path == nil || j.IsFixed(object) {
		return nil
	}
	stem := strings.NewReplacer("get", "", "hold", "", "incref", "", "ref", "", "retain",
		"").Replace(strings.ToLower(call.Text))
	return j.seekAfter(call, func(s *flow.Step) (*Finding, bool) {
		if put := j.release(s, aliases{path}); put != nil &&
			strings.Contains(strings.ToLower(put.Text), strings.Trim(stem, "_")) {
			return found(Reference, []int{416}, put,
					"%s drops a reference that was never taken, and frees what others still use: %s is gone.", put,
					call),
				false
		}
		return nil, s.DefOf(path) == nil
	})
}

var (
	retainingWords = idiom.NewVocabulary(`ref incref xincref addref retain`)
	takingWords    = idiom.NewVocabulary(`get hold grab reference`)
)

// takesReference reports whether a call is there to count one more reference to its only argument.
func (j *Judge) takesReference(call *node) bool {
	words := idiom.Words(call.Text)
	if len(call.Children) != 2 || len(words) == 0 || j.IsFixed(call.Children[1]) {
		return false
	}
	verb := words[len(words)-1]
	if j.PathOf(call.Children[1]) == nil {
		return (verb == "inc" || verb == "get") && j.counted(call) != nil
	}
	if verb == "inc" && idiom.IsReferenceCount(call.Text) {
		return true
	}
	if callee := j.Callee(call); callee.Defined {
		return callee.Does.Has(syntax.CountsUp) &&
			(retainingWords[verb] || takingWords[verb] || words[0] == "get" && len(words) == 2)
	}
	return retainingWords[verb] && len(words) > 1 && !slices.Contains(words, "get") &&
		!j.Callee(call).Traits.Has(idiom.Pure|idiom.Frees|idiom.Releases)
}

// counted returns the object that a call is about: its argument, or the owner of the count whose address that is.
func (j *Judge) counted(call *node) *flow.Path {
	arg := call.Children[1].Bare()
	if !arg.Is(syntax.Unary, "&") {
		return j.PathOf(arg)
	}
	if count := j.PathOf(arg.Children[0]); count != nil && count.Kind == syntax.Arrow &&
		idiom.IsReferenceCount(count.Name) {
		return count.Parent
	}
	return nil
}

const uncounted = "%s keeps a reference that is not counted, so the object is freed while it is still in use: %s " +
	"is gone."

// keeps returns the store or the return of a step by which a value outlives the function, or nil.
func (j *Judge) keeps(s *flow.Step, path *flow.Path) *node {
	if s.Node != nil && (j.publishes(s, aliases{path}) || s.Node.Kind == syntax.Return && len(s.Node.Children) == 1 &&
		j.PathOf(s.Node.Children[0]) == path) {
		return s.Node
	}
	return nil
}

// uncountedAfter finds where a reference that cause no longer counts is kept.
func (j *Judge) uncountedAfter(cause *node, path *flow.Path) *Finding {
	own := j.StepOf(cause)
	if len(own.Prev) == 1 {
		if before := own.Prev[0].From; j.keeps(before, path) != nil || before.DefOf(path) != nil && !path.OnStack() {
			return found(Reference, []int{416}, before.Node, uncounted, before.Node, cause)
		}
	}
	var stored *node
	if j.EveryRoute(own, func(edge flow.Edge) flow.Verdict {
		if kept := j.keeps(edge.From, path); kept != nil {
			stored = kept
			return flow.Settled
		}
		return flow.Open
	}) && stored != nil {
		return found(Reference, []int{416}, stored, uncounted, stored, cause)
	}
	return j.seekAfter(cause, func(s *flow.Step) (*Finding, bool) {
		if kept := j.keeps(s, path); kept != nil {
			return found(Reference, []int{416}, kept, uncounted, kept, cause), false
		}
		return nil, s.DefOf(path) == nil
	})
}

// removedSharing handles the deletion of get(p) where p is stored or returned.
func (j *Judge) removedSharing(call *node) *Finding {
	if !j.takesReference(call) {
		return nil
	}
	return j.uncountedAfter(call, j.counted(call))
}

// removedCount handles the deletion of p->refcount++.
func (j *Judge) removedCount(step *node) *Finding {
	count := j.PathOf(step)
	if step.Text != "++" || count == nil || count.Kind != syntax.Arrow || !idiom.IsReferenceCount(count.Name) {
		return nil
	}
	if finding := j.uncountedAfter(step, count.Parent); finding != nil || j.own == nil ||
		!j.own.Does.Has(syntax.CountsUp) ||
		!retainingWords.In(j.Name) && !takingWords.In(j.Name) {
		return finding
	}
	return found(Reference, []int{416}, step,
		"The caller's reference is not counted, so the object is freed while it is still in use: %s is gone.", step)
}

// droppedReference handles "s->p = get(p)" and "return get(p)" that lose their call.
func (j *Judge) droppedReference(call *node) *Finding {
	user := call.Outer().Parent
	if j.PathOf(call.Children[1]) == nil || user.Kind != syntax.Return &&
		(!user.Is(syntax.Assign, "=") || j.PathOf(user) == nil || j.PathOf(user).OnStack()) {
		return nil
	}
	// The argument must be able to stand for the result.
	if to, from := j.typeOf(j.PathOf(user)), j.typeOf(j.PathOf(call.Children[1])); to.known() && from.known() &&
		to.name != from.name {
		return nil
	}
	return found(Reference, []int{416}, user, uncounted, user, call.Children[0])
}
