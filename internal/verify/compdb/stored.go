package compdb

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// File holds, in a folder of samples, the build that verify saw.
const File = "build.json"

// FileOf does so for one project of several.
func FileOf(project string) string { return "build-" + project + ".json" }

// Root stands for the project's root in a stored build.
const Root = "$PROJECT"

// Entry is one translation unit, with the keys of Clang's compile_commands.json.
type Entry struct {
	Directory string   `json:"directory"`
	File      string   `json:"file"`
	Arguments []string `json:"arguments"`
}

// Build is what it takes to compile a project's files without running its build. It has no sanitizer's flags.
type Build struct {
	Entries []Entry `json:"compile_commands"`
	// Generated has the text of each header and source that the build made, by its name from the project's root.
	Generated map[string]string `json:"generated"`
}

// LoadOf reads the build of one project that verify stored beside samples, which may be of several. It is nil if there
// is none.
func LoadOf(samples, project string) (*Build, error) {
	if b, err := load(filepath.Join(samples, FileOf(filepath.Base(project)))); b != nil || err != nil {
		return b, err
	}
	return load(filepath.Join(samples, File))
}

func load(path string) (*Build, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var b Build
	if err := json.Unmarshal([]byte(schema.WithoutHomes(string(text))), &b); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for name := range b.Generated {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("%s: the generated file %q lies outside the project", path, name)
		}
	}
	return &b, nil
}

// OfC leaves out the units of other languages, and what CMake compiled to probe the compiler. b may be nil.
func (b *Build) OfC() *Build {
	if b == nil {
		return nil
	}
	isProbe := func(name string) bool { return strings.Contains("/"+name, "/CMakeFiles/") }
	kept := &Build{Generated: maps.Clone(b.Generated), Entries: slices.DeleteFunc(slices.Clone(b.Entries),
		func(entry Entry) bool { return filepath.Ext(entry.File) != ".c" || isProbe(entry.File) })}
	maps.DeleteFunc(kept.Generated, func(name, _ string) bool { return isProbe(name) })
	return kept
}

// At returns the entries for a copy of the project at root. Their directories may have to be made there.
func (b *Build) At(root string) []Entry {
	move := strings.NewReplacer(Root, root).Replace
	entries := make([]Entry, len(b.Entries))
	for i, entry := range b.Entries {
		entries[i] = Entry{Directory: move(entry.Directory), File: move(entry.File)}
		for _, argument := range entry.Arguments {
			entries[i].Arguments = append(entries[i].Arguments, move(argument))
		}
	}
	return entries
}
