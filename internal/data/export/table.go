package export

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// numbering gives each function the whole number that trainers know it by: its own, if it has one that is still free.
type numbering struct {
	used map[int]bool
	// next is above every number that is used.
	next int
	// displaced counts the functions whose own number an earlier one had.
	displaced int
}

// unnumbered stands in a row until fresh can be called.
const unnumbered = -1

func (n *numbering) keep(r *dataset.Record, side int) int {
	number, ok := r.Number(side)
	switch {
	case !ok:
		return unnumbered
	case n.used[number]:
		n.displaced++
		return unnumbered
	case n.used == nil:
		n.used = map[int]bool{}
	}
	n.used[number], n.next = true, max(n.next, number+1)
	return number
}

// fresh may be called once every function has been through keep.
func (n *numbering) fresh() int {
	n.next++
	return n.next - 1
}

// fillIn gives a fresh number to a column that waits for one.
func (n *numbering) fillIn(c *dataset.Column) {
	if c.Kind == '0' && c.Text == strconv.Itoa(unnumbered) {
		c.Text = strconv.Itoa(n.fresh())
	}
}

func (n *numbering) warn(report *Report) {
	if n.displaced > 0 {
		report.Cautions = append(report.Cautions, fmt.Sprintf("%d functions had the number of an earlier one, and "+
			"got a new one; the old is in the column source_idx or the like", n.displaced))
	}
}

// valueType is what a column's values have in common.
type valueType uint8

const (
	typeNull valueType = iota
	typeBool
	typeInt
	typeFloat
	typeEmptyList
	typeIntList
	typeTextList
	typeMessages
	// typeText holds any value, if need be as JSON.
	typeText
)

// header lists a table's columns in the order of their first use.
type header struct {
	names    []string
	types    []valueType
	place    map[string]int
	arranged dataset.Columns
}

// declare adds columns that the table has even if no row does.
func (h *header) declare(of valueType, names ...string) {
	for _, name := range names {
		h.widen(name, of)
	}
}

func (h *header) note(row ...dataset.Column) {
	for _, c := range row {
		h.widen(dataset.ValidText(c.Name), typeOf(c))
	}
}

func (h *header) widen(name string, by valueType) {
	at, known := h.place[name]
	if !known {
		if h.place == nil {
			h.place = map[string]int{}
		}
		h.place[name], h.names, h.types = len(h.names), append(h.names, name), append(h.types, by)
		return
	}
	switch narrow, wide := min(h.types[at], by), max(h.types[at], by); {
	case narrow == wide, narrow == typeNull, narrow == typeInt && wide == typeFloat, narrow == typeEmptyList:
		h.types[at] = wide
	default:
		h.types[at] = typeText
	}
}

// arrange returns a row's values in the header's order, until the next call. Those that it lacks are null.
func (h *header) arrange(row dataset.Columns) dataset.Columns {
	h.arranged = slices.Grow(h.arranged[:0], len(h.names))
	arranged := h.arranged[:len(h.names)]
	for i := range arranged {
		arranged[i] = dataset.Column{Kind: 'n'}
	}
	for _, c := range row {
		arranged[h.place[c.Name]] = c
	}
	return arranged
}
