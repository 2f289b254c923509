package absint

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// exporter copies values out of a table.
type exporter struct {
	*Run
	to       portable
	names    []byte
	surveyor Surveyor
	// copied lists the forms that have been copied, in the order of their copies.
	copied []Form
}

func (x *exporter) value(v Value) Value {
	if v.Form == 0 {
		return v
	}
	if at := slices.Index(x.copied, v.Form); at >= 0 {
		return Value{Form(at + 1), v.K}
	}
	s, isComputed := x.Symbol(v.Form), false
	own := portableSymbol{
		Kind: s.Kind, Op: s.Op, Index: s.Index, Flags: s.Flags, Site: s.Site, Hash: s.Hash, Offset: s.Offset,
		Source: s.Source, Lo: s.Lo, Hi: s.Hi, A: s.A, B: s.B,
	}
	operand := func(v Value) Value {
		v = x.value(v)
		isComputed = isComputed || slices.Contains(x.to.computed, v.Form)
		return v
	}
	switch {
	case own.Kind == Sum:
		var room [maxTerms]Term
		terms := append(room[:0], x.Terms(v.Form)...)
		for i := range terms {
			terms[i].Symbol = operand(Value{Form: terms[i].Symbol}).Form
		}
		own.first, own.count, x.to.terms = int32(len(x.to.terms)), int32(len(terms)), append(x.to.terms, terms...)
	case !own.Flags.Has(Inner) || own.Kind == Member || own.Kind == Operation || own.Kind == Allocation:
		own.A, own.B = operand(own.A), operand(own.B)
	default:
		own.Kind, own.Op, own.A, own.B, own.Hash = Result, 0, Value{}, Value{}, uint32(v.Form)
		own.Flags &^= IsUndefined | MayBeUnset | Joined | HasExtent | Unfilled
	}
	switch own.Kind {
	case Result, Allocation:
		x.name(&own, Value{Form: v.Form})
	case Member, Named, Global, Literal:
		name := x.Symbol(v.Form).Name
		own.first, own.count, x.names = int32(len(x.names)), int32(len(name)), append(x.names, name...)
	case Param, Loaded:
		own.Source = 0
	default:
	}
	x.copied, x.to.symbols = append(x.copied, v.Form), append(x.to.symbols, own)
	if isComputed || own.Kind == Operation {
		x.to.computed = append(x.to.computed, Form(len(x.copied)))
	}
	return Value{Form(len(x.copied)), v.K}
}

// name gives a value that the function has made a place in the project's facts, by which callers know its source.
func (x *exporter) name(own *portableSymbol, v Value) {
	var hasOthers bool
	own.Source = 0
	own.arguments, hasOthers = x.sourcesOf(func(visit flowVisitor) { x.EachFlow(v, visit) })
	if hasOthers {
		if own.Source = facts.Inner(x.ID, int(v.Form)); x.surveyor != nil {
			x.surveyor.Export(x.Run, own.Source, v)
		}
	}
}

func (x *exporter) conditions(facts []fact) []fact {
	for i := range facts {
		facts[i].form = x.value(Value{Form: facts[i].form}).Form
	}
	return facts
}

// The most of each part that an outcome or a need keeps.
const (
	maxExportedFacts = 8
	maxExportedCells = 8
	maxNeeds         = 10
)

// isAbout reports whether a form has only symbols that a caller knows, or that are in one of some values.
func (t *Table) isAbout(form Form, values []Value) bool {
	return !slices.ContainsFunc(t.Terms(form), func(term Term) bool {
		return t.symbols[term.Symbol].Flags.Has(Inner) &&
			!slices.ContainsFunc(values, func(v Value) bool { return t.Times(v, term.Symbol) != 0 })
	})
}

// factsAbout returns the facts that a caller can use, with those on the given values first.
func (s *State) factsAbout(values []Value, onlyGuarded bool) []fact {
	var mask uint64
	facts := make([]fact, 0, maxExportedFacts)
	for _, v := range values {
		mask |= s.Mask(v)
	}
	for _, isNear := range [...]bool{true, false} {
		for _, f := range s.facts {
			own := &s.symbols[f.form]
			isWorthIt := f.isGuarded() || isNear && (f.isRelation || !onlyGuarded) || own.Kind == Param && !onlyGuarded
			if (own.mask&mask != 0) == isNear && isWorthIt && len(facts) < maxExportedFacts &&
				s.isAbout(f.form, values) {
				facts = append(facts, f)
			}
		}
	}
	return append([]fact(nil), facts...)
}

func (x *exporter) outcome(exit Exit) outcome {
	s := exit.State
	out := outcome{cause: s.Cause, acts: s.Effects > 0 && s.Cause == Ordinary}
	known := append(make([]Value, 0, maxExportedCells+1), exit.Value)
	isVisible := func(address Value) bool {
		root := s.Root(address)
		return root != 0 && (!s.Symbol(root).Flags.Has(Inner) ||
			slices.ContainsFunc(known, func(v Value) bool { return v.Form == root }))
	}
	cells := make([]cell, 0, maxExportedCells)
	for _, c := range append(make([]cell, 0, maxCells), s.cells...) {
		switch {
		case !isVisible(c.address):
		case len(cells) < maxExportedCells && s.isAbout(c.address.Form, known) ||
			s.Symbol(c.address.Form).Kind == Member &&
				len(cells) < maxExportedCells && s.Symbol(c.address.Form).A.Form == s.Root(c.address):
			cells, known = append(cells, c), append(known, c.value)
		default:
			s.forget(c.address, exit.Site)
		}
	}
	out.value, out.facts = x.value(exit.Value), x.conditions(s.factsAbout(known, false))
	if s.Cause == BadInput {
		out.because = x.value(Value{Form: x.guards[s.CauseEdge.Guard()].tested().Form})
	}
	clobbers := make([]clobber, 0, maxClobbers)
	for _, c := range s.clobbers {
		if c.object == 0 || isVisible(Value{Form: c.object}) {
			c.object, c.site, c.setter = x.value(Value{Form: c.object}).Form, 0, 0
			clobbers = append(clobbers, c)
		}
	}
	for i, c := range cells {
		cells[i] = cell{address: x.value(c.address), value: x.value(c.value), lo: c.lo, hi: c.hi}
	}
	out.clobbers, out.cells = append(out.clobbers, clobbers...), append(out.cells, cells...)
	for _, m := range s.Marks {
		isOwn := slices.Contains(known, m.Subject)
		if m.Kind <= Unlocked && (isOwn || m.Kind != Acquired && !s.Flags(m.Subject).Has(Inner)) {
			m.Subject, m.Span, m.Lent = x.value(m.Subject), ir.Span{}, 0
			out.marks = append(out.marks, m)
		}
	}
	return out
}
