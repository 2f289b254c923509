package findings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
)

const gccName = "gcc"

// gccDiagnostic is an element of what -fdiagnostics-format=json writes, which is one array for each source file.
type gccDiagnostic struct {
	Kind, Message, Option string
	Metadata              struct{ CWE int }
	Locations             []struct{ Caret Location }
	Path                  []struct{ Location Location }
	// Children are notes, but some versions also put later warnings of the same group there.
	Children []gccDiagnostic
}

// gccArray finds the start of an array among other lines, such as make's or "compilation terminated."
var gccArray = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\[\s*[{\]]`) })

func isGCC(text []byte) bool {
	hasDiagnostics := bytes.Contains(text, []byte(`"kind"`)) && bytes.Contains(text, []byte(`"locations"`))
	isClean := len(bytes.Trim(text, "[] \r\n")) == 0
	return (hasDiagnostics || isClean) && gccArray().Match(text)
}

func readGCC(text []byte) ([]Run, error) {
	run := Run{Tool: gccName}
	for at := gccArray().FindIndex(text); at != nil; at = gccArray().FindIndex(text) {
		var diagnostics []gccDiagnostic
		decoder := json.NewDecoder(bytes.NewReader(text[at[0]:]))
		if err := decoder.Decode(&diagnostics); err != nil {
			return nil, fmt.Errorf("not valid JSON from gcc: %w", err)
		}
		text = text[at[0]+int(decoder.InputOffset()):]
		run.addDiagnostics(diagnostics)
	}
	return []Run{run}, nil
}

// isGCCFailure reports whether a kind of diagnostic ends the compilation before the analyser runs.
func isGCCFailure(kind string) bool {
	return strings.HasSuffix(kind, "error") || kind == "sorry, unimplemented"
}

func (d *gccDiagnostic) location() Location {
	return Location{cleanPath(d.Locations[0].Caret.File), d.Locations[0].Caret.Line}
}

func (run *Run) addDiagnostics(diagnostics []gccDiagnostic) {
	for _, d := range diagnostics {
		f := Finding{Rule: strings.Replace(d.Option, "-Werror=", "-W", 1), Message: d.Message}
		f.CWE = cwe.OfGCC(f.Rule)
		if d.Metadata.CWE > 0 {
			f.CWE = []int{d.Metadata.CWE}
		}
		if len(d.Locations) > 0 {
			f.Location = d.location()
		}
		for _, event := range d.Path {
			f.Path = append(f.Path, Location{cleanPath(event.Location.File), event.Location.Line})
		}
		for _, child := range d.Children {
			if child.Kind == "note" && len(child.Locations) > 0 {
				f.Path = append(f.Path, child.location())
			}
		}
		switch {
		case d.Kind == "note":
		case d.Option == "" && isGCCFailure(d.Kind):
			run.Failures = append(run.Failures, Failure{f.File, d.Message})
		default:
			run.Findings = append(run.Findings, f)
		}
		run.addDiagnostics(d.Children)
	}
}
