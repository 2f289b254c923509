// Package lock checks that a function leaves its locks as the original does, and still updates shared data under them.
//
// Which lock protects what is a belief taken from the original. Whether another thread ever comes is not shown.
package lock

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Checker is the family's checker.
var Checker = &absint.Checker{
	Family: "lock", Rules: []string{"unlock", "race"}, Locking: locking, Store: store, Exit: exit,
}

var (
	takenOnce = absint.NewProperty("taken-once")
	protected = absint.NewProperty("protected")
)

func locking(r *absint.Run, l *absint.Locking) {
	lock := l.Mark.Subject
	if l.Mark.Kind == absint.Unlocked {
		r.RelyOnPath(l.Span)
		return
	}
	if held := r.State.Mark(absint.Locked, lock); held != nil &&
		r.Violated(absint.Obligation{Property: takenOnce, Site: l.Site, Subject: lock.Form}) && !held.Maybe {
		f := holding(held, l.Span)
		f.Words = retakenWords(*held)
		r.Report(f)
	}
}

func holding(held *absint.Mark, at ir.Span) absint.Finding {
	return absint.Finding{Rule: "unlock", CWE: []int{667}, At: at, Words: heldWords(*held), IsGuessed: held.Guessed}
}

func exit(r *absint.Run, e *absint.Exit) {
	if r.Original == nil || r.Original.HasLostExits {
		return
	}
	for i := range e.State.Marks {
		held := &e.State.Marks[i]
		if held.Kind <= absint.Unlocked && held.Kind >= absint.Locked && !held.Maybe &&
			!slices.ContainsFunc(r.Original.Exits, func(other absint.Exit) bool {
				return (other.State.Cause == absint.Ordinary) == (e.State.Cause == absint.Ordinary) &&
					slices.ContainsFunc(other.State.Marks, func(m absint.Mark) bool { return m.Kind == held.Kind })
			}) {
			f := holding(held, e.Span)
			if held.Kind == absint.Unlocked {
				f.At, f.Words = held.Span, unheldWords
			}
			r.Report(f)
		}
	}
}

func store(r *absint.Run, s *absint.Store) {
	if s.Address.Form == 0 || r.Original == nil && len(r.State.Marks) == 0 {
		return
	}
	root := r.Symbol(r.Root(s.Address))
	if root.Kind == absint.Local || root.Kind == absint.Allocation {
		return
	}
	o := absint.Obligation{Property: protected, Site: s.Site}
	held := slices.IndexFunc(r.State.Marks, func(m absint.Mark) bool { return m.Kind == absint.Locked })
	if held >= 0 {
		if m := r.State.Marks[held]; !m.Maybe && isShared(r, s.Address, m.Subject) {
			r.Holds(o, absint.Warrant{Span: m.Span})
			r.Rely(m.Span, absint.OnGuard)
		}
		return
	}
	warrant := r.Fails(o)
	if warrant == nil || r.KeepsInOrder(warrant.Span) {
		return
	}
	f := absint.Finding{
		Rule: "race", CWE: []int{362}, At: s.Span, Trigger: schema.TriggerRace,
		Words: raceWords(warrant), IsAssumed: true,
	}
	if y := s.Instr.Y; y != nil && y.Op == ir.Convert && y.X.X == s.Instr.X || y != nil && y.X == s.Instr.X {
		f.Traits = []string{"update"}
	}
	f.Add(absint.Doubt+"lock-in-passing", !namesLock(r.Original, warrant.Span))
	r.Report(f)
}

// namesLock reports whether the call that takes a lock is there for that. Another may only seem to keep one.
//
//	log_line("starting"); // its summary has lost track of the log's own mutex
//	job->state = PENDING;
func namesLock(r *absint.Run, call ir.Span) bool {
	return slices.ContainsFunc(r.Source.Tokens[call.First:call.End], func(t syntax.Token) bool {
		own := model.Of(t.Text)
		return t.Kind == syntax.TokenName && (own != nil && own.Place(model.Locked) >= 0 || lockNames.In(t.Text))
	})
}

var lockNames = word.NewVocabulary("lock locks rdlock wrlock trylock spinlock mutex sem rwsem down enter acquire")

// isShared reports whether an address is in a global or in a field, as opposed to a caller's variable.
func isShared(r *absint.Run, address, lock absint.Value) bool {
	kind := r.Symbol(r.Base(address)).Kind
	return kind == absint.Global || kind == absint.Member && (r.Root(address) == r.Root(lock) ||
		r.Symbol(r.Root(address)).Kind != absint.Param)
}
