package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// lockCall returns the call of a step that has one of the traits and is about the same lock as other, or nil.
func (j *Judge) lockCall(s *flow.Step, traits idiom.Traits, other *node) *node {
	for _, n := range s.Nodes {
		if j.Callee(n).Traits.Has(traits) && idiom.LockOf(j.Function, n) == idiom.LockOf(j.Function, other) {
			return n
		}
	}
	return nil
}

// heldAt returns the call that took a lock, if it is held on every route to its release.
func (j *Judge) heldAt(unlock *node) *node { return j.heldBefore(j.StepOf(unlock), unlock) }

// heldBefore returns the call that took the lock of unlock, if it is held on every route to a step.
func (j *Judge) heldBefore(at *flow.Step, unlock *node) *node {
	var lock *node
	if !j.EveryRoute(at, func(edge flow.Edge) flow.Verdict {
		if call := j.lockCall(edge.From, idiom.Locks, unlock); call != nil {
			lock = call
			return flow.Settled
		}
		if j.lockCall(edge.From, idiom.Unlocks, unlock) != nil {
			return flow.Failed
		}
		return flow.Open
	}) {
		return nil
	}
	return lock
}

var primitiveWords = idiom.NewVocabulary(`mutex spin spinlock rwlock`)

func (j *Judge) removedUnlock(call *node) *Finding {
	// A real lock is held wherever it is given back, whoever took it.
	if j.heldAt(call) == nil && (!primitiveWords.In(call.Text) || len(call.Children) < 2) {
		return nil
	}
	return j.seekToEnd(call, func(s *flow.Step, last *node) (*Finding, bool) {
		if again := j.lockCall(s, idiom.Locks, call); again != nil {
			return found(Unlock, []int{667}, again, "%s waits for a lock that the function still holds: %s is gone.",
				again, call), false
		}
		if s == j.Exit {
			return j.foundOnLeaving(Unlock, []int{667}, last,
				"The function returns still holding the lock: %s is gone.", call), false
		}
		return nil, j.lockCall(s, idiom.Unlocks, call) == nil
	})
}

var containerWords = idiom.NewVocabulary(`list hlist rb idr queue tailq slist hash`)

// sharedUpdate returns a change to shared data in a step that takes more than one store, or nil.
// A single store or load may be safe without a lock.
func (j *Judge) sharedUpdate(s *flow.Step) *node {
	for _, def := range s.Defs {
		if (def.Kind == flow.Modified || def.Kind == flow.Assigned && j.Mentions(def.Value, def.Path)) &&
			j.isShared(def.Path) {
			return def.Node
		}
	}
	for _, n := range s.Nodes {
		if n.Kind == syntax.Call && containerWords.In(n.Text) && changeWords.In(n.Text) &&
			!strings.HasPrefix(n.Text, "skb_") {
			return n
		}
	}
	return nil
}

var changeWords = idiom.NewVocabulary(`add del insert remove erase move splice append`)

func (j *Judge) isShared(path *flow.Path) bool {
	return !path.OnStack() && (path.Variable == nil || path.Variable.Static || path.Kind != syntax.Unary)
}

// isOutput reports whether a place is reached through a parameter that the lock has nothing to do with.
func (j *Judge) isOutput(path *flow.Path, lock *node) bool {
	return path.Variable != nil && path.Variable.IsParam() && !j.Mentions(lock, path.Root())
}

// removedLock handles the deletion of a lock together with all its unlocks.
func (j *Judge) removedLock(statements []*node) *Finding {
	lock := callIn(statements[0])
	if lock == nil || !j.Callee(lock).Traits.Has(idiom.Locks) || !j.Reachable(j.StepOf(lock)) || isReadLock(lock) {
		return nil
	}
	var unlocks []*node
	for _, statement := range statements[1:] {
		call := callIn(statement)
		if call == nil || !j.Callee(call).Traits.Has(idiom.Locks|idiom.Unlocks) {
			return nil
		}
		unlocks = append(unlocks, call)
	}
	if !j.holdsOnly(lock, statements) {
		return nil
	}
	var stores []*node
	var finding *Finding
	flow.Walker[bool]{
		Visit: func(s *flow.Step, _ bool) (bool, bool) {
			for _, def := range s.Defs {
				if def.Kind == flow.Assigned && j.isShared(def.Path) && !j.isOutput(def.Path, lock) &&
					!slices.Contains(stores, def.Node) {
					stores = append(stores, def.Node)
				}
			}
			update := j.sharedUpdate(s)
			if update == nil && len(stores) > 1 {
				update = stores[0]
			}
			if update != nil {
				finding = found(Race, []int{362, 667}, update,
					"%s changes shared data while other threads may use it: %s is gone.", update, lock)
			}
			return false, !slices.Contains(unlocks, s.Node) && s != j.Exit
		},
		Done: func() bool { return finding != nil },
	}.Walk(j.Graph, j.StepOf(lock), nil, false)
	if finding == nil && len(stores) == 1 {
		finding = found(Race, []int{362, 667}, stores[0],
			"%s writes shared data while other threads may use it: %s is gone.", stores[0], lock)
		finding.Presumed = true
	}
	return finding
}

func isReadLock(call *node) bool {
	return strings.Contains(call.Text, "read") && !strings.Contains(call.Text, "thread")
}

// holdsOnly reports whether the statements hold all the function's locking, so that no other lock may protect the data.
func (j *Judge) holdsOnly(lock *node, statements []*node) bool {
	return !j.has(j.Body, func(n *node) bool {
		return n != lock && j.Callee(n).Traits.Has(idiom.Locks|idiom.Unlocks) &&
			!slices.Contains(statements, n.Statement())
	})
}

// movedOutOfLock handles an update that changed places with the unlock after it.
func (j *Judge) movedOutOfLock(expression, unlock *node) *Finding {
	moved := j.StepOf(expression)
	if moved == nil || isReadLock(unlock) {
		return nil
	}
	update := j.sharedUpdate(moved)
	if update == nil || j.heldAt(unlock) == nil || !j.isOnlyLock(unlock) {
		return nil
	}
	return found(Race, []int{362}, update, "%s changes shared data without the lock: it now comes after %s.", update,
		unlock)
}

// movedBeforeLock handles an update that changed places with the lock before it.
func (j *Judge) movedBeforeLock(expression, lock *node) *Finding {
	moved := j.StepOf(expression)
	if moved == nil || isReadLock(lock) {
		return nil
	}
	update := j.sharedUpdate(moved)
	if update == nil || !j.isOnlyLock(lock) {
		return nil
	}
	return found(Race, []int{362}, update, "%s changes shared data without the lock: it now comes before %s.", update,
		lock)
}

// isOnlyLock reports whether the function takes no other lock than the one that a call is about.
func (j *Judge) isOnlyLock(call *node) bool {
	return !j.has(j.Body, func(n *node) bool {
		return j.Callee(n).Traits.Has(idiom.Locks) && idiom.LockOf(j.Function, n) != idiom.LockOf(j.Function, call)
	})
}
