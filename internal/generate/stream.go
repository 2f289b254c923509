package generate

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// stdinName is what records and messages call standard input.
const stdinName = "stdin"

// headBytes is how much of a pipe is looked at to tell C from a dataset. It holds a table's first rows.
const headBytes = 1 << 20

func isStdin(path string) bool { return path == "-" || path == "/dev/stdin" }

func (s source) open() (io.ReadCloser, error) {
	switch {
	case s.opened != nil:
		return s.opened, nil
	case isStdin(s.path):
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(s.path)
}

// sniffed opens a pipe whose name does not tell what it holds, and finds that out from its start.
func (s source) sniffed() source {
	if !s.isUnnamed || s.err != nil {
		return s
	}
	pipe, err := s.open()
	if err != nil {
		s.err = err
		return s
	}
	content := bufio.NewReaderSize(pipe, headBytes)
	head, err := content.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = errors.Join(err, pipe.Close())
		return s
	}
	s.isDataset = dataset.StartsDataset(head)
	s.opened = struct {
		io.Reader
		io.Closer
	}{content, pipe}
	return s
}

// records reads a dataset.
func (s source) records() dataset.Records {
	if s.opened == nil {
		return dataset.Read(s.path)
	}
	return func(yield func(dataset.Record, error) bool) {
		defer s.opened.Close()
		dataset.ReadStream(s.name, s.opened)(yield)
	}
}
