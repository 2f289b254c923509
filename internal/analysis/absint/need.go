package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// need is an operation in a callee whose safety depends on its caller.
type need struct {
	access Access
	// divisor is set in place of access for a division.
	divisor Value
	// when holds on the path to it.
	when []fact
}

// recorder collects the needs of a function that is being summarised.
type recorder struct {
	needs []need
	// isUnwanted is set if nothing calls the function.
	isUnwanted bool
}

var recording = &Checker{
	Access:     func(r *Run, a *Access) { r.needs.access(r, a) },
	Arithmetic: func(r *Run, a *Arithmetic) { r.needs.division(r, a) },
}

// maxVia is the most calls through which a need is passed on.
const maxVia = 16

// isFull reports whether there is no room for a need that has come along some calls.
func (rec *recorder) isFull(via *Via) bool {
	calls := 0
	for ; via != nil; via = via.Next {
		calls++
	}
	return rec.isUnwanted || len(rec.needs) == maxNeeds || calls == maxVia
}

func (rec *recorder) access(r *Run, a *Access) {
	s, base := r.State, r.Symbol(a.Base)
	offset := Value{}
	if a.Address.Form != a.Base {
		offset = r.Sub(a.Address, Value{Form: a.Base})
	}
	isFixed := offset.Form == 0 && a.Size.Form == 0
	switch {
	case a.Base == 0 || a.IsGuessed || rec.isFull(a.Via):
		return
	case isFixed && base.Kind != Param &&
		(base.Kind != Loaded || base.Flags.Has(Inner) || len(rec.needs) > maxNeeds/2):
		return
	case base.Flags.Has(Inner) &&
		(!base.Flags.Has(HasExtent) || !s.isAbout(offset.Form, nil) || !s.isAbout(a.Size.Form, nil)):
		return
	}
	for _, old := range rec.needs {
		if old.access.Address.Form == a.Address.Form && old.access.Size.Form == a.Size.Form &&
			(a.IsField || old.access.Address.K+old.access.Size.K >= a.Address.K+a.Size.K) {
			return
		}
	}
	n := need{access: *a, when: s.factsAbout([]Value{a.Address, a.Size}, true)}
	n.access.Via = r.Locate(a.Span, a.Via)
	rec.needs = append(rec.needs, n)
}

func (rec *recorder) division(r *Run, a *Arithmetic) {
	if (a.Op != ir.Div && a.Op != ir.Mod) || a.Y.Form == 0 || r.Flags(a.Y).Has(Inner) || rec.isFull(a.Via) {
		return
	}
	if nonZero, _ := r.State.IsNonZero(a.Y); !nonZero {
		n := need{divisor: a.Y, when: r.State.factsAbout([]Value{a.Y}, true)}
		n.access.Via = r.Locate(a.Span, a.Via)
		rec.needs = append(rec.needs, n)
	}
}

// Via is a place in a callee, and the call there that leads further, if any.
type Via struct {
	Function project.ID
	// Start and End are bytes of the function's text.
	Start, End int32
	Next       *Via
}

// Locate places some of the function's tokens, for its callers.
func (r *Run) Locate(at ir.Span, next *Via) *Via {
	tokens := r.Source.Tokens
	return &Via{r.ID, tokens[at.First].Start, int32(tokens[at.End-1].End()), next}
}
