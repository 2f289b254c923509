package output

import (
	"os"
	"path/filepath"
)

// scratchFiles has what ends each nameless file or folder that an output needs while it is being built.
type scratchFiles []func()

func (s *scratchFiles) create(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "scratch-")
	if err != nil {
		return nil, err
	}
	*s = append(*s, func() { file.Close() })
	return file, os.Remove(file.Name())
}

func (s *scratchFiles) createFolder(within string) (*Folder, error) {
	folder, err := CreateFolder(filepath.Join(within, "flawgraft-scratch"), Options{})
	if err != nil {
		return nil, err
	}
	*s = append(*s, folder.Abort)
	return folder, os.Chmod(folder.stage.folder, 0o700)
}

func (s *scratchFiles) close() {
	for _, end := range *s {
		end()
	}
	*s = nil
}

// Scratch returns a nameless file on the output's own disk, which lasts until Commit or Abort. That of a stream is in
// the temporary folder.
func (f *File) Scratch() (*os.File, error) {
	folder := ""
	if f.stage != nil {
		folder = f.stage.folder
	}
	file, err := f.scratch.create(folder)
	return file, cannotWrite(f.name, err)
}

// Scratch returns a nameless file on the output's own disk, which lasts until Commit or Abort.
func (f *Folder) Scratch() (*os.File, error) {
	file, err := f.scratch.create(f.stage.folder)
	return file, cannotWrite(f.name, err)
}

// ScratchFolder starts a folder that is never committed. It lies and lasts as a Scratch does.
func (f *File) ScratchFolder() (*Folder, error) {
	if f.stage == nil {
		return f.scratch.createFolder(os.TempDir())
	}
	return f.scratch.createFolder(f.stage.folder)
}

// ScratchFolder starts a folder that is never committed. It lies and lasts as a Scratch does.
func (f *Folder) ScratchFolder() (*Folder, error) { return f.scratch.createFolder(f.stage.folder) }
