package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// spool holds a format's rows on disk, as JSON Lines, until the last is known: a header must name every column, and a
// new number must be above every old one.
type spool struct {
	file   *os.File
	writer *bufio.Writer
	line   []byte
	size   int64
}

func newSpool(file *os.File, err error) (*spool, error) {
	return &spool{file: file, writer: bufio.NewWriterSize(file, bufferBytes)}, err
}

const bufferBytes = 256 << 10

func (s *spool) add(row dataset.Columns) error {
	s.line = append(row.AppendJSON(s.line[:0]), '\n')
	return s.addLines(s.line)
}

func (s *spool) addLines(lines []byte) error {
	s.size += int64(len(lines))
	_, err := s.writer.Write(lines)
	return err
}

// lines yields each row as it is stored. It lasts only until the next.
func (s *spool) lines() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := s.writer.Flush()
		if err == nil {
			_, err = s.file.Seek(0, io.SeekStart)
		}
		for in := bufio.NewReaderSize(s.file, bufferBytes); err == nil; {
			var line []byte
			line, err = in.ReadSlice('\n')
			if errors.Is(err, bufio.ErrBufferFull) {
				start := slices.Clone(line)
				line, err = in.ReadBytes('\n')
				line = append(start, line...)
			}
			if err == nil && !yield(line, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

// each calls write with every row.
func (s *spool) each(write func(dataset.Columns) error) error {
	for line, err := range s.lines() {
		var row dataset.Columns
		if err == nil {
			row, err = dataset.ParseColumns(line)
		}
		if err == nil {
			err = write(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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
	names []string
	types []valueType
	place map[string]int
}

// declare adds columns that the table has even if no row does.
func (h *header) declare(of valueType, names ...string) {
	for _, name := range names {
		h.widen(name, of)
	}
}

func (h *header) note(row dataset.Columns) {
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

// arrange returns a row's values in the header's order. Those that it lacks are null.
func (h *header) arrange(row dataset.Columns) dataset.Columns {
	arranged := make(dataset.Columns, len(h.names))
	for i := range arranged {
		arranged[i].Kind = 'n'
	}
	for _, c := range row {
		arranged[h.place[c.Name]] = c
	}
	return arranged
}
