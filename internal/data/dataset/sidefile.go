package dataset

// sideFileError is the fault of a file that is no dataset of functions, though it is named like one. A project's
// source holds many such: patches, settings, and the data of its tests.
type sideFileError struct {
	error
	path string
}

func (s sideFileError) Unwrap() error { return s.error }

// functionBody matches a function in a table, whether or not its line breaks are escaped.
var functionBody = lazyPattern(`(?s)\)(\s|\\[nrt])*\{.*;(\s|\\[nrt])*\}`)

// isSideFile goes by a file's start. That of a Parquet file shows nothing.
func (t *textFile) isSideFile(kind container) bool {
	head, _ := t.head()
	return kind == patchText || kind != parquetTable && !functionBody().Match(head)
}

// markingSideFile passes records on, and marks each error as that of a side file.
func markingSideFile(path string, yield func(Record, error) bool) func(Record, error) bool {
	return func(record Record, err error) bool {
		if err != nil {
			err = sideFileError{err, path}
		}
		return yield(record, err)
	}
}
