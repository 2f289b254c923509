// Package benchmark turns samples into a test for analysers, learned detectors and language models: copies of the
// project with several flaws each, function records, prompts, and a separate answer key. It knows the project by
// names alone, with no preprocessor and no types.
package benchmark

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The parts of a benchmark's folder.
const (
	TreesFolder   = "trees"
	OriginalTree  = "original"
	PatchesFolder = "patches"
	FunctionsFile = "functions.jsonl"
	PromptsFile   = "prompts.jsonl"
	KeyFile       = "answers.json"
	DatabaseFile  = "compile_commands.json"
	NoticeFile    = "FLAWED-BENCHMARK.txt"
)

// In format 1 the records were the functions of the trees, verbatim. Format 2 did not tell faults from the rest of a
// path.
const firstFormat, keyFormat = 1, 3

// Key is a benchmark's answers.
type Key struct {
	Format int `json:"format"`
	// Project is the name of the project's folder. It is empty in a key from before format 3, and if there are
	// several Projects. Each of those is a folder of the trees, with which the names of its files start.
	Project  string   `json:"project,omitempty"`
	Projects []string `json:"projects,omitempty"`
	// Trees names the flawed copies, and Files the project's C files and headers.
	Trees []string `json:"trees"`
	Files []string `json:"files"`
	// Patches is set if the flawed copies were written as patches.
	Patches bool   `json:"patches,omitempty"`
	Items   []Item `json:"items"`
}

// Item is one flaw of a benchmark.
type Item struct {
	Sample string `json:"sample"`
	// Project is one of the key's Projects, if it has any.
	Project string   `json:"project,omitempty"`
	CWE     []string `json:"cwe"`
	// OtherCWE is the flaw's cause or its symptom, where the analysis and the sanitizer named different weaknesses.
	OtherCWE []string       `json:"other_cwe,omitempty"`
	Level    schema.Level   `json:"level"`
	Trigger  schema.Trigger `json:"trigger,omitempty"`
	// Latent is set for a proven flaw that the project's own tests miss, and Untested for one that they were not seen
	// to run.
	Latent   bool `json:"latent"`
	Untested bool `json:"untested,omitempty"`
	// NotBuilt is set if verify saw that the build leaves the flaw's code out.
	NotBuilt bool `json:"not_built,omitempty"`
	// CrossesFunctions is nil if the sample has neither a trace nor a stack.
	CrossesFunctions *bool  `json:"crosses_functions,omitempty"`
	Why              string `json:"why,omitempty"`
	Tree             string `json:"tree"`
	File             string `json:"file"`
	Function         string `json:"function"`
	// Flawed is the variant, in Tree; Original is the function in the original tree.
	Flawed   Version `json:"flawed"`
	Original Version `json:"original"`
	// FlawLines are the edited and the faulting lines of the variant, from 1. RecordFlawLines are those of its record.
	FlawLines       []int `json:"flaw_lines"`
	RecordFlawLines []int `json:"record_flaw_lines"`
	// Path has the places in Tree that the trace and the sanitizer's stack pass through.
	Path []Place `json:"path,omitempty"`
	// Faults has those of them where the trace ends or the sanitizer reports, if that is in another function.
	Faults []Place `json:"faults,omitempty"`
	// Counterparts has, for each line of the variant, its line in the original function.
	Counterparts []int `json:"counterparts"`
}

// Place is a line of one of the project's files.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Version is one function as lines of a file and as a record.
type Version struct {
	// ID is the record's.
	ID        string `json:"id"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	// Code is the function as its tree has it.
	Code         string `json:"code"`
	RecordLines  int    `json:"record_lines"`
	RecordTokens int    `json:"record_tokens"`
}

// Lines is the function's length in its tree.
func (v Version) Lines() int { return v.LastLine - v.FirstLine + 1 }

// Holds reports whether a line of the file is in the function.
func (v Version) Holds(line int) bool { return v.FirstLine <= line && line <= v.LastLine }

// ReadKey reads the answers of the benchmark in a folder.
func ReadKey(folder string) (*Key, error) {
	path := filepath.Join(folder, KeyFile)
	text, err := dataset.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a folder that benchmark wrote: %w", folder, err)
	}
	key := new(Key)
	if err := json.Unmarshal(text, key); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if key.Format < firstFormat || key.Format > keyFormat {
		return nil, fmt.Errorf("%s has format %d, and this program reads up to %d", path, key.Format, keyFormat)
	}
	if len(key.Items) == 0 {
		return nil, fmt.Errorf("%s is damaged: it has no flaws", path)
	}
	for _, item := range key.Items {
		if !slices.Contains(key.Trees, item.Tree) {
			return nil, fmt.Errorf("%s is damaged: sample %s is in no tree", path, item.Sample)
		}
		isOutside := func(line int) bool { return line < 1 || line > len(item.Counterparts) }
		if len(item.Counterparts) != item.Flawed.Lines() || slices.ContainsFunc(item.FlawLines, isOutside) {
			return nil, fmt.Errorf("%s is damaged: the lines of sample %s do not fit its function", path, item.Sample)
		}
	}
	if key.Format == firstFormat {
		err = key.addRecords(folder)
	}
	if key.Format < keyFormat {
		for i := range key.Items {
			key.Items[i].inferFaults()
		}
	}
	key.Format = keyFormat
	return key, err
}

// inferFaults completes an item from before format 3. Its path is a trace, which ends at the fault, and then any stack,
// which ends in callers. Where there are both, only the first place outside the function is known to be no caller.
func (item *Item) inferFaults() {
	outside := slices.DeleteFunc(slices.Clone(item.Path), item.Holds)
	heading, _, _ := strings.Cut(item.Flawed.Code, "{")
	switch {
	case item.CrossesFunctions == nil || !*item.CrossesFunctions || len(outside) == 0:
	case item.Level != schema.LevelSanitizer:
		item.Faults = outside[len(outside)-1:]
	case strings.Contains(heading, item.Function+")"): // a macro makes its name, which alone set CrossesFunctions
		item.CrossesFunctions = nil
	default:
		item.Faults = outside[:1]
	}
}

// addRecords completes a key of the first format from the records beside it, if they are still there.
func (k *Key) addRecords(folder string) error {
	records, err := ReadRecords(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for i := range k.Items {
		item := &k.Items[i]
		item.RecordFlawLines = item.FlawLines
		for _, v := range []*Version{&item.Flawed, &item.Original} {
			v.Code, v.RecordLines, v.RecordTokens = records[v.ID], v.Lines(), len(syntax.Tokenize(records[v.ID]))
		}
	}
	return nil
}

// ReadRecords returns the code of a benchmark's function records, by their ids.
func ReadRecords(folder string) (map[string]string, error) {
	records := map[string]string{}
	err := decodeLines(filepath.Join(folder, FunctionsFile), func(r functionRecord) { records[r.ID] = r.Func })
	return records, err
}

func decodeLines[T any](path string, use func(T)) error {
	text, err := dataset.ReadText(path)
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		use(value)
	}
	return nil
}
