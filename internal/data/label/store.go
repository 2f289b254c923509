package label

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Store is the labels of a folder. Any number of goroutines and processes may use it at once.
type Store struct {
	mutex sync.Mutex
	file  journal
	set   Set
}

// In returns the store of a folder. Its file appears with the first label.
func In(folder string) *Store {
	s := new(Store)
	s.file = journal{path: filepath.Join(folder, File), read: func(text []byte, afresh bool) error {
		if afresh {
			s.set = Set{}
		}
		return s.set.readAll(text)
	}}
	return s
}

// Read returns the labels of a folder as they are now.
func Read(folder string) (*Set, error) {
	s := In(folder)
	return &s.set, s.View(func(*Set) {})
}

// View shows the labels as they are now. They must not be kept after view returns.
func (s *Store) View(view func(*Set)) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.file.follow(); err != nil {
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
// change leaves out is never lost, however old the sender's view of it. A change that is outdated, or that only
// repeats the note, is not written, and after is then before.
func (s *Store) Amend(l Label, c Change) (before, after Standing, err error) {
	l.Answer = c.applyTo(Answer{})
	if err := l.check(); err != nil {
		return before, after, err
	}
	err = s.write(func() []Label {
		before = s.set.StandingOf(l.Name, l.Task, l.Item)
		after, l.Answer = before, c.applyTo(before.Answer)
		choosing := c.Verdict != nil || c.Realism != nil
		if c.IfRevision != nil && *c.IfRevision != before.Revision || !choosing && l.Answer == before.Answer {
			return nil
		}
		if standing := s.set.labelOf(l.Name, l.Task, l.Item); standing.IsGiven() && !choosing {
			// A note does not change how the answer was given.
			l.Blind, l.SawOthers = standing.Blind, standing.SawOthers
		}
		after = before.followedBy(l.Answer, s.set.lines+1)
		return []Label{l}
	})
	return before, after, err
}

// write appends what compose returns. It calls compose with the file locked and read to its end.
func (s *Store) write(compose func() []Label) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.file.add(true, func() (_ []byte, err error) {
		var lines bytes.Buffer
		for _, l := range compose() {
			l.Format, l.Time = format, time.Now().UTC().Truncate(time.Second)
			l.Rater, err = s.set.Admit(l.Rater)
			if err := cmp.Or(err, l.Check(l.Task), json.MarshalWrite(&lines, l)); err != nil {
				return nil, Refusal{err}
			}
			lines.WriteByte('\n')
		}
		return lines.Bytes(), nil
	})
}

func (s *Set) readAll(text []byte) error {
	for line := range records(text) {
		if err := s.read(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) read(line []byte) error {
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
