package dataset

import (
	"bytes"
	"io"
)

// HasDatasetName is IsDataset by the name alone. It opens nothing.
func HasDatasetName(name string) bool {
	return containerNamed(name) != unknown || extension(name) == ".zip" || extension(name) == ".tar"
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
	file := treeFile{
		named: true, open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(head)), nil },
	}
	for _, err := range (Reader{}).readFile(file) {
		if err == nil {
			return true
		}
	}
	return false
}

// IsExportedName reports whether a file is named as "convert --to files" names one, so that its ending is its label.
func IsExportedName(name string) bool { return ownFileName().MatchString(name) }
