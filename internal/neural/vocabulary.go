package neural

import (
	"cmp"
	"maps"
	"slices"
)

// Unknown is the index of every word that a vocabulary lacks.
const Unknown = 0

// Vocabulary numbers words from 1.
type Vocabulary struct {
	words   []string
	indices map[string]int32
}

// NewVocabulary numbers words in their order.
func NewVocabulary(words []string) Vocabulary {
	v := Vocabulary{words, make(map[string]int32, len(words))}
	for i, word := range words {
		v.indices[word] = int32(i + 1)
	}
	return v
}

// Len counts the words and Unknown.
func (v Vocabulary) Len() int { return len(v.words) + 1 }

// Index returns a word's number, or Unknown.
func (v Vocabulary) Index(word string) int32 { return v.indices[word] }

// Indices returns the number of each word.
func (v Vocabulary) Indices(words []string) []int32 {
	indices := make([]int32, len(words))
	for i, word := range words {
		indices[i] = v.indices[word]
	}
	return indices
}

// Word returns the word with a number, which is not Unknown.
func (v Vocabulary) Word(index int) string { return v.words[index-1] }

// Census counts in how many examples each word occurs.
type Census map[string]int

// Add counts the words of one example.
func (c Census) Add(words []string) {
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		c[word]++
	}
}

// Commonest returns at most so many words, each of which occurs in at least so many examples.
func (c Census) Commonest(most, least int) []string {
	words := slices.DeleteFunc(slices.Collect(maps.Keys(c)), func(word string) bool { return c[word] < least })
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(c[b]-c[a], cmp.Compare(a, b)) })
	return words[:min(most, len(words))]
}

// PoolCopies joins the probabilities of writing a word and of copying it. p has a place for each word of
// the vocabulary and then one for each word of the source; copying is added to the first that gives the
// same word. Unknown, which cannot be written, gets nothing.
func (v Vocabulary) PoolCopies(p []float32, source []string, copying []float32) {
	p[Unknown] = 0
	places := map[string]int{}
	for i, word := range source {
		place := cmp.Or(int(v.Index(word)), places[word], v.Len()+i)
		places[word] = place
		p[place] += copying[i]
	}
}

// WordOrCopy returns the word at a place of PoolCopies.
func (v Vocabulary) WordOrCopy(place int, source []string) string {
	if place < v.Len() {
		return v.Word(place)
	}
	return source[place-v.Len()]
}
