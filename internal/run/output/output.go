// Package output writes files and folders that appear whole or not at all.
//
// Each is built beside its target and renamed by Commit. Abort removes what was built and does nothing
// after a Commit, so it can be deferred. What a killed writer leaves is cleared by the next one in that folder.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Options say what an output may replace.
type Options struct {
	// Force allows replacing an earlier output.
	Force bool
	// Inputs are the paths being read. None is ever replaced.
	Inputs []string
}

// resolve makes path absolute and follows its links, so that a link to an output stays a link.
func resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("the output path is empty")
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		return absolute, nil
	}
	return target, err
}

// spareInputs fails if the existing output at path is one of the inputs or holds one.
func (o Options) spareInputs(path string, existing fs.FileInfo) error {
	for _, input := range o.Inputs {
		if input == "-" {
			input = "/dev/stdin"
		}
		at, err := resolve(input)
		for ; err == nil && at != filepath.Dir(at); at = filepath.Dir(at) {
			if info, err := os.Stat(at); err == nil && os.SameFile(info, existing) {
				return fmt.Errorf("%s: would replace the input %s; choose another output", path, input)
			}
		}
	}
	return nil
}

// spareNames fails if a new output would be read with the inputs, as a file of a certain name beside them is.
func (o Options) spareNames(path string) error {
	folder, err := os.Stat(filepath.Dir(path))
	for _, input := range o.Inputs {
		if err != nil || filepath.Base(input) != filepath.Base(path) {
			continue
		}
		if other, err := os.Stat(filepath.Dir(input)); err == nil && os.SameFile(folder, other) {
			return fmt.Errorf("%s: would be taken for a part of the input; choose another output", path)
		}
	}
	return nil
}

func existsError(path string) error {
	return fmt.Errorf("%s already exists; pass --force to replace it", path)
}

// cannotWrite words an error, which may be nil, without the temporary path.
func cannotWrite(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}

// CheckNothingLost is for a run that made no record. It fails if the file that the run would replace has any content.
func CheckNothingLost(path string) error {
	if info, err := os.Stat(path); err == nil && !IsStdout(path) && info.Mode().IsRegular() && info.Size() > 0 {
		return fmt.Errorf("this run made nothing, so %s stays as it was", path)
	}
	return nil
}
