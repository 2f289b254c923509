package absint

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// summary is a function's preconditions and postconditions, in terms of its arguments and what they point to.
type summary struct {
	portable
	needs []need
	// cases is empty if the function never returns.
	cases []outcome
}

// portable holds symbols apart from the table that they came from. Forms in its values number its own symbols.
type portable struct {
	symbols []Symbol
	terms   []Term
}

// need is an operation in a callee whose safety depends on its caller.
type need struct {
	access Access
	// divisor is set in place of access for a division.
	divisor Value
	// when holds on the path to it.
	when []fact
}

// outcome is one way in which a function can return.
type outcome struct {
	value    Value
	facts    []fact
	cells    []cell
	clobbers []clobber
	marks    []Mark
	cause    Cause
	// acts is set if it has had effects that the caller cannot name.
	acts bool
}

// Summaries holds the summaries of a project's functions. It is safe for concurrent use, and forgets them all when
// it is full. A summary depends on the project alone, so that changes no result.
type Summaries struct {
	known sync.Map
	count atomic.Int32
}

// maxSummaries bounds the memory that summaries take.
const maxSummaries = 16_000

// maxSummarisedBytes is the size of the largest function that is summarised. A call of a larger one is not understood.
const maxSummarisedBytes = 4000

func (r *Run) summaryOf(callee project.ID) *summary {
	index := r.Session.Index
	if callee == 0 || r.ID != 0 && !index.Precedes(callee, r.ID) {
		return nil
	}
	if d := index.Definition(callee); d.End-d.Start > maxSummarisedBytes {
		return nil
	}
	if known, found := r.summaries.known.Load(callee); found {
		return known.(*summary)
	}
	made := r.summarise(callee)
	if r.summaries.count.Add(1)%maxSummaries == 0 {
		r.summaries.known.Clear()
	}
	r.summaries.known.Store(callee, made)
	return made
}

// runOf starts a run of one of the project's functions.
func (in *Interpreter) runOf(id project.ID) (*Run, error) {
	d := in.Session.Index.Definition(id)
	source := ir.Source{Tokens: syntax.Tokenize(in.Session.TextOf(d))}
	return in.newRun(Host{in.Session.Scope(d.File), id}, source, nil)
}

// summarise returns nil for a function that cannot be interpreted.
func (in *Interpreter) summarise(id project.ID) *summary {
	r, err := in.runOf(id)
	if err != nil {
		return nil
	}
	r.recorder = &recorder{}
	if r, err = r.finish(); err != nil {
		return nil
	}
	defer r.Release()
	if r.HasLostExits {
		return nil
	}
	made := &summary{}
	x := exporter{Table: r.Table, to: &made.portable}
	for _, n := range r.recorder.needs {
		n.access.Address, n.access.Size, n.divisor = x.value(n.access.Address), x.value(n.access.Size),
			x.value(n.divisor)
		n.when = x.facts(n.when)
		made.needs = append(made.needs, n)
	}
	for _, exit := range r.outcomes() {
		made.cases = append(made.cases, x.outcome(exit))
	}
	made.symbols = slices.Clone(made.symbols) // without the spare room, since it is kept
	return made
}

// outcomes joins a run's exits by the sign of what they return.
func (r *Run) outcomes() (joined []Exit) {
	const negative, zero, positive, mixed = 0, 1, 2, 3
	var classes [mixed + 1]*Exit
	for i := range r.Exits {
		exit := &r.Exits[i]
		class := mixed
		switch lo, hi := exit.State.Range(exit.Value); {
		case !exit.HasValue || r.Function.Returns.Kind == ctype.Void:
			exit.Value = Value{}
		case hi < 0 || lo < 0 && exit.State.Cause != Ordinary:
			class = negative
		case lo == 0 && hi == 0:
			class = zero
		case lo > 0:
			class = positive
		}
		// The value is joined as one more variable.
		exit.State.vars = append(exit.State.vars[:0], exit.Value)
		if first := classes[class]; first == nil {
			classes[class] = exit
		} else {
			r.joinExits(first, exit, uint32(class))
		}
	}
	for _, exit := range classes {
		if exit != nil {
			joined = append(joined, *exit)
		}
	}
	return joined
}

func (r *Run) joinExits(into, other *Exit, site uint32) {
	variables := r.Function.Variables
	r.Function.Variables = []ir.Variable{{}}
	r.join(into.State, other.State, everyField, ^site)
	r.Function.Variables, into.Value = variables, into.State.vars[0]
}

// exporter copies values out of a table.
type exporter struct {
	*Table
	to *portable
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
	own.Name = strings.Clone(own.Name)
	x.copied, x.to.symbols = append(x.copied, v.Form), append(x.to.symbols, own)
	return Value{Form(len(x.copied)), v.K}
}

func (x *exporter) facts(facts []fact) []fact {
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
	out.value, out.facts = x.value(exit.Value), x.facts(s.factsAbout(known, false))
	for _, c := range s.clobbers {
		if c.object == 0 || isVisible(Value{Form: c.object}) {
			c.object, c.setter = x.value(Value{Form: c.object}).Form, 0
			out.clobbers = append(out.clobbers, c)
		}
	}
	for _, c := range cells {
		c.address, c.value = x.value(c.address), x.value(c.value)
		out.cells = append(out.cells, c)
	}
	for _, m := range s.Marks {
		isOwn := slices.Contains(known, m.Subject)
		if m.Kind <= Unlocked && (isOwn || m.Kind != Acquired && !s.Flags(m.Subject).Has(Inner)) {
			m.Subject = x.value(m.Subject)
			out.marks = append(out.marks, m)
		}
	}
	return out
}

// recorder collects the needs of a function that is being summarised.
type recorder struct{ needs []need }

func (r *Run) recordAccess(a *Access) {
	s, base := r.State, r.Symbol(a.Base)
	offset := Value{}
	if a.Address.Form != a.Base {
		offset = r.Sub(a.Address, Value{Form: a.Base})
	}
	isFixed := offset.Form == 0 && a.Size.Form == 0
	switch {
	case a.Base == 0 || a.IsGuessed || len(r.recorder.needs) == maxNeeds:
		return
	case isFixed && base.Kind != Param &&
		(base.Kind != Loaded || base.Flags.Has(Inner) || len(r.recorder.needs) > maxNeeds/2):
		return
	case base.Flags.Has(Inner) &&
		(!base.Flags.Has(HasExtent) || !s.isAbout(offset.Form, nil) || !s.isAbout(a.Size.Form, nil)):
		return
	}
	for _, old := range r.recorder.needs {
		if old.access.Address.Form == a.Address.Form && old.access.Size.Form == a.Size.Form &&
			(a.IsField || old.access.Address.K+old.access.Size.K >= a.Address.K+a.Size.K) {
			return
		}
	}
	n := need{access: *a, when: s.factsAbout([]Value{a.Address, a.Size}, true)}
	n.access.Via = r.locate(a.Span, a.Via)
	r.recorder.needs = append(r.recorder.needs, n)
}

func (r *Run) recordDivision(a *Arithmetic) {
	if (a.Op != ir.Div && a.Op != ir.Mod) || a.Y.Form == 0 || r.Flags(a.Y).Has(Inner) ||
		len(r.recorder.needs) == maxNeeds {
		return
	}
	if nonZero, _ := r.State.IsNonZero(a.Y); !nonZero {
		n := need{divisor: a.Y, when: r.State.factsAbout([]Value{a.Y}, true)}
		n.access.Via = r.locate(a.Span, a.Via)
		r.recorder.needs = append(r.recorder.needs, n)
	}
}

// Via is a place in a callee, and the call there that leads further, if any.
type Via struct {
	Function project.ID
	Name     string
	// Start and End are bytes of the function's text.
	Start, End int32
	Next       *Via
}

func (r *Run) locate(at ir.Span, next *Via) *Via {
	tokens := r.Source.Tokens
	return &Via{r.ID, strings.Clone(r.Function.Name), tokens[at.First].Start, int32(tokens[at.End-1].End()), next}
}
