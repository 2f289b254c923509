package split

import (
	"bufio"
	"os"
)

// spool keeps the records' text on disk until their part is known.
type spool struct {
	file   *os.File
	writer *bufio.Writer
	size   int64
}

type extent struct {
	offset int64
	length int
}

func newSpool(path string) (*spool, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &spool{file: file, writer: bufio.NewWriterSize(file, 256<<10)}, nil
}

// add stores a line. A failed write shows in flush.
func (s *spool) add(line []byte) extent {
	at := extent{s.size, len(line)}
	_, _ = s.writer.Write(line)
	s.size += int64(len(line))
	return at
}

func (s *spool) flush() error { return s.writer.Flush() }

func (s *spool) read(at extent) ([]byte, error) {
	line := make([]byte, at.length)
	_, err := s.file.ReadAt(line, at.offset)
	return line, err
}

func (s *spool) remove() {
	s.file.Close()
	os.Remove(s.file.Name())
}
