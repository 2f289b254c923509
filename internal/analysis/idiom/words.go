// Package idiom knows what C programmers mean by their names: which calls allocate, free, lock or
// copy, and which variables are lengths. It stands in for the definitions that a tree does not hold.
package idiom

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/word"
)

// measure is what a name suggests that a number measures.
type measure struct{ length, count, capacity bool }

var measures word.Cache[measure]

func measureOf(name string) measure {
	words := word.Split(name)
	return measure{
		length: slices.ContainsFunc(words, meansLength), count: slices.ContainsFunc(words, meansCount),
		capacity: slices.ContainsFunc(words, meansCapacity),
	}
}

var (
	lengthWords = word.NewVocabulary(`len length size sz siz bytes nbytes left remaining remain rem avail available
		room space rest`)
	countWords = word.NewVocabulary(`n nr nb num number count cnt total entries elements items nmemb nelem nelems
		argc`)
	capacityWords = word.NewVocabulary(`max maximum limit lim cap capacity alloc allocated alloced end last top bound
		slots`)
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
func IsLength(name string) bool { return measures.Get(name, measureOf).length }

// IsCount reports whether a name suggests a number of elements.
func IsCount(name string) bool { return measures.Get(name, measureOf).count }

// IsCapacity reports whether a name suggests the most that something can hold, or its end.
func IsCapacity(name string) bool { return measures.Get(name, measureOf).capacity }
