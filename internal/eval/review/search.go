package review

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// searcher keeps its last result, so that changing a filter or reading on does not search again.
type searcher struct {
	mutex  sync.Mutex
	phrase string
	found  []match
}

// match is where a sample has a phrase. The best comes first.
type match uint8

const (
	matchesName match = iota
	matchesPartOfName
	matchesWords
	matchesCode
	noMatch
)

// matchOf looks for a phrase, in small letters and as a needle, in an entry with its line of the file.
func (e *entry) matchOf(small string, escaped needle, line []byte) match {
	name, _, _ := strings.Cut(e.words, "\n")
	switch {
	case name == small:
		return matchesName
	case strings.Contains(name, small):
		return matchesPartOfName
	case strings.Contains(e.words, small):
		return matchesWords
	case escaped.isIn(line[e.code[0]:e.code[1]]):
		return matchesCode
	}
	return noMatch
}

// searchChunk is the number of samples that are read from the file at once.
const searchChunk = 64

var searchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// find looks for the phrase in each sample's words, in any letter case, and as it is in its code.
func (s *searcher) find(x *index, phrase string) ([]match, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entries, err := x.all()
	if err != nil || phrase == s.phrase {
		return s.found, err
	}
	// The code is searched as the file has it, which spares decoding it.
	quoted, _ := jsontext.AppendQuote(nil, phrase)
	small, escaped := strings.ToLower(phrase), needleOf(quoted[1:len(quoted)-1])
	found := make([]match, len(entries))
	chunks := func(yield func(int) bool) {
		for first := 0; first < len(entries) && yield(first); {
			first += searchChunk
		}
	}
	for err := range parallel.Map(chunks, 0, func(first int) error {
		chunk := entries[first:min(first+searchChunk, len(entries))]
		start, last := chunk[0].offset, chunk[len(chunk)-1]
		buffer, size := searchBuffers.Get().(*[]byte), int(last.offset-start)+int(last.length)
		defer searchBuffers.Put(buffer)
		*buffer = slices.Grow((*buffer)[:0], size)[:size]
		_, err := x.file.ReadAt(*buffer, start)
		for i := range chunk {
			e := &chunk[i]
			found[first+i] = e.matchOf(small, escaped, (*buffer)[e.offset-start:])
		}
		return err
	}) {
		if err != nil {
			return nil, err
		}
	}
	s.phrase, s.found = phrase, found
	return found, nil
}

// needle is a phrase as JSON has it. It is looked for from its rarest byte on, which makes for few false starts.
type needle struct{ before, from []byte }

func needleOf(phrase []byte) needle {
	const commonestFirst = `\te nr_isacdoulp()>-f,m;=bgv`
	rarity := func(at int) uint { return uint(strings.IndexByte(commonestFirst, phrase[at])) } // -1 is the largest
	rarest := 0
	for at := range phrase {
		if rarity(at) > rarity(rarest) {
			rarest = at
		}
	}
	return needle{phrase[:rarest], phrase[rarest:]}
}

// isIn reports whether JSON text has the phrase, other than from the middle of an escape: "\tif" has no "tif".
func (n needle) isIn(text []byte) bool {
	for from := 0; ; from++ {
		at := bytes.Index(text[from:], n.from)
		if at < 0 {
			return false
		}
		from += at
		if bytes.HasSuffix(text[:from], n.before) && !dataset.IsEscaped(text, from-len(n.before)) {
			return true
		}
	}
}
