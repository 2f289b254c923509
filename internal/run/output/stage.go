package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"
)

const stagePrefix, stageSuffix = ".flawgraft-", ".tmp"

// What a stage holds.
const (
	lockName    = "lock"
	draftName   = "draft"
	earlierName = "earlier"
)

// stage is a hidden folder beside a target, in which its next version is built. Its writer holds a lock
// for as long as it lives, so a later one can tell what a killed one has left, and clear it.
type stage struct {
	folder, target string
	lock           *os.File
}

// IsTemporary reports whether a name in a folder is that of an output under construction.
func IsTemporary(name string) bool {
	return strings.HasPrefix(name, stagePrefix) && strings.HasSuffix(name, stageSuffix)
}

// Names lists a folder, without any output under construction.
func Names(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		if !IsTemporary(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func tag(text string) string { return fmt.Sprintf("%08x", uint32(xxhash.Sum64String(text))) }

// newStage also creates the target's parent folder.
func newStage(target string) (*stage, error) {
	host, _ := os.Hostname()
	parent, tags := filepath.Dir(target), []string{tag(host), tag(filepath.Base(target))}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	for {
		s := &stage{
			folder: filepath.Join(parent, stagePrefix+strings.Join(tags, "-")+"-"+rand.Text()[:8]+stageSuffix),
			target: target,
		}
		if err := os.Mkdir(s.folder, 0o777); err != nil {
			return nil, err
		}
		var err error
		if s.lock, err = openLock(s.folder); err == nil {
			// Where there are no locks, nothing is ever taken for abandoned.
			_ = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX)
			if err = s.check(); err == nil {
				s.sweep(tags)
				return s, nil
			}
		}
		// Another writer may sweep a stage away in the moment before it is locked.
		s.remove()
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func openLock(stage string) (*os.File, error) {
	return os.OpenFile(filepath.Join(stage, lockName), os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
}

// check fails if the stage has been removed, and with it what was written so far.
func (s *stage) check() error {
	_, err := os.Lstat(filepath.Join(s.folder, lockName))
	return err
}

// sweep clears the stages of dead writers. Some network file systems keep locks apart by machine, so it
// leaves those that another machine made for another target.
func (s *stage) sweep(tags []string) {
	parent := filepath.Dir(s.folder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(parent, entry.Name())
		if !entry.IsDir() || !IsTemporary(name) || path == s.folder || ownerOf(path) != ownerOf(s.folder) ||
			!slices.ContainsFunc(tags, func(tag string) bool { return strings.Contains(name, "-"+tag+"-") }) {
			continue
		}
		lock, err := openLock(path)
		if err != nil {
			continue
		}
		// It is moved first, so that a writer who is alive after all fails, and commits no remainder.
		swept := filepath.Join(s.folder, name)
		if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && restore(path) == nil {
			_ = os.Rename(path, swept)
		}
		lock.Close()
		_ = os.RemoveAll(swept)
	}
}

func ownerOf(path string) uint32 {
	var status syscall.Stat_t
	_ = syscall.Lstat(path, &status)
	return status.Uid
}

// CreateScratch starts a private file in the temporary folder, which is cleared even after a kill.
func CreateScratch() (file *os.File, remove func(), err error) {
	s, err := newStage(filepath.Join(os.TempDir(), "scratch"))
	if err != nil {
		return nil, nil, err
	}
	if file, err = os.OpenFile(s.draft(), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		s.remove()
	}
	return file, s.remove, err
}

// restore puts back a folder that a writer had moved aside, if its own never took the place.
func restore(stage string) error {
	names, _ := Names(filepath.Join(stage, earlierName))
	if _, err := os.Lstat(filepath.Join(stage, draftName)); len(names) == 0 || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := os.Rename(filepath.Join(stage, earlierName, names[0]), filepath.Join(filepath.Dir(stage), names[0]))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// draft is where the output is built.
func (s *stage) draft() string { return filepath.Join(s.folder, draftName) }

// setAside moves an earlier folder out of the way, since no rename replaces one.
func (s *stage) setAside() error {
	earlier := filepath.Join(s.folder, earlierName)
	if err := os.Mkdir(earlier, 0o777); err != nil {
		return err
	}
	if err := os.Rename(s.target, filepath.Join(earlier, filepath.Base(s.target))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// publish puts the draft in the target's place.
func (s *stage) publish() error {
	if err := s.check(); err != nil {
		return err
	}
	if err := os.Rename(s.draft(), s.target); err != nil {
		return err
	}
	syncFolder(filepath.Dir(s.target))
	return nil
}

// publishNew is publish for a file whose name must still be free, or be that of an empty file. A hard link makes that
// one step; where there are none, two writers that finish in the same instant may both succeed.
func (s *stage) publishNew() error {
	if err := s.check(); err != nil {
		return err
	}
	if os.Link(s.draft(), s.target) == nil {
		syncFolder(filepath.Dir(s.target))
		return nil
	}
	if info, err := os.Stat(s.target); err == nil && info.Size() > 0 {
		return fs.ErrExist
	}
	return s.publish()
}

// syncFolder makes a folder's names last through a power cut, on the file systems that offer it.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

// remove may be called more than once.
func (s *stage) remove() {
	// The lock goes first, because NFS deletes no file that is open.
	s.lock.Close()
	if restore(s.folder) == nil {
		_ = os.RemoveAll(s.folder)
	}
}
