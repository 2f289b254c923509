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
	"strings"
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

// tailBytes is more than a label without a note, so that the tail holds a time and an item.
const tailBytes = 256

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

// check finds the faults that a label has in any folder, before a file is made for it.
func (l Label) check() error {
	if err := cmp.Or(checkName(strings.TrimSpace(l.Name)), l.Check(l.Task)); err != nil {
		return Refusal{err}
	}
	return nil
}

// Add appends labels. When it returns without an error they are on the disk.
func (s *Store) Add(labels ...Label) error {
	for _, l := range labels {
		if err := l.check(); err != nil {
			return err
		}
	}
	return s.write(func() []Label { return labels })
}

// Amend appends l with the rater's standing answer, changed. It reads and writes under one lock, so a part that the
// change leaves out is never lost, however old the sender's view of it.
func (s *Store) Amend(l Label, c Change) (before, after Answer, err error) {
	l.Answer = c.applyTo(Answer{})
	if err := l.check(); err != nil {
		return before, after, err
	}
	err = s.write(func() []Label {
		standing := s.set.labelOf(l.Name, l.Task, l.Item)
		if standing.IsGiven() && c.Verdict == nil && c.Realism == nil {
			// A note does not change how the answer was given.
			l.Blind, l.SawOthers = standing.Blind, standing.SawOthers
		}
		before, l.Answer = standing.Answer, c.applyTo(standing.Answer)
		return []Label{l}
	})
	return before, l.Answer, err
}

// write appends what compose returns. It calls compose with the file locked and read to its end.
func (s *Store) write(compose func() []Label) error {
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
	for _, l := range compose() {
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
	err = syscall.Flock(int(file.Fd()), lock)
	if err == nil {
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
	s.seen, s.tail = now, bytes.Clone(text[max(len(text)-tailBytes, 0):])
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
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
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
