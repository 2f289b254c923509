package absint

import (
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// Callers is what a function's callers say of a case that it guards against. The order is from the least likely.
type Callers uint8

// The answers.
const (
	NotAsked     Callers = iota // the case does not depend on the arguments alone, or there is no project
	Never                       // every caller rules it out
	NotRuledOut                 // the callers pass values of which nothing is known
	CalledBack                  // the function is called through a pointer
	FromOutside                 // other programs may call it
	FromTheInput                // a caller passes what it has read, or what may be null
)

func (c Callers) String() string {
	return [...]string{"not-asked", "never", "not-ruled-out", "called-back", "from-outside", "from-input"}[c]
}

// question is a comparison, in terms of a function's arguments, with the way that it must go.
type question struct {
	portable
	comparison
	holds bool
}

// probe asks a question at each call of a function.
type probe struct {
	callee project.ID
	*question
	answer Callers
	// further lists the questions that depend on the caller's own arguments.
	further []*question
}

// The most callers that are interpreted for one question, and how many levels up it is asked.
const (
	maxCallers     = 6
	maxCallerDepth = 2
	maxCallerBytes = 12_000
)

// AskCallers says whether the callers can make a guard of the run's function go along an edge.
func (r *Run) AskCallers(edge Edge) Callers {
	guard := edge.Guard()
	if r.ID == 0 || guard == 0 || r.Function.Guards[guard].Role == ir.Callee {
		return NotAsked
	}
	q := r.questionOf(r.guards[guard].comparison, edge > 0)
	if q == nil {
		return NotAsked
	}
	left := maxCallers
	return r.ask(r.ID, q, maxCallerDepth, &left)
}

func (t *Table) questionOf(c comparison, holds bool) *question {
	if c.relation == ir.Unordered || (t.Flags(c.x) | t.Flags(c.y)).Has(Inner) ||
		!t.dependsOnArguments(c.x) && !t.dependsOnArguments(c.y) {
		return nil
	}
	q := &question{comparison: c, holds: holds}
	x := exporter{Table: t, to: &q.portable}
	q.x, q.y = x.value(c.x), x.value(c.y)
	return q
}

func (t *Table) dependsOnArguments(v Value) bool {
	for _, term := range t.Terms(v.Form) {
		if own := t.Symbol(term.Symbol); own.Kind == Param || t.dependsOnArguments(own.A) ||
			own.Kind == Operation && t.dependsOnArguments(own.B) {
			return true
		}
	}
	return false
}

func (in *Interpreter) ask(callee project.ID, q *question, depth int, left *int) Callers {
	index := in.Session.Index
	answer, callers := Never, index.Callers(callee)
	switch flags := index.Definition(callee).Flags; {
	case flags.Has(project.Public):
		return FromOutside
	case flags.Has(project.Indirect):
		return CalledBack
	case len(callers) == 0:
		return FromOutside
	}
	for _, caller := range callers {
		if caller == callee {
			answer = max(answer, NotRuledOut)
			continue
		}
		d := index.Definition(caller)
		*left--
		if *left < 0 || d.Kind != project.Function || d.End-d.Start > maxCallerBytes {
			return max(answer, NotRuledOut)
		}
		p := in.probeCaller(caller, callee, q)
		answer = max(answer, p.answer)
		for _, further := range p.further {
			if depth == 0 {
				answer = max(answer, NotRuledOut)
			} else if answer < FromTheInput {
				answer = max(answer, in.ask(caller, further, depth-1, left))
			}
		}
		if answer > NotRuledOut {
			break
		}
	}
	return answer
}

func (in *Interpreter) probeCaller(caller, callee project.ID, q *question) *probe {
	p := &probe{callee: callee, question: q}
	r, err := in.runOf(caller)
	if err == nil {
		r.probe = p
		r.Function.MarkPathsTo(func(i *ir.Instr) bool { return i.Call != nil && i.Call.Definition == callee })
		r, err = r.finish()
	}
	if err != nil {
		return &probe{answer: NotRuledOut}
	}
	r.Release()
	if p.answer == NotAsked { // the call was not met
		p.answer = NotRuledOut
	}
	return p
}

func (p *probe) visit(r *Run, c *Call) {
	s := r.State
	trial := r.fork(s)
	defer r.drop(trial)
	r.State = trial
	im := r.importer(&p.portable, c)
	own := comparison{im.value(p.x), im.value(p.y), p.relation, p.isUnsigned}
	r.State = s
	p.answer = max(p.answer, Never)
	if !trial.assume(own, p.holds, calleeEdge) {
		return
	}
	trial.copyFrom(s)
	flags := s.Flags(own.x) | s.Flags(own.y)
	switch further := r.questionOf(own, p.holds); {
	case flags.Has(Input|Nullable) || !trial.assume(own, !p.holds, calleeEdge):
		p.answer = FromTheInput
	case further != nil && len(p.further) < 2 && s.Tested(own.x.Form) == (Support{}):
		p.further = append(p.further, further)
	default:
		p.answer = max(p.answer, NotRuledOut)
	}
}
