package git

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// ErrNoCommit is returned for a commit that a repository does not have.
var ErrNoCommit = errors.New("no such commit in the repository")

// maxCachedEntries bounds the listings kept in memory, at several times the files of Linux.
const maxCachedEntries = 1 << 19

// Trees opens the commits of a repository as file systems, with no checkout. Nearby commits have most of their
// folders in common, so a folder is listed once for all of them. It is safe for concurrent use.
type Trees struct {
	repository *Repository

	mutex    sync.Mutex
	listings map[string][]entry // by the id of the tree object
	entries  int
}

// NewTrees reads through the repository's running "git cat-file --batch", and so serves until that is closed.
func NewTrees(r *Repository) *Trees { return &Trees{repository: r, listings: map[string][]entry{}} }

// At returns the files of a commit, given by its id or an abbreviation of that.
func (t *Trees) At(commit string) (*Tree, error) {
	if commit == "" || strings.Trim(strings.ToLower(commit), "0123456789abcdef") != "" {
		return nil, ErrNoCommit
	}
	text, err := t.repository.object("commit", commit+"^{commit}")
	if IsFileFault(err) {
		return nil, ErrNoCommit
	} else if err != nil {
		return nil, err
	}
	heading, _, _ := strings.Cut(text, "\n")
	return &Tree{ID: strings.Clone(strings.TrimPrefix(heading, "tree ")), commit: commit, trees: t}, nil
}

// list returns a folder's entries, sorted by name.
func (t *Trees) list(id string) ([]entry, error) {
	t.mutex.Lock()
	listing, found := t.listings[id]
	t.mutex.Unlock()
	if found {
		return listing, nil
	}
	object, err := t.repository.object("tree", id)
	if err != nil {
		return nil, err
	}
	if listing, err = t.parse(object, hex.DecodedLen(len(id))); err != nil {
		return nil, fmt.Errorf("%s: tree %s: %w", t.repository.Dir, id, err)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.entries > maxCachedEntries {
		t.listings, t.entries = map[string][]entry{}, 0
	}
	t.listings[id] = listing
	t.entries += len(listing)
	return listing, nil
}

// The modes of a tree object's entries. Those of regular files go on with their permissions.
const folderMode, regularModes = "40000", "100"

// parse reads a tree object, which is a run of "MODE NAME\x00" each followed by the bytes of an id.
func (t *Trees) parse(object string, idBytes int) (listing []entry, err error) {
	for object != "" {
		heading, rest, _ := strings.Cut(object, "\x00")
		if len(rest) < idBytes {
			return nil, errors.New("the object is damaged")
		}
		mode, name, _ := strings.Cut(heading, " ")
		isFolder := strings.TrimPrefix(mode, "0") == folderMode // some old programs padded it
		isNamed := fs.ValidPath(name) && name != "." && !strings.Contains(name, "/")
		if isNamed && (isFolder || strings.HasPrefix(mode, regularModes)) {
			listing = append(listing, entry{name, hex.EncodeToString([]byte(rest[:idBytes])), isFolder, t.repository})
		}
		object = rest[idBytes:]
	}
	// Git sorts a folder as if its name ended in a slash.
	slices.SortFunc(listing, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return listing, nil
}

// Tree is the files of one commit, as a read-only [fs.FS]. Links, submodules and names that are not UTF-8 are left out.
//
// The Sys of a file's [fs.FileInfo] is its blob id, as a string. That costs nothing, whereas Size reads the file.
type Tree struct {
	// ID is that of the commit's top folder, so it stands for all the content.
	ID     string
	commit string
	trees  *Trees
}

// Changed lists the files that the commit added or changed, against each of its parents.
func (t *Tree) Changed() (files []string, err error) {
	for name, err := range t.trees.repository.fields(nil, "diff-tree", "-r", "-z", "-m", "--root", "--no-commit-id",
		"--name-only", "--no-renames", "--diff-filter=AM", t.commit, "--") {
		if err != nil {
			return nil, err
		}
		files = append(files, name)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func (t *Tree) find(name string) (entry, error) {
	at := entry{".", t.ID, true, t.trees.repository}
	if !fs.ValidPath(name) {
		return at, fs.ErrInvalid
	} else if name == "." {
		return at, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if !at.isFolder {
			return at, fs.ErrNotExist
		}
		listing, err := t.trees.list(at.id)
		if err != nil {
			return at, err
		}
		i, found := slices.BinarySearchFunc(listing, part, func(e entry, name string) int {
			return strings.Compare(e.name, name)
		})
		if !found {
			return at, fs.ErrNotExist
		}
		at = listing[i]
	}
	return at, nil
}

// Stat implements [fs.StatFS], without reading the file.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	e, err := t.find(name)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return e, nil
}

// Open implements [fs.FS].
func (t *Tree) Open(name string) (fs.File, error) {
	e, err := t.find(name)
	var file fs.File
	if err == nil {
		file, err = t.open(e)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file, nil
}

func (t *Tree) open(e entry) (fs.File, error) {
	if e.isFolder {
		listing, err := t.trees.list(e.id)
		return &openFolder{e, listing}, err
	}
	text, err := e.repository.Blob(e.id)
	return &openFile{readEntry{e, int64(len(text))}, strings.NewReader(text)}, err
}
