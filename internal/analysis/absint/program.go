package absint

import (
	"sync"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/c/project"
)

// Program is what the interpreters of one project share. It is safe for concurrent use.
type Program struct {
	// Facts is what holds in the whole project. Hosts start from it; summaries do not depend on it.
	Facts *facts.Solution
	// Survey, if set, starts to watch a run that makes a function's summary. It may return nil. Watching makes symbols,
	// so a summary is only the same each time if all of its runs are watched.
	Survey func(project.ID) Surveyor

	summaries []atomic.Pointer[summary]
	// kept lists the functions whose summaries are in memory, and hand is the next that may have to go.
	lock sync.Mutex
	kept []project.ID
	hand int
}

// NewProgram prepares for a project of so many definitions, of which nothing is known yet.
func NewProgram(definitions int) *Program {
	return &Program{Facts: &facts.Solution{}, summaries: make([]atomic.Pointer[summary], definitions)}
}

// maxSummaries bounds their memory, at about 4 KB each. One that has gone is made again when it is needed.
const maxSummaries = 40_000

// summary returns a function's summary, if that is in memory.
func (p *Program) summary(id project.ID) *summary {
	s := p.summaries[id].Load()
	if s != nil && !s.isUsed.Load() {
		s.isUsed.Store(true)
	}
	return s
}

// keep stores a summary, in place of one that has not been used for a while, as the clock algorithm does.
func (p *Program) keep(id project.ID, s *summary) {
	p.lock.Lock()
	defer p.lock.Unlock()
	switch {
	case !p.summaries[id].CompareAndSwap(nil, s) || s == unsummarised:
	case len(p.kept) < maxSummaries:
		p.kept = append(p.kept, id)
	default:
		for p.summaries[p.kept[p.hand]].Load().isUsed.Swap(false) {
			p.hand = (p.hand + 1) % maxSummaries
		}
		p.summaries[p.kept[p.hand]].Store(nil)
		p.kept[p.hand], p.hand = id, (p.hand+1)%maxSummaries
	}
}
