package suite

import (
	"fmt"
	"index/suffixarray"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// The shortest runs of bytes that become references. Shorter ones are names, keywords and magic numbers.
const (
	leastOfOrigin  = 5  // of the function, or the file that an input began as
	leastQuoted    = 12 // in quoted code and in inputs
	leastElsewhere = 24 // in generated headers, commands and reports
)

// largestFile bounds what is read of any file.
const largestFile = 64 << 20

// corpus finds the longest start of a text in some files.
type corpus struct {
	index *suffixarray.Index
	names []string
	// starts has the first byte of each file, and then the end of the last.
	starts []int
}

func newCorpus(names []string, textOf func(name string) string) *corpus {
	c := &corpus{names: names, starts: []int{0}}
	var all []byte
	for _, name := range names {
		all = append(all, textOf(name)...)
		c.starts = append(c.starts, len(all))
	}
	c.index = suffixarray.New(all)
	return c
}

// match is a run of a file's bytes.
type match struct {
	name       string
	at, length int
}

// longest has no length if it would be less than least.
func (c *corpus) longest(text []byte, least int) match {
	lacks := func(length int) bool { return len(c.index.Lookup(text[:length], 1)) == 0 }
	if len(text) < least || lacks(least) {
		return match{}
	}
	length := least + sort.Search(len(text)-least, func(more int) bool { return lacks(least + more + 1) })
	at := c.index.Lookup(text[:length], 1)[0]
	file := sort.SearchInts(c.starts, at+1) - 1
	return match{c.names[file], at - c.starts[file], min(length, c.starts[file+1]-at)}
}

// encoder puts references in place of one package's text, by greedy delta encoding.
type encoder struct {
	*sources
	all *corpus
	// origins has a corpus for each function and file that was asked for.
	origins map[origin]*corpus
	// done has the encoding of each text, as many samples have the same input.
	done map[encoding]string
}

// origin is where a text is looked for first: a function's text, or a file's name.
type origin struct{ function, file string }

type encoding struct {
	origin
	text  string
	least int
}

// newEncoder leaves Debian's own folder out of the search, as that changes with each of its updates.
func newEncoder(project *srctree.Snapshot) *encoder {
	e := &encoder{sources: newSources(project.Root, nil), origins: map[origin]*corpus{}, done: map[encoding]string{}}
	var names []string
	for _, entry := range project.Entries {
		if entry.Mode.IsRegular() && !strings.HasPrefix(entry.Name, "debian/") && utf8.ValidString(entry.Name) {
			names = append(names, entry.Name)
		}
	}
	e.all = newCorpus(names, e.text)
	return e
}

// number gives a file its place among those that references count.
func (e *encoder) number(name string) int {
	if !slices.Contains(e.names, name) {
		e.names = append(e.names, name)
	}
	return slices.Index(e.names, name)
}

func (e *encoder) corpusOf(o origin) *corpus {
	if e.origins[o] == nil {
		e.origins[o] = newCorpus([]string{o.file}, func(string) string {
			if o.file == "" {
				return o.function
			}
			return e.text(filepath.Clean(o.file))
		})
	}
	return e.origins[o]
}

// encode refers to a text's origin wherever it can, and else to runs of at least so many bytes in any file.
func (e *encoder) encode(text string, from origin, least int) string {
	key := encoding{from, text, least}
	if encoded, isDone := e.done[key]; isDone {
		return encoded
	}
	var out strings.Builder
	near, isText := e.corpusOf(from), utf8.ValidString(text)
	for rest := []byte(text); len(rest) > 0; {
		m := near.longest(rest, leastOfOrigin)
		// A few bytes that its origin has by chance must not cut up a long run of another file.
		if m.length < least {
			if far := e.all.longest(rest, least); far.length > m.length {
				m = far
			}
		}
		for isText && m.length < len(rest) && !utf8.RuneStart(rest[m.length]) {
			m.length--
		}
		switch {
		case m.length == 0:
			_, m.length = utf8.DecodeRune(rest)
			if !isText && !strings.HasPrefix(text[len(text)-len(rest):], opening) {
				m.length = 1
			}
			out.WriteString(strings.Replace(string(rest[:m.length]), opening, opening+closing, 1))
		case m.name == "":
			fmt.Fprintf(&out, "%s%d,%d%s", opening, m.at, m.length, closing)
		default:
			out.WriteString(referTo(e.number(m.name), m.at, string(rest[:m.length])))
		}
		rest = rest[m.length:]
	}
	e.done[key] = out.String()
	return out.String()
}
