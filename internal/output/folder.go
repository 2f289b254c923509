package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// marker lists what flawgraft put in a folder, so that --force deletes nothing else.
const marker = ".flawgraft"

// Folder is an output folder under construction.
type Folder struct {
	name, target, temporary string
	options                 Options
	files                   []*File
}

// CreateFolder starts the folder at path.
func CreateFolder(path string, options Options) (*Folder, error) {
	if IsStdout(path) {
		return nil, errors.New("this output is a folder, so it cannot go to standard output")
	}
	target, err := resolve(path)
	if err != nil {
		return nil, err
	}
	f := &Folder{name: path, target: target, options: options}
	if err := f.mayReplace(); err != nil {
		return nil, err
	}
	if f.temporary, err = beside(target); err == nil {
		err = os.Mkdir(f.temporary, 0o777)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return f, nil
}

func (f *Folder) mayReplace() error {
	info, err := os.Stat(f.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a file, and this output is a folder", f.name)
	}
	if err := f.options.spareInputs(f.name, info); err != nil {
		return err
	}
	if current, err := os.Stat("."); err == nil && os.SameFile(current, info) {
		return fmt.Errorf("%s is the current folder; name a new folder for the output", f.name)
	}
	names, err := namesIn(f.target)
	if err != nil || len(names) == 0 {
		return err
	}
	listed, err := os.ReadFile(filepath.Join(f.target, marker))
	if err != nil {
		return fmt.Errorf("%s already exists and flawgraft did not write it; choose a new or empty folder", f.name)
	}
	if !f.options.Force {
		return existsError(f.name)
	}
	ours := map[string]bool{marker: true}
	for name := range strings.SplitSeq(string(listed), "\n") {
		ours[name] = true
	}
	for _, name := range names {
		if !ours[name] {
			return fmt.Errorf("%s holds %s, which was not part of the earlier output; move it or choose another folder", f.name, name)
		}
	}
	return nil
}

func namesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Path is where name is written until Commit.
func (f *Folder) Path(name string) string { return filepath.Join(f.temporary, name) }

// Create starts a file in the folder. The folder's Commit and Abort finish it.
func (f *Folder) Create(name string) (*File, error) {
	file, err := CreateFile(f.Path(name), Options{})
	if err == nil {
		f.files = append(f.files, file)
	}
	return file, err
}

// WriteFile writes a whole file in the folder.
func (f *Folder) WriteFile(name string, data []byte) error {
	return os.WriteFile(f.Path(name), data, 0o666)
}

// Commit puts the finished folder in place. An earlier output is deleted only after that.
func (f *Folder) Commit() error {
	defer f.Abort()
	for _, file := range f.files {
		if !file.done {
			if err := file.Commit(); err != nil {
				return err
			}
		}
	}
	names, err := namesIn(f.temporary)
	if err != nil {
		return err
	}
	if err := f.WriteFile(marker, []byte(strings.Join(names, "\n")+"\n")); err != nil {
		return err
	}
	// The target may have changed while the output was being built.
	if err := f.mayReplace(); err != nil {
		return err
	}
	earlier := f.temporary + ".old"
	if err := os.Rename(f.target, earlier); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(f.temporary, f.target)
	} else if err != nil {
		return err
	}
	if err := os.Rename(f.temporary, f.target); err != nil {
		return errors.Join(err, os.Rename(earlier, f.target))
	}
	return os.RemoveAll(earlier)
}

// Abort discards the folder unless it was committed.
func (f *Folder) Abort() {
	for _, file := range f.files {
		file.Abort()
	}
	os.RemoveAll(f.temporary)
}
