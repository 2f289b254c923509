// Package benchmark turns samples into a test for analysers and learned detectors, and scores their answers.
package benchmark

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The parts of a benchmark's folder.
const (
	TreesFolder   = "trees"
	OriginalTree  = "original"
	FunctionsFile = "functions.jsonl"
	KeyFile       = "answers.json"
	NoticeFile    = "FLAWED-BENCHMARK.txt"
)

const keyFormat = 1

// Key is a benchmark's answers.
type Key struct {
	Format int `json:"format"`
	// Trees names the flawed copies, and Files the project's C files and headers.
	Trees []string `json:"trees"`
	Files []string `json:"files"`
	Items []Item   `json:"items"`
}

// Item is one sample of a benchmark.
type Item struct {
	Sample   string       `json:"sample"`
	CWE      []string     `json:"cwe"`
	Level    schema.Level `json:"level"`
	Tree     string       `json:"tree"`
	File     string       `json:"file"`
	Function string       `json:"function"`
	// Flawed is the variant, in Tree; Original is the function in the original tree.
	Flawed   Version `json:"flawed"`
	Original Version `json:"original"`
	// FlawLines are where a finding counts, as lines of the variant from 1.
	FlawLines []int `json:"flaw_lines"`
	// Counterparts has, for each line of the variant, its line in the original function.
	Counterparts []int `json:"counterparts"`
}

// Version is one function as a record and as lines of a file.
type Version struct {
	ID        string `json:"id"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
}

func (v Version) length() int { return v.LastLine - v.FirstLine + 1 }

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
	if key.Format != keyFormat {
		return nil, fmt.Errorf("%s has format %d, and this program reads %d", path, key.Format, keyFormat)
	}
	for _, item := range key.Items {
		if len(item.Counterparts) != item.Flawed.length() || slices.ContainsFunc(item.FlawLines, func(line int) bool {
			return line < 1 || line > len(item.Counterparts)
		}) {
			return nil, fmt.Errorf("%s is damaged: the lines of sample %s do not fit its function", path, item.Sample)
		}
	}
	return key, nil
}
