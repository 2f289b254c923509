package score

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
)

// layout is a benchmark's trees and files.
type layout struct {
	files benchmark.FileIndex
	// trees has the original too.
	trees   map[string]*benchmark.TreeLines
	patches bool
	// projects has the files of each, named from its own root. It is empty if there is only one.
	projects map[string]benchmark.FileIndex
}

func newLayout(key *benchmark.Key) layout {
	l := layout{files: benchmark.IndexFiles(key.Files), trees: map[string]*benchmark.TreeLines{}, patches: key.Patches}
	byTree := map[string][]*benchmark.Item{}
	for i, item := range key.Items {
		byTree[item.Tree] = append(byTree[item.Tree], &key.Items[i])
	}
	for _, tree := range append([]string{benchmark.OriginalTree}, key.Trees...) {
		l.trees[tree] = benchmark.NewTreeLines(byTree[tree])
	}
	byProject := map[string][]string{}
	for _, file := range key.Files {
		project, name, _ := strings.Cut(file, "/")
		byProject[project] = append(byProject[project], name)
	}
	l.projects = map[string]benchmark.FileIndex{}
	for _, project := range key.Projects {
		l.projects[project] = benchmark.IndexFiles(byProject[project])
	}
	return l
}

// projectOf is empty unless there are several.
func (l layout) projectOf(file string) string {
	if project, _, _ := strings.Cut(file, "/"); l.projects[project] != nil {
		return project
	}
	return ""
}

// projectNamedBy returns the project that a path names below a tree, or just above one.
func (l layout) projectNamedBy(full string) string {
	parts := strings.Split(filepath.ToSlash(full), "/")
	for i, part := range parts {
		name := part
		if l.projects[name] == nil {
			name = strings.TrimSuffix(part, path.Ext(part))
		}
		if l.projects[name] != nil && (i > 0 && l.trees[parts[i-1]] != nil ||
			i+1 < len(parts) && l.trees[treeName().FindString(parts[i+1])] != nil) {
			return name
		}
	}
	return ""
}

// treeFile is a file of one tree. Either may be unknown.
type treeFile struct{ tree, file string }

// split divides a path at the folder of a tree. A folder of that name which leads to no file of the
// project counts only directly under "trees".
func (l layout) split(full string) (found treeFile) {
	if l.files.Has(full) {
		return found
	}
	parts := strings.Split(full, "/")
	for i, part := range parts {
		if l.trees[part] == nil {
			continue
		}
		rest := path.Join(parts[i+1:]...)
		if l.files.Has(rest) {
			return treeFile{part, rest}
		}
		if i > 0 && parts[i-1] == benchmark.TreesFolder {
			found = treeFile{tree: part}
		}
	}
	return found
}

var treeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tree-\d+|original`) })

// treeNamedBy returns the tree that a file's name holds, or else the nearest folder that is named after one.
func (l layout) treeNamedBy(file string) string {
	name := treeName().FindString(strings.ToLower(filepath.Base(file)))
	absolute, _ := filepath.Abs(file)
	// A source may be called original.c, and its log after it.
	for _, folder := range slices.Backward(strings.Split(absolute, string(filepath.Separator))) {
		if l.trees[folder] != nil && (name == benchmark.OriginalTree || l.trees[name] == nil) {
			return folder
		}
	}
	if l.trees[name] == nil {
		return ""
	}
	return name
}

// home is the tree, and the project of several, that a run's paths are in when they do not show one.
type home struct {
	tree, project string
	// overrules is set if they are in it whatever they show, since a patch may have been applied in the original.
	overrules bool
}

// homeOf fails if the run has a finding in the project whose tree nothing tells.
func (l layout) homeOf(run *findings.Run, log string) (home, error) {
	named, project := l.treeNamedBy(log), cmp.Or(l.projectNamedBy(run.Folder), l.projectNamedBy(log))
	if l.patches && named != "" {
		return home{named, project, true}, nil
	}
	h := home{tree: cmp.Or(l.split(run.Folder).tree, named), project: project}
	for _, f := range run.Findings {
		if at := l.locate(f.File, h); at.tree == "" && at.file != "" {
			return h, fmt.Errorf("cannot tell which tree %s is in; name the file of findings or its folder after the "+
				"tree, as in tree-001.sarif and original.sarif", f.File)
		}
	}
	return h, nil
}

// locate finds the tree and the project's file that a tool's path means.
func (l layout) locate(full string, h home) treeFile {
	at := l.split(full)
	if at.tree == "" {
		at = treeFile{h.tree, l.files.Resolve(full)}
		if own := l.projects[h.project].Resolve(full); own != "" && !l.files.Has(full) {
			at.file = path.Join(h.project, own)
		}
	}
	if h.overrules {
		at.tree = h.tree
	}
	return at
}

// fileNamedBy returns the source that a log is named after, as in tree-001/src/a.c.sarif, or nothing.
func (l layout) fileNamedBy(log string) string {
	stem := filepath.ToSlash(strings.TrimSuffix(log, filepath.Ext(log)))
	if l.projects[path.Base(stem)] != nil {
		return ""
	}
	if name := cmp.Or(l.files.Resolve(stem), l.files.Resolve(stem+".c")); name != "" {
		return name
	}
	base := strings.TrimLeft(treeName().ReplaceAllString(path.Base(stem), ""), "-_.")
	return cmp.Or(l.files.Resolve(base), l.files.Resolve(base+".c"))
}
