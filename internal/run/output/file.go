package output

import (
	"bufio"
	"cmp"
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
	name       string
	file       *os.File
	compressor io.WriteCloser
	// stage is nil for a stream and for a file of a Folder, which are written in place.
	stage          *stage
	isStream, done bool
}

// sink is a file whose errors have the name that the user knows it by.
type sink struct {
	name string
	file *os.File
}

func (s sink) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	return n, cannotWrite(s.name, err)
}

// CreateFile starts the file at path. "-" is standard output; it, a pipe or a device is written directly.
func CreateFile(path string, options Options) (*File, error) {
	f := &File{name: path}
	if err := f.open(path, options); err != nil {
		f.Abort()
		return nil, err
	}
	return f, f.start()
}

func (f *File) start() error {
	var w io.Writer = sink{f.name, f.file}
	switch strings.ToLower(filepath.Ext(f.name)) {
	case ".gz":
		f.compressor = gzip.NewWriter(w)
		w = f.compressor
	case ".zst":
		encoder, err := zstd.NewWriter(w)
		if err != nil {
			f.Abort()
			return err
		}
		f.compressor, w = encoder, encoder
	}
	f.Writer = bufio.NewWriterSize(w, 256<<10)
	return nil
}

func (f *File) open(path string, options Options) error {
	if IsStdout(path) {
		f.file, f.isStream = os.Stdout, true
		return nil
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, and this output is a file", path)
	case !info.Mode().IsRegular():
		f.isStream = true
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
	if f.stage, err = newStage(target); err == nil {
		f.file, err = os.Create(f.stage.draft())
	}
	return cannotWrite(path, err)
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
	if err != nil || f.isStream {
		return err
	}
	if err = cmp.Or(f.file.Sync(), f.file.Close()); err == nil && f.stage != nil {
		err = f.stage.publish()
	}
	f.done = err == nil && f.stage == nil
	return cannotWrite(f.name, err)
}

// Abort discards the file unless it was committed.
func (f *File) Abort() {
	if f.done || f.file == os.Stdout {
		return
	}
	f.done = true
	f.file.Close()
	if f.stage != nil {
		f.stage.remove()
	} else if f.file != nil && !f.isStream {
		os.Remove(f.file.Name())
	}
}
