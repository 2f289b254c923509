package dataset

import (
	"bytes"
	"io"
	"slices"
)

// ReadStream is Read for content that is already open. name stands for it in ids and errors.
func ReadStream(name string, content io.Reader) Records {
	file := treeFile{path: name, named: true, open: func() (io.ReadCloser, error) { return io.NopCloser(content), nil }}
	return Reader{}.readTree(func(yield func(treeFile, error) bool) { yield(file, nil) })
}

// StartsDataset reports whether content that has no name is a dataset, as opposed to C.
func StartsDataset(head []byte) bool {
	// C is never binary, and starts with none of these.
	text := bytes.TrimLeft(head, "\ufeff \t\r\n")
	if bytes.IndexByte(head, 0) >= 0 || slices.ContainsFunc([]string{"{", "[{", "[\n", "[\r", "[ ", "diff ", "From "},
		func(opening string) bool { return bytes.HasPrefix(text, []byte(opening)) }) {
		return true
	}
	// A table has no signature.
	for _, err := range ReadStream("", bytes.NewReader(head)) {
		if err == nil {
			return true
		}
	}
	return false
}

// IsExportedName reports whether a file is named as "convert --to files" names one, so that its ending is its label.
func IsExportedName(name string) bool { return ownFileName().MatchString(name) }
