package benchmark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/bluekeyes/go-gitdiff/gitdiff"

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

// mark labels a folder of the benchmark, for people and for generate.
func (b *whole) mark(folder, notice string) error {
	return cmp.Or(b.folder.WriteFile(filepath.Join(folder, NoticeFile), []byte(notice)),
		b.folder.WriteFile(filepath.Join(folder, schema.BenchmarkMarker), []byte(markerText)))
}

// writeTrees puts a project in the original and in each flawed tree that has samples of it, and makes their items.
func (w *writer) writeTrees(ctx context.Context, trees [][]srctree.Site) error {
	w.source.TouchSources()
	if err := w.copyTree(OriginalTree, nil, originalNotice); err != nil {
		return err
	}
	for i, sites := range trees {
		tree := fmt.Sprintf("tree-%03d", i+1)
		if i == len(w.answers.Trees) {
			w.answers.Trees = append(w.answers.Trees, tree)
			w.patches[tree] = map[string]change{NoticeFile: {originalNotice, flawedNotice}}
		}
		changed := w.addItems(tree, sites)
		if w.Patches {
			changed[NoticeFile] = change{originalNotice, flawedNotice}
			for name, c := range changed {
				w.patches[tree][path.Join(w.name, name)] = c
			}
		} else if err := cmp.Or(ctx.Err(), w.copyTree(tree, changed, flawedNotice)); err != nil {
			return err
		}
	}
	return nil
}

// finishTrees writes what the projects of a tree share.
func (b *whole) finishTrees() (err error) {
	finish := func(tree, notice string) error {
		folder := filepath.Join(TreesFolder, tree)
		if len(b.answers.Projects) == 0 {
			return nil
		} else if b.databases[tree] == nil {
			return b.mark(folder, notice)
		}
		return cmp.Or(b.mark(folder, notice),
			b.folder.WriteFile(filepath.Join(folder, DatabaseFile), encodeDatabase(b.databases[tree])))
	}
	if err = finish(OriginalTree, originalNotice); b.Patches {
		err = cmp.Or(err, os.Mkdir(b.folder.Path(PatchesFolder), 0o777), b.mark(PatchesFolder, flawedNotice))
	}
	for _, tree := range b.answers.Trees {
		if b.Patches {
			err = cmp.Or(err, b.writePatch(tree, b.patches[tree]))
		} else {
			err = cmp.Or(err, finish(tree, flawedNotice))
		}
	}
	return err
}

// change is a file's text in the original and in a flawed tree.
type change struct{ before, after string }

// addItems makes the items of a tree's samples, and returns the files that they change.
func (w *writer) addItems(tree string, sites []srctree.Site) map[string]change {
	byFile := map[string][]srctree.Site{}
	for _, site := range sites {
		byFile[site.In.Name] = append(byFile[site.In.Name], site)
	}
	changed, first := map[string]change{}, len(w.items)
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		sites, file := byFile[name], byFile[name][0].In
		slices.SortFunc(sites, func(a, b srctree.Site) int { return a.Start - b.Start })
		changed[name] = change{file.Text, file.With(sites...)}
		line, counted, shift := 1, 0, 0
		for _, site := range sites {
			line, counted = line+strings.Count(file.Text[counted:site.Start], "\n"), site.Start
			item := newItem(site, tree, line, shift)
			shift += item.Flawed.Lines() - item.Original.Lines()
			w.items, w.sites = append(w.items, item), append(w.sites, site)
		}
	}
	var items []*Item
	for i := first; i < len(w.items); i++ {
		items = append(items, &w.items[i])
	}
	lines := NewTreeLines(items)
	for i, item := range items {
		w.placePath(item, w.sites[first+i], lines)
	}
	return changed
}

// copyTree gives changed files the time of all other C files, so that a listing does not point them out.
func (w *writer) copyTree(tree string, changed map[string]change, notice string) error {
	folder := filepath.Join(TreesFolder, tree, w.name)
	err := w.source.Mirror(w.folder.Path(folder), func(name string, content []byte) []byte {
		if c, found := changed[name]; found {
			return []byte(c.after)
		}
		return content
	})
	if err == nil && w.build != nil {
		err = w.addBuild(tree, folder)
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
func (w *writer) addBuild(tree, folder string) error {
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
	if w.name != "" {
		w.databases[tree] = append(w.databases[tree], entries...)
	}
	// The project's own may be a link into its build folder.
	if err := root.Remove(DatabaseFile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return root.WriteFile(DatabaseFile, encodeDatabase(entries), 0o666)
}

func encodeDatabase(entries []compileCommand) []byte {
	database, _ := json.MarshalIndent(entries, "", " ") // it has nothing but strings
	return append(database, '\n')
}

// writePatch writes a tree as what "patch -p1" or "git apply" needs to make it of the original.
func (b *whole) writePatch(tree string, changed map[string]change) error {
	var patch strings.Builder
	patch.WriteString(flawedNotice + "\n")
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		// The tab ends a name that has spaces.
		patch.WriteString(udiff.Unified("a/"+name+"\t", "b/"+name+"\t", changed[name].before, changed[name].after))
	}
	return b.folder.WriteFile(patchOf(tree), []byte(patch.String()))
}

func patchOf(tree string) string { return filepath.Join(PatchesFolder, tree+".patch") }

// ReadFlawed returns the text of each file that has flaws in one tree of the benchmark in a folder.
func (k *Key) ReadFlawed(folder, tree string) (map[string][]byte, error) {
	patches, from := map[string]*gitdiff.File{}, tree
	if k.Patches {
		text, err := os.ReadFile(filepath.Join(folder, patchOf(tree)))
		if err != nil {
			return nil, err
		}
		files, _, err := gitdiff.Parse(bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", patchOf(tree), err)
		}
		for _, file := range files {
			patches[strings.TrimPrefix(file.NewName, "b/")] = file
		}
		from = OriginalTree
	}
	flawed := map[string][]byte{}
	for _, item := range k.Items {
		if item.Tree != tree || flawed[item.File] != nil {
			continue
		}
		text, err := srctree.ReadInside(filepath.Join(folder, TreesFolder, from), item.File, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		if flawed[item.File] = text; k.Patches {
			var patched bytes.Buffer
			if patches[item.File] == nil || gitdiff.Apply(&patched, bytes.NewReader(text), patches[item.File]) != nil {
				return nil, fmt.Errorf("%s does not apply to %s; undo any patch there", patchOf(tree),
					filepath.Join(TreesFolder, OriginalTree, item.File))
			}
			flawed[item.File] = patched.Bytes()
		}
	}
	return flawed, nil
}
