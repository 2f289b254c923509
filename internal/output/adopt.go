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
	path := filepath.Join(folder, marker)
	listed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	names = append(strings.Split(strings.TrimSuffix(string(listed), "\n"), "\n"), names...)
	slices.Sort(names)
	if list := strings.Join(slices.Compact(names), "\n") + "\n"; list != string(listed) {
		return Replace(path, []byte(list))
	}
	return nil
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
