package absint

import (
	"slices"
	"sync"

	"github.com/pierrec/lz4/v4"

	"github.com/flawgraft/flawgraft/internal/c/project"
)

// archive keeps packed summaries in compressed pages, which have no pointers for the collector to follow. Neighbours
// have much in common, and are needed together. It is safe for concurrent use.
type archive struct {
	lock       sync.Mutex
	places     map[project.ID]pagePlace
	pages      []closedPage
	compressor *lz4.Compressor
	compressed []byte
	// last is the page that is being filled.
	last   []byte
	recent [recentPages]openPage
}

// closedPage is so many bytes, compressed.
type closedPage struct {
	bytes int
	data  []byte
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
		a.closePage()
	}
}

func (a *archive) closePage() {
	if a.compressor == nil { // it is large, and a small project never needs it
		a.compressor = &lz4.Compressor{}
	}
	a.compressed = resized(a.compressed, lz4.CompressBlockBound(len(a.last)))
	size, _ := a.compressor.CompressBlock(a.last, a.compressed) // with that much room it cannot fail
	a.pages, a.last = append(a.pages, closedPage{len(a.last), slices.Clone(a.compressed[:size])}), a.last[:0]
}

func resized(room []byte, size int) []byte { return slices.Grow(room[:0], size)[:size] }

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
	closed, page := a.pages[at.page], &a.recent[at.page%recentPages]
	a.lock.Unlock()
	page.Lock()
	defer page.Unlock()
	if page.number != at.page || page.data == nil {
		page.number, page.data = at.page, resized(page.data, closed.bytes)
		_, _ = lz4.UncompressBlock(closed.data, page.data) // it is what the compressor wrote
	}
	return unpack(page.data[at.start:])
}
