package weakness

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/flow"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

var (
	setUpWords = idiom.NewVocabulary(`init initialize initialise zero sigemptyset memclear memzero`)
	// neededSetUps hold the calls that set pointers, so that an object of zeros cannot do without them.
	neededSetUps = idiom.NewVocabulary(`init_completion init_waitqueue_head INIT_WORK INIT_DELAYED_WORK timer_setup skb_queue_head_init
		tasklet_setup tasklet_init hrtimer_init TAILQ_INIT STAILQ_INIT SIMPLEQ_INIT`)
)

// removedSetUp handles the deletion of the call that made an object ready for use.
func (j *Judge) removedSetUp(call *node) *Finding {
	if len(call.Kids) < 2 {
		return nil
	}
	object, own := call.Kids[1].Bare(), j.StepOf(call)
	if object.Is(csyntax.Unary, "&") {
		object = object.Kids[0]
	} else if !j.Callee(call).Assigns.Has(0) {
		return nil
	}
	variable := j.localVariable(object)
	if variable == nil && neededSetUps[call.Text] && j.PathOf(object) != nil && initialWords.In(j.Name) && !againWords.In(j.Name) {
		return found(Uninitialised, []int{665, 908}, call, "%s is never made ready, and its first use follows pointers that are not set: %s is gone.", object, call)
	}
	if variable == nil || !setUpWords.In(call.Text) || j.typeOf(variable).isPointer() || !j.isUnset(own, variable) {
		return nil
	}
	return j.seekAfter(call, func(s *flow.Step) (*Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind != csyntax.Name || j.PathOf(n) != variable {
				continue
			}
			user, place := j.givenAddress(n)
			if user == nil {
				return nil, n.Parent.Kind == csyntax.Dot && len(call.Kids) > 2
			}
			// Calls of one family work on what the first has set up.
			if callee := j.Callee(user); !callee.Sets.Has(place) && !setUpWords.In(user.Text) && (callee.Reads.Has(place) || sharesWord(call.Text, user.Text)) {
				return found(Uninitialised, []int{457, 665}, user, "%s works on an object that was never set up: %s is gone.", user, call), false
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
	return !replacingWords.In(later) && slices.ContainsFunc(ours, func(word string) bool { return !setUpWords[word] && slices.Contains(theirs, word) })
}

// sentinelUser returns the first call after a step that is given an array of pointers and no count to go with it, or nil.
func (j *Judge) sentinelUser(after *node, array *flow.Path) (user *node) {
	j.seekAfter(after, func(s *flow.Step) (*Finding, bool) {
		for _, n := range s.Nodes {
			if n.Kind == csyntax.Index && flow.IsWritten(n) && j.PathOf(n.Kids[0]) == array {
				return nil, false
			}
			if n.Kind != csyntax.Call || j.Callee(n).Library != nil && !idiom.IsStandard(n.Text) || j.Callee(n).Drops != 0 ||
				!slices.ContainsFunc(n.Args(), func(arg *node) bool { return j.PathOf(arg) == array }) {
				continue
			}
			if slices.ContainsFunc(n.Args(), func(arg *node) bool {
				return arg.Kind == csyntax.Number && arg.Text != "0" || j.scalar(arg).Bits > 0 || arg.Kind == csyntax.Binary || arg.Kind == csyntax.Sizeof || flow.IsElementCount(arg)
			}) {
				return nil, false
			}
			user = n
			return &Finding{}, false
		}
		return nil, true
	})
	return user
}

const noSentinel = "%s reads on past the last element of %s, which no longer ends in an empty one."

// removedSentinel handles the deletion of argv[n] = NULL from a list that is then walked to its end.
func (j *Judge) removedSentinel(assignment *node) *Finding {
	element := assignment.Kids[0]
	if element.Kind != csyntax.Index || !assignment.Kids[1].Bare().Is(csyntax.Name, "NULL") || enclosingLoop(assignment) != nil {
		return nil
	}
	array, b := j.localVariable(element.Kids[0]), j.bufferOf(element.Kids[0])
	if array == nil || j.has(j.Body, func(n *node) bool { return n.Is(csyntax.Call, "memset") }) {
		return nil
	}
	source := j.allocation(b)
	isFreshBlock := source != nil && j.Callee(source).Sizes.Has(0) && !j.Callee(source).Traits.Has(idiom.Zeroes)
	if !isFreshBlock && (!b.isArray || len(array.Variable.Node.Kids) > 0) {
		return nil
	}
	if user := j.sentinelUser(assignment, array); user != nil {
		return found(Terminator, []int{125, 170}, user, noSentinel, user, b.node)
	}
	return nil
}

// isSentinel reports whether an element of a list is a null pointer, or a structure of nothing else.
func (j *Judge) isSentinel(element *node) bool {
	return element.Is(csyntax.Name, "NULL") || element.Kind == csyntax.InitList && !slices.ContainsFunc(element.Kids, func(n *node) bool {
		return !n.Is(csyntax.Name, "NULL") && !n.Is(csyntax.Number, "0")
	})
}

// offerNoSentinel takes the empty element from the end of a local list.
func (j *Judge) offerNoSentinel(declarator *node, offer offering) {
	v := j.Variable(declarator.Text)
	if v == nil || !v.Array || v.Shadowed || v.Length.Len() > 0 || len(declarator.Kids) == 0 || len(declarator.Kids[0].Kids) < 2 || !j.Reachable(j.StepOf(declarator)) {
		return
	}
	list := declarator.Kids[0]
	last, before := list.Kids[len(list.Kids)-1], list.Kids[len(list.Kids)-2]
	if list.Kind != csyntax.InitList || !j.isSentinel(last) || j.isSentinel(before) {
		return
	}
	e := j.rewrite(list, edit.Piece{From: csyntax.Span{First: list.First, End: before.End}},
		edit.Literal(j.Function.Source[j.Tokens[last.End-1].End():j.Tokens[list.End-1].End()]))
	array := j.PathOf(declarator)
	user := j.sentinelUser(declarator, array)
	if user == nil {
		return
	}
	// A search comes to the end only if it finds nothing.
	isSearch := last.Kind == csyntax.InitList && user.Outer().Parent.Kind != csyntax.ExprStmt
	if isSearch && j.isTrial() {
		return
	}
	given := user.Args()[slices.IndexFunc(user.Args(), func(arg *node) bool { return j.PathOf(arg) == array })]
	finding := found(Terminator, []int{125, 170}, user, noSentinel, user, given)
	finding.Presumed = isSearch
	offer(e, finding)
}
