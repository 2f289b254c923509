package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var (
	setUpWords = idiom.NewVocabulary(`init initialize initialise zero sigemptyset memclear memzero`)
	// neededSetUps hold the calls that set pointers, so that an object of zeros cannot do without them.
	neededSetUps = idiom.NewVocabulary(
		`init_completion init_waitqueue_head INIT_WORK INIT_DELAYED_WORK timer_setup skb_queue_head_init
		tasklet_setup tasklet_init hrtimer_init TAILQ_INIT STAILQ_INIT SIMPLEQ_INIT`)
)

// removedSetUp handles the deletion of the call that made an object ready for use.
func (j *Judge) removedSetUp(call *node) *Finding {
	if len(call.Children) < 2 {
		return nil
	}
	object, own := call.Children[1].Bare(), j.StepOf(call)
	if object.Is(syntax.Unary, "&") {
		object = object.Children[0]
	} else if !j.Callee(call).Assigns.Has(0) {
		return nil
	}
	variable := j.localVariable(object)
	if variable == nil && neededSetUps[call.Text] && j.PathOf(object) != nil && initialWords.In(j.Name) &&
		!againWords.In(j.Name) {
		return found(Uninitialised, []int{665, 908}, call,
			"%s is never made ready, and its first use follows pointers that are not set: %s is gone.", object, call)
	}
	if variable == nil || !setUpWords.In(call.Text) || j.typeOf(variable).isPointer() || !j.isUnset(own, variable) {
		return nil
	}
	return j.seekAfter(call, func(s *flow.Step) (*Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind != syntax.Name || j.PathOf(n) != variable {
				continue
			}
			user, place := j.givenAddress(n)
			if user == nil {
				return nil, n.Parent.Kind == syntax.Dot && len(call.Children) > 2
			}
			// Calls of one family work on what the first has set up.
			if callee := j.Callee(user); !callee.Sets.Has(place) && !setUpWords.In(user.Text) &&
				(callee.Reads.Has(place) || sharesWord(call.Text, user.Text)) {
				return found(Uninitialised, []int{457, 665}, user,
					"%s works on an object that was never set up: %s is gone.", user, call), false
			}
			return nil, false
		}
		return nil, true
	})
}

var (
	againWords     = idiom.NewVocabulary(`reinit reset re resume get parse read`)
	replacingWords = idiom.NewVocabulary(`set copy assign create load parse get fill from`)
)

// sharesWord reports whether a later call is of the same family as one that sets up, and builds on its work.
func sharesWord(setUp, later string) bool {
	ours, theirs := idiom.Words(setUp), idiom.Words(later)
	if setUp == "sigemptyset" || setUp == "FD_ZERO" || setUp == "CPU_ZERO" {
		return later == "sigaddset" || later == "FD_SET" || later == "CPU_SET"
	}
	return !replacingWords.In(later) && slices.ContainsFunc(ours, func(word string) bool {
		return !setUpWords[word] && slices.Contains(theirs, word)
	})
}
