package absint

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/flawgraft/flawgraft/internal/c/project"
)

// archive keeps packed summaries in compressed pages, which have no pointers for the collector to follow. Neighbours
// have much in common, and are needed together. It is safe for concurrent use.
type archive struct {
	lock       sync.Mutex
	places     map[project.ID]pagePlace
	pages      [][]byte
	compressed []byte
	// last is the page that is being filled.
	last   []byte
	recent [recentPages]openPage
}

// openPage is a page that has been read lately. Its memory serves one page after another.
type openPage struct {
	sync.Mutex
	number int32
	data   []byte
}

type pagePlace struct{ page, start int32 }

const (
	pageBytes   = 16 << 10
	recentPages = 256
)

func (a *archive) store(id project.ID, s *summary) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if _, isStored := a.places[id]; isStored {
		return
	}
	a.places[id] = pagePlace{int32(len(a.pages)), int32(len(a.last))}
	if a.last = s.pack(a.last); len(a.last) >= pageBytes {
		a.compressed = s2.Encode(a.compressed[:cap(a.compressed)], a.last)
		a.pages = append(a.pages, slices.Clone(a.compressed))
		a.last = a.last[:0]
	}
}

// load returns a function's summary, or nil if that is not stored.
func (a *archive) load(id project.ID) *summary {
	a.lock.Lock()
	at, isStored := a.places[id]
	if !isStored || int(at.page) == len(a.pages) {
		defer a.lock.Unlock()
		if !isStored {
			return nil
		}
		return unpack(a.last[at.start:])
	}
	compressed, page := a.pages[at.page], &a.recent[at.page%recentPages]
	a.lock.Unlock()
	page.Lock()
	defer page.Unlock()
	if page.number != at.page || page.data == nil {
		page.number = at.page
		page.data, _ = s2.Decode(page.data, compressed) // it is what Encode wrote
	}
	return unpack(page.data[at.start:])
}
