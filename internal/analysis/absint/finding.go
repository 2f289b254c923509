package absint

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Finding is an obligation that holds in an original and that a variant breaks.
type Finding struct {
	Rule string
	// CWE holds the one or two weaknesses that fit, the closer first.
	CWE []int
	// At is the unsafe operation in the variant, or the call that leads to it along Via.
	At  ir.Span
	Via *Via
	// Words tells of it. Only a finding that is chosen is put into words, when the run is over.
	Words func(*Writer) Wording
	// Subject is the value that goes wrong.
	Subject Value
	// Bad, unless it is empty, holds the values of Subject that do harm. For a buffer's bytes it is everything.
	Bad facts.Interval
	// Warrant is the original's, if the obligation rested on one.
	Warrant *Warrant
	// Trigger is worked out from Warrant or from the path, unless the checker sets it.
	Trigger schema.Trigger
	// IsAssumed is set if it rests on a belief, and IsGuessed if it rests on a name.
	IsAssumed, IsGuessed bool
	// IsEvident is set if the edit can only have taken safety away, and so is no fix whatever it looks like.
	IsEvident bool
	// NeedsNewCaller is set if only a caller that the project does not have can bring it about, by misuse.
	NeedsNewCaller bool
	// Traits are what the confidence is estimated from.
	Traits []string
	// BadEdge is the edge of a guard that the flaw needs: in the original if Warrant is set, and else in the variant.
	BadEdge Edge
	// Branch is the variant's error branch that the flaw needs, from its condition on, if no warrant is lost.
	Branch ir.Span
	// Cause is what can bring the bad case about, and Trail how that gets here. They are set if Trigger is input.
	Cause facts.Cause
	Trail []facts.Step

	// state is that of its path, and reach what Cause and Trail are taken from.
	state *State
	reach *Reach
}

// Doubt starts the name of a trait that is a known way for a label to be false. The fit trusts it on few examples.
const Doubt = "doubt:"

// Add gives the finding a trait, if it holds.
func (f *Finding) Add(trait string, holds bool) {
	if holds {
		f.Traits = append(f.Traits, trait)
	}
}

// Precedes reports whether a finding may come before another on one path.
func (f *Finding) Precedes(other *Finding) bool {
	for d := other.state.trail; d != nil; d = d.earlier {
		if d == f.state.trail {
			return f.At.End <= other.At.End
		}
	}
	return f.state.trail == nil && f.At.End <= other.At.End
}

// stepsAfterFinding is how long a run goes on after its first finding, to see if a worse or more ordinary one follows.
const stepsAfterFinding = 200

// maxFindings is the most findings that one variant's run keeps.
const maxFindings = 12

// IsWorthReporting reports whether a finding of a rule at a place could add anything.
func (r *Run) IsWorthReporting(at ir.Span) bool {
	same := 0
	for i := range r.Findings {
		if r.Findings[i].At == at {
			same++
		}
	}
	return same < maxFindings/4 && len(r.Findings) < maxFindings
}

// Report adds a finding on the current path of a variant.
func (r *Run) Report(f Finding) {
	s := r.State
	// A constant whose value is not known is no more able to go wrong than one whose value is.
	isFixed := f.Subject.Form != 0 && !slices.ContainsFunc(r.Terms(f.Subject.Form), func(t Term) bool {
		return r.Symbol(t.Symbol).Kind != Named
	})
	if !r.IsWorthReporting(f.At) || isFixed && f.Warrant != nil {
		return
	}
	if f.Warrant != nil && f.Warrant.isBorrowed {
		f.Traits = append(f.Traits, "other-subject")
	}
	if f.Warrant != nil && f.Warrant.Support.IsGuarded() {
		if !r.explainByGuard(&f) {
			return
		}
	} else {
		f.Warrant, f.BadEdge = nil, s.CauseEdge
		if f.Trigger == "" {
			f.Trigger = s.Trigger()
		}
		if s.Cause != Ordinary {
			f.Traits = append(f.Traits, "after:"+r.Origin(r.guards[s.CauseEdge.Guard()].tested()))
		}
		r.describeBranch(&f)
	}
	if f.Subject.Form != 0 {
		f.Traits = append(f.Traits, "origin:"+r.Origin(f.Subject))
	}
	if kind := r.sourceKind(f.Subject); kind != "" {
		f.Traits = append(f.Traits, "source:"+kind)
	}
	if f.Via != nil {
		f.Traits = append(f.Traits, "in-callee")
	}
	if s.IsDoubtful {
		f.Traits = append(f.Traits, "doubtful-path")
	}
	if r.Flags(f.Subject).Has(Joined) {
		f.Traits = append(f.Traits, "joined")
	}
	f.NeedsNewCaller = f.NeedsNewCaller || r.refusesNullArgument()
	f.Traits = r.appendPath(f.Traits)
	f.state = r.fork(s)
	r.explainByReach(&f)
	if len(r.Findings) == 0 {
		r.lastStep = min(r.lastStep, r.steps+stepsAfterFinding)
	}
	r.Findings = append(r.Findings, f)
}

// refusesNullArgument reports whether the current path is the error path for a null argument. Functions have those to
// be safe, and callers hardly ever take them.
//
//	int rc; // was -1
//	if (db == NULL)
//		goto out;
func (r *Run) refusesNullArgument() bool {
	edge := r.State.CauseEdge
	c := r.guards[edge.Guard()].comparison
	return edge > 0 && c.relation == ir.Equal && c.y == Value{} && r.Symbol(c.x.Form).Kind == Param &&
		r.Flags(c.x).Has(IsPointer)
}

func (c comparison) tested() Value {
	if c.x.Form == 0 {
		return c.y
	}
	return c.x
}

// explainByGuard fills in what follows from the guard that the original's warrant rests on. It reports false if that is
// only an assertion, which says that the bad case never arises, or a call that happens to establish something.
func (r *Run) explainByGuard(f *Finding) bool {
	edge := r.lostEdge(f.Warrant.Support)
	id := r.Original.testOf(edge.Guard())
	guard, tested := &r.Original.Function.Guards[id], r.Original.guards[id].tested()
	if guard.Role == ir.Assertion || guard.Role == ir.Callee && !r.Original.mayLeave(id) {
		return false
	}
	if r.keeps(guard.Span) && r.keeps(guard.Exit) {
		f.Traits = append(f.Traits, "guard-kept")
	}
	if c := r.Original.guards[id].comparison; c.relation == ir.Equal && f.Rule != "null" {
		f.Traits = append(f.Traits, "guard-equality")
	}
	if r.isTestedOtherwise(tested) {
		f.Traits = append(f.Traits, "tested-otherwise")
	}
	f.BadEdge = -edge
	f.Add("checked-elsewhere", r.isCheckedElsewhere(id, f.Subject))
	f.Traits = append(f.Traits, r.Original.guards[id].shape(r.Table, edge < 0))
	f.Traits = r.Original.appendGuard(f.Traits, id)
	switch {
	case f.Trigger != "":
	case f.Warrant.IsRoutine || r.Original.isRoutine(id):
		f.Trigger = r.State.Trigger()
	default:
		f.Trigger = r.CauseOf(tested).Trigger()
	}
	return true
}

// isTestedOtherwise reports whether the variant's path still has a guard on something that a value depends on.
func (r *Run) isTestedOtherwise(v Value) bool {
	return slices.ContainsFunc(r.Terms(v.Form), func(term Term) bool {
		return r.Symbol(term.Symbol).Kind != Step && r.State.Tested(term.Symbol) != Support{}
	})
}

// mayLeave reports whether a guard is the use of a macro that may return from the function.
func (r *Run) mayLeave(id ir.GuardID) bool {
	return r.Function.HasInstr(r.Function.Guards[id].Span, func(i *ir.Instr) bool {
		return i.Call != nil && i.Call.MayLeave
	})
}

// testOf returns the guard that tests a call's result, or else the guard itself.
func (r *Run) testOf(id ir.GuardID) ir.GuardID { return cmp.Or(r.Function.Guards[id].Test, id) }

// LostGuard returns the guard of an original's warrant that the edit has most likely touched.
func (r *Run) LostGuard(warrant *Warrant) *ir.Guard {
	return &r.Original.Function.Guards[r.Original.testOf(r.lostEdge(warrant.Support).Guard())]
}

// lostEdge picks, from the edges of an original's warrant, the one whose guard the edit has most likely touched.
func (r *Run) lostEdge(support Support) (lost Edge) {
	for _, edge := range support {
		if edge.Guard() == 0 {
			continue
		}
		g := r.Original.Function.Guards[r.Original.testOf(edge.Guard())]
		if !r.keeps(g.Span) || !r.keeps(g.Exit) {
			return edge
		} else if lost == 0 {
			lost = edge
		}
	}
	return lost
}

// keeps reports whether a variant has some of the original's tokens, together and in order.
func (r *Run) keeps(span ir.Span) bool {
	origins, length := r.Source.Origins, int(span.End-span.First)
	at := slices.Index(origins, span.First)
	return length == 0 || at >= 0 && at+length <= len(origins) && origins[at+length-1] == span.End-1 &&
		!slices.Contains(origins[at:at+length], -1)
}

// KeepsInOrder reports whether a variant has some of the original's tokens, and has moved nothing.
func (r *Run) KeepsInOrder(span ir.Span) bool {
	kept := slices.DeleteFunc(slices.Clone(r.Source.Origins), func(origin int32) bool { return origin < 0 })
	return r.keeps(span) && slices.IsSorted(kept)
}

// Reorders reports whether a variant has some of the original's tokens, and has moved something.
func (r *Run) Reorders(span ir.Span) bool { return r.keeps(span) && !r.KeepsInOrder(span) }

// sources sorts functions by what their names say they return.
var sources = []struct {
	kind  string
	words word.Vocabulary
}{
	{"maker", word.NewVocabulary("alloc malloc calloc realloc zalloc kmalloc kzalloc kcalloc new create dup strdup " +
		"kmemdup clone open fopen make ioremap")},
	{"search", word.NewVocabulary("find lookup search strchr strrchr strstr strtok memchr getenv strsep")},
	{"getter", word.NewVocabulary("get to")},
}

// sourceKind says what kind of call a value is the result of, if any.
func (t *Table) sourceKind(v Value) string {
	s := t.Symbol(v.Form)
	if s.Kind == Allocation {
		return "allocator"
	}
	for _, source := range sources {
		if s.Kind == Result && source.words.In(s.Name) {
			return source.kind
		}
	}
	return ""
}

// Origin says in a word where the least trusted part of a value comes from.
func (t *Table) Origin(v Value) string {
	words := [...]string{"constant", "global", "loop", "field", "length", "result", "parameter", "fallible", "input"}
	return words[t.origin(v, maxNesting)]
}

func (t *Table) origin(v Value, depth int) (rank int) {
	const global, loop, field, length, result, parameter, fallible, input = 1, 2, 3, 4, 5, 6, 7, 8
	for _, term := range t.Terms(v.Form) {
		own, s := 0, t.Symbol(term.Symbol)
		switch {
		case s.Flags.Has(FromBytes) && !s.Flags.Has(IsPointer):
			own = input
		case s.Flags.Has(Fallible) && !s.Flags.Has(Guessed) || s.Flags.Has(Nullable):
			own = fallible
		case s.Kind == Operation && depth > 0:
			own = max(t.origin(s.A, depth-1), t.origin(s.B, depth-1))
		case s.Kind == Param:
			own = parameter
		case s.Kind == Length:
			own = length
		case s.Kind == Loaded && t.Symbol(t.Root(s.A)).Kind == Global:
			own = global
		case s.Kind == Loaded && t.Symbol(t.Root(s.A)).Kind != Local:
			own = field
		case s.Flags.Has(Varies) && s.Kind != Result && s.Kind != Loaded:
			own = loop
		case s.Kind == Result || s.Kind == Loaded || s.Kind == Allocation || s.Kind == Phi:
			own = result
		}
		rank = max(rank, own)
	}
	return rank
}
