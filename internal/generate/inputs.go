package generate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/program"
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
	// tree is the input folder that holds the file, if there is one.
	tree  *tree
	share share
	// err is why the file will not be read.
	err error
}

// Plan lists the files that a run will read.
type Plan struct {
	sources []source
	seen    map[string]bool
}

// NewPlan finds the .c files under the folders among inputs. A fault with one becomes a skip in the run.
func NewPlan(inputs []string) *Plan {
	p := &Plan{seen: map[string]bool{}}
	for i, input := range inputs {
		info, err := os.Stat(input)
		s := source{path: input, name: filepath.ToSlash(filepath.Clean(input)), input: i, err: err}
		switch {
		case err != nil:
			p.sources = append(p.sources, s)
		case info.IsDir():
			p.addFolder(s)
		default:
			if s.isDataset = dataset.IsDataset(input); !s.isDataset && !filepath.IsLocal(input) {
				s.name = filepath.Base(input)
			}
			s.size = info.Size()
			p.add(s, resolved(input))
		}
	}
	return p
}

// Bytes is the size of the C files to read, or -1 if there are datasets, whose share cannot be told.
func (p *Plan) Bytes() (total int64) {
	for _, s := range p.sources {
		if s.isDataset {
			return -1
		}
		total += s.size
	}
	return total
}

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
		isC, isLink := strings.EqualFold(filepath.Ext(path), ".c"), err == nil && entry.Type()&fs.ModeSymlink != 0
		isHidden := strings.Contains("/"+filepath.ToSlash(filepath.Dir(name)), "/.") && filepath.Dir(name) != "."
		if err == nil && program.Tells(s.name) && entry.Type().IsRegular() && !isHidden {
			if info, err := entry.Info(); err == nil && info.Size() <= maxHeaderBytes {
				s.size = info.Size()
				whole.files = append(whole.files, s)
			}
		}
		if err == nil && !isLink && (!isC || entry.IsDir()) {
			return nil
		}
		info, statErr := os.Stat(path)
		switch {
		case err != nil:
		case statErr != nil && !isC: // a dangling link
			return nil
		case statErr != nil:
			s.err = statErr
		case info.IsDir():
			s.err = errLinkedDir
		case !isC:
			return nil
		case !info.Mode().IsRegular():
			s.err = errNotRegular
		case isHidden:
			s.err = errHidden // .git, or the copies that quilt keeps in .pc
		case isLink && strings.HasPrefix(resolved(path), root+string(filepath.Separator)) &&
			strings.HasSuffix(resolved(path), ".c"):
			s.err = errRepeated
		default:
			s.size, s.tree = info.Size(), whole
			whole.files = append(whole.files, s)
		}
		if isLink {
			path = resolved(path)
		}
		p.add(s, path)
		return nil
	})
	if len(p.sources) == before {
		folder.err = errNoC
		p.sources = append(p.sources, folder)
	}
}

func (s source) read() (string, error) {
	if s.err != nil {
		return "", s.err
	}
	if s.size > MaxFileBytes {
		return "", errTooLarge
	}
	file, err := os.Open(s.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	text.Grow(int(s.size))
	var buffer [16 << 10]byte
	switch _, err := io.CopyBuffer(&text, io.LimitReader(file, MaxFileBytes+1), buffer[:]); {
	case err != nil:
		return "", err
	case text.Len() > MaxFileBytes:
		return "", errTooLarge
	case strings.IndexByte(text.String(), 0) >= 0:
		return "", errBinary
	case !strings.Contains(text.String(), "\n") && strings.Count(text.String(), "\r") > 1:
		return "", errBareCR
	}
	return text.String(), nil
}
