// Package excerpt picks the definitions that a reader of one function needs in order to judge it, and shortens them.
//
// A name means what package project finds for the file, so a macro is shown as the usual build defines it. Calls by
// pointer are not followed, and fields go by their names alone.
package excerpt

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"weak"

	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Project is the code that excerpts are taken from. It is safe for concurrent use.
type Project struct{ index *project.Index }

func isSource(name string) bool { return strings.EqualFold(path.Ext(name), ".c") }

// Open indexes those of some files under root that tell of C. generated has the text of further ones, by name. A file
// that cannot be read defines nothing.
func Open(ctx context.Context, root string, names []string, generated map[string]string) (*Project, error) {
	names = slices.Clone(names)
	for name := range generated {
		names = append(names, name)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !isSource(name) && !project.Tells(name) || strings.Contains("/"+path.Dir(name)+"/", "/.") &&
			path.Dir(name) != "."
	})
	slices.Sort(names)
	names = slices.Compact(names)
	files := &texts{root: root, names: names, generated: generated, recent: make([]weak.Pointer[string], len(names))}
	numbers := func(yield func(int32) bool) {
		for file := int32(0); int(file) < len(names) && yield(file); file++ {
			continue
		}
	}
	var units []*project.Unit
	for unit := range parallel.Map(numbers, 0, func(file int32) *project.Unit {
		text, _ := files.read(file)
		return project.Read(names[file], text)
	}) {
		if units = append(units, unit); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return &Project{project.Link(units, files.read)}, nil
}

// OpenPublic indexes a folder without what git ignores, and without links, as excerpts are published. Rules that
// ignore every source tell nothing: some releases have those, for files that their checkout tracks by force.
func OpenPublic(ctx context.Context, root string) (*Project, error) {
	names, err := publicFiles(ctx, root, ".")
	if err == nil && !slices.ContainsFunc(names, isSource) {
		err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				names = append(names, name)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return Open(ctx, root, names, nil)
}

func publicFiles(ctx context.Context, root, folder string) (names []string, err error) {
	listed, err := git.Unignored(ctx, filepath.Join(root, folder))
	if err != nil {
		return nil, err
	}
	for name := range listed {
		name = filepath.Join(folder, name)
		switch info, missing := os.Lstat(filepath.Join(root, name)); {
		case missing != nil:
		case info.Mode().IsRegular():
			names = append(names, filepath.ToSlash(name))
		case info.IsDir(): // a repository of its own
			inner, err := publicFiles(ctx, root, name)
			if err != nil {
				return nil, err
			}
			names = append(names, inner...)
		}
	}
	return names, nil
}

// Has reports whether a file is indexed.
func (p *Project) Has(file string) bool {
	_, found := p.index.File(file)
	return found
}

// MacrosOf returns a test of whether a name is a macro in a file. The test is not safe for concurrent use.
func (p *Project) MacrosOf(file string) func(name string) bool {
	number, found := p.index.File(file)
	view := p.index.From(number)
	return func(name string) bool {
		if !found {
			return false
		}
		id := view.Lookup(name, syntax.HashText(name)).ID
		return id != 0 && p.index.Definition(id).Kind == project.Macro
	}
}
