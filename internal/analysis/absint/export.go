package absint

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

// exporter copies values out of a table.
type exporter struct {
	*Run
	to       *portable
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
	own := *x.Symbol(v.Form)
	switch {
	case own.Kind == Sum:
		var room [maxTerms]Term
		terms := append(room[:0], x.Terms(v.Form)...)
		for i := range terms {
			terms[i].Symbol = x.value(Value{Form: terms[i].Symbol}).Form
		}
		own.first, x.to.terms = int32(len(x.to.terms)), append(x.to.terms, terms...)
	case !own.Flags.Has(Inner) || own.Kind == Member || own.Kind == Operation || own.Kind == Allocation:
		own.A, own.B = x.value(own.A), x.value(own.B)
	default:
		own.Kind, own.Op, own.A, own.B, own.Hash = Result, 0, Value{}, Value{}, uint32(v.Form)
		own.Flags &^= IsUndefined | MayBeUnset | Joined | HasExtent | Unfilled
	}
	if own.Kind == Result || own.Kind == Allocation {
		x.name(&own, Value{Form: v.Form})
	}
	// An importer works these out again.
	own.weight, own.hasFact, own.isRelated, own.Uses, own.lastLink, own.key, own.mask = 0, false, false, 0, 0, 0, 0
	switch own.Kind {
	case Member, Named, Global, Literal:
		own.Name, own.first = strings.Clone(own.Name), 0
	case Param, Loaded:
		own.Name, own.first, own.Source = "", 0, 0
	default:
		own.Name = ""
	}
	x.copied, x.to.symbols = append(x.copied, v.Form), append(x.to.symbols, own)
	return Value{Form(len(x.copied)), v.K}
}

// name gives a value that the function has made a place in the project's facts, by which callers know its source.
func (x *exporter) name(own *Symbol, v Value) {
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
func (s *State) factsAbout(values []Value, onlyGuarded bool) (facts []fact) {
	var mask uint64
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
	return facts
}

func (x *exporter) outcome(exit Exit) outcome {
	s := exit.State
	out, known := outcome{cause: s.Cause, acts: s.Effects > 0 && s.Cause == Ordinary}, []Value{exit.Value}
	isVisible := func(address Value) bool {
		root := s.Root(address)
		return root != 0 && (!s.Symbol(root).Flags.Has(Inner) ||
			slices.ContainsFunc(known, func(v Value) bool { return v.Form == root }))
	}
	var cells []cell
	for _, c := range slices.Clone(s.cells) {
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
	for _, c := range s.clobbers {
		if c.object == 0 || isVisible(Value{Form: c.object}) {
			c.object, c.site, c.setter = x.value(Value{Form: c.object}).Form, 0, 0
			out.clobbers = append(out.clobbers, c)
		}
	}
	for _, c := range cells {
		out.cells = append(out.cells, cell{address: x.value(c.address), value: x.value(c.value), lo: c.lo, hi: c.hi})
	}
	for _, m := range s.Marks {
		isOwn := slices.Contains(known, m.Subject)
		if m.Kind <= Unlocked && (isOwn || m.Kind != Acquired && !s.Flags(m.Subject).Has(Inner)) {
			m.Subject, m.Span, m.Lent = x.value(m.Subject), ir.Span{}, 0
			out.marks = append(out.marks, m)
		}
	}
	return out
}
