package benchmark

import (
	"path"
	"slices"
	"strings"
)

// FileIndex finds a project's files by their last name.
type FileIndex map[string][]string

// IndexFiles indexes names that are relative to the project's root.
func IndexFiles(names []string) FileIndex {
	index := FileIndex{}
	for _, name := range names {
		index[path.Base(name)] = append(index[path.Base(name)], name)
	}
	return index
}

// Has reports whether the project has a file of exactly this name.
func (index FileIndex) Has(name string) bool { return slices.Contains(index[path.Base(name)], name) }

// Resolve finds the file that a path means, when the path starts above or below the project's root.
// It is empty if there is none, or more than one.
func (index FileIndex) Resolve(full string) (name string) {
	for strings.HasPrefix(full, "../") {
		full = full[len("../"):]
	}
	var longer []string
	for _, file := range index[path.Base(full)] {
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
