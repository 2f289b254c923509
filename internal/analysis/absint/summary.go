package absint

import (
	"slices"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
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
	// caseSymbols counts the symbols that the cases use, which come first.
	caseSymbols int32
	fills       []fill
	// isUsed is set if it has been applied since its program last looked for one to pack.
	isUsed atomic.Bool
	// id is set once the program keeps it.
	id project.ID
}

// portable holds symbols apart from the table that they came from. Forms in its values number its own symbols.
type portable struct {
	symbols []portableSymbol
	terms   []Term
	// names has the names of the symbols, one after another.
	names string
	// computed lists the symbols that depend on an operation, whose value and facts depend on those of the caller.
	computed []Form
}

// portableSymbol is the part of a [Symbol] that an importer cannot work out again. It has no pointers, since the
// collector would spend a third of its time on them.
type portableSymbol struct {
	Kind       Kind
	Op         ir.Op
	Index      int16
	Flags      Flags
	Site, Hash uint32
	Offset     int32
	// first and count place its terms if it is a sum, and else its name.
	first, count int32
	// arguments has a bit for each argument that it is computed from.
	arguments uint16
	Source    facts.Key
	Lo, Hi    int64
	A, B      Value
}

// outcome is one way in which a function can return.
type outcome struct {
	value    Value
	facts    []fact
	cells    []cell
	clobbers []clobber
	marks    []Mark
	cause    Cause
	// because is the value whose test has led to an error.
	because Value
	// acts is set if it has had effects that the caller cannot name.
	acts bool
}

// fill is a buffer argument that a function writes to, with what the bytes are made from.
type fill struct {
	place     uint8
	hasOthers bool
	arguments uint16
}

// Surveyor watches the run that makes a function's summary.
type Surveyor interface {
	Checker() *Checker
	// Export is told that the summary calls a value by a key.
	Export(r *Run, key facts.Key, v Value)
	// Finish is told that the run has ended. r is nil if the function could not be interpreted.
	Finish(in *Interpreter, r *Run, tokens []syntax.Token)
}

// unsummarised stands for a function that has no summary.
var unsummarised = &summary{}

func (r *Run) summaryOf(callee project.ID) *summary {
	if callee == 0 || r.ID != 0 && !r.Session.Index.Precedes(callee, r.ID) {
		return nil
	}
	made := r.program.summary(callee)
	if made == nil {
		made = r.summarise(callee)
		r.program.keep(callee, made)
	}
	if made == unsummarised {
		return nil
	}
	return made
}

// Summarise runs a function for its summary, which depends on the project alone.
func (in *Interpreter) Summarise(id project.ID) { in.program.keep(id, in.summarise(id)) }

func (in *Interpreter) summarise(id project.ID) *summary {
	d := in.Session.Index.Definition(id)
	needs := pop(&in.spare.recorders)
	defer func() { in.spare.recorders = append(in.spare.recorders, needs) }()
	*needs = recorder{needs: needs.needs[:0], isUnwanted: !d.Flags.Has(project.Called)}
	host := Host{Scope: in.Session.Scope(d.File), ID: id, needs: needs, Checkers: Checkers{recording}}
	var surveyor Surveyor
	if in.program.Survey != nil {
		surveyor = in.program.Survey(id)
	}
	if surveyor != nil {
		host.Checkers = append(host.Checkers, surveyor.Checker())
	}
	var tokens []syntax.Token
	if last := len(in.spare.tokens) - 1; last >= 0 {
		tokens, in.spare.tokens = in.spare.tokens[last][:0], in.spare.tokens[:last]
	}
	tokens = syntax.AppendTokens(tokens, in.Session.TextOf(d))
	defer func() { in.spare.tokens = append(in.spare.tokens, tokens) }()
	r, err := in.newRun(host, ir.Source{Tokens: tokens}, nil)
	if err == nil {
		r, err = r.finish()
	}
	made := unsummarised
	if err == nil {
		defer r.Release()
		if !r.HasLostExits && !needs.isUnwanted {
			made = r.export(needs.needs, surveyor)
		}
	}
	if surveyor != nil {
		surveyor.Finish(in, r, tokens)
	}
	return made
}

func (r *Run) export(needs []need, surveyor Surveyor) *summary {
	made := &summary{fills: r.fills()}
	x := &r.spare.exporter
	*x = exporter{
		Run: r, surveyor: surveyor, copied: x.copied[:0], names: x.names[:0],
		to: portable{symbols: x.to.symbols[:0], terms: x.to.terms[:0], computed: x.to.computed[:0]},
	}
	for _, exit := range r.outcomes() {
		made.cases = append(made.cases, x.outcome(exit))
	}
	made.caseSymbols, made.needs = int32(len(x.to.symbols)), slices.Grow(made.needs, len(needs))
	for _, n := range needs {
		n.access.Address, n.access.Size, n.divisor = x.value(n.access.Address), x.value(n.access.Size),
			x.value(n.divisor)
		n.access.Place, n.access.Operand, n.access.Base = ir.Place{}, ir.Span{}, 0 // each call has its own
		n.when = x.conditions(n.when)
		made.needs = append(made.needs, n)
	}
	made.symbols, made.terms = append(made.symbols, x.to.symbols...), append(made.terms, x.to.terms...)
	made.computed, made.names = append(made.computed, x.to.computed...), string(x.names)
	return made
}

// fills lists the parameters that the function writes through.
func (r *Run) fills() (fills []fill) {
	r.EachFilled(func(buffer Form) {
		if own := r.Symbol(buffer); own.Kind == Param && own.Source != 0 {
			f := fill{place: uint8(own.Index)}
			f.arguments, f.hasOthers = r.sourcesOf(func(visit flowVisitor) { r.EachFill(buffer, visit) })
			fills = append(fills, f)
		}
	})
	return fills
}

// sourcesOf tells the flows from the function's own arguments, which a summary can follow for each call, from others.
func (r *Run) sourcesOf(each func(flowVisitor)) (arguments uint16, hasOthers bool) {
	each(func(_ facts.Flow, from Form) {
		if own := r.Symbol(from); own.Kind == Param {
			arguments |= 1 << own.Index
		} else {
			hasOthers = true
		}
	})
	return arguments, hasOthers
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
