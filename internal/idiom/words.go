// Package idiom knows what C programmers mean by their names: which calls allocate, free, lock or
// copy, and which variables are lengths. It stands in for the headers that flawgraft does not read.
package idiom

import (
	"iter"
	"strings"
)

// Words yields the lower-case words of a name, split at underscores, digits and changes of case.
func Words(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1
		for i := 0; i <= len(name); i++ {
			letter := i < len(name) && (isLower(name[i]) || isCapital(name[i]))
			newWord := letter && start >= 0 && isCapital(name[i]) &&
				(isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
			if start >= 0 && (!letter || newWord) {
				if !yield(strings.ToLower(name[start:i])) {
					return
				}
				start = -1
			}
			if letter && start < 0 {
				start = i
			}
		}
	}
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
	for word := range Words(name) {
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

// IsLength reports whether a name suggests a number of bytes.
func IsLength(name string) bool {
	for word := range Words(name) {
		if lengthWords[word] || strings.HasSuffix(word, "len") || strings.HasSuffix(word, "size") {
			return true
		}
	}
	return false
}

// IsCount reports whether a name suggests a number of elements.
func IsCount(name string) bool {
	for word := range Words(name) {
		if countWords[word] || strings.HasSuffix(word, "count") || strings.HasPrefix(word, "num") ||
			len(word) > 3 && word[0] == 'n' && word[len(word)-1] == 's' {
			return true
		}
	}
	return false
}

// IsCapacity reports whether a name suggests the most that something can hold, or its end.
func IsCapacity(name string) bool {
	for word := range Words(name) {
		if capacityWords[word] || strings.HasPrefix(word, "max") || strings.HasSuffix(word, "max") ||
			len(word) <= 6 && strings.HasSuffix(word, "end") && word != "send" && word != "append" {
			return true
		}
	}
	return false
}
