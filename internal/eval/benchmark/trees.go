package benchmark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shell"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

const (
	flawedNotice = `FLAWED BENCHMARK: DO NOT USE, INSTALL OR SHIP THIS CODE

flawgraft put security flaws in this code on purpose, to test vulnerability detectors.
They are not in the real project. Do not report them to its maintainers.
`
	originalNotice = `PART OF A FLAWED BENCHMARK

This is the unchanged project, for comparison. What lies beside it holds security flaws that flawgraft put there.
`
	markerText = "flawgraft generate refuses this folder, as a benchmark's code must never be taken for safe.\n"
)

const compileCommandsFile = "compile_commands.json"

// mark labels a folder of the benchmark, for people and for generate.
func (w *writer) mark(folder, notice string) error {
	return cmp.Or(w.folder.WriteFile(filepath.Join(folder, NoticeFile), []byte(notice)),
		w.folder.WriteFile(filepath.Join(folder, schema.BenchmarkMarker), []byte(markerText)))
}

// writeTrees writes the original and each flawed tree, and lists their items in the key.
func (w *writer) writeTrees(ctx context.Context, trees [][]srctree.Site) error {
	w.project.TouchSources()
	if err := w.copyTree(OriginalTree, nil, originalNotice); err != nil {
		return err
	}
	if w.Patches {
		if err := cmp.Or(os.Mkdir(w.folder.Path(PatchesFolder), 0o777),
			w.mark(PatchesFolder, flawedNotice)); err != nil {
			return err
		}
	}
	for i, sites := range trees {
		name := fmt.Sprintf("tree-%03d", i+1)
		changed := w.addItems(name, sites)
		write := func() error { return w.copyTree(name, changed, flawedNotice) }
		if w.Patches {
			write = func() error { return w.writePatch(name, changed) }
		}
		if err := cmp.Or(ctx.Err(), write()); err != nil {
			return err
		}
	}
	return nil
}

// change is a file's text in the original and in a flawed tree.
type change struct{ before, after string }

// addItems puts a tree's samples in the key, and returns the files that they change.
func (w *writer) addItems(tree string, sites []srctree.Site) map[string]change {
	byFile := map[string][]srctree.Site{}
	for _, site := range sites {
		byFile[site.In.Name] = append(byFile[site.In.Name], site)
	}
	changed, first := map[string]change{}, len(w.key.Items)
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		sites, file := byFile[name], byFile[name][0].In
		slices.SortFunc(sites, func(a, b srctree.Site) int { return a.Start - b.Start })
		changed[name] = change{file.Text, file.With(sites...)}
		line, counted, shift := 1, 0, 0
		for _, site := range sites {
			line, counted = line+strings.Count(file.Text[counted:site.Start], "\n"), site.Start
			item := newItem(site, tree, line, shift)
			shift += item.Flawed.Lines() - item.Original.Lines()
			w.key.Items, w.sites = append(w.key.Items, item), append(w.sites, site)
		}
	}
	var items []*Item
	for i := first; i < len(w.key.Items); i++ {
		items = append(items, &w.key.Items[i])
	}
	lines := NewTreeLines(items)
	for i, item := range items {
		w.placePath(item, w.sites[first+i], lines)
	}
	w.key.Trees = append(w.key.Trees, tree)
	return changed
}

// copyTree gives changed files the time of all other C files, so that a listing does not point them out.
func (w *writer) copyTree(name string, changed map[string]change, notice string) error {
	folder := filepath.Join(TreesFolder, name)
	err := w.project.Mirror(w.folder.Path(folder), func(name string, content []byte) []byte {
		if c, found := changed[name]; found {
			return []byte(c.after)
		}
		return content
	})
	if err == nil && w.build != nil {
		err = w.addBuild(folder)
	}
	if err != nil {
		return err
	}
	return w.mark(folder, notice)
}

// compileCommand has its arguments in both of the format's forms, as Clang 14's driver for the analyser needs
// the line.
type compileCommand struct {
	compdb.Entry
	Command string `json:"command"`
}

// addBuild gives a tree its compilation database, and the files and folders that its commands need.
func (w *writer) addBuild(folder string) error {
	final, err := filepath.Abs(filepath.Join(w.Output, folder))
	if err != nil {
		return err
	}
	// No name in a stored build, and no link in the project, can lead a write out of the tree.
	root, err := os.OpenRoot(w.folder.Path(folder))
	if err != nil {
		return err
	}
	defer root.Close()
	entries := []compileCommand{}
	for _, entry := range w.build.At(final) {
		entries = append(entries, compileCommand{entry, shell.Quote(entry.Arguments...)})
		if name, inside := srctree.Within(final, entry.Directory); inside {
			if err := root.MkdirAll(name, 0o777); err != nil {
				return err
			}
		}
	}
	for name, text := range w.build.Generated {
		if w.files.Has(name) {
			continue // it came with the project too, and may hold samples
		}
		if err := cmp.Or(root.MkdirAll(filepath.Dir(name), 0o777),
			root.WriteFile(name, []byte(text), 0o666)); err != nil {
			return err
		}
	}
	database, err := json.MarshalIndent(entries, "", " ")
	if err != nil {
		return err
	}
	// The project's own may be a link into its build folder.
	if err := root.Remove(compileCommandsFile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return root.WriteFile(compileCommandsFile, append(database, '\n'), 0o666)
}

// writePatch writes a tree as what "patch -p1" or "git apply" needs to make it of the original.
func (w *writer) writePatch(tree string, changed map[string]change) error {
	changed[NoticeFile] = change{originalNotice, flawedNotice}
	var patch strings.Builder
	patch.WriteString(flawedNotice + "\n")
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		// The tab ends a name that has spaces.
		patch.WriteString(udiff.Unified("a/"+name+"\t", "b/"+name+"\t", changed[name].before, changed[name].after))
	}
	return w.folder.WriteFile(filepath.Join(PatchesFolder, tree+".patch"), []byte(patch.String()))
}
