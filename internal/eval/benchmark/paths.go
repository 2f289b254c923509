package benchmark

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func (s *Scorer) isTree(name string) bool {
	return name == OriginalTree || slices.Contains(s.key.Trees, name)
}

func (s *Scorer) isFile(name string) bool { return slices.Contains(s.byBase[path.Base(name)], name) }

// treeOf splits a path at the folder of a tree. A folder of that name which leads to no file of the
// project counts only directly under "trees".
func (s *Scorer) treeOf(full string) (tree, name string) {
	parts := strings.Split(full, "/")
	if s.isFile(full) {
		return "", ""
	}
	for i, part := range parts {
		if rest := path.Join(parts[i+1:]...); s.isTree(part) && s.isFile(rest) {
			return part, rest
		} else if s.isTree(part) && i > 0 && parts[i-1] == TreesFolder {
			tree, name = part, rest
		}
	}
	return tree, name
}

var treeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`tree-\d+|original`) })

// treeNamedBy returns the tree that a file's name holds, or else the nearest folder that is named after one.
func (s *Scorer) treeNamedBy(file string) string {
	if name := treeName().FindString(strings.ToLower(filepath.Base(file))); s.isTree(name) {
		return name
	}
	absolute, _ := filepath.Abs(file)
	for _, folder := range slices.Backward(strings.Split(absolute, string(filepath.Separator))) {
		if s.isTree(folder) {
			return folder
		}
	}
	return ""
}

// projectFile finds the file that a path means, when the path starts above or below the tree's root.
func (s *Scorer) projectFile(full string) (name string) {
	for strings.HasPrefix(full, "../") {
		full = full[len("../"):]
	}
	var longer []string
	for _, file := range s.byBase[path.Base(full)] {
		if strings.HasSuffix("/"+full, "/"+file) && len(file) > len(name) {
			name = file
		} else if strings.HasSuffix(file, "/"+full) {
			longer = append(longer, file)
		}
	}
	if name == "" && len(longer) == 1 {
		return longer[0]
	}
	return name
}
