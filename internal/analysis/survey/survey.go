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

// census holds the survey of each definition that has one.
type census struct {
	index   *project.Index
	surveys []atomic.Pointer[facts.Survey]
}

// definitionsPerTask keeps neighbours, which share their headers, with one worker.
const definitionsPerTask = 256

// Run surveys a project and sets its program's facts, unless ctx ends first. They do not depend on jobs.
func Run(ctx context.Context, index *project.Index, program *absint.Program, workers Workers, jobs int) {
	c := &census{index, make([]atomic.Pointer[facts.Survey], index.Size())}
	var telling []project.ID
	for id := range project.ID(index.Size()) {
		if c.tells(id) {
			telling = append(telling, id)
		}
	}
	program.Survey = c.watch
	for range parallel.Map(slices.Chunk(telling, definitionsPerTask), jobs, func(ids []project.ID) bool {
		for _, id := range ids {
			c.visit(workers, id)
		}
		return true
	}) {
		if ctx.Err() != nil {
			return
		}
	}
	surveys := make([]*facts.Survey, 0, len(telling))
	for _, id := range telling {
		if s := c.surveys[id].Load(); s != nil {
			surveys = append(surveys, s)
		}
	}
	isOpen := c.findOpen(surveys, workers)
	program.Survey = nil
	program.Facts = facts.Solve(surveys, isOpen)
}

func (c *census) tells(id project.ID) bool {
	d := c.index.Definition(id)
	return id != 0 && !c.index.IsTest(d.File) &&
		(d.Kind == project.Variable || d.Kind == project.Function && !d.Flags.Has(project.Unused))
}

func (c *census) visit(workers Workers, id project.ID) {
	// One odd function must not cost a run of millions. Its callees count as open, and its worker is not used again.
	defer func() { _ = recover() }()
	if c.surveys[id].Load() != nil { // a caller has needed its summary
		return
	}
	in := workers.Take()
	if c.index.Definition(id).Kind == project.Function {
		in.Summarise(id)
	} else if s := ofVariable(in.Session, id); s != nil {
		c.surveys[id].Store(s)
	}
	workers.Give(in)
}

func (c *census) watch(id project.ID) absint.Surveyor {
	if !c.tells(id) {
		return nil
	}
	return newSurveyor(id, &c.surveys[id])
}

// findOpen returns a test for the functions that may have a caller whose arguments no survey has.
func (c *census) findOpen(surveys []*facts.Survey, workers Workers) func(project.ID) bool {
	in := workers.Take()
	defer workers.Give(in)
	isOpen := make([]bool, c.index.Size())
	for _, s := range surveys {
		for _, callee := range s.Unmet {
			isOpen[callee] = true
		}
	}
	for id := range project.ID(len(isOpen)) {
		d := c.index.Definition(id)
		isOpen[id] = isOpen[id] || d.Kind != project.Function ||
			d.Flags.Has(project.Public|project.Indirect|project.Entry) ||
			slices.ContainsFunc(c.index.Callers(id), func(caller project.ID) bool {
				if c.index.Definition(caller).Kind == project.Macro {
					return !in.Session.Expands(caller)
				}
				s := c.surveys[caller].Load()
				return s == nil || !slices.Contains(s.Duties, facts.Function(id))
			})
	}
	return func(id project.ID) bool { return isOpen[id] }
}
