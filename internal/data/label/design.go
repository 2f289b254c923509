package label

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// DesignFormat is the version of each kind of Design.
const DesignFormat = 1

// Design is a file that says what a study's items are.
type Design interface{ Check() error }

// ReadDesign returns nil if the folder has no such file.
func ReadDesign[T Design](folder, name string) (*T, error) {
	path := filepath.Join(folder, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var head struct{ Format int }
	if json.Unmarshal(text, &head) == nil && head.Format > DesignFormat {
		return nil, fmt.Errorf("%s has format %d, and this flawgraft knows format %d; upgrade flawgraft", path,
			head.Format, DesignFormat)
	}
	value := new(T)
	if err := cmp.Or(json.Unmarshal(text, value), (*value).Check()); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}
