package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Records yields a dataset's records. A *RecordError is one bad record; any other error ends the file.
type Records = iter.Seq2[Record, error]

// Reader reads every format. Its zero value serves all but other people's patches.
type Reader struct {
	// Repositories hold the files that patches change.
	Repositories []*git.Repository
	// Fragments makes patches readable without a repository: each hunk then gives a pair of a few statements.
	Fragments bool
	// Map, if set, gives columns our meanings.
	Map *ColumnMap
	// KeepColumns keeps every column of a row, for Record.Encode, Row and SideRow to write again.
	KeepColumns bool
	// KeepCPlusPlus lets through what is marked as C++, for a use that needs only tokens.
	KeepCPlusPlus bool
	// AnyCode lets through C++ and a labelled function that is empty, as a detector's test set needs.
	AnyCode bool
	// onlyCode reads the code of a record whatever else is wrong with it, and the functions of any C file.
	onlyCode bool
	// asStored keeps what is private in an older proof, which only a replay needs.
	asStored bool
}

// Read streams the dataset at path, whatever its format. It does not judge the code: Record.Check does.
func Read(path string) Records { return Reader{}.Read(path) }

func (r Reader) rules() columnRules { return columnRules{mapping: r.Map, keepAll: r.KeepColumns} }

// Read streams the dataset at path: a file, a folder, an archive, a pipe or Stdin.
func (r Reader) Read(path string) Records {
	return func(yield func(Record, error) bool) {
		for record, err := range r.open(path) {
			if err != nil && !IsRecordError(err) {
				yield(Record{}, inFile(path, err))
				return
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// inFile makes an error name its file once.
func inFile(path string, err error) error {
	if pathError, ok := errors.AsType[*os.PathError](err); ok && pathError.Path == path {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func failed[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		yield(none, err)
	}
}

func (r Reader) open(path string) Records {
	info, err := Stat(path)
	switch {
	case err != nil:
		return failed[Record](err)
	case info.IsDir():
		if samples, ok := samplesIn(path); ok {
			return r.open(samples)
		}
		return r.readTree(folderFiles(path))
	case isArchive(path):
		return r.readTree(archiveFiles(path))
	}
	return r.readTree(func(yield func(treeFile, error) bool) { yield(diskFile(path), nil) })
}

// IsDataset reports whether a file's name is that of a dataset.
func IsDataset(path string) bool {
	return containerNamed(path) != unknown || isArchive(path)
}

// FileNamed finds the dataset of one name in a folder, in any format. Ours goes first, as another is likely made from
// it.
func FileNamed(folder, name string) (string, error) {
	names, err := output.Names(folder)
	names = slices.DeleteFunc(names, func(file string) bool {
		stem, _, _ := strings.Cut(file, ".")
		return !strings.EqualFold(stem, name)
	})
	if len(names) == 0 {
		return "", cmp.Or(err, fmt.Errorf("%s has no %s.jsonl", folder, name))
	}
	rank := func(file string) int {
		return slices.Index([]bool{extension(file) == ".jsonl", IsDataset(file), true}, true)
	}
	return filepath.Join(folder, slices.MinFunc(names, func(a, b string) int { return rank(a) - rank(b) })), nil
}

// container is a kind of file, which may hold any of several formats.
type container uint8

const (
	unknown container = iota
	jsonText
	csvText
	parquetTable
	database
	sqlDump
	patchText
)

func containerNamed(path string) container {
	switch extension(path) {
	case ".jsonl", ".ndjson", ".json":
		return jsonText
	case ".csv", ".tsv":
		return csvText
	case ".parquet":
		return parquetTable
	case ".db", ".sqlite", ".sqlite3":
		return database
	case ".sql":
		return sqlDump
	case ".patch", ".diff", ".mbox":
		return patchText
	}
	return unknown
}

// oneLineLog matches the start of what git log -p --oneline writes.
var oneLineLog = lazyPattern(`^([0-9a-f]{4,64} .*\n\s*)+` + gitDiffStart)

// container trusts the content where it is sure, because pipes have no name and downloads have wrong ones.
func (t *textFile) container() (container, error) {
	head, err := t.head()
	head = bytes.TrimSpace(head)
	startsWith := func(openings ...string) bool {
		return slices.ContainsFunc(openings, func(opening string) bool {
			return bytes.HasPrefix(head, []byte(opening))
		})
	}
	switch named := containerNamed(t.path); {
	case err != nil:
		return unknown, err
	case len(head) == 0:
		return jsonText, nil
	case startsWith("version https://git-lfs"):
		return unknown, errors.New("this is a Git LFS pointer, not the data; fetch the file with git lfs pull")
	case startsWith(zipMagic):
		return unknown, errors.New("this file is compressed; end its name with .zip, or save a spreadsheet as CSV")
	case startsWith("SQLite format 3"):
		return database, nil
	case startsWith("PAR1"):
		return parquetTable, nil
	case startsWith("PRAGMA ", "BEGIN TRANSACTION", "CREATE TABLE"):
		return sqlDump, nil
	case startsWith(`{"`, `[{`):
		return jsonText, nil
	case named != unknown:
		return named, nil
	case startsWith("{", "["):
		return jsonText, nil
	case startsWith("From ", "commit ", "diff ", "--- ", "Index: ", "\x1b[", PatchHeader), oneLineLog().Match(head):
		return patchText, nil
	}
	return csvText, nil
}

func (t *textFile) rows(kind container) rows {
	switch kind {
	case jsonText:
		return jsonRows(t)
	case csvText:
		return csvRows(t)
	case parquetTable:
		return parquetRows(t)
	case sqlDump:
		return failed[*row](errSQLDump)
	default:
		return failed[*row](errors.New("not a table"))
	}
}

func (r Reader) readFile(file treeFile) Records {
	return func(yield func(Record, error) bool) {
		in, err := file.openText()
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer in.Close()
		in.rules, in.findsNested = r.rules(), true
		kind, err := in.container()
		if err == nil && r.onlyCode && !file.named && in.isSideFile(kind) {
			yield = markingSideFile(file.path, yield)
		}
		switch {
		case err != nil:
			yield(Record{}, err)
		case kind == database:
			r.readCVEfixes(in)(yield)
		case kind == patchText:
			r.readPatches(in)(yield)
		default:
			joinPairs(r.interpret(in.rows(kind)), namedPaired(file.path))(yield)
		}
	}
}

// interpret turns rows into records.
func (r Reader) interpret(rows rows) Records {
	return func(yield func(Record, error) bool) {
		for row, err := range rows {
			var record Record
			if err == nil && row.isPatch() {
				for record, err := range r.readPatchRow(row) {
					if !yield(record, err) {
						return
					}
				}
				continue
			}
			if err == nil {
				if record, err = row.record(r); err != nil && !isWrongFile(err) {
					err = &RecordError{row.at, err}
				}
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// extension is the one that tells the format, in lower case.
func extension(path string) string {
	path = strings.ToLower(path)
	switch last := filepath.Ext(path); last {
	case ".gz", ".zst", ".xz", ".bz2":
		return filepath.Ext(strings.TrimSuffix(path, last))
	default:
		return last
	}
}

// tableRows yields the rows of a file in any of the table formats.
func (r Reader) tableRows(path string) rows {
	return func(yield func(*row, error) bool) {
		in, err := diskFile(path).openText()
		if err != nil {
			yield(nil, inFile(path, err))
			return
		}
		defer in.Close()
		in.rules = r.rules()
		kind, err := in.container()
		if err != nil {
			yield(nil, inFile(path, err))
			return
		}
		for row, err := range in.rows(kind) {
			if err != nil && !IsRecordError(err) {
				yield(nil, inFile(path, err))
				return
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// parsed yields what parse makes of each row.
func parsed[T any](rows rows, parse func(*row) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for r, err := range rows {
			var value T
			if err == nil {
				if value, err = parse(r); err != nil {
					err = &RecordError{r.at, err}
				}
			}
			if !yield(value, err) {
				return
			}
		}
	}
}
