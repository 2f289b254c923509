package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// maxReplayBytes bounds what is kept of a stream. A longer one can still be read, but only once.
const maxReplayBytes = 1 << 30

var errStreamSpent = fmt.Errorf("a pipe of more than %d GiB cannot be read twice, as this command must; save it "+
	"to a file", maxReplayBytes>>30)

// Stat is os.Stat, and knows Stdin.
func Stat(path string) (os.FileInfo, error) {
	if path == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// IsStream reports whether a path is standard input, a pipe or a device.
func IsStream(path string) bool {
	info, err := Stat(path)
	return err == nil && (path == Stdin || !info.IsDir() && !info.Mode().IsRegular())
}

// Open opens a file, a pipe or Stdin at its start. A stream gives its bytes only once, and telling a format from
// another takes a first look, so they are kept in a nameless temporary file for as long as the process lives.
func Open(path string) (io.ReadCloser, error) {
	if !IsStream(path) {
		return os.Open(path)
	}
	info, err := Stat(path)
	if err != nil {
		return nil, err
	}
	streams.Lock()
	defer streams.Unlock()
	at := slices.IndexFunc(streams.opened, func(s *stream) bool { return os.SameFile(s.info, info) })
	if at < 0 {
		s, err := openStream(path, info)
		if err != nil {
			return nil, err
		}
		at, streams.opened = len(streams.opened), append(streams.opened, s)
	}
	return io.NopCloser(&replay{stream: streams.opened[at]}), nil
}

var streams struct {
	sync.Mutex
	opened []*stream
}

// stream is a pipe and a copy of its start.
type stream struct {
	info         os.FileInfo
	source, copy *os.File

	mutex sync.Mutex
	// taken counts the bytes that the source has given, and kept those that are in the copy.
	taken, kept int64
	// end is the error, most often io.EOF, with which the source ended.
	end error
}

func openStream(path string, info os.FileInfo) (s *stream, err error) {
	s = &stream{info: info, source: os.Stdin}
	if path != Stdin {
		if s.source, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	if s.copy, err = os.CreateTemp("", "flawgraft-stream-"); err != nil {
		return nil, err
	}
	return s, os.Remove(s.copy.Name())
}

// replay is one reading of a stream.
type replay struct {
	*stream
	offset int64
}

func (r *replay) Read(buffer []byte) (n int, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case r.offset < r.kept:
		n, err = r.copy.ReadAt(buffer[:min(int64(len(buffer)), r.kept-r.offset)], r.offset)
	case r.offset < r.taken:
		err = errStreamSpent
	case r.end != nil:
		err = r.end
	default:
		n, err = r.take(buffer)
	}
	r.offset += int64(n)
	return n, err
}

func (s *stream) take(buffer []byte) (n int, err error) {
	n, s.end = s.source.Read(buffer)
	s.taken += int64(n)
	if s.taken <= maxReplayBytes {
		_, err = s.copy.Write(buffer[:n])
		s.kept = s.taken
	}
	if err != nil {
		s.end = errors.Join(errors.New("cannot keep a copy of the pipe"), err)
	}
	return n, s.end
}
