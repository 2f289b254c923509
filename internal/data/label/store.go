package label

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Store is the labels of a folder. Any number of goroutines and processes may use it at once.
type Store struct {
	path  string
	mutex sync.Mutex
	set   Set
	// seen is the file as it was when set was read from it.
	seen fs.FileInfo
	// tail is the end of what was read. If it is still in its place, the file has only grown.
	tail []byte
}

// In returns the store of a folder. Its file appears with the first label.
func In(folder string) *Store { return &Store{path: filepath.Join(folder, File)} }

// Read returns the labels of a folder as they are now.
func Read(folder string) (*Set, error) {
	s := In(folder)
	return &s.set, s.View(func(*Set) {})
}

// View shows the labels as they are now. They must not be kept after view returns.
func (s *Store) View(view func(*Set)) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch file, err := s.open(os.O_RDONLY, syscall.LOCK_SH); {
	case err == nil:
		file.Close()
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR): // the latter if the folder is a file
		s.set, s.seen, s.tail = Set{}, nil, nil
	default:
		return err
	}
	view(&s.set)
	return nil
}

// Refusal is a fault of a label, as opposed to one of the file.
type Refusal struct{ error }

// Add appends labels. When it returns without an error they are on the disk.
func (s *Store) Add(labels ...Label) error {
	for _, l := range labels {
		if _, err := new(Set).Admit(l.Rater); cmp.Or(err, l.Check(l.Task)) != nil {
			return Refusal{cmp.Or(err, l.Check(l.Task))}
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file, err := s.open(os.O_RDWR|os.O_CREATE|os.O_APPEND, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer file.Close()
	var lines bytes.Buffer
	if s.endsOpen() {
		lines.WriteByte('\n')
	}
	for _, l := range labels {
		if l.Rater, err = s.set.Admit(l.Rater); err != nil {
			return Refusal{err}
		}
		l.Format, l.Time = format, time.Now().UTC().Truncate(time.Second)
		if err := json.MarshalWrite(&lines, l); err != nil {
			return Refusal{err}
		}
		lines.WriteByte('\n')
	}
	if _, err := lines.WriteTo(file); err != nil {
		return err
	}
	if err := file.Sync(); err != nil || s.seen.Size() > 0 {
		return err
	}
	folder, err := os.Open(filepath.Dir(s.path)) // a new file's name must reach the disk too
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// endsOpen reports whether the last line lacks its end, as after a crash or an edit by hand.
func (s *Store) endsOpen() bool { return len(s.tail) > 0 && s.tail[len(s.tail)-1] != '\n' }

// open locks the file until it is closed, and reads what is new in it.
func (s *Store) open(mode, lock int) (*os.File, error) {
	file, err := os.OpenFile(s.path, mode, 0o666)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), lock); err == nil {
		err = s.catchUp(file)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return file, nil
}

func (s *Store) catchUp(file *os.File) error {
	now, err := file.Stat()
	if err != nil {
		return err
	}
	from := int64(0)
	if s.seen != nil && os.SameFile(s.seen, now) {
		if now.Size() == s.seen.Size() && now.ModTime().Equal(s.seen.ModTime()) {
			return nil
		}
		tail := make([]byte, len(s.tail))
		if _, err := file.ReadAt(tail, s.seen.Size()-int64(len(tail))); err == nil && now.Size() > s.seen.Size() &&
			bytes.Equal(tail, s.tail) {
			from = s.seen.Size()
		}
	}
	s.seen = nil
	if from == 0 {
		s.set = Set{}
	}
	text, err := io.ReadAll(io.NewSectionReader(file, from, now.Size()-from))
	if err != nil {
		return err
	}
	if err := s.set.readAll(text); err != nil {
		return err
	}
	s.seen, s.tail = now, bytes.Clone(text[max(len(text)-256, 0):])
	return nil
}

func (s *Set) readAll(text []byte) error {
	for line := range bytes.Lines(text) {
		if err := s.read(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) read(line []byte) error {
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil
	}
	var l Label
	err := json.Unmarshal(line, &l, json.MatchCaseInsensitiveNames(true))
	switch {
	case l.Format > format:
		return fmt.Errorf("a label has format %d, and this flawgraft knows format %d; upgrade flawgraft", l.Format,
			format)
	case l.Format < 1 || l.Task != TaskVerdict && l.Task != TaskRealism ||
		cmp.Or(err, checkName(l.Name), l.Check(l.Task)) != nil:
		s.Damaged++
	default:
		s.add(l)
	}
	return nil
}
