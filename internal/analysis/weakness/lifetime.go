package weakness

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// release returns the call of a step that gives back one of the values, or nil.
func (j *Judge) release(s *flow.Step, held aliases) *node {
	for _, n := range s.Nodes {
		if j.Callee(n).Traits.Has(idiom.Frees|idiom.Releases|idiom.Disposes) &&
			slices.ContainsFunc(n.Args(), func(arg *node) bool {
				return held.hold(j, arg) || arg.Is(syntax.Unary, "&") && held.hold(j, arg.Children[0])
			}) {
			return n
		}
	}
	return nil
}

// freed returns the pointer that a call of free, or of a function that always comes to that, frees; or nil.
func (j *Judge) freed(call *node) *node {
	if call == nil || !j.Callee(call).Traits.Has(idiom.Frees) || len(call.Children) < 2 || j.Callee(call).Assigns != 0 {
		return nil
	}
	pointer := call.Children[len(call.Children)-1]
	if frees := j.Callee(call).Frees; frees != 0 {
		pointer = call.Children[min(bits.Len8(uint8(frees)), len(call.Children)-1)]
	} else if len(call.Children) > 3 || !strings.HasSuffix(strings.ToLower(call.Text), "free") ||
		j.Scope.IsMacro(call.Text) ||
		len(call.Children) == 3 && j.names(pointer, idiom.IsLength) {
		return nil
	}
	if j.PathOf(pointer) == nil {
		return nil
	}
	return pointer
}

var closers = idiom.NewVocabulary(`fclose closedir pclose freeaddrinfo`)

// destroyed is freed, but only where the block itself is gone: list_free(l) may free no more than what l holds.
func (j *Judge) destroyed(call *node) *node {
	if call != nil && closers[call.Text] && len(call.Children) == 2 && j.PathOf(call.Children[1]) != nil {
		return call.Children[1]
	}
	pointer := j.freed(call)
	if pointer == nil || j.Callee(call).Frees != 0 || call.Text == "kmem_cache_free" {
		return pointer
	}
	if j.Callee(call).Defined || len(idiom.Words(call.Text)) > 2 && j.allocation(j.bufferOf(pointer)) == nil {
		return nil
	}
	return pointer
}

// usedAfterFree searches for a use or a second release of a pointer that has been freed.
func (j *Judge) usedAfterFree(start *flow.Step, facts *flow.Facts, path *flow.Path, rule Rule, reason string,
	cause *node) *Finding {
	return search(j, start, facts, aliases{path}, func(s *flow.Step, held aliases) (aliases, *Finding, bool) {
		if use := j.touch(s, held); use != nil && use != j.release(s, held) {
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
	if value, ok := j.Constant(assignment.Children[1]); !ok || value != 0 || path == nil {
		return nil
	}
	var free *node
	if !j.EveryRoute(own, func(edge flow.Edge) flow.Verdict {
		if r := j.Relation(edge); r != nil && r.IsZero() && j.PathOf(r.Left) == path {
			return flow.Settled
		}
		if call := j.release(edge.From, aliases{path}); call != nil && j.Callee(call).Traits.Has(idiom.Frees) &&
			edge.From.DefOf(path) == nil {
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
	facts := j.With(j.Holding(own), j.nonNull(assignment))
	if finding := j.usedAfterFree(own, facts, path, DanglingPointer, "%s is gone", assignment); finding != nil {
		return finding
	}
	// "if (s->p) { free(s->p); s->p = NULL; }" shows that the function expects to be called with nothing to free.
	guard := assignment.Parent.Parent.Parent
	if path.OnStack() || destructorWords.In(j.Name) || guard.Kind != syntax.If || !guard.Contains(free.Span) ||
		j.PathOf(j.RelationOf(guard.Children[0]).Left) != path {
		return nil
	}
	if path.Parent == nil && endingWords.In(j.Name) && j.own != nil && !j.own.Does.Has(syntax.IsPublic) {
		return nil // a program tidies up its globals once
	}
	return j.seekAfter(assignment, func(s *flow.Step) (*Finding, bool) {
		if s == j.Exit {
			finding := found(DanglingPointer, []int{415, 416}, free,
				"The pointer outlives the call and still passes the test %s, so the next call frees it again: %s "+
					"is gone.", guard.Children[0], assignment)
			finding.Presumed = true
			return finding, false
		}
		return nil, s.DefOf(path) == nil && !slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return n.Kind == syntax.Call && (j.Callee(n).Traits.Has(idiom.Frees) || n.Text == "memset") &&
				slices.ContainsFunc(n.Args(), func(arg *node) bool { return j.ownerOf(arg, path) })
		})
	})
}

// destructorWords mark functions that are the last to see their object.
var destructorWords = idiom.NewVocabulary(
	`free destroy finalize finalise delete release dealloc exit fini remove dtor destructor`)
