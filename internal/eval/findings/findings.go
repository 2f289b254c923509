// Package findings reads what tools say of code: SARIF 2.1.0, cppcheck's XML, gcc's JSON diagnostics, and the output
// of a batch of chat completions. It reads only the parts that scoring needs, since real tools break their schemas in
// many other places, and it knows nothing of any benchmark.
package findings

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Run is one run of an analyser.
type Run struct {
	Tool, Version string
	// Folder is the working folder, if the log tells.
	Folder string
	// Targets are the files that the log says were analysed, and Mentioned any other that it lists.
	Targets, Mentioned []string
	Failures           []Failure
	Findings           []Finding
}

// Failure is an error that kept an analyser from its work on a file, or if File is empty on any.
type Failure struct{ File, Message string }

// Location is a line of a file, which is named as the tool names it.
type Location struct {
	File string
	Line int
}

// Finding is one report of an analyser.
type Finding struct {
	Rule, Message string
	CWE           []int
	// Location is where the fault is, and Path the way there, with the places that its notes point to.
	Location
	Path []Location
	// Withdrawn is set if it was suppressed, or is not meant as a fault.
	Withdrawn bool
}

// ErrFormat is returned for text that is no analyser's log.
var ErrFormat = errors.New("not SARIF, cppcheck's XML or gcc's JSON")

// Read tells a log's format by its content, or else by the name of its file.
func Read(name string, text []byte) ([]Run, error) {
	start := bytes.TrimSpace(text)
	switch {
	case bytes.HasPrefix(start, []byte("{")) && bytes.Contains(text, []byte(`"runs"`)):
		return readSARIF(text)
	case isGCC(start):
		return readGCC(text)
	case bytes.Contains(text, []byte("<results")) && !bytes.HasPrefix(start, []byte("{")):
		return readCppcheck(text)
	case HasSARIFName(name):
		return readSARIF(text)
	}
	return nil, ErrFormat
}

// HasSARIFName reports whether a file is named as SARIF, as in a.sarif or a.sarif.json.gz.
func HasSARIFName(name string) bool {
	return strings.Contains(strings.ToLower(path.Base(name)), ".sarif")
}

// cleanPath gives any system's path with forward slashes.
func cleanPath(name string) string {
	if name == "" {
		return ""
	}
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}

func uriPath(uri string) string {
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	return cleanPath(strings.TrimPrefix(uri, "file:"))
}

// FailureIn returns the failure that a file stands for, if it is the note that Clang's driver for the analyser
// leaves in place of a log. Its first line names the source.
func FailureIn(name string) error {
	if filepath.Base(filepath.Dir(name)) != "failures" || !strings.HasSuffix(name, ".info.txt") {
		return nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	source, _, _ := strings.Cut(string(text), "\n")
	return fmt.Errorf("%s: Clang failed on %s, which was not analysed", name, source)
}
