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
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// File is a buffered output file, compressed if its name ends in .gz, .xz or .zst.
type File struct {
	*bufio.Writer
	name       string
	file       *os.File
	compressor io.WriteCloser
	// stage is nil for a stream and for a file of a Folder, which are written in place.
	stage          *stage
	isStream, done bool
	options        Options
	scratch        scratchFiles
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
	if slices.Contains([]string{".bz2", ".lz4", ".zip", ".7z", ".tar", ".tgz"}, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("%s: this kind of archive cannot be written; end the name with .gz, .xz or .zst", path)
	}
	f := &File{name: path, options: options}
	if err := f.open(path); err != nil {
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
	case ".xz":
		encoder, err := xz.NewWriter(w)
		if err != nil {
			f.Abort()
			return err
		}
		f.compressor, w = encoder, encoder
	}
	f.Writer = bufio.NewWriterSize(w, 256<<10)
	return nil
}

func (f *File) open(path string) error {
	if IsStdout(path) {
		f.file, f.isStream = os.Stdout, true
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		f.isStream = true
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
		return err
	}
	if err := f.mayReplace(); err != nil {
		return err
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

func (f *File) mayReplace() error {
	info, err := os.Stat(f.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f.options.spareNames(f.name)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder, and this output is a file", f.name)
	}
	if err := f.options.spareInputs(f.name, info); err != nil {
		return err
	}
	if info.Size() > 0 && !f.options.Force {
		return existsError(f.name)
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
	if err != nil || f.isStream {
		return err
	}
	err = cmp.Or(f.file.Sync(), f.file.Close())
	if err != nil || f.stage == nil {
		f.done = err == nil
		return cannotWrite(f.name, err)
	}
	if f.options.Force {
		return cannotWrite(f.name, f.stage.publish())
	}
	// Another writer may have taken the name while this output was being built.
	err = f.stage.publishNew()
	if errors.Is(err, fs.ErrExist) {
		return existsError(f.name)
	}
	return cannotWrite(f.name, err)
}

// Abort discards the file unless it was committed.
func (f *File) Abort() {
	f.scratch.close()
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
