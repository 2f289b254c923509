// Package idiom knows what C programmers mean by their names: which calls allocate, free, lock or
// copy, and which variables are lengths. It stands in for the definitions that a tree does not hold.
package idiom

import (
	"strings"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// cache remembers what was worked out for recent names. Its size is fixed, so that memory does not grow with the tree.
type cache[T any] [1 << 14]atomic.Pointer[entry[T]]

type entry[T any] struct {
	name  string
	value T
}

func (c *cache[T]) get(name string, compute func(name string) T) *T {
	slot := &c[syntax.HashText(name)%uint32(len(c))]
	known := slot.Load()
	if known == nil || known.name != name {
		// The clone lets go of the file that name points into.
		known = &entry[T]{name: strings.Clone(name)}
		known.value = compute(known.name)
		slot.Store(known)
	}
	return &known.value
}

// spelling is a name taken apart.
type spelling struct {
	words                   []string
	length, count, capacity bool
}

var spellings cache[spelling]

// Words returns the lower-case words of a name, split at underscores, digits and changes of case.
func Words(name string) []string { return spellings.get(name, spell).words }

func spell(name string) spelling {
	s, start := spelling{words: make([]string, 0, 4)}, -1
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && (isLower(name[i]) || isCapital(name[i]))
		newWord := letter && start >= 0 && isCapital(name[i]) &&
			(isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
		if start >= 0 && (!letter || newWord) {
			word := strings.ToLower(name[start:i])
			s.words, start = append(s.words, word), -1
			s.length, s.count, s.capacity = s.length || meansLength(word), s.count || meansCount(word), s.capacity ||
				meansCapacity(word)
		}
		if letter && start < 0 {
			start = i
		}
	}
	return s
}

func isLower(c byte) bool   { return 'a' <= c && c <= 'z' }
func isCapital(c byte) bool { return 'A' <= c && c <= 'Z' }

// Vocabulary is a set of words.
type Vocabulary map[string]bool

// NewVocabulary makes a set of the words in a list separated by white space.
func NewVocabulary(list string) Vocabulary {
	v := Vocabulary{}
	for word := range strings.FieldsSeq(list) {
		v[word] = true
	}
	return v
}

// In reports whether any word of name is in the set.
func (v Vocabulary) In(name string) bool {
	for _, word := range Words(name) {
		if v[word] {
			return true
		}
	}
	return false
}

var (
	lengthWords = NewVocabulary(`len length size sz siz bytes nbytes left remaining remain rem avail available
		room space rest`)
	countWords    = NewVocabulary(`n nr nb num number count cnt total entries elements items nmemb nelem nelems argc`)
	capacityWords = NewVocabulary(`max maximum limit lim cap capacity alloc allocated alloced end last top bound slots`)
)

func meansLength(word string) bool {
	return lengthWords[word] || strings.HasSuffix(word, "len") || strings.HasSuffix(word, "size")
}

func meansCount(word string) bool {
	return countWords[word] || strings.HasSuffix(word, "count") || strings.HasPrefix(word, "num") ||
		len(word) > 3 && word[0] == 'n' && word[len(word)-1] == 's'
}

func meansCapacity(word string) bool {
	return capacityWords[word] || strings.HasPrefix(word, "max") || strings.HasSuffix(word, "max") ||
		len(word) <= 6 && strings.HasSuffix(word, "end") && word != "send" && word != "append"
}

// IsLength reports whether a name suggests a number of bytes.
func IsLength(name string) bool { return spellings.get(name, spell).length }

// IsCount reports whether a name suggests a number of elements.
func IsCount(name string) bool { return spellings.get(name, spell).count }

// IsCapacity reports whether a name suggests the most that something can hold, or its end.
func IsCapacity(name string) bool { return spellings.get(name, spell).capacity }
