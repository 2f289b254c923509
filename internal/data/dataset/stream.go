package dataset

import (
	"bytes"
	"io"
)

// ReadStream is Read for content that is already open. name stands for it in ids and errors.
func ReadStream(name string, content io.Reader) Records {
	file := treeFile{path: name, named: true, open: func() (io.ReadCloser, error) { return io.NopCloser(content), nil }}
	return Reader{}.readTree(func(yield func(treeFile, error) bool) { yield(file, nil) })
}

// datasetStart matches what C does not start with: JSON, also after a line or two of remarks; a patch; or a row of
// column names, be they known or not. A table that was read as C would lose its labels.
var datasetStart = lazyPattern(`^(\{|\[\s*\{|diff |From |(.*\n){1,2}\{\s*"\w+"\s*:|` +
	`[\w ."-]*(([,;][\w ."-]+)+|(\t[\w ."-]+){2,})\r?(\n|$))`)

// StartsDataset reports whether content that has no name is a dataset, as opposed to C.
func StartsDataset(head []byte) bool {
	if bytes.IndexByte(head, 0) >= 0 || datasetStart().Match(bytes.TrimLeft(head, "\ufeff \t\r\n")) {
		return true
	}
	// A table may have a title above its header.
	for _, err := range ReadStream("", bytes.NewReader(head)) {
		if err == nil {
			return true
		}
	}
	return false
}

// IsExportedName reports whether a file is named as "convert --to files" names one, so that its ending is its label.
func IsExportedName(name string) bool { return ownFileName().MatchString(name) }
