package check

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// project is one state of a project.
type project struct {
	files fs.FS
	key   string
	// filesWith lists the files in which to look for a function, when the pair does not tell.
	filesWith func(function string) ([]string, error)
}

func openFolder(ctx context.Context, folder string, jobs int) (*project, error) {
	root, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(folder); err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	}
	files := os.DirFS(root)
	// Most pairs name their file, so the whole project is read only once one does not.
	index := sync.OnceValue(func() map[string][]string { return indexFunctions(ctx, files, jobs) })
	return &project{files, root, func(function string) ([]string, error) { return index()[function], ctx.Err() }}, nil
}

// indexFunctions returns the files that define each function.
func indexFunctions(ctx context.Context, files fs.FS, jobs int) map[string][]string {
	names := func(yield func(string) bool) {
		// A folder that cannot be listed defines nothing.
		_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil, entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case ctx.Err() != nil, entry.Type().IsRegular() && !yield(name):
				return fs.SkipAll
			}
			return nil
		})
	}
	type defined struct {
		file      string
		functions []string
	}
	index := map[string][]string{}
	for d := range parallel.Map(names, jobs, func(name string) defined {
		d := defined{file: name}
		for _, function := range readFile(files, name).functions {
			d.functions = append(d.functions, strings.Clone(function.Name)) // so that the file's text is not kept
		}
		slices.Sort(d.functions)
		return d
	}) {
		for _, function := range slices.Compact(d.functions) {
			index[function] = append(index[function], d.file)
		}
	}
	return index
}

// sourceFile is a C file with its definitions. It is empty if the file is missing or cannot be read.
type sourceFile struct {
	text      string
	functions []syntax.Definition
}

func readFile(files fs.FS, name string) sourceFile {
	if !git.IsCFile(name) {
		return sourceFile{}
	}
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() ||
		info.Size() > generate.MaxFileBytes {
		return sourceFile{}
	}
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return sourceFile{}
	}
	text := string(content)
	return sourceFile{text, syntax.Split(text).Functions}
}

// maxCachedFiles is enough for the pairs that the workers have in hand, as neighbours tend to share a file.
const maxCachedFiles = 64

// fileCache keeps the files that were read last.
type fileCache struct {
	mutex sync.Mutex
	files map[fileKey]func() sourceFile
}

type fileKey struct{ project, name string }

func (c *fileCache) read(p *project, name string) sourceFile {
	key := fileKey{p.key, name}
	c.mutex.Lock()
	read := c.files[key]
	if read == nil {
		if c.files == nil || len(c.files) == maxCachedFiles {
			c.files = map[fileKey]func() sourceFile{}
		}
		read = sync.OnceValue(func() sourceFile { return readFile(p.files, name) })
		c.files[key] = read
	}
	c.mutex.Unlock()
	return read()
}
