package absint

import (
	"cmp"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// linkKind is how a symbol depends on a value that its own operands do not show.
type linkKind uint8

const (
	copyOf       linkKind = iota // it is that value on some path
	computedFrom                 // it is computed from the value, or from what that points to
	countedUpTo                  // it counts a loop that ends by the value
	filledFrom                   // what it points to is made from the value, or from what that points to
	decidedBy                    // it is a result that tells of a test of the value
)

// link is one dependence of a symbol. Links hold on all paths at once.
type link struct {
	to      Value
	owner   Form
	earlier int32
	kind    linkKind
}

// maxLinks is the most links of one symbol.
const maxLinks = 8

func (t *Table) link(owner Form, to Value, kind linkKind) {
	if owner == 0 || to.Form == owner || to.Form == 0 && kind != copyOf || t.symbols[owner].Kind == Sum {
		return
	}
	count := 0
	for at := t.symbols[owner].lastLink; at != 0; at, count = t.links[at-1].earlier, count+1 {
		if l := &t.links[at-1]; l.to == to && l.kind == kind || count == maxLinks {
			return
		}
	}
	t.links = append(t.links, link{to, owner, t.symbols[owner].lastLink, kind})
	t.symbols[owner].lastLink = int32(len(t.links))
	if kind == filledFrom { // a cursor fills the buffers that it stands for
		t.eachLink(owner, func(l link) {
			if l.kind == copyOf {
				t.link(t.Base(l.to), to, filledFrom)
			}
		})
	}
}

func (t *Table) eachLink(owner Form, visit func(link)) {
	for at := t.symbols[owner].lastLink; at != 0; at = t.links[at-1].earlier {
		visit(t.links[at-1])
	}
}

// EachFilled visits each pointer through which the function has written something but constants.
func (t *Table) EachFilled(visit func(buffer Form)) {
	for at, l := range t.links {
		if l.kind == filledFrom && !slices.ContainsFunc(t.links[max(at-maxWalk, 0):at], func(earlier link) bool {
			return earlier.owner == l.owner && earlier.kind == filledFrom
		}) {
			visit(l.owner)
		}
	}
}

// flowVisitor is given a flow that lacks its end and its place, with the symbol at which it starts, if any.
type flowVisitor = func(flow facts.Flow, from Form)

// maxWalk is the most symbols that are looked at for the sources of one value.
const maxWalk = 24

// walk follows a value back to the places that it is made from.
type walk struct {
	*Table
	visit flowVisitor
	// like has the limit and the checks of the value at which the walk began.
	like facts.Flow
	// room is the size of the smallest array on the way here, or 0.
	room  int32
	seen  [maxWalk]visited
	count int
}

type visited struct {
	form Form
	how  facts.Transfer
}

func (w *walk) isNew(form Form, how facts.Transfer) bool {
	if form == 0 || w.count == maxWalk || slices.Contains(w.seen[:w.count], visited{form, how}) {
		return false
	}
	w.seen[w.count] = visited{form, how}
	w.count++
	return true
}

func (w *walk) emit(from facts.Key, how facts.Transfer, symbol Form) {
	flow := w.like
	if flow.From, flow.How = from, how; how == facts.Loaded || how == facts.Shared {
		flow.Offset = w.room
	}
	w.visit(flow, symbol)
}

// emitSome is for a source that gives only some of the values.
func (w *walk) emitSome(cause facts.Cause, lo, hi int64, symbol Form) {
	flow := w.like
	flow.From, flow.How = facts.Origin(cause), facts.Copy
	given := facts.Between(lo, hi).Scaled(int64(flow.Times), int64(flow.Offset))
	if flow.Limit = flow.Limit.Meet(given); !flow.Limit.IsEmpty() {
		w.visit(flow, symbol)
	}
}

// value follows a value. how is Copy, Derived or Stored.
func (w *walk) value(v Value, how facts.Transfer) {
	terms := w.Terms(v.Form)
	switch base := w.Base(v); {
	case how != facts.Copy:
	case v.Form == 0:
		w.emitSome(facts.Literal, v.K, v.K, 0)
	case v != Value{Form: base} && w.symbols[base].Flags.Has(IsPointer):
		w.content(v, facts.Shared)
		return
	case len(terms) > 1 || terms[0].Times != 1 || v.K != 0:
		how = facts.Derived
	}
	for _, term := range terms {
		w.symbol(term.Symbol, how)
	}
}

// reading is the transfer from content to where another transfer ends.
func reading(how facts.Transfer) facts.Transfer {
	if how == facts.Stored || how == facts.Shared {
		return facts.Shared
	}
	return facts.Loaded
}

// computing is the transfer from a value to where another transfer ends.
func computing(how facts.Transfer) facts.Transfer {
	if how == facts.Stored || how == facts.Shared {
		return facts.Stored
	}
	return facts.Derived
}

func (w *walk) symbol(form Form, how facts.Transfer) {
	if !w.isNew(form, how) {
		return
	}
	s := &w.symbols[form]
	if s.Kind == Member || s.Kind == Global || s.Kind == Local {
		if how != facts.Derived {
			w.content(Value{Form: form}, facts.Shared)
		}
		return
	}
	if s.Source != 0 {
		w.emit(s.Source, how, form)
	}
	switch {
	case s.Kind == Operation && s.Op == ir.Convert:
		w.value(s.A, how)
	case s.Kind == Operation:
		w.value(s.A, computing(how))
		w.value(s.B, computing(how))
	case s.Kind == Length, s.Kind == Loaded && s.Source == 0:
		w.content(s.A, reading(how))
	case s.Kind == Loaded:
		w.enclosing(w.Base(s.A), reading(how))
	case how == facts.Copy && s.Flags.Has(Fallible) && s.Flags.Has(Nullable):
		w.emitSome(facts.Failure, 0, 0, form)
	}
	w.eachLink(form, func(l link) {
		switch {
		case l.kind == copyOf:
			w.value(l.to, how)
		case l.kind == computedFrom:
			w.operand(l.to, how)
		case l.kind == countedUpTo:
			w.value(l.to, computing(how))
		case l.kind == filledFrom && how != facts.Derived:
			w.operand(l.to, facts.Stored)
		}
	})
}

// operand follows what something is made from: a number, or else what a pointer points to.
func (w *walk) operand(v Value, how facts.Transfer) {
	flags := w.symbols[w.Base(v)].Flags
	if flags.Has(IsPointer | Untyped) {
		w.content(v, reading(how))
	}
	if !flags.Has(IsPointer) {
		w.value(v, computing(how))
	}
}

// content follows what a pointer points to. how is Loaded or Shared.
func (w *walk) content(pointer Value, how facts.Transfer) {
	base := w.Base(pointer)
	if !w.isNew(base, how) {
		return
	}
	s, outer := &w.symbols[base], w.room
	if s.Flags.Has(HasExtent) && s.B.IsConstant() && 0 < s.B.K && s.B.K < cmp.Or(int64(outer), facts.Endless) &&
		(s.Flags.Has(ToBytes) || s.Kind == Global && s.Flags.Has(Aggregate)) {
		w.room = int32(s.B.K)
	}
	if s.Source != 0 {
		w.emit(s.Source, how, base)
	}
	switch {
	case s.Kind == Member:
		w.enclosing(base, how)
	case s.Kind == Loaded && s.Source == 0:
		w.content(s.A, how)
	}
	w.fills(base, how)
	w.room = outer
}

func (w *walk) fills(base Form, how facts.Transfer) {
	w.eachLink(base, func(l link) {
		switch l.kind {
		case copyOf:
			w.content(l.to, how)
		case filledFrom, computedFrom:
			w.operand(l.to, how)
		default:
		}
	})
}

// enclosing follows a field to the structure around it, if that may have been filled as bytes.
//
//	fread(&header, sizeof header, 1, file);
//	n = header.count; // from the file, though no code sets the field
func (w *walk) enclosing(member Form, how facts.Transfer) {
	if own := &w.symbols[member]; own.Kind == Member &&
		(own.Flags.Has(PlainData) || own.Source == facts.Field(0, own.Hash) ||
			w.symbols[w.Root(own.A)].Flags.Has(ToBytes)) {
		w.content(own.A, how)
	}
}

// EachFlow visits the flows that give a value, on any path.
func (t *Table) EachFlow(v Value, visit flowVisitor) {
	own := &t.symbols[v.Form]
	t.eachFlow(v, facts.Flow{Limit: facts.Between(add(own.Lo, v.K), add(own.Hi, v.K))}, visit)
}

// eachFlow is EachFlow for a value with a limit and checks.
func (t *Table) eachFlow(v Value, like facts.Flow, visit flowVisitor) {
	w := walk{Table: t, visit: visit, like: like}
	w.like.Times = 1
	if terms := t.Terms(v.Form); len(terms) == 1 && !t.symbols[terms[0].Symbol].Flags.Has(IsPointer) &&
		max(terms[0].Times, -terms[0].Times) <= math.MaxInt16 && max(v.K, -v.K) <= math.MaxInt32 {
		w.like.Times, w.like.Offset, v = int16(terms[0].Times), int32(v.K), Value{Form: terms[0].Symbol}
	}
	w.value(v, facts.Copy)
}

// EachFill visits the flows into what a pointer points to that the function itself makes.
func (t *Table) EachFill(buffer Form, visit flowVisitor) {
	w := walk{Table: t, visit: visit, like: facts.Flow{Limit: facts.Everything, Times: 1}}
	w.isNew(buffer, facts.Shared)
	w.fills(buffer, facts.Shared)
}

// FlowsOf visits the flows that give a value in a state. Between them they give its whole range.
func (s *State) FlowsOf(v Value, visit flowVisitor) {
	like := facts.Flow{Limit: s.limitOf(v), Checked: s.CheckedSides(v), Times: 1}
	var exact Form
	if terms := s.Terms(v.Form); len(terms) == 1 && s.isClosed(terms[0].Symbol) {
		exact = terms[0].Symbol
	}
	isBounded := false
	s.eachFlow(v, like, func(flow facts.Flow, from Form) {
		if from == exact && from != 0 && flow.How == facts.Copy && flow.From == s.symbols[from].Source {
			flow.How, isBounded = facts.Exact, true
		}
		visit(flow, from)
	})
	if !isBounded {
		visit(like, 0)
	}
}

// isClosed reports whether all that a symbol's place can hold is known from the project.
func (t *Table) isClosed(form Form) bool {
	switch own := &t.symbols[form]; {
	case own.Kind == Param:
		return own.Source != 0
	case own.Kind != Loaded || !own.Source.IsField():
		return false
	default:
		field := &t.symbols[own.A.Form]
		return !field.Flags.Has(Exposed) && own.Source != facts.Field(0, field.Hash)
	}
}

func (s *State) limitOf(v Value) facts.Interval {
	lo, hi := s.Range(v)
	if base := s.Base(v); s.symbols[base].Flags.Has(IsPointer) {
		if isSet, _ := s.IsNonZero(Value{Form: base}); isSet || v.Form == base && v.K != 0 {
			lo = 1
		}
		hi = max(min(hi, 1), 0) * Infinity
	}
	return facts.Between(lo, hi)
}

// CheckedSides says on which sides a guard has compared a value with another, or a call may have.
func (s *State) CheckedSides(v Value) (sides facts.Sides) {
	if s.Vetting(v) != nil {
		return facts.Below | facts.Above
	}
	if s.Mask(v)&s.relationMask == 0 {
		return 0
	}
	for i := range s.facts {
		if f := &s.facts[i]; f.isRelation && s.symbols[f.form].mask&s.Mask(v) != 0 {
			for _, term := range s.Terms(v.Form) {
				times := s.Times(Value{Form: f.form}, term.Symbol) * term.Times
				if f.hiWhy != 0 && times > 0 || f.loWhy != 0 && times < 0 {
					sides |= facts.Above
				}
				if f.loWhy != 0 && times > 0 || f.hiWhy != 0 && times < 0 {
					sides |= facts.Below
				}
			}
		}
	}
	return sides
}
