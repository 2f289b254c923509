// Package workspace keeps the copies of a project in which builds and tests run.
//
// All copies have paths of the same length. So a built one is cloned by replacing its path in every file, programs
// included, and stays built, unless it holds the path compressed or hashed. Commands and results have canonical paths,
// those of the first copy, and are moved to and from the copy at hand.
package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

const projectFolder = "project"

// Workspace is a folder of copies.
type Workspace struct {
	Folder string
	Policy *sandbox.Policy
	// BuildLimits bound a build and each call of the compiler.
	BuildLimits sandbox.Limits

	mutex sync.Mutex
	trees []*Tree
}

// Image is a tree that is no longer run in, from which others are cloned.
type Image struct {
	*srctree.Snapshot
	env     []string
	space   *Workspace
	entries func() map[string]srctree.Entry
}

// Path is where the image has the file at a canonical path. It is empty for a path outside.
func (i *Image) Path(canonical string) string {
	if name, inside := srctree.Within(i.space.Home(), canonical); inside {
		return filepath.Join(i.Root, name)
	}
	return ""
}

// Read returns the start of the file at a canonical path, or nil if the image has none.
func (i *Image) Read(canonical string, most int64) []byte {
	name, _ := srctree.Within(i.space.Home(), canonical)
	content, _ := srctree.ReadInside(i.Root, name, most)
	return content
}

// Has reports whether the image has a regular file at a canonical path.
func (i *Image) Has(canonical string) bool {
	info, err := os.Stat(i.Path(canonical))
	return err == nil && info.Mode().IsRegular()
}

// Canonical moves the paths in a text that was read from the image.
func (i *Image) Canonical(text string) string {
	return strings.ReplaceAll(text, i.Root, i.space.Home())
}

func (w *Workspace) home(number int) string {
	return filepath.Join(w.Folder, fmt.Sprintf("%07d", number))
}

// Home is the canonical folder that holds the project and its temporary folder.
func (w *Workspace) Home() string { return w.home(0) }

// Root is the project's canonical folder.
func (w *Workspace) Root() string { return filepath.Join(w.Home(), projectFolder) }

// Temporary is the canonical temporary folder.
func (w *Workspace) Temporary() string { return filepath.Join(w.Home(), "tmp") }

// Relative takes the workspace out of a text that a user will read.
func (w *Workspace) Relative(text string) string {
	return strings.NewReplacer(w.Root()+"/", "", w.Root(), ".", w.Temporary(), "$TMPDIR", w.Folder, "...").Replace(text)
}

// Portable replaces canonical paths by variables, for a text that is stored. Canonical does the reverse.
func (w *Workspace) Portable(text string) string {
	return strings.NewReplacer(w.Root(), compdb.Root, w.Temporary(), "$TMPDIR").Replace(text)
}

// Canonical replaces the variables of a stored text.
func (w *Workspace) Canonical(text string) string {
	return strings.NewReplacer(compdb.Root, w.Root(), "$TMPDIR", w.Temporary()).Replace(text)
}

// Mover returns a function that turns the given paths of a project into the canonical one.
func (w *Workspace) Mover(paths ...string) func(string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = regexp.QuoteMeta(path)
	}
	own := private.Folders(quoted...)
	return func(text string) string {
		if !slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(text, path) }) {
			return text
		}
		return private.Replace(text, own, w.Root())
	}
}

// Import makes the first copy, with some files added. move is applied to text files, so that an earlier configure
// cannot lead a build back into the project.
func (w *Workspace) Import(project *srctree.Snapshot, move func(string) string, added map[string][]byte) (*Image,
	error) {
	project.TouchSources()
	err := project.Mirror(w.Root(), func(name string, content []byte) []byte {
		if filepath.Ext(name) == ".c" || bytes.IndexByte(content, 0) >= 0 {
			return content
		}
		return []byte(move(string(content)))
	})
	first := &Tree{space: w, home: w.Home()}
	err = cmp.Or(err, os.Mkdir(w.Temporary(), 0o777))
	for name, content := range added {
		err = cmp.Or(err, first.Write(name, string(content)))
	}
	if err != nil {
		return nil, err
	}
	return first.Freeze()
}

// NewTree clones an image.
func (w *Workspace) NewTree(from *Image) (*Tree, error) {
	w.mutex.Lock()
	t := &Tree{space: w, home: w.home(len(w.trees) + 1), from: from, Env: from.env}
	w.trees = append(w.trees, t)
	w.mutex.Unlock()
	// Commands can reach what is under shared, but not the files that take their output.
	t.shared = filepath.Join(t.home+".run", "shared")
	var err error
	t.box, err = sandbox.NewBox(w.Policy, t.home+".run", t.home, t.shared)
	return t, cmp.Or(err, os.Mkdir(t.shared, 0o777), t.Reset())
}

// Close ends all that still runs in the trees. It does not remove the folder.
func (w *Workspace) Close() {
	for _, t := range w.trees {
		t.close()
	}
}
