package git

import (
	"io"
	"io/fs"
	"strings"
	"time"
)

// entry is a file or a folder of a [Tree]. It is both its [fs.DirEntry] and its [fs.FileInfo].
type entry struct {
	name, id   string
	isFolder   bool
	repository *Repository
}

func (e entry) Name() string               { return e.name }
func (e entry) IsDir() bool                { return e.isFolder }
func (e entry) Type() fs.FileMode          { return e.Mode().Type() }
func (e entry) Info() (fs.FileInfo, error) { return e, nil }
func (e entry) ModTime() time.Time         { return time.Time{} }
func (e entry) Sys() any                   { return e.id }

func (e entry) Mode() fs.FileMode {
	if e.isFolder {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

// Size is 0 for a file that cannot be read. Opening it gives the reason.
func (e entry) Size() int64 {
	if e.isFolder {
		return 0
	}
	text, _ := e.repository.Blob(e.id)
	return int64(len(text))
}

// readEntry is that of a file which has been read, so that its size is known.
type readEntry struct {
	entry
	size int64
}

func (e readEntry) Size() int64 { return e.size }

type openFile struct {
	info readEntry
	*strings.Reader
}

func (f *openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFile) Close() error               { return nil }

type openFolder struct {
	info   entry
	unread []entry
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *openFolder) Close() error               { return nil }

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.name, Err: fs.ErrInvalid}
}

// ReadDir implements [fs.ReadDirFile].
func (f *openFolder) ReadDir(most int) ([]fs.DirEntry, error) {
	count := len(f.unread)
	if most > 0 && count == 0 {
		return nil, io.EOF
	} else if most > 0 {
		count = min(count, most)
	}
	entries := make([]fs.DirEntry, count)
	for i := range entries {
		entries[i] = &f.unread[i]
	}
	f.unread = f.unread[count:]
	return entries, nil
}
