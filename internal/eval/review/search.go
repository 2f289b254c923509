package review

import (
	"bytes"
	"encoding/json/jsontext"
	"regexp"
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
	// matchesApart has each word of the phrase somewhere.
	matchesApart
	noMatch
)

// searchable is text as a search compares it: "Use-after-free" is "use after free", and "p->n" stays.
func searchable(text string) string {
	small := []byte(strings.ToLower(text))
	isInWord := func(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }
	for at := 1; at < len(small)-1; at++ {
		if small[at] == '-' && isInWord(small[at-1]) && isInWord(small[at+1]) {
			small[at] = ' '
		}
	}
	return string(small)
}

// otherNames has, a line each, what people call a weakness besides its title.
var otherNames = map[int]string{
	119: "buffer overflow",
	120: "buffer overflow",
	125: "buffer over-read\noverread\nOOB read",
	190: "wraparound",
	191: "wraparound",
	369: "divide by zero",
	416: "UAF\ndangling pointer",
	457: "uninitialized variable",
	476: "null pointer dereference",
	665: "missing initialization",
	787: "buffer overflow\nOOB write",
	835: "endless loop",
	862: "missing authorization",
	908: "uninitialized resource",
}

// term is what is looked for: in a sample's words as searchable gives it, and in its code as it is.
type term struct {
	inWords string
	inCode  needle
}

var cweWithoutHyphen = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bcwe_?(\d)`)
})

func termOf(text string) term {
	// The code is searched as the file has it, which spares decoding it.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return term{searchable(cweWithoutHyphen().ReplaceAllString(text, "cwe-$1")), needleOf(quoted[1 : len(quoted)-1])}
}

// search is a phrase, and its words if they may also be found apart.
type search struct {
	whole term
	words []term
}

// severalWords is a phrase without C's operators. One that has them is a piece of code, and is looked for whole.
var severalWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\pL\w][\pL\w./:-]*(\s+[\pL\w][\pL\w./:-]*)+$`)
})

func searchFor(phrase string) search {
	s := search{whole: termOf(phrase)}
	if severalWords().MatchString(phrase) {
		for word := range strings.FieldsSeq(phrase) {
			s.words = append(s.words, termOf(word))
		}
	}
	return s
}

// matchIn takes an entry with its line of the file.
func (s *search) matchIn(e *entry, line []byte) match {
	name, _, _ := strings.Cut(e.words, "\n")
	code := line[e.code[0]:e.code[1]]
	isMissing := func(t term) bool { return !strings.Contains(e.words, t.inWords) && !t.inCode.isIn(code) }
	switch {
	case name == s.whole.inWords:
		return matchesName
	case strings.Contains(name, s.whole.inWords):
		return matchesPartOfName
	case strings.Contains(e.words, s.whole.inWords):
		return matchesWords
	case slices.ContainsFunc(s.words, isMissing):
		return noMatch
	case s.whole.inCode.isIn(code):
		return matchesCode
	case s.words != nil:
		return matchesApart
	}
	return noMatch
}

// searchChunk is the number of samples that are read from the file at once.
const searchChunk = 64

var searchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// find says how each sample matches a phrase. It returns nil for an empty one.
func (s *searcher) find(x *index, phrase string) ([]match, error) {
	if phrase == "" {
		return nil, nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entries, err := x.all()
	if err != nil || phrase == s.phrase {
		return s.found, err
	}
	sought := searchFor(phrase)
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
			found[first+i] = sought.matchIn(e, (*buffer)[e.offset-start:])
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
