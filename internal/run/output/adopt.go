package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsOurs reports whether flawgraft wrote the folder.
func IsOurs(folder string) bool {
	info, err := os.Lstat(filepath.Join(folder, marker))
	return err == nil && info.Mode().IsRegular()
}

// Adopt adds files to those that belong to an earlier output. It does nothing to anyone else's folder.
func Adopt(folder string, names ...string) error {
	listed, err := listedIn(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if list := listOf(slices.Concat(listed, names)); list != listOf(listed) {
		return Replace(filepath.Join(folder, marker), []byte(list))
	}
	return nil
}

// Adopt names files that the folder lacks as yet, and that will belong to the output when they come.
func (f *Folder) Adopt(names ...string) { f.adopted = append(f.adopted, names...) }

// Owned lists the files that flawgraft wrote into a folder.
func Owned(folder string) []string {
	listed, _ := listedIn(folder) // anyone else's folder has none
	return slices.DeleteFunc(listed, func(name string) bool { return name == "" })
}

func listedIn(folder string) ([]string, error) {
	list, err := os.ReadFile(filepath.Join(folder, marker))
	return strings.Split(strings.TrimSuffix(string(list), "\n"), "\n"), err
}

func listOf(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "\n") + "\n"
}

// Replace writes a whole file in place of any earlier one.
func Replace(path string, data []byte) error {
	file, err := CreateFile(path, Options{Force: true})
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit()
}
