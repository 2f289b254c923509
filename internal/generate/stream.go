package generate

import (
	"io"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// stdinName is what records and messages call standard input.
const stdinName = "stdin"

// headBytes is how much of a pipe is looked at to tell C from a dataset. It holds a table's first rows.
const headBytes = 1 << 20

func isStdin(path string) bool { return path == dataset.Stdin || path == "/dev/stdin" }

// sniffed finds out from its start whether a pipe holds C or a dataset. That waits for the writer, so it is not
// done until the pipe's turn has come.
func (s source) sniffed() source {
	if !s.mayBeEither || s.err != nil {
		return s
	}
	pipe, err := dataset.Open(s.path)
	if err != nil {
		s.err = err
		return s
	}
	defer pipe.Close()
	head, err := io.ReadAll(io.LimitReader(pipe, headBytes))
	s.isDataset, s.err = dataset.StartsDataset(head), err
	return s
}
