package mine

import (
	"maps"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// fixedFunctions remembers what fixes changed: by name, which survives a move, and by text, which survives a rename.
type fixedFunctions struct {
	names map[string]bool
	texts clone.Index
	// files holds, for each commit, the files that gave pairs.
	files map[string][]string
}

func (f *fixedFunctions) add(pairs []dataset.Record) {
	if f.names == nil {
		f.names, f.files = map[string]bool{}, map[string][]string{}
	}
	for i := range pairs {
		f.names[pairs[i].Function] = true
		f.texts.Add(clone.ProfileOf(pairs[i].Vulnerable), clone.ProfileOf(pairs[i].Fixed))
	}
}

func (f *fixedFunctions) addFiles(commit string, pairs []dataset.Record) {
	for i := range pairs {
		f.files[commit] = append(f.files[commit], pairs[i].File)
	}
}

// fixedFiles returns every name that the files with pairs have had, before or since.
func (m *miner) fixedFiles() (map[string]bool, error) {
	paths := map[string]bool{}
	for _, files := range m.fixed.files {
		for _, file := range files {
			paths[file] = true
		}
	}
	var renames []git.FileChange
	for diff, err := range m.repository.Renames(m.all) {
		if err != nil {
			return nil, err
		}
		renames = append(renames, diff.Files...)
	}
	for _, rename := range slices.Backward(renames) {
		if paths[rename.OldPath] {
			paths[rename.Path] = true
		}
	}
	for _, rename := range renames {
		if paths[rename.Path] {
			paths[rename.OldPath] = true
		}
	}
	return paths, nil
}

func (m *miner) mineNormal() error {
	paths, err := m.fixedFiles()
	if err != nil {
		return err
	}
	for at, err := range m.repository.Show([]string{m.NormalAt}) {
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			text, err := m.repository.Blob(at.ID + ":" + path)
			if git.IsFileFault(err) || git.IsTest(path) { // one of the file's other names
				continue
			} else if err != nil {
				return err
			}
			if err := m.emitNormal(at, path, syntax.Split(text).Functions); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *miner) emitNormal(at git.Commit, path string, functions []syntax.Definition) error {
	ids := dataset.IDs{}
	for _, function := range functions {
		if m.fixed.names[function.Name] {
			continue
		}
		record := dataset.Record{Func: function.Text, Label: schema.LabelNormal}
		record.Pair = schema.Pair{
			Source: source, Project: m.Project, Commit: at.ID, Date: at.Date, File: path, Function: function.Name,
		}
		// Only the id keeps the commit: a split would take a shared one for one fix.
		record.ID, record.Commit = ids.Unique(record.FunctionID()), ""
		switch tokens, err := record.Check(); {
		case err != nil:
			m.report.SkippedFunctions[dataset.ReasonOf(err)]++
		case m.fixed.texts.Contains(clone.NewProfile(tokens[0])):
			m.report.SkippedFunctions["never fixed, but a near copy of a fixed function"]++
		default:
			m.report.Normal++
			if err := m.Normal(&record); err != nil {
				return err
			}
		}
	}
	return nil
}
