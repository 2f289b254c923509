// Package srctree copies a project's source tree, and finds the places of samples in it.
package srctree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Entry is a file, a folder or a link.
type Entry struct {
	// Name is relative to the root.
	Name     string
	Mode     fs.FileMode
	Size     int64
	Modified time.Time
}

// Snapshot lists what a folder held at one time. The folder must stay so while copies are made.
type Snapshot struct {
	// Root is absolute and free of links.
	Root string
	// Entries has each folder before its content.
	Entries []Entry
}

// Filter says whether to leave out what is at path, with all that is below it.
type Filter func(path string, entry fs.DirEntry) bool

// Take lists the files, folders and links of a user's tree. A link that leads out of it is listed as what it leads to,
// so that no copy can write there. One that leads nowhere, or to a folder above itself, is left out. leaveOut may be
// nil.
func Take(root string, leaveOut Filter) (*Snapshot, error) { return list(root, leaveOut, true) }

// TakeAsIs lists a tree with all its links as links.
func TakeAsIs(root string) (*Snapshot, error) { return list(root, nil, false) }

func list(root string, leaveOut Filter, followsOut bool) (*Snapshot, error) {
	resolved, err := Resolve(root)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", root)
	}
	w := walk{&Snapshot{Root: resolved}, leaveOut, followsOut}
	return w.Snapshot, w.folder("", []string{resolved})
}

type walk struct {
	*Snapshot
	leaveOut   Filter
	followsOut bool
}

// folder lists what is under name. entered has the root and the target of each link on the way there.
func (w walk) folder(name string, entered []string) error {
	entries, err := os.ReadDir(filepath.Join(w.Root, name))
	for _, entry := range entries {
		if err == nil {
			err = w.entry(filepath.Join(name, entry.Name()), entry, entered)
		}
	}
	return err
}

func (w walk) entry(name string, entry fs.DirEntry, entered []string) error {
	path := filepath.Join(w.Root, name)
	info, err := entry.Info()
	if err == nil && w.followsOut && entry.Type() == fs.ModeSymlink {
		target, exists := linkTarget(path)
		if _, inside := Within(w.Root, target); !inside {
			if !exists || slices.ContainsFunc(entered, func(folder string) bool {
				_, isBelow := Within(target, folder)
				return isBelow
			}) {
				return nil
			}
			info, err = os.Stat(target)
			entered = append(slices.Clip(entered), target)
		}
	}
	if err != nil {
		return err
	}
	if info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 ||
		w.leaveOut != nil && w.leaveOut(path, namedEntry{fs.FileInfoToDirEntry(info), entry.Name()}) {
		return nil
	}
	w.Entries = append(w.Entries, entryOf(name, info))
	if info.IsDir() {
		return w.folder(name, entered)
	}
	return nil
}

// namedEntry is what a link leads to, under the link's name.
type namedEntry struct {
	fs.DirEntry
	name string
}

func (e namedEntry) Name() string { return e.name }

// linkTarget returns where a link finally leads, or if that does not exist, what it names.
func linkTarget(link string) (target string, exists bool) {
	if target, err := filepath.EvalSymlinks(link); err == nil {
		return target, true
	}
	target, _ = os.Readlink(link)
	if folder, err := filepath.EvalSymlinks(filepath.Dir(link)); err == nil && !filepath.IsAbs(target) {
		target = filepath.Join(folder, target)
	}
	return target, false
}

// Resolve makes an existing path absolute and free of links.
func Resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Within returns path relative to root, if it lies there.
func Within(root, path string) (string, bool) {
	name, err := filepath.Rel(root, path)
	return name, err == nil && filepath.IsLocal(name)
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func entryOf(name string, info fs.FileInfo) Entry {
	return Entry{Name: name, Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime()}
}

// NotSource is the filter for a user's project. It leaves out version control, quilt's copies, flawgraft's own outputs,
// and what CMake has configured, which would build in the original's place. A build folder stays, empty.
func NotSource(path string, entry fs.DirEntry) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(filepath.Dir(path), name))
		return err == nil
	}
	name := entry.Name()
	return slices.Contains([]string{".git", ".hg", ".svn", ".bzr", ".pc", "CMakeFiles", "CMakeCache.txt"}, name) ||
		output.IsTemporary(name) || entry.IsDir() && output.IsOurs(path) ||
		has("CMakeCache.txt") && !has("CMakeLists.txt")
}

// Since names the entries that an earlier snapshot lacks.
func (s *Snapshot) Since(earlier *Snapshot) (names []string) {
	known := earlier.ByName()
	for _, entry := range s.Entries {
		if _, ok := known[entry.Name]; !ok {
			names = append(names, entry.Name)
		}
	}
	return names
}

// ByName indexes the entries.
func (s *Snapshot) ByName() map[string]Entry {
	entries := make(map[string]Entry, len(s.Entries))
	for _, entry := range s.Entries {
		entries[entry.Name] = entry
	}
	return entries
}

// TouchSources makes the C files of later copies all equally new, and newer than any object that came with the project.
func (s *Snapshot) TouchSources() {
	now := time.Now()
	for i := range s.Entries {
		if filepath.Ext(s.Entries[i].Name) == ".c" {
			s.Entries[i].Modified = now
		}
	}
}

// Remove deletes a tree, even one in which a test has left read-only folders.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(folder string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(folder, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
