package export

import (
	"bufio"
	"encoding/binary"
	"encoding/json/jsontext"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// spool holds a format's rows on disk until the last is known: a header must name every column, and a new number must
// be above every old one. Each text has its length before it, and so needs no quoting.
type spool struct {
	file   *os.File
	writer *bufio.Writer
	row    []byte
	size   int64
}

func newSpool(file *os.File, err error) (*spool, error) {
	return &spool{file: file, writer: bufio.NewWriterSize(file, bufferBytes)}, err
}

const bufferBytes, lengthBytes = 256 << 10, 4

// appendRow encodes a row as the spool has it. A byte that is not UTF-8 becomes U+FFFD.
func appendRow(out []byte, row dataset.Columns) []byte {
	start := len(out)
	out = append(out, make([]byte, lengthBytes)...)
	for _, c := range row {
		out = append(out, byte(c.Kind))
		for _, text := range [...]string{dataset.ValidText(c.Name), dataset.ValidText(c.Text)} {
			out = append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...)
		}
	}
	binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-lengthBytes))
	return out
}

func (s *spool) add(row dataset.Columns) error {
	s.row = appendRow(s.row[:0], row)
	return s.addEncoded(s.row)
}

func (s *spool) addEncoded(rows []byte) error {
	s.size += int64(len(rows))
	_, err := s.writer.Write(rows)
	return err
}

// each calls write with every row. The columns have only names, texts and kinds, and their list is used again.
func (s *spool) each(write func(dataset.Columns) error) error {
	if err := s.writer.Flush(); err != nil {
		return err
	}
	in := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, s.size), bufferBytes)
	var row dataset.Columns
	var length [lengthBytes]byte
	for {
		if _, err := io.ReadFull(in, length[:]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		size := int(binary.LittleEndian.Uint32(length[:]))
		s.row = slices.Grow(s.row[:0], size)[:size]
		if _, err := io.ReadFull(in, s.row); err != nil {
			return err
		}
		row = appendDecoded(row[:0], string(s.row))
		if err := write(row); err != nil {
			return err
		}
	}
}

func appendDecoded(row dataset.Columns, encoded string) dataset.Columns {
	next := func() (text string) {
		end := lengthBytes + int(binary.LittleEndian.Uint32([]byte(encoded[:lengthBytes])))
		text, encoded = encoded[lengthBytes:end], encoded[end:]
		return text
	}
	for encoded != "" {
		kind := jsontext.Kind(encoded[0])
		encoded = encoded[1:]
		row = append(row, dataset.Column{Kind: kind, Name: next(), Text: next()})
	}
	return row
}
