// Package survey gathers what each function and table of a project tells by itself, and has package facts solve it.
//
// A function is surveyed in the run that makes its summary. Tests, and code that nothing leads to, tell nothing.
package survey

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Workers lends out interpreters of one program.
type Workers interface {
	Take() *absint.Interpreter
	Give(*absint.Interpreter)
}

// census gathers the surveys of a project.
type census struct {
	index   *project.Index
	workers Workers
	// surveys holds each from when it is made until its turn has come, and from then on handedOver.
	surveys []atomic.Pointer[facts.Survey]
	// isOpen marks the functions that may have a caller whose arguments no survey has.
	isOpen []bool
	// met counts the callers of each function that have shown their arguments.
	met []int32
}

var handedOver = &facts.Survey{}

// Fault is a panic in the survey of one definition, which then tells nothing.
type Fault struct {
	Definition project.ID
	Panic      any
}

// definitionsPerTask keeps neighbours, which share their headers, with one worker, and still leaves enough tasks.
func definitionsPerTask(definitions int) int {
	const least, most, tasks = 256, 2048, 128
	return min(max(definitions/tasks, least), most)
}

// Run surveys a project and sets its program's facts, unless ctx ends first. They do not depend on jobs.
func Run(ctx context.Context, index *project.Index, program *absint.Program, workers Workers, jobs int) []Fault {
	c := &census{
		index: index, workers: workers, surveys: make([]atomic.Pointer[facts.Survey], index.Size()),
		isOpen: make([]bool, index.Size()), met: make([]int32, index.Size()),
	}
	var telling []project.ID
	for id := range project.ID(index.Size()) {
		if c.tells(id) {
			telling = append(telling, id)
		}
		d := index.Definition(id)
		c.isOpen[id] = d.Kind != project.Function || d.Flags.Has(project.Public|project.Indirect|project.Entry)
	}
	program.Survey = c.watch
	solver := facts.NewSolver(func(id project.ID) bool { return c.isOpen[id] })
	var faults []Fault
	for done := range parallel.Map(slices.Chunk(telling, definitionsPerTask(len(telling))), jobs, c.visitAll) {
		if ctx.Err() != nil {
			return nil
		}
		faults = append(faults, done.faults...)
		for _, id := range done.ids {
			if s := c.surveys[id].Swap(handedOver); s != nil {
				c.noteCalls(id, s)
				solver.Add(s)
			}
		}
	}
	program.Survey = nil
	c.openUnmet()
	c.surveys, c.met = nil, nil // solving takes the most memory
	program.Facts = solver.Solve()
	return faults
}

func (c *census) tells(id project.ID) bool {
	d := c.index.Definition(id)
	return id != 0 && !c.index.IsTest(d.File) &&
		(d.Kind == project.Variable || d.Kind == project.Function && !d.Flags.Has(project.Unused))
}

// task is some definitions that have been visited.
type task struct {
	ids    []project.ID
	faults []Fault
}

func (c *census) visitAll(ids []project.ID) task {
	done, in := task{ids: ids}, c.workers.Take()
	for _, id := range ids {
		if fault := c.visit(in, id); fault != nil {
			done.faults, in = append(done.faults, Fault{id, fault}), c.workers.Take()
		}
	}
	c.workers.Give(in)
	return done
}

func (c *census) visit(in *absint.Interpreter, id project.ID) (fault any) {
	// One odd function must not cost a run of millions. Its callees count as open, and its worker is not used again.
	defer func() { fault = recover() }()
	if c.surveys[id].Load() != nil { // a caller has needed its summary
		return nil
	}
	if c.index.Definition(id).Kind == project.Function {
		in.Summarise(id)
	} else if s := ofVariable(in.Session, id); s != nil {
		c.surveys[id].Store(s)
	}
	in.Trim()
	return nil
}

func (c *census) watch(id project.ID) absint.Surveyor {
	if !c.tells(id) {
		return nil
	}
	return newSurveyor(id, &c.surveys[id])
}

func (c *census) noteCalls(caller project.ID, s *facts.Survey) {
	for _, callee := range s.Unmet {
		c.isOpen[callee] = true
	}
	for _, duty := range s.Duties {
		callers := c.index.Callers(duty.Function())
		first, _ := slices.BinarySearch(callers, caller)
		end, _ := slices.BinarySearch(callers, caller+1)
		c.met[duty.Function()] += int32(end - first)
	}
}

// openUnmet marks the functions with a caller that has not shown its arguments, and is no macro that was expanded.
func (c *census) openUnmet() {
	in := c.workers.Take()
	defer c.workers.Give(in)
	isMacro := func(id project.ID) bool { return c.index.Definition(id).Kind == project.Macro }
	// Macros are read in the order of their files.
	isAsked, expands := make([]bool, len(c.isOpen)), make([]bool, len(c.isOpen))
	for id := range project.ID(len(c.isOpen)) {
		for _, caller := range c.index.Callers(id) {
			isAsked[caller] = isAsked[caller] || !c.isOpen[id] && isMacro(caller)
		}
	}
	for id := range project.ID(len(c.isOpen)) {
		expands[id] = isAsked[id] && in.Session.Expands(id)
	}
	for id := range project.ID(len(c.isOpen)) {
		callers := c.index.Callers(id)
		for _, caller := range callers {
			if expands[caller] {
				c.met[id]++
			}
		}
		c.isOpen[id] = c.isOpen[id] || int(c.met[id]) < len(callers)
	}
}
