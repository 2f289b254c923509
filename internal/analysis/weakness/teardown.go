package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// opposites gives, for a verb that undoes, the verbs that it undoes.
var opposites = map[string]idiom.Vocabulary{
	"unregister": idiom.NewVocabulary(`register`), "deregister": idiom.NewVocabulary(`register`),
	"unmap":     idiom.NewVocabulary(`map`),
	"unprepare": idiom.NewVocabulary(`prepare`), "unpin": idiom.NewVocabulary(`pin`),
	"close":   idiom.NewVocabulary(`open`),
	"release": idiom.NewVocabulary(`request acquire claim`), "free": idiom.NewVocabulary(`request alloc`),
	"put": idiom.NewVocabulary(`get`), "destroy": idiom.NewVocabulary(`create`),
	"disable": idiom.NewVocabulary(`enable`),
}

// countedWords name the things that count how often they were enabled or taken.
var countedWords = idiom.NewVocabulary(`clk regulator pci module`)

// undoes reports whether the name of one call is that of another with the opposite verb, and they share an argument.
func (j *Judge) undoes(undo, do *node) bool {
	ours, theirs := idiom.Words(undo.Text), idiom.Words(do.Text)
	if len(theirs) > 0 && theirs[0] == "try" {
		theirs = theirs[1:]
	}
	if len(ours) != len(theirs) || slices.Equal(ours, theirs) || len(do.Children) < 2 ||
		!j.among(do.Args(), undo.Children[1]) {
		return false
	}
	for _, word := range ours {
		if !slices.Contains(theirs, word) &&
			(!opposites[word].In(do.Text) || (word == "disable" || word == "put") && !countedWords.In(do.Text)) {
			return false
		}
	}
	return true
}

// doneBefore returns the call that undo undoes, if it has been made and has not failed on every route to a step.
func (j *Judge) doneBefore(at *flow.Step, undo *node) (do *node) {
	if len(undo.Children) < 2 || !slices.ContainsFunc(idiom.Words(undo.Text), func(word string) bool {
		return opposites[word] != nil
	}) {
		return nil
	}
	if !j.EveryRoute(at, func(edge flow.Edge) flow.Verdict {
		for _, n := range edge.From.Nodes {
			if n.Is(syntax.Call, undo.Text) {
				return flow.Failed
			}
			if n.Kind == syntax.Call && j.undoes(undo, n) {
				do = n
				return flow.Settled
			}
		}
		return flow.Open
	}) {
		return nil
	}
	return do
}

// removedUndoing handles the deletion of a call such as unregister(d) after the function's own register(d).
func (j *Judge) removedUndoing(undo *node) *Finding {
	do := j.doneBefore(j.StepOf(undo), undo)
	if do == nil || j.Name == "main" {
		return nil
	}
	return j.seekToEnd(undo, func(s *flow.Step, last *node) (*Finding, bool) {
		if s == j.Exit {
			return j.leak(undo, last, "What %s took is never given back on the way to this point: %s is gone.", do,
				undo), false
		}
		return nil, !slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return n.Is(syntax.Call, undo.Text) || j.Callee(n).Traits.Has(idiom.Frees|idiom.Releases|idiom.Disposes) &&
				!j.isPlainFree(n) && j.among(n.Args(), undo.Children[1])
		})
	})
}

var (
	// leavingWords mark the functions that are the last to see a device or a connection.
	leavingWords = idiom.NewVocabulary(`remove exit disconnect unbind teardown detach unregister`)
	undoingWords = idiom.NewVocabulary(`unregister deregister unmap unprepare free release destroy`)
	// waiters stop work that would otherwise run later, with a pointer to its object.
	waiters = idiom.NewVocabulary(
		`cancel_work_sync cancel_delayed_work_sync del_timer_sync timer_delete_sync timer_shutdown_sync
		tasklet_kill hrtimer_cancel`)
)

// removedTearDown handles the deletion of one step of a function that takes an object apart.
func (j *Judge) removedTearDown(call *node) *Finding {
	callee := j.Callee(call)
	if !endingWords.In(j.Name) && !leavingWords.In(j.Name) || len(call.Children) < 2 || j.isTrial() ||
		call.Children[0].Kind != syntax.Name || j.isOnlyWork(call) {
		return nil
	}
	if waiters[call.Text] && len(j.Nodes[0].Children) > 1 && !strings.Contains(j.Name, "unregister") {
		return found(DanglingPointer, []int{416, 362}, call,
			"Work that is still pending now runs after its object is freed: %s is gone.", call).given(presumed)
	}
	words := idiom.Words(call.Text)
	verb := slices.IndexFunc(words, func(word string) bool { return undoingWords[word] })
	if verb < 0 || !callee.Defined || callee.Traits.Has(idiom.Managed) || strings.HasPrefix(call.Text, "devm_") ||
		j.freed(call) != nil || primitiveWords.In(call.Text) ||
		!strings.HasPrefix(words[verb], "un") && callee.Drops == 0 || call.Children[1].Is(syntax.Unary, "&") &&
		!strings.HasSuffix(words[verb], "register") ||
		// a global lasts as long as the program anyway
		!j.names(call.Children[1], func(name string) bool { return j.Variable(name) != nil }) {
		return nil
	}
	return j.seekToEnd(call, func(s *flow.Step, last *node) (*Finding, bool) {
		if s == j.Exit {
			return j.leak(call, last, "What %s gave back is now kept when its owner goes: %s is gone.",
				call.Children[0], call), false
		}
		// A later step on the same object may do this one too.
		return nil, !slices.ContainsFunc(s.Nodes, func(n *node) bool {
			return j.Callee(n).Drops != 0 && !j.isPlainFree(n) && j.among(n.Args(), call.Children[1])
		})
	})
}
