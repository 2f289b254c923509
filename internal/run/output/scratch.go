package output

import (
	"os"
	"path/filepath"
)

// scratchFiles are the nameless files that an output needs while it is being built.
type scratchFiles []*os.File

func (s *scratchFiles) create(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "scratch-")
	if err != nil {
		return nil, err
	}
	*s = append(*s, file)
	return file, os.Remove(file.Name())
}

func (s *scratchFiles) close() {
	for _, file := range *s {
		file.Close()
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

// ScratchFolder starts a folder on the output's own disk that is never committed, and goes with the output's stage.
func (f *Folder) ScratchFolder() (*Folder, error) {
	return CreateFolder(filepath.Join(f.stage.folder, "scratch"), Options{})
}
