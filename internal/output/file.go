package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// File is a buffered output file, compressed if its name ends in .gz or .zst.
type File struct {
	*bufio.Writer
	file       *os.File
	compressor io.WriteCloser
	target     string // empty for a stream, which is written in place
	done       bool
}

// CreateFile starts the file at path. "-" is standard output; it, a pipe or a device is written directly.
func CreateFile(path string, options Options) (*File, error) {
	f := new(File)
	if err := f.open(path, options); err != nil {
		return nil, err
	}
	var sink io.Writer = f.file
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		f.compressor = gzip.NewWriter(f.file)
		sink = f.compressor
	case ".zst":
		encoder, err := zstd.NewWriter(f.file)
		if err != nil {
			f.Abort()
			return nil, err
		}
		f.compressor, sink = encoder, encoder
	}
	f.Writer = bufio.NewWriterSize(sink, 256<<10)
	return f, nil
}

func (f *File) open(path string, options Options) error {
	if IsStdout(path) {
		f.file = os.Stdout
		return nil
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, and this output is a file", path)
	case !info.Mode().IsRegular():
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return err
	default:
		if err := options.spareInputs(path, info); err != nil {
			return err
		}
		if info.Size() > 0 && !options.Force {
			return existsError(path)
		}
	}
	target, err := resolve(path)
	if err != nil {
		return err
	}
	temporary, err := beside(target)
	if err == nil {
		f.target = target
		f.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// IsStdout reports whether a path means standard output, which then has no room for a report.
func IsStdout(path string) bool { return path == "-" || path == "/dev/stdout" }

// Commit puts the finished file in place.
func (f *File) Commit() error {
	defer f.Abort()
	err := f.Flush()
	if err == nil && f.compressor != nil {
		err = f.compressor.Close()
	}
	if err != nil || f.target == "" {
		return err
	}
	if err := errors.Join(f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.target)
}

// Abort discards the file unless it was committed.
func (f *File) Abort() {
	if f.done || f.file == os.Stdout {
		return
	}
	f.done = true
	f.file.Close()
	if f.target != "" {
		os.Remove(f.file.Name())
	}
}
