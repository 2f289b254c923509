package analysis

import (
	"sync"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/check"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// Project is an indexed project with what has been worked out about it. It is safe for concurrent use, and no result
// depends on what was asked before.
type Project struct {
	Index     *project.Index
	summaries absint.Summaries

	lock sync.Mutex
	idle []*absint.Interpreter
}

// NewProject prepares to analyse the functions of a project.
func NewProject(index *project.Index) *Project { return &Project{Index: index} }

var noProject = &Project{}

// maxDefinitions is the most definitions that one worker keeps parsed.
const maxDefinitions = 50_000

func (p *Project) take() *absint.Interpreter {
	p.lock.Lock()
	defer p.lock.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		worker := p.idle[last]
		p.idle = p.idle[:last]
		return worker
	}
	return absint.New(ir.NewSession(p.Index), &check.All, &p.summaries)
}

func (p *Project) give(worker *absint.Interpreter) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if worker.Session.Size() < maxDefinitions {
		p.idle = append(p.idle, worker)
	}
}
