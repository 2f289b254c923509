package generate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// MaxFileBytes bounds a C file.
const MaxFileBytes = 32 << 20

// The reasons for which a file is not read.
var (
	errTooLarge   = fmt.Errorf("file larger than %d MiB", MaxFileBytes>>20)
	errBinary     = errors.New("binary file, or UTF-16: it holds NUL bytes")
	errBareCR     = errors.New("lines end in a bare CR, so they cannot be numbered; convert the file to LF or CRLF")
	errNoC        = errors.New("no .c files in this folder")
	errLinkedDir  = errors.New("link to a folder, not followed")
	errHidden     = errors.New("file in a hidden folder")
	errRepeated   = errors.New("same file as an earlier input")
	errEmptyPipe  = errors.New("the pipe is empty")
	errNotRegular = errors.New("not a regular file")
)

// source is one file to read: C, or a dataset of functions.
type source struct {
	path string
	// name is what records call the file, and project the folder that it was found in.
	name, project string
	// input is the place among the inputs, which tells apart files of the same name.
	input     int
	size      int64
	isDataset bool
	// mayBeEither is set for a pipe, which may hold C or a dataset.
	mayBeEither bool
	// These are what the file's place says of flaws in it. The last two are only set for a NAME_1.c.
	isInBenchmark, isExported, isAmongLabelled bool
	// tree is the input folder that holds the file, if there is one.
	tree *tree
	// whole is what is known of that folder. It is set when the file's turn has come.
	whole *analysis.Project
	share share
	// err is why the file will not be read.
	err error
}

// Plan lists the files that a run will read.
type Plan struct {
	sources []source
	seen    map[string]bool
	around  surroundings
}

// NewPlan finds the .c files under the folders among inputs. A fault with one becomes a skip in the run.
// "-" is standard input.
func NewPlan(inputs []string) *Plan {
	p := &Plan{seen: map[string]bool{}, around: surroundings{map[string]bool{}, map[string]bool{}}}
	for i, input := range inputs {
		if isStdin(input) {
			p.add(source{path: dataset.Stdin, name: stdinName, input: i, mayBeEither: true}, stdinName)
			continue
		}
		info, err := os.Stat(input)
		s := source{path: input, name: filepath.ToSlash(filepath.Clean(input)), input: i, err: err}
		switch {
		case err != nil:
			p.sources = append(p.sources, s)
		case info.IsDir():
			p.addFolder(s)
		default:
			s.size, s.isDataset = info.Size(), dataset.HasDatasetName(input)
			s.mayBeEither = !info.Mode().IsRegular() && !s.isDataset && !isCFile(input)
			if !s.isDataset && !filepath.IsLocal(input) {
				s.name = filepath.Base(input)
			}
			target := resolved(input)
			p.around.mark(&s, target)
			p.add(s, target)
		}
	}
	return p
}

// Bytes is the size of the C files to read, or -1 if there are datasets or pipes, whose share cannot be told.
func (p *Plan) Bytes() (total int64) {
	for _, s := range p.sources {
		if s.isDataset || s.mayBeEither {
			return -1
		}
		total += s.size
	}
	return total
}

func isCFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".c") }

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	absolute, _ := filepath.Abs(path)
	return absolute
}

func (p *Plan) add(s source, identity string) {
	if s.err == nil && p.seen[identity] {
		s.err = errRepeated
	}
	p.seen[identity] = p.seen[identity] || s.err == nil
	p.sources = append(p.sources, s)
}

func (p *Plan) addFolder(folder source) {
	root, before, whole := resolved(folder.path), len(p.sources), &tree{}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		s := source{
			path: path, name: filepath.ToSlash(name), project: filepath.Base(root), input: folder.input, err: err,
		}
		switch {
		case err != nil:
			p.add(s, path)
		case entry.IsDir():
		case isCFile(path) || entry.Type()&fs.ModeSymlink != 0:
			p.addEntry(s, entry, root, whole)
		case project.Tells(s.name) && entry.Type().IsRegular() && !s.isHidden():
			info, err := entry.Info()
			if err == nil && info.Size() <= project.MaxBytes(s.name) && !p.around.inBenchmark(filepath.Dir(path)) {
				s.size = info.Size()
				whole.files = append(whole.files, s)
			}
		}
		return nil
	})
	if len(p.sources) == before {
		folder.err = errNoC
		p.sources = append(p.sources, folder)
	}
}

// addEntry adds a C file or a link that was found under root.
func (p *Plan) addEntry(s source, entry fs.DirEntry, root string, whole *tree) {
	target, isLink := s.path, entry.Type()&fs.ModeSymlink != 0
	if isLink {
		target = resolved(s.path)
	}
	info, err := os.Stat(s.path)
	switch {
	case err == nil && info.IsDir():
		s.err = errLinkedDir
	case !isCFile(s.path): // a link to another kind of file, or to nothing
		return
	case err != nil:
		s.err = err
	case !info.Mode().IsRegular():
		s.err = errNotRegular
	case s.isHidden():
		s.err = errHidden
	case isLink && strings.HasPrefix(target, root+string(filepath.Separator)) && strings.HasSuffix(target, ".c"):
		s.err = errRepeated
	default:
		s.size = info.Size()
		p.around.mark(&s, target)
		// A benchmark's flawed copies must not pass for the project's own functions either.
		if !s.isInBenchmark {
			s.tree = whole
			whole.files = append(whole.files, s)
		}
	}
	p.add(s, target)
}

// isHidden reports whether a file lies in a folder such as .git, or .pc, where quilt keeps copies.
func (s source) isHidden() bool {
	folder := path.Dir(s.name)
	return folder != "." && strings.Contains("/"+folder, "/.")
}

type copyBuffer [64 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func (s source) read() (string, error) {
	if s.err != nil {
		return "", s.err
	}
	if s.size > MaxFileBytes {
		return "", errTooLarge
	}
	file, err := s.open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	text.Grow(int(s.size))
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	_, err = io.CopyBuffer(&text, io.LimitReader(file, MaxFileBytes+1), buffer[:])
	switch {
	case err != nil:
		return "", err
	case text.Len() > MaxFileBytes:
		return "", errTooLarge
	case strings.TrimSpace(text.String()) == "" && dataset.IsStream(s.path): // as when its writer has failed
		return "", errEmptyPipe
	case strings.IndexByte(text.String(), 0) >= 0:
		return "", errBinary
	case !strings.Contains(text.String(), "\n") && strings.Count(text.String(), "\r") > 1:
		return "", errBareCR
	}
	return text.String(), nil
}

func (s source) open() (io.ReadCloser, error) {
	if s.project != "" { // it is in a folder, and so no pipe
		return openRegular(s.path)
	}
	return dataset.Open(s.path)
}

// openRegular saves the four system calls in which os.Open finds that it cannot poll a file.
func openRegular(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// readPart returns some bytes of a file in a folder, or none if that fails.
func (s source) readPart(start, end int32) string {
	file, err := openRegular(s.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	part := make([]byte, end-start)
	if _, err := file.ReadAt(part, int64(start)); err != nil {
		return ""
	}
	return string(part)
}
