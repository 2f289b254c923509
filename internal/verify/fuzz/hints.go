package fuzz

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
)

// Comparison is one that a run has made. A number is spelt in little-endian bytes.
type Comparison struct {
	Site     uint16
	IsNumber bool
	Operands [2]string
}

// hint says that a program has compared some bytes of an input with others, as in RedQueen's input-to-state
// correspondence.
type hint struct {
	hintKey
	found string
	// places counts where the input has them.
	places int
}

type hintKey struct {
	site   uint16
	wanted string
}

// Learn takes in the comparisons that were made on the input that was kept last.
func (c *Corpus) Learn(comparisons []Comparison) {
	e := c.kept[len(c.kept)-1]
	places, known := map[string]int{}, map[hint]bool{}
	for _, comparison := range comparisons {
		for side, found := range comparison.Operands {
			for _, pair := range spellings(found, comparison.Operands[1-side], comparison.IsNumber) {
				if _, isCounted := places[pair[0]]; !isCounted {
					places[pair[0]] = bytes.Count(e.Data, []byte(pair[0]))
				}
				h := hint{hintKey{comparison.Site, pair[1]}, pair[0], places[pair[0]]}
				if h.places > 0 && h.found != h.wanted && !known[h] {
					known[h], e.hints = true, append(e.hints, h)
				}
			}
		}
	}
}

// spellings lists the ways in which an input may hold one operand, each with the other spelt alike.
func spellings(found, wanted string, isNumber bool) (pairs [][2]string) {
	if !isNumber {
		return [][2]string{{found, wanted}}
	}
	a, b := numberOf(found), numberOf(wanted)
	for size := 1; size <= min(len(found), len(wanted), 8); size *= 2 {
		if fits(a, size, len(found)) && fits(b, size, len(found)) {
			if pairs = append(pairs, [2]string{found[:size], wanted[:size]}); size > 1 {
				pairs = append(pairs, [2]string{reversed(found[:size]), reversed(wanted[:size])})
			}
		}
	}
	return append(pairs, [2]string{strconv.FormatUint(a, 10), strconv.FormatUint(b, 10)})
}

func numberOf(spelt string) uint64 {
	var whole [8]byte
	copy(whole[:], spelt)
	return binary.LittleEndian.Uint64(whole[:])
}

// fits reports whether a number of width bytes may have been extended from one of size bytes.
func fits(number uint64, size, width int) bool {
	high := number >> (8 * size)
	return high == 0 || high == 1<<(8*(width-size))-1
}

func reversed(text string) string {
	spelt := []byte(text)
	slices.Reverse(spelt)
	return string(spelt)
}

// followHint often returns an entry's bytes with one operand of a comparison replaced by the other. It prefers the
// hints that have had few tries, and those whose place is sure.
func (c *Corpus) followHint(e *entry) (data []byte, isHinted bool) {
	const draws, ampleTries = 12, 8
	if len(e.hints) == 0 || c.mutator.IntN(2) == 0 {
		return e.Data, false
	}
	doubt := func(h hint) int { return (1 + c.hintsTried[h.hintKey]) * h.places }
	h := pick(&c.mutator, e.hints)
	for range draws {
		if other := pick(&c.mutator, e.hints); doubt(other) < doubt(h) {
			h = other
		}
	}
	if c.hintsTried[h.hintKey] > ampleTries && c.mutator.IntN(2) == 0 {
		return e.Data, false
	}
	c.hintsTried[h.hintKey]++
	at := -len(h.found)
	for range 1 + c.mutator.IntN(h.places) {
		at += len(h.found)
		at += bytes.Index(e.Data[at:], []byte(h.found))
	}
	data = slices.Concat(e.Data[:at], []byte(h.wanted), e.Data[at+len(h.found):])
	if len(h.wanted) > 0 && c.mutator.IntN(4) == 0 { // a limit is passed just beside its value
		data[at+pick(&c.mutator, []int{0, len(h.wanted) - 1})] += pick(&c.mutator, []byte{1, 0xff})
	}
	return data, true
}
