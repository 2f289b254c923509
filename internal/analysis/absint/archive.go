package absint

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/flawgraft/flawgraft/internal/c/project"
)

// archive keeps packed summaries in compressed pages, which have no pointers for the collector to follow. Neighbours
// have much in common, and are needed together. It is safe for concurrent use.
type archive struct {
	lock       sync.Mutex
	places     map[project.ID]pagePlace
	pages      [][]byte
	compressed []byte
	// last is the page that is being filled, and recent holds some others that have been read.
	last   []byte
	recent [recentPages]struct {
		number int32
		data   []byte
	}
}

type pagePlace struct{ page, start int32 }

const (
	pageBytes   = 16 << 10
	recentPages = 256
)

// These cannot fail, since their options are valid.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(4*pageBytes))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

func (a *archive) store(id project.ID, s *summary) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if _, isStored := a.places[id]; isStored {
		return
	}
	a.places[id] = pagePlace{int32(len(a.pages)), int32(len(a.last))}
	if a.last = s.pack(a.last); len(a.last) >= pageBytes {
		a.compressed = compressor().EncodeAll(a.last, a.compressed[:0])
		a.pages = append(a.pages, slices.Clone(a.compressed))
		a.last = make([]byte, 0, pageBytes+pageBytes/4) // the old one may still be read
	}
}

// load returns a function's summary, or nil if that is not stored.
func (a *archive) load(id project.ID) *summary {
	a.lock.Lock()
	at, isStored := a.places[id]
	recent := &a.recent[at.page%recentPages]
	var data, page []byte
	switch {
	case int(at.page) == len(a.pages):
		data = a.last
	case recent.number == at.page && recent.data != nil:
		data = recent.data
	default:
		page = a.pages[at.page]
	}
	a.lock.Unlock()
	if !isStored {
		return nil
	}
	if page != nil {
		data, _ = decompressor().DecodeAll(page, nil) // it is what the compressor wrote
		a.lock.Lock()
		recent.number, recent.data = at.page, data
		a.lock.Unlock()
	}
	return unpack(data[at.start:])
}
