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
	// Survey, if set, starts to watch the run that makes a function's summary. It may return nil.
	Survey func(project.ID) Surveyor

	summaries []atomic.Pointer[summary]
	lock      sync.Mutex
	// unpacked lists the functions that have one of those, and hand is the next that may have to be packed.
	unpacked []project.ID
	hand     int
	packed   archive
}

// NewProgram prepares for a project of so many definitions, of which nothing is known yet.
func NewProgram(definitions int) *Program {
	return &Program{
		Facts: &facts.Solution{}, summaries: make([]atomic.Pointer[summary], definitions),
		packed: archive{places: map[project.ID]pagePlace{}},
	}
}

// maxUnpacked bounds the summaries that are ready for use, at about 4 KB each.
const maxUnpacked = 6000

// summary returns a function's summary, or nil if that has not been made.
func (p *Program) summary(id project.ID) *summary {
	s := p.summaries[id].Load()
	if s == nil {
		if s = p.packed.load(id); s != nil {
			p.keep(id, s)
		}
	} else if !s.isUsed.Load() {
		s.isUsed.Store(true)
	}
	return s
}

func (p *Program) keep(id project.ID, s *summary) {
	if !p.summaries[id].CompareAndSwap(nil, s) || s == unsummarised {
		return
	}
	if idle, isFull := p.admit(id); isFull {
		p.packed.store(idle, p.summaries[idle].Load())
		p.summaries[idle].Store(nil)
	}
}

// admit counts a summary among the unpacked. If there is no room, it takes the place of one that has not been used for
// a while, as the clock algorithm finds.
func (p *Program) admit(id project.ID) (idle project.ID, isFull bool) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if len(p.unpacked) < maxUnpacked {
		p.unpacked = append(p.unpacked, id)
		return 0, false
	}
	for p.summaries[p.unpacked[p.hand]].Load().isUsed.Swap(false) {
		p.hand = (p.hand + 1) % maxUnpacked
	}
	idle = p.unpacked[p.hand]
	p.unpacked[p.hand], p.hand = id, (p.hand+1)%maxUnpacked
	return idle, true
}
