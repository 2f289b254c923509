package analysis

import (
	"context"
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/survey"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// Project is an indexed project with what has been worked out about it. It is safe for concurrent use, and no result
// depends on what was asked before.
type Project struct {
	Index *project.Index
	// Faults lists the definitions whose survey has failed.
	Faults []survey.Fault
	// isSurveyed is set if its facts are known.
	isSurveyed bool
	workers    workers
}

// NewProject prepares to analyse a few functions of a project. It gives them their macros, types and callees, and
// takes any caller as possible.
func NewProject(index *project.Index) *Project {
	return &Project{Index: index, workers: workers{index: index, program: absint.NewProgram(index.Size())}}
}

// SurveyProject interprets every function of a project once, for the facts that its hosts then start from. If ctx
// ends first, the project must not be used.
func SurveyProject(ctx context.Context, index *project.Index, jobs int) *Project {
	p := NewProject(index)
	p.isSurveyed = true
	p.Faults = survey.Run(ctx, index, p.workers.program, &p.workers, jobs)
	return p
}

// SurveyFile is [SurveyProject] for a file that comes by itself.
func SurveyFile(name, text string) *Project {
	return SurveyProject(context.Background(), project.OfFile(name, text), 1)
}

// Reserve returns the project for one goroutine, whose hosts then share an interpreter and all that it has read.
func (p *Project) Reserve() (own *Project, release func()) {
	own = &Project{
		Index: p.Index, Faults: p.Faults, isSurveyed: p.isSurveyed,
		workers: workers{index: p.Index, program: p.workers.program, idle: []*absint.Interpreter{p.workers.Take()}},
	}
	return own, func() {
		for _, worker := range own.workers.idle {
			p.workers.Give(worker)
		}
	}
}

var noProject = &Project{workers: workers{program: absint.NewProgram(0)}}

// workers keeps the interpreters of a project that are not in use.
type workers struct {
	index   *project.Index
	program *absint.Program
	lock    sync.Mutex
	idle    []*absint.Interpreter
}

func (w *workers) Take() *absint.Interpreter {
	w.lock.Lock()
	defer w.lock.Unlock()
	if last := len(w.idle) - 1; last >= 0 {
		worker := w.idle[last]
		w.idle = w.idle[:last]
		return worker
	}
	return absint.New(ir.NewSession(w.index), w.program)
}

func (w *workers) Give(worker *absint.Interpreter) {
	worker.Trim()
	w.lock.Lock()
	defer w.lock.Unlock()
	w.idle = append(w.idle, worker)
}
