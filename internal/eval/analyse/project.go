package analyse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// unit is one source as the build compiles it.
type unit struct {
	directory, source string
	flags             []string
}

// project is one project of the original tree.
type project struct {
	// name is its folder in the trees, which is empty if it is the only one.
	name   string
	source *srctree.Snapshot
	// units has compdb.Root for the project's root.
	units compdb.Build
	// own has the units of each source, and including those that include a file that has none. The files are named
	// from the root of the tree.
	own, including map[string][]int
}

func openProject(folder, name string) (p *project, err error) {
	p = &project{name: name, own: map[string][]int{}}
	within := path.Join(benchmark.TreesFolder, benchmark.OriginalTree, name)
	if p.source, err = srctree.TakeAsIs(filepath.Join(folder, within)); err != nil {
		return nil, err
	}
	database := filepath.Join(folder, within, benchmark.DatabaseFile)
	text, err := os.ReadFile(database)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	var stored compdb.Build
	if err := json.Unmarshal(text, &stored.Entries); err != nil {
		return nil, fmt.Errorf("%s: %w", database, err)
	}
	for _, entry := range stored.OfC().Entries {
		// The paths are those of where the benchmark was written, and it may have moved.
		above, source, isInside := strings.Cut(entry.File, "/"+within+"/")
		if !isInside {
			continue
		}
		move := strings.NewReplacer(above+"/"+within, compdb.Root).Replace
		entry.Directory, entry.File, entry.Arguments = move(entry.Directory), move(entry.File),
			meaningfulFlags(entry.Arguments)
		for i, flag := range entry.Arguments {
			entry.Arguments[i] = move(flag)
		}
		p.add(p.own, path.Join(name, source), entry)
	}
	return p, nil
}

func (p *project) add(to map[string][]int, file string, entry compdb.Entry) {
	to[file], p.units.Entries = append(to[file], len(p.units.Entries)), append(p.units.Entries, entry)
}

// unitAt is a unit in a copy of the project.
func (p *project) unitAt(root string, number int) unit {
	entry := (&compdb.Build{Entries: p.units.Entries[number : number+1]}).At(root)[0]
	return unit{entry.Directory, entry.File, entry.Arguments}
}

// nameOf gives a path of a copy from the root of the tree. It is empty for one outside.
func (p *project) nameOf(root string, u unit, file string) string {
	if name, inside := srctree.Within(root, (&compdb.Step{Dir: u.directory}).Absolute(file)); inside && file != "" {
		return path.Join(p.name, name)
	}
	return ""
}

func (p *project) local(file string) string { return strings.TrimPrefix(file, p.name+"/") }

// unitsOf returns the units that show the tool a file. One that the build does not read gets a unit of its own.
func (p *project) unitsOf(ctx context.Context, file string, jobs int) []int {
	if p.own[file] != nil {
		return p.own[file]
	}
	if p.including == nil {
		p.including = p.readIncludes(ctx, jobs)
	}
	if p.including[file] == nil {
		p.add(p.including, file, compdb.Entry{
			Directory: compdb.Root, File: path.Join(compdb.Root, p.local(file)), Arguments: []string{"-I."},
		})
	}
	return p.including[file]
}

// readIncludes asks the system's compiler. A unit that it cannot read includes nothing.
func (p *project) readIncludes(ctx context.Context, jobs int) map[string][]int {
	including, number := map[string][]int{}, 0
	entries := slices.Values(p.units.At(p.source.Root))
	for files := range parallel.Map(entries, jobs, func(e compdb.Entry) (files []string) {
		rule, _, _ := execute(ctx, time.Minute, e.Directory, "cc", append(e.Arguments, "-MM", e.File)...)
		for _, file := range compdb.Prerequisites(string(rule)) {
			files = append(files, p.nameOf(p.source.Root, unit{directory: e.Directory}, file))
		}
		return slices.Compact(slices.Sorted(slices.Values(files)))
	}) {
		for _, file := range files {
			including[file] = append(including[file], number)
		}
		number++
	}
	return including
}
