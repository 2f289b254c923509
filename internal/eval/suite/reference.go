package suite

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// A reference stands for bytes of a package. ⟦AT,LENGTH⟧ is a part of the flaw's function. ⟦AT,LENGTH,FILE,HASH⟧ is
// the part of a file that has the hash, and was at AT when the recipe was made. ⟦⟧ is the opening bracket itself.
const opening, closing = "⟦", "⟧"

var reference = regexp.MustCompile(opening + `(?:(\d{1,9}),(\d{1,9})(?:,(\d{1,9}),([0-9a-f]{1,16}))?)?` + closing)

// multiplier makes a polynomial hash, which can roll over a file as Rabin and Karp's does.
const multiplier = 0x9e3779b97f4a7c15

func hashOf(text string) (hash uint64) {
	for i := range len(text) {
		hash = (hash + uint64(text[i]) + 1) * multiplier
	}
	return hash
}

func referTo(file, at int, text string) string {
	return fmt.Sprintf("%s%d,%d,%d,%x%s", opening, at, len(text), file, hashOf(text), closing)
}

// find returns where so many bytes of a text have a hash, as near to a place as may be, or -1.
func find(text string, near, length int, hash uint64) int {
	if near+length <= len(text) && hashOf(text[near:near+length]) == hash {
		return near
	} else if length > len(text) {
		return -1
	}
	best, rolling, power := -1, hashOf(text[:length]), uint64(1)
	for range length {
		power *= multiplier
	}
	distance := func(at int) int { return max(at-near, near-at) }
	for at := 0; ; at++ {
		if rolling == hash && (best < 0 || distance(at) < distance(best)) {
			best = at
		}
		if at+length == len(text) {
			return best
		}
		rolling = (rolling - (uint64(text[at])+1)*power + uint64(text[at+length]) + 1) * multiplier
	}
}

// sources reads a package's files for the references to them.
type sources struct {
	root  string
	names []string
	texts map[string]string
}

func newSources(root string, names []string) *sources {
	return &sources{root, names, map[string]string{}}
}

// text is empty for a file that cannot be read, which then has nothing that is looked for.
func (s *sources) text(name string) string {
	if _, isRead := s.texts[name]; !isRead {
		text, _ := srctree.ReadInside(s.root, name, largestFile)
		s.texts[name] = string(text)
	}
	return s.texts[name]
}

// follow returns what one reference stands for and where that is. If it is gone, at is -1, and text names its file.
func (s *sources) follow(ref, function string) (text string, at int) {
	parts := reference.FindStringSubmatch(ref)
	if parts == nil || parts[1] == "" {
		return opening, 0
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(parts[i]) // the pattern admits nothing else
		return n
	}
	at, length := number(1), number(2)
	switch {
	case parts[3] == "" && at+length <= len(function):
		return function[at : at+length], at
	case parts[3] == "" || number(3) >= len(s.names):
		return "the recipe", -1
	}
	name := s.names[number(3)]
	hash, _ := strconv.ParseUint(parts[4], 16, 64)
	if at = find(s.text(name), at, length, hash); at < 0 {
		return name, -1
	}
	return s.text(name)[at : at+length], at
}

// expand puts a package's text back. What is gone becomes an ellipsis, and changed names a file that had some of it.
func (s *sources) expand(text, function string) (expanded, changed string) {
	if !strings.Contains(text, opening) {
		return text, ""
	}
	expanded = reference.ReplaceAllStringFunc(text, func(ref string) string {
		text, at := s.follow(ref, function)
		if at < 0 {
			changed = text
			return "…"
		}
		return text
	})
	return expanded, changed
}
