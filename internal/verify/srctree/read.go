package srctree

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// OpenInside opens a plain file under a folder in which untrusted code has run. A link that it left there cannot lead
// out, nor can a pipe make the caller wait.
func OpenInside(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not a plain file", filepath.Join(folder, name))
	}
	return file, nil
}

// ReadInside reads such a file, up to a number of bytes.
func ReadInside(folder, name string, most int64) ([]byte, error) {
	file, err := OpenInside(folder, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

// PlainFiles is such a folder as a file system.
type PlainFiles string

// Open opens a folder, or a plain file.
func (folder PlainFiles) Open(name string) (fs.File, error) {
	if info, err := os.Stat(filepath.Join(string(folder), name)); err == nil && info.IsDir() {
		return os.OpenInRoot(string(folder), name)
	}
	return OpenInside(string(folder), name)
}
