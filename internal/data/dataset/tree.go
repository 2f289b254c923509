package dataset

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/juliet"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// treeFile is a file of a folder or an archive. It can be opened until the next one is yielded.
type treeFile struct {
	path string
	open func() (io.ReadCloser, error)
	// named is set for a file that the user named, which is read whatever it is called.
	named bool
}

type treeFiles = iter.Seq2[treeFile, error]

func diskFile(path string) treeFile {
	return treeFile{path, func() (io.ReadCloser, error) { return Open(path) }, true}
}

func folderFiles(root string) treeFiles { return walk(os.DirFS(root), root) }

func walk(tree fs.FS, root string) treeFiles {
	return func(yield func(treeFile, error) bool) {
		_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
			file := treeFile{
				path: filepath.Join(root, name), open: func() (io.ReadCloser, error) { return tree.Open(name) },
			}
			switch {
			case err != nil:
				err = &RecordError{Place{Path: file.path}, unreadFile{err}}
			case entry.IsDir() && name != "." && isHidden(name):
				return fs.SkipDir
			case entry.IsDir(), entry.Type()&^fs.ModeSymlink != 0:
				return nil
			}
			if !yield(file, err) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

func isHidden(name string) bool {
	name = path.Base(name)
	return strings.HasPrefix(name, ".") || name == "__MACOSX"
}

// reports are the files that flawgraft writes beside a dataset.
var reports = []string{schema.ManifestFile, schema.SkippedFile, SeenFile, "dropped.jsonl", "report.json"}

var errNoLabel = errors.New("file named neither NAME_0.c, NAME_1.c nor as a Juliet case")

// unreadFile is the fault of a whole file among several.
type unreadFile struct{ error }

func (u unreadFile) Unwrap() error { return u.error }

func isUnreadFile(err error) bool { return errors.As(err, new(unreadFile)) }

// readTree reads each file by its name. A fault in one of many files does not stop the others.
func (r Reader) readTree(files treeFiles) Records {
	return func(yield func(Record, error) bool) {
		labelled := joiner{yield: yield}
		receipts := receiptsSeen{}
		for file, err := range files {
			if !file.named && receipts.note(file.path) {
				continue
			}
			if err != nil {
				if !labelled.flush() || !yield(Record{}, err) {
					return
				}
				continue
			}
			for record, err := range r.recordsOf(file) {
				if err != nil && !file.named && !IsRecordError(err) {
					err = &RecordError{Place{Path: file.path}, unreadFile{err}}
				}
				if !labelled.add(record, err) {
					return
				}
			}
		}
		if err := receipts.checkWhole(); labelled.flush() && err != nil {
			yield(Record{}, err)
		}
	}
}

func (f treeFile) isIgnored() bool {
	name := filepath.Base(f.path)
	return !f.named && (isHidden(name) || slices.Contains(reports, name))
}

// WithTables returns the inputs and the files that are read with them: what no output may replace.
func WithTables(inputs []string) []string {
	all := slices.Clone(inputs)
	for _, input := range inputs {
		if folder, ok := sampleFolderOf(input); ok {
			for _, name := range slices.Concat(sampleFolderFiles, output.Owned(folder)) {
				all = append(all, filepath.Join(folder, name))
			}
			continue
		}
		if IsStream(input) {
			continue
		}
		for file, err := range folderFiles(input) {
			if err == nil && !file.isIgnored() && (containerNamed(file.path) != unknown || isSource(file.path)) {
				all = append(all, file.path)
			}
		}
	}
	return all
}

// sampleFolderFiles have a meaning beside samples, so an output must not take their names even where they are free.
var sampleFolderFiles = []string{
	schema.SamplesFile, schema.DecoysFile, schema.RejectedFile, schema.SkippedFile, schema.ManifestFile, LabelsFile,
	SeenFile,
}

// LabelsFile holds what review has said of the samples beside it, and SeenFile what it has shown to raters.
const (
	LabelsFile = "labels.jsonl"
	SeenFile   = "seen.jsonl"
)

// sampleFolderOf returns the folder that generate wrote, if a path is one, or is its samples or its decoys.
func sampleFolderOf(path string) (string, bool) {
	if name := filepath.Base(path); name == schema.SamplesFile || name == schema.DecoysFile {
		path = filepath.Dir(path)
	}
	_, ok := samplesIn(path)
	return path, ok
}

// WithDecoys returns the inputs, with each folder that generate wrote followed by its decoys, unless they are named.
func WithDecoys(inputs []string) (all []string) {
	for _, input := range inputs {
		all = append(all, input)
		decoys, found := schema.DecoysIn(input)
		if found && !slices.ContainsFunc(inputs, func(other string) bool { return filepath.Clean(other) == decoys }) {
			all = append(all, decoys)
		}
	}
	return all
}

// DecoysOf returns the code of the decoys in a folder that generate wrote, by the ids of their samples.
func DecoysOf(folder string) (map[string]string, error) {
	decoys := map[string]string{}
	if path, found := schema.DecoysIn(folder); found {
		for record, err := range Read(path) {
			if err != nil {
				return nil, err
			}
			if record.SampleID != "" {
				decoys[record.SampleID] = record.Func
			}
		}
	}
	return decoys, nil
}

func isSource(name string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp"}, extension(name))
}

// samplesIn finds the samples of a folder that generate wrote.
func samplesIn(folder string) (string, bool) {
	samples := filepath.Join(folder, schema.SamplesFile)
	_, err := os.Stat(samples)
	return samples, err == nil
}

func (r Reader) recordsOf(file treeFile) Records {
	switch name := filepath.Base(file.path); {
	case file.isIgnored():
	case isSource(name), r.onlyCode && extension(name) == ".h":
		return r.readSource(file)
	case file.named || containerNamed(name) != unknown:
		return r.readFile(file)
	}
	return func(func(Record, error) bool) {}
}

func (f treeFile) text() (string, error) {
	file, err := f.open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readWhole(file)
}

// ownFileName matches the files that flawgraft writes, where a shared NAME is sure to mean a pair.
var ownFileName = lazyPattern(`^\d{7,}-[-[:alnum:]]*_[01]\.c$`)

func (r Reader) readSource(file treeFile) Records {
	name := filepath.Base(file.path)
	testCase, isJuliet := juliet.CaseOf(name)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	isLabelled := strings.HasSuffix(stem, "_0") || strings.HasSuffix(stem, "_1")
	isCPlusPlus := extension(name) != ".c"
	switch {
	case r.onlyCode:
	case isCPlusPlus && (!isLabelled || !r.KeepCPlusPlus && !r.AnyCode):
		return failed[Record](ErrCPlusPlus)
	case !isJuliet && !isLabelled:
		return failed[Record](errNoLabel)
	}
	text, err := file.text()
	switch {
	case err != nil:
		return failed[Record](err)
	case isJuliet && !isCPlusPlus:
		return readJuliet(testCase, text, Place{Path: file.path})
	case text == "":
		return failed[Record](&RecordError{Place{Path: file.path}, ErrEmpty})
	case !isLabelled:
		return functionsIn(text, Place{Path: file.path})
	}
	record := Record{
		Func: text, At: Place{Path: file.path}, pairID: stem[:len(stem)-2], guessed: !ownFileName().MatchString(name),
	}
	record.ID, record.CWE, record.IsMarkedCPlusPlus = stem, []string{}, isCPlusPlus
	record.Label, _ = parseLabel(stem[len(stem)-1:])
	return func(yield func(Record, error) bool) { yield(record, nil) }
}

func functionsIn(source string, at Place) Records {
	return func(yield func(Record, error) bool) {
		for _, function := range syntax.Split(source).Functions {
			if !yield(Record{Func: function.Text, At: Place{at.Path, function.Line}}, nil) {
				return
			}
		}
	}
}

func readJuliet(testCase juliet.Case, text string, at Place) Records {
	pairs, err := testCase.Pairs(text)
	if err != nil {
		return failed[Record](&RecordError{at, err})
	}
	return func(yield func(Record, error) bool) {
		for _, pair := range pairs {
			record := Record{At: at}
			record.Pair = schema.Pair{
				ID: testCase.Name + ":" + pair.Kind, Source: "juliet", Project: "juliet", CWE: []string{testCase.CWE},
				Family: testCase.Family,
				File:   testCase.Name + ".c", Function: juliet.FunctionName, FunctionsInFix: 1,
				Vulnerable: pair.Vulnerable, Fixed: pair.Fixed,
			}
			if pair.FlawLine > 0 {
				record.FlawLines = []int{pair.FlawLine}
			}
			if !yield(record, nil) {
				return
			}
		}
	}
}
