// Package word takes names apart into words. Stored models depend on where it splits them.
package word

import "strings"

var splits Cache[[]string]

// Split returns the lower-case words of a name, split at underscores, digits and changes of case. The result is shared.
func Split(name string) []string { return *splits.Get(name, split) }

func split(name string) []string {
	words, start := make([]string, 0, 4), -1
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && (isLower(name[i]) || isCapital(name[i]))
		newWord := letter && start >= 0 && isCapital(name[i]) &&
			(isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
		if start >= 0 && (!letter || newWord) {
			words, start = append(words, strings.ToLower(name[start:i])), -1
		}
		if letter && start < 0 {
			start = i
		}
	}
	return words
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
	for _, word := range Split(name) {
		if v[word] {
			return true
		}
	}
	return false
}
