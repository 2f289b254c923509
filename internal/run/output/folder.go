package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// marker lists what flawgraft put in a folder, so that --force deletes nothing else.
const marker = ".flawgraft"

// Folder is an output folder under construction.
type Folder struct {
	name, target string
	stage        *stage
	options      Options
	files        []*File
	scratch      scratchFiles
	// The marker lists the adopted names too, and leaves out the foreign ones.
	adopted, foreign []string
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
	// The stage comes first, as making it puts back an earlier output that a killed run had moved aside.
	if f.stage, err = newStage(target); err != nil {
		return nil, cmp.Or(f.mayReplace(), cannotWrite(path, err))
	}
	if err := cmp.Or(f.mayReplace(), cannotWrite(path, os.Mkdir(f.stage.draft(), 0o777))); err != nil {
		f.Abort()
		return nil, err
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
	names, err := Names(f.target)
	if err != nil || len(names) == 0 {
		return err
	}
	listed, err := listedIn(f.target)
	if err != nil {
		return fmt.Errorf("%s already exists and flawgraft did not write it; choose a new or empty folder", f.name)
	}
	if !f.options.Force {
		return existsError(f.name)
	}
	ours := map[string]bool{marker: true}
	for _, name := range listed {
		ours[name] = true
	}
	for _, name := range names {
		if !ours[name] {
			return fmt.Errorf("%s holds %s, which was not part of the earlier output; move it or choose another folder",
				f.name, name)
		}
	}
	return nil
}

// Path is where name is written until Commit.
func (f *Folder) Path(name string) string { return filepath.Join(f.stage.draft(), name) }

// Create starts a file in the folder. The folder's Commit and Abort finish it.
func (f *Folder) Create(name string) (*File, error) {
	file := &File{name: filepath.Join(f.name, name)}
	err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o777)
	if err == nil {
		file.file, err = os.Create(f.Path(name))
	}
	if err != nil {
		return nil, cannotWrite(file.name, err)
	}
	f.files = append(f.files, file)
	return file, file.start()
}

// WriteFile writes a whole file in the folder. There may be a great many, so it does not wait for the disk.
func (f *Folder) WriteFile(name string, data []byte) error {
	// O_NONBLOCK does nothing to a plain file, and saves the four calls in which package os would set and unset it.
	file, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NONBLOCK, 0o666)
	if err == nil {
		_, err = file.Write(data)
		err = cmp.Or(err, file.Close())
	}
	return cannotWrite(filepath.Join(f.name, name), err)
}

// Finish ends the files that Create started, so that they can be read at their Path.
func (f *Folder) Finish() error {
	for _, file := range f.files {
		if !file.done {
			if err := file.Commit(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Commit puts the finished folder in place. An earlier output is deleted only after that.
func (f *Folder) Commit() error {
	defer f.Abort()
	names, err := Names(f.Path(""))
	if err != nil {
		return cannotWrite(f.name, err)
	}
	list, err := f.Create(marker)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(f.foreign, name) })
	fmt.Fprint(list, listOf(append(names, f.adopted...)))
	if err := f.Finish(); err != nil {
		return err
	}
	syncFolder(f.Path(""))
	// The target may have changed while the output was being built.
	if err := f.mayReplace(); err != nil {
		return err
	}
	if f.options.Force {
		err = f.stage.setAside()
	} else {
		_ = syscall.Rmdir(f.target) // only if it is empty; publish fails on whatever is left
	}
	if err == nil {
		err = f.stage.publish()
	}
	return cannotWrite(f.name, err)
}

// Abort discards the folder unless it was committed.
func (f *Folder) Abort() {
	f.scratch.close()
	for _, file := range f.files {
		file.Abort()
	}
	f.stage.remove()
}
