package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Once returns the value in a JSON file, which it first makes if there is none.
func Once[T any](path string, produce func() (T, error)) (value T, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if value, err = produce(); err == nil {
			err = ReplaceJSON(path, value)
		}
	} else if err == nil && json.Unmarshal(data, &value) != nil {
		err = fmt.Errorf("%s is damaged; remove it to have it made again", path)
	}
	return value, err
}

// ReplaceJSON writes a value in place of any earlier file.
func ReplaceJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Replace(path, append(data, '\n'))
}
