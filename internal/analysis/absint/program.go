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

	// unpacked holds the summaries that are ready for use, and places has each function's place there, from 1.
	unpacked []atomic.Pointer[summary]
	places   []atomic.Int32
	lock     sync.Mutex
	// hand is the next place that may be given to another.
	hand   int
	packed archive
}

// NewProgram prepares for a project of so many definitions, of which nothing is known yet.
func NewProgram(definitions int) *Program {
	return &Program{
		Facts: &facts.Solution{}, places: make([]atomic.Int32, definitions),
		unpacked: make([]atomic.Pointer[summary], min(definitions, maxUnpacked)),
		packed:   archive{places: map[project.ID]pagePlace{}},
	}
}

// maxUnpacked bounds the summaries that are ready for use, at about 4 KB each.
const maxUnpacked = 6000

// noSummary is the place of a function that has none.
const noSummary = -1

// summary returns a function's summary, or nil if that has not been made.
func (p *Program) summary(id project.ID) *summary {
	if place := p.places[id].Load(); place == noSummary {
		return unsummarised
	} else if place > 0 {
		// It may just have lost its place, and then it has been packed.
		if s := p.unpacked[place-1].Load(); s.id == id {
			if !s.isUsed.Load() {
				s.isUsed.Store(true)
			}
			return s
		}
	}
	s := p.packed.load(id)
	if s != nil {
		p.keep(id, s)
	}
	return s
}

// keep gives a summary the place of one that has not been used for a while, as the clock algorithm finds.
func (p *Program) keep(id project.ID, s *summary) {
	if s == unsummarised {
		p.places[id].Store(noSummary)
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.places[id].Load() != 0 {
		return
	}
	idle := p.unpacked[p.hand].Load()
	for ; idle != nil && idle.isUsed.Swap(false); idle = p.unpacked[p.hand].Load() {
		p.hand = (p.hand + 1) % len(p.unpacked)
	}
	if idle != nil {
		p.packed.store(idle.id, idle)
		p.places[idle.id].Store(0)
	}
	s.id = id
	p.unpacked[p.hand].Store(s)
	p.places[id].Store(int32(p.hand + 1))
	p.hand = (p.hand + 1) % len(p.unpacked)
}
