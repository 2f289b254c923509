package label

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"syscall"
)

// journal follows a file of lines that any number of processes append to. Its owner guards it with a mutex.
type journal struct {
	path string
	// read is given each new stretch of the file. With afresh, that is the whole file, which is not what it was.
	read func(text []byte, afresh bool) error
	// seen is the file as it was when it was last read.
	seen fs.FileInfo
	// tail is the end of what was read. If it is still in its place, the file has only grown.
	tail []byte
}

// tailBytes is more than a label without a note, so that the tail holds a time and an item.
const tailBytes = 256

// follow reads what is new. A file that is missing is empty.
func (j *journal) follow() error {
	file, err := j.open(os.O_RDONLY, syscall.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) { // the latter if the folder is a file
		j.seen, j.tail = nil, nil
		return j.read(nil, true)
	} else if err != nil {
		return err
	}
	return file.Close()
}

// add appends the lines that compose returns. It calls compose with the file locked and read to its end. With durably,
// they are on the disk when it returns.
func (j *journal) add(durably bool, compose func() ([]byte, error)) error {
	file, err := j.open(os.O_RDWR|os.O_CREATE|os.O_APPEND, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := compose()
	if err != nil || len(lines) == 0 {
		return err
	}
	if len(j.tail) > 0 && j.tail[len(j.tail)-1] != '\n' { // as after a crash or an edit by hand
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err := file.Write(lines); err != nil || !durably {
		return err
	}
	if err := file.Sync(); err != nil || j.seen.Size() > 0 {
		return err
	}
	folder, err := os.Open(filepath.Dir(j.path)) // a new file's name must reach the disk too
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// open locks the file until it is closed, and reads what is new in it.
func (j *journal) open(mode, lock int) (*os.File, error) {
	file, err := os.OpenFile(j.path, mode, 0o666)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), lock)
	if err == nil {
		err = j.catchUp(file)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", j.path, err)
	}
	return file, nil
}

func (j *journal) catchUp(file *os.File) error {
	now, err := file.Stat()
	if err != nil {
		return err
	}
	from := int64(0)
	if j.seen != nil && os.SameFile(j.seen, now) {
		if now.Size() == j.seen.Size() && now.ModTime().Equal(j.seen.ModTime()) {
			return nil
		}
		tail := make([]byte, len(j.tail))
		if _, err := file.ReadAt(tail, j.seen.Size()-int64(len(tail))); err == nil && now.Size() > j.seen.Size() &&
			bytes.Equal(tail, j.tail) {
			from = j.seen.Size()
		}
	}
	j.seen = nil
	text, err := io.ReadAll(io.NewSectionReader(file, from, now.Size()-from))
	if err != nil {
		return err
	}
	if err := j.read(text, from == 0); err != nil {
		return err
	}
	j.seen, j.tail = now, bytes.Clone(text[max(len(text)-tailBytes, 0):])
	return nil
}

// records yields the lines that are not blank, as an editor may have saved them.
func records(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(text) {
			if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 && !yield(line) {
				return
			}
		}
	}
}
