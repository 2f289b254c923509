package srctree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The reasons for which a record has no place in a project.
var (
	ErrNotSample = errors.New("not a sample that generate made")
	ErrNoFile    = errors.New("its file is not in the project")
	ErrChanged   = errors.New("its function is not in the project's file, which may have changed since generate ran")
	ErrAmbiguous = errors.New("its function is in several places of the project")
)

// File is a source file of a project.
type File struct {
	// Name is relative to the project's root.
	Name, Text string
}

// Site is a sample at its place in a project.
type Site struct {
	*schema.Sample
	In *File
	// Start is the first byte of the function in the file.
	Start int
}

// FirstLine is the line of the file on which the function starts.
func (s Site) FirstLine() int { return 1 + strings.Count(s.In.Text[:s.Start], "\n") }

// End is the byte just past the original function.
func (s Site) End() int { return s.Start + len(s.Fixed) }

// Holds reports whether a frame lies in the variant. Its name would not tell, since a macro may make the function's.
func (s Site) Holds(f schema.Frame) bool {
	if f.File != s.In.Name {
		return false
	}
	line := f.Line - s.FirstLine()
	return 0 <= line && line <= strings.Count(s.Vulnerable, "\n")
}

// Overlaps reports whether two samples change the same function.
func (s Site) Overlaps(other Site) bool {
	return s.In == other.In && s.Start < other.End() && other.Start < s.End()
}

// With returns the file's text with variants in place of their functions, which must all differ.
func (f *File) With(sites ...Site) string {
	var text strings.Builder
	at := 0
	for _, site := range slices.SortedFunc(slices.Values(sites), func(a, b Site) int {
		return cmp.Compare(a.Start, b.Start)
	}) {
		text.WriteString(f.Text[at:site.Start])
		text.WriteString(site.Vulnerable)
		at = site.End()
	}
	return text.String() + f.Text[at:]
}

// Locator finds samples in a project.
type Locator struct {
	root string
	// byBase has the project's files by their base names, as a record would spell them.
	byBase map[string][]string
	// targets has the file that each link leads to.
	targets map[string]string
	files   map[string]*File
}

// NewLocator knows only the snapshot's files and its links to them, so no sample can lead out of the tree.
func NewLocator(s *Snapshot) *Locator {
	l := &Locator{root: s.Root, byBase: map[string][]string{}, targets: map[string]string{}, files: map[string]*File{}}
	entries := s.ByName()
	for _, entry := range s.Entries {
		target := entry.Name
		if entry.Mode&fs.ModeSymlink != 0 {
			resolved, _ := linkTarget(filepath.Join(s.Root, entry.Name))
			target, _ = Within(s.Root, resolved)
		}
		if file, ok := entries[target]; ok && file.Mode.IsRegular() {
			base := asRecorded(path.Base(entry.Name))
			l.byBase[base], l.targets[entry.Name] = append(l.byBase[base], entry.Name), target
		}
	}
	return l
}

// asRecorded is a name after JSON, which has U+FFFD for each byte that is not UTF-8.
func asRecorded(name string) string { return string([]rune(name)) }

// Locate finds a sample's function. The sample may have been made from a folder above or below the project's
// root, and the function may have moved within its file.
func (l *Locator) Locate(record *dataset.Record) (Site, error) {
	if !record.IsSample() {
		return Site{}, ErrNotSample
	}
	wanted := asRecorded(path.Clean(record.File))
	names := l.byBase[path.Base(wanted)]
	isOther := func(name string) bool { return asRecorded(name) != wanted }
	if exact := slices.DeleteFunc(slices.Clone(names), isOther); len(exact) > 0 {
		names = exact
	}
	var found []Site
	reason := ErrNoFile
	for _, name := range names {
		if spelt := "/" + asRecorded(name); !strings.HasSuffix(spelt, "/"+wanted) && !strings.HasSuffix(wanted, spelt) {
			continue
		}
		file, err := l.read(l.targets[name])
		if err != nil {
			return Site{}, err
		}
		start := record.Offset
		reason = ErrChanged
		if start > len(file.Text) || !strings.HasPrefix(file.Text[start:], record.Fixed) {
			start = strings.Index(file.Text, record.Fixed)
			if start != strings.LastIndex(file.Text, record.Fixed) {
				return Site{}, fmt.Errorf("%s: %w", record.File, ErrAmbiguous)
			}
		}
		if start >= 0 && !slices.ContainsFunc(found, func(s Site) bool { return s.In == file }) {
			found = append(found, Site{&record.Sample, file, start})
		}
	}
	if len(found) == 1 {
		return found[0], nil
	} else if len(found) > 1 {
		reason = ErrAmbiguous
	}
	return Site{}, fmt.Errorf("%s: %w", record.File, reason)
}

func (l *Locator) read(name string) (*File, error) {
	if l.files[name] == nil {
		text, err := os.ReadFile(filepath.Join(l.root, name))
		if err != nil {
			return nil, err
		}
		l.files[name] = &File{name, string(text)}
	}
	return l.files[name], nil
}

// Likeliest orders the folders in which a project of some name may lie: those of that name, be they given or within one
// that is given, and then the rest.
func Likeliest(given []string, name string) (folders []string) {
	var rest []string
	for _, folder := range given {
		resolved, _ := Resolve(folder)
		inner := filepath.Join(folder, name)
		if filepath.Base(resolved) == name {
			folders = append(folders, folder)
			continue
		} else if info, err := os.Stat(inner); err == nil && info.IsDir() && filepath.IsLocal(name) &&
			!hasBuildFiles(folder) {
			folders = append(folders, inner)
		}
		rest = append(rest, folder)
	}
	return append(folders, rest...)
}

// hasBuildFiles tells a project, which may have a subfolder of its own name, from a folder of projects.
func hasBuildFiles(folder string) bool {
	return slices.ContainsFunc([]string{"CMakeLists.txt", "meson.build", "configure.ac", "configure", "Makefile"},
		func(name string) bool {
			_, err := os.Stat(filepath.Join(folder, name))
			return err == nil
		})
}
