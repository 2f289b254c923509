package absint

import (
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Interpreter runs the functions of one project. It serves one goroutine.
type Interpreter struct {
	Session *ir.Session
	program *Program
	spare   *spare
}

// spare is memory that runs use again.
type spare struct {
	runs      []*Run
	tables    []*Table
	states    []*State
	tokens    [][]syntax.Token
	recorders []*recorder
	// phis and exporter serve one join, and one export, at a time.
	phis     []phi
	exporter exporter
}

// New returns an interpreter.
func New(session *ir.Session, program *Program) *Interpreter {
	return &Interpreter{Session: session, program: program, spare: &spare{}}
}

// Trim makes room if the interpreter holds too much. No run may be in use.
func (in *Interpreter) Trim() {
	if in.Session.Trim() {
		*in.spare = spare{} // it is as large as the deepest chain of calls has made it
	}
}

// ErrBudget is returned for a function with more paths than the interpreter will follow.
var ErrBudget = errors.New("too complex for the analysis's budget")

// budget is the most instructions and branches that one run interprets.
const budget = 40_000

// Host says which function is run.
type Host struct {
	Scope *ir.Scope
	// ID is its definition in the project, or 0.
	ID project.ID
	// Facts is what the run starts from. It is nil for a summary.
	Facts *facts.Solution
	// Checkers are told of what it meets.
	Checkers Checkers
	// needs is set for a summary, where nothing else is interested in what callees need.
	needs *recorder
}

// Run is one interpretation of a function.
type Run struct {
	*Table
	*Interpreter
	Host
	Function *ir.Function
	Source   ir.Source
	// State is the one being advanced.
	State *State
	// Original is the run that a variant is compared with. It is nil in the run of an original.
	Original *Run
	// Exits lists the states in which the function returns.
	Exits []Exit
	ledger
	last events
	// checker is the place of the one that is being told of an event.
	checker int

	// tables lists the arrays whose contents are known.
	tables []knownTable
	// stores has the [ir.FieldBit] of each field that the function assigns.
	stores uint64
	// isUnsure is set once a path has been ruled out for a reason that may not hold.
	isUnsure bool

	pending [][]*State
	guards  []guardState
	// loops is the stack of the loops being run, and iteration names the passes that they are in.
	loops     []activeLoop
	iteration uint32
	// steps counts what has been interpreted, and the run ends after lastStep.
	steps, lastStep int
	isDead          bool
	// forks holds the further states that a call has split off.
	forks    []*State
	computed []Arithmetic
	pairs    [][2]Form
	// truncated lists the quotients whose dividend could be negative.
	truncated []Form
	imports   []imported
	call      Call
	// rejections names the edges that lead to error branches.
	rejections []uint32
	decisions  []decision
	states     []*State
	unused     []*State
	stages     []stage
	start      checkpoint
}

// guardState is what a run has seen of a guard.
type guardState struct {
	comparison
	// isTaken says whether its relation has failed, and whether it has held.
	isTaken [2]bool
	// isUnsure is set if an edge may have been ruled out for a reason that does not hold.
	isUnsure bool
	// wraps is a computation in it that can wrap. wrapSupport is why none can.
	wraps       *Arithmetic
	wrapSupport Support
}

// Exit is a state in which the function returns.
type Exit struct {
	ir.Place
	State *State
	Value Value
	// HasValue is false for a return without one.
	HasValue bool
}

func pop[T any](list *[]*T) *T {
	last := len(*list) - 1
	if last < 0 {
		return new(T)
	}
	top := (*list)[last]
	*list = (*list)[:last]
	return top
}

func (in *Interpreter) newRun(host Host, source ir.Source, original *Run) (*Run, error) {
	f, err := host.Scope.Lower(source)
	if err != nil {
		return nil, err
	}
	r := pop(&in.spare.runs)
	*r = Run{
		Interpreter: in, Host: host, Function: f, Source: source, Original: original, lastStep: budget,
		ledger: r.emptied(),
		Exits:  r.Exits[:0], pending: slices.Grow(r.pending[:0], len(f.Blocks))[:len(f.Blocks)], loops: r.loops[:0],
		guards: append(r.guards[:0], make([]guardState, len(f.Guards))...), computed: r.computed[:0],
		pairs: r.pairs[:0], rejections: r.rejections[:0], decisions: r.decisions[:0], states: r.states[:0],
		unused: r.unused[:0], forks: r.forks[:0], imports: r.imports, call: r.call, tables: r.tables[:0],
		stages: r.stages[:0], stores: f.Stores(),
	}
	for i := range r.pending {
		r.pending[i] = r.pending[i][:0]
	}
	if original != nil {
		r.Table = original.Table
	} else {
		r.Table = pop(&in.spare.tables)
		r.reset()
	}
	r.start, r.run = r.checkpoint(), r
	return r, nil
}

// Release gives a run's memory back. A variant's run must be released before the next starts, and before its
// original's.
func (r *Run) Release() {
	if r.Original != nil {
		r.restore(r.start)
		r.run = r.Original
	} else {
		r.spare.tables = append(r.spare.tables, r.Table)
	}
	r.Session.Release(r.Function)
	r.spare.states = append(r.spare.states, r.states...)
	r.spare.runs = append(r.spare.runs, r)
}

// finish interprets the function, and releases the run if that fails.
func (r *Run) finish() (*Run, error) {
	if entry := r.entry(); r.Original == nil || !r.resume(entry) {
		r.flow(entry, r.Function.Order[0])
	}
	r.region(r.Function.Order)
	if r.steps > budget && len(r.Findings) == 0 {
		r.Release()
		return nil, ErrBudget
	}
	return r, nil
}

// Original interprets a function, and records which obligations hold in it.
func (in *Interpreter) Original(host Host, tokens []syntax.Token) (*Run, error) {
	r, err := in.newRun(host, ir.Source{Tokens: tokens}, nil)
	if err != nil {
		return nil, err
	}
	r.Relied = append(r.Relied, make([]Reliances, len(tokens))...)
	return r.finish()
}

// Variant interprets an edit of the run's function, and finds the obligations that it breaks.
func (r *Run) Variant(source ir.Source) (*Run, error) {
	variant, err := r.newRun(r.Host, source, r)
	if err != nil {
		return nil, err
	}
	variant.Function.MarkPathsTo(func(i *ir.Instr) bool { return i.Op == ir.Edited })
	return variant.finish()
}

func (r *Run) entry() *State {
	s := pop(&r.spare.states)
	r.states, r.State = append(r.states, s), s
	s.copyFrom(&State{Table: r.Table})
	s.Edited = r.Function.IsEditedAtEntry
	for number := range r.Function.Variables {
		v := &r.Function.Variables[number]
		var value Value
		if v.InMemory {
			value = r.storage(number, nil, number >= r.Function.Params)
		}
		if number < r.Function.Params {
			like := typed(Param, v.Type)
			like.Name, like.Hash, like.Index = v.Name, v.Hash, int16(number)
			if v.Name == "" {
				like.Hash = uint32(number)
			}
			if number < facts.MaxParameters {
				like.Source = facts.Parameter(facts.Function(r.ID), number)
			}
			if own := r.intern(&like); !v.InMemory {
				value = own
			} else if !v.Type.IsAggregate() {
				s.write(cell{address: value, value: own, lo: like.Lo, hi: like.Hi}, 0)
				s.link(value.Form, own, filledFrom)
			}
		}
		s.vars = append(s.vars, value)
	}
	r.assumeEntry()
	return s
}

func (r *Run) fork(s *State) *State {
	var twin *State
	if len(r.unused) > 0 {
		twin = pop(&r.unused)
	} else {
		twin = pop(&r.spare.states)
		r.states = append(r.states, twin)
	}
	twin.copyFrom(s)
	return twin
}

func (r *Run) drop(s *State) { r.unused = append(r.unused, s) }

// flow hands a state on to a block.
func (r *Run) flow(s *State, to int32) {
	b := &r.Function.Blocks[to]
	if !b.Leads && r.Original != nil && !s.Edited {
		r.drop(s) // it cannot meet what this run is about
		return
	}
	if b.Loop != nil {
		for i := range r.loops {
			if active := &r.loops[i]; active.Loop == b.Loop {
				r.repeat(active, s)
				return
			}
		}
	}
	r.pending[to] = r.gather(r.pending[to], s, b.Live, b.Name, maxStates)
}

// region runs some blocks in order, each with the states that wait for it.
func (r *Run) region(blocks []int32) {
	for _, at := range blocks {
		switch b := &r.Function.Blocks[at]; {
		case r.steps > r.lastStep:
			return
		case len(r.pending[at]) == 0:
		case b.Loop != nil && (len(r.loops) == 0 || r.loops[len(r.loops)-1].Loop != b.Loop):
			r.saveStage(at)
			r.loop(b.Loop)
		default:
			r.saveStage(at)
			r.block(at)
		}
	}
}

func (r *Run) block(at int32) {
	b := &r.Function.Blocks[at]
	var room, nextRoom [2 * maxStates]*State
	states, next := append(room[:0], r.pending[at]...), nextRoom[:0]
	r.pending[at] = r.pending[at][:0]
	for i := range r.Function.Instrs(b) {
		next = next[:0]
		for _, s := range states {
			r.State, r.isDead, r.forks = s, false, r.forks[:0]
			r.steps++
			r.execute(b, i)
			if r.isDead {
				r.drop(s)
			} else {
				next = append(next, s)
			}
			for _, fork := range r.forks {
				if len(next)+len(states) < cap(room) {
					next = append(next, fork)
				} else {
					next = r.gather(next, fork, everyField, r.Function.Instrs(b)[i].Site, len(next))
				}
			}
		}
		states, next = next, states
	}
	for _, s := range states {
		r.State, r.isDead = s, false
		r.steps++
		r.exit(b)
	}
}

// maxExits is the most exits that a run keeps.
const maxExits = 64

func (r *Run) exit(b *ir.Block) {
	s := r.State
	switch b.Exit {
	case ir.Jump:
		r.flow(s, b.Succs[0])
	case ir.Branch:
		r.branch(b)
	case ir.Switch:
		r.dispatch(b)
	case ir.Return:
		exit := Exit{Place: b.Place, State: s, HasValue: b.X != nil}
		if b.X != nil {
			exit.Value = r.eval(b.X)
			r.use(b.Place, exit.Value, UsedAsValue)
		}
		if r.isDead {
			return
		}
		s.keepAll()
		r.returned(&exit)
		switch {
		case r.Original != nil:
			r.drop(s)
		case len(r.Exits) < maxExits:
			r.Exits = append(r.Exits, exit)
		default:
			r.HasLostExits = true
		}
	case ir.Stop:
		r.drop(s)
	}
}
